// How the models in tests/samples were trained, and what they are asked.
#pragma once

#include <heed/heed.h>

#include <cmath>

namespace heed::testing {

inline const std::filesystem::path samples = HEED_SOURCE_DIR "/tests/samples";

// The folder in `samples` of a bundled model's oldest sample.
inline std::filesystem::path first_sample(const std::string& model) {
  return (exists(samples / "model-v1" / model) ? "model-v1/" : "model-v2/") + model;
}

inline datasets::Audio sample_tone(float pitch, std::size_t length) {
  datasets::Audio audio{std::vector<float>(length), 8000};
  for (std::size_t t = 0; t < length; ++t)
    audio.samples[t] = std::sin(static_cast<float>(t) * pitch);
  return audio;
}

inline void train_sample(const models::TrainOptions& options) {
  const std::string task = models::model_info(options.model).task;
  if (task == models::text_task) {
    models::TextClassifier::train(datasets::read_texts(samples / "run-v1/texts.csv").train, {},
                                  options);
  } else if (task == models::seq2seq_task) {
    models::Translator::train(datasets::read_pairs(samples / "run-v1/pairs.tsv").train, {},
                              options);
  } else {
    models::Translator::train(
        {{"1", "2"}, {"lo", "hi"}, {sample_tone(0.3F, 700), sample_tone(1.5F, 900)}}, {}, options);
  }
}

struct SampleAnswer {
  std::string text;
  double score;  // A label's log-odds, a value, or an output's score.
};

class SampleModel {
 public:
  explicit SampleModel(const std::filesystem::path& folder) : model_(models::Model::load(folder)) {}

  const models::Settings& settings() const { return model_.settings(); }

  SampleAnswer answer() const {
    constexpr const char* text = "I saw it. The film was GREAT, zzqx.";
    if (model_.input_kind() == datasets::RowContent::text_pairs)
      return {"", models::TextRegressor(model_).predict(text, "It was awful.").value};
    if (model_.task() == models::regression_task)
      return {"", models::TextRegressor(model_).predict(text).value};
    if (model_.task() == models::embedding_task)
      return {"", models::Embedder(model_).embed(text).vector[0]};
    if (model_.task() == models::tagging_task) {
      SampleAnswer all{"", 0};
      for (const models::Span& span : models::Tagger(model_).predict(text)) {
        all.text += span.label + " " + span.text + ";";
        all.score += span.probability;
      }
      return all;
    }
    if (model_.task() == models::text_task) {
      const models::Prediction found = models::TextClassifier(model_).predict(text);
      return {found.label, std::log(found.probabilities[1] / found.probabilities[0])};
    }
    if (model_.model() == "gpt") {
      const models::LanguageModel writer(model_);
      return {writer.generate("gre", {.max_tokens = 8, .temperature = 0}).text,
              writer.evaluate(datasets::Corpus::of_text(text)).loss};
    }
    const models::Translator translator(model_);
    datasets::Audio sound = sample_tone(1.4F, 800);
    if (translator.takes_speech() && settings().at("silence") == "trim") {
      for (const float pitch : {0.3F, 0.8F, 2.0F}) {  // A steady tone counts as no speech.
        std::ranges::copy(sample_tone(pitch, 1600).samples, std::back_inserter(sound.samples));
      }
    }
    const models::Translation found =
        translator.takes_speech() ? translator.transcribe(sound) : translator.predict("abc");
    return {found.text, found.candidates[0].score};
  }

 private:
  models::Model model_;
};

}  // namespace heed::testing
