#include "models/src/embed/embed_model.h"

#include <heed/core/creation.h>

#include "models/src/published/published_model.h"

namespace heed::models {
namespace {

// Enough for full speed, in little memory.
constexpr Index tokens_embedded_at_once = 2048;

// Those of `weights` that a Bert has.
NamedTensors encoder_weights_among(NamedTensors weights) {
  const Lines scopes = encoder_scopes();
  std::erase_if(weights, [&](const auto& entry) {
    return std::ranges::count(scopes, entry.first.substr(0, entry.first.find('.'))) == 0;
  });
  return weights;
}

}  // namespace

EmbedModel::EmbedModel(ModelConfig its_config,
                       const std::shared_ptr<const EmbedArchitecture>& settled,
                       datasets::Vocabulary its_vocabulary, const WeightSource& weights)
    : ModelState(std::move(its_config), settled), vocabulary(std::move(its_vocabulary)) {
  parameters = build_weights(weights, [&](const nn::Scope& scope) {
    network.emplace(scope, settled->encoder.options(vocabulary), settled->head());
  });
}

std::shared_ptr<EmbedModel> EmbedModel::load(const StoredModel& stored) {
  const std::shared_ptr settled = as<EmbedArchitecture>(stored_architecture(stored));
  return std::make_shared<EmbedModel>(stored.config(), settled, stored.vocabulary(),
                                      &stored.file(weights_file));
}

std::shared_ptr<EmbedModel> EmbedModel::adopt(PublishedModel& published) {
  PublishedBert bert = read_encoder(published);
  SentenceHead head =
      bert.sentence ? read_sentence_head(published.files, bert.options.embedding) : SentenceHead();
  const std::shared_ptr settled = EmbedArchitecture::with_defaults();
  settled->skip_training(published.name);
  settled->loss = PairLoss::in_batch;
  settled->adopt(&bert, head);
  bert.weights.merge(head.weights);
  return std::make_shared<EmbedModel>(ModelConfig{.task = embedding_task}, settled, bert.vocabulary,
                                      std::move(bert.weights));
}

std::shared_ptr<EmbedModel> EmbedModel::encoder_of(const Model& other) {
  const std::shared_ptr settled = EmbedArchitecture::with_defaults();
  if (other.model() != settled->name) {
    throw SettingError(
        "{} holds a {} model for {}, which gives no sentence vectors; a published encoder does, "
        "such as {}, and so does any {} model",
        other.state().folder.string(), other.model(), other.task(), settled->encoder.from,
        settled->name);
  }
  Settings shared = other.settings();
  shared.erase("dense");  // That is part of its head.
  settled->take_known(shared);
  settled->skip_training(settled->encoder.from);
  settled->loss = PairLoss::in_batch;
  settled->adopt(nullptr, {});
  return std::make_shared<EmbedModel>(
      ModelConfig{.task = embedding_task, .reading = other.reading()}, settled,
      StoredModel(other.state().folder).vocabulary(),
      encoder_weights_among(other.parameters().state()));
}

Json EmbedModel::save_parts(const std::filesystem::path& staging) const {
  vocabulary.save(staging / vocabulary_file);
  return Json::object();
}

Lines EmbedModel::export_files(const std::filesystem::path& staging) const {
  const EmbedArchitecture& settled = architecture();
  PublishedBert encoder = settled.encoder.as_published(parameters, vocabulary, *settled.max_length);
  SentenceHead head = settled.head();
  head.weights = encoder.weights;
  Lines notes{"SentenceTransformer opens it with its pooling, and AutoModel the encoder alone"};
  if (settled.keep == datasets::Keep::both) {
    notes.push_back(fmt::format("Of a text over {} tokens they keep the start, and heed both ends",
                                *settled.max_length));
  } else {
    encoder.keep = *settled.keep;
  }
  if (head.dimensions > 0)
    notes.emplace_back("For vectors of length 1, encode with normalize_embeddings=True");
  write_encoder(encoder, staging);
  write_sentence_head(head, encoder, staging);
  return notes;
}

std::shared_ptr<EmbedModel> EmbedModel::copy() const {
  return std::make_shared<EmbedModel>(config, as<EmbedArchitecture>(architecture().clone()),
                                      vocabulary, parameters.state());
}

std::string EmbedModel::prompted(std::string_view text, const EmbedOptions& options) const {
  return options.prefix.value_or(*architecture().prompt).append(text);
}

EmbedInput EmbedModel::read(std::string_view text, const EmbedOptions& options) const {
  std::vector<Index> ids = vocabulary.encode(prompted(text, options));
  const Index length = std::ssize(ids);
  ids = datasets::truncated(std::move(ids), *architecture().max_length, *architecture().keep);
  return {markers_of(vocabulary).apply(ids), length - std::ssize(ids)};
}

void EmbedModel::embed(Index count, const std::function<EmbedInput(Index)>& input,
                       const std::function<void(TextVector)>& visit) const {
  for (Index next = 0; next < count;) {
    std::vector<EmbedInput> batch;
    for (Index tokens = 0; next < count && tokens < tokens_embedded_at_once; ++next)
      tokens += std::ssize(batch.emplace_back(input(next)).ids);
    const Tensor vectors = network->infer(sequences(mapped(batch, &EmbedInput::ids)));
    check_sound(vectors);
    for (Index i = 0; i < std::ssize(batch); ++i) {
      const Index unknown = std::ranges::count(batch[i].ids, vocabulary.unknown_id());
      visit({vectors[i].to_vector<float>(), batch[i].tokens_cut,
             2 * unknown > std::ssize(batch[i].ids) - markers_round_a_text,
             std::ssize(batch[i].ids)});
    }
  }
}

}  // namespace heed::models
