#include <heed/core/detail/files.h>
#include <heed/core/runtime.h>
#include <heed/datasets/vocabulary.h>

#include <algorithm>
#include <array>
#include <nlohmann/json.hpp>
#include <optional>
#include <utility>

#include "core/kernels/parallel.h"
#include "datasets/src/io/strings.h"
#include "datasets/src/tokens/published/word_pieces.h"
#include "datasets/src/tokens/token_table.h"
#include "datasets/src/tokens/versioned_json.h"

namespace heed::datasets {
namespace {

constexpr const char* vocabulary_format = "heed-vocabulary";
// Version 2 adds "rules", and the WordPieceOptions after the first three. Files that need none stay
// at 1.
constexpr int vocabulary_version = 2;
constexpr std::array<const char*, 2> special_tokens = {"<pad>", "<unk>"};
constexpr Index special_count = std::ssize(special_tokens);

// Counts add up the same however the texts are divided, so there can be one share per thread.
detail::TokenMap count_tokens(std::span<const std::string> texts, const Tokenizer& tokenizer) {
  const Index share = kernels::ceil_div(std::ssize(texts), std::min(threads(), 16));
  std::vector<detail::TokenMap> counts(kernels::ceil_div(std::ssize(texts), share));
  kernels::parallel_blocks(std::ssize(texts), share, [&](Index begin, Index end) {
    for (Index example = begin; example < end; ++example) {
      try {
        detail::scan_tokens(texts[example], tokenizer, [&](std::string_view token, Index, Index) {
          detail::add_count(counts[begin / share], token, 1);
        });
      } catch (const Error& error) {
        throw Error("Vocabulary: example {}: {}", example, error.what());
      }
    }
  });
  detail::TokenMap total = std::move(counts.back());
  counts.pop_back();
  for (const detail::TokenMap& part : counts) {
    for (const auto& [token, count] : part) total[token] += count;
  }
  return total;
}

constexpr const char* word_piece_unit = "word-pieces";

bool flag_in(nlohmann::json& file, const char* key) {
  if (!file[key].is_boolean()) throw Error("\"{}\" is neither true nor false", key);
  return file[key];
}

std::string text_in(nlohmann::json& file, const char* key) {
  if (!file[key].is_string()) throw Error("\"{}\" is not a string", key);
  return file[key];
}

WordPieceOptions word_piece_options_in(nlohmann::json& file) {
  WordPieceOptions options{flag_in(file, "lower_case"), flag_in(file, "strip_accents"),
                           flag_in(file, "split_ideographs")};
  if (file["version"] == 1) return options;
  options.unknown = text_in(file, "unknown");
  options.start = text_in(file, "start");
  options.end = text_in(file, "end");
  options.prefix = text_in(file, "prefix");
  if (!file["longest_word"].is_number_integer()) throw Error("\"longest_word\" is not an integer");
  options.longest_word = file["longest_word"];
  if (!file["added_tokens"].is_array()) throw Error("\"added_tokens\" is not a list");
  for (nlohmann::json& token : file["added_tokens"]) {
    if (!token.is_object()) throw Error("\"added_tokens\" is not a list of objects");
    options.added_tokens.push_back({text_in(token, "text"), flag_in(token, "special"),
                                    flag_in(token, "normalized"), flag_in(token, "single_word")});
  }
  return options;
}

void store_word_piece_options(const WordPieceOptions& options, nlohmann::json& file) {
  file.update({{"unit", word_piece_unit},
               {"lower_case", options.lower_case},
               {"strip_accents", options.strip_accents},
               {"split_ideographs", options.split_ideographs}});
  if (options ==
      WordPieceOptions{options.lower_case, options.strip_accents, options.split_ideographs})
    return;
  file.update({{"version", vocabulary_version},
               {"unknown", options.unknown},
               {"start", options.start},
               {"end", options.end},
               {"prefix", options.prefix},
               {"longest_word", options.longest_word},
               {"added_tokens", nlohmann::json::array()}});
  for (const AddedToken& token : options.added_tokens) {
    file["added_tokens"].push_back({{"text", token.text},
                                    {"special", token.special},
                                    {"normalized", token.normalized},
                                    {"single_word", token.single_word}});
  }
}

void check_word_piece(const std::string& piece) {
  if (!detail::is_utf8(piece))
    throw Error("Vocabulary: the word piece {} is not valid UTF-8", detail::excerpt(piece));
}

}  // namespace

struct Vocabulary::Table final : detail::TokenTable {
  Table(Tokenizer its_tokenizer, std::vector<std::string> all)
      : TokenTable(std::move(all), special_count), tokenizer(its_tokenizer) {
    special_ids = {.unknown = 1, .padding = 0};
  }

