// The stages of a tokenizer.json round its model. Each has a "type", and one that heed lacks is
// refused by name.
#pragma once

#include <heed/datasets/tokenizer_base.h>

#include <functional>
#include <set>

#include "core/internal/published_json.h"
#include "datasets/src/io/strings.h"
#include "datasets/src/tokens/published/passage.h"

namespace heed::datasets::detail {

using heed::detail::PublishedJson;

// The stages of a "Sequence", which lists them under `key`; or else the one stage, or none.
inline std::vector<PublishedJson> stages_in(const PublishedJson& stage, const char* key) {
  if (!stage) return {};
  if (stage["type"].text() != "Sequence") return {stage};
  std::vector<PublishedJson> all;
  for (const PublishedJson& inner : stage[key].list()) {
    for (PublishedJson& leaf : stages_in(inner, key)) all.push_back(std::move(leaf));
    if (all.size() > 100) stage[key].refuse("at most 100 stages");
  }
  return all;
}

// A normaliser hands on one passage for each that it gets, and a pre-tokeniser any number.
using TextStage = std::function<void(const Passage&, PassageVisitor next)>;

std::vector<TextStage> read_normalizers(const PublishedJson& normalizer);
// SentencePiece's normaliser, from its table in base64.
TextStage read_character_map(const PublishedJson& table);
std::vector<TextStage> read_pre_tokenizers(const PublishedJson& pre_tokenizer);

// Empty passages go no further.
inline void run_stages(std::span<const TextStage> stages, const Passage& passage,
                       PassageVisitor visit) {
  if (passage.text.empty()) return;
  if (stages.empty()) return visit(passage);
  stages[0](passage, [&](const Passage& next) { run_stages(stages.subspan(1), next, visit); });
}

// The fields that the Metaspace pre-tokeniser and decoder share.
struct MetaspaceOptions {
  explicit MetaspaceOptions(const PublishedJson& stage);

  std::string replacement;
  bool prepends = true;
  bool only_first = false;  // Only at the start of the whole text.
};

// GPT-2's printable character for a byte, in UTF-8.
std::string_view byte_level_character(char byte);

struct PostProcessing {
  TokenTemplate token_template = {};
  bool trims_offsets = false;    // A token's bytes leave out the spaces at its ends.
  bool has_other_types = false;  // A pair's token types are not those of `token_template`.
};

// Ids are below `size`.
PostProcessing read_post_processors(const PublishedJson& processor, Index size);

// Rewrites the tokens of a text, which are then joined.
using DecoderStage = std::function<void(std::vector<std::string>& tokens)>;

// `plain` are the added tokens, which are spelt as in a text and not as the model's pieces are.
std::vector<DecoderStage> read_decoders(const PublishedJson& decoder,
                                        const std::set<std::string>& plain);

}  // namespace heed::datasets::detail
