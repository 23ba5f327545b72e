// The typed face of translation and speech recognition.
#include "models/src/jobs/task_on.h"
#include "models/src/translate/seq2seq_model.h"
#include "models/src/translate/translation_task.h"

namespace heed::models {
namespace {

TestScores<TranslationEvaluation> sound_scores(const Seq2SeqModel& model,
                                               const datasets::PairDataset& data,
                                               const TranslationEvaluationOptions& options,
                                               const datasets::RowRecord* record) {
  auto scores = model.architecture().reverse ? model.evaluate(reversed(data), options, record)
                                             : model.evaluate(data, options, record);
  check_sound(scores.all.loss);
  return scores;
}

}  // namespace

Translator::Translator(Model model) : Model(std::move(model)) {
  check_task(*this, translation().name, "Translator");
}

Translator Translator::train(const datasets::PairDataset& train,
                             const datasets::PairDataset& validation, const TrainOptions& options) {
  return Translator(
      TaskOn<datasets::PairSplits>::train(translation().name, train, validation, options));
}

Translation Translator::predict(std::string_view text, const DecodeOptions& options) const {
  const Seq2SeqModel& own = Seq2SeqModel::of(*this);
  return own.translate({own.read(text)}, 0, options).front();
}

Translation Translator::transcribe(const datasets::Audio& audio,
                                   const DecodeOptions& options) const {
  const Seq2SeqModel& own = Seq2SeqModel::of(*this);
  return own.translate({own.read(audio)}, 0, options).front();
}

std::vector<Translation> Translator::predict_all(const std::vector<std::string>& texts,
                                                 const DecodeOptions& options) const {
  const Seq2SeqModel& own = Seq2SeqModel::of(*this);
  own.check_takes(false);
  return own.translate_all(
      std::ssize(texts), [&](Index i) { return own.read(texts[i]); }, options);
}

std::vector<Translation> Translator::transcribe_all(const std::vector<datasets::Audio>& recordings,
                                                    const DecodeOptions& options) const {
  const Seq2SeqModel& own = Seq2SeqModel::of(*this);
  own.check_takes(true);
  return own.translate_all(
      std::ssize(recordings), [&](Index i) { return own.read(recordings[i]); }, options);
}

Alignment Translator::explain(std::string_view text, const DecodeOptions& options) const {
  const Seq2SeqModel& own = Seq2SeqModel::of(*this);
  return own.align(own.read(text), options);
}

SourceLosses Translator::losses(std::string_view text, std::string_view output) const {
  return Seq2SeqModel::of(*this).losses(text, output);
}

Alignment Translator::explain(const datasets::Audio& audio, const DecodeOptions& options) const {
  const Seq2SeqModel& own = Seq2SeqModel::of(*this);
  const Source source = own.read(audio);
  Alignment alignment = own.align(source, options);
  alignment.spectrogram = source.values;
  return alignment;
}

TranslationEvaluation Translator::evaluate(const datasets::PairDataset& data,
                                           const TranslationEvaluationOptions& options) const {
  return sound_scores(Seq2SeqModel::of(*this), data, options, nullptr).all;
}

TestScores<TranslationEvaluation> Translator::test(
    const datasets::PairDataset& data, const TranslationEvaluationOptions& options) const {
  return sound_scores(Seq2SeqModel::of(*this), data, options, &record());
}

bool Translator::takes_speech() const { return input_kind() == datasets::RowContent::recordings; }
bool Translator::is_reversed() const { return Seq2SeqModel::of(*this).architecture().reverse; }
const datasets::Codecs& Translator::codecs() const { return Seq2SeqModel::of(*this).codecs; }

}  // namespace heed::models
