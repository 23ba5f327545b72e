// The linear (dense, fully connected) layer.
#pragma once

#include <heed/core/sequences.h>
#include <heed/nn/parameters.h>

namespace heed::nn {

struct LinearOptions {
  bool bias = true;
  /// By default, both are uniform in ±1 / sqrt(in).
  Initializer weight_init = {};
  Initializer bias_init = {};
};

/// x W^T + b over the last axis. Parameters: `weight` [out, in] and `bias` [out].
class Linear : Layer {
 public:
  Linear(const Scope& scope, Index in, Index out, const LinearOptions& options = {});
  /// A layer on `out` rows of existing parameters, as the queries are of an `in_proj_weight`. The
  /// bias may be undefined. `scope` only names the layer, for `add_lora`.
  static Linear part_of(const Scope& scope, const Tensor& weight, const Tensor& bias,
                        Index first_row, Index out);

  Tensor operator()(const Tensor& x) const;
  Sequences operator()(const Sequences& x) const;

  /// The parameter; for a part, all of it.
  const Tensor& weight() const { return weight_; }
  /// Undefined if there is none.
  const Tensor& bias() const { return bias_; }

  /// Whether `weight()` has a LoRA adapter (lora.h). Ops then refuse it.
  bool has_adapter() const;
  /// The matrix [out, in] that this layer multiplies by, with any adapter's share and gradient.
  Tensor effective_weight() const;

 private:
  Linear() = default;
  Tensor own_rows(const Tensor& all) const;
  Tensor base_weight() const;

  Tensor weight_, bias_;
  Index first_row_ = 0, out_ = 0;
};

}  // namespace heed::nn
