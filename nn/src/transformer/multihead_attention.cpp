#include <heed/nn/multihead_attention.h>

#include "nn/src/layer_support.h"

namespace heed::nn {
namespace {

// Checks the options, and gives the width of one head.
Index checked_head_width(Index width, Index in, Index heads,
                         const MultiheadAttentionOptions& options) {
  const char* layer = "MultiheadAttention";
  detail::check_positive(layer, "the width", width);
  detail::check_positive(layer, "the input width", in);
  detail::check_positive(layer, "heads", heads);
  detail::check_not_negative(layer, "the window", static_cast<double>(options.window.value_or(0)));
  detail::check_fraction(layer, "dropout", options.dropout);
  detail::check_not_negative(layer, "head_width", static_cast<double>(options.head_width));
  detail::check_above_zero(layer, "the scale", options.scale.value_or(1));
  detail::check_sizes(layer, {3, width, in});
  detail::check_sizes(layer, {3, heads, options.head_width, in});
  if (options.head_width == 0 && width % heads != 0)
    throw Error("{}: {} heads do not divide the width {}", layer, heads, width);
  if (options.kv_heads < 0 || (options.kv_heads > 0 && heads % options.kv_heads != 0))
    throw Error("{}: {} key-value heads do not divide the {} heads", layer, options.kv_heads,
                heads);
  return options.head_width == 0 ? width / heads : options.head_width;
}

}  // namespace

MultiheadAttention::MultiheadAttention(const Scope& scope, Index width, Index heads,
                                       const MultiheadAttentionOptions& options)
    : name_(scope.name()),
      rotary_(options.rotary),
      options_{.heads = heads,
               .causal = options.causal,
               .window = options.window,
               .dropout = options.dropout,
               .scale = options.scale,
               .kv_heads = options.kv_heads == 0 ? heads : options.kv_heads} {
  const Index in = options.input_width == 0 ? width : options.input_width;
  const Index head_width = checked_head_width(width, in, heads, options);
  const Index inner = heads * head_width, shared = options_.kv_heads * head_width;
  LinearOptions linear{options.bias, options.weight_init, constant(0)};
  if (options.separate_projections) {
    in_.emplace_back(scope / "q_proj", in, inner, linear);
    in_.emplace_back(scope / "k_proj", in, shared, linear);
    in_.emplace_back(scope / "v_proj", in, shared, linear);
  } else {
    // Three products rather than one, because then no gradient has to be copied into a wider one.
    const Index rows = inner + 2 * shared;
    const Tensor weight = scope.parameter(
        "in_proj_weight", {rows, in}, options.weight_init ? options.weight_init : xavier_uniform());
    const Tensor bias =
        options.bias ? scope.parameter("in_proj_bias", {rows}, constant(0)) : Tensor();
    in_.push_back(Linear::part_of(scope / "q_proj", weight, bias, 0, inner));
    in_.push_back(Linear::part_of(scope / "k_proj", weight, bias, inner, shared));
    in_.push_back(Linear::part_of(scope / "v_proj", weight, bias, inner + shared, shared));
  }
  linear.bias = options.output_bias.value_or(options.bias);
  if (options.project_output)
    out_.emplace(scope / (options.separate_projections ? "o_proj" : "out_proj"), inner, width,
                 linear);
  if (options.qk_norm) {
    norms_.emplace_back(scope / "q_norm", head_width, *options.qk_norm);
    norms_.emplace_back(scope / "k_norm", head_width, *options.qk_norm);
  }
  if (options.alibi) options_.alibi_slopes = alibi_slopes(heads, scope.dtype());
  if (options.relative) {
    options_.relative = *options.relative;
    options_.relative_bias =
        (scope / "relative_attention_bias")
            .parameter("weight", {options.relative->rows(), heads}, normal(0, 0.02));
  }
}

Sequences MultiheadAttention::project(const Sequences& x, Part part,
                                      const std::vector<Index>& first) const {
  const char* layer = "MultiheadAttention";
  check_tokens(layer, x, in_[part].weight().size(1), in_[part].weight());
  Sequences y = in_[part](x);
  if (part == values) return y;
  const Index heads = part == queries ? options_.heads : options_.kv_heads;
  if (!norms_.empty()) {
    const Shape shape = y.values().shape();
    const Tensor by_head = reshape(y.values(), {shape[0] * heads, shape[1] / heads});
    y = y.with_values(reshape(norms_[part](by_head), shape));
  }
  if (!rotary_) return y;
  RotaryOptions rotation = *rotary_;
  rotation.heads = heads;
  return rotary_at(y, detail::token_positions(layer, y, first), rotation);
}

AttentionOptions MultiheadAttention::options_for(const AttentionCall& call) const {
  AttentionOptions options = options_;
  options.mask = call.mask;
  options.bias = call.bias;
  options.weights = call.weights;
  return options;
}

Attended<Sequences> MultiheadAttention::mixed(Attended<Sequences> heads) const {
  if (out_) heads.outputs = (*out_)(heads.outputs);
  return heads;
}

KeysAndValues MultiheadAttention::prepare(const Sequences& memory, Index first) const {
  return {project(memory, keys, std::vector<Index>(memory.size(), first)), project(memory, values)};
}

Attended<Sequences> MultiheadAttention::operator()(const Sequences& x, const KeysAndValues& memory,
                                                   const AttentionCall& call) const {
  std::vector<Index> first = x.size() == memory.keys.size() ? memory.keys.lengths() : x.lengths();
  for (Index i = 0; i < x.size(); ++i) first[i] -= x.lengths()[i];
  return mixed(
      attention(project(x, queries, first), memory.keys, memory.values, options_for(call)));
}

Attended<Sequences> MultiheadAttention::operator()(const Sequences& x, KeyValueCache& cache,
                                                   const AttentionCall& call) const {
  std::vector<Index> first = cache.lengths(name_);
  first.resize(x.size());  // The cache itself refuses another batch.
  const Sequences new_keys = project(x, keys, first), new_values = project(x, values);
  return mixed(
      cache.attend(name_, project(x, queries, first), new_keys, new_values, options_for(call)));
}

// The rest are other forms of those two.

Attended<Sequences> MultiheadAttention::operator()(const Sequences& x, const Sequences& memory,
                                                   const AttentionCall& call) const {
  return (*this)(x, prepare(memory), call);
}

Attended<Tensor> MultiheadAttention::operator()(const Tensor& x, const Tensor& memory,
                                                const AttentionCall& call) const {
  return as_plain(x, (*this)(detail::as_sequences("MultiheadAttention", x),
                             detail::as_sequences("MultiheadAttention", memory), call));
}

Attended<Tensor> MultiheadAttention::operator()(const Tensor& x, KeyValueCache& cache,
                                                const AttentionCall& call) const {
  return as_plain(x, (*this)(detail::as_sequences("MultiheadAttention", x), cache, call));
}

Attended<Sequences> MultiheadAttention::operator()(const Sequences& x,
                                                   const AttentionCall& call) const {
  return (*this)(x, x, call);
}

Attended<Sequences> MultiheadAttention::operator()(const Sequences& x,
                                                   AttentionWeights weights) const {
  return (*this)(x, x, weights);
}

Attended<Sequences> MultiheadAttention::operator()(const Sequences& x, const Sequences& memory,
                                                   AttentionWeights weights) const {
  return (*this)(x, memory, AttentionCall{.weights = weights});
}

Attended<Tensor> MultiheadAttention::operator()(const Tensor& x, const AttentionCall& call) const {
  return (*this)(x, x, call);
}

Attended<Tensor> MultiheadAttention::operator()(const Tensor& x, AttentionWeights weights) const {
  return (*this)(x, x, weights);
}

Attended<Tensor> MultiheadAttention::operator()(const Tensor& x, const Tensor& memory,
                                                AttentionWeights weights) const {
  return (*this)(x, memory, AttentionCall{.weights = weights});
}

Attended<Sequences> MultiheadAttention::operator()(const Sequences& x, const KeysAndValues& memory,
                                                   AttentionWeights weights) const {
  return (*this)(x, memory, AttentionCall{.weights = weights});
}

}  // namespace heed::nn
