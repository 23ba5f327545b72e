// An encoder and the modules that make one vector of its states.
#pragma once

#include "models/src/published/sentence_modules.h"

namespace heed::models {

// Parameters: a Bert's, and any `dense`.
class SentenceNetwork {
 public:
  SentenceNetwork(const nn::Scope& scope, const BertOptions& encoder, const SentenceHead& head);

  // [texts, width], each of length 1. The tokens include their markers.
  Tensor operator()(const Sequences& tokens) const;
  // The same without recording or dropout, and with the same bits for a text in any batch.
  Tensor infer(const Sequences& tokens) const;
  Index width() const { return width_; }

 private:
  Bert bert_;
  Pooling pool_;
  std::optional<nn::Linear> dense_;
  SentenceDense activation_;
  Index width_;
};

}  // namespace heed::models
