// Tagged sentences are divided as sources are, with their tags for targets.
#include <fmt/ranges.h>
#include <heed/datasets/pair_dataset.h>
#include <heed/datasets/tagged_dataset.h>

#include "datasets/src/splits/gather.h"

namespace heed::datasets {
namespace {

// Holds examples while pairs stand in for them. Each pair has its example's place here as its one
// alternative, which plays no part in a split.
class TaggedStandIns {
 public:
  PairDataset pairs_for(TaggedDataset data) {
    validate(data);
    PairDataset pairs{.sources = std::move(data.texts)};
    for (std::size_t row = 0; row < data.tags.size(); ++row) {
      pairs.targets.push_back(fmt::to_string(fmt::join(data.tags[row], " ")));
      pairs.alternatives.push_back({std::to_string(tags_.size())});
      tokens_.push_back(std::move(data.tokens[row]));
      tags_.push_back(std::move(data.tags[row]));
    }
    return pairs;
  }

  TaggedDataset examples_for(PairDataset pairs) {
    TaggedDataset data{.texts = std::move(pairs.sources)};
    for (const std::vector<std::string>& place : pairs.alternatives) {
      data.tokens.push_back(std::move(tokens_[std::stoull(place[0])]));
      data.tags.push_back(std::move(tags_[std::stoull(place[0])]));
    }
    return data;
  }

 private:
  std::vector<std::vector<ByteRange>> tokens_;
  std::vector<std::vector<std::string>> tags_;
};

PairDataset texts_as_sources(const TaggedDataset& data) {
  return {data.texts, std::vector<std::string>(data.texts.size())};
}

}  // namespace

TaggedDataset select_rows(const TaggedDataset& data, std::span<const Index> rows) {
  validate(data);
  return {select_rows(texts_as_sources(data), rows).sources, detail::gathered(data.tokens, rows),
          detail::gathered(data.tags, rows)};
}

std::vector<Fingerprint> fingerprints(const TaggedDataset& data) {
  return fingerprints(texts_as_sources(data));
}

std::vector<Fingerprint> recorded_fingerprints(const TaggedDataset& data, const RowRecord& record) {
  return recorded_fingerprints(texts_as_sources(data), record);
}

TaggedDataset sample(TaggedDataset data, Index count, std::uint64_t seed) {
  TaggedStandIns all;
  return all.examples_for(sample(all.pairs_for(std::move(data)), count, seed));
}

TaggedDataset hold_out(TaggedDataset& from, double fraction, std::uint64_t seed,
                       SplitMethod method) {
  TaggedStandIns all;
  PairDataset kept = all.pairs_for(from);
  PairDataset held = hold_out(kept, fraction, seed, method);
  from = all.examples_for(std::move(kept));
  return all.examples_for(std::move(held));
}

TaggedSplits prepare_splits(TaggedSplits data, const SplitOptions& options) {
  TaggedStandIns all;
  PairSplits pairs = prepare_splits(
      PairSplits{all.pairs_for(std::move(data.train)), all.pairs_for(std::move(data.validation)),
                 all.pairs_for(std::move(data.test))},
      options);
  return {all.examples_for(std::move(pairs.train)), all.examples_for(std::move(pairs.validation)),
          all.examples_for(std::move(pairs.test)), std::move(data.read_reports)};
}

TaggedDataset unseen_rows(TaggedDataset data, const RowRecord& record) {
  TaggedStandIns all;
  return all.examples_for(unseen_rows(all.pairs_for(std::move(data)), record));
}

}  // namespace heed::datasets
