#include "datasets/src/io/byte_stream.h"

#include <heed/core/error.h>

namespace heed::datasets::detail {

std::string_view ByteStream::read() {
  peek(1);
  return std::exchange(unread_, {});
}

std::string_view ByteStream::peek(std::size_t count) {
  while (unread_.size() < count && !has_ended_) {
    joined_ = std::string(unread_);
    unread_ = joined_;
    const std::string_view block = fetch();
    has_ended_ = block.empty();
    unread_ = joined_.empty() ? block : joined_.append(block);
  }
  return unread_;
}

std::string_view ByteStream::peek_signature() {
  constexpr std::size_t signature_bytes = 8;
  while (unread_.size() < signature_bytes && !has_ended_ &&
         unread_.find_first_of("\r\n") == std::string_view::npos) {
    peek(unread_.size() + 1);
  }
  return unread_;
}

std::string read_all(ByteStream& bytes, std::ptrdiff_t max_bytes, std::string_view what) {
  std::string all;
  for (std::string_view block = bytes.read(); !block.empty(); block = bytes.read()) {
    if (std::ssize(all.append(block)) > max_bytes)
      throw Error("{} is over the limit of {} MB for {}", bytes.name(), max_bytes >> 20, what);
  }
  return all;
}

void refuse_part(const ByteStream& bytes) {
  if (bytes.part().empty()) return;
  throw Error("{} has no sheets or splits to choose from; leave out '#{}'", bytes.name(),
              bytes.part());
}

void refuse_binary_formats(ByteStream& bytes) {
  constexpr std::string_view unpack = "unpack it first";
  constexpr struct {
    std::string_view signature, format, advice;
  } formats[] = {
      {"\xd0\xcf\x11\xe0", "an old or encrypted Excel or Office file",
       "save it as .xlsx without a password, or export it as CSV (UTF-8)"},
      {"PK\3\4", "a workbook or a zip archive as lines of text", "export it as text, or unpack it"},
      {"PAR1\x15", "a Parquet file as lines of text", "export it as text"},
      {"ARROW1", "an Arrow or Feather file", "export it as Parquet or CSV"},
      {"7z\xbc\xaf", "a 7-Zip archive here", unpack},
      {"Rar!\x1a", "a RAR archive", unpack},
  };
  const std::string_view start = bytes.peek_signature();
  for (const auto& [signature, format, advice] : formats) {
    if (start.starts_with(signature)) {
      throw Error("{}: cannot read {}; {}", bytes.name(), format, advice);
    }
  }
}

}  // namespace heed::datasets::detail
