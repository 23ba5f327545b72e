#include "datasets/src/io/compression.h"

#include <archive_entry.h>
#include <heed/core/dtype.h>
#include <heed/core/error.h>

#include <new>

namespace heed::datasets::detail {
namespace {

using namespace std::string_view_literals;

struct Compression {
  std::string_view signature, name;
  int (*support)(archive*);
};

constexpr Compression compressions[] = {
    {"BZh91AY&", "bzip2", archive_read_support_filter_bzip2},
    {"BZh9\x17rE8", "bzip2", archive_read_support_filter_bzip2},  // Of no bytes.
    {"\xfd\x37zXZ", "xz", archive_read_support_filter_xz},
    {"\x28\xb5\x2f\xfd", "Zstandard", archive_read_support_filter_zstd},
    {"\x50\x2a\x4d\x18", "Zstandard", archive_read_support_filter_zstd},  // From pzstd.
    {"\x04\x22\x4d\x18", "LZ4", archive_read_support_filter_lz4},
    {"LZIP\x01", "lzip", archive_read_support_filter_lzip},
    {"\x5d\0\0"sv, "LZMA", archive_read_support_filter_lzma},
    {"\x1f\x9d", "compress", archive_read_support_filter_compress},
};

const Compression* compression_of(ByteStream& bytes) {
  std::string start(bytes.peek_signature().substr(0, 8));
  if (start.starts_with("BZh") && start.size() > 3) start[3] = '9';  // The level of compression.
  for (const Compression& compression : compressions) {
    if (start.starts_with(compression.signature)) return &compression;
  }
  return nullptr;
}

class Decompressor : public ByteStream {
 public:
  Decompressor(ByteStream& source, const Compression& compression)
      : ByteStream(source.name()), source_(source) {
    if (!archive_) throw std::bad_alloc();
    // On anything less, libarchive would run an outside program.
    if (compression.support(archive_.get()) != ARCHIVE_OK)
      throw Error("{}: this libarchive cannot read {}; unpack it first", name(), compression.name);
    archive_read_support_format_raw(archive_.get());
    archive_read_support_format_empty(archive_.get());
    if (archive_read_open(archive_.get(), this, nullptr, supply, nullptr) != ARCHIVE_OK) fail();
    // Without a filter, the packed bytes would pass as they are.
    if (archive_filter_count(archive_.get()) < 2) fail();
    archive_entry* entry = nullptr;
    const int status = archive_read_next_header(archive_.get(), &entry);
    is_empty_ = status == ARCHIVE_EOF;
    if (!is_empty_ && status != ARCHIVE_OK) fail();
  }

 private:
  std::string_view fetch() override {
    if (is_empty_) return {};
    const la_ssize_t count = archive_read_data(archive_.get(), block_.data(), block_.size());
    if (count < 0 || failure_) fail();
    if (count == 0) check_end();
    return {block_.data(), static_cast<std::size_t>(count)};
  }

  std::string_view take_packed() {
    const std::string_view bytes = source_.read();
    if (const std::size_t last = bytes.find_last_not_of('\0'); last != bytes.npos)
      filled_bytes_ = packed_bytes_ + static_cast<Index>(last) + 1;
    packed_bytes_ += std::ssize(bytes);
    return bytes;
  }

  // A file may be many streams, as pbzip2 writes it. libarchive takes one with a damaged start for
  // the end.
  void check_end() {
    while (!take_packed().empty()) continue;
    const Index used = archive_filter_bytes(archive_.get(), -1);
    if (filled_bytes_ > used)
      throw Error("{}: the archive is damaged (it cannot be read past byte {})", name(), used);
  }

  static la_ssize_t supply(archive*, void* self, const void** block) noexcept {
    auto& reader = *static_cast<Decompressor*>(self);
    try {
      const std::string_view bytes = reader.take_packed();
      *block = bytes.data();
      return std::ssize(bytes);
    } catch (...) {
      reader.failure_ = std::current_exception();
      return ARCHIVE_FATAL;
    }
  }

