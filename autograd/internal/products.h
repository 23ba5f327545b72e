// Matrix products on tensors, as ops and their backward functions need them.
#pragma once

#include <heed/core/creation.h>

#include <algorithm>

#include "autograd/internal/op.h"
#include "autograd/internal/repeated_rows.h"
#include "core/internal/element_source.h"
#include "core/kernels/gemm/gemm.h"

namespace heed::detail {

// [..., width] as [rows, width].
inline Tensor as_rows(const Tensor& x) {
  return reshaped(x, {extent(x.shape(), 0, x.rank() - 1), x.size(-1)});
}

// The packed copy of a matrix, kept with its elements until they change.
template <class T>
std::shared_ptr<const kernels::Packed<T>> packed_copy(const Tensor& b) {
  return storage(b).cached<kernels::Packed<T>>(
      {element_offset(b), b.size(0), b.size(1), strides(b)[0], strides(b)[1]},
      [&] { return kernels::Packed<T>(matrix<T>(b)); });
}

// Where a product writes an input's gradient, as [rows, width]. Undefined if it is not wanted.
struct Destination {
  Destination(const Input& input, DType dtype) {
    if (!input.wanted()) return;
    accumulate = !input.is_untouched();
    if (!accumulate) input.add(empty(input.shape(), dtype));
    rows = as_rows(input.destination());
  }

  Tensor rows;
  bool accumulate = false;
};

// Whether the right operand will be used again before it changes, so that packing it once pays.
enum class Right { activation, weight };

// c = a b + bias, if b is some rows of a quantised weight, transposed.
inline bool multiplied_in_int8(const Tensor& c, const Tensor& a, const Tensor& b,
                               const Tensor& bias) {
  const QuantizedSource* const weight = quantized_source(b);
  if (weight == nullptr || !transposed(b).is_contiguous()) return false;
  const Tensor x = dense(a), shifts = bias.defined() ? dense(bias) : bias;
  return weight->multiply({elements<float>(c), a.size(0), b.size(1)}, matrix<float>(x),
                          element_offset(b), elements<float>(shifts));
}

// Products of matrices, gathered so that the threads can share them out together.
template <class T>
class Products {
 public:
  // c = a b + bias, where c is contiguous and has room for the result.
  void set(const Tensor& c, const Tensor& a, const Tensor& b, Right right,
           const Tensor& bias = {}) {
    if (multiplied_in_int8(c, a, b, bias)) return;
    queue(elements<T>(c), a, b, right, false);
    if (bias.defined()) queued_.back().bias = elements<T>(operands_.emplace_back(dense(bias)));
  }

  // Adds a b to the gradient of `input`, which nothing else may touch before `run`.
  void add_to(const Input& input, const Tensor& a, const Tensor& b, Right right) {
    if (!input.wanted()) return;
    if (std::find(targets_.begin(), targets_.end(), input) != targets_.end()) run();
    const Destination to(input, dtype_of<T>);
    queue(elements<T>(to.rows), a, b, right, to.accumulate);
    targets_.push_back(input);
  }

  void run() {
    kernels::gemm<T>(queued_);
    *this = {};
  }

 private:
  void queue(T* c, const Tensor& a, const Tensor& b, Right right, bool accumulate) {
    queued_.push_back({{c, a.size(0), b.size(1)}, matrix<T>(a), matrix<T>(b), accumulate});
    operands_.push_back(a);
    operands_.push_back(b);
    if (right == Right::weight &&
        kernels::engine_for<T>(a.size(0), b.size(1), a.size(1)) == kernels::Engine::packed) {
      queued_.back().packed_b = packed_.emplace_back(packed_copy<T>(b)).get();
    }
  }

  std::vector<kernels::Product<T>> queued_;
  std::vector<Input> targets_;
  std::vector<Tensor> operands_;
  std::vector<std::shared_ptr<const kernels::Packed<T>>> packed_;
};

// The input of x W^T + b, reduced to its distinct rows where an embedding has pointed them out.
struct ProjectionInput {
  explicit ProjectionInput(const Tensor& x)
      : repeats(find_repeated_rows(x)), rows(repeats ? repeats->distinct.detach() : as_rows(x)) {}

  std::shared_ptr<const RepeatedRows> repeats;
  Tensor rows;  // What to multiply. With `repeats`, the product's rows repeat in the same way.
};

// The derivative of x W^T, for any number of weights on one input.
class SavedProjection {
 public:
  SavedProjection(Op& op, const Tensor& x, const ProjectionInput& input)
      : x_(op.save(x)), repeats_(input.repeats) {
    if (repeats_) distinct_ = op.save(repeats_->distinct);
  }

  // `grad` [rows, out] is the gradient of x W^T. The input's share is added at once; the weight's
  // is left in `products`.
  template <class T>
  void backward(Products<T>& products, const Tensor& grad, const Saved& weight) const {
    const bool short_cut = repeats_ && is_last_pass();
    const Saved& input = short_cut ? distinct_ : x_;
    const Tensor rows =
        short_cut ? zeros(grad.shape().with(0, repeats_->distinct.size(0)), dtype_of<T>) : grad;
    if (short_cut) add_to_rows(rows, grad, repeats_->index, grad.size(1));
    if (input.wanted()) {
      if (input == weight) products.run();
      Products<T> own;
      own.add_to(input, rows, weight.value(), Right::weight);
      own.run();
    }
    if (!weight.wanted()) return;
    if (rows.size(0) <= most_deferred_rows) {
      products.run();
      weight.add(Gradient::Outer{rows, as_rows(input.value())});
    } else {
      products.add_to(weight, transposed(rows), as_rows(input.value()), Right::activation);
    }
  }

  const Saved& input() const { return x_; }
  bool has_repeats() const { return repeats_ != nullptr; }

 private:
  static constexpr Index most_deferred_rows = 128;

  Saved x_, distinct_;
  std::shared_ptr<const RepeatedRows> repeats_;
};

}  // namespace heed::detail
