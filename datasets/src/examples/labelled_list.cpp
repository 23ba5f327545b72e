#include "datasets/src/examples/labelled_list.h"

#include <fmt/ranges.h>
#include <heed/core/error.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>
#include <utility>

#include "datasets/src/formats/wrong_task.h"
#include "datasets/src/io/limits.h"
#include "datasets/src/io/strings.h"

namespace heed::datasets::detail {
namespace {

std::string too_many_classes() {
  return fmt::format("over the limit of {} classes; is `label_column` right?", max_classes);
}

// As R, pandas, Excel and SQL write it.
bool is_missing_value(std::string_view cell) {
  return is_blank(cell) || is_one_of(name_key(cell), "na nan null none");
}

// In quotes, the first column of each model's answers: "predicted_label", "predicted2_label".
std::vector<std::string> first_answer_columns(const std::vector<std::string>& names) {
  std::set<std::string> prefixes;
  std::vector<std::string> firsts;
  for (const std::string& name : names) {
    if (is_answer_column(name) && prefixes.insert(name.substr(0, name.find('_'))).second)
      firsts.push_back(excerpt(name));
  }
  return firsts;
}

// The cells may be rounded.
bool is_about(double value, double exact) {
  return std::abs(value - exact) <= 0.01 * std::abs(exact) + 1e-9;
}

// As in [0, 1, 0].
bool are_flags(const std::vector<std::string>& labels) {
  return labels.size() > 2 && std::ranges::all_of(labels, [](const std::string& label) {
           const double number = real_number(trimmed(label)).value_or(-1);
           return number == 0 || number == 1;
         });
}

}  // namespace

void LabelledList::read(const RecordTable& table) {
  begin(table);
  LineStream& lines = table.lines;
  const Format& format = find_format(lines, kind());
  if (format.rows == RowFormat::lines && reads_pairs(options_))
    throw ColumnError("{}: fastText's lines have one text each; `pair_column` needs a table",
                      lines.name());
  if (format.rows != RowFormat::lines) refuse_other_tasks(lines, class_request(options_), kind());
  try {
    format.read(lines, *this);
  } catch (const Error&) {
    if (!options_.labels_are_classes) refuse_other_labels();  // Mending the row would not help.
    throw;
  }
  numbers_.refuse_thousands_separators(*this);
  settle_label_columns();
  if (std::ranges::count(data_.label_sets, std::vector<Index>()) == 0)
    report().unused_answers.clear();
  drop_totals();
}

std::vector<LabelledList> LabelledList::read_all(const RecordFile& file,
                                                 const TextReadOptions& options) {
  std::vector<LabelledList> lists;
  for (const RecordTable& table : file.tables())
    lists.emplace_back(table.lines.name(), options, table.split).read(table);
  return lists;
}

void LabelledList::start(const std::vector<std::string>& names, const Columns& all) {
  Columns columns = all;
  const auto has_answers = [&](Index column) {
    return is_answer_column(column_title(names, column));
  };
  // Single labels have several columns for no other reason.
  falls_back_ =
      all.labels.size() > 1 &&
      (!options_.multi_label || (has_answers(all.labels.back()) && !has_answers(all.labels[0])));
  if (falls_back_) columns.labels.pop_back();
  if (const auto answers = first_answer_columns(names);
      !answers.empty() && std::ranges::none_of(all.labels, has_answers)) {
    report().unused_answers = fmt::to_string(fmt::join(answers, " or "));
    no_label_ += fmt::format("; to take it from {} there, list that last in `label_column`",
                             report().unused_answers);
  }
  std::vector<std::string> titles(columns.labels.size());
  std::ranges::transform(columns.labels, titles.begin(),
                         [&](Index column) { return column_title(names, column); });
  label_columns_ = LabelColumns(std::move(titles));
  if (label_columns_.are_classes()) take_columns_for_classes();
  report().text_column = column_titles(names, columns.texts());
  if (columns.pair >= 0) report().pair_column = column_title(names, columns.pair);
  report().label_column = column_titles(names, columns.labels);
}

void LabelledList::take_columns_for_classes() {
  for (const std::string& column : label_columns_.names())
    class_id(column, {1});  // Even with no row.
}

void LabelledList::add(const Record& record) {
  if (!falls_back_ || record.labels.size() < 2) return add_own(record);
  const auto is_empty = [](const std::string* cell) { return cell == nullptr || is_blank(*cell); };
  Record own = record;
  own.labels.pop_back();
  if (is_empty(record.labels.back()) || !std::ranges::all_of(own.labels, is_empty))
    return add_own(own);
  own.labels = {record.labels.back()};
  add_own(own);
}

void LabelledList::add_own(const Record& record) {
  if (options_.no_labels)
    return add_example(record.text, std::vector<std::string>(), {record.line}, record.pair);
  const bool is_doubted = record.may_be_total && data_.size() > 1 && !options_.exact_labels;
  if (is_doubted && is_sure_total(record)) return skip("total row", {record.line});
  const Index example = data_.size();
  add_example(record.text, labels_in(record), {record.line}, record.pair);
  if (data_.size() > example && label_columns_.names().size() > 1 &&
      !label_columns_.are_classes()) {
    std::vector<std::string> labels;
    for (const Index id : data_.labels_of(example)) labels.push_back(data_.classes[id]);
    label_columns_.weigh(record, std::move(labels));
  }
  if (is_doubted && data_.size() > example) doubted_.emplace_back(example, record.line);
}

bool LabelledList::is_sure_total(const Record& record) const {
  if (record.is_last && is_figure(record.text) && !is_figure(data_.texts.back())) return true;
  if (record.labels.size() > 1) return label_columns_.has_cell_that_is_no_flag(record);
  if (record.labels.empty() || record.labels[0] == nullptr) return false;
  std::string number = plain_number(trimmed(*record.labels[0])).text;
  const std::size_t comma = number.find(',');
  if (record.is_last && comma != number.npos && may_separate_thousands(number, comma)) return true;
  if (!options_.numeric_labels) return false;
  std::ranges::replace(number, ',', '.');
  const std::optional<double> value = real_number(number);
  // A total may have a unit or thousands separators, or be a formula.
  if (!value) return record.is_last && !number.empty();
  if (is_about(*value, sum_)) return true;
  if (!record.is_last) return false;
  const auto [least, most] = std::ranges::minmax(data_.values);
  return is_about(*value, sum_ / static_cast<double>(data_.size())) ||
         std::abs(*value) > 2 * std::max(-least, most);
}

// "total" is a text like others if its label is one like others.
void LabelledList::drop_totals() {
  const std::vector<Index> sizes = doubted_.empty() ? std::vector<Index>() : class_counts(data_);
  const auto is_lone = [&](Index id) {
    return sizes[id] == 1 && std::ranges::count(options_.known_labels, data_.classes[id]) == 0;
  };
  Index dropped = 0;
  for (const auto& [example, line] : doubted_) {
    const Index at = example - dropped;
    if (data_.labels_of(at).empty() || !std::ranges::all_of(data_.labels_of(at), is_lone)) continue;
    data_.texts.erase(data_.texts.begin() + at);
    if (data_.has_pairs()) data_.pairs.erase(data_.pairs.begin() + at);
    if (options_.multi_label) data_.label_sets.erase(data_.label_sets.begin() + at);
    if (!options_.multi_label) data_.labels.erase(data_.labels.begin() + at);
    skip("total row", {line});
    --report().examples;
    ++dropped;
  }
}

Labels LabelledList::labels_in(const Record& record) {
  const std::vector<const std::string*>& cells = record.labels;
  if (record.label_list != nullptr || (cells.size() == 1 && cells[0] != nullptr)) {
    std::vector<std::string> labels;
    if (record.label_list != nullptr) {
      labels = *record.label_list;
    } else if ((options_.multi_label || !(options_.exact_labels || knows_lists_)) &&
               holds_objects(*cells[0])) {
      fail(fmt::format("the label {} holds keys and values; write a label, or a list of labels",
                       excerpt(*cells[0])),
           {record.line});
    } else if (options_.multi_label) {
      labels = labels_in_cell(*cells[0]);
    } else {
      const bool may_list = !options_.exact_labels && !knows_lists_;
      const Labels list = !may_list       ? std::nullopt
                          : has_brackets_ ? bracketed_items(*cells[0])
                                          : written_list(*cells[0]);
      has_brackets_ = has_brackets_ || (list && !list->empty());
      labels = list.value_or(std::vector{*cells[0]});
    }
    has_lists_ = has_lists_ || labels.size() > 1;
    if (options_.multi_label && !options_.exact_labels && are_flags(labels)) {
      fail(fmt::format(
               "the labels {} are a flag for each class; list the classes that apply, or give "
               "each class a column and name them all in `label_column`",
               excerpts(labels)),
           {record.line});
    }
    if (report().format.starts_with("Excel") && labels.size() == 1 && labels[0].starts_with('=') &&
        labels[0].find_first_of("0123456789") != std::string::npos) {
      fail(fmt::format(
               "the label is the formula {}, which has no saved value; open the workbook in a "
               "spreadsheet and save it",
               excerpt(labels[0])),
           {record.line});
    }
    return labels;
  }
  if (std::count(cells.begin(), cells.end(), nullptr) == std::ssize(cells)) return std::nullopt;
  return label_columns_.labels_in(record, *this);
}

void LabelledList::settle_label_columns() {
  const auto flag_sets = options_.no_labels ? std::nullopt : label_columns_.settle(*this);
  if (!flag_sets) return;
  class_ids_.clear();
  data_.classes.clear();
  take_columns_for_classes();
  for (std::size_t row = 0; row < data_.label_sets.size(); ++row) {
    std::set<Index> ids;
    for (const std::string& name : (*flag_sets)[row]) ids.insert(class_id(name, {1}));
    data_.label_sets[row].assign(ids.begin(), ids.end());
  }
}

void LabelledList::add_example(std::string_view text, const Labels& labels, Place place,
                               std::string_view pair) {
  text = trimmed(text);
  if (text.empty()) return skip("no text", place);
  if (reads_pairs(options_) && is_blank(pair)) return skip("no second text", place);
  if (!labels) return skip(no_label_, place);

  std::vector<Index> ids;
  for (const std::string& label : *labels) {
    if (!options_.numeric_labels && !is_blank(label)) ids.push_back(class_id(label, place));
  }
  std::sort(ids.begin(), ids.end());
  ids.erase(std::unique(ids.begin(), ids.end()), ids.end());
  if (options_.no_labels) {
    data_.labels.push_back(class_id("", place));
  } else if (options_.numeric_labels) {
    if (std::ranges::all_of(*labels, is_missing_value)) return skip(no_label_, place);
    if (labels->size() > 1) fail(fmt::format("{} are not one number", excerpts(*labels)), place);
    sum_ += data_.values.emplace_back(numbers_.read(trimmed(labels->front()), *this, place));
  } else if (options_.multi_label) {
    data_.label_sets.push_back(std::move(ids));
  } else if (ids.size() == 1) {
    data_.labels.push_back(ids[0]);
  } else if (ids.empty()) {
    return skip(no_label_, place);
  } else {
    const std::string& column = report().label_column;
    fail(fmt::format("several labels ({}) need `multi_label`{}", excerpts(*labels),
                     column.empty() ? "" : ", or a `label_column` other than " + excerpt(column)),
         place);
  }
  data_.texts.push_back(with_plain_line_ends(text));
  if (reads_pairs(options_)) data_.pairs.push_back(with_plain_line_ends(trimmed(pair)));
  ++report().examples;
}

Index LabelledList::class_id(std::string_view name, Place place) {
  const auto [entry, is_new] = class_ids_.try_emplace(composed(with_plain_line_ends(trimmed(name))),
                                                      std::ssize(data_.classes));
  if (is_new) data_.classes.push_back(entry->first);
  if (std::ssize(data_.classes) > max_classes) fail(too_many_classes(), place);
  return entry->second;
}

LabelCounts LabelledList::label_counts() const {
  const std::vector<Index> sizes = class_counts(data_);
  LabelCounts counts;
  for (const auto& [name, id] : class_ids_) {
    // Without examples it is a total's, unless it is a column.
    if (sizes[id] > 0 || label_columns_.are_classes()) counts[name] = sizes[id];
  }
  return counts;
}

void LabelledList::refuse_other_labels() const {
  detail::refuse_other_labels(label_counts(), report());
}

void LabelledList::rename(
    kernels::FunctionRef<std::vector<std::string>(const std::string&)> names_of) {
  const LabelCounts counts = label_counts();
  std::vector<std::vector<Index>> new_ids;
  class_ids_.clear();
  for (const std::string& old : std::exchange(data_.classes, {})) {
    std::vector<Index>& ids = new_ids.emplace_back();
    if (!counts.contains(old)) continue;
    for (const std::string& name : names_of(old)) ids.push_back(class_id(name, {1}));
  }
  for (Index& label : data_.labels) label = new_ids[label][0];
  for (std::vector<Index>& labels : data_.label_sets) {
    std::set<Index> ids;
    for (const Index label : labels) ids.insert(new_ids[label].begin(), new_ids[label].end());
    labels.assign(ids.begin(), ids.end());
  }
}

void LabelledList::unify_labels(std::vector<LabelledList>& lists) {
  const TextReadOptions& options = lists[0].options_;
  const ReadReport& first = lists[0].report();
  const auto all_counts = [&] {
    LabelCounts all;
    for (const LabelledList& list : lists) {
      for (const auto& [name, count] : list.label_counts()) all[name] += count;
    }
    return all;
  };
  // Folders, fastText's lines and columns of flags name one class each.
  if (!first.label_column.empty() && lists[0].label_columns_.names().size() == 1) {
    if (!options.multi_label) refuse_joined_labels(all_counts(), options.known_labels, first);
    const std::string_view separator =
        !options.multi_label
            ? ""
            : further_separator(all_counts(), options.known_labels,
                                std::ranges::any_of(lists, &LabelledList::has_lists_));
    for (LabelledList& list : lists) {
      if (!separator.empty())
        list.rename([&](const std::string& label) { return joined_labels(label, separator); });
    }
  }
  // The training data decides, so that a test split changes no name.
  LabelCounts counts = lists[0].label_counts();
  for (const auto& [name, count] : all_counts()) counts.try_emplace(name, 0);
  const std::map<std::string, std::string> usual = usual_spellings(counts, options.known_labels);
  for (LabelledList& list : lists) {
    list.rename([&](const std::string& label) {
      if (usual.at(label) != label) list.report().respelled.emplace_back(label, usual.at(label));
      return std::vector{usual.at(label)};
    });
  }
}

TextSplits LabelledList::combine(std::vector<LabelledList> lists) {
  if (!lists[0].options_.exact_labels && !lists[0].options_.no_labels) unify_labels(lists);
  std::set<std::string_view> names;
  for (const LabelledList& list : lists) {
    list.check_not_empty("text", "label");
    names.insert(list.data_.classes.begin(), list.data_.classes.end());
    if (std::ssize(names) > max_classes) {
      throw Error("{}: {}", list.report().name, too_many_classes());
    }
  }
  const std::vector<std::string> classes(names.begin(), names.end());

  TextSplits splits;
  for (LabelledList& list : lists) {
    TextDataset& data = split_of(splits, list.split_) = std::move(list.data_);
    std::vector<Index> sorted_id;
    for (const std::string& name : data.classes) {
      sorted_id.push_back(std::lower_bound(classes.begin(), classes.end(), name) - classes.begin());
    }
    for (Index& label : data.labels) label = sorted_id[label];
    for (std::vector<Index>& labels : data.label_sets) {
      for (Index& label : labels) label = sorted_id[label];
      std::sort(labels.begin(), labels.end());
    }
    splits.read_reports.push_back(std::move(list.report()));
  }
  splits.train.classes = splits.validation.classes = splits.test.classes = classes;
  return splits;
}

}  // namespace heed::datasets::detail