  Table(std::vector<std::string> its_pieces, const WordPieceOptions& options)
      : TokenTable(std::move(its_pieces), 0) {
    const Index piece_count = std::ssize(tokens);
    for (const AddedToken& added : options.added_tokens) {
      if (ids.emplace(added.text, std::ssize(tokens)).second) tokens.push_back(added.text);
    }
    pieces.emplace(ids, piece_count, options);
    special_ids.unknown = ids.at(options.unknown);
    if (const auto start = ids.find(options.start); start != ids.end()) {
      special_ids.start = start->second;
      token_template.prefix = {start->second};
    }
    if (const auto end = ids.find(options.end); end != ids.end()) {
      special_ids.end = end->second;
      token_template.separator = token_template.suffix = {end->second};
      token_template.second_type = 1;
    }
  }

  void scan(std::string_view text, detail::TokenVisitor visit) const override {
    pieces ? pieces->scan(text, visit) : detail::scan_tokens(text, tokenizer, visit);
  }

  std::string join(std::span<const std::string_view> parts) const override {
    const std::string prefix = pieces ? pieces->options().prefix : "";
    std::string text;
    for (std::string_view part : parts) {
      const bool continues = !prefix.empty() && part.starts_with(prefix) && part != prefix;
      if (continues) part.remove_prefix(prefix.size());
      if (!continues && !text.empty() && tokenizer.unit() == TokenUnit::words) text += ' ';
      text += part;
    }
    return text;
  }

