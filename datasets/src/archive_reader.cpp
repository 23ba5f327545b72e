#include "datasets/src/archive_reader.h"

#include <archive_entry.h>

#include <array>
#include <new>
#include <string_view>

namespace heed::datasets::detail {
namespace {

// libarchive has no name for a member that the C locale cannot spell.
std::string member_path(archive_entry* member) {
  const char* path = archive_entry_pathname(member);
  if (path == nullptr) path = archive_entry_pathname_utf8(member);
  return path == nullptr ? "" : path;
}

}  // namespace

ArchiveReader::ArchiveReader(const std::filesystem::path& path)
    : name_(path.string()), stream_(path), archive_(archive_read_new(), archive_read_free) {
  if (!archive_) throw std::bad_alloc();
  archive_read_support_format_tar(archive_.get());
  archive_read_support_format_zip_streamable(archive_.get());
  if (archive_read_open(archive_.get(), this, nullptr, supply, nullptr) != ARCHIVE_OK) {
    if (stream_failure_) std::rethrow_exception(stream_failure_);
    std::error_code ignored;
    if (std::filesystem::file_size(path, ignored) == 0) throw Error("{}: the file is empty", name_);
    throw Error("{}: not a tar, tar.gz or zip archive", name_);
  }
}

std::optional<std::string> ArchiveReader::next() {
  do {
    const int status = archive_read_next_header(archive_.get(), &member_);
    if (status == ARCHIVE_EOF) {
      check_end();
      return std::nullopt;
    }
    if (status != ARCHIVE_OK && status != ARCHIVE_WARN) fail();
  } while (archive_entry_filetype(member_) == AE_IFDIR);
  return member_path(member_);
}

std::optional<std::string> ArchiveReader::read(Index max_bytes) {
  if (archive_entry_filetype(member_) != AE_IFREG || archive_entry_hardlink(member_) != nullptr) {
    throw Error("{}: {} is a link or a device, not a file", name_, member_path(member_));
  }
  // A zip member's size may be unknown until it has been read.
  std::string bytes;
  std::array<char, 1 << 14> block;
  while (std::ssize(bytes) <= max_bytes) {
    const la_ssize_t count = archive_read_data(archive_.get(), block.data(), block.size());
    if (count < 0) fail();
    if (count == 0) return bytes;
    bytes.append(block.data(), count);
  }
  return std::nullopt;
}

la_ssize_t ArchiveReader::supply(archive*, void* self, const void** block) noexcept {
  auto& reader = *static_cast<ArchiveReader*>(self);
  try {
    const std::string_view bytes = reader.stream_.read();
    reader.is_exhausted_ = bytes.empty();
    *block = bytes.data();
    return std::ssize(bytes);
  } catch (...) {
    reader.stream_failure_ = std::current_exception();
    return ARCHIVE_FATAL;
  }
}

void ArchiveReader::check_end() {
  if (stream_failure_) std::rethrow_exception(stream_failure_);
  // libarchive accepts a tar that stops between members, without the zero blocks that close one.
  const bool is_tar =
      (archive_format(archive_.get()) & ARCHIVE_FORMAT_BASE_MASK) == ARCHIVE_FORMAT_TAR;
  if (is_tar &&
      archive_filter_bytes(archive_.get(), 0) == archive_read_header_position(archive_.get())) {
    throw Error("{}: the archive is cut off", name_);
  }
  // It also stops short of gzip's checksum.
  while (!stream_.read().empty()) continue;
}

void ArchiveReader::fail() const {
  if (stream_failure_) std::rethrow_exception(stream_failure_);
  if (is_exhausted_) throw Error("{}: the archive is cut off", name_);
  const char* message = archive_error_string(archive_.get());
  const std::string_view cause = message == nullptr ? "unreadable member" : message;
  throw Error("{}: the archive is damaged ({})", name_, cause.substr(0, cause.find('\n')));
}

}  // namespace heed::datasets::detail
