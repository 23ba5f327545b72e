#pragma once

#include <archive.h>
#include <heed/core/dtype.h>

#include <exception>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>

#include "datasets/src/file_stream.h"

namespace heed::datasets::detail {

// Streams the files of a tar, tar.gz or zip archive. Failures are Errors that name the archive.
class ArchiveReader {
 public:
  explicit ArchiveReader(const std::filesystem::path& path);

  // Moves to the next member that is not a folder, and gives its path. Gives nothing at the end,
  // once the whole archive has proved sound: only then can what was read be trusted.
  std::optional<std::string> next();
  // The current member's bytes, or nothing if there are more than `max_bytes`.
  std::optional<std::string> read(Index max_bytes);

 private:
  static la_ssize_t supply(archive*, void* self, const void** block) noexcept;
  void check_end();
  [[noreturn]] void fail() const;

  std::string name_;
  FileStream stream_;
  std::exception_ptr stream_failure_;  // Exceptions must not unwind through libarchive.
  bool is_exhausted_ = false;
  std::unique_ptr<archive, decltype(&archive_read_free)> archive_;
  archive_entry* member_ = nullptr;
};

}  // namespace heed::datasets::detail
