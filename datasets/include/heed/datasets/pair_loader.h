// Pairs as batches of token ids, or of frames and token ids.
#pragma once

#include <heed/core/sequences.h>
#include <heed/datasets/codec.h>
#include <heed/datasets/epochs.h>
#include <heed/datasets/pair_dataset.h>
#include <heed/datasets/token_statistics.h>

#include <memory>

namespace heed::datasets {

struct PairBatch {
  /// Token ids, each sequence ending in `Codec::end_id`; or for speech, [frames, bands].
  Sequences sources = {};
  /// Token ids, with neither `go_id` nor `end_id`.
  Sequences targets = {};
  /// Each pair's position in the data set.
  std::vector<Index> examples = {};

  Index size() const { return targets.size(); }
};

struct PairLoaderOptions {
  Index batch_size = 32;
  bool shuffle = false;
  std::uint64_t seed = 0;
  /// A pair with more tokens or frames than these is left out, since a cut would part its two
  /// sides. The source's `end_id` is not counted, here or in the statistics. 0 is no limit.
  Index max_source_length = 0;
  Index max_target_length = 0;
  /// For speech: the rate that every recording is brought to. 0 is the first one's.
  Index sample_rate = 0;
  /// For speech: drawn anew each epoch.
  MaskOptions masks = {};
  /// For speech: `voice_features` in place of `speech_features`. A pair in which nothing is said is
  /// left out.
  bool trim_silence = false;
  /// With `trim_silence`: the share of the recordings that get `with_noise`, drawn anew each epoch.
  double noise = 0;
};

/// Encodes the pairs once, with the sources conformed, and owns the result. Each `begin()` starts
/// the next epoch.
class PairLoader : public LoaderBase {
 public:
  using Iterator = detail::BatchIterator<PairLoader, PairBatch>;

  PairLoader(const PairDataset& data, const Codecs& codecs, const PairLoaderOptions& options = {});

  Iterator begin() { return {*this, start_epoch()}; }

  /// Of all pairs, those left out too.
  const TokenStatistics& source_statistics() const;
  const TokenStatistics& target_statistics() const;
  /// The pairs that `trim_silence` left out.
  Index silent_recordings() const;

 private:
  friend Iterator;
  struct Encoded;

  PairLoader(std::shared_ptr<const Encoded> encoded, const PairLoaderOptions& options);
  PairBatch collate(std::span<const Index> examples, Index epoch) const;

  std::shared_ptr<const Encoded> encoded_;
  PairLoaderOptions options_;
};

}  // namespace heed::datasets
