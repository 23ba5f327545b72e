// From the files and names of the transformers library to ours.
#include <heed/autograd/arithmetic.h>
#include <heed/autograd/shaping.h>
#include <heed/autograd/tape.h>

#include "core/internal/element_source.h"
#include "models/src/pipeline/settings.h"
#include "models/src/published/encoder_family.h"
#include "models/src/published/published_model.h"
#include "models/src/published/published_weights.h"
#include "models/src/published/sentence_modules.h"
#include "models/src/published/standard_head.h"

namespace heed::models {
namespace {

using detail::PublishedJson;

constexpr Index mpnet_buckets = 32;

void refuse_other_networks(const PublishedJson& config, const EncoderFamily& family) {
  if (const PublishedJson activation = config[family.keys.activation];
      activation.json() != "gelu_python")
    activation.allow_only("gelu");
  config["position_embedding_type"].allow_only("absolute");
  for (const char* key : {"is_decoder", "is_causal"}) config[key].allow_none();
  if (family.relative_bias == nullptr) return;
  // MPNet's code has these two built in.
  config["relative_attention_num_buckets"].allow_only(mpnet_buckets);
  config["pad_token_id"].allow_only(1);
}

Index first_position(const PublishedJson& config, const EncoderFamily& family) {
  if (!family.skips_positions) return 0;
  return 1 + (config["pad_token_id"] ? config["pad_token_id"].whole(0) : 1);
}

BertOptions sizes_in(const PublishedJson& config, const EncoderFamily& family) {
  using Keys = EncoderFamily::Keys;
  // DistilBERT also answers to BERT's names for these three, and they win.
  const auto size = [&](const char* Keys::*key) {
    return config[config[Keys().*key] ? Keys().*key : family.keys.*key].whole(1);
  };
  const Index skipped = first_position(config, family);
  BertOptions options{
      .embedding = size(&Keys::embedding),
      .heads = size(&Keys::heads),
      .layers = size(&Keys::layers),
      .feed_forward = config[family.keys.feed_forward].whole(1),
      .max_positions = config["max_position_embeddings"].whole(3 + skipped) - skipped,
      .relative_buckets = family.relative_bias != nullptr ? mpnet_buckets : 0};
  if (family.keys.norm_eps != nullptr)
    options.norm_eps = positive_number(config[family.keys.norm_eps], options.norm_eps);
  return options;
}

// Type 0 is added to the positions once and for all, so single texts cost nothing for the types.
void add_embeddings(PublishedBert& published, const PublishedWeights& stored, Index skipped) {
  const Index tokens = published.options.vocabulary_size;
  const Tensor &words = stored.matrix(word_table_name),
               &places = stored.matrix(position_table_name);
  check_has_vectors(words.size(0), tokens);
  published.weights["embed.weight"] = slice(words, 0, 0, tokens);
  Tensor& positions = published.weights["positions.weight"];
  positions = slice(places, 0, std::min(skipped, places.size(0)), places.size(0));
  if (!stored.has(type_table_name)) return;
  const Tensor& types = stored.matrix(type_table_name);
  positions = positions + types[0];
  const Index second = published.vocabulary.token_template().second_type;
  if (second > 0 && second < types.size(0)) published.second_text = types[second] - types[0];
}

void add_layers(PublishedBert& published, const PublishedWeights& stored,
                const EncoderFamily& family) {
  NamedTensors& weights = published.weights;
  const Index layers = published.options.layers;
  for_each_projection(family, layers, [&](const auto& theirs, const std::string& ours) {
    weights[ours] = stored.stacked({theirs[0], theirs[1], theirs[2]});
  });
  for_each_module(family, layers, [&](const std::string& theirs, const std::string& ours) {
    stored.copy_layer(theirs, weights, ours);
  });
  if (family.relative_bias != nullptr) weights[our_relative_bias] = stored.at(family.relative_bias);
}

void add_text_head(PublishedBert& published, const PublishedWeights& stored,
                   const PublishedModel& model, const EncoderFamily& family) {
  published.dense = family.head.activation;
  stored.copy_layer(family.head.dense, published.head_weights, "dense");
  stored.copy_layer(family.head.out, published.head_weights, "out");
  published.labels = model.labels(published.head_weights.at("out.bias").numel());
  const std::string problem = model.problem_type();
  published.multi_label = problem == "multi_label_classification";
  published.regression =
      problem == "regression" || (!published.multi_label && published.labels.size() == 1);
  if (!published.multi_label && !published.regression)
    model.config["problem_type"].allow_only("single_label_classification");
}

}  // namespace

bool is_encoder(const PublishedModel& model) {
  return find_encoder_family(model.type()) != nullptr;
}

PublishedBert read_encoder(PublishedModel& model) {
  const Tape unrecorded({.record = false});
  const PublishedJson& config = model.config;
  if (!is_encoder(model)) {
    config["model_type"].refuse("an encoder: one of " +
                                detail::listed(mapped(encoder_families(), &EncoderFamily::type)));
  }
  const EncoderFamily& family = *find_encoder_family(model.type());
  refuse_other_networks(config, family);
  model.refuse_extras();
  BertOptions sizes = sizes_in(config, family);
  const bool classifies = model.classifies_texts();
  const bool tags = model.has_head("ForTokenClassification");
  std::optional<SentenceModules> sentence;
  datasets::PublishedTokenizerOptions how;
  if (!classifies && !tags) sentence = read_sentence_modules(model.files, sizes.embedding, how);
  const datasets::PublishedTokenizer tokenizer = datasets::read_tokenizer(model.files, how);
  const datasets::TokenTemplate& markers = tokenizer.vocabulary.token_template();
  if (markers.prefix.size() != 1 || markers.suffix.size() != 1)
    throw Error("its tokeniser's template needs one special token on each side of the text");
  sizes.vocabulary_size = tokenizer.vocabulary.size();
  const auto within_positions = [&](Index length) {
    return length == 0 ? sizes.max_positions : std::min(length, sizes.max_positions);
  };
  if (sentence && sentence->max_length == 0) sentence->max_length = tokenizer.max_length;
  if (sentence) sentence->max_length = within_positions(sentence->max_length);

  // The weights come last, so a cache that has them has all that the answer depends on.
  const PublishedWeights stored(
      model.files, config["transformers_weights"].text_or("model.safetensors"), family.scope);
  PublishedBert published{.options = sizes,
                          .vocabulary = tokenizer.vocabulary,
                          .weights = {},
                          .max_length = within_positions(tokenizer.max_length),
                          .keep = tokenizer.keep,
                          .sentence = std::move(sentence),
                          .family = family.type};
  add_embeddings(published, stored, first_position(config, family));
  add_layers(published, stored, family);
  if (classifies) {
    add_text_head(published, stored, model, family);
    undo_standard_head(published);
  }
  if (tags) {
    stored.copy_layer("classifier", published.head_weights, "out");
    published.tags = model.labels(published.head_weights.at("out.bias").numel());
  }
  return published;
}

std::vector<Index> PublishedBert::encode(std::string_view text) const {
  return vocabulary.token_template().apply(vocabulary.encode(text));
}

std::vector<Index> PublishedBert::encode(std::string_view text, Index length) const {
  if (length < 3) throw Error("PublishedBert: length must be at least 3, not {}", length);
  return vocabulary.token_template().apply(
      datasets::truncated(vocabulary.encode(text), length - 2, keep));
}

void PublishedBert::use_token_types() {
  if (!second_text.defined()) return;
  weights["second_text"] = std::exchange(second_text, {});
  options.token_types = true;
}

PublishedBert read_bert(const std::string& model, const datasets::LocateOptions& options) {
  PublishedModel published(model, options);
  PublishedBert bert = published.blamed([&] { return read_encoder(published); });
  detail::read_deferred(bert.weights);
  detail::read_deferred(bert.head_weights);
  if (bert.sentence) detail::read_deferred(bert.sentence->weights);
  return bert;
}

}  // namespace heed::models
