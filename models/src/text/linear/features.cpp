#include "models/src/text/linear/features.h"

#include <heed/core/error.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <string_view>

#include "core/kernels/parallel.h"

namespace heed::models::sparse {
namespace {

using Key = std::uint64_t;

// Each block is normalised on its own. A key's top two bits are its block.
enum Block { words, characters, pairs, block_count };
constexpr std::array<float, block_count> block_weights{1, 1.5, 1};
constexpr float vector_weight = 3;
constexpr float constant_value = 0.5;
constexpr float reversed_weight = 0.5;
constexpr int pair_window = 20;
constexpr int negation_scope = 6;
constexpr Index most_with_singletons = 300'000;
constexpr Index most_ngrams = 2'000'000;

Key combine(Key a, Key b) {  // SplitMix64's finaliser.
  Key x = a * 0x9e3779b97f4a7c15 + b + 1;
  x = (x ^ (x >> 30)) * 0xbf58476d1ce4e5b9;
  x = (x ^ (x >> 27)) * 0x94d049bb133111eb;
  return x ^ (x >> 31);
}

Block block_of(Key key) { return static_cast<Block>(key >> 62); }

// Each is its UTF-8 bytes as one number.
std::vector<Key> characters_of(std::string_view text) {
  std::vector<Key> all;
  for (const unsigned char byte : text) {
    if ((byte & 0xc0) != 0x80 || all.empty()) all.push_back(0);
    all.back() = all.back() << 8 | byte;
  }
  return all;
}

Key hash_of(std::span<const Key> symbols) {
  return std::accumulate(symbols.begin(), symbols.end(), Key{0}, combine);
}

bool negates(std::string_view word) {
  static constexpr std::array<std::string_view, 9> negations{
      "not", "no", "never", "without", "nothing", "cannot", "hardly", "neither", "nor"};
  return word.ends_with("n't") || std::ranges::find(negations, word) != negations.end();
}

bool ends_clause(std::string_view word) {
  return word == "but" || (word.size() == 1 && word.find_first_of(".,;:!?()") == 0);
}

struct Occurrence {
  Key key;
  bool is_reversed;  // It counts against its n-gram.
};

// In the order of their keys. A negated word has n-grams of its own, and also counts against those
// of the plain word, which is all there is to go by if training never saw it negated.
std::vector<Occurrence> occurrences(const Tokens& tokens, const FeatureOptions& options) {
  std::vector<Occurrence> found;
  if (tokens.empty()) return found;
  const auto add = [&](Block block, Key key, bool is_reversed = false) {
    found.push_back({static_cast<Key>(block) << 62 | key >> 2, is_reversed});
  };
  const auto add_ngrams = [&](Block block, const std::vector<Key>& symbols, Index shortest,
                              Index longest, bool is_reversed = false) {
    for (Index first = 0; first < std::ssize(symbols); ++first) {
      Key key = 0;
      for (Index last = first; last < std::min(first + longest, std::ssize(symbols)); ++last) {
        key = combine(key, symbols[last]);
        if (last - first + 1 >= shortest) add(block, key, is_reversed);
      }
    }
  };
  const Index count = std::ssize(tokens);
  std::vector<Key> sentence{'^'}, running, stems;
  for (Index i = 0, negated = 0; i < count; ++i) {
    const std::string& word = tokens[i].text;
    std::vector<Key> letters = characters_of(word);
    sentence.push_back(hash_of(letters));
    stems.push_back(hash_of(std::span(letters).first(std::min<std::size_t>(4, letters.size()))));

    if (ends_clause(word)) negated = 0;
    const bool reverses = negated > 0 && options.negates_characters;
    add(words, combine(sentence.back(), negated > 0 ? 1 : 0));
    if (reverses) add(words, combine(sentence.back(), 0), true);
    negated = negates(word) ? negation_scope : std::max<Index>(0, negated - 1);

    if (!options.characters) continue;
    if (options.unspaced) {
      if (i == 0 || tokens[i - 1].end != tokens[i].begin) running.push_back(' ');
      running.insert(running.end(), letters.begin(), letters.end());
      continue;
    }
    letters.insert(letters.begin(), ' ');
    letters.push_back(' ');
    add_ngrams(characters, letters, 2, 5, reverses);
    if (!reverses) continue;
    for (Key& letter : letters) letter = ~letter;
    add_ngrams(characters, letters, 2, 5);
  }
  sentence.push_back('$');
  add_ngrams(words, sentence, 2, options.word_order);
  if (!running.empty()) running.push_back(' ');
  add_ngrams(characters, running, 1, 3);
  for (Index i = 0; options.pairs && i < count; ++i) {
    for (Index j = i + 1; j < std::min(count, i + 1 + pair_window); ++j)
      add(pairs, combine(std::min(stems[i], stems[j]), std::max(stems[i], stems[j])));
  }
  std::ranges::sort(found, {}, &Occurrence::key);
  return found;
}

float sublinear(Index count) {
  return count <= 1 ? static_cast<float>(count) : 1 + std::log(static_cast<float>(count));
}

// Calls visit(run) for each run of occurrences with one key.
template <class Visit>
void each_ngram(const std::vector<Occurrence>& found, const Visit& visit) {
  for (auto run = found.begin(), end = run; run != found.end(); run = end) {
    while (end != found.end() && end->key == run->key) ++end;
    visit(std::span(run, end));
  }
}

float idf_of(const Vectorizer::State& state, Index count) {
  const double ratio = static_cast<double>(state.texts + 1) / static_cast<double>(count + 1);
  return static_cast<float>(std::pow(1 + std::log(ratio), state.options.idf_power));
}

}  // namespace

FeatureOptions choose_features(Index texts, const TokenSource& tokens_of, bool many_topics) {
  const Index step = std::max<Index>(1, texts / 2000);
  double sampled = 0, tokens = 0, touching = 0;
  for (Index i = 0; i < texts; i += step, ++sampled) {
    Index end = -1;
    for (const datasets::Token& token : tokens_of(i)) {
      ++tokens;
      touching += token.begin == end;
      end = token.end;
    }
  }
  const double length = tokens / std::max(1.0, sampled),
               total = length * static_cast<double>(texts);
  FeatureOptions options;
  options.unspaced = touching > 0.6 * tokens;
  // Memory: a token brings about 15 character n-grams (4 if unspaced), and up to 20 pairs.
  options.characters = total <= (options.unspaced ? 12e6 : 4e6);
  options.word_order = options.characters || total > 20e6 ? 2 : 3;
  options.pairs = many_topics && length <= 30 && total <= 1e6;
  options.negates_characters = !many_topics;
  options.idf_power = length > 100 ? 1 : 0.5;
  return options;
}

std::size_t KeyIndex::slot_of(Key key) const {
  const std::size_t mask = slots_.size() - 1;
  std::size_t slot = key & mask;
  while (slots_[slot] >= 0 && keys_[slots_[slot]] != key) slot = (slot + 1) & mask;
  return slot;
}

std::int32_t KeyIndex::insert(Key key) {
  if (2 * keys_.size() >= slots_.size()) {
    slots_.assign(2 * slots_.size(), -1);
    for (std::int32_t i = 0; i < std::ssize(keys_); ++i) slots_[slot_of(keys_[i])] = i;
  }
  std::int32_t& number = slots_[slot_of(key)];
  if (number < 0) {
    number = static_cast<std::int32_t>(keys_.size());
    keys_.push_back(key);
  }
  return number;
}

Vectorizer::Vectorizer(State state) : state_(std::move(state)) {
  for (const Key key : state_.keys) index_.insert(key);
  if (index_.keys().size() != state_.keys.size() ||
      state_.keys.size() != state_.document_counts.size())
    throw Error("a vectorizer needs distinct keys, and one count for each");
  for (const std::int32_t count : state_.document_counts) idf_.push_back(idf_of(state_, count));
  // An unknown n-gram adds to a text's norm as one seen once does. So an unfamiliar text gets weak
  // scores, and a held-out training text is scaled like a new one.
  idf_.push_back(idf_of(state_, 1));
}

Vectorizer Vectorizer::fit(Index texts, const TokenSource& tokens_of,
                           const FeatureOptions& options) {
  constexpr Index batch = 512;
  KeyIndex seen;
  std::vector<std::int32_t> counts;
  for (Index first = 0; first < texts; first += batch) {
    std::vector<std::vector<Key>> keys(std::min(batch, texts - first));
    kernels::parallel_for(std::ssize(keys), [&](Index i) {
      each_ngram(occurrences(tokens_of(first + i), options),
                 [&](auto run) { keys[i].push_back(run[0].key); });
    });
    for (const std::vector<Key>& of_text : keys) {
      for (const Key key : of_text) {
        const std::int32_t number = seen.insert(key);
        if (number == std::ssize(counts)) counts.push_back(0);
        ++counts[number];
      }
    }
  }
  const int least = std::ssize(counts) > most_with_singletons ? 2 : 1;
  std::vector<std::int32_t> kept;
  for (std::int32_t i = 0; i < std::ssize(counts); ++i) {
    if (counts[i] >= least) kept.push_back(i);
  }
  // The commonest first, so that their weights share cache lines.
  std::ranges::stable_sort(kept, std::greater(), [&](std::int32_t i) { return counts[i]; });
  kept.resize(std::min(std::ssize(kept), most_ngrams));
  State state{options, texts};
  for (const std::int32_t i : kept) {
    state.keys.push_back(seen.keys()[i]);
    state.document_counts.push_back(counts[i]);
  }
  return Vectorizer(std::move(state));
}

SparseRow Vectorizer::row(const Tokens& tokens, std::span<const float> vector) const {
  const FeatureOptions& options = state_.options;
  if (std::ssize(vector) != options.vector_size)
    throw Error("expected a sentence vector of {}, not {}", options.vector_size, vector.size());
  const auto square = [](bool used, float weight) { return used ? weight * weight : 0; };
  const float total = std::sqrt(
      square(true, block_weights[words]) + square(options.characters, block_weights[characters]) +
      square(options.pairs, block_weights[pairs]) + square(!vector.empty(), vector_weight));

  SparseRow row{{0, constant_value}};
  for (std::int32_t i = 0; i < std::ssize(vector); ++i)
    row.push_back({1 + i, vector[i] * vector_weight / total});
  std::array<float, block_count> squares{};
  std::vector<Block> blocks;
  each_ngram(occurrences(tokens, options), [&](auto run) {
    const std::int32_t number = index_.find(run[0].key);
    const Index against = std::ranges::count(run, true, &Occurrence::is_reversed);
    const float frequency =
        sublinear(std::ssize(run) - against) - reversed_weight * sublinear(against);
    const float value = frequency * (number < 0 ? idf_.back() : idf_[number]);
    squares[block_of(run[0].key)] += value * value;
    if (number < 0) return;
    row.push_back({static_cast<std::int32_t>(first_ngram() + number), value});
    blocks.push_back(block_of(run[0].key));
  });
  for (Index i = 0; i < std::ssize(blocks); ++i)
    row[first_ngram() + i].value *=
        block_weights[blocks[i]] / total / std::sqrt(squares[blocks[i]]);
  row.shrink_to_fit();
  return row;
}

}  // namespace heed::models::sparse
