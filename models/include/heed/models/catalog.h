// The bundled models and their settings, by name.
#pragma once

#include <heed/core/dtype.h>

#include <map>
#include <string>
#include <vector>

namespace heed::models {

/// Values as a user types them: {{"lr", "1e-3"}, {"optimizer", "sgd"}}.
using Settings = std::map<std::string, std::string>;

/// An unknown model or setting, or a value that cannot work. It suggests the nearest name.
class SettingError : public Error {
 public:
  using Error::Error;
};

struct SettingInfo {
  std::string name;
  std::string default_value;
  std::string description;
};

/// The values of `ModelInfo::task`. A TextClassifier does the first, and a Translator the others.
inline constexpr const char* text_task = "text-classification";
inline constexpr const char* seq2seq_task = "sequence-to-sequence";
inline constexpr const char* speech_task = "speech-recognition";

struct ModelInfo {
  std::string name;
  std::string task;
  std::string description;
  std::vector<SettingInfo> settings;
  /// Sizes that train in well under a minute.
  Settings demo_settings;
};

std::vector<ModelInfo> bundled_models();
ModelInfo model_info(const std::string& model);

/// Every setting of `model`: those `chosen`, once checked, and defaults for the rest.
Settings complete_settings(const std::string& model, const Settings& chosen);

}  // namespace heed::models
