#include <heed/autograd/arithmetic.h>
#include <heed/autograd/math.h>
#include <heed/autograd/sequence_ops.h>
#include <heed/autograd/shaping.h>
#include <heed/core/creation.h>
#include <heed/models/decoders.h>

namespace heed::models {

// The three differ in when they attend, and in what they feed on.

DecoderStep BahdanauDecoder::step(const Tensor& previous, nn::DecoderState& state) const {
  const Tensor y = dropout(ends_.embed(previous), dropout_);
  const auto [c, weights, penalty] = attend_(cells_.top(state), state);
  const Tensor s = cells_.step(cat({y, c}, 1), state);
  return {cat({s, y, c}, 1), weights, penalty};
}

DecoderStep LuongDecoder::step(const Tensor& previous, nn::DecoderState& state) const {
  const Tensor y = dropout(ends_.embed(previous), dropout_);
  const Tensor s = cells_.step(feeds_ ? cat({y, state.tensors["o"]}, 1) : y, state);
  const auto [c, weights, penalty] = attend_(s, state);
  const Tensor o = state.tensors["o"] = dropout(tanh(mix_(cat({c, s}, 1))), dropout_);
  return {o, weights, penalty};
}

DecoderStep Speller::step(const Tensor& previous, nn::DecoderState& state) const {
  const Tensor y = dropout(ends_.embed(previous), dropout_);
  const Tensor s = cells_.step(cat({y, state.tensors["c"]}, 1), state);
  const auto [c, weights, penalty] = attend_(s, state);
  state.tensors["c"] = c;
  return {cat({s, c}, 1), weights, penalty};
}

// Their outputs.

Tensor BahdanauDecoder::logits(const Tensor& features) const {
  const Tensor pairs = readout_(dropout(features, dropout_));
  const std::vector<Tensor> halves = split(pairs, pairs.size(1) / 2, 1);
  return ends_.out(maximum(halves[0], halves[1]));
}

Tensor LuongDecoder::logits(const Tensor& features) const { return ends_.out(features); }

Tensor Speller::logits(const Tensor& features) const {
  return ends_.out(tanh(readout_(dropout(features, dropout_))));
}

// Their first states.

namespace {

nn::DecoderState state_reading(const nn::DecoderAttention& attend, const Encoding& encoding) {
  nn::DecoderState state(encoding.memory.size());
  attend.prepare(encoding.memory, state);
  return state;
}

nn::DecoderAttentionOptions by_default(nn::DecoderAttentionOptions options,
                                       const nn::ScoreMaker& score) {
  if (!options.score) options.score = score;
  return options;
}

}  // namespace

nn::DecoderState BahdanauDecoder::start(const Encoding& encoding) const {
  nn::DecoderState state = state_reading(attend_, encoding);
  Tensor s;
  if (start_) {
    const Index width = start_->weight().size(1);
    s = (*start_)(first_state_ == FirstState::forward ? slice(last(encoding.memory), 1, 0, width)
                                                      : slice(first(encoding.memory), 1, -width));
    if (first_state_ != FirstState::backward_linear) s = tanh(s);
    s = expand(s, s.shape().with_inserted(0, cells_.size()));
  }
  cells_.start(state, s, {});
  return state;
}

nn::DecoderState LuongDecoder::start(const Encoding& encoding) const {
  nn::DecoderState state = state_reading(attend_, encoding);
  cells_.start(state, encoding.hidden, encoding.cell);
  state.tensors["o"] = zeros_like(cells_.top(state));
  return state;
}

nn::DecoderState Speller::start(const Encoding& encoding) const {
  nn::DecoderState state = state_reading(attend_, encoding);
  cells_.start(state, {}, {});
  const Tensor& memory = encoding.memory.values();
  state.tensors["c"] = zeros({state.size(), memory.size(1)}, memory.dtype());
  return state;
}

// Their parameters.

BahdanauDecoder::BahdanauDecoder(const nn::Scope& scope, Index vocabulary_size, MemoryShape memory,
                                 const BahdanauDecoderOptions& options)
    : ends_(scope, vocabulary_size, options.recurrent.embedding, options.recurrent.embedding,
            options.recurrent.tying),
      cells_(detail::CellKind::gru, scope / "cells", options.recurrent.embedding + memory.width, 1,
             options.recurrent),
      attend_(scope / "attend", options.recurrent.hidden, memory.width,
              options.recurrent.attention),
      readout_(scope / "readout",
               options.recurrent.hidden + options.recurrent.embedding + memory.width,
               2 * options.recurrent.embedding),
      first_state_(options.first_state),
      dropout_(options.recurrent.dropout) {
  if (options.first_state == FirstState::zeros) return;
  start_.emplace(scope / "start", memory.bidirectional ? memory.width / 2 : memory.width,
                 options.recurrent.hidden, nn::LinearOptions{.bias = false});
}

LuongDecoder::LuongDecoder(const nn::Scope& scope, Index vocabulary_size, MemoryShape memory,
                           const LuongDecoderOptions& options)
    : ends_(scope, vocabulary_size, options.recurrent.embedding, options.recurrent.hidden,
            options.recurrent.tying),
      cells_(detail::CellKind::lstm, scope / "cells",
             options.recurrent.embedding + (options.input_feeding ? options.recurrent.hidden : 0),
             2, options.recurrent),
      attend_(scope / "attend", options.recurrent.hidden, memory.width,
              by_default(options.recurrent.attention, nn::make_score<nn::GeneralScore>())),
      mix_(scope / "mix", memory.width + options.recurrent.hidden, options.recurrent.hidden,
           {.bias = false}),
      feeds_(options.input_feeding),
      dropout_(options.recurrent.dropout) {}

Speller::Speller(const nn::Scope& scope, Index vocabulary_size, MemoryShape memory,
                 const SpellerOptions& options)
    : ends_(scope, vocabulary_size, options.recurrent.embedding, options.recurrent.hidden,
            options.recurrent.tying),
      cells_(detail::CellKind::lstm, scope / "cells", options.recurrent.embedding + memory.width, 2,
             options.recurrent),
      attend_(scope / "attend", options.recurrent.hidden, memory.width,
              by_default(options.recurrent.attention, nn::make_score<nn::MLPScore>())),
      readout_(scope / "readout", options.recurrent.hidden + memory.width,
               options.recurrent.hidden),
      dropout_(options.recurrent.dropout) {}

}  // namespace heed::models
