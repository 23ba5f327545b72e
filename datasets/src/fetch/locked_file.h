#pragma once

#include <heed/core/dtype.h>
#include <heed/core/error.h>

#include <filesystem>
#include <functional>
#include <string_view>

namespace heed::datasets::detail {

// A type of its own, to tell it from an exception of the user's callback.
class WriteFailure : public Error {
 public:
  WriteFailure(const std::filesystem::path& path, const std::error_code& cause)
      : Error("cannot write {}: {}", path.string(), cause.message()) {}
};

void create_parent_folders(const std::filesystem::path& path);

// A file to append to, under the flock that Python's filelock also takes. The system lifts the lock
// when the process ends, however it ends.
class LockedFile {
 public:
  // Creates the file and its folders if need be. Calls `on_wait` while another holds the lock.
  LockedFile(std::filesystem::path path, const std::function<void()>& on_wait);
  LockedFile(const LockedFile&) = delete;
  LockedFile& operator=(const LockedFile&) = delete;
  // Removes the file if it is empty and `remove_if_empty` was called.
  ~LockedFile();

  const std::filesystem::path& path() const { return path_; }
  Index size() const;
  void append(std::string_view bytes);
  void clear();
  // Flushes it to disk, and renames it.
  void move_to(const std::filesystem::path& destination);
  void remove_if_empty() { removes_if_empty_ = true; }

 private:
  bool try_lock();
  [[noreturn]] void fail() const;

  std::filesystem::path path_;
  int descriptor_ = -1;
  bool removes_if_empty_ = false;
};

}  // namespace heed::datasets::detail
