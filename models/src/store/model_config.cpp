#include <nlohmann/json.hpp>
#include <set>

#include "models/src/pipeline/settings.h"
#include "models/src/store/model_files.h"

namespace heed::models {
namespace {

using Json = nlohmann::ordered_json;

constexpr int config_version = 2;
constexpr int deepest_config = 8;

ModelConfig config_in(const std::string& text) {
  const Json json = Json::parse(text, [](int depth, Json::parse_event_t, const Json&) {
    if (depth > deepest_config) throw Error("it is nested too deeply");
    return true;
  });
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
  config.settings =
      complete_settings(config.model, stored_settings(settings_of(config.model), config.settings));
  if (const std::string task = model_info(config.model).task; config.task != task) {
    throw Error("{} is for {}, not '{}'", config.model, task, config.task);
  }
  if (version >= 2) {
    const Json& reading = json.at("reading");
    config.reading = {reading.at("input_column"), reading.at("output_column"),
                      reading.at("encoding")};
    json.at("checksums").get_to(config.checksums);
    if (config.checksums.empty()) throw Error("it has no checksums");
  }
  if (config.task != text_task) return config;
  json.at("labels").get_to(config.labels);
  json.at("multi_label").get_to(config.multi_label);
  json.at("int8").get_to(config.int8);
  json.at("balance").get_to(config.balance);
  if (config.labels.size() < (config.multi_label ? 1U : 2U) ||
      std::set(config.labels.begin(), config.labels.end()).size() != config.labels.size()) {
    throw Error("it needs two labels or more, all different");
  }
  if (version >= 2) {
    json.at("label_counts").get_to(config.label_counts);
    json.at("vectors").get_to(config.has_vectors);
  }
  if (!config.label_counts.empty() && config.label_counts.size() != config.labels.size())
    throw Error("it needs one count for each label");
  return config;
}

}  // namespace

std::string config_text(const ModelConfig& config) {
  Json json{{"format", config_format}, {"version", config_version}, {"task", config.task},
            {"model", config.model},   {"seed", config.seed},       {"settings", config.settings}};
  if (config.task == text_task) {
    json["labels"] = config.labels;
    json["label_counts"] = config.label_counts;
    json["multi_label"] = config.multi_label;
    json["int8"] = config.int8;
    json["balance"] = config.balance;
    json["vectors"] = config.has_vectors;
  }
  json["reading"] = {{"input_column", config.reading.input_column},
                     {"output_column", config.reading.output_column},
                     {"encoding", config.reading.encoding}};
  json["checksums"] = config.checksums;
  try {
    return json.dump(2) + "\n";
  } catch (const Json::type_error&) {
    throw Error("the name of a class or a column is not valid UTF-8");
  }
}

bool is_heeds_config(const std::filesystem::path& path) {
  return detail::read_file(path).find(config_format) != std::string::npos;
}

ModelConfig parse_config(const detail::InputFile& file) {
  const std::filesystem::path& path = file.path();
  const std::string text = file.read_all();
  try {
    return config_in(text);
  } catch (const Json::exception& failure) {
    throw Error("{} is damaged: {}", path.string(), detail::without_error_code(failure.what()));
  } catch (const Error& failure) {
    throw Error("{} cannot be used: {}", path.string(), failure.what());
  }
}

}  // namespace heed::models
