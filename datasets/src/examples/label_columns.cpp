#include "datasets/src/examples/label_columns.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "datasets/src/io/strings.h"

namespace heed::datasets::detail {
namespace {

std::optional<bool> truth_of(std::string_view cell) {
  cell = trimmed(cell);
  if (const std::optional<double> number = real_number(cell)) {
    return *number == 0 || *number == 1 ? std::optional(*number == 1) : std::nullopt;
  }
  if (cell.empty() || is_one_of(name_key(cell), "false no f n")) return false;
  if (is_one_of(name_key(cell), "true yes t y x")) return true;
  return std::nullopt;
}

std::string not_a_flag(const std::string& column, const std::string& cell) {
  return fmt::format("the label column {} holds {}, not 0 or 1", excerpt(column), excerpt(cell));
}

// As in "Labels, Labels" or "tag1, tag2".
bool are_numbered_alike(const std::vector<std::string>& names) {
  std::set<std::string> stems;
  for (const std::string& name : names)
    stems.insert(name.substr(0, name.find_last_not_of("0123456789._ ") + 1));
  return stems.size() == 1;
}

}  // namespace

LabelColumns::LabelColumns(std::vector<std::string> names) : names_(std::move(names)) {
  if (names_.size() < 2) return;
  if (names_[0] == names_[1]) hold_ = Cells::labels;
  if (!are_numbered_alike(names_)) hold_ = Cells::flags;
}

std::vector<std::string> LabelColumns::labels_in(const Record& record, const ReadLog& log) const {
  std::vector<std::string> labels;
  for (std::size_t i = 0; i < record.labels.size(); ++i) {
    const std::string* const cell = record.labels[i];
    if (cell == nullptr || is_blank(*cell)) continue;
    const std::optional<bool> is_set = truth_of(*cell);
    if (hold_ != Cells::flags) {
      labels.push_back(*cell);
    } else if (!is_set) {
      log.fail(not_a_flag(names_[i], *cell) +
                   "; columns of labels must be named alike, as tag1 and tag2 are",
               {record.line});
    } else if (*is_set) {
      labels.push_back(names_[i]);
    }
  }
  return labels;
}

bool LabelColumns::has_cell_that_is_no_flag(const Record& record) const {
  return hold_ != Cells::labels && std::ranges::any_of(record.labels, [](const std::string* cell) {
           return cell != nullptr && !truth_of(*cell);
         });
}

void LabelColumns::weigh(const Record& record, std::vector<std::string> labels) {
  ++rows_;
  const bool is_answer = record.labels.size() < 2;  // That names its classes.
  std::vector<std::string> set_columns;
  Index cells = 0;
  for (std::size_t i = 0; !is_answer && i < record.labels.size(); ++i) {
    const std::string* const cell = record.labels[i];
    if (cell == nullptr || is_blank(*cell)) continue;
    ++cells;
    const std::optional<bool> is_set = truth_of(*cell);
    ++(is_set ? flags_ : others_);
    if (is_set.value_or(false)) set_columns.push_back(names_[i]);
    if (is_set || hold_ == Cells::labels) continue;
    hold_ = Cells::labels;
    first_other_ = not_a_flag(names_[i], *cell);
    first_other_line_ = record.line;
  }
  if (cells > std::ssize(labels)) ++repeating_rows_;
  if (hold_ == Cells::unknown) flag_sets_.push_back(std::move(is_answer ? labels : set_columns));
}

std::optional<LabelColumns::LabelSets> LabelColumns::settle(const ReadLog& log) {
  if (names_.size() < 2) return std::nullopt;
  if (hold_ == Cells::unknown) {
    hold_ = Cells::flags;
    return std::move(flag_sets_);
  }
  if (first_other_line_ > 0 && (flags_ > 9 * others_ || 10 * repeating_rows_ > rows_)) {
    log.fail(
        first_other_ + "; give each column flags alone, or each cell a different label or nothing",
        {first_other_line_});
  }
  return std::nullopt;
}

}  // namespace heed::datasets::detail
