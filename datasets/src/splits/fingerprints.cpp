#include "datasets/src/splits/fingerprints.h"

#include <xxhash.h>

#include <algorithm>

#include "core/kernels/parallel.h"
#include "datasets/src/splits/folded_text.h"
#include "datasets/src/tokens/token_table.h"

// Its results are stored, and they changed from one version to the next until 0.8.0.
static_assert(XXH_VERSION_NUMBER >= 800, "XXH3 needs xxHash 0.8.0 or newer");

namespace heed::datasets::detail {
namespace {

Signature signature_of(std::string_view text, bool with_shingles) {
  Signature signature;
  FoldedText folded;
  std::uint64_t previous = 0;
  scan_tokens(text, Tokenizer(TokenUnit::words, TokenRules::v1),
              [&](std::string_view token, Index, Index) {
                if (!folded.append(token) || !with_shingles) return;
                if (token.find_first_not_of('>') == token.npos) return;  // It marks a quoted line.
                if (signature.words++ > 0) signature.shingles.push_back(hash_of(token, previous));
                signature.shingles.push_back(previous = hash_of(token));
              });
  signature.fingerprint = folded.fingerprint({}, folded.end());
  std::vector<std::uint32_t>& shingles = signature.shingles;
  std::sort(shingles.begin(), shingles.end());
  shingles = {shingles.begin(), std::unique(shingles.begin(), shingles.end())};
  return signature;
}

// The same for a pair and its reverse.
Signature pair_signature(std::string_view first, std::string_view second) {
  const Fingerprint a = signature_of(first, false).fingerprint,
                    b = signature_of(second, false).fingerprint;
  return {.fingerprint = hash_of(fmt::format("{:x}", std::max(a, b)), std::min(a, b)),
          .texts = {a, b}};
}

}  // namespace

std::uint64_t hash_of(std::string_view bytes, std::uint64_t seed) {
  return XXH3_64bits_withSeed(bytes.data(), bytes.size(), seed);
}

std::vector<Signature> signatures_of(const Inputs& inputs, bool with_shingles) {
  std::vector<Signature> all(inputs.texts.size());
  kernels::parallel_blocks(std::ssize(all), texts_per_hashing_task, [&](Index begin, Index end) {
    for (Index i = begin; i < end; ++i) {
      if (!inputs.recordings.empty()) {
        const std::vector<float>& samples = inputs.recordings[i].samples;
        all[i].fingerprint = XXH3_64bits(samples.data(), samples.size() * sizeof(float));
        continue;
      }
      all[i] = naming_text(i, [&] {
        return inputs.pairs.empty() ? signature_of(inputs.texts[i], with_shingles)
                                    : pair_signature(inputs.texts[i], inputs.pairs[i]);
      });
    }
  });
  return all;
}

std::vector<Fingerprint> fingerprints_of(const Inputs& inputs) {
  std::vector<Fingerprint> all(inputs.texts.size());
  std::ranges::transform(signatures_of(inputs, false), all.begin(), &Signature::fingerprint);
  return all;
}

}  // namespace heed::datasets::detail
