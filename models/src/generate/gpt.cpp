#include "models/src/generate/gpt.h"

#include <heed/autograd/checkpoint.h>
#include <heed/autograd/losses.h>
#include <heed/autograd/math.h>
#include <heed/autograd/shaping.h>

#include <cmath>

#include "models/src/published/decoder_family.h"

namespace heed::models {

Gpt::Gpt(const nn::Scope& scope, const GptOptions& options, double dropout, bool draws_weights)
    : dropout_(dropout) {
  const Index width = options.embedding;
  // The "small init" of Nguyen and Salazar (2019), which is GPT-2's 0.02 at a width of 1,000.
  const nn::Initializer first_values =
      draws_weights ? nn::normal(0, std::sqrt(0.4 / static_cast<double>(width))) : nn::constant(0);
  nn::CausalTransformerOptions layer = decoder_family(options.family).layer(options);
  layer.feed_forward = options.feed_forward;
  layer.kv_heads = options.kv_heads;
  layer.head_width = options.head_width;
  layer.eps = options.norm_eps;
  layer.dropout = dropout;
  layer.weight_init = first_values;

  const nn::Scope model = scope / "model";
  embed_.emplace(model / "embed_tokens", options.vocabulary_size, width,
                 nn::EmbeddingOptions{.weight_init = first_values});
  if (!layer.rotary) {
    positions_.emplace(model / "embed_positions", options.max_positions, width,
                       nn::LearnedPositionsOptions{first_values});
  }
  for (Index i = 0; i < options.layers; ++i)
    layers_.emplace_back(model / "layers" / i, width, options.heads, layer);
  norm_.emplace(model / "norm", width,
                nn::TransformerOptions{.eps = layer.eps, .norm = layer.norm});
  // No Linear, so that LoRA leaves it alone.
  output_ = options.ties_output
                ? embed_->weight()
                : (scope / "lm_head").parameter("weight", embed_->weight().shape(), first_values);
}

Sequences Gpt::embedded(const Sequences& ids, const std::vector<Index>& first) const {
  const Sequences words = (*embed_)(ids);
  return dropout(positions_ ? (*positions_)(words, first) : words, dropout_);
}

Sequences Gpt::states(const Sequences& ids, bool recomputes) const {
  Sequences x = embedded(ids, {});
  for (const nn::CausalTransformerLayer& layer : layers_)
    x = (recomputes ? checkpoint(layer, x) : layer(x)).outputs;
  return (*norm_)(x);
}

Sequences Gpt::states(const Sequences& ids, nn::KeyValueCache& cache) const {
  Sequences x = embedded(ids, cache.lengths());
  for (const nn::CausalTransformerLayer& layer : layers_) x = layer(x, cache).outputs;
  return (*norm_)(x);
}

Tensor Gpt::losses(const Tensor& states, const Tensor& targets, Reduction reduction) const {
  return linear_cross_entropy(states, output_, targets, {.reduction = reduction});
}

Index count_gpt_parameters(const GptOptions& options) {
  return nn::count_parameters([&](const nn::Scope& scope) { Gpt(scope, options, 0, false); });
}

}  // namespace heed::models
