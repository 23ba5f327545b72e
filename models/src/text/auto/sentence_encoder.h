// A published encoder that is never trained, and gives each text one vector.
#pragma once

#include "models/src/published/sentence_network.h"
#include "models/src/store/model_files.h"

namespace heed::models {

// Takes the weights out of `published`, and settles how it pools and how much of a text it reads.
NamedTensors as_sentence_model(PublishedBert& published);
// All that is then left of it but the vocabulary.
Json sentence_model_json(const PublishedBert& published);
PublishedBert sentence_model_from(const Json& json, datasets::Vocabulary pieces);

class SentenceEncoder {
 public:
  SentenceEncoder(const nn::Scope& scope, std::shared_ptr<const PublishedBert> published);

  // [texts, width], each of length 1.
  std::vector<float> operator()(const std::vector<std::string>& texts) const;
  Index width() const { return network_.width(); }

 private:
  std::shared_ptr<const PublishedBert> published_;
  SentenceNetwork network_;
};

}  // namespace heed::models
