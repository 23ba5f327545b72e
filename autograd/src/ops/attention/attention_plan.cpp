#include "autograd/src/ops/attention/attention_plan.h"

#include <heed/autograd/shaping.h>
#include <heed/autograd/tape.h>

#include "core/internal/checks.h"
#include "core/internal/tensor_access.h"

namespace heed::detail {
namespace {

Index attention_head_width(Index width, Index heads) {
  if (width == 0 || width % heads != 0)
    throw Error("attention: {} heads do not divide the width {}", heads, width);
  return width / heads;
}

}  // namespace

AttentionPlan::AttentionPlan(const Sequences& queries, std::vector<Index> lengths_of_keys,
                             Index key_width, Index value_width, const AttentionOptions& options)
    : heads(options.heads),
      kv_heads(options.kv_heads == 0 ? heads : options.kv_heads),
      scores(queries.size(), heads, queries.max_length(), 0),
      dropout(is_training() ? options.dropout : 0),
      weights(options.weights),
      key_lengths(std::move(lengths_of_keys)),
      query_rows(queries.offsets()) {
  const char* op = "attention";
  for (const Index length : key_lengths) {
    key_rows.push_back(key_rows.back() + length);
    scores[3] = std::max(scores[3], length);
  }
  check_positive(op, "heads", heads);
  if (kv_heads < 1 || heads % kv_heads != 0)
    throw Error("attention: {} key-value heads do not divide the {} heads", kv_heads, heads);
  const Index width = attention_head_width(queries.values().size(1), heads);
  if (queries.size() != batch() || key_width != kv_heads * width) {
    throw Error(
        "attention: {} sequences of queries {} do not fit {} sequences of keys {}, with {} heads "
        "and {} key-value heads",
        queries.size(), queries.values().shape(), batch(), Shape{key_rows.back(), key_width}, heads,
        kv_heads);
  }
  output_width = heads * attention_head_width(value_width, kv_heads);
  check_not_negative(op, "the window", static_cast<double>(options.window.value_or(0)));
  check_fraction(op, "dropout", options.dropout);
  scale = options.scale.value_or(1 / std::sqrt(static_cast<double>(width)));
  check_above_zero(op, "the scale", scale);
  if (options.mask.defined()) {
    check_dtype(op, "the mask (floats go in .bias; for ones and zeros, give mask > 0)",
                options.mask, DType::boolean);
    if (options.mask.rank() == 3 && options.mask.size(0) > 1) {
      throw Error(
          "attention: the mask {} could be for each sequence or for each head; give "
          "unsqueeze(mask, 1) or unsqueeze(mask, 0)",
          options.mask.shape());
    }
    // A copy, since the caller may reuse the mask before the backward pass.
    const Tensor kept = is_recording() ? copied(options.mask) : options.mask;
    mask = expanded(with_score_axes("mask", kept), scores);
  }

  if (options.window)
    reach.back = reach.ahead = std::min(*options.window, kernels::Reach::unlimited);
  if (options.causal) reach.ahead = 0;
  if (dropout > 0) random = Generator(default_generator().bits());

  if (weights == AttentionWeights::received) {
    weight_lengths = key_lengths;
    weight_rows = key_rows;
  }
  for (Index i = 0; weights == AttentionWeights::all && i < batch(); ++i) {
    weight_rows.push_back(weight_rows.back());
    for (Index query = 0; query < queries_in(i); ++query)
      weight_rows.back() += weight_lengths.emplace_back(visible(i, query).size());
  }
}

Tensor AttentionPlan::with_score_axes(const char* role, const Tensor& x) const {
  if (batch() == 0)
    return reshape(slice(flatten(x), 0, 0, 0), {0, 1, 1, 1});  // It has no lengths to fit.
  Tensor padded = x;
  while (padded.rank() < 4) padded = unsqueeze(padded, 0);
  for (int axis = 0; axis < 4; ++axis) {
    if (padded.rank() > 4 || (padded.size(axis) != 1 && padded.size(axis) != scores[axis])) {
      throw Error("attention: the {} {} does not broadcast to [batch, heads, queries, keys] = {}",
                  role, x.shape(), scores);
    }
  }
  return padded;
}

}  // namespace heed::detail
