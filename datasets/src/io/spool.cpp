#include "datasets/src/io/spool.h"

#include <heed/core/error.h>
#include <unistd.h>

#include <cerrno>

namespace heed::datasets::detail {

Spool::Spool(std::filesystem::path destination, std::filesystem::path input, bool overwrite)
    : destination_(std::move(destination)), input_(std::move(input)), overwrite_(overwrite) {
  check_destination();
  std::string name = destination_.parent_path() / ".heed-rows-XXXXXX";
  if (const int descriptor = mkstemp(name.data()); descriptor >= 0) {
    file_.open(name, std::ios::in | std::ios::out | std::ios::binary);
    ::close(descriptor);
    unlink(name.c_str());
  }
  check();
}

void Spool::check_destination() const {
  const std::string name = destination_;
  std::error_code absent;
  if (!exists(destination_, absent)) return;
  if (equivalent(destination_, input_ == "-" ? "/dev/stdin" : input_, absent))
    throw Error("cannot write {}: it is the input; choose another name", name);
  if (!is_regular_file(destination_, absent))
    throw Error("cannot write {}: it is not a regular file", name);
  if (!overwrite_) throw Error("{} already exists; choose another name, or give `overwrite`", name);
}

void Spool::check_open(const char* owner) const {
  if (!file_.is_open()) throw Error("{}: {} is already committed", owner, destination_.string());
}

void Spool::write(std::string_view bytes) {
  file_ << bytes;
  check();
}

void Spool::rewind() {
  file_.flush().seekp(0);
  check();
}

std::string Spool::read_line() {
  std::string line;
  std::getline(file_, line);
  check();
  return line;
}

std::string Spool::read(std::size_t bytes) {
  std::string block(bytes, '\0');
  file_.read(block.data(), std::ssize(block));
  check();
  return block;
}

void Spool::check() const {
  if (file_.is_open() && file_) return;
  const std::string cause = std::generic_category().message(errno);
  throw Error("cannot write {}: {}", destination_.string(), cause);
}

}  // namespace heed::datasets::detail
