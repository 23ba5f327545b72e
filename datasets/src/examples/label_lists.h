// Several labels in one cell, and several spellings of one label.
#pragma once

#include <heed/datasets/text_dataset.h>

#include <map>
#include <optional>

namespace heed::datasets::detail {

using LabelCounts = std::map<std::string, Index>;  // The examples of each label.

// Whether the cell is a dictionary or a list of them, whose items would be no labels.
bool holds_objects(std::string_view cell);

// The items of a list, set or tuple as Python, NumPy, JSON, R, Spark or SQL writes it.
std::optional<std::vector<std::string>> bracketed_items(std::string_view cell);
// The same where the cell can be nothing else, unlike "[deleted]".
std::optional<std::vector<std::string>> written_list(std::string_view cell);
// The items in brackets, or else what commas, semicolons and | divide.
std::vector<std::string> labels_in_cell(std::string_view cell);

// Other separators also occur inside labels, as in "C#" and "very good", so all the labels decide.
// One that stands in a `known` label is never taken for a separator.

// For multi-label data: the one that still joins labels, or none. `has_lists` says that some have
// been divided already.
std::string_view further_separator(const LabelCounts& counts, const std::vector<std::string>& known,
                                   bool has_lists);
// What `separator` joins in `label`, or else the label itself.
std::vector<std::string> joined_labels(std::string_view label, std::string_view separator);
// For data with one label a text: throws if many labels are others, joined.
void refuse_joined_labels(const LabelCounts& counts, const std::vector<std::string>& known,
                          const ReadReport& source);

// For each label, the name of its class: a `known` spelling of it, or else the commonest.
std::map<std::string, std::string> usual_spellings(const LabelCounts& counts,
                                                   const std::vector<std::string>& known);

}  // namespace heed::datasets::detail
