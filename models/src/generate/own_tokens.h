// The tokens of a model that is trained from scratch.
#pragma once

#include <heed/datasets/corpus.h>

#include "models/src/generate/architecture.h"
#include "models/src/published/published_decoder.h"

namespace heed::models {

// As the setting `tokens` says, in which it replaces "auto". The network's options are left empty.
GptParts choose_gpt_tokens(const datasets::Corpus& train, GptArchitecture& architecture,
                           const datasets::LocateOptions& download);

}  // namespace heed::models
