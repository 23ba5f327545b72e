#include <fmt/ranges.h>

#include <algorithm>

#include "datasets/src/io/strings.h"
#include "datasets/src/tokens/token_table.h"

namespace heed::datasets {
namespace detail {
namespace {

std::vector<Index> concatenated(std::initializer_list<std::span<const Index>> parts) {
  std::vector<Index> ids;
  for (const std::span<const Index> part : parts) ids.insert(ids.end(), part.begin(), part.end());
  return ids;
}

}  // namespace

std::vector<std::string> commonest(std::span<const char* const> specials, const TokenMap& counts,
                                   Index min_count, Index max_size) {
  std::vector<std::pair<Index, std::string_view>> ranked;  // Negated, so the commonest sort first.
  for (const auto& [token, count] : counts) {
    if (count >= min_count) ranked.emplace_back(-count, token);
  }
  std::sort(ranked.begin(), ranked.end());
  if (max_size != 0) ranked.resize(std::min(std::ssize(ranked), max_size - std::ssize(specials)));
  std::vector<std::string> tokens(specials.begin(), specials.end());
  for (const auto& entry : ranked) tokens.emplace_back(entry.second);
  return tokens;
}

TokenTable::TokenTable(std::vector<std::string> all, Index special_count) : tokens(std::move(all)) {
  ids.reserve(2 * tokens.size());  // Half empty, for short chains.
  for (Index id = special_count; id < std::ssize(tokens); ++id) ids[tokens[id]] = id;
}

void TokenTable::scan_ids(std::string_view text, bool,
                          kernels::FunctionRef<void(Index, Index, Index)> visit) const {
  scan(text, [&](std::string_view token, Index begin, Index end) { visit(id(token), begin, end); });
}

std::string TokenTable::decode(std::span<const Index> some) const {
  std::vector<std::string_view> parts;
  for (const Index one : some) {
    if (one != special_ids.padding && one != special_ids.start && one != special_ids.end)
      parts.push_back(tokens[one]);
  }
  return join(parts);
}

std::optional<Index> TokenTable::special_id(std::string_view token) const {
  for (const std::optional<Index>& one : {std::optional(special_ids.unknown), special_ids.padding,
                                          special_ids.start, special_ids.end}) {
    if (one && tokens[*one] == token) return one;
  }
  return std::nullopt;
}

void TokenTable::check_tokens(std::span<const char* const> specials) const {
  if (tokens.size() < specials.size() ||
      !std::equal(specials.begin(), specials.end(), tokens.begin())) {
    throw Error("\"tokens\" does not start with {} and {}",
                fmt::to_string(fmt::join(specials.first(specials.size() - 1), ", ")),
                specials.back());
  }
  for (Index id = std::ssize(specials); id < std::ssize(tokens); ++id) {
    if (tokens[id].empty()) throw Error("\"tokens\" is not a list of non-empty strings");
    if (ids.at(tokens[id]) != id) throw Error("the token {} occurs twice", excerpt(tokens[id]));
  }
}

}  // namespace detail

std::vector<Index> TokenTemplate::apply(std::span<const Index> ids) const {
  return detail::concatenated({prefix, ids, suffix});
}

std::vector<Index> TokenTemplate::apply(std::span<const Index> first,
                                        std::span<const Index> second) const {
  return detail::concatenated({prefix, first, separator, second, suffix});
}

Index TokenizerBase::size() const { return std::ssize(table_->tokens); }
const SpecialIds& TokenizerBase::special_ids() const { return table_->special_ids; }
const TokenTemplate& TokenizerBase::token_template() const { return table_->token_template; }

Index TokenizerBase::id(std::string_view token) const { return table_->id(token); }

std::optional<Index> TokenizerBase::special_id(std::string_view token) const {
  return table_->special_id(token);
}

const std::string& TokenizerBase::token(Index id) const {
  if (id < 0 || id >= size())
    throw Error("tokenizer: id {} is outside a vocabulary of {} tokens", id, size());
  return table_->tokens[id];
}

std::vector<Token> TokenizerBase::tokenize(std::string_view text) const {
  std::vector<Token> tokens;
  table_->scan(text, [&](std::string_view token, Index begin, Index end) {
    tokens.push_back({std::string(token), begin, end});
  });
  return tokens;
}

std::vector<Index> TokenizerBase::encode(std::string_view text) const {
  std::vector<Index> ids;
  table_->scan_ids(text, false, [&](Index id, Index, Index) { ids.push_back(id); });
  return ids;
}

Document TokenizerBase::encode_sentences(std::string_view text) const {
  const std::vector<Index> ends = detail::sentence_ends(text);
  Document document(ends.size());
  std::size_t sentence = 0;
  table_->scan_ids(text, true, [&](Index id, Index begin, Index) {
    while (sentence + 1 < ends.size() && begin >= ends[sentence]) ++sentence;
    document[sentence].push_back(id);
  });
  std::erase(document, std::vector<Index>());
  return document;
}

std::vector<EncodedToken> TokenizerBase::encode_with_offsets(std::string_view text) const {
  std::vector<EncodedToken> tokens;
  table_->scan_ids(text, true, [&](Index id, Index begin, Index end) {
    tokens.push_back({id, begin, end});
  });
  return tokens;
}

std::string TokenizerBase::decode(std::span<const Index> ids) const {
  for (const Index id : ids) token(id);  // Checks it.
  return table_->decode(ids);
}

}  // namespace heed::datasets
