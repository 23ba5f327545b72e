// Products in which a row's bits do not depend on the rows beside it.
#pragma once

namespace heed::kernels {

// While one lives, the packed engine takes every f32 product that this thread starts. It sums a row
// in the same order wherever it lies. OpenBLAS does not, and gets only the products of many rows.
class IndependentRows {
 public:
  IndependentRows();
  IndependentRows(const IndependentRows&) = delete;
  IndependentRows& operator=(const IndependentRows&) = delete;
  ~IndependentRows();
};

}  // namespace heed::kernels
