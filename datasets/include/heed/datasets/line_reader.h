// Lines of text, streamed from a file or a pipe.
#pragma once

#include <heed/core/error.h>

#include <filesystem>
#include <memory>
#include <string>
#include <vector>

namespace heed::datasets {

struct LineReaderOptions {
  std::string encoding = {};  ///< As in `TextReadOptions`.
};

/// The lines of a file, a compressed file or a pipe, as UTF-8 and as they arrive. A line ends at
/// LF, CRLF or CR.
///
///     LineReader reader("reviews.txt.gz");
///     for (auto lines = reader.next(); !lines.empty(); lines = reader.next()) { /* ... */ }
class LineReader {
 public:
  /// "-" is standard input.
  explicit LineReader(const std::filesystem::path& path, const LineReaderOptions& options = {});
  LineReader(LineReader&&) noexcept;
  LineReader& operator=(LineReader&&) noexcept;
  ~LineReader();

  /// Waits for one line and returns all that have come, a bounded number; none at the end. A line
  /// that does not decode is an error, once the lines before it have been returned.
  std::vector<std::string> next();
  /// All that is left, with LF for each line end that it has. More than `max_bytes` is an error.
  std::string rest(std::size_t max_bytes);
  /// The path, or "standard input".
  const std::string& name() const;

 private:
  struct Streams;

  std::unique_ptr<Streams> streams_;
};

}  // namespace heed::datasets
