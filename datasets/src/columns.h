// Which columns of a table, or keys of a JSON object, hold the text and the labels.
#pragma once

#include <heed/datasets/read_texts.h>

#include <string>
#include <vector>

namespace heed::datasets::detail {

struct Columns {
  Index text = 0;
  std::vector<Index> labels = {};  // If there are several, each is a class and holds 0 or 1.
};

// Throws, listing `names`, unless there is one best choice. `where` starts the message.
Columns choose_columns(const std::vector<std::string>& names, const ReadOptions& options,
                       const std::string& where);

// For how many of the two, text and label, `cells` has a name. It tells a header from other rows.
int named_roles(const std::vector<std::string>& cells, const ReadOptions& options);

// Whether the options give every column as a number, so that a table needs no header.
bool are_numbered(const ReadOptions& options);

}  // namespace heed::datasets::detail
