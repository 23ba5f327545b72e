#include "datasets/src/io/file_tree.h"

#include <heed/core/error.h>

#include <algorithm>
#include <unordered_set>

#include "datasets/src/io/archive_reader.h"
#include "datasets/src/io/limits.h"
#include "datasets/src/io/strings.h"

namespace heed::datasets::detail {
namespace {

namespace fs = std::filesystem;

class MemberStream : public ByteStream {
 public:
  MemberStream(std::string name, ArchiveReader& archive)
      : ByteStream(std::move(name)), archive_(archive) {}

 private:
  std::string_view fetch() override { return archive_.read(); }

  ArchiveReader& archive_;
};

class LoneMemberStream : public ByteStream {
 public:
  LoneMemberStream(std::string name, std::unique_ptr<ArchiveReader> archive)
      : ByteStream(std::move(name)), archive_(std::move(archive)) {}

 private:
  std::string_view fetch() override {
    const std::string_view block = archive_->read();
    while (block.empty() && archive_->next()) continue;
    return block;
  }

  std::unique_ptr<ArchiveReader> archive_;
};

// The last is the lock on a workbook that Excel has open.
bool is_hidden(std::string_view name) {
  return name.starts_with('.') || name == "__MACOSX" || name.starts_with("~$");
}

bool is_existing_folder(const fs::path& path) {
  std::error_code ignored;
  return path != "-" && fs::is_directory(path, ignored);
}

[[noreturn]] void throw_too_deep(const std::string& name) {
  throw Error("{}: folders are nested over the limit of {} levels", name, max_folder_depth);
}

[[noreturn]] void throw_not_file(const std::string& name) {
  throw Error("{} is a link or a device, not a file", name);
}

// A member's path without such parts as "./"; empty if it is hidden.
std::string visible_path(const std::string& member, const std::string& archive_name) {
  std::string path;
  Index depth = 0;
  for (const std::string& part : split_at(member, "/")) {
    if (part.empty() || part == "." || part == "..") continue;
    if (is_hidden(part)) return "";
    if (depth++ > max_folder_depth) throw_too_deep(archive_name);
    path += (path.empty() ? "" : "/") + part;
  }
  return path;
}

}  // namespace

FileTree::FileTree(fs::path root, Index max_bytes)
    : root_(std::move(root)), max_bytes_(max_bytes), is_folder_(is_existing_folder(root_)) {}

std::string FileTree::name_of(std::string_view path) const {
  if (path.empty()) return root_.string();
  return is_folder_ ? (root_ / printable(path)).string() : root_.string() + ": " + printable(path);
}

Index FileTree::limit_for(const ByteStream& bytes) const {
  return is_folder_ ? unpacked_limit(bytes.name()) : max_bytes_;
}

std::vector<std::string> FileTree::list() const {
  std::vector<std::string> paths;
  const auto note = [&](const std::string& path) {
    paths.push_back(path);
    return false;
  };
  visit(note, [](const std::string&, ByteStream&) {});
  std::sort(paths.begin(), paths.end());
  return paths;
}

void FileTree::visit(kernels::FunctionRef<bool(const std::string&)> wanted,
                     kernels::FunctionRef<void(const std::string&, ByteStream&)> read) const {
  if (is_folder_) {
    for (const std::string& path : list_folder()) {
      if (!wanted(path)) continue;
      std::error_code ignored;  // Opening it gives the cause.
      if (fs::is_other(root_ / path, ignored)) throw_not_file(name_of(path));
      FileStream file(root_ / path);
      read(path, file);
    }
    return;
  }
  ArchiveReader archive(root_, max_bytes_);
  std::unordered_set<std::string> seen;
  while (const std::optional<std::string> member = archive.next()) {
    const std::string path = visible_path(*member, root_.native());
    if (path.empty() || !wanted(path)) continue;
    if (!archive.is_file()) throw_not_file(name_of(path));
    if (!seen.insert(path).second) throw Error("{} occurs twice", name_of(path));
    MemberStream bytes(name_of(path), archive);
    read(path, bytes);
  }
}

std::unique_ptr<ByteStream> FileTree::open_member(const std::string& path) const {
  auto archive = std::make_unique<ArchiveReader>(root_, max_bytes_);
  while (const std::optional<std::string> member = archive->next()) {
    if (visible_path(*member, root_.native()) == path && archive->is_file())
      return std::make_unique<LoneMemberStream>(name_of(path), std::move(archive));
  }
  throw_not_file(name_of(path));
}

std::vector<std::string> FileTree::list_folder() const try {
  std::vector<std::string> paths;
  const std::size_t root_length = (root_ / "").native().size();
  fs::recursive_directory_iterator entry(root_, fs::directory_options::follow_directory_symlink);
  for (; entry != fs::recursive_directory_iterator(); ++entry) {
    if (entry.depth() > max_folder_depth) throw_too_deep(root_.string());
    if (is_hidden(entry->path().filename().native())) {
      entry.disable_recursion_pending();
    } else if (std::error_code ignored; !entry->is_directory(ignored)) {
      paths.push_back(entry->path().native().substr(root_length));
    }
  }
  std::sort(paths.begin(), paths.end());
  return paths;
} catch (const fs::filesystem_error& error) {
  const fs::path& culprit = error.path1().empty() ? root_ : error.path1();
  throw Error("{}: cannot read: {}", culprit.string(), error.code().message());
}

fs::path lone_archive_or(const fs::path& path) {
  if (!is_existing_folder(path)) return path;
  std::error_code failure;  // Reading the folder gives the cause.
  fs::path only = path;
  for (fs::directory_iterator entry(path, failure), end; entry != end; entry.increment(failure)) {
    if (is_hidden(entry->path().filename().native())) continue;
    if (only != path || !is_archive_name(entry->path().native())) return path;
    only = entry->path();
  }
  return only;
}

bool is_tree(const fs::path& path, ByteStream& inflated) {
  if (is_existing_folder(path)) return true;
  if (!is_archive(path, inflated)) return false;
  refuse_part(inflated);
  // It is read twice: once for its list of files, and once for those that are wanted.
  if (!can_read_twice(path)) {
    throw Error("{}: an archive cannot come through a pipe; give its path", inflated.name());
  }
  return true;
}

}  // namespace heed::datasets::detail
