// The compressions that libarchive does: reading all but gzip, and writing all.
#pragma once

#include <archive.h>
#include <heed/core/detail/files.h>

#include <exception>
#include <memory>

#include "datasets/src/io/byte_stream.h"

namespace heed::datasets::detail {

// Whether the bytes start like xz, bzip2, Zstandard or the like.
bool is_compressed_otherwise(ByteStream& bytes);
// What such bytes hold, or else null.
std::unique_ptr<ByteStream> open_decompressor(ByteStream& source);

// A file that appears whole on `commit`.
class PackedFile {
 public:
  // `packing` is an extension, such as "xz" or "zip", or is empty for none.
  PackedFile(const std::filesystem::path& path, std::string_view packing);
  PackedFile(const PackedFile&) = delete;
  PackedFile& operator=(const PackedFile&) = delete;

  // Comes before any bytes. Only a zip keeps the name, and can take another member.
  void start_member(const std::string& name);
  void write(std::string_view bytes);
  void commit();

 private:
  void check(la_ssize_t status) const;

  std::string name_;
  heed::detail::AtomicFile file_;
  std::exception_ptr failure_;  // Exceptions must not unwind through libarchive.
  std::unique_ptr<archive, decltype(&archive_write_free)> archive_{nullptr, archive_write_free};
};

// What libarchive says went wrong, on one line.
std::string_view archive_fault(archive* handle);

}  // namespace heed::datasets::detail
