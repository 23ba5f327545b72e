#pragma once

#include <heed/datasets/read_texts.h>

#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "datasets/src/examples/label_columns.h"
#include "datasets/src/examples/label_lists.h"
#include "datasets/src/examples/number_labels.h"
#include "datasets/src/formats/records.h"
#include "datasets/src/io/file_names.h"

namespace heed::datasets::detail {

// A record's labels. Nothing is not the same as none, which is a fine answer with multi-label.
using Labels = std::optional<std::vector<std::string>>;

// The examples of one source. Every format ends here, so that all are cleaned and counted alike.
class LabelledList : public RecordSink {
 public:
  LabelledList(const std::string& name, const TextReadOptions& options, Split split = Split::train)
      : RecordSink(name), options_(options), split_(split) {}

  void read(const RecordTable& table);
  // A list for each of its tables.
  static std::vector<LabelledList> read_all(const RecordFile& file, const TextReadOptions& options);
  // Adds an example, or counts why the record gives none.
  void add_example(std::string_view text, const Labels& labels, Place place,
                   std::string_view pair = {});
  // Throws WrongTask if the labels so far are no classes.
  void refuse_other_labels() const;

  // Gives each list's examples to its split, under one sorted set of classes. An empty list is an
  // error.
  static TextSplits combine(std::vector<LabelledList> lists);

 private:
  DataKind kind() const override { return DataKind::labelled; }
  bool takes_rows_as_given() const override { return options_.exact_labels; }
  Columns choose(const std::vector<std::string>& names, const std::string& where) override {
    return choose_columns(names, options_, where);
  }
  TableLayout find_layout(LineStream& lines) override { return find_table_layout(lines, options_); }
  void start(const std::vector<std::string>& names, const Columns& columns) override;
  void add(const Record& record) override;

  void add_own(const Record& record);  // Without a column to fall back on.
  bool is_sure_total(const Record& record) const;
  void drop_totals();
  Labels labels_in(const Record& record);
  void take_columns_for_classes();
  void settle_label_columns();
  // The examples of each label.
  LabelCounts label_counts() const;
  // Puts `names_of(label)` in place of each label.
  void rename(kernels::FunctionRef<std::vector<std::string>(const std::string&)> names_of);
  // Divides or refuses joined labels, and merges spellings.
  static void unify_labels(std::vector<LabelledList>& lists);
  Index class_id(std::string_view name, Place place);

  const TextReadOptions& options_;
  LabelColumns label_columns_;
  bool falls_back_ = false;  // A last column, of answers, is for rows that leave the others empty.
  std::string no_label_ = "no label";  // Why such a row is skipped.
  NumberLabels numbers_;
  double sum_ = 0;  // Of the values so far.
  Split split_;
  bool knows_lists_ = std::ranges::any_of(options_.known_labels, [](const std::string& label) {
    return bracketed_items(label).has_value();
  });                          // The model took lists for labels.
  bool has_brackets_ = false;  // Some cell could only be a list, so others in brackets are too.
  bool has_lists_ = false;     // Some record had several labels.
  std::vector<std::pair<Index, Index>>
      doubted_;       // The examples that may be totals, and their lines.
  TextDataset data_;  // Its classes are in order of appearance.
  std::unordered_map<std::string, Index> class_ids_;
};

}  // namespace heed::datasets::detail
