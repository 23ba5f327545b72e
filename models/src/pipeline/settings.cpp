#include "models/src/pipeline/settings.h"

#include <fmt/ranges.h>

#include <charconv>
#include <cmath>
#include <set>

namespace heed::models {
namespace {

template <class T, class InRange>
Allowed<T> numbers_where(std::string words, InRange in_range) {
  return {std::move(words),
          [in_range](const std::string& text) -> std::optional<T> {
            T value{};
            const auto [end, error] =
                std::from_chars(text.data(), text.data() + text.size(), value);
            if (error != std::errc() || end != text.data() + text.size()) return {};
            return std::isfinite(value) && in_range(value) ? std::optional(value) : std::nullopt;
          },
          [](const T& value) { return fmt::format("{}", value); }};
}

std::set<std::string> split_at_commas(const std::string& text) {
  std::vector<std::string> items(1);
  for (const char letter : text) {
    if (letter == ',') items.emplace_back();
    if (letter != ',' && letter != ' ') items.back() += letter;
  }
  return {items.begin(), items.end()};
}

}  // namespace

std::string in_lower_case(std::string text) {
  for (char& letter : text) letter = static_cast<char>(std::tolower(letter & 0xff));
  return text;
}

Allowed<Index> integers(Index least, Index most) {
  return numbers_where<Index>(fmt::format("a whole number from {} to {}", least, most),
                              [=](Index x) { return x >= least && x <= most; });
}

Allowed<double> positive_numbers() {
  return numbers_where<double>("a number above 0, such as 0.5 or 1e-3",
                               [](double x) { return x > 0; });
}

Allowed<double> non_negative_numbers() {
  return numbers_where<double>("a number of at least 0, such as 0.5",
                               [](double x) { return x >= 0; });
}

Allowed<double> fractions() {
  return numbers_where<double>("at least 0 and below 1, such as 0.5",
                               [](double x) { return x >= 0 && x < 1; });
}

Allowed<bool> off_or_on() { return one_of<bool>({{"off", false}, {"on", true}}); }

Allowed<std::string> names_of(std::string what) {
  return {std::move(what),
          [](const std::string& text) { return text.empty() ? std::nullopt : std::optional(text); },
          [](const std::string& text) { return text; }};
}

Setting& Setting::was(std::string old_value) {
  value_before = std::move(old_value);
  return *this;
}

Setting& SettingList::add_switches(std::string name,
                                   const std::vector<std::pair<std::string, bool*>>& switches,
                                   const std::string& about) {
  std::vector<std::string> all, on;
  for (const auto& [choice, is_on] : switches) {
    all.push_back(choice);
    if (*is_on) on.push_back(choice);
  }
  return emplace_back(Setting{
      std::move(name), about + ", any of: " + detail::listed(all),
      fmt::format("none, or a list such as {},{} from {}", all[0], all[1], detail::listed(all)),
      on.empty() ? "none" : fmt::format("{}", fmt::join(on, ",")), false, switches[0].second,
      [switches](const std::string& text) {
        std::set<std::string> items = split_at_commas(text);
        for (const auto& [choice, is_on] : switches) *is_on = items.erase(choice) > 0;
        return items.empty() || text == "none";
      }});
}

std::string suggestion(const std::string& typed, const std::vector<std::string>& names) {
  // A part of a name, such as "bigru" or "vocab", is as near as one slip.
  const auto distance = [&](const std::string& name) {
    const bool is_part = typed.size() >= 3 && name.find(typed) != std::string::npos;
    return is_part ? 1 : edit_distance(in_lower_case(typed), in_lower_case(name));
  };
  const std::string nearest = std::ranges::min(names, {}, distance);
  if (distance(nearest) <= std::max<Index>(2, std::ssize(nearest) / 3))
    return fmt::format("did you mean '{}'?", nearest);
  for (const std::string& name : names) {  // As "regression" is a longer form of "regress".
    if (name.size() >= 3 && typed.starts_with(name)) return fmt::format("did you mean '{}'?", name);
  }
  return "the choices are " + detail::listed(names);
}

}  // namespace heed::models
