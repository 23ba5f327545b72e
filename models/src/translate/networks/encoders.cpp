#include <heed/autograd/math.h>
#include <heed/autograd/shaping.h>
#include <heed/models/encoders.h>

#include "core/internal/checks.h"
#include "core/internal/tensor_access.h"

namespace heed::models {
namespace {

Index each_way(Index width, bool bidirectional) {
  if (bidirectional && width % 2 != 0)
    throw Error("a two-way encoder needs an even width, not {}", width);
  return bidirectional ? width / 2 : width;
}

std::variant<nn::GRU, nn::LSTM> encoder_layers(const nn::Scope& scope, Index in,
                                               const RecurrentEncoderOptions& options) {
  const nn::RecurrentOptions stack{
      .layers = options.layers, .bidirectional = options.bidirectional, .dropout = options.dropout};
  const Index hidden = each_way(options.width, options.bidirectional);
  if (options.cell == Cell::gru) return nn::GRU(scope, in, hidden, stack);
  return nn::LSTM(scope, in, hidden, stack);
}

// [layers * 2, batch, hidden] as [layers, batch, 2 * hidden].
Tensor directions_joined(const Tensor& state) {
  return cat({slice(state, 0, 0, to_end, 2), slice(state, 0, 1, to_end, 2)}, -1);
}

Sequences adjacent_frames_joined(const Sequences& x) {
  std::vector<Index> rows, lengths;
  for (Index i = 0; i < x.size(); ++i) {
    for (Index row = x.offsets()[i]; row < x.offsets()[i + 1]; ++row) rows.push_back(row);
    if (x.lengths()[i] % 2 != 0) rows.push_back(-1);
    lengths.push_back((x.lengths()[i] + 1) / 2);
  }
  const Index width = x.values().size(1);
  const Shape shape{rows.size() / 2, 2 * width};
  return {detail::pick_rows("Listener", x.values(), std::move(rows), width, shape), lengths};
}

}  // namespace

RecurrentEncoder::RecurrentEncoder(const nn::Scope& scope, Index in,
                                   const RecurrentEncoderOptions& options)
    : options_(options), rnn_(encoder_layers(scope / "rnn", in, options)) {}

Encoding RecurrentEncoder::operator()(const Sequences& source) const {
  const Sequences x = dropout(source, options_.dropout);
  const auto by_layer = [&](const Tensor& state) {
    return options_.bidirectional ? directions_joined(state) : state;
  };
  if (const auto* gru = std::get_if<nn::GRU>(&rnn_)) {
    const auto [outputs, hidden] = (*gru)(x);
    return {dropout(outputs, options_.dropout), by_layer(hidden)};
  }
  const auto [outputs, state] = std::get<nn::LSTM>(rnn_)(x);
  return {dropout(outputs, options_.dropout), by_layer(state.hidden), by_layer(state.cell)};
}

Listener::Listener(const nn::Scope& scope, Index in, const ListenerOptions& options)
    : options_(options) {
  detail::check_positive("Listener", "the number of layers", options.layers);
  for (Index i = 0; i < options.layers; ++i) {
    layers_.emplace_back(scope / "layers" / i, i == 0 ? in : 2 * options.width,
                         each_way(options.width, true),
                         nn::RecurrentOptions{.bidirectional = true});
  }
}

Encoding Listener::operator()(const Sequences& source) const {
  Sequences h = source;
  for (const nn::LSTM& layer : layers_) {
    if (&layer != layers_.data()) h = adjacent_frames_joined(h);
    h = dropout(layer(h).outputs, options_.dropout);
  }
  return {h};
}

}  // namespace heed::models
