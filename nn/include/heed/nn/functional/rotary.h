// Rotary position embeddings, RoPE (Su et al. 2021). They turn pair i of each head's features by
// the angle position * base^(-2i / width), so that a query's product with a key depends only on the
// distance between them.
#pragma once

#include <heed/core/sequences.h>

#include <vector>

namespace heed {

struct RotaryOptions {
  /// The heads that lie side by side in the last axis. Attention layers set this themselves.
  Index heads = 1;
  double base = 10'000;
  /// Pairs features 2i and 2i + 1, as GPT-J does. Otherwise i and i + width / 2, as Llama does in
  /// the transformers library.
  bool interleaved = false;
  /// Only this many of each head's features turn, from the first. It is even; 0 means all.
  Index width = 0;
  /// Added to every position: the number of tokens that came before, when keys are cached.
  Index offset = 0;
  /// Each pair's angle for one position, in place of `base` and `width`: for scaled variants.
  std::vector<double> frequencies = {};
};

/// For x [..., time, width]: both [batch, time, heads * width] and [batch, heads, time, width].
Tensor rotary(const Tensor& x, const RotaryOptions& options = {});
/// Positions count from the start of each sequence.
Sequences rotary(const Sequences& x, const RotaryOptions& options = {});

/// At given `positions`, i64, which broadcast to the shape of `x` without its last axis.
Tensor rotary_at(const Tensor& x, const Tensor& positions, const RotaryOptions& options = {});
/// `positions` is [tokens].
Sequences rotary_at(const Sequences& x, const Tensor& positions, const RotaryOptions& options = {});

namespace detail {

/// i64 [tokens]: each token's place in its sequence, plus that sequence's `first` if any are given.
Tensor token_positions(const char* op, const Sequences& x, const std::vector<Index>& first = {});

}  // namespace detail

}  // namespace heed
