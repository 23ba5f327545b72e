// What GRU and LSTM share. Both follow PyTorch's equations, parameter names and state layout.
#pragma once

#include <heed/nn/detail/fused.h>
#include <heed/nn/parameters.h>

#include <vector>

namespace heed::nn {

struct RecurrentOptions {
  Index layers = 1;
  bool bidirectional = false;
  bool bias = true;
  /// On the outputs of every layer but the last.
  double dropout = 0;
  /// Plain tensors are [time, batch, width], as by PyTorch's default, and not [batch, time, width].
  bool time_major = false;
  /// For `weight_ih` and `weight_hh`. By default everything is uniform in ±1 / sqrt(hidden).
  Initializer input_init = {};
  Initializer hidden_init = {};
};

struct CellOptions {
  bool bias = true;
};

template <class Outputs, class State>
struct RecurrentResult {
  /// The last layer's state at every step: [..., directions * hidden].
  Outputs outputs;
  /// After each sequence's own last step: [layers * directions, batch, hidden].
  State state;
};

}  // namespace heed::nn

namespace heed::detail {

/// Stacked layers of either cell. Undefined first states are zeros.
class RecurrentStack {
 public:
  RecurrentStack(CellKind kind, const nn::Scope& scope, Index in, Index hidden,
                 const nn::RecurrentOptions& options);
  /// One layer whose parameters' names have no suffix.
  RecurrentStack(CellKind kind, const nn::Scope& scope, Index in, Index hidden,
                 const nn::CellOptions& options);

  RecurrentValues run(const Sequences& x, const Tensor& hidden, const Tensor& memory) const;
  RecurrentValues run(const Tensor& x, const Tensor& hidden, const Tensor& memory) const;
  /// For x [batch, in] and states [batch, hidden].
  CellValues step(const Tensor& x, const Tensor& hidden, const Tensor& memory) const;

 private:
  void check_input(const Tensor& x, int rank, const char* layout) const;
  void check_state(const Tensor& state, const Shape& shape) const;

  CellKind kind_;
  const char* name_;
  Index in_, hidden_;
  double dropout_ = 0;
  bool time_major_ = false;
  std::vector<std::vector<RecurrentWeights>> layers_;  // [layer][direction]
};

}  // namespace heed::detail
