#include <heed/core/error.h>

#include <algorithm>
#include <set>
#include <sstream>

#include "models/src/translate/architecture.h"

namespace heed::models {
namespace {

using datasets::CodecUnit;

constexpr std::size_t most_symbols = 200;
constexpr std::size_t uses_of_a_symbol = 20;
constexpr std::size_t shortest_sentence_bytes = 32;
constexpr std::size_t shortest_sentence_words = 4;

struct WordCounts {
  explicit WordCounts(const std::vector<std::string>& texts) {
    for (const std::string& text : texts) {
      bytes += text.size();
      std::istringstream stream(text);
      for (std::string word; stream >> word; ++words) {
        if (are_symbols()) distinct.insert(word);
      }
    }
  }

  bool are_symbols() const { return distinct.size() <= most_symbols; }

  std::set<std::string> distinct;  // Only until there are too many to be symbols.
  std::size_t words = 0, bytes = 0;
};

// Symbols that recur, such as phonemes, are words. Short texts are spelt. Sentences are subwords.
CodecUnit suitable_unit(const std::vector<std::string>& texts) {
  const WordCounts counts(texts);
  if (counts.are_symbols() && counts.words >= uses_of_a_symbol * counts.distinct.size())
    return CodecUnit::words;
  if (counts.bytes < shortest_sentence_bytes * texts.size()) return CodecUnit::characters;
  return datasets::can_learn_subwords() ? CodecUnit::subwords : CodecUnit::words;
}

// An empty `unit` gets the choice.
datasets::Codec codec_for(const std::vector<std::string>& texts, Auto<CodecUnit>& unit, Index size,
                          const datasets::Codec* earlier) {
  if (earlier != nullptr) unit = earlier->unit();
  if (!unit) unit = suitable_unit(texts);
  const datasets::CodecOptions options{.max_size = size, .unit = *unit};
  return earlier != nullptr ? earlier->extended(texts, options)
                            : datasets::Codec::build(texts, options);
}

}  // namespace

bool is_prose(const std::vector<std::string>& texts) {
  const WordCounts counts(texts);
  return !counts.are_symbols() && counts.words >= shortest_sentence_words * texts.size();
}

datasets::Codecs choose_codecs(const datasets::PairDataset& train,
                               Seq2SeqArchitecture& architecture, const datasets::Codecs* earlier) {
  const Index size = architecture.vocabulary_size;
  const datasets::Codec* earlier_target = earlier != nullptr ? &earlier->target : nullptr;
  Auto<CodecUnit>& unit = architecture.tokens;
  if (train.is_speech()) return {{}, codec_for(train.targets, unit, size, earlier_target)};

  Auto<CodecUnit>& target_unit = architecture.target_tokens;
  if (architecture.ties_embeddings) {
    std::vector<std::string> both = train.sources;
    both.insert(both.end(), train.targets.begin(), train.targets.end());
    const datasets::Codec joint = codec_for(both, unit, 2 * size, earlier_target);
    target_unit = unit;
    return {joint, joint};
  }
  if (!target_unit) target_unit = unit;
  return {codec_for(train.sources, unit, size, earlier != nullptr ? &*earlier->source : nullptr),
          codec_for(train.targets, target_unit, size, earlier_target)};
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
