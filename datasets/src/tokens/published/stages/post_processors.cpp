#include "datasets/src/tokens/published/stages/stages.h"

namespace heed::datasets::detail {
namespace {

// A template gives ids, which need not be those of the names beside them.
Index template_id(const PublishedJson& field, Index size) {
  if (field.whole(0) >= size) field.refuse("a token's id");
  return field.whole(0);
}

// The special tokens before, between and after the texts of a template.
struct TemplateParts {
  std::vector<std::vector<Index>> ids{1};
  // Of each text and of the tokens round it, in order: 2 * text + 1 is the text itself.
  std::vector<std::set<Index>> types{1};
};

TemplateParts read_template_parts(const PublishedJson& processor, const char* key, Index texts,
                                  Index size) {
  TemplateParts parts;
  const auto type_of = [](const PublishedJson& item) {
    return item["type_id"] ? item["type_id"].whole(0) : 0;
  };
  for (const PublishedJson& item : processor[key].list()) {
    if (const PublishedJson text = item["Sequence"]) {
      text["id"].allow_only(parts.ids.size() == 1 ? "A" : "B");
      parts.ids.emplace_back();
      parts.types.push_back({type_of(text)});
      parts.types.emplace_back();
      continue;
    }
    const PublishedJson token = item["SpecialToken"];
    const PublishedJson ids = processor["special_tokens"][token["id"].text()]["ids"];
    if (!ids) ids.refuse("a list");
    for (const PublishedJson& id : ids.list()) parts.ids.back().push_back(template_id(id, size));
    parts.types.back().insert(type_of(token));
  }
  if (std::ssize(parts.ids) != texts + 1) processor[key].refuse("each text once");
  return parts;
}

void read_template(const PublishedJson& processor, Index size, PostProcessing& result) {
  const auto has_only = [](const std::set<Index>& types, Index type) {
    return types.size() == types.count(type);
  };
  const TemplateParts single = read_template_parts(processor, "single", 1, size);
  for (const std::set<Index>& types : single.types) {
    if (!has_only(types, 0)) processor["single"].refuse("a type_id of 0 throughout");
  }
  TokenTemplate& its = result.token_template;
  its = {.prefix = single.ids[0], .separator = single.ids[1], .suffix = single.ids[1]};
  if (!processor["pair"]) return;

  const TemplateParts pair = read_template_parts(processor, "pair", 2, size);
  its.second_type = *pair.types[3].begin();
  for (std::size_t part = 0; part < pair.types.size(); ++part)
    result.has_other_types |= !has_only(pair.types[part], part < 3 ? 0 : its.second_type);
  // What the library writes if it was given no template for pairs.
  const bool is_bare = pair.ids == std::vector<std::vector<Index>>(3);
  if (is_bare) return;
  if (pair.ids[0] != its.prefix || pair.ids[2] != its.suffix)
    processor["pair"].refuse("the same tokens before and after a pair as round one text");
  its.separator = pair.ids[1];
}

}  // namespace

PostProcessing read_post_processors(const PublishedJson& processor, Index size) {
  PostProcessing result;
  bool has_template = false;
  for (const PublishedJson& stage : stages_in(processor, "processors")) {
    const std::string type = stage["type"].text();
    if (!is_one_of(type, "BertProcessing ByteLevel RobertaProcessing TemplateProcessing")) {
      stage["type"].refuse(
          "BertProcessing, ByteLevel, RobertaProcessing, Sequence or TemplateProcessing");
    }
    if (type == "ByteLevel" || type == "RobertaProcessing")
      result.trims_offsets |= stage["trim_offsets"].flag_or(true);
    if (type == "ByteLevel") continue;
    if (has_template) stage["type"].refuse("only one stage that adds tokens");
    has_template = true;
    if (type == "TemplateProcessing") {
      read_template(stage, size, result);
      continue;
    }
    const auto id_of = [&](const char* key) {
      const std::vector<PublishedJson> token = stage[key].list();
      if (token.size() != 2) stage[key].refuse("a token and its id");
      return template_id(token[1], size);
    };
    const Index start = id_of("cls"), end = id_of("sep");
    result.token_template = type == "BertProcessing" ? TokenTemplate{{start}, {end}, {end}, 1}
                                                     : TokenTemplate{{start}, {end, end}, {end}, 0};
  }
  return result;
}

}  // namespace heed::datasets::detail
