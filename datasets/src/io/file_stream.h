#pragma once

#include <heed/core/dtype.h>
#include <zlib.h>

#include <array>
#include <filesystem>
#include <memory>
#include <vector>

#include "datasets/src/io/byte_stream.h"

namespace heed::datasets::detail {

// The file of a path such as "book.xlsx#Reviews", unless something has that whole name.
std::filesystem::path without_part(const std::filesystem::path& path);

// The bytes of a file or a pipe, as they arrive. "-" is standard input.
class FileStream : public ByteStream {
 public:
  explicit FileStream(const std::filesystem::path& path);
  ~FileStream() override;

 private:
  FileStream(const std::filesystem::path& file, std::string_view whole_path);
  std::string_view fetch() override;

  int descriptor_;
  std::array<char, block_bytes> block_;
};

// Another stream's bytes, unpacked if they are compressed. libarchive does all but gzip: it never
// checks gzip's checksum, and so passes damaged text as good.
class InflatedStream : public ByteStream {
 public:
  InflatedStream(ByteStream& source, Index max_bytes);
  ~InflatedStream() override;

 private:
  enum class Packing { unknown, none, gzip, other };

  std::string_view fetch() override;
  // Whether any input is left.
  bool fill_input();
  std::string_view inflate_block();

  ByteStream& source_;
  std::unique_ptr<ByteStream> other_;
  Index max_bytes_;
  Index inflated_bytes_ = 0;
  std::vector<Bytef> output_;
  z_stream stream_{};
  Packing packing_ = Packing::unknown;
  bool is_inside_member_ = false;  // A gzip file is one or more members, each with a checksum.
};

// Inflating is far quicker than reading rows, so a pass of its own soon refuses a file that is
// damaged or over the limit.
void check_compression(ByteStream& bytes, Index max_bytes);
// Not so a pipe.
bool can_read_twice(const std::filesystem::path& path);

// The most that the file at `path` may unpack to, where all of it is to be kept in memory.
Index unpacked_limit(const std::filesystem::path& path);
Index unpacked_limit(Index packed_bytes);
void check_unpacked_size(const std::string& name, Index bytes, Index limit);

}  // namespace heed::datasets::detail
