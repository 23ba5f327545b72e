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
#include "datasets/src/io/utf8.h"
#include "datasets/src/tokens/published/word_pieces.h"
#include "datasets/src/tokens/token_map.h"
#include "datasets/src/tokens/token_scan.h"
#include "datasets/src/tokens/versioned_json.h"

namespace heed::datasets {
namespace {

constexpr const char* vocabulary_format = "heed-vocabulary";
// Version 2 adds the WordPieceOptions after the first three. Files that need none stay at 1.
constexpr int vocabulary_version = 2;
constexpr std::array<const char*, 2> special_tokens = {"<pad>", "<unk>"};
constexpr Index special_count = std::ssize(special_tokens);

// Counts add up the same however the texts are divided, so there can be one share per thread.
detail::TokenMap count_tokens(std::span<const std::string> texts, TokenUnit unit) {
  const Index share = kernels::ceil_div(std::ssize(texts), std::min(threads(), 16));
  std::vector<detail::TokenMap> counts(kernels::ceil_div(std::ssize(texts), share));
  kernels::parallel_blocks(std::ssize(texts), share, [&](Index begin, Index end) {
    for (Index example = begin; example < end; ++example) {
      try {
        detail::scan_tokens(texts[example], unit, [&](std::string_view token, Index, Index) {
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

void check_built_tokens(const std::vector<std::string>& tokens, const detail::TokenMap& ids) {
  if (std::ssize(tokens) < special_count ||
      !std::equal(special_tokens.begin(), special_tokens.end(), tokens.begin())) {
    throw Error("\"tokens\" does not start with <pad> and <unk>");
  }
  for (Index id = special_count; id < std::ssize(tokens); ++id) {
    const std::string& token = tokens[id];
    if (token.empty()) throw Error("\"tokens\" is not a list of non-empty strings");
    if (token == special_tokens[0] || token == special_tokens[1] || ids.at(token) != id)
      throw Error("the token {} occurs twice", nlohmann::json(token).dump());
  }
}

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

struct Vocabulary::Table {
  Table(TokenUnit its_unit, std::vector<std::string> all) : unit(its_unit), tokens(std::move(all)) {
    number_tokens_from(special_count);
  }

  Table(std::vector<std::string> its_pieces, const WordPieceOptions& options)
      : tokens(std::move(its_pieces)) {
    number_tokens_from(0);
    const Index piece_count = std::ssize(tokens);
    for (const AddedToken& added : options.added_tokens) {
      if (ids.emplace(added.text, std::ssize(tokens)).second) tokens.push_back(added.text);
    }
    pieces.emplace(ids, piece_count, options);
    unknown = ids.at(options.unknown);
  }

  void number_tokens_from(Index first) {
    ids.reserve(2 * tokens.size());  // Half empty, for short chains.
    for (Index id = first; id < std::ssize(tokens); ++id) ids[tokens[id]] = id;
  }

  void scan(std::string_view text, detail::TokenVisitor visit) const {
    pieces ? pieces->scan(text, visit) : detail::scan_tokens(text, unit, visit);
  }

  TokenUnit unit = TokenUnit::words;
  std::vector<std::string> tokens;
  detail::TokenMap ids;  // Without <pad> and <unk>, so that no spelling reaches them.
  std::optional<detail::WordPieces> pieces;  // In place of the unit.
  Index unknown = 1;
};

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

  std::vector<std::string> tokens = detail::commonest(
      count_tokens(texts, options.unit), options.min_count, options.max_size, special_count);
  tokens.insert(tokens.begin(), special_tokens.begin(), special_tokens.end());
  return Vocabulary(std::make_shared<Table>(options.unit, std::move(tokens)));
}

Vocabulary Vocabulary::extended(const Vocabulary& other) const {
  if (has_word_pieces() || other.has_word_pieces())
    throw Error("Vocabulary: word pieces cannot be extended");
  if (table_->unit != other.table_->unit) {
    throw Error("Vocabulary: words and characters cannot share a vocabulary");
  }
  std::vector<std::string> tokens = table_->tokens;
  for (Index theirs = special_count; theirs < other.size(); ++theirs) {
    if (id(other.token(theirs)) == unknown_id()) tokens.push_back(other.token(theirs));
  }
  return Vocabulary(std::make_shared<Table>(table_->unit, std::move(tokens)));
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
    const auto table = std::make_shared<Table>(
        unit == "words" ? TokenUnit::words : TokenUnit::characters, std::move(tokens));
    check_built_tokens(table->tokens, table->ids);
    return Vocabulary(table);
  } catch (const Error& error) {
    throw Error("{}: damaged vocabulary: {}", name, error.what());
  }
}

void Vocabulary::save(const std::filesystem::path& path) const {
  nlohmann::json file = {{"format", vocabulary_format},
                         {"version", 1},
                         {"tokens", table_->tokens},
                         {"unit", table_->unit == TokenUnit::words ? "words" : "characters"}};
  if (const auto& pieces = table_->pieces) {
    file["tokens"].erase(file["tokens"].begin() + pieces->piece_count(), file["tokens"].end());
    store_word_piece_options(pieces->options(), file);
  }
  heed::detail::write_file(path, file.dump(1) + '\n');
}

Index Vocabulary::unknown_id() const { return table_->unknown; }
bool Vocabulary::has_word_pieces() const { return table_->pieces.has_value(); }
Index Vocabulary::size() const { return std::ssize(table_->tokens); }

const WordPieceOptions& Vocabulary::word_piece_options() const {
  if (!table_->pieces) throw Error("Vocabulary: it has no word pieces");
  return table_->pieces->options();
}

Index Vocabulary::id(std::string_view token) const {
  const auto found = table_->ids.find(token);
  return found == table_->ids.end() ? table_->unknown : found->second;
}

const std::string& Vocabulary::token(Index id) const {
  if (id < 0 || id >= size()) {
    throw Error("Vocabulary: id {} is outside a vocabulary of {} tokens", id, size());
  }
  return table_->tokens[id];
}

std::vector<Token> Vocabulary::tokenize(std::string_view text) const {
  std::vector<Token> tokens;
  table_->scan(text, [&](std::string_view token, Index begin, Index end) {
    tokens.push_back({std::string(token), begin, end});
  });
  return tokens;
}

std::vector<Index> Vocabulary::encode(std::string_view text) const {
  std::vector<Index> ids;
  table_->scan(text, [&](std::string_view token, Index, Index) { ids.push_back(id(token)); });
  return ids;
}

Document Vocabulary::encode_sentences(std::string_view text) const {
  const std::vector<Index> ends = detail::sentence_ends(text);
  Document document(ends.size());
  std::size_t sentence = 0;
  table_->scan(text, [&](std::string_view token, Index begin, Index) {
    while (begin >= ends[sentence]) ++sentence;
    document[sentence].push_back(id(token));
  });
  std::erase(document, std::vector<Index>());
  return document;
}

}  // namespace heed::datasets
