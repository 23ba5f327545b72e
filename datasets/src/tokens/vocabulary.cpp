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
#include "datasets/src/tokens/published/stored_tokenizer.h"
#include "datasets/src/tokens/published/token_pipeline.h"
#include "datasets/src/tokens/published/word_pieces.h"
#include "datasets/src/tokens/token_table.h"
#include "datasets/src/tokens/versioned_json.h"

namespace heed::datasets {
namespace {

constexpr const char* vocabulary_format = "heed-vocabulary";
// Version 2 adds "rules", and the WordPieceOptions after the first three. Version 3 holds a
// tokenizer.json. A file gets the lowest version that can hold it.
constexpr int vocabulary_version = 3;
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

void check_word_piece(const std::string& piece) {
  if (!detail::is_utf8(piece))
    throw Error("Vocabulary: the word piece {} is not valid UTF-8", detail::excerpt(piece));
}

std::vector<std::string> tokens_of_file(const detail::TokenizerFile& file) {
  std::vector<std::string> tokens(file.size());
  for (Index id = 0; id < file.size(); ++id) tokens[id] = file.token(id);
  return tokens;
}

}  // namespace

struct Vocabulary::Table final : detail::TokenTable {
  Table(Tokenizer its_tokenizer, std::vector<std::string> all)
      : TokenTable(std::move(all), special_count), tokenizer(its_tokenizer) {
    special_ids = {.unknown = 1, .padding = 0};
  }

  explicit Table(detail::TokenPipeline its_pipeline,
                 std::optional<WordPieceOptions> options = std::nullopt)
      : TokenTable(tokens_of_file(its_pipeline.file()), 0),
        pipeline(std::move(its_pipeline)),
        word_pieces(std::move(options)) {
    special_ids = pipeline->file().special_ids;
    token_template = pipeline->token_template();
  }

  void scan(std::string_view text, detail::TokenVisitor visit) const override {
    if (!pipeline) return detail::scan_tokens(text, tokenizer, visit);
    pipeline->scan(text, true,
                   [&](Index id, Index begin, Index end) { visit(tokens[id], begin, end); });
  }
  void scan_ids(std::string_view text, bool with_offsets, detail::IdVisitor visit) const override {
    pipeline ? pipeline->scan(text, with_offsets, visit)
             : TokenTable::scan_ids(text, with_offsets, visit);
  }

  std::string join(std::span<const std::string_view> parts) const override {
    std::string text;
    for (const std::string_view part : parts) {
      if (!text.empty() && tokenizer.unit() == TokenUnit::words) text += ' ';
      text += part;
    }
    return text;
  }
  std::string decode(std::span<const Index> some) const override {
    return pipeline ? pipeline->decode(some) : TokenTable::decode(some);
  }

  std::optional<Index> special_id(std::string_view token) const override {
    if (!pipeline) return TokenTable::special_id(token);
    const auto found = ids.find(token);
    const bool is_special = found != ids.end() && pipeline->is_special(found->second);
    return is_special ? std::optional(found->second) : std::nullopt;
  }

  Tokenizer tokenizer;
  std::optional<detail::TokenPipeline> pipeline;  // In its place.
  std::optional<WordPieceOptions> word_pieces;    // The pipeline's short form, if it has one.
};

Vocabulary detail::published_vocabulary(TokenizerFile file) {
  return Vocabulary(std::make_shared<Vocabulary::Table>(TokenPipeline(std::move(file))));
}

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
  return Vocabulary(std::make_shared<Table>(
      detail::TokenPipeline(detail::word_piece_file(std::move(pieces), options)), options));
}

Vocabulary Vocabulary::of_tokenizer_json(std::string_view json, const std::string& name) {
  try {
    detail::TokenizerFile file =
        detail::read_tokenizer_file(detail::PublishedJson::parsed(json, name), name);
    return detail::published_vocabulary(std::move(file));
  } catch (const Error& error) {
    throw Error("Vocabulary: {}", error.what());
  }
}

Vocabulary Vocabulary::build(const TextDataset& data, const VocabularyOptions& options) {
  validate(data);
  if (!data.has_pairs()) return build(data.texts, options);
  std::vector<std::string> both = data.texts;
  both.insert(both.end(), data.pairs.begin(), data.pairs.end());
  return build(both, options);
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
  if (is_published() || other.is_published())
    throw Error("Vocabulary: a published tokeniser cannot be extended");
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
    if (file["unit"] == detail::published_unit)
      return detail::published_vocabulary(detail::stored_tokenizer(file));
    const nlohmann::json& list = file["tokens"];
    if (!list.is_array() ||
        !std::all_of(list.begin(), list.end(), [](const auto& item) { return item.is_string(); }))
      throw Error("\"tokens\" is not a list of non-empty strings");
    auto tokens = list.get<std::vector<std::string>>();
    const nlohmann::json unit = file["unit"];
    if (unit == detail::word_piece_unit)
      return of_word_pieces(std::move(tokens), detail::stored_word_piece_options(file));
    if (unit != "words" && unit != "characters")
      throw Error("\"unit\" is neither words nor characters nor {}", detail::word_piece_unit);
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
  if (is_published() && !has_word_pieces()) {
    nlohmann::json file = {{"format", vocabulary_format}};
    detail::store_tokenizer(table().pipeline->file(), file);
    return heed::detail::write_file(path, file.dump() + '\n');
  }
  nlohmann::json file = {
      {"format", vocabulary_format},
      {"version", 1},
      {"tokens", table().tokens},
      {"unit", table().tokenizer.unit() == TokenUnit::words ? "words" : "characters"}};
  if (has_word_pieces()) {
    file["tokens"] = table().pipeline->file().pieces;
    detail::store_word_piece_options(word_piece_options(), file);
  } else if (rules() != TokenRules::v1) {
    file.update({{"version", 2}, {"rules", static_cast<int>(rules())}});
  }
  heed::detail::write_file(path, file.dump(1) + '\n');
}

TokenRules Vocabulary::rules() const { return table().tokenizer.rules(); }
bool Vocabulary::is_published() const { return table().pipeline.has_value(); }
bool Vocabulary::has_word_pieces() const { return table().word_pieces.has_value(); }

std::string Vocabulary::tokenizer_json() const {
  if (!is_published()) throw Error("Vocabulary: only a published tokeniser has a tokenizer.json");
  return detail::tokenizer_file_json(table().pipeline->file()).dump() + '\n';
}

const WordPieceOptions& Vocabulary::word_piece_options() const {
  if (!has_word_pieces()) throw Error("Vocabulary: it has no word pieces");
  return *table().word_pieces;
}

}  // namespace heed::datasets
