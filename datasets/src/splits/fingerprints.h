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
  std::vector<Fingerprint> texts = {};  // Of a pair's two texts, in place of words and shingles.
  Fingerprint document = 0;             // Of all the rows of its document, if that is known.
};

// What a model reads of each row: its recording if there are any, and otherwise its text or its
// pair of texts.
struct Inputs {
  std::span<const std::string> texts;
  std::span<const Audio> recordings = {};
  std::span<const std::string> pairs = {};
};

// A recording has no words.
std::vector<Signature> signatures_of(const Inputs& inputs, bool with_shingles = true);
std::vector<Fingerprint> fingerprints_of(const Inputs& inputs);

// For each text, the first of its cluster: the texts that are linked to it because one largely
// contains another. The time is about linear in the texts' total length.
std::vector<Index> near_duplicate_clusters(const std::vector<Signature>& texts);
// The same for pairs, which are linked by a text that they share.
std::vector<Index> shared_text_clusters(const std::vector<Signature>& pairs);

}  // namespace heed::datasets::detail
