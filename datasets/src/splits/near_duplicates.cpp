// A containment join with prefix filtering (Chaudhuri, Ganti and Kaushik 2006): a text that may
// lack k shingles of another must have one of any k + 1, so only the rarest k + 1 are looked up.
#include "datasets/src/splits/fingerprints.h"

#include <algorithm>
#include <bit>
#include <limits>
#include <span>

#include "core/kernels/parallel.h"
#include "datasets/src/splits/disjoint_sets.h"

namespace heed::datasets::detail {
namespace {

// A text is contained in one that has this share of its shingles,
constexpr Index contained_percent = 85;
// if it has half as many words, or so many that the overlap is no accident.
constexpr Index distinctive_words = 16;
// A shorter text is in unrelated ones, and would chain them all together. It joins only one.
constexpr Index least_bridging_words = 3;
// So does a sentence in a much longer text, which may be a quotation or a stock phrase.
constexpr Index least_quoted_words = 6;
// A longer text is judged by its lowest hashes, which are a random sample.
constexpr std::size_t sampled_shingles = 64;
// What more texts than this have as their rarest is a stock phrase.
constexpr Index most_texts_per_probe = 100;
constexpr Index texts_per_join_round = 1 << 14;

std::span<const std::uint32_t> sample_of(const Signature& text) {
  return {text.shingles.data(), std::min(text.shingles.size(), sampled_shingles)};
}

Index shingles_to_spare(const Signature& text) {
  return std::ssize(sample_of(text)) * (100 - contained_percent) / 100;
}

bool is_small_part(const Signature& inner, const Signature& outer) {
  return 2 * inner.words < outer.words && inner.words < distinctive_words;
}

bool is_contained(const Signature& inner, const Signature& outer) {
  if (inner.words > outer.words) return false;
  if (is_small_part(inner, outer) && inner.words < least_quoted_words) return false;
  Index spare = shingles_to_spare(inner);
  return std::ranges::none_of(sample_of(inner), [&](std::uint32_t shingle) {
    return !std::ranges::binary_search(outer.shingles, shingle) && --spare < 0;
  });
}

// From a shingle to the texts that have it among their rarest.
class ProbeIndex {
 public:
  explicit ProbeIndex(const std::vector<Signature>& texts) {
    std::size_t total = 0;
    for (const Signature& text : texts) total += sample_of(text).size();
    mask_ = std::bit_ceil(total + 1) - 1;
    // Collisions only make a shingle look commoner than it is.
    std::vector<std::uint16_t> counts(mask_ + 1);
    for (const Signature& text : texts) {
      for (const std::uint32_t shingle : sample_of(text)) {
        std::uint16_t& count = counts[shingle & mask_];
        if (count < std::numeric_limits<std::uint16_t>::max()) ++count;
      }
    }
    may_be_probe_.resize(mask_ + 1);
    std::vector<std::pair<std::uint16_t, std::uint32_t>> by_rarity;
    for (std::uint32_t text = 0; text < texts.size(); ++text) {
      by_rarity.clear();
      for (const std::uint32_t shingle : sample_of(texts[text]))
        by_rarity.emplace_back(counts[shingle & mask_], shingle);
      std::sort(by_rarity.begin(), by_rarity.end());
      by_rarity.resize(std::min(std::ssize(by_rarity), shingles_to_spare(texts[text]) + 1));
      for (const auto& [count, shingle] : by_rarity) {
        probes_.push_back({shingle, text});
        may_be_probe_[shingle & mask_] = true;
      }
    }
    std::ranges::sort(probes_, {}, &Probe::shingle);
  }

  // The texts that may be contained in `outer`.
  std::vector<Index> candidates(const Signature& outer) const {
    std::vector<Index> texts;
    for (const std::uint32_t shingle : outer.shingles) {
      if (!may_be_probe_[shingle & mask_]) continue;
      const auto [first, end] =
          std::equal_range(probes_.begin(), probes_.end(), Probe{shingle, 0},
                           [](const Probe& a, const Probe& b) { return a.shingle < b.shingle; });
      if (end - first > most_texts_per_probe) continue;
      for (auto probe = first; probe != end; ++probe) texts.push_back(probe->text);
    }
    std::sort(texts.begin(), texts.end());
    texts.erase(std::unique(texts.begin(), texts.end()), texts.end());
    return texts;
  }

 private:
  struct Probe {
    std::uint32_t shingle, text;
  };

  std::size_t mask_;
  std::vector<bool> may_be_probe_;
  std::vector<Probe> probes_;
};

}  // namespace

std::vector<Index> near_duplicate_clusters(const std::vector<Signature>& texts) {
  const Index count = std::ssize(texts);
  const ProbeIndex index(texts);
  DisjointSets clusters(count);
  std::vector<Index> shortest_outer(count, -1);  // For texts that are too short to bridge.
  for (Index first = 0; first < count; first += texts_per_join_round) {
    std::vector<std::vector<Index>> contained(std::min(texts_per_join_round, count - first));
    kernels::parallel_blocks(std::ssize(contained), 64, [&](Index begin, Index end) {
      for (Index i = begin; i < end; ++i) {
        contained[i] = index.candidates(texts[first + i]);
        std::erase_if(contained[i], [&](Index inner) {
          return inner == first + i || !is_contained(texts[inner], texts[first + i]);
        });
      }
    });
    for (Index outer = first; outer < first + std::ssize(contained); ++outer) {
      for (const Index inner : contained[outer - first]) {
        Index& shortest = shortest_outer[inner];
        if (texts[inner].words >= least_bridging_words &&
            !is_small_part(texts[inner], texts[outer])) {
          clusters.join(inner, outer);
        } else if (shortest < 0 || texts[outer].words < texts[shortest].words) {
          shortest = outer;
        }
      }
    }
  }
  for (Index text = 0; text < count; ++text) {
    if (shortest_outer[text] >= 0) clusters.join(text, shortest_outer[text]);
  }
  return clusters.roots();
}

}  // namespace heed::datasets::detail
