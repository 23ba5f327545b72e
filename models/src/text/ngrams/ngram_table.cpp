#include "models/src/text/ngrams/ngram_table.h"

#include <heed/core/creation.h>
#include <zlib.h>

#include <algorithm>
#include <numeric>

#include "core/internal/safetensors_file.h"
#include "core/kernels/parallel.h"
#include "nn/internal/stored_state.h"

namespace heed::models {
namespace {

using Key = NgramTable::Key;

constexpr detail::StoredFormat ngrams_format{"heed-ngrams", 1};
constexpr const char* gaps_tensor = "gaps";
constexpr const char* digits_tensor = "digits";
constexpr std::size_t most_inflation = 1032;  // That deflate can reach.
constexpr std::int32_t first_known_id = 2;
// N-grams are sorted in parts of about this many, so that memory does not grow with the texts.
constexpr Index ngrams_per_part = 1 << 22;

Key placed_id(std::int32_t id, Index place) {
  return static_cast<Key>(id) << (NgramTable::bits_per_id * (NgramTable::longest - 1 - place));
}

Index first_id(Key key) { return static_cast<Index>(key / placed_id(1, 0)); }

// Calls visit(key, end) for each n-gram that starts at `first`, the shortest first.
template <class Visit>
void each_ngram_at(const TokenIds& text, Index first, Index order, const Visit& visit) {
  Key key = 0;
  const Index last = std::min(first + order, std::ssize(text));
  for (Index next = first; next < last && text[next] >= first_known_id; ++next)
    visit(key |= placed_id(text[next], next - first), next + 1);
}

struct CountedKey {
  Index texts;
  Key key;
};

// Of the n-grams whose first id leaves the remainder `part`, when divided by `parts`.
std::vector<CountedKey> count_part(const std::vector<TokenIds>& texts, const NgramLimits& limits,
                                   std::int32_t part, std::int32_t parts) {
  std::vector<Key> all;
  for (const TokenIds& text : texts) {
    const Index before = std::ssize(all);
    for (Index first = 0; first < std::ssize(text); ++first) {
      if (text[first] % parts == part)
        each_ngram_at(text, first, limits.order, [&](Key key, Index) { all.push_back(key); });
    }
    std::sort(all.begin() + before, all.end());
    all.erase(std::unique(all.begin() + before, all.end()), all.end());
  }
  std::sort(all.begin(), all.end());
  std::vector<CountedKey> counted;
  for (auto run = all.begin(), end = run; run != all.end(); run = end) {
    while (end != all.end() && *end == *run) ++end;
    if (end - run >= limits.least_texts) counted.push_back({end - run, *run});
  }
  return counted;
}

}  // namespace

std::vector<TokenIds> token_ids(const Sequences& batch) {
  const auto ids = batch.values().data<Index>().begin();
  std::vector<TokenIds> texts(batch.size());
  for (Index i = 0; i < batch.size(); ++i)
    texts[i].assign(ids + batch.offsets()[i], ids + batch.offsets()[i + 1]);
  return texts;
}

NgramTable::NgramTable(std::vector<Key> keys)
    : keys_(std::move(keys)), starts_(keys_.empty() ? 1 : first_id(keys_.back()) + 2) {
  for (const Key key : keys_) ++starts_[first_id(key) + 1];
  std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
}

NgramTable NgramTable::counted_in(const std::vector<TokenIds>& texts, const NgramLimits& limits) {
  Index tokens = 0;
  for (const TokenIds& text : texts) tokens += std::ssize(text);
  const auto count = static_cast<std::int32_t>(1 + tokens * limits.order / ngrams_per_part);
  std::vector<std::vector<CountedKey>> parts(count);
  kernels::parallel_for(count, [&](Index part) {
    parts[part] = count_part(texts, limits, static_cast<std::int32_t>(part), count);
  });
  std::vector<CountedKey> all;
  for (const std::vector<CountedKey>& part : parts) all.insert(all.end(), part.begin(), part.end());
  std::vector<Key> keys(std::min(limits.most_ngrams, std::ssize(all)));
  const auto end = all.begin() + std::ssize(keys);
  std::nth_element(all.begin(), end, all.end(), [](const CountedKey& a, const CountedKey& b) {
    return a.texts != b.texts ? a.texts > b.texts : a.key < b.key;
  });
  std::transform(all.begin(), end, keys.begin(), [](const CountedKey& one) { return one.key; });
  std::sort(keys.begin(), keys.end());
  return NgramTable(std::move(keys));
}

// The gap before each key, in digits of base 128 from the lowest. All but a gap's last digit are
// stored plus 128. Deflating halves them.
void NgramTable::save(const std::filesystem::path& path) const {
  std::vector<Bytef> digits;
  Key previous = 0;
  for (const Key key : keys_) {
    Key gap = key - std::exchange(previous, key);
    for (; gap >= 128; gap /= 128) digits.push_back(gap % 128 + 128);
    digits.push_back(gap);
  }
  uLongf size = compressBound(digits.size());
  std::vector<std::int8_t> deflated(size);
  if (compress(reinterpret_cast<Bytef*>(deflated.data()), &size, digits.data(), digits.size()) !=
      Z_OK)
    throw Error("cannot write {}: out of memory", path.string());
  const std::vector<Index> bytes(deflated.begin(), deflated.begin() + static_cast<Index>(size));
  save_safetensors(path,
                   {{gaps_tensor, tensor(bytes)}, {digits_tensor, tensor(std::ssize(digits))}},
                   ngrams_format.metadata(), {.narrow_integers = true});
}

NgramTable NgramTable::load(const detail::InputFile& file) {
  const std::filesystem::path& path = file.path();
  auto [stored, metadata] = detail::read_safetensors(file);
  ngrams_format.check(metadata, path);
  const auto require = [&](bool holds) {
    if (!holds) throw Error("{} is damaged: it is not a rising list of n-grams", path.string());
  };
  const Tensor bytes = stored[gaps_tensor], count = stored[digits_tensor];
  require(bytes.defined() && bytes.dtype() == DType::i64 && count.defined() &&
          count.dtype() == DType::i64 && count.numel() == 1);
  const std::vector<Bytef> deflated(bytes.data<Index>().begin(), bytes.data<Index>().end());
  auto size = static_cast<uLongf>(count.item<Index>());
  require(size <= most_inflation * deflated.size());
  std::vector<Bytef> digits(size);
  require(uncompress(digits.data(), &size, deflated.data(), deflated.size()) == Z_OK &&
          size == digits.size());
  constexpr int key_bits = longest * bits_per_id;
  std::vector<Key> keys;
  Key key = 0, gap = 0;
  int shift = 0;
  for (const Bytef digit : digits) {
    require(shift < key_bits);
    gap |= static_cast<Key>(digit & 127) << shift;
    shift = digit >= 128 ? shift + 7 : 0;
    if (digit >= 128) continue;
    require(gap > 0 && (key + gap) >> key_bits == 0);
    keys.push_back(key += std::exchange(gap, 0));
  }
  require(shift == 0);
  return NgramTable(std::move(keys));
}

NgramTable NgramTable::joined_with(const NgramTable& other) const {
  std::vector<Key> keys;
  std::ranges::set_union(keys_, other.keys_, std::back_inserter(keys));
  return NgramTable(std::move(keys));
}

std::vector<NgramTable::Match> NgramTable::find_all(const TokenIds& text) const {
  std::vector<Match> matches;
  for (Index first = 0; first < std::ssize(text); ++first) {
    if (text[first] + 1 >= std::ssize(starts_)) continue;
    const Key* from = keys_.data() + starts_[text[first]];
    const Key* const to = keys_.data() + starts_[text[first] + 1];
    each_ngram_at(text, first, longest, [&](Key key, Index end) {
      from = std::lower_bound(from, to, key);
      if (from != to && *from == key) matches.push_back({from - keys_.data(), first, end});
    });
  }
  return matches;
}

std::vector<NgramTable::Match> NgramTable::find(const TokenIds& text) const {
  std::vector<Match> matches = find_all(text);
  std::ranges::stable_sort(matches, {}, &Match::row);
  const auto same_row = [](const Match& a, const Match& b) { return a.row == b.row; };
  matches.erase(std::unique(matches.begin(), matches.end(), same_row), matches.end());
  return matches;
}

}  // namespace heed::models
