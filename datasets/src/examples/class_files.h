// Texts that are a file each, in a folder for each class.
#pragma once

#include <optional>

#include "datasets/src/io/file_tree.h"

namespace heed::datasets::detail {

struct ClassFile {
  Index group = 0;  // The caller's, such as a split.
  std::string label = {};
  std::string path = {};
  std::string text = {};  // In UTF-8 and without a byte-order mark, but otherwise as it was.
};

// Reads each file that `group_of` gives a group, with the name of its folder as its label. They
// come by group, label and file name, whatever the order in the tree.
std::vector<ClassFile> read_class_files(
    const FileTree& tree, kernels::FunctionRef<std::optional<Index>(const std::string&)> group_of,
    const std::string& encoding);

}  // namespace heed::datasets::detail
