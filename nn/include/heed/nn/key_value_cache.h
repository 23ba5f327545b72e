// The key-value (KV) cache, for decoding a token at a time.
#pragma once

#include <heed/autograd/attention.h>

#include <map>
#include <string>
#include <vector>

namespace heed::nn {

/// The keys and values of the tokens that a model has read, so that it can go on from them. Each
/// sequence has its own length, and grows in place: a step copies only the new tokens, amortised.
/// A copy of a cache is independent, and shares the past until one of the two grows.
/// While a tape is recording, a step copies the past instead, and gradients flow through it.
///
///     nn::KeyValueCache cache;
///     Tensor states = last(model(embed(prompts), cache).outputs);
///     states = last(model(embed(next_tokens), cache).outputs);
class KeyValueCache {
 public:
  /// The tokens of each sequence so far. Empty before the first call, which sets the batch.
  std::vector<Index> lengths() const;
  /// Keeps these sequences, in this order; they may repeat. It copies no keys or values.
  void select(const std::vector<Index>& kept);

  /// For an attention layer of your own: the tokens that it has added so far. Each layer has a
  /// name, under which it adds every token once.
  std::vector<Index> lengths(const std::string& layer) const;
  /// Appends `keys` and `values`, and gives the `attention` of `queries` to all that is then kept.
  Attended<Sequences> attend(const std::string& layer, const Sequences& queries,
                             const Sequences& keys, const Sequences& values,
                             const AttentionOptions& options);

 private:
  struct Past {
    Tensor keys, values;  // [at least `length`, width]
    Index length = 0;
  };

  std::map<std::string, std::vector<Past>> layers_;
};

}  // namespace heed::nn
