#pragma once

#include <zlib.h>

#include <cstdio>
#include <filesystem>
#include <memory>
#include <string_view>
#include <vector>

namespace heed::datasets::detail {

// A file's bytes a block at a time, inflated if it is gzip. libarchive could inflate them, but it
// never checks gzip's checksum, and so passes damaged text as good.
class FileStream {
 public:
  explicit FileStream(std::filesystem::path path);
  FileStream(const FileStream&) = delete;
  FileStream& operator=(const FileStream&) = delete;
  ~FileStream();

  // The next block, valid until the next call. Empty once the whole file has proved sound.
  std::string_view read();

 private:
  struct Close {
    void operator()(std::FILE* file) const { std::fclose(file); }
  };

  // Whether any input is left.
  bool fill_input();
  std::string_view inflate_block();

  std::filesystem::path path_;
  std::unique_ptr<std::FILE, Close> file_;
  std::vector<Bytef> input_;
  std::vector<Bytef> output_;
  z_stream stream_{};
  bool is_gzip_ = false;
  bool is_inside_member_ = false;  // A gzip file is one or more members, each with a checksum.
};

}  // namespace heed::datasets::detail
