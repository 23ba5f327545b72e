#include <heed/nn/gru.h>

namespace heed::nn {

GRU::GRU(const Scope& scope, Index in, Index hidden, const RecurrentOptions& options)
    : stack_(detail::CellKind::gru, scope, in, hidden, options) {}

RecurrentResult<Sequences, Tensor> GRU::operator()(const Sequences& x, const Tensor& state) const {
  const detail::RecurrentValues result = stack_.run(x, state, {});
  return {x.with_values(result.outputs), result.hidden};
}

RecurrentResult<Tensor, Tensor> GRU::operator()(const Tensor& x, const Tensor& state) const {
  const detail::RecurrentValues result = stack_.run(x, state, {});
  return {result.outputs, result.hidden};
}

GRUCell::GRUCell(const Scope& scope, Index in, Index hidden, const CellOptions& options)
    : stack_(detail::CellKind::gru, scope, in, hidden, options) {}

Tensor GRUCell::operator()(const Tensor& x, const Tensor& state) const {
  return stack_.step(x, state, {}).hidden;
}

}  // namespace heed::nn
