// What a model's record says of some data, and gains from training on it.
#pragma once

#include <heed/datasets/pair_dataset.h>
#include <heed/models/model.h>

#include "models/src/pipeline/lists.h"

namespace heed::models {

template <class Data>
datasets::RowRecord with_rows(datasets::RowRecord record, const Data& train,
                              const Data& validation) {
  record_rows(record, datasets::RowUse::trained, train);
  record_rows(record, datasets::RowUse::validated, validation);
  return record;
}

// `score(rows)` gives the scores of those positions in `data`. Without a record it is called once.
template <class Data, class Score>
auto scores_with_overlap(const Data& data, const datasets::RowRecord* record, const Score& score) {
  std::vector<Index> rows = first_positions(data.size());
  TestScores<decltype(score(rows))> scores{score(rows)};
  if (record == nullptr) return scores;
  const datasets::RowUses uses = recorded_uses(data, *record);
  scores.overlap =
      static_cast<Index>(std::erase_if(rows, [&](Index row) { return is_seen(uses[row]); }));
  if (scores.overlap > 0 && !rows.empty()) scores.without_overlap = score(rows);
  return scores;
}

}  // namespace heed::models
