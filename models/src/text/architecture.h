// How a text classifier's network plugs into the pipeline and the catalog.
#pragma once

#include <heed/models/bigru_attention.h>

#include "models/src/settings.h"

namespace heed::models {

inline constexpr const char* text_task = "text-classification";

using TextNetwork = std::function<ClassScores(const Sequences& tokens)>;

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
  return [shared = std::make_shared<const Model>(std::move(model))](const Sequences& tokens) {
    return (*shared)(tokens);
  };
}

// A network's own settings, followed by those of every text classifier.
std::vector<Setting> with_text_settings(std::vector<Setting> own);

TextArchitecture bigru_attention_architecture();

const std::vector<TextArchitecture>& text_architectures();
const TextArchitecture& text_architecture(const std::string& name);

}  // namespace heed::models
