// A language model to and from the files of the transformers library.
#pragma once

#include <heed/datasets/vocabulary.h>

#include "models/src/generate/gpt.h"
#include "models/src/published/published_model.h"

namespace heed::models {

// How a language model's texts begin and end.
struct TextMarkers {
  Index start = 0;            // What the first token is predicted from, where nothing comes before.
  std::vector<Index> ends;    // Each stops a generation, and the first ends a document.
  std::string chat_template;  // In Jinja, or empty.
};

// A language model, short of its weights.
struct GptParts {
  GptOptions options;
  datasets::Vocabulary vocabulary;
  TextMarkers markers;
};

struct PublishedDecoder {
  GptParts parts;
  NamedTensors weights;  // Under Gpt's names.
};

// Whether it is of a family that `read_decoder` knows.
bool is_decoder(const PublishedModel& model);
// Its ids below `rows`.
TextMarkers text_markers_of(PublishedModel& model, const datasets::Vocabulary& vocabulary,
                            Index rows);
// Its errors are not yet `blamed`.
PublishedDecoder read_decoder(PublishedModel& model);
void write_decoder(const PublishedDecoder& decoder, const std::filesystem::path& folder);

}  // namespace heed::models
