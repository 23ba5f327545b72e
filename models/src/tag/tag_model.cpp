// Building and storing a tagger.
#include "models/src/tag/tag_model.h"

namespace heed::models {
namespace {

Allowed<datasets::TagScheme> tag_schemes() {
  using enum datasets::TagScheme;
  return one_of<datasets::TagScheme>({{"prefixed", prefixed}, {"runs", runs}, {"plain", plain}});
}

}  // namespace

TagModel::TagModel(ModelConfig its_config,
                   const std::shared_ptr<const TagArchitecture>& its_architecture, TagSet its_tags,
                   datasets::Vocabulary its_vocabulary, datasets::WordRules its_rules,
                   const WeightSource& weights)
    : ModelState(std::move(its_config), its_architecture),
      tags(std::move(its_tags)),
      vocabulary(std::move(its_vocabulary)),
      rules(its_rules) {
  parameters = build_weights(weights, [&](const nn::Scope& scope) {
    network = architecture().build(scope, vocabulary, tags);
  });
}

std::shared_ptr<TagModel> TagModel::load(const StoredModel& stored) {
  const std::shared_ptr architecture = as<TagArchitecture>(stored_architecture(stored));
  std::optional<TagSet> tags;
  datasets::WordRules rules;
  stored.check_config([&] {
    const Json &json = stored.json(), &words = json.at("words");
    const auto scheme = tag_schemes().parse(json.at("scheme"));
    if (!scheme) throw Error("its scheme must be {}", tag_schemes().words);
    if (std::ssize(json.at("tags")) > most_tags) throw Error("it has over {} tags", most_tags);
    tags.emplace(json.at("tags").get<Lines>(), *scheme);
    rules = {words.at("keeps_hyphens"), words.at("keeps_clitics"), words.at("uses_dictionary")};
  });
  return std::make_shared<TagModel>(stored.config(), architecture, std::move(*tags),
                                    stored.vocabulary(), rules, &stored.file(weights_file));
}

Json TagModel::save_parts(const std::filesystem::path& staging) const {
  vocabulary.save(staging / vocabulary_file);
  return {{"tags", tags.names()},
          {"scheme", tag_schemes().spell(tags.scheme())},
          {"words",
           {{"keeps_hyphens", rules.keeps_hyphens},
            {"keeps_clitics", rules.keeps_clitics},
            {"uses_dictionary", rules.uses_dictionary}}}};
}

Lines TagModel::export_files(const std::filesystem::path& staging) const {
  const std::optional<Lines> notes = architecture().export_files(*this, staging);
  return notes ? *notes : ModelState::export_files(staging);
}

}  // namespace heed::models
