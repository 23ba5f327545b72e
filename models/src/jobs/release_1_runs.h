// What the checkpoints of release 1.0 say about their rows. Its models kept no record of them.
#pragma once

#include <charconv>

#include "models/src/pipeline/overlap.h"
#include "models/src/pipeline/training.h"

namespace heed::models {

// The record that such a model lacks. It can be rebuilt if its folder still has the checkpoint, and
// `data` is that run's undivided training file, perhaps with rows appended. This tries each length
// that the file may have had then, with each split held out or given apart.
template <class Data>
std::optional<datasets::RowRecord> recover_record(const Model& model, const Data& data,
                                                  const std::function<void(Data&)>& turn) {
  Metadata identity = checkpoint_identity(model.state().folder);
  if (identity.empty() || identity.contains(identity_keys::recipe)) return std::nullopt;
  const auto examples_in = [&](const char* key) {  // The number that starts a `described` text.
    Index count = 0;
    std::from_chars(identity[key].data(), identity[key].data() + identity[key].size(), count);
    return count;
  };
  for (const int held_out : {3, 2, 1, 0}) {
    const bool tests = (held_out & 1) != 0, validates = (held_out & 2) != 0;
    const Index kept = examples_in(identity_keys::train) +
                       (validates ? examples_in(identity_keys::validation) : 0);
    const Index guess = kept * 10 / 9;
    for (const Index length :
         tests ? std::set{guess - 1, guess, guess + 1, guess + 2, data.size()} : std::set{kept}) {
      if (length < 1 || length > data.size()) continue;
      constexpr auto method = datasets::SplitMethod::by_position;
      Data train = select_rows(data, first_positions(length)), test, validation;
      turn(train);
      if (tests) test = hold_out(train, 0.1, model.seed(), method);
      if (validates) validation = hold_out(train, tests ? 1 / 9.0 : 0.1, model.seed(), method);
      for (Data* split : {&train, &validation, &test}) turn(*split);
      if (described(train) != identity[identity_keys::train]) continue;
      datasets::RowRecord record = with_rows({}, train, validation);
      record.add(datasets::RowUse::tested, fingerprints(test));
      record.is_complete = !identity.contains(identity_keys::init_in_release_1);
      return record;
    }
  }
  return std::nullopt;
}

}  // namespace heed::models
