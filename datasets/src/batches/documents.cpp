#include <heed/core/creation.h>
#include <heed/datasets/documents.h>

namespace heed::datasets {

Sequences Documents::joined() const {
  std::vector<Index> lengths;
  Index first = 0;
  for (const Index count : sentence_counts) {
    if (count < 0 || count > sentences.size() - first) break;
    lengths.push_back(sentences.offsets()[first + count] - sentences.offsets()[first]);
    first += count;
  }
  if (first != sentences.size() || std::ssize(lengths) != size()) {
    throw Error("Documents: the sentence counts do not add up to the {} sentences",
                sentences.size());
  }
  return {sentences.values(), std::move(lengths)};
}

Documents documents(const std::vector<Document>& batch) {
  std::vector<Index> ids, lengths, counts;
  for (const Document& document : batch) {
    counts.push_back(std::ssize(document));
    for (const std::vector<Index>& sentence : document) {
      lengths.push_back(std::ssize(sentence));
      ids.insert(ids.end(), sentence.begin(), sentence.end());
    }
  }
  return {Sequences(tensor(ids), std::move(lengths)), std::move(counts)};
}

Index token_count(const Document& document) {
  Index count = 0;
  for (const std::vector<Index>& sentence : document) count += std::ssize(sentence);
  return count;
}

Document truncated(Document document, Index max_length, Keep keep) {
  if (max_length == 0 || token_count(document) <= max_length) return document;
  std::vector<std::pair<Index, Index>> tokens;  // (sentence, id)
  for (Index i = 0; i < std::ssize(document); ++i) {
    for (const Index id : document[i]) tokens.emplace_back(i, id);
    document[i].clear();
  }
  for (const auto& [sentence, id] : truncated(std::move(tokens), max_length, keep))
    document[sentence].push_back(id);
  std::erase(document, std::vector<Index>());
  return document;
}

Document truncated_pair(Document pair, Index max_length, Keep keep) {
  if (pair.size() != 2) throw Error("truncated_pair: a pair has two texts, not {}", pair.size());
  if (max_length < 0)
    throw Error("truncated_pair: max_length must be 0 or more, not {}", max_length);
  if (max_length == 0 || token_count(pair) <= max_length) return pair;
  // Where both are cut, the longer gets an odd token, or else the second.
  const bool is_first_longer = pair[0].size() > pair[1].size();
  std::vector<Index>&shorter = pair[is_first_longer ? 1 : 0],
  &longer = pair[is_first_longer ? 0 : 1];
  shorter =
      max_length < 2 ? std::vector<Index>() : truncated(std::move(shorter), max_length / 2, keep);
  longer = truncated(std::move(longer), max_length - std::ssize(shorter), keep);
  return pair;
}

}  // namespace heed::datasets
