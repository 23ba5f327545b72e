// Which files of a folder or an archive are the data, judged by their paths alone.
#pragma once

#include <string>
#include <vector>

#include "datasets/src/example_list.h"

namespace heed::datasets::detail {

// A table, or a folder of class folders.
struct Source {
  std::string path = {};                      // A folder's ends in '/', or is empty for the top.
  std::vector<std::string> class_files = {};  // None for a table.
  Split split = &TextSplits::train;

  bool is_table() const { return class_files.empty(); }
};

// At least one source, and at most one for each split, in the order train, validation, test.
// `paths` is sorted. `name` starts an error's message.
std::vector<Source> find_sources(const std::vector<std::string>& paths, const std::string& name);

// Why a file that no source has was left out.
std::string_view reason_unused(std::string_view path, const Source& nearest);

// Whether a file is a README, a licence or the like.
bool is_note(std::string_view path);

}  // namespace heed::datasets::detail
