// Texts as sparse TF-IDF rows of word n-grams, character n-grams and word pairs.
#pragma once

#include <heed/core/dtype.h>
#include <heed/datasets/tokenizer.h>

#include <cstdint>
#include <functional>
#include <span>
#include <vector>

namespace heed::models::sparse {

using Tokens = std::vector<datasets::Token>;
// The tokens of a text, by its index. Called more than once a text, from any thread.
using TokenSource = std::function<Tokens(Index)>;

struct Entry {
  std::int32_t index;
  float value;
};
using SparseRow = std::vector<Entry>;

struct FeatureOptions {
  int word_order = 2;
  bool characters = true;  // 2-5-grams within words, or 1-3-grams across them if `unspaced`.
  bool unspaced = false;
  bool pairs = false;  // Unordered pairs of nearby words, each cut to its first four characters.
  bool negates_characters = false;  // A negated word gets character n-grams of its own.
  float idf_power = 0.5;
  Index vector_size = 0;  // Of an encoder's sentence vector.
};

// Chooses by the texts' length and script. Pairs help to tell topics apart; negation, opinions.
FeatureOptions choose_features(Index texts, const TokenSource& tokens_of, bool many_topics);

// Numbers 64-bit hashes in the order of their insertion, by open addressing.
class KeyIndex {
 public:
  std::int32_t find(std::uint64_t key) const { return slots_[slot_of(key)]; }  // Or -1.
  std::int32_t insert(std::uint64_t key);
  const std::vector<std::uint64_t>& keys() const { return keys_; }

 private:
  std::size_t slot_of(std::uint64_t key) const;

  std::vector<std::uint64_t> keys_;
  std::vector<std::int32_t> slots_ = std::vector<std::int32_t>(16, -1);
};

// Column 0 is a constant, the next `vector_size` hold the sentence vector, and the rest n-grams.
class Vectorizer {
 public:
  // What a stored model keeps. The keys are hashes, so the hash function is part of its format.
  struct State {
    FeatureOptions options;
    Index texts = 0;
    std::vector<std::uint64_t> keys = {};
    std::vector<std::int32_t> document_counts = {};  // For each key.
  };

  explicit Vectorizer(State state);
  static Vectorizer fit(Index texts, const TokenSource& tokens_of, const FeatureOptions& options);

  SparseRow row(const Tokens& tokens, std::span<const float> vector = {}) const;

  Index first_ngram() const { return 1 + state_.options.vector_size; }
  Index columns() const { return first_ngram() + std::ssize(state_.keys); }
  const State& state() const { return state_; }

 private:
  State state_;
  KeyIndex index_;
  std::vector<float> idf_;
};

}  // namespace heed::models::sparse
