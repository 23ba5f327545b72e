// The typed face of sentence embeddings.
#include "models/src/embed/embedding_task.h"
#include "models/src/embed/scoring.h"
#include "models/src/published/published_model.h"

namespace heed::models {

double cosine(const TextVector& a, const TextVector& b) {
  if (a.vector.size() != b.vector.size())
    throw Error("cosine: the vectors' widths are {} and {}", a.vector.size(), b.vector.size());
  double total = 0;
  for (std::size_t i = 0; i < a.vector.size(); ++i) total += double{a.vector[i]} * b.vector[i];
  return std::clamp(total, -1.0, 1.0);
}

Embedder::Embedder(Model model) : Model(std::move(model)) {
  check_task(*this, text_embedding().name, "Embedder");
}

Embedder Embedder::train(const datasets::TextDataset& train,
                         const datasets::TextDataset& validation, const TrainOptions& options) {
  return Embedder(
      TaskOn<datasets::TextSplits>::train(text_embedding().name, train, validation, options));
}

Embedder Embedder::load(const std::filesystem::path& folder, const LoadOptions& options) {
  bool as_int8 = options.int8;
  std::shared_ptr<ModelState> state;
  if (is_published(folder)) {
    PublishedModel published = find_published(folder, {options.on_download});
    state = published.blamed([&] { return EmbedModel::adopt(published); });
  } else {
    const Model model = Model::load(folder, options);
    if (model.task() == embedding_task) return Embedder(model);
    state = EmbedModel::encoder_of(model);
    as_int8 = model.is_quantized();
  }
  state->finish_loading(folder, as_int8);
  return Embedder(Model(state));
}

Index Embedder::dimensions() const { return EmbedModel::of(*this).network->width(); }

TextVector Embedder::embed(std::string_view text, const EmbedOptions& options) const {
  return embed_all({std::string(text)}, options).front();
}

std::vector<TextVector> Embedder::embed_all(const std::vector<std::string>& texts,
                                            const EmbedOptions& options) const {
  const EmbedModel& own = EmbedModel::of(*this);
  const auto read = [&](Index i) {
    return read_numbered("text", i, std::ssize(texts), [&] { return own.read(texts[i], options); });
  };
  std::vector<TextVector> all;
  own.embed(std::ssize(texts), read, [&](TextVector one) { all.push_back(std::move(one)); });
  return all;
}

EmbeddingEvaluation Embedder::evaluate(const datasets::TextDataset& data,
                                       const EvaluationOptions& options) const {
  const EmbedModel& own = EmbedModel::of(*this);
  return score_pairs(own, data, {own, data}, options).all;
}

TestScores<EmbeddingEvaluation> Embedder::test(const datasets::TextDataset& data,
                                               const EvaluationOptions& options) const {
  const EmbedModel& own = EmbedModel::of(*this);
  return score_pairs(own, data, {own, data}, options, &record());
}

std::vector<Caveat> Embedder::caveats(const TextVector& embedded) const {
  std::vector<Caveat> all;
  if (embedded.tokens_cut > 0)
    all.push_back(cut_caveat(*EmbedModel::of(*this).architecture().max_length, "inputs were cut"));
  if (embedded.is_mostly_unknown) {
    all.push_back({"is mostly of tokens that the model does not know; is it for this language?",
                   "inputs were mostly of unknown tokens"});
  }
  return all;
}

Embedder Embedder::quantized() const {
  const std::shared_ptr<EmbedModel> copy = EmbedModel::of(*this).copy();
  copy->quantize();
  return Embedder(Model(copy));
}

}  // namespace heed::models
