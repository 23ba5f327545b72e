#include "datasets/src/file_stream.h"

#include <heed/core/error.h>

#include <cerrno>
#include <new>
#include <system_error>
#include <utility>

namespace heed::datasets::detail {
namespace {

constexpr std::size_t stream_block_bytes = 1 << 18;
constexpr int gzip_window_bits = MAX_WBITS + 16;  // zlib's way to ask for the gzip wrapper.

std::string_view as_text(const Bytef* bytes, std::size_t count) {
  return {reinterpret_cast<const char*>(bytes), count};
}

[[noreturn]] void throw_unreadable(const std::filesystem::path& path) {
  const std::string cause = std::generic_category().message(errno);
  throw Error("{}: cannot read: {}", path.string(), cause);
}

}  // namespace

FileStream::FileStream(std::filesystem::path path)
    : path_(std::move(path)), input_(stream_block_bytes), output_(stream_block_bytes) {
  file_.reset(std::fopen(path_.c_str(), "rbe"));
  if (!file_) throw_unreadable(path_);
  is_gzip_ = fill_input() && as_text(stream_.next_in, stream_.avail_in).starts_with("\x1f\x8b");
  if (inflateInit2(&stream_, gzip_window_bits) != Z_OK) throw std::bad_alloc();
}

FileStream::~FileStream() { inflateEnd(&stream_); }

std::string_view FileStream::read() {
  while (fill_input()) {
    if (!is_gzip_) return as_text(stream_.next_in, std::exchange(stream_.avail_in, 0));
    if (const std::string_view block = inflate_block(); !block.empty()) return block;
  }
  if (is_inside_member_) throw Error("{}: the archive is cut off", path_.string());
  return {};
}

bool FileStream::fill_input() {
  if (stream_.avail_in == 0) {
    stream_.next_in = input_.data();
    stream_.avail_in = static_cast<uInt>(std::fread(input_.data(), 1, input_.size(), file_.get()));
    if (std::ferror(file_.get()) != 0) throw_unreadable(path_);
  }
  return stream_.avail_in > 0;
}

std::string_view FileStream::inflate_block() {
  if (!is_inside_member_ && *stream_.next_in == 0) {  // Padding, which tar may add after a member.
    ++stream_.next_in;
    --stream_.avail_in;
    return {};
  }
  stream_.next_out = output_.data();
  stream_.avail_out = static_cast<uInt>(output_.size());
  const int status = inflate(&stream_, Z_NO_FLUSH);
  if (status != Z_OK && status != Z_STREAM_END) {
    throw Error("{}: the archive is damaged ({})", path_.string(),
                stream_.msg != nullptr ? stream_.msg : zError(status));
  }
  const std::string_view block = as_text(output_.data(), output_.size() - stream_.avail_out);
  is_inside_member_ = status == Z_OK;
  if (!is_inside_member_) inflateReset(&stream_);
  return block;
}

}  // namespace heed::datasets::detail
