// The examples of several files as one set, as if the files had been one.
#pragma once

#include <heed/datasets/corpus.h>
#include <heed/datasets/tagged_dataset.h>

#include "models/src/jobs/job.h"

namespace heed::models {

// `more` may have been read from the wrong column, or be in another unit. An earlier model checks
// the labels against its own.
void warn_if_unlike(Job& job, const datasets::TextSplits& data, const datasets::TextSplits& more,
                    bool are_labels_checked);

// Each appends the splits of `more` to those of `data`, or throws if they are not of one kind.
void join(Job& job, datasets::TextSplits& data, datasets::TextSplits more);
void join(Job& job, datasets::TaggedSplits& data, datasets::TaggedSplits more);
void join(Job& job, datasets::PairSplits& data, datasets::PairSplits more);
[[noreturn]] void join(Job& job, datasets::DataSplits<datasets::Corpus>& data,
                       const datasets::DataSplits<datasets::Corpus>& more);

}  // namespace heed::models
