// A published tokeniser, in the stages of the tokenizers library:
//
//   added tokens → normalisers → added tokens in normal form → pre-tokenisers → model
#pragma once

#include "datasets/src/tokens/published/added_tokens.h"
#include "datasets/src/tokens/published/stages/stages.h"

namespace heed::datasets::detail {

class TokenPipeline {
 public:
  explicit TokenPipeline(TokenizerFile file);

  // Without `with_offsets`, each token's bytes are [0, 0).
  void scan(std::string_view text, bool with_offsets, IdVisitor visit) const;
  // `ids` are the file's.
  std::string decode(std::span<const Index> ids) const;

  // With the special ids that the model and the template give.
  const TokenizerFile& file() const { return file_; }
  const TokenTemplate& token_template() const { return post_processing_.token_template; }
  // Whether the id stands for no text, so that no text gets it by spelling it.
  bool is_special(Index id) const { return is_special_[id]; }

 private:
  void find_special_tokens();
  void build_model(const PublishedJson& model);
  void prepare_added_tokens();
  const std::string& spelling(Index id) const;

  TokenizerFile file_;
  std::int32_t model_unknown_ = PieceTrie::none;
  std::vector<bool> is_special_;
  AddedTokenFinder in_original_, in_normal_form_;
  std::map<Index, std::string> normal_spellings_;  // Which decoding gives, as the library's does.
  std::vector<TextStage> normalizers_, pre_tokenizers_;
  PieceModel model_;
  PostProcessing post_processing_;
  std::vector<DecoderStage> decoders_;
};

}  // namespace heed::datasets::detail
