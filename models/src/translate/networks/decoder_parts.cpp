#include <heed/autograd/math.h>
#include <heed/core/creation.h>
#include <heed/models/decoders.h>

#include "core/internal/checks.h"

namespace heed::detail {
namespace {

std::string layer_part(const char* part, Index layer) { return fmt::format("{}.{}", part, layer); }

// Returns how many of a cell's parameters it tied to one layer of `rnn`.
int tie_cell(const nn::Scope& cell, const nn::Scope& rnn, Index layer, Index gates, Index in,
             Index hidden) {
  const std::pair<const char*, Shape> parts[]{{"weight_ih", {gates * hidden, in}},
                                              {"weight_hh", {gates * hidden, hidden}},
                                              {"bias_ih", {gates * hidden}},
                                              {"bias_hh", {gates * hidden}}};
  int tied = 0;
  for (const auto& [name, shape] : parts) {
    const Tensor shared = rnn.find(fmt::format("{}_l{}", name, layer));
    if (!shared.defined() || shared.shape() != shape) continue;
    cell.tie(name, shared);
    ++tied;
  }
  return tied;
}

nn::Scope tied_if(bool wanted, const char* what, const nn::Scope& scope, const Tensor& table,
                  Index rows, Index width) {
  if (!wanted) return scope;
  if (table.shape() != Shape{rows, width}) {
    throw Error("tying {} needs one shape on both sides, not {} and {}", what, table.shape(),
                Shape{rows, width});
  }
  return scope.tie("weight", table);
}

}  // namespace

CellStack::CellStack(CellKind kind, const nn::Scope& scope, Index in, Index usual_layers,
                     const models::RecurrentDecoderOptions& options)
    : hidden_(options.hidden), dropout_(options.dropout), dtype_(scope.dtype()) {
  const Index layers = options.layers == 0 ? usual_layers : options.layers;
  check_positive("decoder", "the number of layers", layers);
  check_fraction("decoder", "dropout", dropout_);
  const auto& encoder = options.tying.encoder;
  int tied = 0;
  for (Index i = 0; i < layers; ++i, in = hidden_) {
    if (encoder)
      tied += tie_cell(scope / i, *encoder / "rnn", i, kind == CellKind::gru ? 3 : 4, in, hidden_);
    cells_.emplace_back(kind, scope / i, in, hidden_, nn::CellOptions());
  }
  if (encoder && tied == 0) {
    throw Error("tying the recurrent weights needs an encoder with {}s of {} each way",
                kind == CellKind::gru ? "GRU" : "LSTM", hidden_);
  }
}

void CellStack::start(nn::DecoderState& state, const Tensor& hidden, const Tensor& cell) const {
  const Shape shape{size(), state.size(), hidden_};
  const auto fits = [&](const Tensor& given) { return given.defined() && given.shape() == shape; };
  for (Index i = 0; i < size(); ++i) {
    state.tensors[layer_part("hidden", i)] =
        fits(hidden) ? hidden[i] : zeros(shape.without(0), dtype_);
    if (fits(cell)) state.tensors[layer_part("cell", i)] = cell[i];
  }
}

Tensor CellStack::step(Tensor x, nn::DecoderState& state) const {
  for (Index i = 0; i < size(); ++i) {
    Tensor &hidden = state.tensors[layer_part("hidden", i)],
           &cell = state.tensors[layer_part("cell", i)];
    const CellValues next = cells_[i].step(i == 0 ? x : dropout(x, dropout_), hidden, cell);
    x = hidden = next.hidden;
    cell = next.memory;
  }
  return x;
}

const Tensor& CellStack::top(const nn::DecoderState& state) const {
  const auto found = state.tensors.find(layer_part("hidden", size() - 1));
  if (found == state.tensors.end()) throw Error("decoder: this state is not from its start()");
  return found->second;
}

TokenEnds::TokenEnds(const nn::Scope& scope, Index vocabulary_size, Index embedding, Index features,
                     const models::Tying& tying)
    : embed(tied_if(tying.embedding.defined(), "the embeddings", scope / "embed", tying.embedding,
                    vocabulary_size, embedding),
            vocabulary_size, embedding),
      out(tied_if(tying.output, "the embedding and the output", scope / "out", embed.weight(),
                  vocabulary_size, features),
          features, vocabulary_size, {.bias_init = nn::constant(0)}) {}

}  // namespace heed::detail
