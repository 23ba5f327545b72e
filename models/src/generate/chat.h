// Conversations as token ids. Training and `chat` both come here, so that they agree.
#pragma once

#include "models/src/generate/windows.h"

namespace heed::models {

// ChatML for a model whose template is that. For any other, the plain form: each message under a
// line such as "User:", a blank line between them, and the end token after the assistant's.
class ChatFormat {
 public:
  explicit ChatFormat(const GptParts& model);

  bool is_chatml() const { return system_.has_value(); }
  // Whether the model's template says the same.
  bool is_known_to_model() const;
  // The model's markers once it has learnt conversations in this format.
  TextMarkers markers_after_training() const;

  // A user's message, and all that comes before the assistant's answer.
  std::vector<Index> prompt(const std::string& message) const;
  TokenStream stream(const datasets::Conversation& conversation) const;

 private:
  std::string plain_template() const;

  const GptParts& model_;
  std::optional<std::string> system_;  // The message that ChatML adds, which may be empty.
  std::optional<Index> start_, end_;   // ChatML's markers.
};

}  // namespace heed::models
