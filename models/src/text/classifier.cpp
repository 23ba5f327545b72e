// A trained classifier: its files and its answers.
#include <heed/autograd/arithmetic.h>
#include <heed/autograd/math.h>
#include <heed/autograd/reductions.h>
#include <heed/autograd/tape.h>
#include <heed/core/creation.h>
#include <heed/core/files.h>
#include <heed/datasets/text_loader.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "models/src/text/classifier_state.h"

namespace heed::models {
namespace {

// Enough for full speed, in little memory.
constexpr Index tokens_per_batch = 8192;
constexpr Index texts_per_batch = 256;

std::vector<Prediction> predictions_from(const Tensor& logits,
                                         const std::vector<std::string>& labels) {
  const Tensor probabilities = softmax(cast(logits, DType::f64), -1);
  std::vector<Prediction> predictions;
  for (Index i = 0; i < logits.size(0); ++i) {
    std::vector<double> row = probabilities[i].to_vector<double>();
    const auto best = std::max_element(row.begin(), row.end()) - row.begin();
    const double probability = row[best];
    if (std::isnan(probability))
      throw Error("predict: the model's scores are not finite; its weights are damaged");
    predictions.push_back({labels[best], probability, std::move(row)});
  }
  return predictions;
}

// Calls visit(first text, token ids of some consecutive texts).
template <class Visit>
void for_each_batch(const std::vector<std::string>& texts, const datasets::Vocabulary& vocabulary,
                    Index max_length, const Visit& visit) {
  for (Index next = 0; next < std::ssize(texts);) {
    const Index first = next;
    std::vector<std::vector<Index>> batch;
    for (Index tokens = 0;
         next < std::ssize(texts) && tokens < tokens_per_batch && next - first < texts_per_batch;
         ++next) {
      try {
        batch.push_back(
            truncated(vocabulary.encode(texts[next]), max_length, datasets::Keep::both));
      } catch (const Error& error) {
        throw Error("text {}: {}", next + 1, error.what());
      }
      tokens += std::ssize(batch.back());
    }
    visit(first, batch);
  }
}

}  // namespace

ClassScores TextClassifier::State::infer(const std::vector<std::vector<Index>>& texts) const {
  const Tape inference({.record = false});
  return network(sequences(texts));
}

std::vector<Index> label_positions(const datasets::TextDataset& data,
                                   const std::vector<std::string>& labels) {
  validate(data);
  std::map<std::string_view, Index> known;
  for (Index i = 0; i < std::ssize(labels); ++i) known[labels[i]] = i;
  std::vector<Index> positions;
  for (const std::string& name : data.classes)
    positions.push_back(known.contains(name) ? known.at(name) : -1);
  return positions;
}

TextClassifier TextClassifier::load(const std::filesystem::path& folder) {
  ModelConfig config = read_config(folder);
  const auto state = std::make_shared<State>(
      std::move(config), datasets::Vocabulary::load(folder / vocabulary_file), 0);
  state->parameters.load(folder / weights_file);
  const Tape unrecorded({.record = false});
  for (const auto& [name, weights] : state->parameters.state()) {
    if (!std::isfinite(sum(weights).item<double>())) {
      throw Error("{} is damaged: {} is not finite", (folder / weights_file).string(), name);
    }
  }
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
  const auto ids = truncated(vocabulary().encode(text), state().max_length, datasets::Keep::both);
  return predictions_from(state().infer({ids}).logits, labels()).front();
}

std::vector<Prediction> TextClassifier::predict_all(const std::vector<std::string>& texts) const {
  std::vector<Prediction> predictions;
  for_each_batch(texts, vocabulary(), state().max_length, [&](Index, const auto& batch) {
    for (Prediction& prediction : predictions_from(state().infer(batch).logits, labels())) {
      predictions.push_back(std::move(prediction));
    }
  });
  return predictions;
}

std::vector<AttendedToken> TextClassifier::attention(std::string_view text) const {
  const auto tokens =
      truncated(vocabulary().tokenizer()(text), state().max_length, datasets::Keep::both);
  std::vector<Index> ids;
  ids.reserve(tokens.size());
  for (const datasets::Token& token : tokens) ids.push_back(vocabulary().id(token.text));
  const auto weights = mean(state().infer({ids}).attention.values(), -1).to_vector<double>();
  std::vector<AttendedToken> attended;
  for (std::size_t i = 0; i < tokens.size(); ++i)
    attended.push_back({tokens[i].begin, tokens[i].end, weights[i]});
  return attended;
}

Evaluation TextClassifier::evaluate(const datasets::TextDataset& data,
                                    const EvaluateOptions& options) const {
  const std::vector<Index> positions = label_positions(data, labels());
  if (data.empty()) throw Error("evaluate: there are no examples");
  Index correct = 0;
  for_each_batch(data.texts, vocabulary(), state().max_length, [&](Index next, const auto& batch) {
    for (const Prediction& prediction : predictions_from(state().infer(batch).logits, labels())) {
      if (prediction.label == data.classes[data.labels[next++]]) ++correct;
    }
    if (options.on_progress) options.on_progress(next, data.size());
  });

  Evaluation evaluation{
      data.size(), static_cast<double>(correct) / static_cast<double>(data.size()), {}};
  for (const Index label : std::set(data.labels.begin(), data.labels.end())) {
    if (positions[label] < 0) evaluation.unseen_labels.push_back(data.classes[label]);
  }
  return evaluation;
}

const TextClassifier::State& TextClassifier::state() const {
  if (!state_) throw Error("TextClassifier: this object has been moved from");
  return *state_;
}

const std::string& TextClassifier::model() const { return state().config.model; }
const Settings& TextClassifier::settings() const { return state().config.settings; }
const std::vector<std::string>& TextClassifier::labels() const { return state().config.labels; }
const datasets::Vocabulary& TextClassifier::vocabulary() const { return state().vocabulary; }
const nn::Parameters& TextClassifier::parameters() const { return state().parameters; }
const TrainingReport& TextClassifier::training_report() const { return state().report; }

}  // namespace heed::models
