// Writing text with a language model.
#pragma once

#include <heed/core/random.h>
#include <heed/models/batching.h>

#include "models/src/generate/gpt_model.h"

namespace heed::models {

// The prompt's tokens, after whatever the tokeniser or the chat template puts before them. There
// is always one.
std::vector<Index> prompt_ids(const GptParts& model, std::string_view prompt, bool chat);

// One token, from the logits of all. The options must be valid.
Index draw_token(std::span<const float> logits, const GenerateOptions& options, Generator& random);

// Those of one caller's `count` prompts.
std::vector<Draws> draws_in_order(std::uint64_t seed, Index first, std::size_t count);

// Each prompt has its `draws`, or with none, the options' seed and its own position. It never
// records, and with no prompts it only checks the options.
std::vector<Generation> continue_prompts(const GptModel& model, const Lines& prompts,
                                         const GenerateOptions& options,
                                         std::vector<Draws> draws = {});

// Turns tokens into text as they come. A token may end inside a character, and its spaces may
// depend on the tokens before it.
class TextStream {
 public:
  TextStream(datasets::TokenizerBase tokenizer, std::span<const Index> before);

  // The characters that `id` completes.
  std::string add(Index id);
  // U+FFFD if a character is left unfinished.
  std::string finish();

 private:
  datasets::TokenizerBase tokenizer_;
  std::vector<Index> recent_;
  std::string pending_;
};

}  // namespace heed::models
