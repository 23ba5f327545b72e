// Hashes by which copies of a text, and texts that contain each other, are found.
#pragma once

#include <heed/datasets/pair_dataset.h>

namespace heed::datasets::detail {

std::uint64_t hash_of(std::string_view bytes, std::uint64_t seed = 0);

struct Signature {
  Fingerprint fingerprint = 0;
  Index words = 0;
  // Hashes of the words, and of each two that are adjacent. In rising order, each once.
  std::vector<std::uint32_t> shingles = {};
};

std::vector<Signature> signatures(const TextDataset& data);
// Of the sources. A recording has no words.
std::vector<Signature> signatures(const PairDataset& data);

}  // namespace heed::datasets::detail
