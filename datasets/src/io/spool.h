// Where the rows of an output file wait until the last is known.
#pragma once

#include <filesystem>
#include <fstream>
#include <string>

namespace heed::datasets::detail {

// A file without a name, beside its destination. It leaves nothing behind if the process is killed.
class Spool {
 public:
  // `input` is any file that the rows come from, or "-" for standard input. It is never replaced.
  Spool(std::filesystem::path destination, std::filesystem::path input, bool overwrite);

  void check_destination() const;
  // An error that names the class `owner`, after `close`.
  void check_open(const char* owner) const;

  void write(std::string_view bytes);
  // From writing to reading.
  void rewind();
  std::string read_line();
  std::string read(std::size_t bytes);
  void close() { file_.close(); }

 private:
  void check() const;

  std::filesystem::path destination_, input_;
  bool overwrite_;
  std::fstream file_;
};

}  // namespace heed::datasets::detail
