// File plumbing that the libraries share. Every failure is an Error naming the path and the cause.
#pragma once

#include <heed/core/error.h>

#include <atomic>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <string>
#include <string_view>
#include <utility>

namespace heed::detail {

class MissingFile : public Error {
 public:
  using Error::Error;
};

/// A regular file, read at any offset. It stays the same file if another takes its name.
class InputFile {
 public:
  explicit InputFile(const std::filesystem::path& path);
  InputFile& operator=(const InputFile&) = delete;
  virtual ~InputFile();

  const std::filesystem::path& path() const { return path_; }
  std::uint64_t size() const { return size_; }
  bool is_same_file(const InputFile& other) const { return identity_ == other.identity_; }
  virtual void read(std::uint64_t offset, void* destination, std::size_t bytes) const;
  std::string read_all() const;
  /// The same file, to keep, and to read in any order from any thread.
  virtual std::shared_ptr<const InputFile> shared() const;
  /// All its bytes, mapped into memory. They change if the file does: see `check_unchanged`.
  std::shared_ptr<const std::int8_t> mapped() const;
  /// An error if the file has been written to since it was opened. It looks every few milliseconds.
  void check_unchanged() const;

 private:
  InputFile(const InputFile& other);

  std::filesystem::path path_;
  std::uint64_t size_ = 0;
  std::pair<std::uint64_t, std::uint64_t> identity_;  // The device and the inode.
  std::int64_t written_at_ = 0;
  mutable std::atomic<std::int64_t> checked_at_ = 0;
  int descriptor_ = -1;
};

inline std::string read_file(const std::filesystem::path& path) {
  return InputFile(path).read_all();
}

/// Flushes a folder's list of names to disk, so that new and renamed files survive a power cut.
void sync_folder(const std::filesystem::path& folder);

/// A file that appears under its name, whole and flushed to disk, on `commit`, or else not at all.
class AtomicFile {
 public:
  explicit AtomicFile(std::filesystem::path path);
  AtomicFile(const AtomicFile&) = delete;
  AtomicFile& operator=(const AtomicFile&) = delete;
  ~AtomicFile();

  void write(std::string_view bytes);
  void commit();

 private:
  [[noreturn]] void fail() const;

  std::filesystem::path path_;
  std::filesystem::path temporary_;
  int descriptor_ = -1;
};

void write_file(const std::filesystem::path& path, std::string_view bytes);

/// Removes what killed processes left of AtomicFiles for `path`. No other writer may be at work.
void remove_unfinished_copies(const std::filesystem::path& path);

/// Creates a folder and keeps other FolderLocks out of it. The system lifts the lock when the
/// process ends, however it ends.
class FolderLock {
 public:
  explicit FolderLock(const std::filesystem::path& folder);
  FolderLock(const FolderLock&) = delete;
  FolderLock& operator=(const FolderLock&) = delete;
  ~FolderLock();

 private:
  int descriptor_ = -1;
};

/// A JSON parser's message without the "[json.exception...] " before it.
inline std::string_view without_error_code(std::string_view message) {
  return message.starts_with('[') ? message.substr(message.find("] ") + 2) : message;
}

}  // namespace heed::detail
