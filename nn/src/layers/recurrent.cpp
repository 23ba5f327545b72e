#include <heed/autograd/math.h>
#include <heed/nn/recurrent.h>

#include "nn/src/layer_support.h"

namespace heed::detail {
namespace {

RecurrentWeights create_direction(CellKind kind, const nn::Scope& scope, const std::string& suffix,
                                  Index in, Index hidden, const nn::RecurrentOptions& options) {
  const Index gates = (kind == CellKind::gru ? 3 : 4) * hidden;
  const auto create = [&](const char* name, const Shape& shape, const nn::Initializer& chosen) {
    return scope.parameter(name + suffix, shape, nn::or_scaled_uniform(chosen, hidden));
  };
  return {create("weight_ih", {gates, in}, options.input_init),
          create("weight_hh", {gates, hidden}, options.hidden_init),
          options.bias ? create("bias_ih", {gates}, {}) : Tensor(),
          options.bias ? create("bias_hh", {gates}, {}) : Tensor()};
}

void check_widths(const char* layer, Index in, Index hidden) {
  check_positive(layer, "the input width", in);
  check_positive(layer, "the hidden width", hidden);
  check_sizes(layer, {in, hidden});
}

}  // namespace

RecurrentStack::RecurrentStack(CellKind kind, const nn::Scope& scope, Index in, Index hidden,
                               const nn::RecurrentOptions& options)
    : kind_(kind),
      name_(kind == CellKind::gru ? "GRU" : "LSTM"),
      in_(in),
      hidden_(hidden),
      dropout_(options.dropout),
      time_major_(options.time_major) {
  check_widths(name_, in, hidden);
  check_positive(name_, "the number of layers", options.layers);
  check_fraction(name_, "dropout", options.dropout);
  const Index directions = options.bidirectional ? 2 : 1;
  for (Index layer = 0; layer < options.layers; ++layer) {
    layers_.emplace_back();
    for (Index direction = 0; direction < directions; ++direction) {
      const std::string suffix = fmt::format("_l{}{}", layer, direction == 0 ? "" : "_reverse");
      const Index width = layer == 0 ? in : directions * hidden;
      layers_.back().push_back(create_direction(kind, scope, suffix, width, hidden, options));
    }
  }
}

RecurrentStack::RecurrentStack(CellKind kind, const nn::Scope& scope, Index in, Index hidden,
                               const nn::CellOptions& options)
    : kind_(kind), name_(kind == CellKind::gru ? "GRUCell" : "LSTMCell"), in_(in), hidden_(hidden) {
  check_widths(name_, in, hidden);
  layers_.push_back({create_direction(kind, scope, "", in, hidden, {.bias = options.bias})});
}

void RecurrentStack::check_input(const Tensor& x, int rank, const char* layout) const {
  if (layers_.empty()) throw Error("{}: this layer has been moved from", name_);
  check_dtype(name_, "the input", x, layers_[0][0].weight_ih.dtype());
  if (x.rank() != rank || x.size(-1) != in_) {
    throw Error("{}: the input must be [{}, {}], not {}", name_, layout, in_, x.shape());
  }
}

void RecurrentStack::check_state(const Tensor& state, const Shape& shape) const {
  if (!state.defined()) return;
  check_dtype(name_, "the state", state, layers_[0][0].weight_ih.dtype());
  check_shape(name_, "the state", state, shape);
}

RecurrentValues RecurrentStack::run(const Sequences& x, const Tensor& hidden,
                                    const Tensor& memory) const {
  check_input(x.values(), 2, "tokens");
  const Index directions = std::ssize(layers_[0]);
  for (const Tensor* state : {&hidden, &memory}) {
    check_state(*state, {std::ssize(layers_) * directions, x.size(), hidden_});
  }
  if (layers_.size() == 1) return recurrent_layer(kind_, x, layers_[0], hidden, memory);

  Tensor outputs = x.values();
  std::vector<Tensor> hiddens, memories;
  for (Index layer = 0; layer < std::ssize(layers_); ++layer) {
    const auto own = [&](const Tensor& state) {
      return state.defined() ? slice(state, 0, layer * directions, (layer + 1) * directions)
                             : state;
    };
    if (layer > 0) outputs = dropout(outputs, dropout_);
    const RecurrentValues result =
        recurrent_layer(kind_, x.with_values(outputs), layers_[layer], own(hidden), own(memory));
    outputs = result.outputs;
    hiddens.push_back(result.hidden);
    memories.push_back(result.memory);
  }
  return {outputs, cat(hiddens), kind_ == CellKind::lstm ? cat(memories) : Tensor()};
}

RecurrentValues RecurrentStack::run(const Tensor& x, const Tensor& hidden,
                                    const Tensor& memory) const {
  check_input(x, 3, time_major_ ? "time, batch" : "batch, time");
  const Tensor batch_first = time_major_ ? transpose(x, 0, 1) : x;
  RecurrentValues result = run(as_sequences(name_, batch_first), hidden, memory);
  result.outputs = reshape(result.outputs, batch_first.shape().with(2, result.outputs.size(1)));
  if (time_major_) result.outputs = transpose(result.outputs, 0, 1);
  return result;
}

CellValues RecurrentStack::step(const Tensor& x, const Tensor& hidden, const Tensor& memory) const {
  check_input(x, 2, "batch");
  for (const Tensor* state : {&hidden, &memory}) check_state(*state, {x.size(0), hidden_});
  return cell_step(kind_, x, layers_[0][0], {hidden, memory});
}

}  // namespace heed::detail
