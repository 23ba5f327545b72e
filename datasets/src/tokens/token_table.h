// What stands behind a TokenizerBase. A kind of tokeniser is a subclass of TokenTable.
#pragma once

#include <heed/datasets/tokenizer_base.h>

#include <unordered_map>

#include "core/kernels/function_ref.h"

namespace heed::datasets::detail {

// FNV-1a: cheap on keys of a few bytes. It takes views, so a look-up makes no string.
struct TokenHash {
  using is_transparent = void;

  std::size_t operator()(std::string_view token) const {
    std::uint64_t hash = 0xcbf29ce484222325;
    for (const unsigned char byte : token) hash = (hash ^ byte) * 0x100000001b3;
    return hash;
  }
};

// A count or an id for each token.
using TokenMap = std::unordered_map<std::string, Index, TokenHash, std::equal_to<>>;

inline void add_count(TokenMap& counts, std::string_view token, Index count) {
  const auto found = counts.find(token);
  if (found == counts.end()) {
    counts.emplace(token, count);
  } else {
    found->second += count;
  }
}

// `specials`, and then the commonest first and ties in byte order, up to `max_size` (0: any).
std::vector<std::string> commonest(std::span<const char* const> specials, const TokenMap& counts,
                                   Index min_count, Index max_size);

// `token` lasts only as long as the call.
using TokenVisitor = kernels::FunctionRef<void(std::string_view token, Index begin, Index end)>;

// Tokenizer, for callers that only look at each token and so need no string made for it.
void scan_tokens(std::string_view text, const Tokenizer& tokenizer, TokenVisitor visit);
// The byte offset at which each of ICU's sentences ends. HTML's `<br>` ends one too.
std::vector<Index> sentence_ends(std::string_view text);

struct TokenTable {
  // The first `special_count` tokens are left out of `ids`, so that no spelling reaches them.
  TokenTable(std::vector<std::string> all, Index special_count);
  virtual ~TokenTable() = default;

  virtual void scan(std::string_view text, TokenVisitor visit) const = 0;
  // The same tokens' ids. Their bytes need be right only `with_offsets`.
  virtual void scan_ids(std::string_view text, bool with_offsets,
                        kernels::FunctionRef<void(Index id, Index begin, Index end)> visit) const;
  // Undoes `scan`, but for its normalisation.
  virtual std::string join(std::span<const std::string_view> parts) const = 0;
  // Joins all but the padding, start and end tokens. `ids` are in the table.
  virtual std::string decode(std::span<const Index> ids) const;
  virtual std::optional<Index> special_id(std::string_view token) const;
  Index id(std::string_view token) const {
    const auto found = ids.find(token);
    return found == ids.end() ? special_ids.unknown : found->second;
  }

  // For a table from a file: throws unless it has `specials`, and then each other token once.
  void check_tokens(std::span<const char* const> specials) const;

  std::vector<std::string> tokens;
  TokenMap ids;
  SpecialIds special_ids;
  TokenTemplate token_template;
};

}  // namespace heed::datasets::detail
