// Binding an architecture's typed fields to the names and strings that users and files have:
//
//     list.add_shape("hidden", hidden, integers(1, 4096), "units in each direction");
#pragma once

#include <heed/models/catalog.h>
#include <heed/models/detail/format.h>

#include <algorithm>
#include <functional>
#include <optional>

#include "models/src/pipeline/lists.h"

namespace heed::models {

// A setting that may say "auto". It is then empty until the data has been seen.
template <class T>
using Auto = std::optional<T>;

// The values that a setting may take.
template <class T>
struct Allowed {
  std::string words;  // Completes "must be ...".
  std::function<std::optional<T>(const std::string&)> parse;
  // Each value has one spelling, so that settings can be compared.
  std::function<std::string(const T&)> spell;
  std::string choices = {};  // To follow the description.
};

Allowed<Index> integers(Index least, Index most);
Allowed<double> positive_numbers();
Allowed<double> non_negative_numbers();
// At least 0, and below 1.
Allowed<double> fractions();
Allowed<bool> off_or_on();
// Any text that is not empty.
Allowed<std::string> names_of(std::string what);

template <class T>
Allowed<T> one_of(const std::vector<std::pair<std::string, T>>& choices) {
  using Choice = std::pair<std::string, T>;
  const std::vector<std::string> names = mapped(choices, &Choice::first);
  return {"one of " + detail::listed(names),
          [choices](const std::string& text) {
            const auto found = std::ranges::find(choices, text, &Choice::first);
            return found == choices.end() ? std::nullopt : std::optional(found->second);
          },
          [choices](const T& value) {
            return std::ranges::find(choices, value, &Choice::second)->first;
          },
          ": " + detail::listed(names)};
}

struct Setting {
  // From what can change least in a trained model to what can change most.
  enum class Role { shape, preparation, training, decoding };

  // Trained weights mean nothing under another value.
  Setting& shapes_model() { return with(Role::shape); }
  // It is used up before the first step, so fine-tuning cannot change it.
  Setting& prepares_model() { return with(Role::preparation); }
  // Training does not depend on it, so a run may resume with another value.
  Setting& only_decodes() { return with(Role::decoding); }
  // It has no effect unless `holds`, which `condition` puts in words.
  Setting& only_with(std::string condition, bool holds) {
    if (!holds) unmet_condition = std::move(condition);
    return *this;
  }

  // For a setting that is newer than its model: the value that does what the model did without it.
  Setting& was(std::string old_value);
  Setting& with(Role its_role) {
    role = its_role;
    return *this;
  }

  std::string name, description, allowed;
  std::string value;  // When it was declared.
  bool is_auto;
  const void* field;
  std::function<bool(const std::string&)> assign;  // False if that value is not allowed.
  Role role = Role::training;
  std::string unmet_condition = {};
  std::string value_before = {};
};

// The reference that `add` returns lasts until the next call.
struct SettingList : std::vector<Setting> {
  template <class T>
  Setting& add(std::string name, T& field, const Allowed<T>& allowed, const std::string& about) {
    return emplace_back(Setting{std::move(name), about + allowed.choices, allowed.words,
                                allowed.spell(field), false, &field,
                                [&field, parse = allowed.parse](const std::string& text) {
                                  const std::optional<T> value = parse(text);
                                  if (value) field = *value;
                                  return value.has_value();
                                }});
  }

  template <class T>
  Setting& add(std::string name, Auto<T>& field, const Allowed<T>& allowed,
               const std::string& about) {
    return emplace_back(Setting{std::move(name), about + allowed.choices,
                                allowed.words + ", or auto", field ? allowed.spell(*field) : "auto",
                                !field, &field,
                                [&field, parse = allowed.parse](const std::string& text) {
                                  field = parse(text);
                                  return field || text == "auto";
                                }});
  }

  // One that `shapes_model`.
  template <class Field, class T>
  Setting& add_shape(std::string name, Field& field, const Allowed<T>& allowed,
                     const std::string& about) {
    return add(std::move(name), field, allowed, about).shapes_model();
  }

  // "none", or any of the switches' names with commas between.
  Setting& add_switches(std::string name,
                        const std::vector<std::pair<std::string, bool*>>& switches,
                        const std::string& about);
};

// Only its ASCII letters.
std::string in_lower_case(std::string text);

// "did you mean 'x'?" for the nearest name, if any is near, or else the whole list.
std::string suggestion(const std::string& typed, const std::vector<std::string>& names);

}  // namespace heed::models
