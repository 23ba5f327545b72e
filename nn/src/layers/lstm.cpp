#include <heed/nn/lstm.h>

namespace heed::nn {

LSTM::LSTM(const Scope& scope, Index in, Index hidden, const RecurrentOptions& options)
    : stack_(detail::CellKind::lstm, scope, in, hidden, options) {}

RecurrentResult<Sequences, LSTMState> LSTM::operator()(const Sequences& x,
                                                       const LSTMState& state) const {
  const detail::RecurrentValues result = stack_.run(x, state.hidden, state.cell);
  return {x.with_values(result.outputs), {result.hidden, result.memory}};
}

RecurrentResult<Tensor, LSTMState> LSTM::operator()(const Tensor& x, const LSTMState& state) const {
  const detail::RecurrentValues result = stack_.run(x, state.hidden, state.cell);
  return {result.outputs, {result.hidden, result.memory}};
}

LSTMCell::LSTMCell(const Scope& scope, Index in, Index hidden, const CellOptions& options)
    : stack_(detail::CellKind::lstm, scope, in, hidden, options) {}

LSTMState LSTMCell::operator()(const Tensor& x, const LSTMState& state) const {
  const detail::CellValues result = stack_.step(x, state.hidden, state.cell);
  return {result.hidden, result.memory};
}

}  // namespace heed::nn
