// Vectors of one width, written one a row as a NumPy array or as JSON Lines.
#pragma once

#include <heed/core/dtype.h>

#include <filesystem>
#include <memory>
#include <span>
#include <string>

namespace heed::datasets {

struct VectorWriterOptions {
  bool overwrite = false;  ///< Replaces an existing file, though never `input`.
  /// Any file that the vectors' texts come from. "-" is standard input.
  std::filesystem::path input = {};
};

/// As in `{"vector":[0.6,-0.8]}`. Each number has the fewest digits that read back as the same f32.
/// A `file`, that of its text, comes first if it is not empty.
std::string vector_json(std::span<const float> vector, const std::string& file = {});

/// Writes a .npy file of f32 [rows, width], or a .jsonl file with the `vector_json` of each row, in
/// constant memory. The file appears on `commit`, whole.
///
///     VectorWriter writer("vectors.npy", 2);
///     writer.write(std::vector{0.6f, -0.8f});
///     writer.commit();
class VectorWriter {
 public:
  VectorWriter(const std::filesystem::path& path, Index width,
               const VectorWriterOptions& options = {});
  VectorWriter(VectorWriter&&) noexcept;
  VectorWriter& operator=(VectorWriter&&) noexcept;
  ~VectorWriter();

  /// Takes `width` finite numbers. A .npy file has no place for `file`.
  void write(std::span<const float> vector, const std::string& file = {});
  /// Returns the number of rows.
  Index commit();

 private:
  struct State;

  std::unique_ptr<State> state_;
};

}  // namespace heed::datasets
