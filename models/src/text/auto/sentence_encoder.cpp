#include "models/src/text/auto/sentence_encoder.h"

#include <heed/core/creation.h>

#include <utility>

namespace heed::models {

NLOHMANN_JSON_SERIALIZE_ENUM(Pool,
                             {{Pool::mean, "mean"}, {Pool::max, "max"}, {Pool::first, "first"}})

NamedTensors as_sentence_model(PublishedBert& published) {
  const bool has_modules = published.sentence && published.sentence->unsupported.empty();
  // A linear model follows, so any dense layer of its own would add little.
  published.sentence = SentenceModules{.pool = has_modules ? published.sentence->pool : Pool::mean};
  published.head_weights.clear();
  return std::exchange(published.weights, {});
}

Json sentence_model_json(const PublishedBert& published) {
  const BertOptions& sizes = published.options;
  return {{"embedding", sizes.embedding},
          {"heads", sizes.heads},
          {"layers", sizes.layers},
          {"feed_forward", sizes.feed_forward},
          {"max_positions", sizes.max_positions},
          {"norm_eps", sizes.norm_eps},
          {"relative_buckets", sizes.relative_buckets},
          {"pool", published.sentence->pool},
          {"max_length", published.max_length},
          {"keeps_end", published.keep == datasets::Keep::end}};
}

PublishedBert sentence_model_from(const Json& json, datasets::Vocabulary pieces) {
  BertOptions sizes{pieces.size(),      json.at("embedding"),    json.at("heads"),
                    json.at("layers"),  json.at("feed_forward"), json.at("max_positions"),
                    json.at("norm_eps")};
  sizes.relative_buckets = json.value("relative_buckets", 0);
  return {.options = sizes,
          .vocabulary = std::move(pieces),
          .weights = {},
          .max_length = json.at("max_length"),
          .keep = json.at("keeps_end").get<bool>() ? datasets::Keep::end : datasets::Keep::start,
          .sentence = SentenceModules{.pool = json.at("pool")}};
}

SentenceEncoder::SentenceEncoder(const nn::Scope& scope,
                                 std::shared_ptr<const PublishedBert> published)
    : published_(std::move(published)),
      network_(scope, published_->options, {.pool = published_->sentence->pool}) {}

std::vector<float> SentenceEncoder::operator()(const std::vector<std::string>& texts) const {
  std::vector<std::vector<Index>> ids;
  ids.reserve(texts.size());
  for (const std::string& text : texts)
    ids.push_back(published_->encode(text, published_->max_length));
  return network_.infer(sequences(ids)).to_vector<float>();
}

}  // namespace heed::models
