#include "datasets/src/io/file_stream.h"

#include <fcntl.h>
#include <heed/core/error.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <new>
#include <system_error>

#include "datasets/src/io/compression.h"
#include "datasets/src/io/limits.h"

namespace heed::datasets::detail {
namespace {

constexpr int gzip_window_bits = MAX_WBITS + 16;  // zlib's way to ask for the gzip wrapper.

bool is_gzip(ByteStream& bytes) { return bytes.peek_signature().starts_with("\x1f\x8b"); }

[[noreturn]] void throw_unreadable(const std::string& name) {
  const std::string cause = std::generic_category().message(errno);
  throw Error("{}: cannot read: {}", name, cause);
}

}  // namespace

std::filesystem::path without_part(const std::filesystem::path& path) {
  const std::string& whole = path.native();
  std::error_code absent;
  if (whole.find('#') == whole.npos || exists(path, absent)) return path;
  for (auto at = whole.find('#'); at < whole.size() - 1; at = whole.find('#', at + 1)) {
    if (std::filesystem::is_regular_file(whole.substr(0, at), absent)) return whole.substr(0, at);
  }
  return path;
}

FileStream::FileStream(const std::filesystem::path& path)
    : FileStream(without_part(path), path.native()) {}

FileStream::FileStream(const std::filesystem::path& path, std::string_view whole_path)
    : ByteStream(
          path == "-" ? "standard input" : path.string(),
          std::string(whole_path.substr(std::min(whole_path.size(), path.native().size() + 1)))),
      descriptor_(path == "-" ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                              : open(path.c_str(), O_RDONLY | O_CLOEXEC)) {
  if (descriptor_ < 0) throw_unreadable(name());
}

FileStream::~FileStream() { close(descriptor_); }

std::string_view FileStream::fetch() {
  while (true) {
    const ssize_t count = ::read(descriptor_, block_.data(), block_.size());
    if (count >= 0) return {block_.data(), static_cast<std::size_t>(count)};
    if (errno != EINTR) throw_unreadable(name());
  }
}

InflatedStream::InflatedStream(ByteStream& source, Index max_bytes)
    : ByteStream(source.name(), source.part()),
      source_(source),
      max_bytes_(max_bytes),
      output_(block_bytes) {
  if (inflateInit2(&stream_, gzip_window_bits) != Z_OK) throw std::bad_alloc();
}

InflatedStream::~InflatedStream() { inflateEnd(&stream_); }

std::string_view InflatedStream::fetch() {
  if (packing_ == Packing::unknown) {
    other_ = open_decompressor(source_);
    packing_ = other_ ? Packing::other : is_gzip(source_) ? Packing::gzip : Packing::none;
  }
  if (packing_ == Packing::none) return source_.read();
  if (packing_ == Packing::other) {
    const std::string_view block = other_->read();
    check_unpacked_size(name(), inflated_bytes_ += std::ssize(block), max_bytes_);
    return block;
  }
  while (fill_input()) {
    const std::string_view block = inflate_block();
    check_unpacked_size(name(), inflated_bytes_ += std::ssize(block), max_bytes_);
    if (!block.empty()) return block;
  }
  if (is_inside_member_) throw Error("{}: the archive is cut off", name());
  return {};
}

bool InflatedStream::fill_input() {
  if (stream_.avail_in == 0) {
    const std::string_view block = source_.read();
    stream_.next_in = reinterpret_cast<Bytef*>(const_cast<char*>(block.data()));
    stream_.avail_in = static_cast<uInt>(block.size());
  }
  return stream_.avail_in > 0;
}

std::string_view InflatedStream::inflate_block() {
  if (!is_inside_member_ && *stream_.next_in == 0) {  // Padding, which tar may add after a member.
    ++stream_.next_in;
    --stream_.avail_in;
    return {};
  }
  stream_.next_out = output_.data();
  stream_.avail_out = static_cast<uInt>(output_.size());
  const int status = inflate(&stream_, Z_NO_FLUSH);
  if (status != Z_OK && status != Z_STREAM_END) {
    throw Error("{}: the archive is damaged ({})", name(),
                stream_.msg != nullptr ? stream_.msg : zError(status));
  }
  const std::size_t count = output_.size() - stream_.avail_out;
  is_inside_member_ = status == Z_OK;
  if (!is_inside_member_) inflateReset(&stream_);
  return {reinterpret_cast<const char*>(output_.data()), count};
}

void check_compression(ByteStream& bytes, Index max_bytes) {
  if (!is_gzip(bytes) && !is_compressed_otherwise(bytes)) return;
  InflatedStream inflated(bytes, max_bytes);
  while (!inflated.read().empty()) continue;
}

bool can_read_twice(const std::filesystem::path& path) {
  std::error_code ignored;
  return path != "-" && std::filesystem::is_regular_file(without_part(path), ignored);
}

Index unpacked_limit(const std::filesystem::path& path) {
  std::error_code no_size;
  const auto packed = static_cast<Index>(std::filesystem::file_size(without_part(path), no_size));
  return no_size ? max_unpacked_bytes : unpacked_limit(packed);
}

Index unpacked_limit(Index packed_bytes) {
  return std::clamp(packed_bytes * max_unpacking_ratio, always_unpacked_bytes, max_unpacked_bytes);
}

void check_unpacked_size(const std::string& name, Index bytes, Index limit) {
  if (bytes <= limit) return;
  throw Error("{}: unpacks to over {} MB, the limit for an archive of its size; unpack it first",
              name, limit >> 20);
}

}  // namespace heed::datasets::detail
