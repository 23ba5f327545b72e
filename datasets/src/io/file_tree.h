#pragma once

#include <heed/core/dtype.h>

#include <filesystem>
#include <string>
#include <vector>

#include "core/kernels/function_ref.h"
#include "datasets/src/io/byte_stream.h"

namespace heed::datasets::detail {

// The files in a folder or an archive, but for hidden ones. Paths are relative, with '/' between
// their parts. Each call streams an archive once more.
class FileTree {
 public:
  // `max_bytes` limits what an archive unpacks to.
  FileTree(std::filesystem::path root, Index max_bytes);

  bool is_folder() const { return is_folder_; }
  const std::filesystem::path& root() const { return root_; }
  // What a visited file may inflate to. In a folder each .gz has a limit of its own.
  Index limit_for(const ByteStream& bytes) const;
  // For messages, such as "reviews.zip: train.csv". The empty path is the tree itself.
  std::string name_of(std::string_view path = {}) const;

  // Sorted.
  std::vector<std::string> list() const;
  // Calls `read` on each file that is `wanted`. An archive that holds one of those twice is an
  // error.
  void visit(kernels::FunctionRef<bool(const std::string& path)> wanted,
             kernels::FunctionRef<void(const std::string& path, ByteStream& bytes)> read) const;

 private:
  std::vector<std::string> list_folder() const;

  std::filesystem::path root_;
  Index max_bytes_;
  bool is_folder_;
};

// Whether `path` is a folder or an archive; `inflated` has its bytes, and is not read for a folder.
bool is_tree(const std::filesystem::path& path, ByteStream& inflated);

// The archive that is all that a folder holds, as after a download; or else `path` itself.
std::filesystem::path lone_archive_or(const std::filesystem::path& path);

}  // namespace heed::datasets::detail
