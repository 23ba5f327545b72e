#include <heed/core/detail/files.h>
#include <heed/core/error.h>
#include <heed/datasets/codec.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <utility>

#include "datasets/src/io/strings.h"
#include "datasets/src/tokens/codec_table.h"
#include "datasets/src/tokens/lexicon/lexicon_table.h"
#include "datasets/src/tokens/versioned_json.h"

namespace heed::datasets {
namespace {

constexpr Index default_subwords = 8'000;

// Gaps that are rarer than this are slips of typing, and too rare to learn.
constexpr Index texts_for_each_with_gaps = 1000;

struct TextCounts {
  detail::TokenMap words = {};
  Index gaps = 0;
  // Of the gaps that are not one space, if they are to be kept.
  detail::TokenMap gap_characters = {};
};

TextCounts count_texts(std::span<const std::string> texts, bool keeps_spaces, bool may_keep_gaps) {
  const detail::TextStyle style{.keeps_spaces = keeps_spaces, .keeps_gaps = may_keep_gaps};
  TextCounts counts;
  Index texts_with_gaps = 0;
  for (std::size_t i = 0; i < texts.size(); ++i) {
    bool has_gaps = false;
    const auto count = [&](std::string_view gap, std::string_view word) {
      detail::add_count(counts.words, word, 1);
      counts.gaps += gap.empty() ? 0 : 1;
      if (gap.empty() || gap == " ") return;
      has_gaps = true;
      for (const char& one : gap) detail::add_count(counts.gap_characters, {&one, 1}, 1);
    };
    try {
      detail::for_each_word(detail::respaced(texts[i], style), style, count);
    } catch (const Error& error) {
      throw Error("{} of text {}", error.what(), i);
    }
    texts_with_gaps += has_gaps ? 1 : 0;
  }
  if (texts_with_gaps * texts_for_each_with_gaps < std::ssize(texts)) counts.gap_characters.clear();
  return counts;
}

// The special tokens, and then the words or characters that `options` keep, the commonest first.
std::vector<std::string> ranked_tokens(const TextCounts& counts, CodecUnit unit,
                                       CodecOptions options) {
  if (options.max_size != 0 && options.max_size <= detail::codec_special_count) {
    throw Error("Codec: max_size must be 0 (no limit) or more than the {} special ids, not {}",
                detail::codec_special_count, options.max_size);
  }
  if (options.min_count < 1)
    throw Error("Codec: min_count must be at least 1, not {}", options.min_count);
  if (unit == CodecUnit::subwords) options = {};

  detail::TokenMap tokens = counts.gap_characters;
  if (unit == CodecUnit::words) {
    tokens.insert(counts.words.begin(), counts.words.end());
  } else {
    for (const auto& word : counts.words) {
      detail::for_each_character(
          word.first, [&](std::string_view one) { detail::add_count(tokens, one, word.second); });
    }
    tokens[" "] = counts.gaps + (unit == CodecUnit::subwords ? 1 : 0);
  }
  return detail::commonest(detail::codec_specials, tokens, options.min_count, options.max_size);
}

constexpr const char* codecs_format = "heed-codecs";
// Version 2 adds "keep_spaces", "keep_gaps" and "lexicon".
constexpr int codecs_version = 2;
// In the order of their enums.
constexpr std::array<const char*, 3> codec_unit_names = {"characters", "words", "subwords"};
constexpr std::array<const char*, 3> letter_case_names = {"mixed", "lower", "upper"};

nlohmann::json codec_json(const Codec::Table& table) {
  nlohmann::json json = {{"unit", codec_unit_names[static_cast<int>(table.unit)]},
                         {"case", letter_case_names[static_cast<int>(table.style.letter_case)]},
                         {"marks_apart", table.style.spaced_punctuation},
                         {"keep_spaces", table.style.keeps_spaces},
                         {"tokens", table.tokens}};
  if (table.style.keeps_gaps) json["keep_gaps"] = true;
  return json;
}

// `damaged` starts a message.
std::shared_ptr<const Codec::Table> codec_table(nlohmann::json& side, const std::string& damaged) {
  if (!side.is_object()) throw Error("{} is not an object", damaged);
  const auto choice = [&](const char* key, const std::array<const char*, 3>& names) {
    const auto found =
        std::ranges::find_if(names, [&](const char* name) { return side[key] == name; });
    if (found != names.end()) return found - names.begin();
    throw Error("{}: \"{}\" is not {}, {} or {}", damaged, key, names[0], names[1], names[2]);
  };
  const auto strings = [&](const char* key) {
    const auto is_filled = [](const nlohmann::json& item) {
      return item.is_string() && !item.get_ref<const std::string&>().empty();
    };
    const nlohmann::json& list = side[key];
    if (!list.is_array() || !std::all_of(list.begin(), list.end(), is_filled)) {
      throw Error("{}: \"{}\" is not a list of non-empty strings", damaged, key);
    }
    return list.get<std::vector<std::string>>();
  };

  const auto unit = static_cast<CodecUnit>(choice("unit", codec_unit_names));
  const auto letter_case = static_cast<detail::LetterCase>(choice("case", letter_case_names));
  const std::vector<std::string> marks = strings("marks_apart");
  const auto flag = [&](const char* key) {
    const nlohmann::json value = side.value(key, nlohmann::json(false));
    if (!value.is_boolean()) throw Error("{}: \"{}\" is neither true nor false", damaged, key);
    return value.get<bool>();
  };
  auto table = std::make_shared<const Codec::Table>(
      unit, strings("tokens"),
      detail::TextStyle{
          letter_case, {marks.begin(), marks.end()}, flag("keep_spaces"), flag("keep_gaps")});
  try {
    table->check_tokens(detail::codec_specials);
  } catch (const Error& error) {
    throw Error("{}: {}", damaged, error.what());
  }
  return table;
}

}  // namespace

Codec::Table::Table(CodecUnit its_unit, std::vector<std::string> all, detail::TextStyle its_style)
    : TokenTable(std::move(all), detail::codec_special_count),
      unit(its_unit),
      style(std::move(its_style)) {
  special_ids = {.unknown = unknown_id, .start = go_id, .end = end_id};
  token_template = {{go_id}, {end_id}, {end_id}};
}

void Codec::Table::scan(std::string_view text, detail::TokenVisitor visit) const {
  Index done = 0;  // The end of the last token in `text`.
  const auto is_known = [&](const char& one) { return ids.contains(std::string_view(&one, 1)); };
  detail::for_each_word(text, style, [&](std::string_view gap, std::string_view written) {
    const Index first = written.data() - text.data();
    if (!std::ranges::all_of(gap, is_known)) gap = " ";
    if (unit == CodecUnit::characters || gap != " ") {
      for (const char& one : gap)
        visit(std::string_view(&one, 1), std::exchange(done, first), first);
    }
    done = first;
    icu::Edits edits;
    const std::string word =
        detail::is_ascii(written) ? std::string(written) : detail::composed(written, &edits);
    icu::Edits::Iterator changes = edits.getFineIterator();
    Index taken = unit == CodecUnit::subwords ? -1 : 0;  // The space before a word is not in it.
    const auto take = [&](std::string_view token) {
      taken += std::ssize(token);
      UErrorCode status = U_ZERO_ERROR;
      const Index end =
          first + (edits.hasChanges() != 0 ? changes.sourceIndexFromDestinationIndex(
                                                 static_cast<std::int32_t>(taken), status)
                                           : taken);
      visit(token, std::exchange(done, end), end);
    };
    if (unit == CodecUnit::words) return take(word);
    if (unit == CodecUnit::characters) return detail::for_each_character(word, take);
    detail::for_each_piece(" " + word, ids, take);
  });
}

std::string Codec::Table::join(std::span<const std::string_view> parts) const {
  std::string text;
  for (const std::string_view part : parts) {
    if (unit == CodecUnit::words && part != " " && part != "\t" && part != "\n") text += ' ';
    text += part;
  }
  if (unit == CodecUnit::characters || !style.keeps_gaps) return detail::respaced(text, style);
  std::string spaced;  // After a gap's own tokens, a word has no need of its space.
  detail::for_each_word(text, style, [&](std::string_view gap, std::string_view word) {
    if (gap.size() > 1 && gap.ends_with(' ')) gap.remove_suffix(1);
    spaced.append(gap).append(word);
  });
  return detail::respaced(spaced, style);
}

Codec::Codec(const std::shared_ptr<const Table>& table) : TokenizerBase(table) {}
const Codec::Table& Codec::table() const { return static_cast<const Table&>(*table_); }

Codec Codec::build(std::span<const std::string> texts, const CodecOptions& options) {
  const TextCounts counts = count_texts(texts, options.keep_spaces, options.keep_gaps);
  if (counts.words.empty()) throw Error("Codec: there is no text to build it from");
  std::vector<std::string> tokens = ranked_tokens(counts, options.unit, options);
  if (options.unit == CodecUnit::subwords) {
    const Index size = options.max_size == 0 ? default_subwords : options.max_size;
    const std::vector<std::string> pieces =
        detail::learn_pieces(counts.words, size - std::ssize(tokens));
    tokens.insert(tokens.end(), pieces.begin(), pieces.end());
  }
  const detail::TextStyle spacing{.keeps_spaces = options.keep_spaces,
                                  .keeps_gaps = !counts.gap_characters.empty()};
  return Codec(std::make_shared<const Table>(options.unit, std::move(tokens),
                                             detail::style_of(counts.words, spacing)));
}

Codec Codec::extended(std::span<const std::string> texts, const CodecOptions& options) const {
  const TextCounts counts = count_texts(texts, table().style.keeps_spaces, options.keep_gaps);
  std::vector<std::string> tokens = table().tokens;
  const std::vector<std::string> ranked = ranked_tokens(counts, unit(), options);
  std::copy_if(ranked.begin() + detail::codec_special_count, ranked.end(),
               std::back_inserter(tokens),
               [&](const std::string& token) { return !table().ids.contains(token); });
  detail::TextStyle style = detail::shared_style(table().style, counts.words);
  style.keeps_gaps = style.keeps_gaps || !counts.gap_characters.empty();
  return Codec(std::make_shared<const Table>(unit(), std::move(tokens), style));
}

CodecUnit Codec::unit() const { return table().unit; }

std::vector<std::string> Codec::split(std::string_view text) const {
  std::vector<std::string> tokens;
  table().scan(text, [&](std::string_view token, Index, Index) { tokens.emplace_back(token); });
  return tokens;
}

std::string Codec::conformed(std::string_view text) const {
  return detail::in_style(text, table().style, table().ids);
}

Codecs Codecs::load(const std::filesystem::path& path) {
  return parse(heed::detail::read_file(path), path);
}

Codecs Codecs::parse(std::string_view json, const std::string& name) {
  nlohmann::json file =
      detail::parse_versioned_json(json, name, "codecs file", codecs_format, codecs_version);
  const auto codec = [&](const char* side) {
    return Codec(
        codec_table(file[side], fmt::format("{}: damaged codecs file: \"{}\"", name, side)));
  };
  Codecs codecs{std::nullopt, codec("target")};
  if (!file.contains("source")) throw Error("{}: damaged codecs file: \"source\" is missing", name);
  if (!file["source"].is_null())
    codecs.source = file["source"] == "target" ? codecs.target : codec("source");
  try {
    if (!file["lexicon"].is_null())
      codecs.lexicon = Lexicon(Lexicon::Table::from_json(file["lexicon"]));
  } catch (const Error& error) {
    throw Error("{}: damaged codecs file: \"lexicon\": {}", name, error.what());
  }
  return codecs;
}

void Codecs::save(const std::filesystem::path& path) const {
  nlohmann::json file = {{"format", codecs_format},
                         {"version", codecs_version},
                         {"source", nullptr},
                         {"target", codec_json(target.table())}};
  if (source)
    file["source"] = &source->table() == &target.table() ? nlohmann::json("target")
                                                         : codec_json(source->table());
  if (lexicon) file["lexicon"] = lexicon->table_->json();
  heed::detail::write_file(path, file.dump(1) + '\n');
}

}  // namespace heed::datasets
