// The examples of several files as one set, as if the files had been one.
#pragma once

#include <heed/datasets/corpus.h>
#include <heed/datasets/tagged_dataset.h>

#include "models/src/jobs/job.h"

namespace heed::models {

// Each appends the splits of `more` to those of `data`, or throws if they are not of one kind.
// Unless `exact_labels`, a class keeps the spelling that it has in `data`.
void join(Job& job, datasets::TextSplits& data, datasets::TextSplits more, bool exact_labels);
void join(Job& job, datasets::TaggedSplits& data, datasets::TaggedSplits more, bool exact_labels);
void join(Job& job, datasets::PairSplits& data, datasets::PairSplits more, bool exact_labels);
[[noreturn]] void join(Job& job, datasets::DataSplits<datasets::Corpus>& data,
                       const datasets::DataSplits<datasets::Corpus>& more, bool exact_labels);

}  // namespace heed::models
