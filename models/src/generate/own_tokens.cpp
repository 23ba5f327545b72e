// Characters and subwords are written as a tokenizer.json with byte fallback. So any text has ids,
// decoding gives back its very bytes, and transformers can open the model.
#include "models/src/generate/own_tokens.h"

#include <heed/datasets/codec.h>
#include <heed/datasets/published_tokenizer.h>
#include <heed/models/display.h>

namespace heed::models {
namespace {

constexpr Index bytes_for_subwords = 10'000'000;
constexpr Index usual_characters = 8192, usual_subwords = 4096;
constexpr Index fewest_own_tokens = 257;  // Each byte, and the end of a text.
constexpr const char* end_of_text = "<|endoftext|>";

bool continues_character(char byte) { return (byte & 0xc0) == 0x80; }

// Those beyond ASCII that occur more than once, the commonest first.
Lines common_characters(const datasets::Corpus& train) {
  std::map<std::string_view, Index> counts;
  for (const datasets::Corpus::Row& row : train.rows) {
    const std::string_view text = row.text;
    for (std::size_t begin = 0, end = 0; begin < text.size(); begin = end) {
      for (++end; end < text.size() && continues_character(text[end]);) ++end;
      if (end - begin > 1) ++counts[text.substr(begin, end - begin)];
    }
  }
  Lines characters;
  for (const auto& [character, count] : counts) {
    if (count > 1) characters.emplace_back(character);
  }
  std::ranges::stable_sort(characters, std::greater(),
                           [&](const std::string& character) { return counts.at(character); });
  return characters;
}

// Adds subwords up to `size` tokens, and returns the merges: each way to make each, in order.
nlohmann::json add_subwords(nlohmann::json& ids, const datasets::Corpus& train, Index size) {
  const auto learnt =
      datasets::Codec::build(mapped(train.rows, &datasets::Corpus::Row::text),
                             {.max_size = size, .unit = datasets::CodecUnit::subwords});
  nlohmann::json merges = nlohmann::json::array();
  for (Index id = datasets::Codec::unknown_id + 1; id < learnt.size(); ++id) {
    const std::string& piece = learnt.token(id);
    if (ids.contains(piece) || std::ssize(ids) >= size) continue;
    for (std::size_t cut = 1; cut < piece.size(); ++cut) {
      if (!ids.contains(piece.substr(0, cut)) || !ids.contains(piece.substr(cut))) continue;
      merges.push_back(nlohmann::json::array({piece.substr(0, cut), piece.substr(cut)}));
      ids.emplace(piece, ids.size());
    }
  }
  return merges;
}

datasets::Vocabulary own_vocabulary(const datasets::Corpus& train, bool has_subwords, Index size,
                                    bool marks_start) {
  if (size < fewest_own_tokens)
    throw SettingError("vocabulary_size must be at least {}, for every byte", fewest_own_tokens);
  nlohmann::json ids{{end_of_text, 0}};
  for (int byte = 0; byte < 256; ++byte) {
    ids[byte < 128 ? std::string(1, static_cast<char>(byte)) : fmt::format("<0x{:02X}>", byte)] =
        byte + 1;
  }
  const Index room = has_subwords ? (size + fewest_own_tokens) / 2 : size;
  for (const std::string& character : common_characters(train)) {
    if (std::ssize(ids) < room) ids.emplace(character, ids.size());
  }
  auto json = nlohmann::json::parse(R"({
    "version": "1.0", "normalizer": null,
    "added_tokens": [{"id": 0, "content": "<|endoftext|>", "special": true, "normalized": false,
                      "single_word": false, "lstrip": false, "rstrip": false}],
    "pre_tokenizer": {"type": "Split", "pattern": {"String": " "}, "behavior": "MergedWithNext",
                      "invert": false},
    "model": {"type": "BPE", "byte_fallback": true, "merges": []},
    "post_processor": {
      "type": "TemplateProcessing",
      "single": [{"SpecialToken": {"id": "<|endoftext|>", "type_id": 0}},
                 {"Sequence": {"id": "A", "type_id": 0}}],
      "pair": [{"SpecialToken": {"id": "<|endoftext|>", "type_id": 0}},
               {"Sequence": {"id": "A", "type_id": 0}}, {"Sequence": {"id": "B", "type_id": 0}}],
      "special_tokens": {
        "<|endoftext|>": {"id": "<|endoftext|>", "ids": [0], "tokens": ["<|endoftext|>"]}}},
    "decoder": {"type": "Sequence", "decoders": [{"type": "ByteFallback"}, {"type": "Fuse"}]}})");
  if (!marks_start) json["post_processor"] = nullptr;
  if (has_subwords) json["model"]["merges"] = add_subwords(ids, train, size);
  json["model"]["vocab"] = std::move(ids);
  return datasets::Vocabulary::of_tokenizer_json(json.dump());
}

GptParts borrowed_tokens(const std::string& name, const datasets::LocateOptions& download) {
  if (!is_published(name) || (name.find('/') == name.npos && !std::filesystem::exists(name))) {
    throw SettingError(
        "tokens must be characters, subwords, or a published model's folder or full name, not '{}'",
        name);
  }
  PublishedModel model(name, download);
  return model.blamed([&] {
    const datasets::Vocabulary vocabulary = datasets::read_tokenizer(model.files).vocabulary;
    TextMarkers markers = text_markers_of(model, vocabulary, vocabulary.size());
    markers.chat_template.clear();
    return GptParts{{}, vocabulary, markers};
  });
}

}  // namespace

GptParts choose_gpt_tokens(const datasets::Corpus& train, GptArchitecture& architecture,
                           const datasets::LocateOptions& download) {
  std::string& unit = architecture.tokens;
  if (unit == "auto") {
    const bool is_large = train.bytes() >= bytes_for_subwords && datasets::can_learn_subwords();
    unit = is_large ? "subwords" : "characters";
  }
  const bool has_subwords = unit == "subwords";
  if (!has_subwords && unit != "characters") {
    if (architecture.vocabulary_size)
      throw SettingError("vocabulary_size has no effect on the tokens of {}", unit);
    return borrowed_tokens(unit, download);
  }
  // Only a model that has seen many documents begin knows what follows the mark between them.
  const bool marks_start =
      2 * std::ranges::count(train.rows, true, &datasets::Corpus::Row::ends_document) >
      train.size();
  const Index size =
      architecture.vocabulary_size.value_or(has_subwords ? usual_subwords : usual_characters);
  try {
    const datasets::Vocabulary vocabulary = own_vocabulary(train, has_subwords, size, marks_start);
    return {{}, vocabulary, {marks_start ? 0 : vocabulary.id("\n"), {0}, {}}};
  } catch (const nlohmann::json::type_error&) {
    throw Error("the training text is not valid UTF-8");
  }
}

}  // namespace heed::models
