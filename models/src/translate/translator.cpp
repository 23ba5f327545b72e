// A trained translator: its files and its public face.
#include <cmath>

#include "models/src/pipeline/weights.h"
#include "models/src/translate/seq2seq_model.h"

namespace heed::models {
namespace {

Seq2Seq built_network(const Seq2SeqArchitecture& architecture, nn::Parameters& parameters,
                      const datasets::Codecs& codecs, const Settings& settings,
                      const WeightSource& weights) {
  std::optional<Seq2Seq> network;
  parameters = build_weights(weights, [&](const nn::Scope& scope) {
    network.emplace(build_network(architecture, scope, codecs.source ? codecs.source->size() : 0,
                                  codecs.target.size(), settings));
  });
  return std::move(*network);
}

TestScores<TranslationEvaluation> sound_scores(const Translator::State& model,
                                               const datasets::PairDataset& data,
                                               const TranslationEvaluationOptions& options,
                                               const datasets::RowRecord* record) {
  auto scores = reverses(model.config.settings) ? model.evaluate(reversed(data), options, record)
                                                : model.evaluate(data, options, record);
  if (!std::isfinite(scores.all.loss))
    throw Error("the model's scores are not finite; its weights are damaged");
  return scores;
}

}  // namespace

bool reverses(const Settings& settings) { return is(settings, "reverse", "on"); }

Translator::State::State(ModelConfig its_config, datasets::Codecs its_codecs,
                         const WeightSource& weights)
    : config(std::move(its_config)),
      architecture(seq2seq_architecture(config.model)),
      codecs(std::move(its_codecs)),
      network(built_network(architecture, parameters, codecs, config.settings, weights)),
      max_length(whole(config.settings, "max_length")) {}

std::shared_ptr<Translator::State> Translator::State::load(const std::filesystem::path& folder) {
  const StoredModel stored(folder);
  const ModelConfig& config = stored.config();
  const bool listens = seq2seq_architecture(config.model).listens();
  for (const auto& [name, value] : config.settings) {
    if (value == automatic)
      throw Error("{} is damaged: {} has no value", (folder / config_file).string(), name);
  }
  const detail::InputFile& tokens = stored.file(vocabulary_file);
  auto codecs = datasets::Codecs::parse(tokens.read_all(), tokens.path());
  if (codecs.source.has_value() == listens)
    throw Error("{} is not a {} model's", tokens.path().string(), config.model);
  return std::make_shared<State>(config, std::move(codecs), &stored.file(weights_file));
}

Translator Translator::load(const std::filesystem::path& folder) {
  return Translator(State::load(folder));
}

void Translator::save(const std::filesystem::path& folder, const SaveOptions& options) const {
  write_model_folder(folder, options, state().config, [&](const std::filesystem::path& staging) {
    state().parameters.save(staging / weights_file);
    state().codecs.save(staging / vocabulary_file);
  });
}

Translation Translator::predict(std::string_view text, const DecodeOptions& options) const {
  return state().translate({state().read(text)}, 0, options).front();
}

Translation Translator::transcribe(const datasets::Audio& audio,
                                   const DecodeOptions& options) const {
  return state().translate({state().read(audio)}, 0, options).front();
}

std::vector<Translation> Translator::predict_all(const std::vector<std::string>& texts,
                                                 const DecodeOptions& options) const {
  state().check_takes(false);
  return state().translate_all(
      std::ssize(texts), [&](Index i) { return state().read(texts[i]); }, options);
}

std::vector<Translation> Translator::transcribe_all(const std::vector<datasets::Audio>& recordings,
                                                    const DecodeOptions& options) const {
  state().check_takes(true);
  return state().translate_all(
      std::ssize(recordings), [&](Index i) { return state().read(recordings[i]); }, options);
}

Alignment Translator::explain(std::string_view text, const DecodeOptions& options) const {
  const Source source = state().read(text);
  Alignment alignment = state().align(source, options);
  const datasets::Codec& codec = *state().codecs.source;
  alignment.source_tokens = codec.split(codec.conformed(text));
  alignment.source_tokens.resize(source.values.numel() - 1);
  alignment.source_tokens.push_back(codec.token(datasets::Codec::end_id));
  return alignment;
}

Alignment Translator::explain(const datasets::Audio& audio, const DecodeOptions& options) const {
  const Source source = state().read(audio);
  Alignment alignment = state().align(source, options);
  alignment.spectrogram = source.values;
  return alignment;
}

TranslationEvaluation Translator::evaluate(const datasets::PairDataset& data,
                                           const TranslationEvaluationOptions& options) const {
  return sound_scores(state(), data, options, nullptr).all;
}

TestScores<TranslationEvaluation> Translator::test(
    const datasets::PairDataset& data, const TranslationEvaluationOptions& options) const {
  return sound_scores(state(), data, options, &record());
}

const Translator::State& Translator::state() const {
  if (!state_) throw Error("Translator: this object has been moved from");
  return *state_;
}

const std::string& Translator::model() const { return state().config.model; }
const Settings& Translator::settings() const { return state().config.settings; }
bool Translator::takes_speech() const { return state().architecture.listens(); }
bool Translator::is_reversed() const { return reverses(settings()); }
std::uint64_t Translator::seed() const { return state().config.seed; }
const Reading& Translator::reading() const { return state().config.reading; }
const datasets::RowRecord& Translator::record() const { return state().config.record.get(); }
const datasets::Codecs& Translator::codecs() const { return state().codecs; }
const nn::Parameters& Translator::parameters() const { return state().parameters; }
const TrainingReport& Translator::training_report() const { return state().report; }

}  // namespace heed::models
