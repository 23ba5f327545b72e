#include <heed/models/catalog.h>

#include "models/src/text/architecture.h"

namespace heed::models {

const std::vector<TextArchitecture>& text_architectures() {
  static const std::vector<TextArchitecture> all{
      bigru_attention_architecture(),      han_architecture(),
      structured_attention_architecture(), cnn_architecture(),
      cnn_attention_architecture(),        transformer_architecture()};
  return all;
}

const TextArchitecture& text_architecture(const std::string& name) {
  std::vector<std::string> names;
  for (const TextArchitecture& architecture : text_architectures()) {
    if (architecture.name == name) return architecture;
    names.push_back(architecture.name);
  }
  throw SettingError("there is no model '{}'; {}", name, suggestion(name, names));
}

ModelInfo model_info(const std::string& model) {
  const TextArchitecture& architecture = text_architecture(model);
  ModelInfo info{model, text_task, architecture.description, {}, architecture.demo_settings};
  for (const Setting& setting : architecture.settings) info.settings.push_back(setting.info);
  return info;
}

std::vector<ModelInfo> bundled_models() {
  std::vector<ModelInfo> models;
  for (const TextArchitecture& architecture : text_architectures())
    models.push_back(model_info(architecture.name));
  return models;
}

Settings complete_settings(const std::string& model, const Settings& chosen) {
  const TextArchitecture& architecture = text_architecture(model);
  Settings settings = checked_settings(model, architecture.settings, chosen);
  if (architecture.check != nullptr) architecture.check(settings);
  return settings;
}

}  // namespace heed::models
