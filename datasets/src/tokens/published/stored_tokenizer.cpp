#include "datasets/src/tokens/published/stored_tokenizer.h"

namespace heed::datasets::detail {
namespace {

bool stored_flag(nlohmann::json& file, const char* key) {
  if (!file[key].is_boolean()) throw Error("\"{}\" is neither true nor false", key);
  return file[key];
}

std::string stored_text(nlohmann::json& file, const char* key) {
  if (!file[key].is_string()) throw Error("\"{}\" is not a string", key);
  return file[key];
}

}  // namespace

WordPieceOptions stored_word_piece_options(nlohmann::json& file) {
  WordPieceOptions options{stored_flag(file, "lower_case"), stored_flag(file, "strip_accents"),
                           stored_flag(file, "split_ideographs")};
  if (file["version"] == 1) return options;
  options.unknown = stored_text(file, "unknown");
  options.start = stored_text(file, "start");
  options.end = stored_text(file, "end");
  options.prefix = stored_text(file, "prefix");
  if (!file["longest_word"].is_number_integer()) throw Error("\"longest_word\" is not an integer");
  options.longest_word = file["longest_word"];
  if (!file["added_tokens"].is_array()) throw Error("\"added_tokens\" is not a list");
  for (nlohmann::json& token : file["added_tokens"]) {
    if (!token.is_object()) throw Error("\"added_tokens\" is not a list of objects");
    options.added_tokens.push_back({stored_text(token, "text"), stored_flag(token, "special"),
                                    stored_flag(token, "normalized"),
                                    stored_flag(token, "single_word")});
  }
  return options;
}

void store_word_piece_options(const WordPieceOptions& options, nlohmann::json& file) {
  file.update({{"unit", word_piece_unit},
               {"lower_case", options.lower_case},
               {"strip_accents", options.strip_accents},
               {"split_ideographs", options.split_ideographs}});
  if (options ==
      WordPieceOptions{options.lower_case, options.strip_accents, options.split_ideographs})
    return;
  file.update({{"version", 2},
               {"unknown", options.unknown},
               {"start", options.start},
               {"end", options.end},
               {"prefix", options.prefix},
               {"longest_word", options.longest_word},
               {"added_tokens", nlohmann::json::array()}});
  for (const AddedToken& token : options.added_tokens) {
    file["added_tokens"].push_back({{"text", token.text},
                                    {"special", token.special},
                                    {"normalized", token.normalized},
                                    {"single_word", token.single_word}});
  }
}

TokenizerFile stored_tokenizer(nlohmann::json& json) {
  const auto stored = PublishedJson::of(std::move(json), "file");
  TokenizerFile file = read_tokenizer_file(stored["tokenizer"], "tokenizer");
  const auto id_of = [&](const char* key) -> std::optional<Index> {
    const PublishedJson field = stored["special_ids"][key];
    if (field && field.whole(0) >= file.size()) field.refuse("a token's id");
    return field ? std::optional(field.whole(0)) : std::nullopt;
  };
  file.special_ids = {id_of("unknown").value_or(TokenizerFile::no_id), id_of("padding"),
                      id_of("start"), id_of("end")};
  return file;
}

void store_tokenizer(const TokenizerFile& file, nlohmann::json& json) {
  json.update({{"version", 3}, {"unit", published_unit}});
  json["tokenizer"] = tokenizer_file_json(file);
  const SpecialIds& ids = file.special_ids;
  if (ids.unknown != TokenizerFile::no_id) json["special_ids"]["unknown"] = ids.unknown;
  if (ids.padding) json["special_ids"]["padding"] = *ids.padding;
  if (ids.start) json["special_ids"]["start"] = *ids.start;
  if (ids.end) json["special_ids"]["end"] = *ids.end;
}

}  // namespace heed::datasets::detail
