#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace heed::cli {

// The lines of a file or of standard input, as they arrive. A line ends at LF, CRLF or CR.
class LineReader {
 public:
  explicit LineReader(const std::optional<std::string>& path);
  LineReader(const LineReader&) = delete;
  LineReader& operator=(const LineReader&) = delete;
  ~LineReader();

  // Waits for one line and returns all that have come; none at the end.
  std::vector<std::string> next();
  const std::string& name() const { return name_; }

 private:
  std::string name_;
  int descriptor_;
  std::string partial_;
  bool after_return_ = false;
  std::int64_t lines_ = 0;
};

}  // namespace heed::cli
