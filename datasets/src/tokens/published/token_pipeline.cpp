#include "datasets/src/tokens/published/token_pipeline.h"

namespace heed::datasets::detail {
namespace {

std::int32_t unknown_piece(const PublishedJson& model, const TokenizerFile& file) {
  const std::string type = model["type"].text();
  const PublishedJson field = model[type == "Unigram" ? "unk_id" : "unk_token"];
  if (!field && type != "WordPiece") return PieceTrie::none;
  const Index id =
      type == "Unigram" ? field.whole(0) : file.find(field.text_or("[UNK]")).value_or(file.size());
  if (id >= file.size()) field.refuse("a token of its vocabulary");
  return static_cast<std::int32_t>(id);
}

// Without the spaces at its ends, plain or as byte-level BPE spells them.
Passage without_spaces(const Passage& token) {
  Index first = token.size(), last = token.size();
  for (Index begin = 0, end = 0; begin < token.size(); begin = end) {
    const UChar32 character = next_character(token.text, end);
    if (character == U'Ġ' || (character > 0 && u_isUWhiteSpace(character))) continue;
    first = std::min(first, begin);
    last = end;
  }
  return token.part(first, last);
}

}  // namespace

TokenPipeline::TokenPipeline(TokenizerFile file) : file_(std::move(file)) {
  file_.check_added_ids();
  const auto stages = PublishedJson::of(file_.stages, file_.name);
  normalizers_ = read_normalizers(stages["normalizer"]);
  pre_tokenizers_ = read_pre_tokenizers(stages["pre_tokenizer"]);
  post_processing_ = read_post_processors(stages["post_processor"], file_.size());
  model_unknown_ = unknown_piece(stages["model"], file_);
  find_special_tokens();
  build_model(stages["model"]);
  prepare_added_tokens();
  std::set<std::string> plain;
  for (Index id = std::ssize(file_.pieces); id < file_.size(); ++id) plain.insert(spelling(id));
  decoders_ = read_decoders(stages["decoder"], plain);
}

void TokenPipeline::find_special_tokens() {
  const TokenTemplate& markers = token_template();
  SpecialIds& roles = file_.special_ids;
  if (model_unknown_ != PieceTrie::none) roles.unknown = model_unknown_;
  if (!markers.prefix.empty()) roles.start = markers.prefix.front();
  if (!markers.suffix.empty()) roles.end = markers.suffix.back();

  std::vector<Index> ids = markers.apply({}, {});
  for (const auto& id : {std::optional(roles.unknown), roles.padding, roles.start, roles.end}) {
    if (id && *id != TokenizerFile::no_id) ids.push_back(*id);
  }
  for (const auto& [id, entry] : file_.added) {
    if (entry.special) ids.push_back(id);
  }
  is_special_.resize(file_.size());
  for (const Index id : ids) {
    // Some models pad with a piece such as "!", which has no other spelling and so stays text.
    const std::string& token = file_.token(id);
    is_special_[id] = id >= std::ssize(file_.pieces) || std::ssize(token) != utf8_size(token[0]);
  }
}

void TokenPipeline::build_model(const PublishedJson& model) {
  const std::string type = model["type"].text();
  if (model["dropout"] && model["dropout"].json() != 0) model["dropout"].refuse("none");
  PieceModelOptions options{
      .unknown = model_unknown_,
      .prefix = model["continuing_subword_prefix"].text_or(type == "WordPiece" ? "##" : ""),
      .suffix = model["end_of_word_suffix"].text_or(""),
      .fuse_unknown = model["fuse_unk"].flag_or(false),
      .byte_fallback = model["byte_fallback"].flag_or(false),
      .ignore_merges = model["ignore_merges"].flag_or(false)};
  if (const PublishedJson longest = model["max_input_chars_per_word"])
    options.longest_word = longest.whole(1);
  if (options.byte_fallback && !(options.prefix + options.suffix).empty())
    model["byte_fallback"].refuse("false, since its pieces have a prefix or a suffix");
  for (const std::string& key : model.keys()) {
    if (!is_one_of(key,
                   "type dropout unk_token unk_id continuing_subword_prefix end_of_word_suffix "
                   "fuse_unk byte_fallback ignore_merges max_input_chars_per_word"))
      model[key].allow_none();
  }

  std::vector<PieceTrie::Entry> entries;
  for (std::int32_t id = 0; id < std::ssize(file_.pieces); ++id) {
    if (!is_special(id)) entries.emplace_back(file_.pieces[id], id);
  }
  PieceTrie pieces(std::move(entries));
  std::vector<PieceMerge> merges = file_.merges;
  std::erase_if(merges, [&](const PieceMerge& merge) { return is_special(merge.merged); });
  model_ = type == "WordPiece" ? word_piece_model(std::move(pieces), options)
           : type == "BPE"
               ? bpe_piece_model(std::move(pieces), std::move(merges), options)
               : unigram_piece_model(std::move(pieces), file_.pieces, file_.scores, options);
}

void TokenPipeline::prepare_added_tokens() {
  std::vector<AddedTokenFinder::Wanted> as_written, in_normal_form;
  for (const auto& item : file_.added) {
    AddedTokenFinder::Wanted token{item.second.text, item.first, item.second};
    token.entry.special |= is_special(token.id);
    if (token.entry.normalized) {
      token.spelling.clear();
      run_stages(normalizers_, {token.entry.text},
                 [&](const Passage& normal) { token.spelling = normal.text; });
      if (!token.entry.special) normal_spellings_[token.id] = token.spelling;
    }
    (token.entry.normalized ? in_normal_form : as_written).push_back(token);
  }
  in_original_ = AddedTokenFinder(std::move(as_written));
  in_normal_form_ = AddedTokenFinder(std::move(in_normal_form));
}

const std::string& TokenPipeline::spelling(Index id) const {
  const auto found = normal_spellings_.find(id);
  return found == normal_spellings_.end() ? file_.token(id) : found->second;
}

void TokenPipeline::scan(std::string_view text, bool with_offsets, IdVisitor visit) const {
  check_utf8(text, "tokenizer: ");
  const auto visit_token = [&](Index id, const Passage& token) {
    if (!with_offsets) return visit(id, 0, 0);
    const auto [begin, end] =
        (post_processing_.trims_offsets ? without_spaces(token) : token).origin();
    visit(id, begin, end);
  };
  const auto split_word = [&](const Passage& word) {
    model_(word.text, [&](Index id, Index begin, Index end) {
      // Of the bytes of one character, the last has it.
      visit_token(id,
                  word.part(character_start(word.text, begin), character_start(word.text, end)));
    });
  };
  in_original_.split({text}, visit_token, [&](const Passage& written) {
    run_stages(normalizers_, written, [&](const Passage& normal) {
      in_normal_form_.split(normal, visit_token, [&](const Passage& between) {
        run_stages(pre_tokenizers_, between, split_word);
      });
    });
  });
}

std::string TokenPipeline::decode(std::span<const Index> ids) const {
  const SpecialIds& roles = file_.special_ids;
  std::vector<std::string> tokens;
  for (const Index id : ids) {
    const bool is_gap =
        id == model_unknown_ && id != roles.padding && id != roles.start && id != roles.end;
    if (is_gap || !is_special(id)) tokens.push_back(spelling(id));
  }
  for (const DecoderStage& stage : decoders_) stage(tokens);
  std::string text;
  for (const std::string& token : tokens) text += token;
  return text;
}

}  // namespace heed::datasets::detail
