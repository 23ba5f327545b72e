// From --data, --validation and --test to the rows that train, validate and test, whatever the
// task. `Splits` is TextSplits or PairSplits.
#pragma once

#include <heed/datasets/pair_dataset.h>

#include "commands.h"
#include "output.h"

namespace heed::cli {

// The model that a command scores, or goes on from.
struct EarlierModel {
  std::filesystem::path folder;
  std::uint64_t seed;
  datasets::RowRecord record;
};

template <class Pipeline>
EarlierModel earlier_model(const std::filesystem::path& folder, const Pipeline& model) {
  return {folder, model.seed(), model.record()};
}

struct SplitSizes {
  Index train = 0, validation = 0, test = 0;
  Index left_out = 0;  // Of the test, because an earlier model has seen them.
};

std::string sizes_text(const SplitSizes& sizes);

template <class Splits>
struct Divided : Splits {
  Index left_out = 0;
  // For a model that trains on these: what its record holds beside their rows.
  datasets::RowRecord record = {};

  SplitSizes sizes() const {
    return {this->train.size(), this->validation.size(), this->test.size(), left_out};
  }
};

struct DivideOptions {
  const EarlierModel* earlier = nullptr;
  bool reverses = false;  // The model reads the data's targets.
  datasets::SplitMethod method = datasets::SplitMethod::by_content;
};

template <class Splits>
using Reader = std::function<Splits(const std::string& name_or_path)>;

// --data, with any --validation and --test in place of its own.
template <class Splits>
Splits given_splits(const Arguments& arguments, const Reader<Splits>& read);

// Holds out the splits that `data` lacks, and then applies --limit. `before_limit` sees all rows.
template <class Splits>
Divided<Splits> training_splits(Splits data, const Arguments& arguments,
                                const DivideOptions& options = {},
                                const std::function<void(const Splits&)>& before_limit = {});

// Only a test: all of one that --test or the data defines, or else the rows that the earlier model
// has not seen.
template <class Splits>
Divided<Splits> scoring_split(const Arguments& arguments, const Reader<Splits>& read,
                              const DivideOptions& options);

// Warns if the overlap is large enough to matter.
void doubt_overlap(Index overlap, Index examples, std::string_view split);

}  // namespace heed::cli
