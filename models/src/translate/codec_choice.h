// The tokens of a new run.
#pragma once

#include <heed/datasets/codec.h>
#include <heed/datasets/pair_dataset.h>

#include "models/src/translate/architecture.h"

namespace heed::models {

// Whether these are sentences in a large vocabulary, and not words, dates or phonemes. Few outputs
// are then exactly right, and models overfit.
bool is_prose(const std::vector<std::string>& texts);

// Replaces "auto" in `tokens` and `target_tokens`. Any `earlier` codecs are extended.
datasets::Codecs choose_codecs(const datasets::PairDataset& train,
                               Seq2SeqArchitecture& architecture, const datasets::Codecs* earlier);

// Refuses data whose sources are plainly in the targets' tokens, and its targets in the sources'.
void check_direction(const datasets::PairDataset& data, const datasets::Codecs& codecs);

}  // namespace heed::models
