// Sources, each with the text that it should give.
#pragma once

#include <heed/datasets/audio.h>
#include <heed/datasets/text_dataset.h>

namespace heed::datasets {

///     const PairDataset numbers{{"eins", "zwei"}, {"one", "two"}};
struct PairDataset {
  /// UTF-8 texts or, for speech, the recordings' names.
  std::vector<std::string> sources = {};
  std::vector<std::string> targets = {};
  /// For speech, one for each source. Their rates may differ.
  std::vector<Audio> recordings = {};
  /// Empty, or for each source any further answers that count as right.
  std::vector<std::vector<std::string>> alternatives = {};

  Index size() const { return static_cast<Index>(sources.size()); }
  bool empty() const { return sources.empty(); }
  bool is_speech() const { return !recordings.empty(); }
};

/// In its reports, `text_column` is the sources' and `label_column` the targets'.
using PairSplits = DataSplits<PairDataset>;

/// Throws unless the lists have equal sizes.
void validate(const PairDataset& data);

/// These are as for labelled texts, with each source as the text and all in one class.
PairDataset select_rows(const PairDataset& data, std::span<const Index> rows);
std::vector<Fingerprint> fingerprints(const PairDataset& data);
std::vector<Fingerprint> recorded_fingerprints(const PairDataset& data, const RowRecord& record);
PairDataset sample(PairDataset data, Index count, std::uint64_t seed);
PairDataset hold_out(PairDataset& from, double fraction, std::uint64_t seed,
                     SplitMethod method = SplitMethod::by_content);
PairSplits prepare_splits(PairSplits data, const SplitOptions& options = {});
PairDataset unseen_rows(PairDataset data, const RowRecord& record);

}  // namespace heed::datasets
