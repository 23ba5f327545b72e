// The bundled models and their settings, by name.
#pragma once

#include <heed/core/dtype.h>

#include <map>
#include <string>
#include <vector>

namespace heed::models {

/// Values as a user types them: `{{"lr", "1e-3"}, {"optimizer", "sgd"}}`.
using Settings = std::map<std::string, std::string>;

/// An unknown model, task or setting, or options that cannot work. It suggests the nearest name.
class SettingError : public Error {
 public:
  using Error::Error;
};

/// One setting of a bundled model.
struct SettingInfo {
  std::string name;
  std::string default_value;
  std::string description;
};

/// The `ModelInfo::task` of a TextClassifier.
inline constexpr const char* text_task = "text-classification";
/// That of a Translator from text to text.
inline constexpr const char* seq2seq_task = "sequence-to-sequence";
/// That of a Translator from speech to text.
inline constexpr const char* speech_task = "speech-recognition";

/// A bundled model.
struct ModelInfo {
  std::string name;
  /// What it is trained for by default or, from `saved_model`, what it was trained for.
  std::string task;
  std::string description;
  std::vector<SettingInfo> settings;
  /// Sizes that train in well under a minute.
  Settings demo_settings;
  /// The values of `TrainOptions::task` that it can be trained for, the default first.
  std::vector<std::string> tasks;
};

/// All of them.
std::vector<ModelInfo> bundled_models();
/// The one of this name, with the settings that it has for `task`, or else for its first task.
ModelInfo model_info(const std::string& model, const std::string& task = {});
/// The model that suits most data of a task, which is one of `ModelInfo::tasks`.
std::string default_model(const std::string& task);

/// Every setting of `model`: those `chosen`, once checked, and defaults for the rest.
Settings complete_settings(const std::string& model, const Settings& chosen);

}  // namespace heed::models
