#pragma once

#include <heed/core/dtype.h>

#include <filesystem>
#include <string>
#include <vector>

#include "core/kernels/function_ref.h"
#include "datasets/src/io/file_stream.h"

namespace heed::datasets::detail {

// The files in a folder or an archive, but for hidden ones. Paths are relative, with '/' between
// their parts. Each call streams an archive once more.
class FileTree {
 public:
  // `max_bytes` limits what an archive unpacks to.
  FileTree(std::filesystem::path root, Index max_bytes);

  bool is_folder() const { return is_folder_; }
  const std::filesystem::path& root() const { return root_; }
  // What a visited file may inflate to. In a folder each compressed file has a limit of its own.
  Index limit_for(const ByteStream& bytes) const;
  // For messages, such as "reviews.zip: train.csv". The empty path is the tree itself.
  std::string name_of(std::string_view path = {}) const;

  // Sorted.
  std::vector<std::string> list() const;
  // Calls `read` on each file that is `wanted`. An archive that holds one of those twice is an
  // error.
  void visit(kernels::FunctionRef<bool(const std::string& path)> wanted,
             kernels::FunctionRef<void(const std::string& path, ByteStream& bytes)> read) const;
  // One file of an archive. Its end comes once the whole archive has proved sound.
  std::unique_ptr<ByteStream> open_member(const std::string& path) const;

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
    check_compression(again, max_bytes);
  }
  return on_file(bytes, max_bytes);
}

}  // namespace heed::datasets::detail
