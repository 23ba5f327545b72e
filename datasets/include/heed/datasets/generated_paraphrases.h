// Pairs of texts that need no download.
#pragma once

#include <heed/datasets/text_dataset.h>

#include <cstdint>

namespace heed::datasets {

struct ParaphraseOptions {
  /// Fills `values` with the number of facts, from 0 to 3, on which the two texts agree.
  bool scores = false;
};

/// Pairs of sentences from a small grammar, for demonstrations and tests. Each says who does what
/// and where. The generated label is "same" if all three facts agree, so neither text alone says
/// anything about it:
///
///     A child is running in the park.    In the park, a kid jogs.      same
///     A child is running in the park.    A kid jogs on the beach.      different
///
/// Fills the train split, and a test split of a fifth its size. No test pair occurs in train.
TextSplits generate_paraphrases(Index examples, std::uint64_t seed,
                                const ParaphraseOptions& options = {});

}  // namespace heed::datasets
