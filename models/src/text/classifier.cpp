// A trained classifier: its files and its answers.
#include <heed/autograd/arithmetic.h>
#include <heed/autograd/math.h>
#include <heed/autograd/reductions.h>
#include <heed/autograd/tape.h>
#include <heed/core/creation.h>
#include <heed/core/files.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "models/src/text/classifier_state.h"
#include "models/src/weights.h"

namespace heed::models {
namespace {

// Enough for full speed, in little memory.
constexpr Index tokens_per_batch = 8192;
constexpr Index texts_per_batch = 256;
constexpr Index scores_per_batch = 1 << 20;

}  // namespace

void check_sound(double score) {
  if (std::isnan(score)) throw Error("the model's scores are not finite; its weights are damaged");
}

TextClassifier::State::State(ModelConfig its_config, datasets::Vocabulary its_vocabulary,
                             const WeightSource& weights)
    : config(std::move(its_config)),
      architecture(text_architecture(config.model)),
      vocabulary(std::move(its_vocabulary)),
      max_length(whole(config.settings, "max_length")),
      keep(config.settings.at("keep") == "start" ? datasets::Keep::start
           : config.settings.at("keep") == "end" ? datasets::Keep::end
                                                 : datasets::Keep::both) {
  parameters = build_weights(weights, [&](const nn::Scope& scope) {
    network = architecture.build(
        scope, {vocabulary.size(), std::ssize(config.labels), config.multi_label}, config.settings);
  });
}

datasets::Document TextClassifier::State::encode(std::string_view text) const {
  if (architecture.reads_sentences) return vocabulary.encode_sentences(text);
  return {vocabulary.encode(text)};
}

std::vector<Prediction> TextClassifier::State::predictions(const Tensor& logits) const {
  const Tensor exact = cast(logits.detach(), DType::f64);
  const Tensor probabilities = config.multi_label ? sigmoid(exact) : softmax(exact, -1);
  std::vector<Prediction> all(logits.size(0));
  for (Index i = 0; i < std::ssize(all); ++i) {
    const std::vector<double>& row = all[i].probabilities = probabilities[i].to_vector<double>();
    const Index best = std::max_element(row.begin(), row.end()) - row.begin();
    all[i].label = config.labels[best];
    all[i].probability = row[best];
    for (Index label = 0; label < std::ssize(row); ++label) {
      if (config.multi_label ? row[label] > 0.5 : label == best) all[i].chosen.push_back(label);
    }
  }
  return all;
}

void TextClassifier::State::predict_each(
    std::span<const std::string> texts, Index first, Index count,
    const std::function<void(Index, Prediction&&)>& visit) const {
  const Index most_texts =
      std::clamp<Index>(scores_per_batch / std::ssize(config.labels), 1, texts_per_batch);
  for (const Index end = first + count; first < end;) {
    std::vector<datasets::Document> batch;
    std::vector<Index> cut;
    for (Index next = first, tokens = 0;
         next < end && tokens < tokens_per_batch && next - first < most_texts; ++next) {
      try {
        batch.push_back(encode(texts[next]));
      } catch (const Error& error) {
        if (texts.size() == 1) throw;
        throw Error("text {}: {}", next + 1, error.what());
      }
      const Index length = datasets::token_count(batch.back());
      batch.back() = truncated(std::move(batch.back()), max_length, keep);
      cut.push_back(length - datasets::token_count(batch.back()));
      tokens += length - cut.back();
    }
    const Tape inference({.record = false});
    const datasets::Documents ids = datasets::documents(batch);
    const datasets::Documents words = ids.with_values(network.embed(ids.sentences).values());
    std::vector<Prediction> answers = predictions(network.classify(words, Attention::skip).logits);
    for (Index i = 0; i < std::ssize(batch); ++i) {
      answers[i].tokens_cut = cut[i];
      visit(first++, std::move(answers[i]));
    }
  }
}

std::vector<Index> Prediction::top(Index k) const {
  if (k < 0) throw Error("top: k must be 0 or more, not {}", k);
  std::vector<Index> order(probabilities.size());
  std::iota(order.begin(), order.end(), 0);
  const auto end = order.begin() + std::min(k, std::ssize(order));
  std::partial_sort(order.begin(), end, order.end(), [&](Index a, Index b) {
    return std::pair(-probabilities[a], a) < std::pair(-probabilities[b], b);
  });
  return {order.begin(), end};
}

TextClassifier TextClassifier::load(const std::filesystem::path& folder) {
  ModelConfig config = read_config(folder);
  text_architecture(config.model);
  const auto state = std::make_shared<State>(
      std::move(config), datasets::Vocabulary::load(folder / vocabulary_file), folder);
  return TextClassifier(state);
}

void TextClassifier::save(const std::filesystem::path& folder, const SaveOptions& options) const {
  write_model_folder(folder, options, [&](const std::filesystem::path& staging) {
    state().parameters.save(staging / weights_file);
    state().vocabulary.save(staging / vocabulary_file);
    detail::write_file(staging / config_file, config_text(state().config));
  });
}

Prediction TextClassifier::predict(std::string_view text) const {
  return predict_all({std::string(text)}).front();
}

std::vector<Prediction> TextClassifier::predict_all(const std::vector<std::string>& texts) const {
  std::vector<Prediction> predictions;
  state().predict_each(texts, 0, std::ssize(texts), [&](Index, Prediction&& prediction) {
    for (const double probability : prediction.probabilities) check_sound(probability);
    predictions.push_back(std::move(prediction));
  });
  return predictions;
}

Evaluation TextClassifier::evaluate(const datasets::TextDataset& data,
                                    const EvaluateOptions& options) const {
  Evaluation evaluation = state().evaluate(data, options);
  check_sound(evaluation.loss);
  return evaluation;
}

const TextClassifier::State& TextClassifier::state() const {
  if (!state_) throw Error("TextClassifier: this object has been moved from");
  return *state_;
}

const std::string& TextClassifier::model() const { return state().config.model; }
const Settings& TextClassifier::settings() const { return state().config.settings; }
const std::vector<std::string>& TextClassifier::labels() const { return state().config.labels; }
bool TextClassifier::is_multi_label() const { return state().config.multi_label; }
const datasets::Vocabulary& TextClassifier::vocabulary() const { return state().vocabulary; }
const nn::Parameters& TextClassifier::parameters() const { return state().parameters; }
const TrainingReport& TextClassifier::training_report() const { return state().report; }

}  // namespace heed::models
