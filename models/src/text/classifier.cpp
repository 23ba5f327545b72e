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

#include "core/kernels/machine_limits.h"
#include "models/src/text/classifier_state.h"

namespace heed::models {
namespace {

// Enough for full speed, in little memory.
constexpr Index tokens_per_batch = 8192;
constexpr Index texts_per_batch = 256;
constexpr Index scores_per_batch = 1 << 20;

// The weights, and one copy as read from the file or packed for products.
constexpr Index copies_in_prediction = 2;

// `probabilities` is one text's.
Prediction prediction_from(const Tensor& probabilities, const ModelConfig& config,
                           Index tokens_cut) {
  std::vector<double> row = probabilities.to_vector<double>();
  const Index best = std::max_element(row.begin(), row.end()) - row.begin();
  std::vector<Index> chosen;
  for (Index label = 0; label < std::ssize(row); ++label) {
    if (config.multi_label ? row[label] > 0.5 : label == best) chosen.push_back(label);
  }
  const double probability = row[best];
  return {config.labels[best], probability, std::move(row), std::move(chosen), tokens_cut};
}

void check_sound(double score) {
  if (std::isnan(score)) throw Error("the model's scores are not finite; its weights are damaged");
}

}  // namespace

TextClassifier::State::State(ModelConfig its_config, datasets::Vocabulary its_vocabulary,
                             std::uint64_t seed, Index copies)
    : config(std::move(its_config)),
      vocabulary(std::move(its_vocabulary)),
      parameters({.seed = seed}),
      max_length(whole(config.settings, "max_length")) {
  const auto build = [&](const nn::Scope& scope) {
    return text_architecture(config.model)
        .build(scope, vocabulary.size(), std::ssize(config.labels), config.settings);
  };
  const Index count = nn::count_parameters(build);
  const double needed = static_cast<double>(count) * static_cast<double>(copies * sizeof(float));
  if (const auto memory = static_cast<double>(kernels::available_memory()); needed > memory) {
    throw Error(
        "a model of {} parameters needs about {:.1f} GB of memory, and there is {:.1f} GB; "
        "choose smaller sizes",
        count, needed / 1e9, memory / 1e9);
  }
  network = build(parameters.root());
}

ClassScores TextClassifier::State::infer(const std::vector<std::vector<Index>>& texts) const {
  const Tape inference({.record = false});
  return network.classify(network.embed(sequences(texts)));
}

void TextClassifier::State::predict_each(
    std::span<const std::string> texts,
    const std::function<void(Index, Prediction&&)>& visit) const {
  const Index most_texts =
      std::clamp<Index>(scores_per_batch / std::ssize(config.labels), 1, texts_per_batch);
  for (Index first = 0; first < std::ssize(texts);) {
    std::vector<std::vector<Index>> batch;
    std::vector<Index> cut;
    for (Index next = first, tokens = 0;
         next < std::ssize(texts) && tokens < tokens_per_batch && next - first < most_texts;
         ++next) {
      try {
        batch.push_back(vocabulary.encode(texts[next]));
      } catch (const Error& error) {
        if (texts.size() == 1) throw;
        throw Error("text {}: {}", next + 1, error.what());
      }
      const Index length = std::ssize(batch.back());
      batch.back() = truncated(std::move(batch.back()), max_length, datasets::Keep::both);
      cut.push_back(length - std::ssize(batch.back()));
      tokens += std::ssize(batch.back());
    }
    const Tensor logits = cast(infer(batch).logits, DType::f64);
    const Tensor probabilities = config.multi_label ? sigmoid(logits) : softmax(logits, -1);
    for (Index i = 0; i < std::ssize(batch); ++i)
      visit(first++, prediction_from(probabilities[i], config, cut[i]));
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
  const auto state = std::make_shared<State>(std::move(config),
                                             datasets::Vocabulary::load(folder / vocabulary_file),
                                             0, copies_in_prediction);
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
  return predict_all({std::string(text)}).front();
}

std::vector<Prediction> TextClassifier::predict_all(const std::vector<std::string>& texts) const {
  std::vector<Prediction> predictions;
  state().predict_each(texts, [&](Index, Prediction&& prediction) {
    for (const double probability : prediction.probabilities) check_sound(probability);
    predictions.push_back(std::move(prediction));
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
