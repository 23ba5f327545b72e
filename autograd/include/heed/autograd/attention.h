// Scaled dot-product attention and structured attention, as fused ops.
#pragma once

#include <heed/core/sequences.h>

#include <optional>

namespace heed {

/// Which attention weights to return. They are from before dropout, and carry gradients.
enum class AttentionWeights {
  none,
  /// One sequence for each query, [the keys that it sees, heads]. With a window, the first of them
  /// is `window` places before the query, or else the sequence's first.
  all,
  /// One sequence for each sequence of keys, [keys, heads]: the mean over its queries.
  received,
};

/// Which row of a table of learned biases belongs to each distance d: a key's position less its
/// query's.
struct RelativePositions {
  /// Keys that are farther away share a row.
  Index max_distance = 128;
  /// With 0, row `max_distance + d` (Shaw et al. 2018). Otherwise the number of T5's buckets, which
  /// widen logarithmically with the distance (Raffel et al. 2020). T5 and MPNet have 32.
  Index buckets = 0;
  /// Without it, later keys count as d = 0 and have no rows of their own.
  bool bidirectional = true;

  /// The number of rows in the table.
  Index rows() const;
};

/// ALiBi's usual slopes [heads]: 2^(-8 h / heads) for h = 1 ... heads, if `heads` is a power of 2.
Tensor alibi_slopes(Index heads, DType dtype = DType::f32);

struct AttentionOptions {
  /// Each takes an equal share of the widths.
  Index heads = 1;
  /// A query sees no later key. The last query stands at the last key, so keys may be cached.
  bool causal = false;
  /// A query sees only the keys within this many places, and the time is linear in the length.
  std::optional<Index> window = {};
  /// On the weights, on a training tape.
  double dropout = 0;
  /// Of the scores; by default 1 / sqrt(a head's width).
  std::optional<double> scale = {};
  AttentionWeights weights = AttentionWeights::none;
  /// Grouped-query attention: the keys and values have only this many heads, and each serves
  /// `heads / kv_heads` consecutive query heads. 0 means `heads`.
  Index kv_heads = 0;
  /// Booleans, true where a query may see a key. They broadcast to [batch, heads, queries, keys].
  /// For Sequences those are the longest lengths, and each sequence reads its top left corner.
  Tensor mask = {};
  /// Added to the scaled scores, and broadcast like `mask`. -inf hides a key.
  Tensor bias = {};
  /// ALiBi (Press et al. 2022): [heads], which add -slope * |distance| to the scaled scores.
  Tensor alibi_slopes = {};
  /// A table [relative.rows(), heads], from which the scaled scores get a bias by their distance.
  Tensor relative_bias = {};
  RelativePositions relative = {};
};

template <class Outputs>
struct Attended {
  Outputs outputs;
  Sequences weights;
};

/// softmax(scale * Q K^T + biases) V within each sequence (Vaswani et al. 2017), for queries and
/// keys [tokens, width] and values [tokens, any width]. A query that sees no key gives zeros. No
/// length x length matrix is stored, unless all weights are asked for.
Attended<Sequences> attention(const Sequences& queries, const Sequences& keys,
                              const Sequences& values, const AttentionOptions& options = {});
/// Attention for [batch, time, width], or for [batch, heads, time, width], whose shapes then give
/// `heads` and `kv_heads`.
Attended<Tensor> attention(const Tensor& queries, const Tensor& keys, const Tensor& values,
                           const AttentionOptions& options = {});

struct ScaledDotProductOptions {
  /// Booleans that are true where a query may see a key, or floats to add to the scores.
  Tensor attn_mask = {};
  double dropout_p = 0;
  /// Query i sees keys 0 to i. Unlike `causal`, it lines up the first query with the first key.
  bool is_causal = false;
  std::optional<double> scale = {};
  /// Lets the keys and values have fewer heads than the queries.
  bool enable_gqa = false;
};

/// PyTorch's function of this name, on [..., heads, time, width]. Leading axes broadcast.
Tensor scaled_dot_product_attention(const Tensor& queries, const Tensor& keys, const Tensor& values,
                                    const ScaledDotProductOptions& options = {});

/// For a chain of binary choices z, in which a path scores sum(scores[t] z[t]) +
/// sum(table[z[t]][z[t + 1]]): the log-odds that each z[t] is 1, by the forward-backward algorithm.
/// `scores` is [tokens, 1].
Sequences chain_log_odds(const Sequences& scores, const Tensor& table);

namespace detail {

/// `attention` to keys and values that are a tensor [length, width] for each sequence, as in a
/// cache. Unless a tape is recording, they are read where they lie.
Attended<Sequences> attention_to_parts(const Sequences& queries, const std::vector<Tensor>& keys,
                                       const std::vector<Tensor>& values,
                                       const AttentionOptions& options);

}  // namespace detail

}  // namespace heed
