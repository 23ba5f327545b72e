#include "line_reader.h"

#include <fcntl.h>
#include <heed/core/error.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>
#include <utility>

namespace heed::cli {
namespace {

constexpr std::size_t chunk_bytes = 256 << 10;
constexpr std::size_t longest_line = 16 << 20;

[[noreturn]] void throw_unreadable(const std::string& name) {
  throw Error("cannot read {}: {}", name, std::generic_category().message(errno));
}

}  // namespace

LineReader::LineReader(const std::optional<std::string>& path)
    : name_(!path || *path == "-" ? "standard input" : *path),
      descriptor_(!path || *path == "-" ? dup(STDIN_FILENO) : open(path->c_str(), O_RDONLY)) {
  if (descriptor_ < 0) throw_unreadable(name_);
}

LineReader::~LineReader() { close(descriptor_); }

std::vector<std::string> LineReader::next() {
  std::vector<std::string> lines;
  std::string chunk(chunk_bytes, '\0');
  while (lines.empty()) {
    const ssize_t count = read(descriptor_, chunk.data(), chunk.size());
    if (count < 0) throw_unreadable(name_);
    if (count == 0) {
      if (!partial_.empty()) lines.push_back(std::exchange(partial_, {}));
      break;
    }
    for (const char byte : std::string_view(chunk.data(), count)) {
      const bool completes_crlf = std::exchange(after_return_, byte == '\r') && byte == '\n';
      if (byte != '\n' && byte != '\r') {
        partial_ += byte;
      } else if (!completes_crlf) {
        lines.push_back(std::exchange(partial_, {}));
      }
      if (partial_.size() > longest_line)
        throw Error("{}, line {}: a text is at most 16 MB", name_, lines_ + 1);
    }
  }
  lines_ += std::ssize(lines);
  return lines;
}

}  // namespace heed::cli
