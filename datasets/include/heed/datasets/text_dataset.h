// Labelled texts, and seeded ways to divide them.
#pragma once

#include <heed/core/dtype.h>

#include <cstdint>
#include <string>
#include <vector>

namespace heed::datasets {

/// UTF-8 texts with one label each.
///
///     const TextDataset reviews{{"Dull.", "Great!"}, {0, 1}, {"neg", "pos"}};
struct TextDataset {
  std::vector<std::string> texts = {};
  std::vector<Index> labels = {};  ///< Positions in `classes`.
  std::vector<std::string> classes = {};

  Index size() const { return static_cast<Index>(texts.size()); }
  bool empty() const { return texts.empty(); }
};

/// A split that the data lacks is empty.
struct TextSplits {
  TextDataset train = {};
  TextDataset validation = {};
  TextDataset test = {};
};

/// Throws unless each text has one label, each label names a class and no two classes share a name.
void validate(const TextDataset& data);

/// `count` random examples in their original order, or all if there are no more. The classes keep
/// their shares, except that none is left out while `count` has room for one of each.
TextDataset sample(TextDataset data, Index count, std::uint64_t seed);

/// Removes a random `fraction` (between 0 and 1) of each class and returns it. Both sides keep
/// their order. A class of two examples or more lands on both sides; a lone example stays.
TextDataset hold_out(TextDataset& from, double fraction, std::uint64_t seed);

struct SplitOptions {
  std::uint64_t seed = 0;
  Index limit = 0;  ///< Examples in each split; 0 is no limit.
};

/// Fills an empty test or validation split with a tenth of the training data, held out, and then
/// samples each split down to the limit.
TextSplits prepare_splits(TextSplits data, const SplitOptions& options = {});

}  // namespace heed::datasets
