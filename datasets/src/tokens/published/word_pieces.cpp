#include "datasets/src/tokens/published/word_pieces.h"

#include "datasets/src/tokens/published/stages/stages.h"
#include "datasets/src/tokens/token_table.h"

namespace heed::datasets::detail {
namespace {

// Those that are special in any vocabulary that has them.
std::set<std::string> usual_special_pieces(const WordPieceOptions& options) {
  return {options.unknown, options.start, options.end, "[PAD]", "[MASK]"};
}

std::vector<AddedToken> tokens_to_list(const TokenizerFile& file, const WordPieceOptions& options) {
  const std::set<std::string> usual = usual_special_pieces(options);
  std::vector<AddedToken> tokens;
  for (const auto& [id, entry] : file.added) {
    if (id >= std::ssize(file.pieces) || !usual.contains(entry.text))
      tokens.push_back(static_cast<const AddedToken&>(entry));
  }
  // No text gets these, so the model need not have vectors for them.
  const std::set<std::string> needed{options.unknown, options.start, options.end};
  while (!tokens.empty() && tokens.back().special && !needed.contains(tokens.back().text) &&
         file.id(tokens.back().text) >= std::ssize(file.pieces))
    tokens.pop_back();
  return tokens;
}

}  // namespace

nlohmann::json word_piece_stages(const WordPieceOptions& options) {
  return {{"normalizer",
           {{"type", "BertNormalizer"},
            {"clean_text", true},
            {"handle_chinese_chars", options.split_ideographs},
            {"strip_accents", options.strip_accents},
            {"lowercase", options.lower_case}}},
          {"pre_tokenizer", {{"type", "BertPreTokenizer"}}},
          {"model",
           {{"type", "WordPiece"},
            {"unk_token", options.unknown},
            {"continuing_subword_prefix", options.prefix},
            {"max_input_chars_per_word", options.longest_word}}},
          {"decoder", {{"type", "WordPiece"}, {"prefix", options.prefix}, {"cleanup", true}}}};
}

TokenizerFile word_piece_file(std::vector<std::string> pieces, const WordPieceOptions& options) {
  TokenizerFile file{.stages = word_piece_stages(options), .pieces = std::move(pieces)};
  TokenMap ids;
  if (!options.added_tokens.empty()) {
    for (Index id = 0; id < std::ssize(file.pieces); ++id) ids[file.pieces[id]] = id;
  }
  for (const AddedToken& token : options.added_tokens)
    file.added.emplace(ids.emplace(token.text, file.size()).first->second, AddedEntry{token});
  for (const std::string& text : usual_special_pieces(options)) {
    if (const std::optional<Index> id = file.find(text))
      file.added.emplace(*id, AddedEntry{{.text = text, .special = true, .normalized = false}});
  }
  if (!file.find(options.unknown)) throw Error("the word pieces lack {}", options.unknown);
  file.special_ids.padding = file.find("[PAD]");

  TokenTemplate markers;
  if (const std::optional<Index> start = file.find(options.start)) markers.prefix = {*start};
  if (const std::optional<Index> end = file.find(options.end))
    markers = {markers.prefix, {*end}, {*end}, 1};
  file.stages["post_processor"] = template_stage(markers, file);
  return file;
}

std::optional<WordPieceOptions> as_word_piece_options(const TokenizerFile& file) {
  const auto stages = PublishedJson::of(file.stages, file.name);
  const PublishedJson model = stages["model"], normalizer = stages["normalizer"];
  if (model["type"].json() != "WordPiece" || normalizer["type"].json() != "BertNormalizer")
    return std::nullopt;
  const TokenTemplate markers =
      read_post_processors(stages["post_processor"], file.size()).token_template;
  if (markers.prefix.size() != 1 || markers.suffix.size() != 1 ||
      markers.separator != markers.suffix || markers.second_type != 1 ||
      (file.special_ids.padding && file.token(*file.special_ids.padding) != "[PAD]"))
    return std::nullopt;

  WordPieceOptions options;
  options.lower_case = normalizer["lowercase"].flag_or(true);
  options.strip_accents = normalizer["strip_accents"].flag_or(options.lower_case);
  options.split_ideographs = normalizer["handle_chinese_chars"].flag_or(true);
  options.unknown = model["unk_token"].text_or(options.unknown);
  options.start = file.token(markers.prefix[0]);
  options.end = file.token(markers.suffix[0]);
  options.prefix = model["continuing_subword_prefix"].text_or(options.prefix);
  if (const PublishedJson longest = model["max_input_chars_per_word"])
    options.longest_word = longest.whole(1);
  options.added_tokens = tokens_to_list(file, options);

  const bool is_berts = normalizer["clean_text"].flag_or(true) &&
                        model.json() == word_piece_stages(options)["model"] &&
                        stages["pre_tokenizer"]["type"].json() == "BertPreTokenizer" &&
                        stages["decoder"]["type"].json() == "WordPiece";
  return is_berts ? std::optional(options) : std::nullopt;
}

}  // namespace heed::datasets::detail
