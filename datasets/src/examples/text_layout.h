// Which files of a folder or an archive are the data, judged by their paths alone.
#pragma once

#include <string>
#include <vector>

#include "datasets/src/io/file_names.h"

namespace heed::datasets::detail {

// A table, or a folder of class folders.
struct Source {
  std::string path = {};                      // A folder's ends in '/', or is empty for the top.
  std::vector<std::string> class_files = {};  // None for a table.
  Split split = Split::train;

  bool is_table() const { return class_files.empty(); }
};

// Throws if the sorted `paths` are those inside a spreadsheet's file.
void refuse_workbook(const std::vector<std::string>& paths, const std::string& name);

// At least one source, and at most one for each split, in the order train, validation, test.
// `paths` is sorted. `name` starts an error's message.
std::vector<Source> find_sources(const std::vector<std::string>& paths, const std::string& name);

// Why a file that no source has was left out.
std::string_view reason_unused(std::string_view path, const Source& nearest);

}  // namespace heed::datasets::detail
