// The settings of `gpt`.
#pragma once

#include "models/src/generate/gpt.h"
#include "models/src/pipeline/architecture.h"

namespace heed::models {

struct GptArchitecture : Architecture {
  GptArchitecture();
  void declare(SettingList& list) override;
  void check() const override;
  void check_with(const TrainOptions& options) const override;
  void use_demo_sizes() override;
  // A published model has sizes of its own.
  bool takes_demo_sizes() const override { return is_from_scratch(); }

  bool is_from_scratch() const { return from == "none"; }

  // For conversations of up to `longest` tokens, so that a window holds an answer and its prompt.
  void widen_context(Index longest, Index max_positions);
  // Replaces "auto" in the sizes by what suits so many training tokens, and gives that network.
  GptOptions choose_sizes(Index training_tokens, Index vocabulary);
  // Takes the sizes of a network that exists, and the context that suits it.
  void adopt_sizes(const GptOptions& network, Index vocabulary);
  // Replaces the other "auto"s. `earlier` is the architecture of `init`, or null.
  void choose_recipe(Index training_tokens, Index windows, const GptArchitecture* earlier);

  std::string from = "none";
  Index lora = 0;
  double lora_alpha = 16;
  std::string tokens = "auto";
  Auto<Index> vocabulary_size, embedding, layers, heads, kv_heads, feed_forward, context;
  Auto<double> dropout;
};

}  // namespace heed::models