  [[noreturn]] void fail() const {
    if (failure_) std::rethrow_exception(failure_);
    throw Error("{}: the archive is cut off or damaged ({})", name(),
                archive_fault(archive_.get()));
  }

  ByteStream& source_;
  std::exception_ptr failure_;  // Exceptions must not unwind through libarchive.
  std::unique_ptr<archive, decltype(&archive_read_free)> archive_{archive_read_new(),
                                                                  archive_read_free};
  std::string block_ = std::string(block_bytes, '\0');
  bool is_empty_ = false;
  Index packed_bytes_ = 0;
  Index filled_bytes_ = 0;  // Without any zeros at their end, which are padding.
};

const char* filter_for(std::string_view extension) {
  constexpr std::pair<std::string_view, const char*> filters[] = {
      {"gz", "gzip"}, {"bz2", "bzip2"}, {"xz", "xz"},   {"zst", "zstd"},  {"zstd", "zstd"},
      {"lz4", "lz4"}, {"lzma", "lzma"}, {"lz", "lzip"}, {"z", "compress"}};
  for (const auto& [known, filter] : filters) {
    if (known == extension) return filter;
  }
  throw Error("no compression is named '{}'", extension);
}

}  // namespace

std::string_view archive_fault(archive* handle) {
  const char* message = archive_error_string(handle);
  const std::string_view cause = message == nullptr ? "unreadable data" : message;
  return cause.substr(0, cause.find('\n'));
}

bool is_compressed_otherwise(ByteStream& bytes) { return compression_of(bytes) != nullptr; }

std::unique_ptr<ByteStream> open_decompressor(ByteStream& source) {
  const Compression* compression = compression_of(source);
  return compression == nullptr ? nullptr : std::make_unique<Decompressor>(source, *compression);
}

PackedFile::PackedFile(const std::filesystem::path& path, std::string_view packing)
    : name_(path.string()), file_(path) {
  if (packing.empty()) return;
  archive_.reset(archive_write_new());
  if (!archive_) throw std::bad_alloc();
  if (packing == "zip") {
    check(archive_write_set_format_zip(archive_.get()));
    // Members of unknown size would otherwise be Zip64, which spreadsheets refuse.
    check(archive_write_set_format_option(archive_.get(), "zip", "zip64", nullptr));
  } else {
    check(archive_write_set_format_raw(archive_.get()));
    check(archive_write_add_filter_by_name(archive_.get(), filter_for(packing)));
  }
  check(archive_write_set_bytes_in_last_block(archive_.get(), 1));
  const auto take = [](archive*, void* self, const void* block, std::size_t size) -> la_ssize_t {
    auto& writer = *static_cast<PackedFile*>(self);
    try {
      writer.file_.write({static_cast<const char*>(block), size});
      return static_cast<la_ssize_t>(size);
    } catch (...) {
      writer.failure_ = std::current_exception();
      return ARCHIVE_FATAL;
    }
  };
  check(archive_write_open(archive_.get(), this, nullptr, take, nullptr));
}

void PackedFile::start_member(const std::string& name) {
  if (!archive_) return;
  const std::unique_ptr<archive_entry, decltype(&archive_entry_free)> entry(archive_entry_new(),
                                                                            archive_entry_free);
  if (!entry) throw std::bad_alloc();
  archive_entry_set_pathname(entry.get(), name.c_str());
  archive_entry_set_mode(entry.get(), AE_IFREG | 0644);
  check(archive_write_header(archive_.get(), entry.get()));
}

void PackedFile::write(std::string_view bytes) {
  if (!archive_) return file_.write(bytes);
  if (!bytes.empty()) check(archive_write_data(archive_.get(), bytes.data(), bytes.size()));
}

void PackedFile::commit() {
  if (archive_) check(archive_write_close(archive_.get()));
  file_.commit();
}

void PackedFile::check(la_ssize_t status) const {
  if (failure_) std::rethrow_exception(failure_);
  if (status < 0) throw Error("cannot write {}: {}", name_, archive_fault(archive_.get()));
}

}  // namespace heed::datasets::detail
