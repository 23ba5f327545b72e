#include <fmt/ranges.h>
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

struct TextCounts {
  detail::TokenMap words = {};
  Index gaps = 0;
};

TextCounts count_texts(std::span<const std::string> texts, bool keeps_spaces) {
  TextCounts counts;
  for (std::size_t i = 0; i < texts.size(); ++i) {
    try {
      const std::string text = detail::single_spaced(texts[i], keeps_spaces);
      counts.gaps += std::count(text.begin(), text.end(), ' ');
      detail::for_each_word(text, keeps_spaces, [&](std::string_view word) {
        detail::add_count(counts.words, word, 1);
      });
    } catch (const Error& error) {
      throw Error("{} of text {}", error.what(), i);
    }
  }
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

  detail::TokenMap characters;
  if (unit != CodecUnit::words) {
    for (const auto& word : counts.words) {
      detail::for_each_character(word.first, [&](std::string_view one) {
        detail::add_count(characters, one, word.second);
      });
    }
    characters[" "] = counts.gaps + (unit == CodecUnit::subwords ? 1 : 0);
  }
  return detail::commonest(detail::codec_specials,
                           unit == CodecUnit::words ? counts.words : characters, options.min_count,
                           options.max_size);
}

constexpr const char* codecs_format = "heed-codecs";
// Version 2 adds "keep_spaces" and "lexicon".
constexpr int codecs_version = 2;
// In the order of their enums.
constexpr std::array<const char*, 3> codec_unit_names = {"characters", "words", "subwords"};
constexpr std::array<const char*, 3> letter_case_names = {"mixed", "lower", "upper"};

nlohmann::json codec_json(const Codec::Table& table) {
  return {{"unit", codec_unit_names[static_cast<int>(table.unit)]},
          {"case", letter_case_names[static_cast<int>(table.style.letter_case)]},
          {"marks_apart", table.style.spaced_punctuation},
          {"keep_spaces", table.style.keeps_spaces},
          {"tokens", table.tokens}};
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
  const nlohmann::json keeps_spaces = side.value("keep_spaces", nlohmann::json(false));
  if (!keeps_spaces.is_boolean())
    throw Error("{}: \"keep_spaces\" is neither true nor false", damaged);
  auto table = std::make_shared<const Codec::Table>(
      unit, strings("tokens"),
      detail::TextStyle{letter_case, {marks.begin(), marks.end()}, keeps_spaces.get<bool>()});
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
  detail::for_each_word(text, style.keeps_spaces, [&](std::string_view written) {
    const Index first = written.data() - text.data();
    if (unit == CodecUnit::characters && done > 0) visit(" ", done, first);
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
  return detail::single_spaced(
      fmt::format("{}", fmt::join(parts, unit == CodecUnit::words ? " " : "")), style.keeps_spaces);
}

Codec::Codec(const std::shared_ptr<const Table>& table) : TokenizerBase(table) {}
const Codec::Table& Codec::table() const { return static_cast<const Table&>(*table_); }

Codec Codec::build(std::span<const std::string> texts, const CodecOptions& options) {
  const TextCounts counts = count_texts(texts, options.keep_spaces);
  if (counts.words.empty()) throw Error("Codec: there is no text to build it from");
  std::vector<std::string> tokens = ranked_tokens(counts, options.unit, options);
  if (options.unit == CodecUnit::subwords) {
    const Index size = options.max_size == 0 ? default_subwords : options.max_size;
    const std::vector<std::string> pieces =
        detail::learn_pieces(counts.words, size - std::ssize(tokens));
    tokens.insert(tokens.end(), pieces.begin(), pieces.end());
  }
  return Codec(std::make_shared<const Table>(options.unit, std::move(tokens),
                                             detail::style_of(counts.words, options.keep_spaces)));
}

Codec Codec::extended(std::span<const std::string> texts, const CodecOptions& options) const {
  const TextCounts counts = count_texts(texts, table().style.keeps_spaces);
  std::vector<std::string> tokens = table().tokens;
  const std::vector<std::string> ranked = ranked_tokens(counts, unit(), options);
  std::copy_if(ranked.begin() + detail::codec_special_count, ranked.end(),
               std::back_inserter(tokens),
               [&](const std::string& token) { return !table().ids.contains(token); });
  return Codec(std::make_shared<const Table>(unit(), std::move(tokens),
                                             detail::shared_style(table().style, counts.words)));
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
