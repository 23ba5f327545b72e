// A trained classifier: its files and its answers.
#include <heed/autograd/arithmetic.h>
#include <heed/autograd/math.h>
#include <heed/autograd/reductions.h>
#include <heed/autograd/tape.h>
#include <heed/core/creation.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "models/src/pipeline/weights.h"
#include "models/src/text/text_model.h"

namespace heed::models {
namespace {

// Enough for full speed, in little memory.
constexpr Index tokens_per_batch = 8192;
constexpr Index texts_per_batch = 256;
constexpr Index scores_per_batch = 1 << 20;

datasets::Keep part_kept(const Settings& settings) {
  return is(settings, "keep", "start") ? datasets::Keep::start
         : is(settings, "keep", "end") ? datasets::Keep::end
                                       : datasets::Keep::both;
}

}  // namespace

void check_sound(double score) {
  if (std::isnan(score)) throw Error("the model's scores are not finite; its weights are damaged");
}

std::vector<TokenIds> encoded_texts(const datasets::TextDataset& data,
                                    const datasets::Vocabulary& vocabulary,
                                    const Settings& settings) {
  std::vector<TokenIds> texts;
  for (const datasets::TextBatch& batch : datasets::TextLoader(
           data, vocabulary,
           {.max_length = whole(settings, "max_length"), .keep = part_kept(settings)})) {
    std::ranges::move(token_ids(batch.tokens), std::back_inserter(texts));
  }
  return texts;
}

TextClassifier::State::State(ModelConfig its_config, datasets::Vocabulary its_vocabulary,
                             NgramTable table, const WeightSource& weights)
    : config(std::move(its_config)),
      architecture(text_architecture(config.model)),
      vocabulary(std::move(its_vocabulary)),
      max_length(whole(config.settings, "max_length")),
      keep(part_kept(config.settings)) {
  TextSizes sizes{vocabulary.size(), std::ssize(config.labels), config.multi_label};
  if (vocabulary.has_word_pieces()) {
    sizes.start_id = vocabulary.id(vocabulary.word_piece_options().start);
    sizes.end_id = vocabulary.id(vocabulary.word_piece_options().end);
  }
  const auto shared = std::make_shared<const NgramTable>(std::move(table));
  parameters = build_weights(weights, [&](const nn::Scope& scope) {
    network = architecture.build(scope, sizes, config.settings);
    if (architecture.has_ngrams)
      ngrams.emplace(
          scope / "ngrams", shared,
          NgramSizes{sizes.classes, sizes.multi_label, whole(config.settings, "embedding")});
  });
  if (!ngrams) return;
  for (const char* solved : {"ngrams.ratios", "ngrams.weight", "ngrams.bias"})
    parameters.freeze(solved);
}

std::shared_ptr<TextClassifier::State> TextClassifier::State::load(
    const std::filesystem::path& folder) {
  const StoredModel stored(folder);
  const bool has_ngrams = text_architecture(stored.config().model).has_ngrams;
  const detail::InputFile& words = stored.file(vocabulary_file);
  return std::make_shared<State>(
      stored.config(), datasets::Vocabulary::parse(words.read_all(), words.path()),
      has_ngrams ? NgramTable::load(stored.file(ngrams_file)) : NgramTable(),
      &stored.file(weights_file));
}

std::shared_ptr<TextClassifier::State> TextClassifier::State::copy() const {
  return std::make_shared<State>(config, vocabulary, ngrams ? ngrams->table() : NgramTable(),
                                 parameters.state());
}

Tensor TextClassifier::State::embed(const datasets::Documents& ids) const {
  const Tensor words = network.embed(ids.sentences).values();
  return ngrams ? words + ngrams->evidence(ids.joined()) : words;
}

ClassScores TextClassifier::State::classify(const datasets::Documents& ids, const Tensor& words,
                                            Attention attention) const {
  ClassScores scores = network.classify(ids.with_values(words), attention);
  if (!ngrams) return scores;
  const double share = real(config.settings, "ngram_weight");
  scores.logits = (1 - share) * scores.logits + share * ngrams->logits(ids.joined());
  return scores;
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
  // With n-grams, each token has ratios for every class.
  const Index most_tokens = std::clamp<Index>(
      scores_per_batch / (ngrams ? std::ssize(config.labels) : 1), 1, tokens_per_batch);
  for (const Index end = first + count; first < end;) {
    std::vector<datasets::Document> batch;
    std::vector<Index> cut;
    for (Index next = first, tokens = 0;
         next < end && tokens < most_tokens && next - first < most_texts; ++next) {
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
    std::vector<Prediction> answers =
        predictions(classify(ids, embed(ids), Attention::skip).logits);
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
  return TextClassifier(State::load(folder));
}

void TextClassifier::save(const std::filesystem::path& folder, const SaveOptions& options) const {
  write_model_folder(folder, options, state().config, [&](const std::filesystem::path& staging) {
    state().parameters.save(staging / weights_file, {.int8 = is_quantized()});
    if (state().ngrams) state().ngrams->table().save(staging / ngrams_file);
    state().vocabulary.save(staging / vocabulary_file);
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
                                    const EvaluationOptions& options) const {
  Evaluation evaluation = state().evaluate(data, options).all;
  check_sound(evaluation.loss);
  return evaluation;
}

TestScores<Evaluation> TextClassifier::test(const datasets::TextDataset& data,
                                            const EvaluationOptions& options) const {
  TestScores<Evaluation> scores = state().evaluate(data, options, &record());
  check_sound(scores.all.loss);
  return scores;
}

const TextClassifier::State& TextClassifier::state() const {
  if (!state_) throw Error("TextClassifier: this object has been moved from");
  return *state_;
}

const std::string& TextClassifier::model() const { return state().config.model; }
const Settings& TextClassifier::settings() const { return state().config.settings; }
const std::vector<std::string>& TextClassifier::labels() const { return state().config.labels; }
bool TextClassifier::is_multi_label() const { return state().config.multi_label; }
std::uint64_t TextClassifier::seed() const { return state().config.seed; }
const Reading& TextClassifier::reading() const { return state().config.reading; }
const datasets::RowRecord& TextClassifier::record() const { return state().config.record.get(); }
bool TextClassifier::is_quantized() const { return state().config.int8; }
const datasets::Vocabulary& TextClassifier::vocabulary() const { return state().vocabulary; }
const nn::Parameters& TextClassifier::parameters() const { return state().parameters; }
const TrainingReport& TextClassifier::training_report() const { return state().report; }

}  // namespace heed::models
