#include "datasets/src/fingerprints.h"

#include <unicode/uchar.h>
#include <xxhash.h>

#include <algorithm>

#include "core/kernels/parallel.h"
#include "datasets/src/token_scan.h"
#include "datasets/src/utf8.h"

namespace heed::datasets {
namespace detail {
namespace {

constexpr Index texts_per_hashing_task = 64;

// Stored fingerprints depend on this. `folded` is a text's tokens, with nothing between them.
Fingerprint fingerprint_of(std::string_view folded) {
  // Longer texts that differ only in punctuation are copies. Shorter ones may be "1.5" and "15".
  constexpr std::size_t least_distinctive_bytes = 24;
  std::string bare;
  for (Index begin = 0, end = 0; begin < std::ssize(folded); begin = end) {
    if (u_ispunct(next_character(folded, end)) == 0) bare += folded.substr(begin, end - begin);
  }
  return hash_of(bare.size() >= least_distinctive_bytes ? bare : folded);
}

Signature signature_of(std::string_view text, bool with_shingles) {
  Signature signature;
  std::string folded;
  std::uint64_t previous = 0;
  scan_tokens(text, TokenUnit::words, [&](std::string_view token, Index, Index) {
    folded += token;
    if (Index end = 0; !with_shingles || u_ispunct(next_character(token, end)) != 0) return;
    if (signature.words++ > 0) signature.shingles.push_back(hash_of(token, previous));
    signature.shingles.push_back(previous = hash_of(token));
  });
  signature.fingerprint = fingerprint_of(folded);
  std::vector<std::uint32_t>& shingles = signature.shingles;
  std::sort(shingles.begin(), shingles.end());
  shingles = {shingles.begin(), std::unique(shingles.begin(), shingles.end())};
  return signature;
}

std::vector<Signature> signatures_of(const std::vector<std::string>& texts,
                                     const std::vector<Audio>& recordings, bool with_shingles) {
  std::vector<Signature> all(texts.size());
  kernels::parallel_blocks(std::ssize(all), texts_per_hashing_task, [&](Index begin, Index end) {
    for (Index i = begin; i < end; ++i) {
      if (!recordings.empty()) {
        const std::vector<float>& samples = recordings[i].samples;
        all[i].fingerprint = XXH3_64bits(samples.data(), samples.size() * sizeof(float));
        continue;
      }
      try {
        all[i] = signature_of(texts[i], with_shingles);
      } catch (const Error& error) {
        throw Error("text {}: {}", i + 1, error.what());
      }
    }
  });
  return all;
}

std::vector<Fingerprint> fingerprints_in(const std::vector<Signature>& all) {
  std::vector<Fingerprint> fingerprints(all.size());
  std::ranges::transform(all, fingerprints.begin(), &Signature::fingerprint);
  return fingerprints;
}

}  // namespace

std::uint64_t hash_of(std::string_view bytes, std::uint64_t seed) {
  return XXH3_64bits_withSeed(bytes.data(), bytes.size(), seed);
}

std::vector<Signature> signatures(const TextDataset& data) {
  return signatures_of(data.texts, {}, true);
}

std::vector<Signature> signatures(const PairDataset& data) {
  return signatures_of(data.sources, data.recordings, true);
}

}  // namespace detail

std::vector<Fingerprint> fingerprints(const TextDataset& data) {
  return detail::fingerprints_in(detail::signatures_of(data.texts, {}, false));
}

std::vector<Fingerprint> fingerprints(const PairDataset& data) {
  validate(data);
  return detail::fingerprints_in(detail::signatures_of(data.sources, data.recordings, false));
}

}  // namespace heed::datasets
