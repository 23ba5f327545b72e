// Files that are one text each.
#pragma once

#include "datasets/src/io/file_tree.h"

namespace heed::datasets::detail {

// A whole file's bytes in UTF-8, without a byte-order mark. `name` is for messages.
std::string decoded_text(std::string bytes, const std::string& encoding, const std::string& name);

// A folder's files as JSON Lines, in the order of their paths: the `file` and `text` of each text
// file or, with `has_sounds`, the `file` of each sound file.
class FolderRows : public ByteStream {
 public:
  FolderRows(const std::filesystem::path& folder, std::string encoding, bool has_sounds);

  // Those of other kinds.
  const std::vector<std::string>& other_files() const { return others_; }

 private:
  std::string_view fetch() override;

  std::filesystem::path folder_;
  std::string encoding_;
  bool has_sounds_;
  std::vector<std::string> paths_, others_;
  std::size_t next_ = 0;
  std::string block_;
};

}  // namespace heed::datasets::detail
