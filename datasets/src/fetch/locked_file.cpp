#include "datasets/src/fetch/locked_file.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <chrono>
#include <cstdio>
#include <thread>

namespace heed::datasets::detail {

void create_parent_folders(const std::filesystem::path& path) {
  std::error_code failure;
  create_directories(path.parent_path(), failure);
  if (failure) throw WriteFailure(path.parent_path(), failure);
}

LockedFile::LockedFile(std::filesystem::path path, const std::function<void()>& on_wait)
    : path_(std::move(path)) {
  create_parent_folders(path_);
  while (!try_lock()) {
    on_wait();
    std::this_thread::sleep_for(std::chrono::milliseconds(100));
  }
}

LockedFile::~LockedFile() {
  if (removes_if_empty_ && size() == 0) unlink(path_.c_str());
  flock(descriptor_, LOCK_UN);  // Closing would leave it with any child that was forked meanwhile.
  close(descriptor_);
}

bool LockedFile::try_lock() {
  descriptor_ = open(path_.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
  if (descriptor_ < 0) fail();
  // Some clusters' file systems have no locks at all, and answer with another error.
  const bool is_taken = flock(descriptor_, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK;
  // The last holder may have renamed or removed the file since we opened it.
  struct stat opened = {}, named = {};
  if (!is_taken && fstat(descriptor_, &opened) == 0 && stat(path_.c_str(), &named) == 0 &&
      opened.st_ino == named.st_ino)
    return true;
  close(descriptor_);
  return false;
}

Index LockedFile::size() const { return lseek(descriptor_, 0, SEEK_END); }

void LockedFile::append(std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t count = write(descriptor_, bytes.data(), bytes.size());
    if (count < 0 && errno != EINTR) fail();
    if (count > 0) bytes.remove_prefix(count);
  }
}

void LockedFile::clear() {
  if (ftruncate(descriptor_, 0) != 0) fail();
}

void LockedFile::move_to(const std::filesystem::path& destination) {
  if (fsync(descriptor_) != 0 || std::rename(path_.c_str(), destination.c_str()) != 0) fail();
  removes_if_empty_ = false;
}

void LockedFile::fail() const { throw WriteFailure(path_, {errno, std::generic_category()}); }

}  // namespace heed::datasets::detail
