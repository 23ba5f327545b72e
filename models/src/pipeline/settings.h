// Describing, checking and reading settings.
#pragma once

#include <heed/models/catalog.h>

#include <functional>
#include <optional>

namespace heed::models {

struct Setting {
  SettingInfo info;
  std::string allowed;  // Completes "must be ...".
  // A value's one spelling, so that settings can be compared; nothing if it is not allowed.
  std::function<std::optional<std::string>(const std::string&)> spelling;
  bool shapes_model = false;  // Trained weights mean nothing under another value.
  // What it has no effect without, in words, and whether a model has that.
  std::string needs = {};
  std::function<bool(const Settings&)> has_effect = {};
  // For a setting that is newer than its model: the value that does what the model did without it.
  std::string value_before = {};
};

// The value of a setting that is still to be chosen from the data.
inline constexpr const char* automatic = "auto";

Setting whole_setting(SettingInfo info, Index least, Index most);
Setting positive_setting(SettingInfo info);
Setting non_negative_setting(SettingInfo info);
// At least 0, and below 1.
Setting fraction_setting(SettingInfo info);
Setting choice_setting(SettingInfo info, const std::vector<std::string>& choices);

// "none", or any of `choices` with commas between.
Setting list_setting(SettingInfo info, const std::vector<std::string>& choices);
Setting shaping(Setting setting);
Setting or_automatic(Setting setting);
Setting only_with(const std::string& name, const std::string& value, Setting setting);
Setting only_with(std::string needs, bool (*has_effect)(const Settings&), Setting setting);

// Those of a bundled model.
const std::vector<Setting>& settings_of(const std::string& model);

// A SettingError unless the setting `heads` divides the setting `width`.
void check_heads_divide(const Settings& settings, const std::string& width);

Settings checked_settings(const std::string& model, const std::vector<Setting>& known,
                          const Settings& chosen);

// A change to a part that the model lacks would otherwise pass for an experiment.
void check_changes_count(const std::string& model, const Settings& changes, const Settings& all);

// A saved model's settings, with those that came later. Today's defaults play no part.
Settings stored_settings(const std::vector<Setting>& known, Settings stored);
// Without those that came later and change nothing, so that older checkpoints still match.
Settings without_later_settings(const std::vector<Setting>& known, Settings settings);

// For settings that have been checked.
Index whole(const Settings& settings, const std::string& name);
double real(const Settings& settings, const std::string& name);
// False where there is no such setting.
bool is(const Settings& settings, const std::string& name, const std::string& value);
bool lists(const Settings& settings, const std::string& name, const std::string& choice);

std::string comma_separated(const std::vector<std::string>& names);

// "did you mean 'x'?" for the nearest name, if any is near, or else the whole list.
std::string suggestion(const std::string& typed, const std::vector<std::string>& names);

}  // namespace heed::models
