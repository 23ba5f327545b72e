// The LSTM, over whole sequences or a step at a time.
#pragma once

#include <heed/nn/recurrent.h>

namespace heed::nn {

/// An undefined part stands for zeros.
struct LSTMState {
  Tensor hidden = {};
  Tensor cell = {};
};

/// Long short-term memory (Hochreiter and Schmidhuber 1997). A sequence of length 0 keeps its first
/// state.
///
///     i, f, g, o = the four quarters of W_ih x + b_ih + W_hh h + b_hh
///     c = sigmoid(f) * c + sigmoid(i) * tanh(g)
///     h = sigmoid(o) * tanh(c)
class LSTM : Layer {
 public:
  LSTM(const Scope& scope, Index in, Index hidden, const RecurrentOptions& options = {});

  /// Both parts of `state` are [layers * directions, batch, hidden].
  RecurrentResult<Sequences, LSTMState> operator()(const Sequences& x,
                                                   const LSTMState& state = {}) const;
  RecurrentResult<Tensor, LSTMState> operator()(const Tensor& x, const LSTMState& state = {}) const;

 private:
  detail::RecurrentStack stack_;
};

/// One step of an LSTM.
class LSTMCell : Layer {
 public:
  LSTMCell(const Scope& scope, Index in, Index hidden, const CellOptions& options = {});

  /// x [batch, in] and a state of two [batch, hidden] give the next state.
  LSTMState operator()(const Tensor& x, const LSTMState& state = {}) const;

 private:
  detail::RecurrentStack stack_;
};

}  // namespace heed::nn
