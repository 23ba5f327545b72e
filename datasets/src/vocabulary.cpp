#include <heed/core/files.h>
#include <heed/core/runtime.h>
#include <heed/datasets/vocabulary.h>

#include <algorithm>
#include <array>
#include <nlohmann/json.hpp>
#include <utility>

#include "core/kernels/parallel.h"
#include "datasets/src/token_map.h"
#include "datasets/src/token_scan.h"
#include "datasets/src/versioned_json.h"

namespace heed::datasets {
namespace {

constexpr const char* vocabulary_format = "heed-vocabulary";
constexpr int vocabulary_version = 1;
constexpr std::array<const char*, 2> special_tokens = {"<pad>", "<unk>"};
constexpr Index special_count = std::ssize(special_tokens);

void count_tokens_of(std::string_view text, TokenUnit unit, detail::TokenMap& counts) {
  detail::scan_tokens(text, unit, [&](std::string_view token, Index, Index) {
    const auto found = counts.find(token);
    if (found == counts.end()) {
      counts.emplace(token, 1);
    } else {
      ++found->second;
    }
  });
}

// Counts add up the same however the texts are divided, so there can be one share per thread.
detail::TokenMap count_tokens(const TextDataset& data, TokenUnit unit) {
  const Index share = kernels::ceil_div(data.size(), std::min(threads(), 16));
  std::vector<detail::TokenMap> counts(kernels::ceil_div(data.size(), share));
  kernels::parallel_blocks(data.size(), share, [&](Index begin, Index end) {
    for (Index example = begin; example < end; ++example) {
      try {
        count_tokens_of(data.texts[example], unit, counts[begin / share]);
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

// Checks all but that the tokens are distinct.
std::pair<TokenUnit, std::vector<std::string>> read_vocabulary(const std::filesystem::path& path) {
  const std::string name = path.string();
  auto file =
      detail::read_versioned_json(path, "vocabulary", vocabulary_format, vocabulary_version);
  const nlohmann::json& list = file["tokens"];
  const auto is_token = [](const nlohmann::json& item) {
    return item.is_string() && !item.get_ref<const std::string&>().empty();
  };
  if (!list.is_array() || !std::all_of(list.begin(), list.end(), is_token)) {
    throw Error("{}: damaged vocabulary: \"tokens\" is not a list of non-empty strings", name);
  }
  auto tokens = list.get<std::vector<std::string>>();
  if (std::ssize(tokens) < special_count ||
      !std::equal(special_tokens.begin(), special_tokens.end(), tokens.begin())) {
    throw Error("{}: damaged vocabulary: \"tokens\" does not start with <pad> and <unk>", name);
  }
  const nlohmann::json unit = file.value("unit", nlohmann::json("words"));
  if (unit != "words" && unit != "characters") {
    throw Error("{}: damaged vocabulary: \"unit\" is neither words nor characters", name);
  }
  return {unit == "words" ? TokenUnit::words : TokenUnit::characters, std::move(tokens)};
}

}  // namespace

struct Vocabulary::Table {
  explicit Table(std::vector<std::string> all) : tokens(std::move(all)) {
    ids.reserve(2 * tokens.size());  // Half empty, for short chains.
    for (Index id = special_count; id < std::ssize(tokens); ++id) ids.emplace(tokens[id], id);
  }

  std::vector<std::string> tokens;
  detail::TokenMap ids;  // Without the special tokens, so that no spelling reaches them.
};

Vocabulary::Vocabulary(TokenUnit unit, std::vector<std::string> tokens)
    : tokenizer_(unit), table_(std::make_shared<const Table>(std::move(tokens))) {}

Vocabulary Vocabulary::build(const TextDataset& data, const VocabularyOptions& options) {
  if (options.max_size != 0 && options.max_size < special_count) {
    throw Error("Vocabulary: max_size must be 0 (no limit) or at least {}, not {}", special_count,
                options.max_size);
  }
  if (options.min_count < 1) {
    throw Error("Vocabulary: min_count must be at least 1, not {}", options.min_count);
  }
  validate(data);
  if (data.empty()) throw Error("Vocabulary: the data set has no examples");

  const detail::TokenMap counts = count_tokens(data, options.unit);
  std::vector<std::pair<Index, std::string_view>> ranked;  // Negated, so the commonest sort first.
  for (const auto& [token, count] : counts) {
    if (count >= options.min_count) ranked.emplace_back(-count, token);
  }
  std::sort(ranked.begin(), ranked.end());
  if (options.max_size != 0) {
    ranked.resize(std::min(std::ssize(ranked), options.max_size - special_count));
  }

  std::vector<std::string> tokens(special_tokens.begin(), special_tokens.end());
  for (const auto& entry : ranked) tokens.emplace_back(entry.second);
  return {options.unit, std::move(tokens)};
}

Vocabulary Vocabulary::extended(const Vocabulary& other) const {
  if (tokenizer_.unit() != other.tokenizer_.unit()) {
    throw Error("Vocabulary: words and characters cannot share a vocabulary");
  }
  std::vector<std::string> tokens = table_->tokens;
  for (Index theirs = special_count; theirs < other.size(); ++theirs) {
    if (id(other.token(theirs)) == unknown_id) tokens.push_back(other.token(theirs));
  }
  return {tokenizer_.unit(), std::move(tokens)};
}

Vocabulary Vocabulary::load(const std::filesystem::path& path) {
  auto [unit, tokens] = read_vocabulary(path);
  Vocabulary vocabulary(unit, std::move(tokens));
  for (Index id = special_count; id < vocabulary.size(); ++id) {
    const std::string& token = vocabulary.token(id);
    const bool is_special = token == special_tokens[0] || token == special_tokens[1];
    if (is_special || vocabulary.id(token) != id) {
      throw Error("{}: damaged vocabulary: the token {} occurs twice", path.string(),
                  nlohmann::json(token).dump());
    }
  }
  return vocabulary;
}

void Vocabulary::save(const std::filesystem::path& path) const {
  const nlohmann::json file = {
      {"format", vocabulary_format},
      {"version", vocabulary_version},
      {"tokens", table_->tokens},
      {"unit", tokenizer_.unit() == TokenUnit::words ? "words" : "characters"}};
  heed::detail::write_file(path, file.dump(1) + '\n');
}

Index Vocabulary::size() const { return std::ssize(table_->tokens); }

Index Vocabulary::id(std::string_view token) const {
  const auto found = table_->ids.find(token);
  return found == table_->ids.end() ? unknown_id : found->second;
}

const std::string& Vocabulary::token(Index id) const {
  if (id < 0 || id >= size()) {
    throw Error("Vocabulary: id {} is outside a vocabulary of {} tokens", id, size());
  }
  return table_->tokens[id];
}

std::vector<Index> Vocabulary::encode(std::string_view text) const {
  std::vector<Index> ids;
  detail::scan_tokens(text, tokenizer_.unit(),
                      [&](std::string_view token, Index, Index) { ids.push_back(id(token)); });
  return ids;
}

Document Vocabulary::encode_sentences(std::string_view text) const {
  const std::vector<Index> ends = detail::sentence_ends(text);
  Document document(ends.size());
  std::size_t sentence = 0;
  detail::scan_tokens(text, tokenizer_.unit(), [&](std::string_view token, Index begin, Index) {
    while (begin >= ends[sentence]) ++sentence;
    document[sentence].push_back(id(token));
  });
  std::erase(document, std::vector<Index>());
  return document;
}

}  // namespace heed::datasets
