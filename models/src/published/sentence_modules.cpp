#include "models/src/published/sentence_modules.h"

#include <fmt/ranges.h>
#include <heed/core/creation.h>
#include <heed/core/safetensors.h>

#include <array>

#include "core/internal/published_json.h"
#include "models/src/published/published_model.h"
#include "models/src/published/published_weights.h"
#include "models/src/store/model_files.h"

namespace heed::models {
namespace {

using detail::PublishedJson;

constexpr const char* modules_file = "modules.json";
constexpr const char* transformer_config_file = "sentence_bert_config.json";
constexpr const char* general_config_file = "config_sentence_transformers.json";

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
  const PublishedJson config(files.find_optional(transformer_config_file), transformer_config_file);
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

struct DenseClass {
  SentenceDense kind;
  const char *package, *name;
};

constexpr std::array dense_classes{DenseClass{SentenceDense::identity, "linear", "Identity"},
                                   DenseClass{SentenceDense::tanh, "activation", "Tanh"},
                                   DenseClass{SentenceDense::relu, "activation", "ReLU"}};

// Reads the modules after the first. A classifier supports fewer than an embedder.
struct HeadReader {
  SentenceHead read(const std::vector<PublishedJson>& list) {
    auto next = list.begin() + 1;
    const auto comes = [&](const char* kind) {
      return next != list.end() && is_module(*next, kind);
    };
    std::optional<PublishedJson> pooling;
    if (comes("Pooling")) {
      head.pool = read_pooling_module(pooling.emplace(config_of(*next++, files)));
      if (comes("Dense")) read_dense(*next++);
      head.normalize = comes("Normalize");
      if (head.normalize) ++next;
    }
    if (next != list.end())
      (*next)["type"].refuse("Pooling, then at most one Dense, then at most one Normalize");
    if (!pooling && !for_classifier) throw Error("its modules.json has no Pooling");
    read_general_config();
    if (pooling && !head.prompt.empty()) (*pooling)["include_prompt"].allow_only(true);
    return head;
  }

  void read_dense(const PublishedJson& module) {
    const PublishedJson config = config_of(module, files);
    config["in_features"].allow_only(width);
    if (for_classifier) config["out_features"].allow_only(width);
    head.dense_width = config["out_features"] ? config["out_features"].whole(1) : width;
    for (const char* key : {"module_input_name", "module_output_name"})
      config[key].allow_only("sentence_embedding");
    config["use_residual"].allow_none();
    const PublishedJson activation = config["activation_function"];
    const std::string name = activation.text_or("torch.nn.Tanh");
    for (const DenseClass& known : dense_classes) {
      if (name.starts_with("torch.") && name.ends_with(std::string(".") + known.name))
        head.dense = known.kind;
    }
    if (head.dense == SentenceDense::none ||
        (for_classifier && head.dense == SentenceDense::identity))
      activation.refuse(for_classifier ? "torch's Tanh or ReLU" : "torch's Tanh, ReLU or Identity");
    const PublishedWeights stored(files, file_of(module, weights_file), "linear.");
    const Tensor& weight = stored.matrix("weight");
    head.weights = {
        {"dense.weight", weight},
        {"dense.bias", config["bias"].flag_or(true) ? stored.at("bias") : zeros({weight.size(0)})}};
  }

  void read_general_config() {
    const PublishedJson config(files.find_optional(general_config_file), general_config_file);
    if (const PublishedJson prompt = config["default_prompt_name"]) {
      head.prompt = config["prompts"][prompt.text()].text_or("");
      if (for_classifier && !head.prompt.empty()) prompt.allow_none();
    }
    for (const std::string& name : config["prompts"].keys()) {
      const std::string text = config["prompts"][name].text_or("");
      if (!text.empty() && text != head.prompt) head.other_prompts.push_back(name);
    }
    const PublishedJson kept = config["truncate_dim"];
    if (for_classifier) kept.allow_only(width);
    if (kept && kept.whole(1) < (head.dense_width > 0 ? head.dense_width : width))
      head.dimensions = kept.whole(1);
  }

  datasets::ModelFiles& files;
  Index width;
  bool for_classifier;
  SentenceHead head = {};
};

std::vector<PublishedJson> modules_in(datasets::ModelFiles& files) {
  return PublishedJson(files.find_optional(modules_file), modules_file).list();
}

}  // namespace

std::optional<SentenceModules> read_sentence_modules(
    datasets::ModelFiles& files, Index width, datasets::PublishedTokenizerOptions& tokenizer) {
  const std::vector<PublishedJson> list = modules_in(files);
  if (list.empty()) return std::nullopt;
  SentenceModules modules;
  read_transformer_module(list[0], files, tokenizer, modules);
  try {
    const SentenceHead head = HeadReader{files, width, true}.read(list);
    modules.pool = head.pool;
    if (head.dense != SentenceDense::none)
      modules.dense = head.dense == SentenceDense::tanh ? BertDense::tanh : BertDense::relu;
    modules.weights = head.weights;
    modules.normalize = head.normalize;
  } catch (const Error& error) {
    if (typeid(error) != typeid(Error)) throw;  // A download's, or a callback's.
    modules.unsupported = error.what();
  }
  return modules;
}

SentenceHead read_sentence_head(datasets::ModelFiles& files, Index width) {
  const std::vector<PublishedJson> list = modules_in(files);
  return list.empty() ? SentenceHead() : HeadReader{files, width, false}.read(list);
}

// These are the older names of the classes and their fields, which every version reads.
void write_sentence_head(const SentenceHead& head, const PublishedBert& encoder,
                         const std::filesystem::path& folder) {
  Json modules = Json::array();
  const auto add = [&](const std::string& kind) {
    const std::string number = std::to_string(modules.size());
    const std::string path = modules.empty() ? "" : number + "_" + kind;
    modules.push_back({{"idx", modules.size()},
                       {"name", number},
                       {"path", path},
                       {"type", "sentence_transformers.models." + kind}});
    create_directories(folder / path);
    return folder / path;
  };
  const Index width = encoder.options.embedding;
  write_json(add("Transformer") / transformer_config_file,
             {{"max_seq_length", encoder.max_length}, {"do_lower_case", false}});
  write_json(add("Pooling") / config_file, {{"word_embedding_dimension", width},
                                            {"pooling_mode_cls_token", head.pool == Pool::first},
                                            {"pooling_mode_mean_tokens", head.pool == Pool::mean},
                                            {"pooling_mode_max_tokens", head.pool == Pool::max}});
  for (const DenseClass& known : dense_classes) {
    if (known.kind != head.dense) continue;
    const std::filesystem::path dense = add("Dense");
    write_json(dense / config_file,
               {{"in_features", width},
                {"out_features", head.dense_width},
                {"bias", true},
                {"activation_function",
                 fmt::format("torch.nn.modules.{}.{}", known.package, known.name)}});
    save_safetensors(dense / weights_file,
                     {{"linear.weight", head.weights.at("dense.weight")},
                      {"linear.bias", head.weights.at("dense.bias")}},
                     {{"format", "pt"}});
  }
  if (head.normalize) add("Normalize");
  write_json(folder / modules_file, modules);
  Json general{{"similarity_fn_name", "cosine"}};
  if (!head.prompt.empty()) {
    // encode_query and encode_document never fall back on the default.
    for (const char* name : {"text", "query", "document"}) general["prompts"][name] = head.prompt;
    general["default_prompt_name"] = "text";
  }
  if (head.dimensions > 0) general["truncate_dim"] = head.dimensions;
  write_json(folder / general_config_file, general);
}

}  // namespace heed::models
