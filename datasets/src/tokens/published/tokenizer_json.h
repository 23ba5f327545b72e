// tokenizer.json, the file of the tokenizers library.
#pragma once

#include <heed/datasets/vocabulary.h>

#include <map>

#include "core/internal/published_json.h"
#include "datasets/src/tokens/published/models/piece_model.h"

namespace heed::datasets::detail {

using heed::detail::PublishedJson;

struct AddedEntry : AddedToken {
  // It takes in the white space on that side.
  bool strips_left = false, strips_right = false;
};

// All that a published tokeniser is made from.
struct TokenizerFile {
  static constexpr Index no_id = -1;

  std::string name = "tokenizer.json";  // For messages.
  // "normalizer", "pre_tokenizer", "model", "post_processor" and "decoder". The model always has
  // its "type", and never its "vocab" or "merges".
  nlohmann::json stages = nlohmann::json::object();
  std::vector<std::string> pieces = {};  // By id. An id that no piece has gets an empty one.
  std::vector<double> scores = {};       // Of a Unigram's pieces.
  std::vector<PieceMerge> merges = {};
  std::map<Index, AddedEntry> added = {};  // By id. Those that are no pieces follow the pieces.
  // The model's unknown token and the template's tokens go before these.
  SpecialIds special_ids = {.unknown = no_id};

  Index size() const;
  const std::string& token(Index id) const;
  // Slow: for a few tokens.
  std::optional<Index> find(std::string_view token) const;
  // The same, for a token that must be there.
  Index id(std::string_view token) const;
  // Throws unless each added token has the id that the tokenizers library would give it.
  void check_added_ids() const;
};

AddedEntry read_added_token(const PublishedJson& entry);
// The pieces of {"piece": id, ...}.
std::vector<std::string> read_pieces(const PublishedJson& vocab);
// From "left right" or ["left", "right"]. place(index) names an entry in a message.
std::vector<PieceMerge> read_merges(const nlohmann::json& list, std::span<const std::string> pieces,
                                    std::string_view prefix,
                                    kernels::FunctionRef<std::string(Index)> place);

// The stages are checked only when they are built.
TokenizerFile read_tokenizer_file(const PublishedJson& json, const std::string& name);
nlohmann::json tokenizer_file_json(const TokenizerFile& file);
// The post-processor that does this.
nlohmann::json template_stage(const TokenTemplate& markers, const TokenizerFile& file);

}  // namespace heed::datasets::detail
