// Each stage of a tokeniser has a "type". A reader for another type is a branch in its function.
#include "datasets/src/tokens/published/tokenizer_json.h"

namespace heed::datasets::detail {
namespace {

using heed::detail::PublishedJson;

void require_type(const PublishedJson& stage, const char* type) {
  if (stage["type"].json() != type) stage["type"].refuse(type);
}

// An id that no piece has, since vocab.txt had a line twice, gets an empty one.
std::vector<std::string> pieces_by_id(const PublishedJson& vocab) {
  if (!vocab.json().is_object()) vocab.refuse("an object");
  const std::size_t limit = 2 * vocab.json().size();
  std::vector<std::string> pieces;
  for (const auto& item : vocab.json().items()) {
    const std::size_t id =
        item.value().is_number_unsigned() ? item.value().get<std::size_t>() : limit;
    if (id >= limit || (id < pieces.size() && !pieces[id].empty()))
      vocab.refuse("ids that count from 0, each used once");
    pieces.resize(std::max(pieces.size(), id + 1));
    pieces[id] = item.key();
  }
  return pieces;
}

void read_model(const PublishedJson& model, WordPieceFile& tokenizer) {
  // The oldest files name no type, and only a WordPiece has this field.
  if (model["type"] || !model["max_input_chars_per_word"]) require_type(model, "WordPiece");
  tokenizer.pieces = pieces_by_id(model["vocab"]);
  WordPieceOptions& options = tokenizer.options;
  options.unknown = model["unk_token"].text_or(options.unknown);
  options.prefix = model["continuing_subword_prefix"].text_or(options.prefix);
  if (const PublishedJson longest = model["max_input_chars_per_word"])
    options.longest_word = longest.whole(1);
}

void read_normalizer(const PublishedJson& normalizer, WordPieceOptions& options) {
  require_type(normalizer, "BertNormalizer");
  normalizer["clean_text"].allow_only(true);
  options.lower_case = normalizer["lowercase"].flag_or(true);
  options.strip_accents = normalizer["strip_accents"].flag_or(options.lower_case);
  options.split_ideographs = normalizer["handle_chinese_chars"].flag_or(true);
}

// The template gives ids, which need not be those of the names beside them.
std::string token_with_id(const PublishedJson& field, const WordPieceFile& tokenizer,
                          const AddedTokens& added) {
  const Index id = field.whole(0);
  if (id < std::ssize(tokenizer.pieces)) return tokenizer.pieces[id];
  if (!added.contains(id)) field.refuse("a token's id");
  return added.at(id).text;
}

// The fields that hold the ids before and after a text.
std::vector<PublishedJson> marker_ids(const PublishedJson& processor) {
  if (processor["type"].json() == "BertProcessing") {
    const auto start = processor["cls"].list(), end = processor["sep"].list();
    if (start.size() != 2 || end.size() != 2) processor.refuse("a token and an id as cls and sep");
    return {start[1], end[1]};
  }
  require_type(processor, "TemplateProcessing");
  const PublishedJson single = processor["single"];
  const std::vector<PublishedJson> parts = single.list();
  constexpr const char* needed = "one special token on each side of the text";
  if (parts.size() != 3 || !parts[1]["Sequence"]) single.refuse(needed);
  parts[1]["Sequence"]["type_id"].allow_only(0);
  std::vector<PublishedJson> ids;
  for (const PublishedJson& marker : {parts[0]["SpecialToken"], parts[2]["SpecialToken"]}) {
    marker["type_id"].allow_only(0);
    const auto its_ids = processor["special_tokens"][marker["id"].text()]["ids"].list();
    if (its_ids.size() != 1) single.refuse(needed);
    ids.push_back(its_ids[0]);
  }
  return ids;
}

}  // namespace

// lstrip and rstrip only take in white space, which BERT's tokeniser drops anyway.
AddedToken read_added_token(const PublishedJson& entry) {
  const bool special = entry["special"].flag_or(false);
  return {entry["content"].text(), special, entry["normalized"].flag_or(!special),
          entry["single_word"].flag_or(false)};
}

AddedTokens read_added_tokens(const PublishedJson& file) {
  AddedTokens tokens;
  for (const PublishedJson& entry : file["added_tokens"].list())
    tokens[entry["id"].whole(0)] = read_added_token(entry);
  return tokens;
}

WordPieceFile read_tokenizer_stages(const PublishedJson& file) {
  WordPieceFile tokenizer;
  read_model(file["model"], tokenizer);
  read_normalizer(file["normalizer"], tokenizer.options);
  require_type(file["pre_tokenizer"], "BertPreTokenizer");
  if (file["truncation"]["direction"].json() == "Left") tokenizer.keep = Keep::end;
  return tokenizer;
}

void read_template(const PublishedJson& file, WordPieceFile& tokenizer, const AddedTokens& added) {
  const std::vector<PublishedJson> ids = marker_ids(file["post_processor"]);
  tokenizer.options.start = token_with_id(ids[0], tokenizer, added);
  tokenizer.options.end = token_with_id(ids[1], tokenizer, added);
}

}  // namespace heed::datasets::detail
