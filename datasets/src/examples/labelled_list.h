#pragma once

#include <heed/datasets/read_texts.h>

#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "datasets/src/formats/read_log.h"
#include "datasets/src/io/file_names.h"

namespace heed::datasets::detail {

// A record's labels. Nothing is not the same as none, which is a fine answer with multi-label.
using Labels = std::optional<std::vector<std::string>>;

// The examples of one source. Every format ends here, so that all are cleaned and counted alike.
class ExampleList : public SourceTally {
 public:
  ExampleList(const std::string& name, const TextReadOptions& options, Split split = Split::train);

  // Adds an example, or counts why the record gives none.
  void add(std::string_view text, const Labels& labels, Place place);
  // Makes a class even if no example has it.
  Index class_id(std::string_view name, Place place);
  // Throws WrongTask if the labels so far are no classes.
  void refuse_other_labels() const;

  // Gives each list's examples to its split, under one sorted set of classes. An empty list is an
  // error.
  static TextSplits combine(std::vector<ExampleList> lists);

 private:
  double number_in(std::string_view label, Place place);

  bool multi_label_;
  bool numeric_labels_;
  char decimal_separator_ = 0;  // Of the numbers so far, once one has had any.
  Split split_;
  TextDataset data_;  // Its classes are in order of appearance.
  std::unordered_map<std::string, Index> class_ids_;
};

}  // namespace heed::datasets::detail
