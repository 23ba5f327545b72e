#include "models/src/published/sentence_modules.h"

#include <fmt/ranges.h>
#include <heed/core/creation.h>

#include "core/internal/published_json.h"
#include "models/src/published/published_weights.h"

namespace heed::models {
namespace {

using detail::PublishedJson;

// Versions of the library keep a class in different packages.
bool is_module(const PublishedJson& module, const std::string& kind) {
  const std::string type = module["type"].text();
  return type.starts_with("sentence_transformers.") && type.ends_with("." + kind);
}

std::string file_of(const PublishedJson& module, const char* name) {
  return std::filesystem::path(module["path"].text()) / name;
}

PublishedJson config_of(const PublishedJson& module, datasets::ModelFiles& files) {
  const std::string name = file_of(module, "config.json");
  PublishedJson config(files.find(name), name);
  if (!config) throw Error("it has no {}", name);
  return config;
}

void read_transformer_module(const PublishedJson& module, datasets::ModelFiles& files,
                             datasets::PublishedTokenizerOptions& tokenizer,
                             SentenceModules& modules) {
  if (!is_module(module, "Transformer")) module["type"].refuse("a Transformer");
  module["path"].allow_only("");
  constexpr const char* name = "sentence_bert_config.json";
  const PublishedJson config(files.find_optional(name), name);
  for (const char* key :
       {"model_args", "model_kwargs", "config_args", "config_kwargs", "tokenizer_args",
        "processor_kwargs", "processing_kwargs", "tokenizer_name_or_path", "query_length",
        "document_length", "query_expansion"})
    config[key].allow_none();
  config["transformer_task"].allow_only("feature-extraction");
  config["modality_config"]["text"]["method"].allow_only("forward");
  config["modality_config"]["text"]["method_output_name"].allow_only("last_hidden_state");
  tokenizer.lower_case = config["do_lower_case"].flag_or(false);
  if (config["max_seq_length"]) modules.max_length = config["max_seq_length"].whole(3);
}

Pool read_pooling_module(const PublishedJson& config) {
  std::vector<std::string> modes;
  const PublishedJson named = config["pooling_mode"];
  if (named.json().is_array()) {
    for (const PublishedJson& mode : named.list()) modes.push_back(mode.text());
  } else if (named) {
    modes.push_back(named.text());
  } else {
    for (const std::string& key : config.keys()) {
      if (key.starts_with("pooling_mode_") && config[key].flag_or(false)) modes.push_back(key);
    }
  }
  const std::string mode = fmt::format("{}", fmt::join(modes, " and "));
  if (mode == "cls" || mode == "pooling_mode_cls_token") return Pool::first;
  if (mode == "max" || mode == "pooling_mode_max_tokens") return Pool::max;
  if (mode == "mean" || mode == "pooling_mode_mean_tokens" || mode.empty()) return Pool::mean;
  throw Error("its pooling_mode is {}, where heed needs one of cls, mean and max", mode);
}

void read_dense_module(const PublishedJson& module, datasets::ModelFiles& files, Index width,
                       SentenceModules& modules) {
  const PublishedJson config = config_of(module, files);
  for (const char* key : {"in_features", "out_features"}) config[key].allow_only(width);
  for (const char* key : {"module_input_name", "module_output_name"})
    config[key].allow_only("sentence_embedding");
  config["use_residual"].allow_none();
  const std::string activation = config["activation_function"].text_or("torch.nn.Tanh");
  if (!activation.starts_with("torch.") ||
      (!activation.ends_with(".Tanh") && !activation.ends_with(".ReLU")))
    config["activation_function"].refuse("torch's Tanh or ReLU");
  const PublishedWeights stored(files, file_of(module, "model.safetensors"), "linear.");
  modules.weights = {
      {"dense.weight", stored.at("weight")},
      {"dense.bias", config["bias"].flag_or(true) ? stored.at("bias") : zeros({width})}};
  modules.dense = activation.ends_with(".Tanh") ? BertDense::tanh : BertDense::relu;
}

void read_later_modules(const std::vector<PublishedJson>& list, datasets::ModelFiles& files,
                        Index width, SentenceModules& modules) {
  auto next = list.begin() + 1;
  const auto comes = [&](const char* kind) { return next != list.end() && is_module(*next, kind); };
  if (comes("Pooling")) {
    modules.pool = read_pooling_module(config_of(*next++, files));
    if (comes("Dense")) read_dense_module(*next++, files, width, modules);
    modules.normalize = comes("Normalize");
    if (modules.normalize) ++next;
  }
  if (next != list.end())
    (*next)["type"].refuse("Pooling, then at most one Dense, then at most one Normalize");
  constexpr const char* name = "config_sentence_transformers.json";
  const PublishedJson config(files.find_optional(name), name);
  if (const PublishedJson prompt = config["default_prompt_name"];
      prompt && !config["prompts"][prompt.text()].text_or("").empty())
    prompt.allow_none();
  config["truncate_dim"].allow_only(width);
}

}  // namespace

std::optional<SentenceModules> read_sentence_modules(
    datasets::ModelFiles& files, Index width, datasets::PublishedTokenizerOptions& tokenizer) {
  const auto list = PublishedJson(files.find_optional("modules.json"), "modules.json").list();
  if (list.empty()) return std::nullopt;
  SentenceModules modules;
  read_transformer_module(list[0], files, tokenizer, modules);
  try {
    read_later_modules(list, files, width, modules);
  } catch (const Error& error) {
    if (typeid(error) != typeid(Error)) throw;  // A download's, or a callback's.
    return SentenceModules{.unsupported = error.what(), .max_length = modules.max_length};
  }
  return modules;
}

}  // namespace heed::models
