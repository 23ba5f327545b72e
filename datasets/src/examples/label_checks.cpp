// Labels that are no classes.
#include <algorithm>
#include <cmath>
#include <map>

#include "datasets/src/formats/wrong_task.h"
#include "datasets/src/io/strings.h"

namespace heed::datasets::detail {
namespace {

// So few values serve as classes whatever they mean, as half stars do.
constexpr Index few_values = 10;

// Such as 3.8, $9.99 or 45%.
std::optional<double> quantity_in(std::string label, bool has_decimal_comma) {
  if (label.starts_with('$')) label.erase(0, 1);
  if (label.ends_with('%')) label.pop_back();
  if (has_decimal_comma) std::ranges::replace(label, ',', '.');
  const std::optional<double> value = real_number(label);
  return value && std::isfinite(*value) ? value : std::nullopt;
}

bool is_whole_value(double value) { return value == std::round(value); }

// Whether the values, but for the outermost, cover a stretch of the number line in small steps.
// Codes such as 2.1 and 2.2 leave gaps, or pass over the whole numbers.
bool form_a_scale(std::span<const double> rising) {
  constexpr double widest_step = 0.26;
  const std::size_t outliers = rising.size() / 20;
  const std::span<const double> middle = rising.subspan(outliers, rising.size() - 2 * outliers);
  const auto is_gap = [](double low, double high) { return high - low > widest_step; };
  if (std::ranges::adjacent_find(middle, is_gap) != middle.end()) return false;
  return std::floor(middle.front()) == std::floor(middle.back()) ||
         std::ranges::any_of(rising, is_whole_value) || rising.size() > 200;
}

bool are_quantities(const std::map<double, Index>& counts) {
  if (std::ssize(counts) <= few_values) return false;
  std::vector<double> values;
  Index examples = 0, lone = 0;
  for (const auto& [value, count] : counts) {
    values.push_back(value);
    examples += count;
    lone += count == 1 ? 1 : 0;
  }
  // lone / examples estimates how often a new example would have a label that none has had.
  if (!std::ranges::all_of(values, is_whole_value))
    return 5 * lone > examples || form_a_scale(values);
  // Classes are often numbered, but then with few gaps.
  const auto distinct = static_cast<double>(values.size());
  return distinct >= 50 && 2 * lone > examples && values.back() - values.front() > 2 * distinct;
}

// A tag, or a list of them in any punctuation.
std::vector<std::string> tags_in(std::string_view label) {
  std::vector<std::string> tags = split_at(label, " ,'\"[]");
  std::erase(tags, "");
  return std::ranges::all_of(tags, is_span_tag) ? tags : std::vector<std::string>();
}

bool are_span_tags(const std::map<std::string, Index>& counts) {
  bool has_outside = false, has_inside = false;
  for (const auto& [label, count] : counts) {
    const std::vector<std::string> tags = tags_in(label);
    if (tags.empty()) return false;
    for (const std::string& tag : tags) (tag == "O" ? has_outside : has_inside) = true;
  }
  return has_outside && has_inside;
}

void refuse_quantities(const std::map<std::string, Index>& counts, const ReadReport& source,
                       std::string_view remedy) {
  std::map<double, Index> values;
  Index numbers = 0, others = 0;
  for (const auto& [label, count] : counts) {
    // Elsewhere than between semicolons, "0,4" is more likely two labels.
    const auto value = quantity_in(label, source.format.starts_with("semicolon"));
    if (value) values[*value] += count;
    ++(value ? numbers : others);
  }
  // A few other labels, such as NA, stand for missing numbers.
  if (others > std::max<Index>(1, numbers / 20) || !are_quantities(values)) return;
  throw WrongTask(
      "{}: the column {} holds {} different numbers from {} to {}, which is data for regression; "
      "to predict the numbers, set `task` to regress; or {}",
      source.name, excerpt(source.label_column), values.size(), values.begin()->first,
      values.rbegin()->first, remedy);
}

}  // namespace

void refuse_other_labels(const std::map<std::string, Index>& counts, const ReadReport& source) {
  if (source.label_column.empty()) return;  // Folders and fastText's lines name classes.
  if (are_span_tags(counts)) {
    refuse_tagging(source.name, fmt::format("the column {} holds the tags of tokens",
                                            excerpt(source.label_column)));
  }
  refuse_quantities(counts, source,
                    "choose another column with `label_column`; or "
                    "put a letter before each if they are the codes of classes");
}

void refuse_other_targets(const std::vector<std::string>& targets, const ReadReport& source) {
  // Under any other name, numbers may be what a translator is to write, as of "two and a half".
  if (!is_one_of(name_key(source.label_column), "label score rating")) return;
  std::map<std::string, Index> counts;
  for (const std::string& target : targets) ++counts[target];
  refuse_quantities(counts, source, "to have them written as text, name the column with `target`");
}

}  // namespace heed::datasets::detail
