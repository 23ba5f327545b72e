// The typed face of text generation.
#include <heed/autograd/tape.h>
#include <heed/core/creation.h>

#include "models/src/generate/chat.h"
#include "models/src/generate/generation_task.h"
#include "models/src/generate/sampling.h"
#include "models/src/generate/scoring.h"
#include "models/src/jobs/task_on.h"

namespace heed::models {

GenerateOptions generate_options(const AnswerOptions& given) {
  const GenerateOptions usual;
  return {.max_tokens = given.max_tokens.value_or(usual.max_tokens),
          .temperature = given.temperature.value_or(usual.temperature),
          .top_k = given.top_k.value_or(usual.top_k),
          .top_p = given.top_p.value_or(usual.top_p),
          .seed = given.seed,
          .chat = given.chat,
          .stop = given.stop};
}

std::string Generation::json() const {
  return dumped({{"text", text},
                 {"stop", stopped ? "stop_string"
                          : ended ? "end"
                                  : "max_tokens"},
                 {"tokens", tokens.size()},
                 {"prompt_tokens", prompt_tokens},
                 {"tokens_cut", tokens_cut},
                 {"windowed", windowed}});
}

LanguageModel::LanguageModel(Model model) : Model(std::move(model)) {
  check_task(*this, text_generation().name, "LanguageModel");
}

LanguageModel LanguageModel::train(const datasets::Corpus& train,
                                   const datasets::Corpus& validation,
                                   const TrainOptions& options) {
  return LanguageModel(
      TaskOn<datasets::CorpusSplits>::train(text_generation().name, train, validation, options));
}

Generation LanguageModel::generate(std::string_view prompt, const GenerateOptions& options) const {
  return continue_prompts(GptModel::of(*this), {std::string(prompt)}, options)[0];
}

std::vector<Generation> LanguageModel::generate_all(const std::vector<std::string>& prompts,
                                                    const GenerateOptions& options) const {
  GenerateOptions quiet = options;
  quiet.on_text = {};
  return continue_prompts(GptModel::of(*this), prompts, quiet);
}

LanguageScores LanguageModel::evaluate(const datasets::Corpus& data) const {
  return score_corpus(GptModel::of(*this), data, false).all;
}

std::vector<TokenSurprise> LanguageModel::explain(std::string_view text) const {
  return token_surprises(GptModel::of(*this), text);
}

Tensor LanguageModel::logits(const std::vector<Index>& ids) const {
  if (ids.empty() || std::ssize(ids) > max_positions())
    throw Error("logits: the model takes from 1 to {} ids, not {}", max_positions(), ids.size());
  const Tape unrecorded({.record = false});
  const Gpt& network = *GptModel::of(*this).network;
  return network.logits(network.states(Sequences(tensor(ids), {std::ssize(ids)})).values());
}

bool LanguageModel::can_chat() const { return ChatFormat(GptModel::of(*this)).is_known_to_model(); }

std::vector<Index> LanguageModel::encode_prompt(std::string_view prompt, bool chat) const {
  return prompt_ids(GptModel::of(*this), prompt, chat);
}

const datasets::Vocabulary& LanguageModel::vocabulary() const {
  return GptModel::of(*this).vocabulary;
}

Index LanguageModel::max_positions() const { return GptModel::of(*this).options.max_positions; }

}  // namespace heed::models
