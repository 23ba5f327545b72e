// What the checkpoints of release 1.0 say about their rows. Its models kept no record of them.
#include <heed/models/run_folder.h>
#include <heed/optim/ranks.h>

#include <charconv>
#include <set>

#include "models/src/pipeline/overlap.h"
#include "models/src/pipeline/training.h"
#include "models/src/translate/seq2seq_model.h"

namespace heed::models {
namespace {

datasets::TextDataset first_rows(datasets::TextDataset data, Index count) {
  data.texts.resize(count);
  data.is_multi_label() ? data.label_sets.resize(count) : data.labels.resize(count);
  return data;
}

datasets::PairDataset first_rows(datasets::PairDataset data, Index count) {
  data.sources.resize(count);
  data.targets.resize(count);
  if (data.is_speech()) data.recordings.resize(count);
  if (!data.alternatives.empty()) data.alternatives.resize(count);
  return data;
}

// The number that starts a `described` text, or 0.
Index examples_in(const std::string& description) {
  Index count = 0;
  std::from_chars(description.data(), description.data() + description.size(), count);
  return count;
}

// Tries each length that the file may have had then, with each split held out or given apart.
template <class Data>
std::optional<datasets::RowRecord> replayed_record(const std::filesystem::path& folder,
                                                   const Data& data) {
  const ModelConfig config = StoredModel(folder).config();
  Metadata identity = checkpoint_identity(folder);
  if (identity.empty() || identity.contains(identity_keys::recipe)) return std::nullopt;
  const Index trained = examples_in(identity[identity_keys::train]);
  const Index validated = examples_in(identity[identity_keys::validation]);
  for (const int held_out : {3, 2, 1, 0}) {
    const bool tests = (held_out & 1) != 0, validates = (held_out & 2) != 0;
    const Index kept = trained + (validates ? validated : 0), guess = kept * 10 / 9;
    for (const Index length :
         tests ? std::set{guess - 1, guess, guess + 1, guess + 2, data.size()} : std::set{kept}) {
      if (length < 1 || length > data.size()) continue;
      constexpr auto method = datasets::SplitMethod::by_position;
      Data train = first_rows(data, length), test, validation;
      if (tests) test = hold_out(train, 0.1, config.seed, method);
      if (validates) validation = hold_out(train, tests ? 1 / 9.0 : 0.1, config.seed, method);
      if constexpr (std::is_same_v<Data, datasets::PairDataset>) {
        for (Data* split : {&train, &validation, &test}) {
          if (reverses(config.settings)) *split = reversed(*split);
        }
      }
      if (described(train) != identity[identity_keys::train]) continue;
      datasets::RowRecord record = with_rows({}, train, validation);
      record.add(datasets::RowUse::tested, fingerprints(test));
      record.is_complete = !identity.contains(identity_keys::init);
      return record;
    }
  }
  return std::nullopt;
}

}  // namespace

datasets::SplitMethod split_method_for(const RunOptions& run) {
  std::string is_old;
  if (run.resume && optim::this_rank() == 0) {
    const Metadata identity = checkpoint_identity(run.folder);
    if (!identity.empty() && !identity.contains(identity_keys::recipe)) is_old = "yes";
  }
  return optim::gather_from_ranks(is_old)[0].empty() ? datasets::SplitMethod::by_content
                                                     : datasets::SplitMethod::by_position;
}

std::optional<datasets::RowRecord> recover_record(const std::filesystem::path& folder,
                                                  const datasets::TextDataset& data) {
  return replayed_record(folder, data);
}

std::optional<datasets::RowRecord> recover_record(const std::filesystem::path& folder,
                                                  const datasets::PairDataset& data) {
  return replayed_record(folder, data);
}

}  // namespace heed::models
