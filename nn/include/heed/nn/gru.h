// The GRU, over whole sequences or a step at a time.
#pragma once

#include <heed/nn/recurrent.h>

namespace heed::nn {

/// Gated recurrent units (Cho et al. 2014). A sequence of length 0 keeps its first state.
///
///     r = sigmoid(W_ir x + b_ir + W_hr h + b_hr)
///     z = sigmoid(W_iz x + b_iz + W_hz h + b_hz)
///     n = tanh(W_in x + b_in + r * (W_hn h + b_hn))
///     h = (1 - z) * n + z * h
class GRU : Layer {
 public:
  GRU(const Scope& scope, Index in, Index hidden, const RecurrentOptions& options = {});

  /// `state` is [layers * directions, batch, hidden], and zeros by default.
  RecurrentResult<Sequences, Tensor> operator()(const Sequences& x, const Tensor& state = {}) const;
  RecurrentResult<Tensor, Tensor> operator()(const Tensor& x, const Tensor& state = {}) const;

 private:
  detail::RecurrentStack stack_;
};

/// One step of a GRU.
class GRUCell : Layer {
 public:
  GRUCell(const Scope& scope, Index in, Index hidden, const CellOptions& options = {});

  /// x [batch, in] and state [batch, hidden] give the next state.
  Tensor operator()(const Tensor& x, const Tensor& state = {}) const;

 private:
  detail::RecurrentStack stack_;
};

}  // namespace heed::nn
