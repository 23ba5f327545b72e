#include <heed/autograd/arithmetic.h>
#include <heed/autograd/math.h>
#include <heed/autograd/products.h>
#include <heed/autograd/tape.h>
#include <heed/nn/linear.h>

#include "nn/src/layer_support.h"
#include "nn/src/parameters/adapters.h"
#include "nn/src/parameters/parameter_store.h"

namespace heed::nn {

Linear::Linear(const Scope& scope, Index in, Index out, const LinearOptions& options) : out_(out) {
  detail::check_positive("Linear", "the input width", in);
  detail::check_positive("Linear", "the output width", out);
  weight_ = scope.parameter("weight", {out, in}, or_scaled_uniform(options.weight_init, in));
  if (options.bias)
    bias_ = scope.parameter("bias", {out}, or_scaled_uniform(options.bias_init, in));
  scope.store_->projections.push_back({scope.name(), weight_, 0, out});
}

Linear Linear::part_of(const Scope& scope, const Tensor& weight, const Tensor& bias,
                       Index first_row, Index out) {
  const char* op = "Linear::part_of";
  detail::check_rank(op, "the weight", weight, 2);
  if (detail::leaf_of(weight) == nullptr) throw Error("{}: the weight must be a parameter", op);
  if (bias.defined()) detail::check_shape(op, "the bias", bias, {weight.size(0)});
  if (first_row < 0 || out < 1 || out > weight.size(0) - first_row)
    throw Error("{}: a weight {} has no {} rows from row {}", op, weight.shape(), out, first_row);
  Linear part;
  part.weight_ = weight;
  part.bias_ = bias;
  part.first_row_ = first_row;
  part.out_ = out;
  scope.store_->projections.push_back({scope.name(), weight, first_row, out});
  return part;
}

Tensor Linear::own_rows(const Tensor& all) const {
  return !all.defined() || all.size(0) == out_ ? all : slice(all, 0, first_row_, first_row_ + out_);
}

// Ops refuse a weight that has an adapter on any of its rows. It is frozen, so detaching it loses
// nothing.
Tensor Linear::base_weight() const { return own_rows(has_adapter() ? weight_.detach() : weight_); }

bool Linear::has_adapter() const {
  const detail::Leaf* leaf = detail::leaf_of(weight_);
  return leaf != nullptr && !leaf->adapters.empty();
}

Tensor Linear::operator()(const Tensor& x) const {
  Tensor y = linear(x, base_weight(), own_rows(bias_));
  const detail::Adapter* adapter = detail::find_adapter(weight_, first_row_, out_);
  if (adapter == nullptr) return y;
  return y + linear(linear(dropout(x, adapter->dropout), adapter->a) * adapter->scale, adapter->b);
}

Sequences Linear::operator()(const Sequences& x) const {
  return x.with_values((*this)(detail::token_features("linear", x)));
}

Tensor Linear::effective_weight() const {
  const detail::Adapter* adapter = detail::find_adapter(weight_, first_row_, out_);
  if (adapter == nullptr) return base_weight();
  if (adapter->dropout > 0 && is_training()) {
    throw Error(
        "LoRA: the weight of '{}' is used as a matrix, so there is no input to drop out of; give "
        "its adapter a dropout of 0, not {}",
        adapter->name, adapter->dropout);
  }
  return base_weight() + detail::weight_change(*adapter);
}

}  // namespace heed::nn
