#include "models/src/pipeline/task.h"

namespace heed::models {
namespace {

constexpr int config_version = 2;
constexpr int deepest_config = 8;

ModelConfig config_in(const Json& json) {
  if (!json.is_object() || !json.contains("format") || json["format"] != config_format) {
    throw Error("it does not say \"format\": \"{}\"", config_format);
  }
  const Json& version = json.at("version");
  if (!version.is_number_integer() || version < 1 || version > config_version) {
    throw Error("it has format version {}, and this heed reads up to {}", version.dump(),
                config_version);
  }

  ModelConfig config{
      .task = json.at("task"), .model = json.at("model"), .settings = {}, .seed = json.at("seed")};
  for (const auto& item : json.at("settings").items()) {
    config.settings[item.key()] =
        item.value().is_string() ? item.value().get<std::string>() : item.value().dump();
  }
  if (version >= 2) {
    const Json& reading = json.at("reading");
    config.reading = {reading.at("input_column"), reading.at("output_column"),
                      reading.at("encoding"), reading.value("pair_column", "")};
    if (reading.contains("label_types")) config.reading.label_types = reading["label_types"].dump();
    config.reading.exact_labels = reading.value("exact_labels", false);
    if (json.contains("pinned")) json["pinned"].get_to(config.pinned);
    json.at("checksums").get_to(config.checksums);
    if (config.checksums.empty()) throw Error("it has no checksums");
  }
  return config;
}

}  // namespace

const std::vector<std::string>& checked_files() {
  static const std::vector<std::string> names = [] {
    std::set<std::string> all{weights_file, vocabulary_file, rows_file};
    for (const Task* task : tasks()) {
      for (const BundledModel& model : task->architectures)
        all.insert(model.extra_files.begin(), model.extra_files.end());
    }
    return std::vector(all.begin(), all.end());
  }();
  return names;
}

std::string config_text(const ModelConfig& config, const Json& own) {
  Json json{{"format", config_format}, {"version", config_version}, {"task", config.task},
            {"model", config.model},   {"seed", config.seed},       {"settings", config.settings}};
  json.update(own);
  json["reading"] = {{"input_column", config.reading.input_column},
                     {"output_column", config.reading.output_column},
                     {"encoding", config.reading.encoding}};
  if (!config.reading.pair_column.empty())
    json["reading"]["pair_column"] = config.reading.pair_column;
  if (!config.reading.label_types.empty()) {
    const Json types = Json::parse(config.reading.label_types, nullptr, false);
    if (!types.is_object()) throw Error("`label_types` must be a JSON object");
    json["reading"]["label_types"] = types;
  }
  if (config.reading.exact_labels) json["reading"]["exact_labels"] = true;
  if (!config.pinned.empty()) json["pinned"] = config.pinned;
  json["checksums"] = config.checksums;
  try {
    return json.dump(2) + "\n";
  } catch (const Json::type_error&) {
    throw Error("the name of a class or a column is not valid UTF-8");
  }
}

bool is_heeds_config(const std::filesystem::path& path) {
  const std::string text = detail::read_file(path);
  // A published model may have those words in another field, such as the folder that it came from.
  const auto json = nlohmann::json::parse(text, nullptr, false);
  return text.find(config_format) != std::string::npos && !json.contains("model_type");
}

std::pair<ModelConfig, Json> parse_config(const detail::InputFile& file) {
  const std::string text = file.read_all();
  std::pair<ModelConfig, Json> parsed;
  blaming_config(file.path(), [&] {
    parsed.second = Json::parse(text, [](int depth, Json::parse_event_t, const Json&) {
      if (depth > deepest_config) throw Error("it is nested too deeply");
      return true;
    });
    parsed.first = config_in(parsed.second);
  });
  return parsed;
}

void blaming_config(const std::filesystem::path& path, const std::function<void()>& check) {
  try {
    check();
  } catch (const Json::exception& failure) {
    throw Error("{} is damaged: {}", path.string(), detail::without_error_code(failure.what()));
  } catch (const Error& failure) {
    throw Error("{} cannot be used: {}", path.string(), failure.what());
  }
}

}  // namespace heed::models
