#include "models/src/published/published_model.h"

#include "models/src/pipeline/task.h"
#include "models/src/published/decoder_family.h"
#include "models/src/published/encoder_family.h"

namespace heed::models {
namespace {

using detail::PublishedJson;

std::filesystem::path config_path(const std::string& name, datasets::ModelFiles& files) {
  const auto path = files.find(config_file);
  if (!path) {
    std::error_code absent;
    throw Error("{} is not a pretrained model: it has no config.json{}", name,
                std::filesystem::exists(name, absent) ? hidden_name_hint(name) : "");
  }
  return *path;
}

}  // namespace

PublishedModel::PublishedModel(const std::string& its_name, const datasets::LocateOptions& options)
    : name(its_name), files(its_name, options), config([&] {
        const std::filesystem::path path = config_path(name, files);
        return blamed([&] { return PublishedJson(path, config_file); });
      }()) {
  blamed([&] {
    if (config["format"].json() == config_format)
      throw Error("it is one of heed's own models; go on from it with `init`, or export it first");
  });
}

bool PublishedModel::has_head(std::string_view ending) const {
  return std::ranges::any_of(config["architectures"].list(), [&](const PublishedJson& kind) {
    return kind.text().ends_with(ending);
  });
}

bool PublishedModel::classifies_texts() const {
  return is_encoder(*this) && has_head("ForSequenceClassification");
}

bool PublishedModel::is_cross_encoder() const {
  return config["sbert_ce_default_activation_function"] ||
         config["sentence_transformers"]["activation_fn"];
}

std::vector<std::string> PublishedModel::labels(Index count) const {
  const PublishedJson id2label = config["id2label"];
  if (id2label.is_set() && std::ssize(id2label.keys()) != count)
    id2label.refuse(fmt::format("{} labels, one for each output of its classifier", count));
  return mapped(first_positions(count), [&](Index i) {
    const PublishedJson label = id2label[std::to_string(i)];
    return !id2label.is_set()                                      ? std::to_string(i)
           : label.json().is_number() || label.json().is_boolean() ? label.json().dump()
                                                                   : label.text();
  });
}

std::string PublishedModel::problem_type() const {
  return config["problem_type"].text_or(
      config["id2label"].keys().size() == 1 ? "regression" : "single_label_classification");
}

void PublishedModel::refuse_extras() {
  for (const char* key : {"add_cross_attention", "pruned_heads", "per_layer_config",
                          "quantization_config", "auto_map"})
    config[key].allow_none();
  if (files.find_optional("adapter_config.json"))
    throw Error("it has an adapter_config.json; merge the adapter into the weights first");
}

double positive_number(const PublishedJson& field, std::optional<double> otherwise) {
  if (!field && otherwise) return *otherwise;
  if (!field.json().is_number() || field.json() <= 0) field.refuse("a number above 0");
  return field.json();
}

void check_has_vectors(Index rows, Index tokens) {
  if (rows >= tokens) return;
  throw Error(
      "its tokeniser has {} tokens, but its weights have vectors for {}; after adding tokens, "
      "call resize_token_embeddings and save the model again",
      tokens, rows);
}

void write_json(const std::filesystem::path& path, const Json& json) {
  detail::write_file(path, json.dump(2) + "\n");
}

// A mistyped folder, such as runs/cnn-7, must not be sent to the hub as a name.
bool is_published(const std::filesystem::path& path) {
  std::error_code absent;
  if (is_directory(path, absent)) {
    return is_regular_file(path / config_file, absent) && !is_heeds_config(path / config_file) &&
           !exists(path / vocabulary_file, absent);
  }
  return !path.empty() && path.is_relative() && std::distance(path.begin(), path.end()) <= 2 &&
         !path.filename().empty() && !exists(*path.begin(), absent);
}

PublishedModel find_published(const std::string& name, const datasets::LocateOptions& options) {
  try {
    return {name, options};
  } catch (const Error& error) {
    const bool is_callbacks = typeid(error) != typeid(Error) &&
                              dynamic_cast<const datasets::DataUnavailable*>(&error) == nullptr;
    if (std::error_code absent; is_callbacks || std::filesystem::exists(name, absent)) throw;
    throw datasets::DataUnavailable("{} is not a model's folder. As a published model: {}", name,
                                    error.what());
  }
}

std::shared_ptr<ModelState> open_published(const std::string& name,
                                           const datasets::LocateOptions& options) {
  PublishedModel model = find_published(name, options);
  return model.blamed([&] {
    for (const Task* task : tasks()) {
      if (std::shared_ptr<ModelState> state = task->adopt(model)) return state;
    }
    Lines types = mapped(encoder_families(), &EncoderFamily::type);
    for (const DecoderFamily& family : decoder_families()) types.push_back(family.type);
    model.config["model_type"].refuse("one of " + detail::listed(types));
  });
}

}  // namespace heed::models
