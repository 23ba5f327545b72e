#include <heed/autograd/arithmetic.h>
#include <heed/autograd/math.h>
#include <heed/autograd/shaping.h>
#include <heed/autograd/tape.h>
#include <heed/models/bert.h>

#include "core/internal/element_source.h"
#include "core/kernels/gemm/row_independence.h"
#include "core/kernels/parallel.h"

namespace heed::models {
namespace {

// Cache blocking: integer products are so fast that a large batch would wait for its activations.
// Those of this many tokens stay in a core's L2 cache.
constexpr Index tokens_in_group = 96;

// Each thread takes a few texts at a time through all of `run`, unless there are too few to share.
Sequences in_groups(const Sequences& x, const std::function<Sequences(const Sequences&)>& run) {
  const std::vector<Index>& offsets = x.offsets();
  std::vector<Index> starts{0};
  for (Index i = 1; i <= x.size(); ++i) {
    if (i == x.size() || offsets[i] - offsets[starts.back()] >= tokens_in_group)
      starts.push_back(i);
  }
  const Index groups = std::ssize(starts) - 1;
  if (groups < 2 * Index{kernels::free_threads()}) return run(x);
  std::vector<Tensor> parts(groups);
  kernels::parallel_for(groups, [&](Index group) {
    const Tape inference({.record = false});
    const kernels::IndependentRows same_bits;
    const Index first = starts[group], end = starts[group + 1];
    parts[group] = run({slice(x.values().detach(), 0, offsets[first], offsets[end]),
                        {x.lengths().begin() + first, x.lengths().begin() + end}})
                       .values();
  });
  return x.with_values(cat(parts));
}

}  // namespace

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
  const auto run = [&](const Sequences& some) {
    return encoder_(dropout(norm_(positions_(some)), dropout_), weights);
  };
  const bool is_int8 = detail::quantized_source(embed_.weight()) != nullptr;
  if (!is_int8 || is_recording() || is_training() || weights != AttentionWeights::none)
    return run(words);
  return {in_groups(words, [&](const Sequences& some) { return run(some).outputs; }), {}};
}

}  // namespace heed::models
