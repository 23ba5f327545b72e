// The fused op behind batch and group normalisation.
#pragma once

#include <heed/nn/detail/running_statistics.h>

namespace heed::detail {

// Reads x as rows of channels. Each group of channels is normalised over each run of rows.
struct ChannelNorm {
  const char* op;
  std::vector<Index> lengths;  // Of the runs.
  Index groups;
  double eps;
  std::vector<Moments> moments = {};  // [runs, groups]
  bool is_measured = false;           // Whether they are those of x, and not constants.

  void measure(const Tensor& x);
  // Both `weight` and `bias` are defined.
  Tensor fused(const Tensor& x, const Tensor& weight, const Tensor& bias) const;
  Tensor composed(const Tensor& x, const Tensor& weight, const Tensor& bias) const;
};

}  // namespace heed::detail
