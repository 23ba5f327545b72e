// Products in which a row's bits do not depend on the rows beside it.
#pragma once

namespace heed::kernels {

// While one lives, the packed engine takes every f32 product that this thread starts, or that its
// `parallel_for` does. It sums a row in the same order wherever it lies. OpenBLAS does not, and
// gets only the products of many rows.
class IndependentRows {
 public:
  IndependentRows();
  IndependentRows(const IndependentRows&) = delete;
  IndependentRows& operator=(const IndependentRows&) = delete;
  ~IndependentRows();

  // Whether one lives on this thread. An op must then not choose its order of summing by the batch.
  static bool is_asked_for();
};

}  // namespace heed::kernels
