// Tables of which only the texts are wanted, and how to tell them from plain lines.
#pragma once

#include "datasets/src/formats/delimited/header.h"

namespace heed::datasets::detail {

struct TextColumnRequest {
  ColumnRequest columns;       // Its labels' names only help to know a header.
  std::string preferred = {};  // Outranks the usual names, where `columns.text` is empty.
  bool no_header = false;
};

// The columns that answer the request equally well.
std::vector<Index> text_candidates(const std::vector<std::string>& names,
                                   const TextColumnRequest& request);
// Throws, listing `names`, unless there is one. `where` starts the message.
Index choose_text_column(const std::vector<std::string>& names, const TextColumnRequest& request,
                         const std::string& where);

enum class LayoutGuess { lines, table, unclear };

// By the lines that have come, of which the first is not blank.
LayoutGuess guess_layout(LineStream& lines, const TextColumnRequest& request);

// Where the column is a number and the first row could be either, `is_header_guessed` is set.
TableLayout find_text_layout(LineStream& lines, const TextColumnRequest& request);

}  // namespace heed::datasets::detail
