// Telling whether data or weights are the same as before, or as on another rank.
#pragma once

#include <heed/datasets/pair_dataset.h>
#include <heed/datasets/tagged_dataset.h>
#include <heed/datasets/text_dataset.h>

namespace heed::models {

// FNV-1a over several parts. It is there to notice accidents, not tampering.
class Checksum {
 public:
  void add(std::string_view bytes);
  void add(Index number) { mix(static_cast<std::uint64_t>(number)); }
  void add_floats(std::span<const float> values) {
    add({reinterpret_cast<const char*>(values.data()), values.size_bytes()});
  }
  std::string text() const { return fmt::format("checksum {:016x}", hash_); }

 private:
  void mix(std::uint64_t value) { hash_ = (hash_ ^ value) * 0x100000001b3; }

  std::uint64_t hash_ = 0xcbf29ce484222325;
};

std::string checksum_of(const NamedTensors& tensors);

// The number of examples, and their checksum.
std::string described(const datasets::TextDataset& data);
std::string described(const datasets::PairDataset& data);
std::string described(const datasets::TaggedDataset& data);

}  // namespace heed::models
