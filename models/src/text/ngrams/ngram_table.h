// The runs of one to three tokens that a model has a weight for.
#pragma once

#include <heed/core/detail/files.h>
#include <heed/core/sequences.h>

#include <cstdint>
#include <filesystem>
#include <vector>

namespace heed::models {

using TokenIds = std::vector<std::int32_t>;

std::vector<TokenIds> token_ids(const Sequences& batch);

struct NgramLimits {
  Index order;
  Index least_texts;  // That an n-gram must occur in.
  Index most_ngrams;  // The commonest.
};

class NgramTable {
 public:
  // Three ids, the first in the highest bits. A shorter n-gram ends in zeros, which no token is, so
  // it sorts just before those that begin with it.
  using Key = std::uint64_t;
  static constexpr int bits_per_id = 21;
  static constexpr Index longest = 3;
  static constexpr Index largest_vocabulary = Index{1} << bits_per_id;

  struct Match {
    Index row, first_token, end_token;
  };

  // In rising order.
  explicit NgramTable(std::vector<Key> keys = {});
  // None has the unknown token in it.
  static NgramTable counted_in(const std::vector<TokenIds>& texts, const NgramLimits& limits);
  static NgramTable load(const detail::InputFile& file);
  void save(const std::filesystem::path& path) const;

  Index size() const { return std::ssize(keys_); }
  const std::vector<Key>& keys() const { return keys_; }
  NgramTable joined_with(const NgramTable& other) const;
  // In the order of the text.
  std::vector<Match> find_all(const TokenIds& text) const;
  // Each n-gram of the text once, at its first place, in the order of the rows.
  std::vector<Match> find(const TokenIds& text) const;

 private:
  std::vector<Key> keys_;
  std::vector<Index> starts_;  // Where the keys of each first id start, and then where all end.
};

}  // namespace heed::models
