// What the sentence-transformers library keeps beside a model.
#pragma once

#include <heed/datasets/published_tokenizer.h>
#include <heed/models/bert.h>

namespace heed::models {

// A Dense module's activation, or none for no such module.
enum class SentenceDense { none, identity, tanh, relu };

// All that makes one vector of a text, but for the encoder.
struct SentenceHead {
  Pool pool = Pool::mean;
  SentenceDense dense = SentenceDense::none;
  Index dense_width = 0;
  NamedTensors weights = {};  // Of `dense`.
  bool normalize = false;
  Index dimensions = 0;                         // The first so many are kept; 0 for all.
  std::string prompt = {};                      // It goes before each text.
  std::vector<std::string> other_prompts = {};  // The names of those that differ from it.
};

// For a classifier, and nothing for a model without modules.json. The first module may change
// `tokenizer`, and whatever heed lacks there is an error. What a classifier lacks of the later ones
// is left in `unsupported`. A `max_length` of 0 is the tokeniser's.
std::optional<SentenceModules> read_sentence_modules(
    datasets::ModelFiles& files, Index width, datasets::PublishedTokenizerOptions& tokenizer);

// Mean pooling for a model without modules.json. Whatever heed lacks is an error.
SentenceHead read_sentence_head(datasets::ModelFiles& files, Index width);

// Its inverse, for a folder that `write_encoder` has filled with `encoder`.
void write_sentence_head(const SentenceHead& head, const PublishedBert& encoder,
                         const std::filesystem::path& folder);

}  // namespace heed::models
