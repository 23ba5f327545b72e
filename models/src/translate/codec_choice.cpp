#include <heed/core/error.h>
#include <heed/datasets/tokenizer.h>

#include <algorithm>
#include <set>
#include <sstream>

#include "models/src/translate/architecture.h"
#include "models/src/translate/scripts.h"

namespace heed::models {
namespace {

using datasets::CodecUnit;

constexpr std::size_t most_symbols = 200;
constexpr std::size_t uses_of_a_symbol = 20;
constexpr std::size_t shortest_sentence_bytes = 32;
constexpr std::size_t shortest_sentence_words = 4;

// With more subwords than this, rare words become single tokens that are too rare to learn.
constexpr Index words_for_each_subword = 20, fewest_subwords = 300;

struct WordCounts {
  WordCounts(const std::vector<std::string>& texts, const Run& run)
      : script(run.began_in_release_1() ? Script::spaced : script_of(texts)) {
    for (const std::string& text : texts) {
      bytes += text.size();
      if (script != Script::spaced) {
        for (const datasets::Token& token : datasets::Tokenizer()(text)) add(token.text);
        continue;
      }
      std::istringstream stream(text);
      for (std::string word; stream >> word;) add(word);
    }
  }

  void add(const std::string& word) {
    if (are_symbols()) distinct.insert(word);
    ++words;
  }
  bool are_symbols() const { return distinct.size() <= most_symbols; }

  Script script;
  std::set<std::string> distinct;  // Only until there are too many to be symbols.
  std::size_t words = 0, bytes = 0;
};

// Symbols that recur, such as phonemes, are words, unless new words are to be copied. Short texts,
// Chinese and Japanese are spelt. Sentences are subwords.
CodecUnit suitable_unit(const WordCounts& counts, std::size_t texts, bool has_tags) {
  const bool may_be_words = counts.script == Script::spaced && !has_tags;
  if (may_be_words && counts.are_symbols() &&
      counts.words >= uses_of_a_symbol * counts.distinct.size())
    return CodecUnit::words;
  if (counts.bytes < shortest_sentence_bytes * texts || counts.script == Script::chinese ||
      counts.script == Script::japanese)
    return CodecUnit::characters;
  if (datasets::can_learn_subwords()) return CodecUnit::subwords;
  return counts.script == Script::spaced ? CodecUnit::words : CodecUnit::characters;
}

}  // namespace

bool is_prose(const std::vector<std::string>& texts, const Run& run) {
  const WordCounts counts(texts, run);
  return !counts.are_symbols() && counts.words >= shortest_sentence_words * texts.size();
}

std::optional<datasets::PairDataset> tagged_pairs(const datasets::PairDataset& data,
                                                  const std::optional<datasets::Lexicon>& lexicon) {
  if (!lexicon || lexicon->tags() == 0) return std::nullopt;
  return lexicon->tagged(data);
}

datasets::Codecs choose_codecs(const datasets::PairDataset& pairs,
                               Seq2SeqArchitecture& architecture, const datasets::Codecs* earlier,
                               const Run& run) {
  std::optional<datasets::Lexicon> lexicon;
  if (run.began_in_release_1()) architecture.has_lexicon = false;
  if (architecture.has_lexicon && !pairs.is_speech()) {
    lexicon = earlier != nullptr && earlier->lexicon ? earlier->lexicon->extended(pairs)
                                                     : datasets::Lexicon::build(pairs);
  }
  const std::optional<datasets::PairDataset> tagged = tagged_pairs(pairs, lexicon);
  const datasets::PairDataset& train = tagged ? *tagged : pairs;

  // An empty `unit` gets the choice.
  const auto codec_for = [&](const std::vector<std::string>& texts, Auto<CodecUnit>& unit,
                             Index size, const datasets::Codec* old, bool is_written) {
    const WordCounts counts(texts, run);
    if (old != nullptr) unit = old->unit();
    if (!unit) unit = suitable_unit(counts, texts.size(), tagged.has_value());
    datasets::CodecOptions options{.max_size = size, .unit = *unit};
    if (!run.began_in_release_1()) {
      options.keep_spaces = is_written;
      options.keep_gaps = true;
      const Index affordable = static_cast<Index>(counts.words) / words_for_each_subword;
      if (unit == CodecUnit::subwords)
        options.max_size = std::min(size, std::max(fewest_subwords, affordable));
    }
    return old != nullptr ? old->extended(texts, options) : datasets::Codec::build(texts, options);
  };

  const Index size = architecture.vocabulary_size;
  const datasets::Codec* earlier_target = earlier != nullptr ? &earlier->target : nullptr;
  Auto<CodecUnit>& unit = architecture.tokens;
  if (train.is_speech()) return {{}, codec_for(train.targets, unit, size, earlier_target, true)};

  Auto<CodecUnit>& target_unit = architecture.target_tokens;
  if (architecture.ties_embeddings) {
    std::vector<std::string> both = train.sources;
    both.insert(both.end(), train.targets.begin(), train.targets.end());
    const datasets::Codec joint = codec_for(both, unit, 2 * size, earlier_target, true);
    target_unit = unit;
    return {joint, joint, lexicon};
  }
  if (!target_unit) target_unit = unit;
  return {
      codec_for(train.sources, unit, size, earlier != nullptr ? &*earlier->source : nullptr, false),
      codec_for(train.targets, target_unit, size, earlier_target, true), lexicon};
}

void check_direction(const datasets::PairDataset& data, const datasets::Codecs& codecs) {
  if (!codecs.source || data.is_speech()) return;
  const auto unknown_share = [](const datasets::Codec& codec,
                                const std::vector<std::string>& texts) {
    constexpr std::size_t sampled = 200;
    double unknown = 0, tokens = 0;
    for (std::size_t i = 0; i < texts.size(); i += texts.size() / sampled + 1) {
      const std::vector<Index> ids = codec.encode(texts[i]);
      unknown += std::ranges::count(ids, datasets::Codec::unknown_id);
      tokens += std::ssize(ids);
    }
    return unknown / std::max(tokens, 1.0);
  };
  const double as_given =
      unknown_share(*codecs.source, data.sources) + unknown_share(codecs.target, data.targets);
  const double swapped =
      unknown_share(*codecs.source, data.targets) + unknown_share(codecs.target, data.sources);
  if (as_given > swapped + 0.5) {
    throw Error(
        "the data's sides are the wrong way round for this model, which lacks {:.0f}% of their "
        "tokens, and {:.0f}% if they are swapped; swap the source and the target",
        50 * as_given, 50 * swapped);
  }
}

}  // namespace heed::models
