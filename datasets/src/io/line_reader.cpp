#include <heed/datasets/line_reader.h>

#include "datasets/src/io/file_stream.h"
#include "datasets/src/io/limits.h"
#include "datasets/src/io/line_stream.h"
#include "datasets/src/io/strings.h"

namespace heed::datasets {

struct LineReader::Streams {
  Streams(const std::filesystem::path& path, const std::string& encoding)
      : file(path), inflated(file, detail::any_unpacked_size), lines(inflated, encoding) {}

  detail::FileStream file;
  detail::InflatedStream inflated;
  detail::LineStream lines;
};

LineReader::LineReader(const std::filesystem::path& path, const LineReaderOptions& options)
    : streams_(std::make_unique<Streams>(path, options.encoding)) {}

LineReader::LineReader(LineReader&&) noexcept = default;
LineReader& LineReader::operator=(LineReader&&) noexcept = default;
LineReader::~LineReader() = default;

std::vector<std::string> LineReader::next() {
  detail::LineStream& lines = streams_->lines;
  std::vector<std::string> arrived;
  for (lines.peek(); lines.ready() > 0; lines.drop()) arrived.push_back(*lines.peek());
  return arrived;
}

std::string LineReader::rest(std::size_t max_bytes) {
  const std::string text = streams_->lines.take_rest(static_cast<Index>(max_bytes));
  if (text.size() > max_bytes) throw Error("{}: a text is at most {} MB", name(), max_bytes >> 20);
  return detail::with_plain_line_ends(text);
}

const std::string& LineReader::name() const { return streams_->file.name(); }

}  // namespace heed::datasets
