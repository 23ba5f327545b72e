// What the sentence-transformers library keeps beside a model.
#pragma once

#include <heed/datasets/published_tokenizer.h>
#include <heed/models/bert.h>

namespace heed::models {

// Nothing for a model without modules.json. The first module may change `tokenizer`, and whatever
// heed lacks there is an error. What it lacks in the later ones is left in `unsupported`. A
// `max_length` of 0 is the tokeniser's.
std::optional<SentenceModules> read_sentence_modules(
    datasets::ModelFiles& files, Index width, datasets::PublishedTokenizerOptions& tokenizer);

}  // namespace heed::models
