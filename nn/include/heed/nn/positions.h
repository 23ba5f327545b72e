// Layers that add to each token a vector for its position in its own sequence. `first` is the
// position of a sequence's first token, for decoding a step at a time. It may also be given for
// each sequence, as by KeyValueCache::lengths; an empty list means zeros.
#pragma once

#include <heed/core/sequences.h>
#include <heed/nn/parameters.h>

namespace heed::nn {

/// Features 2i and 2i + 1 are the sine and cosine of position / 10000^(2i / width). It has no
/// parameters, and no longest length.
class SinusoidalPositions : Layer {
 public:
  SinusoidalPositions() = default;

  Sequences operator()(const Sequences& x, Index first = 0) const;
  Tensor operator()(const Tensor& x, Index first = 0) const;
  Sequences operator()(const Sequences& x, const std::vector<Index>& first) const;
  Tensor operator()(const Tensor& x, const std::vector<Index>& first) const;
};

struct LearnedPositionsOptions {
  /// By default normal, with a standard deviation of 0.02.
  Initializer weight_init = {};
};

/// Parameter: `weight` [max_length, width], as in PyTorch's Embedding. A longer sequence is an
/// error.
class LearnedPositions : Layer {
 public:
  LearnedPositions(const Scope& scope, Index max_length, Index width,
                   const LearnedPositionsOptions& options = {});

  Sequences operator()(const Sequences& x, Index first = 0) const;
  Tensor operator()(const Tensor& x, Index first = 0) const;
  Sequences operator()(const Sequences& x, const std::vector<Index>& first) const;
  Tensor operator()(const Tensor& x, const std::vector<Index>& first) const;

 private:
  Tensor weight_;
};

}  // namespace heed::nn
