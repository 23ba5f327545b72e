#pragma once

#include <archive.h>
#include <heed/core/dtype.h>

#include <exception>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>

#include "datasets/src/io/file_stream.h"

namespace heed::datasets::detail {

bool is_archive_name(std::string_view path);
// Whether the bytes are those of a zip that is an Office file.
bool is_workbook(ByteStream& inflated);
// Whether a file is meant as an archive, by its name or by its inflated bytes.
bool is_archive(const std::filesystem::path& path, ByteStream& inflated);

// Streams the files of a zip, a 7z or a tar with any compression. Failures are Errors that name the
// archive.
class ArchiveReader {
 public:
  ArchiveReader(const std::filesystem::path& path, Index max_bytes);

  // Moves to the next member that is not a folder, and gives its path. Gives nothing at the end,
  // once the whole archive has proved sound: only then can what was read be trusted.
  std::optional<std::string> next();
  // Whether the current member has bytes of its own, unlike a link or a device.
  bool is_file() const;
  // The current member's next block; empty at its end.
  std::string_view read();

 private:
  static la_ssize_t supply(archive*, void* self, const void** block) noexcept;
  void check_end();
  [[noreturn]] void fail() const;

  FileStream file_;
  InflatedStream stream_;
  std::exception_ptr stream_failure_;  // Exceptions must not unwind through libarchive.
  bool is_exhausted_ = false;
  std::unique_ptr<archive, decltype(&archive_read_free)> archive_;
  archive_entry* member_ = nullptr;
  Index max_bytes_;
  Index unpacked_bytes_ = 0;
  Index declared_bytes_ = 0;
  std::array<char, 1 << 16> block_;
};

}  // namespace heed::datasets::detail
