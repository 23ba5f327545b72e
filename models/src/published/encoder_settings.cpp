#include "models/src/published/encoder_settings.h"

#include "models/src/published/encoder_family.h"
#include "nn/internal/stored_state.h"

namespace heed::models {

datasets::TokenTemplate markers_of(const datasets::Vocabulary& vocabulary) {
  if (vocabulary.is_published()) return vocabulary.token_template();
  return {.prefix = {0}, .separator = {0}, .suffix = {0}, .second_type = 1};
}

std::vector<std::string> encoder_scopes(bool has_token_types) {
  std::vector<std::string> scopes{"embed", "positions", "norm", "encoder"};
  if (has_token_types) scopes.emplace_back("second_text");
  return scopes;
}

void copy_published(const NamedTensors& given, const nn::Parameters& parameters,
                    const std::string& from) {
  NamedTensors weights = parameters.state();
  for (auto& [part, first] : weights) {
    if (given.contains(part)) first = given.at(part);
  }
  detail::restore(parameters.state(), weights, from);
}

void EncoderSettings::declare(SettingList& list) {
  list.add_shape("from", from, names_of("a folder or a model's name"),
                 "a folder or a huggingface.co name; none for random weights");
  list.add_shape("embedding", embedding, integers(1, 4096), "the width of the word vectors");
  list.add_shape("vocabulary_size", vocabulary_size, integers(3, 100'000'000),
                 "the most frequent tokens to know");
  list.add_shape("layers", layers, integers(1, 256), "encoder layers; fewer keeps the first");
  list.add_shape("heads", heads, integers(1, 4096), "of self-attention");
  list.add_shape("head_width", head_width, integers(0, 4096), "0 for the embedding over the heads");
  list.add_shape("feed_forward", feed_forward, integers(1, 65'536),
                 "units in each feed-forward network");
  list.add_shape("max_positions", max_positions, integers(3, 1'000'000), "that have a vector");
  list.add_shape("relative_buckets", relative_buckets, integers(0, 1024),
                 "of relative position biases, as in MPNet")
      .was("0");
  list.add_shape("norm_eps", norm_eps, positive_numbers(), "added to each layer norm's variance");
  const auto types = mapped(encoder_families(), [](const EncoderFamily& each) {
    return std::pair(each.type, each.type);
  });
  list.add("family", family, one_of(types), "what it is exported as").only_decodes().was("bert");
  list.add("layer_dropout", layer_dropout, fractions(),
           "dropout within the encoder; 0.1, or 0 if frozen");
}

void EncoderSettings::check(Index max_length) const {
  if (heads && embedding && head_width == 0) check_heads_divide(*heads, "embedding", *embedding);
  if (!max_positions) return;
  if (const Index most = *max_positions - markers_round_a_text; max_length < 1 || max_length > most)
    throw SettingError("max_length must be from 1 to {}, the encoder's limit", most);
}

void EncoderSettings::check_with(const TrainOptions& options) const {
  if (!options.vectors.empty())
    throw SettingError("{} has word vectors of its own, so it takes no `vectors`", options.model);
  if (options.freeze && options.init.empty() && is_random())
    throw SettingError("freeze needs word vectors to keep: name a model in from, or give `init`");
}

void EncoderSettings::adopt(const PublishedBert* published, bool is_frozen) {
  const BertOptions sizes = published != nullptr ? published->options : BertOptions();
  const auto take = [&](const char* name, auto& field, const auto& size) {
    if (!field) field = size;
    if (published != nullptr && field != size)
      throw SettingError("{} is {} in {}, not {}", name, size, from, *field);
  };
  take("embedding", embedding, sizes.embedding);
  take("feed_forward", feed_forward, sizes.feed_forward);
  take("heads", heads, sizes.heads);
  if (!layers || layers > sizes.layers) take("layers", layers, sizes.layers);
  take("max_positions", max_positions, sizes.max_positions);
  take("relative_buckets", relative_buckets, sizes.relative_buckets);
  take("norm_eps", norm_eps, sizes.norm_eps);
  take("vocabulary_size", vocabulary_size, sizes.vocabulary_size);
  if (published != nullptr || !family)
    take("family", family, published != nullptr ? published->family : std::string("bert"));
  if (published != nullptr && head_width != 0)
    throw SettingError("head_width must stay 0 for {}", from);
  if (!layer_dropout) layer_dropout = is_frozen ? 0 : 0.1;
}

Index EncoderSettings::longest_text(const PublishedBert* published) const {
  return (published != nullptr ? published->max_length : *max_positions) - markers_round_a_text;
}

BertOptions EncoderSettings::options(const datasets::Vocabulary& vocabulary) const {
  return {vocabulary.size(), *embedding, *heads,         *layers,    *feed_forward,
          *max_positions,    *norm_eps,  *layer_dropout, head_width, *relative_buckets};
}

PublishedBert EncoderSettings::as_published(const nn::Parameters& parameters,
                                            const datasets::Vocabulary& vocabulary,
                                            Index max_length) const {
  if (!vocabulary.is_published()) {
    throw SettingError(
        "with from=none, the model has heed's own tokeniser, which transformers lacks; so it "
        "cannot be exported");
  }
  if (head_width != 0 && head_width * *heads != *embedding) {
    throw SettingError(
        "transformers has no encoder with heads removed; export the model from before the pruning");
  }
  PublishedBert published{.options = options(vocabulary),
                          .vocabulary = vocabulary,
                          .weights = parameters.state(),
                          .max_length = max_length + markers_round_a_text,
                          .family = *family};
  published.options.token_types = published.weights.contains("second_text");
  return published;
}

}  // namespace heed::models
