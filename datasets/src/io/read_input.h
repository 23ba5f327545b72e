#pragma once

#include "datasets/src/io/file_stream.h"
#include "datasets/src/io/file_tree.h"

namespace heed::datasets::detail {

// Opens data that is to be held in memory. A folder or an archive goes to `on_tree(tree)`, and
// anything else to `on_file(inflated bytes, the most that they may be)`.
template <class OnTree, class OnFile>
auto read_input(const std::filesystem::path& given, const OnTree& on_tree, const OnFile& on_file) {
  const std::filesystem::path path = lone_archive_or(given);
  const Index max_bytes = unpacked_limit(path);
  FileStream file(path);
  InflatedStream bytes(file, max_bytes);
  if (is_tree(path, bytes)) return on_tree(FileTree(path, max_bytes));
  if (can_read_twice(path)) {
    FileStream again(path);
    check_gzip(again, max_bytes);
  }
  return on_file(bytes, max_bytes);
}

}  // namespace heed::datasets::detail
