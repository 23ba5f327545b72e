// Texts as sentences of tokens.
#pragma once

#include <heed/core/sequences.h>

#include <vector>

namespace heed::datasets {

/// The token ids of each sentence.
using Document = std::vector<std::vector<Index>>;

/// A batch of documents, with no padding at either level.
///
///     const Documents batch = documents({{{7, 8}, {3}}, {}, {{4, 5, 6}}});
///     batch.sentences.lengths();  // 2, 1, 3
///     batch.sentence_counts;      // 2, 0, 1
struct Documents {
  /// Every document's in turn.
  Sequences sentences = {};
  std::vector<Index> sentence_counts = {};

  Index size() const { return static_cast<Index>(sentence_counts.size()); }
  /// The same values, with one sequence for each document.
  Sequences joined() const;
  /// The same sentences and documents around other values, one row per token.
  Documents with_values(Tensor values) const {
    return {sentences.with_values(std::move(values)), sentence_counts};
  }
};

Documents documents(const std::vector<Document>& batch);

/// What is left of a text that is too long. `both` keeps half from each end, and an odd token at
/// the start.
enum class Keep { start, end, both };

/// At most `max_length` of `tokens`; 0 is no limit.
///
///     truncated<int>({1, 2, 3, 4, 5}, 3, Keep::both);  // 1, 2, 5
template <class T>
std::vector<T> truncated(std::vector<T> tokens, Index max_length, Keep keep) {
  if (max_length < 0) throw Error("truncated: max_length must be 0 or more, not {}", max_length);
  if (max_length == 0 || std::ssize(tokens) <= max_length) return tokens;
  const Index tail = keep == Keep::start ? 0 : keep == Keep::end ? max_length : max_length / 2;
  tokens.erase(tokens.begin() + (max_length - tail), tokens.end() - tail);
  return tokens;
}

/// The same cut through a document's tokens. Sentences that are left empty go.
Document truncated(Document document, Index max_length, Keep keep);

/// The same for a pair of texts, which is a document of two sentences. Both stay, and the longer
/// is cut first, as by `longest_first` in transformers.
Document truncated_pair(Document pair, Index max_length, Keep keep);

Index token_count(const Document& document);

}  // namespace heed::datasets
