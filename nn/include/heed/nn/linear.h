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

  Tensor operator()(const Tensor& x) const;
  Sequences operator()(const Sequences& x) const;

  const Tensor& weight() const { return weight_; }
  /// Undefined if there is none.
  const Tensor& bias() const { return bias_; }

 private:
  Tensor weight_, bias_;
};

}  // namespace heed::nn
