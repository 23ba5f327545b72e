// The tokeniser classes of transformers 5. All but the generic one take only the pieces from
// tokenizer.json, and build the stages anew from tokenizer_config.json.
#pragma once

#include "datasets/src/tokens/published/tokenizer_json.h"

namespace heed::datasets::detail {

// The spelling of each named token, such as "pad_token".
using NamedTokens = std::map<std::string, std::string>;

struct TokenizerClass {
  std::string_view name;
  std::string_view model_type;  // Of the models that get it unless they name another.
  std::string_view model;       // The type of its pieces. Empty for any.
  NamedTokens tokens;           // The defaults.
  bool gives_token_types;
  void (*build)(const PublishedJson& config, const NamedTokens& tokens, TokenizerFile& file);
};

// The generic one is first.
std::span<const TokenizerClass> tokenizer_classes();

}  // namespace heed::datasets::detail
