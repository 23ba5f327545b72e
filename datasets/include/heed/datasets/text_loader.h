// Labelled texts as batches of token ids.
#pragma once

#include <heed/core/sequences.h>
#include <heed/datasets/augmentation.h>
#include <heed/datasets/epochs.h>
#include <heed/datasets/text_dataset.h>
#include <heed/datasets/token_statistics.h>
#include <heed/datasets/vocabulary.h>

#include <cstdint>
#include <iterator>
#include <span>
#include <vector>

namespace heed::datasets {

struct TextBatch {
  Sequences tokens = {};  ///< i64 [tokens]. A text without tokens has length 0.
  /// i64 [batch]; or, for several labels a text, f32 [batch, classes] of ones and zeros; or, for
  /// values, f32 [batch].
  Tensor labels = {};
  /// The same tokens, by sentence. Unless the loader looks for sentences, each text is one. A pair
  /// of texts is always two, which `tokens` joins with nothing between them.
  Documents documents = {};
  /// Each text's position in the data set.
  std::vector<Index> examples = {};

  Index size() const { return tokens.size(); }
};

struct TextLoaderOptions {
  Index batch_size = 32;
  bool shuffle = false;
  std::uint64_t seed = 0;
  Index max_length = 0;  ///< In tokens, of a text or of both texts of a pair. 0 is no limit.
  Keep keep = Keep::both;
  /// The chance that a token becomes unknown, drawn from the seed, the epoch and the example.
  double word_dropout = 0;
  /// Finds each text's sentences. Shuffling or reversing them turns this on.
  bool sentences = false;
  /// Applied after any cut, and drawn like `word_dropout`.
  Augmentation augmentation = {};
};

/// Encodes a data set once and keeps the ids, so neither the data nor the tokeniser need outlive
/// it. Batches are not grouped by length: without padding there is nothing to gain.
///
///     TextLoader loader(imdb.train, vocabulary, {.batch_size = 64, .shuffle = true});
///     for (const TextBatch& batch : loader) step(batch.tokens, batch.labels);
class TextLoader : public LoaderBase {
 public:
  using Iterator = detail::BatchIterator<TextLoader, TextBatch>;

  TextLoader(const TextDataset& data, const TokenizerBase& tokenizer,
             const TextLoaderOptions& options = {});

  /// Starts the next epoch.
  Iterator begin() { return {*this, start_epoch()}; }

  const TokenStatistics& statistics() const { return statistics_; }

 private:
  friend Iterator;

  TextBatch collate(std::span<const Index> examples, Index epoch) const;
  Tensor targets(std::span<const Index> examples) const;

  TextLoaderOptions options_;
  std::vector<std::vector<std::int32_t>> texts_;  // Each sentence as its length, and then its ids.
  std::vector<Index> labels_;
  std::vector<std::vector<Index>> label_sets_;
  std::vector<float> values_;
  Index classes_;
  Index unknown_id_;
  bool has_pairs_;
  TokenStatistics statistics_;
};

}  // namespace heed::datasets
