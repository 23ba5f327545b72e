// The Transformer's two halves.
#include <heed/autograd/math.h>
#include <heed/autograd/reductions.h>
#include <heed/autograd/tape.h>
#include <heed/models/decoders.h>
#include <heed/nn/positions.h>

namespace heed::models {
namespace {

nn::TransformerOptions layer_options(const SelfAttentionOptions& options) {
  return {.feed_forward = options.feed_forward,
          .dropout = options.dropout,
          .norm_first = options.norm_first,
          .final_norm = options.norm_first,
          .inner_dropout = 0};
}

std::optional<nn::Linear> bridge(const nn::Scope& scope, Index from, Index to) {
  if (from == to) return {};
  return nn::Linear(scope / "project", from, to);
}

Sequences across(const std::optional<nn::Linear>& bridge, const Sequences& x) {
  return bridge ? (*bridge)(x) : x;
}

}  // namespace

SelfAttentionEncoder::SelfAttentionEncoder(const nn::Scope& scope, Index in,
                                           const SelfAttentionOptions& options)
    : options_(options),
      project_(bridge(scope, in, options.width)),
      layers_(scope, options.width, options.heads, options.layers, layer_options(options)) {}

Encoding SelfAttentionEncoder::operator()(const Sequences& source) const {
  const Sequences x = nn::SinusoidalPositions()(across(project_, source));
  return {layers_(dropout(x, options_.dropout)).outputs};
}

SelfAttentionDecoder::SelfAttentionDecoder(const nn::Scope& scope, Index vocabulary_size,
                                           MemoryShape memory,
                                           const SelfAttentionDecoderOptions& options)
    : ends_(scope, vocabulary_size, options.transformer.width, options.transformer.width,
            options.tying),
      project_(bridge(scope, memory.width, options.transformer.width)),
      layers_(scope, options.transformer.width, options.transformer.heads,
              options.transformer.layers, layer_options(options.transformer)),
      dropout_(options.transformer.dropout) {
  if (options.tying.encoder) throw Error("a Transformer's decoder has no recurrent weights to tie");
}

Sequences SelfAttentionDecoder::placed(const Sequences& ids, Index first) const {
  return dropout(nn::SinusoidalPositions()(ids.with_values(ends_.embed(ids.values())), first),
                 dropout_);
}

nn::DecoderState SelfAttentionDecoder::start(const Encoding& encoding) const {
  nn::DecoderState state(encoding.memory.size());
  layers_.prepare(across(project_, encoding.memory), state);
  return state;
}

DecoderStep SelfAttentionDecoder::step(const Tensor& previous, nn::DecoderState& state) const {
  const Sequences y = placed({previous, std::vector<Index>(state.size(), 1)}, state.step);
  const auto [features, weights] = layers_.step(
      y.values(), state, state.wants_weights ? AttentionWeights::all : AttentionWeights::none);
  if (weights.empty()) return {features};
  return {features,
          weights.back().with_values(mean(weights.back().values(), 1, {.keepdim = true}))};
}

Tensor SelfAttentionDecoder::logits(const Tensor& features) const { return ends_.out(features); }

ForcedLogits SelfAttentionDecoder::teacher_force(const Encoding& encoding, const Sequences& inputs,
                                                 const TeacherForcingOptions& options) const {
  if (options.scheduled_sampling != 0 && is_training())
    return Decoder::teacher_force(encoding, inputs, options);
  return {ends_.out(layers_(placed(inputs, 0), across(project_, encoding.memory)).outputs), {}};
}

}  // namespace heed::models
