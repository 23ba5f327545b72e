#include <heed/models/catalog.h>

#include <algorithm>

#include "models/src/text/architecture.h"
#include "models/src/translate/architecture.h"

namespace heed::models {
namespace {

const std::vector<TextArchitecture>& text_architectures() {
  static const std::vector<TextArchitecture> all{
      bigru_attention_architecture(),      han_architecture(),
      structured_attention_architecture(), cnn_architecture(),
      cnn_attention_architecture(),        transformer_architecture(),
      ngram_attention_architecture(),      pretrained_architecture()};
  return all;
}

template <class Model>
const Model* named(const std::vector<Model>& all, const std::string& name) {
  const auto found = std::ranges::find(all, name, &Model::name);
  return found == all.end() ? nullptr : &*found;
}

// Calls visit(model, task), for a model of either kind.
template <class Visit>
decltype(auto) with_model(const std::string& name, const Visit& visit) {
  if (const auto* model = named(text_architectures(), name)) return visit(*model, text_task);
  if (const auto* model = named(seq2seq_architectures(), name)) return visit(*model, model->task);
  std::vector<std::string> names;
  for (const ModelInfo& model : bundled_models()) names.push_back(model.name);
  throw SettingError("there is no model '{}'; {}", name, suggestion(name, names));
}

}  // namespace

const TextArchitecture& text_architecture(const std::string& name) {
  if (const auto* model = named(text_architectures(), name)) return *model;
  throw SettingError("{} is for {}, so it needs a Translator", name, model_info(name).task);
}

const Seq2SeqArchitecture& seq2seq_architecture(const std::string& name) {
  if (const auto* model = named(seq2seq_architectures(), name)) return *model;
  throw SettingError("{} is for {}, so it needs a TextClassifier", name, model_info(name).task);
}

const std::vector<Setting>& settings_of(const std::string& model) {
  return *with_model(model, [](const auto& found, const char*) { return &found.settings; });
}

ModelInfo model_info(const std::string& model) {
  return with_model(model, [&](const auto& found, const char* task) {
    ModelInfo info{model, task, found.description, {}, found.demo_settings};
    for (const Setting& setting : found.settings) info.settings.push_back(setting.info);
    return info;
  });
}

std::vector<ModelInfo> bundled_models() {
  std::vector<ModelInfo> models;
  for (const TextArchitecture& model : text_architectures())
    models.push_back(model_info(model.name));
  for (const Seq2SeqArchitecture& model : seq2seq_architectures())
    models.push_back(model_info(model.name));
  return models;
}

Settings complete_settings(const std::string& model, const Settings& chosen) {
  Settings settings = checked_settings(model, settings_of(model), chosen);
  if (const auto* architecture = named(seq2seq_architectures(), model)) {
    check_architecture(*architecture, settings);
  } else if (const auto check = text_architecture(model).check) {
    check(settings);
  }
  return settings;
}

}  // namespace heed::models