  Tokenizer tokenizer;
  std::optional<detail::WordPieces> pieces;  // In its place.
};

Vocabulary::Vocabulary(const std::shared_ptr<const Table>& table) : TokenizerBase(table) {}
const Vocabulary::Table& Vocabulary::table() const { return static_cast<const Table&>(*table_); }

Vocabulary Vocabulary::of_word_pieces(std::vector<std::string> pieces,
                                      const WordPieceOptions& options) {
  for (const std::string& piece : pieces) check_word_piece(piece);
  for (const AddedToken& added : options.added_tokens) check_word_piece(added.text);
  for (const std::string& text : {options.start, options.end, options.prefix})
    check_word_piece(text);
  if (options.longest_word < 1)
    throw Error("Vocabulary: longest_word must be at least 1, not {}", options.longest_word);
  return Vocabulary(std::make_shared<Table>(std::move(pieces), options));
}

Vocabulary Vocabulary::build(const TextDataset& data, const VocabularyOptions& options) {
  validate(data);
  return build(data.texts, options);
}

Vocabulary Vocabulary::build(std::span<const std::string> texts, const VocabularyOptions& options) {
  if (options.max_size != 0 && options.max_size < special_count) {
    throw Error("Vocabulary: max_size must be 0 (no limit) or at least {}, not {}", special_count,
                options.max_size);
  }
  if (options.min_count < 1) {
    throw Error("Vocabulary: min_count must be at least 1, not {}", options.min_count);
  }
  if (texts.empty()) throw Error("Vocabulary: the data set has no examples");

  const Tokenizer tokenizer(options.unit, options.rules);
  return Vocabulary(std::make_shared<Table>(
      tokenizer, detail::commonest(special_tokens, count_tokens(texts, tokenizer),
                                   options.min_count, options.max_size)));
}

Vocabulary Vocabulary::extended(const Vocabulary& other) const {
  if (has_word_pieces() || other.has_word_pieces())
    throw Error("Vocabulary: word pieces cannot be extended");
  if (table().tokenizer.unit() != other.table().tokenizer.unit()) {
    throw Error("Vocabulary: words and characters cannot share a vocabulary");
  }
  if (rules() != other.rules())
    throw Error("Vocabulary: build the other vocabulary with this one's `rules` to extend it");
  std::vector<std::string> tokens = table().tokens;
  for (Index theirs = special_count; theirs < other.size(); ++theirs) {
    if (id(other.token(theirs)) == unknown_id()) tokens.push_back(other.token(theirs));
  }
  return Vocabulary(std::make_shared<Table>(table().tokenizer, std::move(tokens)));
}

Vocabulary Vocabulary::load(const std::filesystem::path& path) {
  return parse(heed::detail::read_file(path), path.string());
}

Vocabulary Vocabulary::parse(std::string_view json, const std::string& name) {
  auto file =
      detail::parse_versioned_json(json, name, "vocabulary", vocabulary_format, vocabulary_version);
  try {
    const nlohmann::json& list = file["tokens"];
    if (!list.is_array() ||
        !std::all_of(list.begin(), list.end(), [](const auto& item) { return item.is_string(); }))
      throw Error("\"tokens\" is not a list of non-empty strings");
    auto tokens = list.get<std::vector<std::string>>();
    const nlohmann::json unit = file["unit"];
    if (unit == word_piece_unit)
      return of_word_pieces(std::move(tokens), word_piece_options_in(file));
    if (unit != "words" && unit != "characters")
      throw Error("\"unit\" is neither words nor characters nor {}", word_piece_unit);
    const nlohmann::json rules = file["version"] == 1 ? nlohmann::json(1) : file["rules"];
    if (rules != 1 && rules != 2) throw Error("\"rules\" is neither 1 nor 2");
    const Tokenizer tokenizer(unit == "words" ? TokenUnit::words : TokenUnit::characters,
                              rules == 1 ? TokenRules::v1 : TokenRules::v2);
    const auto table = std::make_shared<Table>(tokenizer, std::move(tokens));
    table->check_tokens(special_tokens);
    for (const char* special : special_tokens) {
      if (table->ids.contains(special)) throw Error("the token \"{}\" occurs twice", special);
    }
    return Vocabulary(table);
  } catch (const Error& error) {
    throw Error("{}: damaged vocabulary: {}", name, error.what());
  }
}

void Vocabulary::save(const std::filesystem::path& path) const {
  nlohmann::json file = {
      {"format", vocabulary_format},
      {"version", 1},
      {"tokens", table().tokens},
      {"unit", table().tokenizer.unit() == TokenUnit::words ? "words" : "characters"}};
  if (const auto& pieces = table().pieces) {
    file["tokens"].erase(file["tokens"].begin() + pieces->piece_count(), file["tokens"].end());
    store_word_piece_options(pieces->options(), file);
  } else if (rules() != TokenRules::v1) {
    file.update({{"version", vocabulary_version}, {"rules", static_cast<int>(rules())}});
  }
  heed::detail::write_file(path, file.dump(1) + '\n');
}

TokenRules Vocabulary::rules() const { return table().tokenizer.rules(); }
Vocabulary Vocabulary::of_tokenizer_json(std::string_view, const std::string&) {
  throw Error("TODO");
}
std::string Vocabulary::tokenizer_json() const { throw Error("TODO"); }
std::optional<Index> TokenizerBase::special_id(std::string_view) const { throw Error("TODO"); }
bool Vocabulary::is_published() const { return has_word_pieces(); }
bool Vocabulary::has_word_pieces() const { return table().pieces.has_value(); }

const WordPieceOptions& Vocabulary::word_piece_options() const {
  if (!table().pieces) throw Error("Vocabulary: it has no word pieces");
  return table().pieces->options();
}

}  // namespace heed::datasets
