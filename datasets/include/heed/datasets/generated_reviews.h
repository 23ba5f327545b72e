// Labelled texts that need no download.
#pragma once

#include <heed/datasets/text_dataset.h>

#include <cstdint>

namespace heed::datasets {

/// Short film reviews from a small grammar, for demonstrations and tests. The generated labels,
/// "neg" and "pos" in turn, depend on negation and on the order of the clauses, so counting words
/// does little better than chance:
///
///     The acting was wonderful, but the story was dull.    neg
///     Not bad at all.                                      pos
///
/// Fills the train and test splits. No test text occurs in train.
TextSplits generate_reviews(Index examples_per_split, std::uint64_t seed);

}  // namespace heed::datasets
