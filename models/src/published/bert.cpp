#include <heed/autograd/arithmetic.h>
#include <heed/autograd/math.h>
#include <heed/autograd/shaping.h>
#include <heed/models/bert.h>

namespace heed::models {

Bert::Bert(const nn::Scope& scope, const BertOptions& options)
    : embed_(scope / "embed", options.vocabulary_size, options.embedding,
             {.weight_init = nn::uniform(-0.05, 0.05)}),
      positions_(scope / "positions", options.max_positions, options.embedding),
      norm_(scope / "norm", options.embedding, {.eps = options.norm_eps}),
      encoder_(scope / "encoder", options.embedding, options.heads, options.layers,
               {.feed_forward = options.feed_forward,
                .dropout = options.dropout,
                .activation = nn::Activation::gelu,
                .eps = options.norm_eps,
                .inner_dropout = 0,
                .head_width = options.head_width,
                .relative =
                    options.relative_buckets == 0
                        ? std::nullopt
                        : std::optional(RelativePositions{.buckets = options.relative_buckets})}),
      dropout_(options.dropout) {
  if (options.token_types)
    second_text_ = scope.parameter("second_text", {options.embedding}, nn::uniform(-0.05, 0.05));
}

Sequences Bert::with_types(const Sequences& words, const Tensor& types) const {
  if (!second_text_.defined()) return words;
  return words.with_values(words.values() +
                           unsqueeze(cast(types, second_text_.dtype()), 1) * second_text_);
}

nn::TransformerResult<Sequences> Bert::encode(const Sequences& words,
                                              AttentionWeights weights) const {
  return encoder_(dropout(norm_(positions_(words)), dropout_), weights);
}

}  // namespace heed::models
