// Which columns of a table, or keys of a JSON object, hold the text and the labels. Of a pair, the
// source counts as the text and the target as the label.
#pragma once

#include <heed/datasets/read_pairs.h>
#include <heed/datasets/read_texts.h>

#include <array>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/kernels/function_ref.h"

namespace heed::datasets::detail {

enum class DataKind { labelled, pairs, unlabelled };

struct Columns {
  Index text = 0;
  std::vector<Index> labels = {};     // If there are several, each is a class and holds 0 or 1.
  bool are_by_order = false;          // No name said which is which.
  Index pair = -1;                    // Of the second text of a pair of texts.
  std::vector<Index> more_text = {};  // Their cells follow that of `text`, in one text.

  // `text`, and then `more_text`.
  std::vector<Index> texts() const;
};

// What a column is for.
struct ColumnRole {
  std::string_view name;
  std::string_view option;  // By which a user chooses it.
  // The keys of its usual names, the best first. Those in one string are equally good.
  std::array<std::string_view, 3> usual;
  bool joins = false;  // A request may list several columns, as in "Subject,Body".
};

// The two roles, and the name or number that the user gave for each, if any.
struct ColumnRequest {
  ColumnRole text_role;
  ColumnRole label_role;
  std::string text = {};
  std::string label = {};
  // For pairs of texts: the second text's name or number, which is empty for its usual names.
  std::optional<std::string> pair = {};
};

// As `predict` writes them, such as predicted_label.
bool is_answer_column(std::string_view name);
bool reads_pairs(const TextReadOptions& options);
// For pairs without labels, the second text also takes the labels' role.
ColumnRequest class_request(const TextReadOptions& options);
ColumnRequest pair_request(const PairReadOptions& options);

// The columns that answer a request equally well. An empty one asks for the usual names. A list's
// first column stands for it, if all are there.
std::vector<Index> candidate_columns(const std::vector<std::string>& names, const ColumnRole& role,
                                     std::string_view request);

// Whether the request, or any item of its list, asks for one of `names`.
bool asks_for_any(const std::vector<std::string>& names, const ColumnRole& role,
                  std::string_view request);
// Whether it is a number or a list of numbers, which any table would answer.
bool is_numbers(std::string_view request);

// Why the candidates `found` are not one column, and what the columns are.
std::string column_problem(const std::vector<std::string>& names, const std::vector<Index>& found,
                           const ColumnRole& role, std::string_view request);

// These throw, listing `names`, unless there is one best choice. `where` starts the message.
Index choose_column(const std::vector<std::string>& names, const ColumnRole& role,
                    std::string_view request, const std::string& where);
Columns choose_text_columns(const std::vector<std::string>& names, const ColumnRole& role,
                            std::string_view request, const std::string& where);
Columns choose_columns(const std::vector<std::string>& names, const TextReadOptions& options,
                       const std::string& where);
// By their names; or else, where only two are language codes or are `in_use`, by their order.
Columns choose_pair_columns(const std::vector<std::string>& names, const std::vector<Index>& in_use,
                            const ColumnRequest& request, const std::string& where);

// Of ISO 639-1, such as "de".
bool is_language_code(std::string_view name);

// For how many of the two, text and label, `cells` has a name. It tells a header from other rows.
int named_roles(const std::vector<std::string>& cells, const ColumnRequest& request);

// A column's name for a report, or its number if it has none.
std::string column_title(const std::vector<std::string>& names, Index column);
// Those of several columns, as a list that asks for them again.
std::string column_titles(const std::vector<std::string>& names, const std::vector<Index>& columns);

// A row's text. `cell(column)` is null where the row lacks it. Of several cells, those that are not
// blank are joined by a blank line, in `buffer`.
std::string_view text_of(const Columns& columns,
                         kernels::FunctionRef<const std::string*(Index)> cell, std::string& buffer);

// Whether the options give every column as a number, so that a table needs no header.
bool are_numbered(const TextReadOptions& options);

}  // namespace heed::datasets::detail
