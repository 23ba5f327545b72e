// An output layer and its loss in one op, for vocabularies whose logits would fill the memory.
#pragma once

#include <heed/autograd/losses.h>

namespace heed {

/// The last three are as for `cross_entropy`.
struct LinearCrossEntropyOptions {
  Tensor bias = {};  ///< [classes]
  double label_smoothing = 0;
  Index ignore_index = -100;
  Reduction reduction = Reduction::mean;
};

/// `cross_entropy(linear(x, weight, bias), targets)`, for x [..., width], a weight
/// [classes, width] and i64 targets [...]. Only a few hundred rows of logits exist at a time. With
/// `Reduction::none`, the backward pass computes them again.
Tensor linear_cross_entropy(const Tensor& x, const Tensor& weight, const Tensor& targets,
                            const LinearCrossEntropyOptions& options = {});
Tensor linear_cross_entropy(const Sequences& x, const Tensor& weight, const Sequences& targets,
                            const LinearCrossEntropyOptions& options = {});

}  // namespace heed
