#include <heed/autograd/arithmetic.h>
#include <heed/autograd/detail/fused.h>
#include <heed/autograd/math.h>
#include <heed/autograd/tape.h>
#include <heed/nn/transformer.h>

#include "nn/src/layer_support.h"

namespace heed::nn {

TransformerEncoderLayer::TransformerEncoderLayer(const Scope& scope, Index width, Index heads,
                                                 const TransformerOptions& options)
    : attend_(scope / "self_attn", width, heads,
              {.causal = options.causal, .window = options.window, .dropout = options.dropout}),
      expand_(scope / "linear1", width, options.feed_forward),
      contract_(scope / "linear2", options.feed_forward, width),
      attention_norm_(scope / "norm1", width, {.eps = options.eps}),
      feed_forward_norm_(scope / "norm2", width, {.eps = options.eps}),
      options_(options) {}

Sequences TransformerEncoderLayer::feed_forward(const Sequences& x) const {
  if (options_.activation == Activation::relu && (options_.dropout == 0 || !is_training())) {
    return x.with_values(detail::relu_feed_forward(x.values(), {expand_.weight(), expand_.bias()},
                                                   {contract_.weight(), contract_.bias()}));
  }
  const Sequences units =
      options_.activation == Activation::relu ? relu(expand_(x)) : gelu(expand_(x));
  return dropout(contract_(dropout(units, options_.dropout)), options_.dropout);
}

Attended<Sequences> TransformerEncoderLayer::operator()(const Sequences& x, Weights weights) const {
  check_tokens("TransformerEncoderLayer", x, expand_.weight().size(1), expand_.weight());
  const Attended<Sequences> attended =
      attend_(options_.norm_first ? attention_norm_(x) : x, weights);
  const Sequences mixed = x + dropout(attended.outputs, options_.dropout);
  if (options_.norm_first)
    return {mixed + feed_forward(feed_forward_norm_(mixed)), attended.weights};
  const Sequences normed = attention_norm_(mixed);
  return {feed_forward_norm_(normed + feed_forward(normed)), attended.weights};
}

Attended<Tensor> TransformerEncoderLayer::operator()(const Tensor& x, Weights weights) const {
  return as_plain((*this)(detail::as_sequences("TransformerEncoderLayer", x), weights));
}

TransformerEncoder::TransformerEncoder(const Scope& scope, Index width, Index heads, Index layers,
                                       const TransformerOptions& options) {
  detail::check_positive("TransformerEncoder", "the number of layers", layers);
  for (Index i = 0; i < layers; ++i)
    layers_.emplace_back(scope / "layers" / i, width, heads, options);
  if (options.final_norm)
    norm_.emplace(scope / "norm", width, LayerNormOptions{.eps = options.eps});
}

Encoded<Sequences> TransformerEncoder::operator()(const Sequences& x, Weights weights) const {
  Encoded<Sequences> result{x, {}};
  for (const TransformerEncoderLayer& layer : layers_) {
    const Attended<Sequences> attended = layer(result.outputs, weights);
    result.outputs = attended.outputs;
    if (weights != Weights::none) result.weights.push_back(attended.weights);
  }
  if (norm_) result.outputs = (*norm_)(result.outputs);
  return result;
}

Encoded<Tensor> TransformerEncoder::operator()(const Tensor& x, Weights weights) const {
  return as_plain((*this)(detail::as_sequences("TransformerEncoder", x), weights));
}

}  // namespace heed::nn
