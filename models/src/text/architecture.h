// How a text classifier's network plugs into the pipeline and the catalog.
#pragma once

#include <heed/models/bigru_attention.h>

#include "models/src/settings.h"

namespace heed::models {

inline constexpr const char* text_task = "text-classification";

// Every architecture has these two.
inline constexpr const char* embedding_weight = "embed.weight";
inline constexpr const char* output_bias = "out.bias";

// In two halves, so that the word vectors can be perturbed and explained.
struct TextNetwork {
  std::function<Sequences(const Sequences& tokens)> embed;
  std::function<ClassScores(const Sequences& words)> classify;
};

struct TextArchitecture {
  std::string name;
  std::string description;
  std::vector<Setting> settings;
  Settings demo_settings;
  // For some scopes, the setting that multiplies their learning rate.
  std::map<std::string, std::string> rate_settings;
  TextNetwork (*build)(const nn::Scope& scope, Index vocabulary_size, Index classes,
                       const Settings& settings);
};

// Layers cannot be copied, and a std::function must be.
template <class Model>
TextNetwork as_network(Model model) {
  const auto shared = std::make_shared<const Model>(std::move(model));
  return {[shared](const Sequences& tokens) { return shared->embed(tokens); },
          [shared](const Sequences& words) { return shared->classify(words); }};
}

// A network's own settings, followed by those of every text classifier.
std::vector<Setting> with_text_settings(std::vector<Setting> own);

TextArchitecture bigru_attention_architecture();

const std::vector<TextArchitecture>& text_architectures();
const TextArchitecture& text_architecture(const std::string& name);

}  // namespace heed::models
