#include <fmt/ranges.h>
#include <heed/core/detail/files.h>
#include <heed/datasets/vector_writer.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <nlohmann/json.hpp>

#include "datasets/src/io/file_names.h"
#include "datasets/src/io/spool.h"
#include "datasets/src/io/strings.h"

namespace heed::datasets {
namespace {

bool names_numpy_array(const std::filesystem::path& path) {
  const std::string extension = detail::extension_key(path.filename().native());
  if (!detail::is_one_of(extension, "npy jsonl ndjson"))
    throw Error("cannot write {}: the name must end in .npy or .jsonl", path.string());
  return extension == "npy";
}

// Version 1.0: a magic string, the length of the rest, and a Python dictionary. Spaces pad it, so
// that the numbers are aligned when the file is mapped into memory.
std::string numpy_header(Index rows, Index width) {
  static_assert(std::endian::native == std::endian::little);
  constexpr std::size_t whole_size = 128;
  std::string header("\x93NUMPY\x01\x00", 8);
  header += {static_cast<char>(whole_size - header.size() - 2), '\0'};
  header +=
      fmt::format("{{'descr': '<f4', 'fortran_order': False, 'shape': ({}, {}), }}", rows, width);
  header.resize(whole_size - 1, ' ');
  return header + "\n";
}

}  // namespace

std::string vector_json(std::span<const float> vector, const std::string& file) {
  const std::string first = file.empty() ? "" : "\"file\":" + nlohmann::json(file).dump() + ",";
  return fmt::format("{{{}\"vector\":[{}]}}", first, fmt::join(vector, ","));
}

// An array's header counts its rows, so they wait in a spool.
struct VectorWriter::State {
  std::filesystem::path path;
  Index width;
  bool is_array;
  detail::Spool spool;
  Index rows = 0;
  std::size_t bytes = 0;
};

VectorWriter::VectorWriter(const std::filesystem::path& path, Index width,
                           const VectorWriterOptions& options) {
  if (width < 1) throw Error("VectorWriter: the width must be at least 1, not {}", width);
  state_ = std::make_unique<State>(State{path, width, names_numpy_array(path),
                                         detail::Spool(path, options.input, options.overwrite)});
}

VectorWriter::VectorWriter(VectorWriter&&) noexcept = default;
VectorWriter& VectorWriter::operator=(VectorWriter&&) noexcept = default;
VectorWriter::~VectorWriter() = default;

void VectorWriter::write(std::span<const float> vector, const std::string& file) {
  State& state = *state_;
  state.spool.check_open("VectorWriter");
  if (std::ssize(vector) != state.width)
    throw Error("VectorWriter: {} numbers for a width of {}", vector.size(), state.width);
  if (!std::ranges::all_of(vector, [](float number) { return std::isfinite(number); }))
    throw Error("VectorWriter: row {} is not finite", state.rows + 1);
  const std::string row = state.is_array ? std::string(reinterpret_cast<const char*>(vector.data()),
                                                       vector.size_bytes())
                                         : vector_json(vector, file) + "\n";
  state.spool.write(row);
  state.bytes += row.size();
  ++state.rows;
}

Index VectorWriter::commit() {
  constexpr std::size_t block_bytes = 1 << 20;
  State& state = *state_;
  state.spool.check_open("VectorWriter");
  state.spool.rewind();
  heed::detail::AtomicFile file(state.path);
  if (state.is_array) file.write(numpy_header(state.rows, state.width));
  for (std::size_t done = 0; done < state.bytes; done += block_bytes)
    file.write(state.spool.read(std::min(block_bytes, state.bytes - done)));
  state.spool.check_destination();  // It may have appeared meanwhile.
  file.commit();
  state.spool.close();
  return state.rows;
}

}  // namespace heed::datasets
