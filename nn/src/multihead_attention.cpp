#include <heed/autograd/products.h>
#include <heed/nn/multihead_attention.h>

#include "nn/src/layer_support.h"

namespace heed::nn {

MultiheadAttention::MultiheadAttention(const Scope& scope, Index width, Index heads,
                                       const MultiheadAttentionOptions& options)
    : options_{heads, options.causal, options.window, options.dropout} {
  const char* layer = "MultiheadAttention";
  const Index in = options.input_width == 0 ? width : options.input_width;
  detail::check_positive(layer, "the width", width);
  detail::check_positive(layer, "the input width", in);
  detail::check_positive(layer, "heads", heads);
  detail::check_not_negative(layer, "the window", static_cast<double>(options.window.value_or(0)));
  detail::check_fraction(layer, "dropout", options.dropout);
  detail::check_not_negative(layer, "head_width", static_cast<double>(options.head_width));
  detail::check_sizes(layer, {3, width, in});
  detail::check_sizes(layer, {3, heads, options.head_width, in});
  if (options.head_width == 0 && width % heads != 0)
    throw Error("{}: {} heads do not divide the width {}", layer, heads, width);
  const Index inner = options.head_width == 0 ? width : heads * options.head_width;
  const Tensor weight = scope.parameter("in_proj_weight", {3 * inner, in}, xavier_uniform());
  const Tensor bias =
      options.bias ? scope.parameter("in_proj_bias", {3 * inner}, constant(0)) : Tensor();
  for (const char* part : {"q_proj", "k_proj", "v_proj"})
    in_.push_back(Linear::part_of(scope / part, weight, bias, std::ssize(in_) * inner, inner));
  if (options.project_output) {
    out_.emplace(scope / "out_proj", inner, width,
                 LinearOptions{.bias = options.bias, .bias_init = constant(0)});
  }
}

// Three products rather than one, because then no gradient has to be copied into a wider one.
Sequences MultiheadAttention::project(const Sequences& x, Index part) const {
  const Linear& layer = in_[part];
  check_tokens("MultiheadAttention", x, layer.weight().size(1), layer.weight());
  return layer(x);
}

Attended<Sequences> MultiheadAttention::operator()(const Sequences& x, const Sequences& memory,
                                                   AttentionWeights weights) const {
  return (*this)(x, prepare(memory), weights);
}

KeysAndValues MultiheadAttention::prepare(const Sequences& memory) const {
  return {project(memory, 1), project(memory, 2)};
}

Attended<Sequences> MultiheadAttention::operator()(const Sequences& x, const KeysAndValues& memory,
                                                   AttentionWeights weights) const {
  AttentionOptions options = options_;
  options.weights = weights;
  Attended<Sequences> result = attention(project(x, 0), memory.keys, memory.values, options);
  if (out_) result.outputs = (*out_)(result.outputs);
  return result;
}

Attended<Sequences> MultiheadAttention::operator()(const Sequences& x,
                                                   AttentionWeights weights) const {
  return (*this)(x, x, weights);
}

Attended<Tensor> MultiheadAttention::operator()(const Tensor& x, const Tensor& memory,
                                                AttentionWeights weights) const {
  return as_plain((*this)(detail::as_sequences("MultiheadAttention", x),
                          detail::as_sequences("MultiheadAttention", memory), weights));
}

Attended<Tensor> MultiheadAttention::operator()(const Tensor& x, AttentionWeights weights) const {
  return (*this)(x, x, weights);
}

}  // namespace heed::nn
