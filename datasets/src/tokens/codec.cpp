#include <heed/core/error.h>
#include <heed/datasets/codec.h>

#include <algorithm>

#include "datasets/src/tokens/codec_table.h"

namespace heed::datasets {
namespace {

constexpr Index default_subwords = 8'000;

struct TextCounts {
  detail::TokenMap words = {};
  Index gaps = 0;
};

TextCounts count_texts(std::span<const std::string> texts) {
  TextCounts counts;
  for (std::size_t i = 0; i < texts.size(); ++i) {
    try {
      const std::string text = detail::single_spaced(texts[i]);
      counts.gaps += std::count(text.begin(), text.end(), ' ');
      detail::for_each_word(
          text, [&](std::string_view word) { detail::add_count(counts.words, word, 1); });
    } catch (const Error& error) {
      throw Error("{} of text {}", error.what(), i);
    }
  }
  return counts;
}

// The words or characters that `options` keep, the commonest first.
std::vector<std::string> ranked_tokens(const TextCounts& counts, CodecUnit unit,
                                       CodecOptions options) {
  if (options.max_size != 0 && options.max_size <= detail::codec_special_count) {
    throw Error("Codec: max_size must be 0 (no limit) or more than the {} special ids, not {}",
                detail::codec_special_count, options.max_size);
  }
  if (options.min_count < 1)
    throw Error("Codec: min_count must be at least 1, not {}", options.min_count);
  if (unit == CodecUnit::subwords) options = {};

  detail::TokenMap characters;
  if (unit != CodecUnit::words) {
    for (const auto& word : counts.words) {
      detail::for_each_character(word.first, [&](std::string_view one) {
        detail::add_count(characters, one, word.second);
      });
    }
    characters[" "] = counts.gaps + (unit == CodecUnit::subwords ? 1 : 0);
  }
  return detail::commonest(unit == CodecUnit::words ? counts.words : characters, options.min_count,
                           options.max_size, detail::codec_special_count);
}

void for_each_token(const Codec::Table& table, std::string_view text, detail::TextVisitor visit) {
  const std::string spaced = detail::single_spaced(text);
  if (table.unit == CodecUnit::characters) return detail::for_each_character(spaced, visit);
  if (table.unit == CodecUnit::words) return detail::for_each_word(spaced, visit);
  detail::for_each_word(spaced, [&](std::string_view word) {
    detail::for_each_piece(" " + std::string(word), table.ids, visit);
  });
}

}  // namespace

Codec::Table::Table(CodecUnit its_unit, std::vector<std::string> all, detail::Habits its_habits)
    : unit(its_unit), tokens(std::move(all)), habits(std::move(its_habits)) {
  ids.reserve(2 * tokens.size());  // Half empty, for short chains.
  for (Index id = detail::codec_special_count; id < std::ssize(tokens); ++id)
    ids.emplace(tokens[id], id);
}

Codec Codec::build(std::span<const std::string> texts, const CodecOptions& options) {
  const TextCounts counts = count_texts(texts);
  if (counts.words.empty()) throw Error("Codec: there is no text to build it from");
  std::vector<std::string> tokens = ranked_tokens(counts, options.unit, options);
  tokens.insert(tokens.begin(), detail::codec_specials.begin(), detail::codec_specials.end());
  if (options.unit == CodecUnit::subwords) {
    const Index size = options.max_size == 0 ? default_subwords : options.max_size;
    const std::vector<std::string> pieces =
        detail::learn_pieces(counts.words, size - std::ssize(tokens));
    tokens.insert(tokens.end(), pieces.begin(), pieces.end());
  }
  return Codec(std::make_shared<const Table>(options.unit, std::move(tokens),
                                             detail::habits_of(counts.words)));
}

Codec Codec::extended(std::span<const std::string> texts, const CodecOptions& options) const {
  const TextCounts counts = count_texts(texts);
  std::vector<std::string> tokens = table_->tokens;
  for (std::string& token : ranked_tokens(counts, unit(), options)) {
    if (!table_->ids.contains(token)) tokens.push_back(std::move(token));
  }
  return Codec(std::make_shared<const Table>(unit(), std::move(tokens),
                                             detail::shared_habits(table_->habits, counts.words)));
}

CodecUnit Codec::unit() const { return table_->unit; }
Index Codec::size() const { return std::ssize(table_->tokens); }

const std::string& Codec::token(Index id) const {
  if (id < 0 || id >= size())
    throw Error("Codec: id {} is outside a codec of {} tokens", id, size());
  return table_->tokens[id];
}

std::vector<Index> Codec::encode(std::string_view text) const {
  std::vector<Index> ids;
  for_each_token(*table_, text, [&](std::string_view token) {
    const auto found = table_->ids.find(token);
    ids.push_back(found == table_->ids.end() ? unknown_id : found->second);
  });
  return ids;
}

std::vector<std::string> Codec::split(std::string_view text) const {
  std::vector<std::string> tokens;
  for_each_token(*table_, text, [&](std::string_view token) { tokens.emplace_back(token); });
  return tokens;
}

std::string Codec::decode(std::span<const Index> ids) const {
  std::string text;
  for (const Index id : ids) {
    if (id == go_id || id == end_id) continue;
    if (unit() == CodecUnit::words) text += ' ';
    text += token(id);
  }
  return detail::single_spaced(text);
}

std::string Codec::conformed(std::string_view text) const {
  return detail::in_habits(text, table_->habits, table_->ids);
}

}  // namespace heed::datasets
