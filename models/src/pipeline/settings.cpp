#include "models/src/pipeline/settings.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <utility>

#include "models/src/pipeline/edit_distance.h"

namespace heed::models {
namespace {

template <class T>
std::optional<T> parse_number(const std::string& text) {
  T value{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc() || end != text.data() + text.size() || !std::isfinite(value)) return {};
  return value;
}

// A saved model's config may have been edited to say "auto".
template <class T>
T number_in(const Settings& settings, const std::string& name) {
  if (const auto number = parse_number<T>(settings.at(name))) return *number;
  throw Error("{} must be a number by now, not '{}'", name, settings.at(name));
}

using Spelling = std::optional<std::string>;

Setting real_setting(SettingInfo info, const char* allowed, bool (*in_range)(double)) {
  return {std::move(info), allowed, [in_range](const std::string& text) {
            const auto value = parse_number<double>(text);
            return value && in_range(*value) ? fmt::format("{}", *value) : Spelling();
          }};
}

std::vector<std::string> split_at_commas(const std::string& text) {
  std::vector<std::string> items(1);
  for (const char letter : text) {
    if (letter == ',') items.emplace_back();
    if (letter != ',' && letter != ' ') items.back() += letter;
  }
  return items;
}

std::string in_lower_case(std::string text) {
  for (char& letter : text)
    letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  return text;
}

}  // namespace

std::string comma_separated(const std::vector<std::string>& names) {
  std::string text;
  for (const std::string& name : names) text += (text.empty() ? "" : ", ") + name;
  return text;
}

Setting whole_setting(SettingInfo info, Index least, Index most) {
  return {std::move(info), fmt::format("a whole number from {} to {}", least, most),
          [=](const std::string& text) {
            const auto value = parse_number<Index>(text);
            return value && *value >= least && *value <= most ? std::to_string(*value) : Spelling();
          }};
}

Setting positive_setting(SettingInfo info) {
  return real_setting(std::move(info), "a number above 0, such as 0.5 or 1e-3",
                      [](double x) { return x > 0; });
}

Setting non_negative_setting(SettingInfo info) {
  return real_setting(std::move(info), "a number of at least 0, such as 0.5",
                      [](double x) { return x >= 0; });
}

Setting fraction_setting(SettingInfo info) {
  return real_setting(std::move(info), "at least 0 and below 1, such as 0.5",
                      [](double x) { return x >= 0 && x < 1; });
}

Setting choice_setting(SettingInfo info, const std::vector<std::string>& choices) {
  info.description += ": " + comma_separated(choices);
  return {std::move(info), "one of " + comma_separated(choices),
          [choices](const std::string& text) {
            return std::ranges::count(choices, text) > 0 ? text : Spelling();
          }};
}

Setting list_setting(SettingInfo info, const std::vector<std::string>& choices) {
  info.description += ", any of: " + comma_separated(choices);
  return {std::move(info),
          "none, or a list such as " + choices[0] + "," + choices[1] + " from " +
              comma_separated(choices),
          [choices](const std::string& text) -> Spelling {
            if (text == "none") return text;
            std::vector<std::string> items = split_at_commas(text);
            std::string in_order;
            for (const std::string& choice : choices) {
              if (std::erase(items, choice) > 0) in_order += (in_order.empty() ? "" : ",") + choice;
            }
            return items.empty() ? in_order : Spelling();
          }};
}

Setting shaping(Setting setting) {
  setting.shapes_model = true;
  return setting;
}

Setting or_automatic(Setting setting) {
  setting.allowed += ", or auto";
  setting.spelling = [spelling = setting.spelling](const std::string& text) {
    return text == automatic ? text : spelling(text);
  };
  return setting;
}

Setting only_with(const std::string& name, const std::string& value, Setting setting) {
  setting.needs = name + "=" + value;
  setting.has_effect = [=](const Settings& settings) { return is(settings, name, value); };
  return setting;
}

Setting only_with(std::string needs, bool (*has_effect)(const Settings&), Setting setting) {
  setting.needs = std::move(needs);
  setting.has_effect = has_effect;
  return setting;
}

Settings checked_settings(const std::string& model, const std::vector<Setting>& known,
                          const Settings& chosen) {
  Settings settings;
  std::vector<std::string> names;
  for (const Setting& setting : known) {
    const std::string& name = setting.info.name;
    const std::string& value = chosen.contains(name) ? chosen.at(name) : setting.info.default_value;
    const Spelling spelling = setting.spelling(value);
    if (!spelling) throw SettingError("{} must be {}, not '{}'", name, setting.allowed, value);
    settings[name] = *spelling;
    names.push_back(name);
  }
  for (const auto& [name, value] : chosen) {
    if (!settings.contains(name))
      throw SettingError("{} has no setting '{}'; {}", model, name, suggestion(name, names));
  }
  return settings;
}

void check_changes_count(const std::string& model, const Settings& changes, const Settings& all) {
  for (const Setting& setting : settings_of(model)) {
    const std::string& name = setting.info.name;
    if (changes.contains(name) && all.at(name) != setting.spelling(setting.info.default_value) &&
        setting.has_effect && !setting.has_effect(all))
      throw SettingError("{} has no effect on {} without {}", name, model, setting.needs);
  }
}

Settings stored_settings(const std::vector<Setting>& known, Settings stored) {
  for (const Setting& setting : known) {
    if (stored.emplace(setting.info.name, setting.value_before).second &&
        setting.value_before.empty())
      throw Error("it lacks the setting {}", setting.info.name);
  }
  return stored;
}

Settings without_later_settings(const std::vector<Setting>& known, Settings settings) {
  for (const Setting& setting : known) {
    if (is(settings, setting.info.name, setting.value_before)) settings.erase(setting.info.name);
  }
  return settings;
}

void check_heads_divide(const Settings& settings, const std::string& width) {
  if (whole(settings, width) % whole(settings, "heads") == 0) return;
  throw SettingError("heads={} does not divide {}={}", settings.at("heads"), width,
                     settings.at(width));
}

Index whole(const Settings& settings, const std::string& name) {
  return number_in<Index>(settings, name);
}

double real(const Settings& settings, const std::string& name) {
  return number_in<double>(settings, name);
}

bool is(const Settings& settings, const std::string& name, const std::string& value) {
  return settings.contains(name) && settings.at(name) == value;
}

bool lists(const Settings& settings, const std::string& name, const std::string& choice) {
  return std::ranges::count(split_at_commas(settings.at(name)), choice) > 0;
}

std::string suggestion(const std::string& typed, const std::vector<std::string>& names) {
  // A part of a name, such as "bigru" or "vocab", is as near as one slip.
  const auto distance = [&](const std::string& name) {
    const bool is_part = typed.size() >= 3 && name.find(typed) != std::string::npos;
    return is_part ? 1 : edit_distance(in_lower_case(typed), in_lower_case(name));
  };
  const auto nearest = std::min_element(
      names.begin(), names.end(), [&](auto& a, auto& b) { return distance(a) < distance(b); });
  if (distance(*nearest) <= std::max<Index>(2, std::ssize(*nearest) / 3)) {
    return fmt::format("did you mean '{}'?", *nearest);
  }
  return "the choices are " + comma_separated(names);
}

}  // namespace heed::models
