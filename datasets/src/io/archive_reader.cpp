#include "datasets/src/io/archive_reader.h"

#include <archive_entry.h>
#include <heed/core/error.h>

#include <algorithm>
#include <clocale>
#include <new>
#include <string_view>

#include "datasets/src/io/compression.h"
#include "datasets/src/io/file_names.h"
#include "datasets/src/io/strings.h"

namespace heed::datasets::detail {
namespace {

constexpr std::string_view seven_zip_mark = "7z\xbc\xaf";

// libarchive spells names in the thread's locale, and loses those that the C locale cannot spell.
int read_header_in_utf8(archive* reader, archive_entry** member) {
  static const auto utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
  const auto previous = uselocale(utf8);
  const int status = archive_read_next_header(reader, member);
  uselocale(previous);
  return status;
}

}  // namespace

bool is_archive_name(std::string_view path) {
  return without_compression(path).ends_with(".tar") ||
         is_one_of(extension_key(path), "zip 7z tgz txz tbz tbz2 tzst");
}

bool is_workbook(ByteStream& inflated) {
  if (!inflated.peek_signature().starts_with("PK\3\4")) return false;
  if (is_one_of(extension_key(without_compression(inflated.name())), "xlsx xlsm")) return true;
  constexpr std::size_t first_name_offset = 30;
  std::string_view first = inflated.peek(2 * first_name_offset);
  first.remove_prefix(std::min(first.size(), first_name_offset));
  return std::ranges::any_of(std::array{"[Content_Types].xml", "_rels/", "docProps/", "xl/"},
                             [&](const char* start) { return first.starts_with(start); });
}

bool is_archive(const std::filesystem::path& path, ByteStream& inflated) {
  if (is_archive_name(path.native())) return true;
  if (is_workbook(inflated)) return false;
  constexpr std::size_t tar_mark_offset = 257;
  const std::string_view start = inflated.peek(512).substr(0, 512);
  // A tar's header is padded with NUL, unlike a text that happens to mention mustard.
  return start.starts_with("PK\3\4") || start.starts_with(seven_zip_mark) ||
         (start.size() == 512 && start.substr(tar_mark_offset).starts_with("ustar") &&
          start.back() == '\0');
}

ArchiveReader::ArchiveReader(const std::filesystem::path& path, Index max_bytes)
    : file_(path),
      stream_(file_, max_bytes),
      archive_(archive_read_new(), archive_read_free),
      max_bytes_(max_bytes) {
  if (!archive_) throw std::bad_alloc();
  if (file_.peek(1).empty()) throw Error("{}: the file is empty", file_.name());
  if (file_.peek(4).starts_with("PK\3\4") || file_.peek(4).starts_with("PK\5\6") ||
      file_.peek(4).starts_with(seven_zip_mark)) {
    // Only its closing directory tells a zip's links from files, and shows that none is missing.
    archive_read_support_format_zip_seekable(archive_.get());
    archive_read_support_format_7zip(archive_.get());
    if (archive_read_open_filename(archive_.get(), path.c_str(), block_.size()) == ARCHIVE_OK)
      return;
    throw Error("{}: the archive is cut off, or its directory is damaged", file_.name());
  }
  archive_read_support_format_tar(archive_.get());
  if (archive_read_open(archive_.get(), this, nullptr, supply, nullptr) != ARCHIVE_OK) {
    if (stream_failure_) std::rethrow_exception(stream_failure_);
    throw Error("{}: not a tar, zip or 7z archive", file_.name());
  }
}

std::optional<std::string> ArchiveReader::next() {
  do {
    const int status = read_header_in_utf8(archive_.get(), &member_);
    if (status == ARCHIVE_EOF) {
      check_end();
      return std::nullopt;
    }
    if (status != ARCHIVE_OK && status != ARCHIVE_WARN) fail();
  } while (archive_entry_filetype(member_) == AE_IFDIR);

  declared_bytes_ += std::clamp<Index>(archive_entry_size(member_), 0, Index{1} << 40);
  check_unpacked_size(file_.name(), declared_bytes_, max_bytes_);
  const char* path = archive_entry_pathname(member_);
  if (path == nullptr) path = archive_entry_pathname_utf8(member_);
  if (path == nullptr) throw Error("{}: the name of a member cannot be read", file_.name());
  return path;
}

bool ArchiveReader::is_file() const {
  return archive_entry_filetype(member_) == AE_IFREG && archive_entry_hardlink(member_) == nullptr;
}

std::string_view ArchiveReader::read() {
  if (archive_entry_is_encrypted(member_) != 0) {
    throw Error("{}: the archive needs a password; unpack it first", file_.name());
  }
  const la_ssize_t count = archive_read_data(archive_.get(), block_.data(), block_.size());
  if (count < 0) fail();
  check_unpacked_size(file_.name(), unpacked_bytes_ += count, max_bytes_);
  return {block_.data(), static_cast<std::size_t>(count)};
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
  if ((archive_format(archive_.get()) & ARCHIVE_FORMAT_BASE_MASK) != ARCHIVE_FORMAT_TAR) return;
  // libarchive accepts a tar that stops between members, without the zero blocks that close one.
  if (archive_filter_bytes(archive_.get(), 0) == archive_read_header_position(archive_.get())) {
    throw Error("{}: the archive is cut off", file_.name());
  }
  // It also stops short of gzip's checksum.
  while (!stream_.read().empty()) continue;
}

void ArchiveReader::fail() const {
  if (stream_failure_) std::rethrow_exception(stream_failure_);
  if (is_exhausted_) throw Error("{}: the archive is cut off", file_.name());
  throw Error("{}: the archive is damaged ({})", file_.name(), archive_fault(archive_.get()));
}

}  // namespace heed::datasets::detail
