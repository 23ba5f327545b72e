// The Muon optimiser, for hidden layers' matrices.
#pragma once

#include <heed/nn/parameters.h>
#include <heed/optim/optimizer.h>

#include <array>

namespace heed::optim {

/// What multiplies Muon's rate for a matrix [rows, columns].
enum class MuonAdjustment {
  original,         ///< sqrt(max(1, rows / columns))
  match_rms_adamw,  ///< 0.2 * sqrt(max(rows, columns)), so that AdamW's rate suits it too.
};

struct MuonOptions {
  double lr = 1e-3;
  /// Each step shrinks the weights by this times the rate.
  double weight_decay = 0.1;
  double momentum = 0.95;
  bool nesterov = true;
  /// Of the Newton-Schulz iteration X = a X + (b G + c G G) X, where G = X X^T.
  std::array<double, 3> ns_coefficients = {3.4445, -4.775, 2.0315};
  double eps = 1e-7;
  Index ns_steps = 5;
  MuonAdjustment adjust_lr_fn = MuonAdjustment::original;
  bool allow_unused = false;
};

/// Momentum, orthogonalised (Jordan et al. 2024), for the weights of hidden layers. A convolution's
/// weight counts as the matrix [out, all the rest], and a vector is an error. These are PyTorch's
/// equations, but in the weights' dtype, where PyTorch orthogonalises in bf16.
class Muon : public Optimizer {
 public:
  explicit Muon(const NamedTensors& parameters, const MuonOptions& options = {});
};

struct MuonSplit {
  NamedTensors matrices, rest;
};

/// Divides `parameters.all()`. The rest are the scalars and vectors, and all under the prefixes
/// `excluded`, which are usually the embeddings and the last layer.
///
///     const auto [matrices, rest] = optim::split_for_muon(parameters, {"embed", "out"});
MuonSplit split_for_muon(const nn::Parameters& parameters,
                         const std::vector<std::string>& excluded = {});

}  // namespace heed::optim
