#include "models/src/text/starting_point.h"

#include <heed/autograd/arithmetic.h>
#include <heed/autograd/shaping.h>
#include <heed/autograd/tape.h>

#include <algorithm>
#include <cmath>

#include "models/src/pipeline/run.h"
#include "models/src/pipeline/training.h"
#include "models/src/pipeline/weights.h"
#include "models/src/text/cooccurrence.h"
#include "models/src/text/networks/pretrained.h"
#include "models/src/text/updating.h"

namespace heed::models {
namespace {

// N-grams times classes: 64 MB.
constexpr Index most_ngram_weights = 1 << 24;
constexpr double cooccurrence_scale = 0.3;
// Further directions are noise, and their cost grows with the square.
constexpr Index widest_cooccurrence = 300;

void check_classes(const datasets::TextDataset& train, const std::vector<std::string>& labels) {
  if (train.empty()) throw Error("training needs examples, and there are none");
  if (train.is_multi_label() && labels.empty()) throw Error("no training example has a label");
  if (!train.is_multi_label() && labels.size() < 2) {
    throw Error("training needs examples of two classes or more, but all {} are '{}'", train.size(),
                labels[0]);
  }
}

void copy_vectors(Tensor table, const datasets::WordVectors& words, Index first_row) {
  const std::span<const float> values = words.vectors.data<float>();
  const Index width = table.size(1);
  table.write<float>([&](std::span<float> rows) {
    for (Index row = first_row; row < std::ssize(words.found); ++row) {
      if (words.found[row]) std::copy_n(&values[row * width], width, &rows[row * width]);
    }
  });
}

// The random vectors stay underneath, so that words with the same neighbours still differ.
void add_cooccurrence(const TextClassifier::State& state, const datasets::TextDataset& train,
                      std::uint64_t seed) {
  const Tape unrecorded({.record = false});
  const Tensor all = state.parameters.at(embedding_weight);
  Tensor table = slice(all, 1, 0, std::min(all.size(1), widest_cooccurrence));
  const auto texts = encoded_texts(train, state.vocabulary, state.config.settings);
  table.assign(table + cooccurrence_scale *
                           cooccurrence_vectors(texts, table.size(0), table.size(1), seed));
}

VectorCoverage coverage(const datasets::WordVectors& words, const datasets::Vocabulary& vocabulary,
                        const datasets::TextDataset& train) {
  double tokens = 0, covered = 0;
  for (const datasets::TextBatch& batch : datasets::TextLoader(train, vocabulary)) {
    for (const Index id : batch.tokens.values().data<Index>()) covered += words.found[id] ? 1 : 0;
    tokens += static_cast<double>(batch.tokens.values().numel());
  }
  return {words.words_in_file, words.vectors.size(1),
          std::count(words.found.begin(), words.found.end(), true),
          covered / std::max(1.0, tokens)};
}

// Most labels are rare. Starting at their odds spares the steps that would learn only that.
void start_at_label_odds(Tensor bias, const datasets::TextDataset& train) {
  std::vector<Index> counts = class_counts(train);
  std::erase(counts, 0);
  bias.write<float>([&](std::span<float> odds) {
    std::transform(counts.begin(), counts.end(), odds.begin(), [&](Index count) {
      return std::log(static_cast<float>(count + 1) / static_cast<float>(train.size() - count + 1));
    });
  });
}

datasets::Vocabulary vocabulary_for(const datasets::TextDataset& train, const Settings& settings,
                                    const TextClassifier::State* earlier) {
  if (earlier != nullptr && earlier->vocabulary.has_word_pieces()) return earlier->vocabulary;
  auto own = datasets::Vocabulary::build(
      train, {.max_size = whole(settings, "vocabulary_size"),
              .unit = is(settings, "tokens", "characters") ? datasets::TokenUnit::characters
                                                           : datasets::TokenUnit::words});
  return earlier != nullptr ? earlier->vocabulary.extended(own) : own;
}

NgramTable ngrams_for(const datasets::TextDataset& train, const datasets::Vocabulary& vocabulary,
                      const ModelConfig& config, const TextClassifier::State* earlier) {
  const Settings& settings = config.settings;
  if (!text_architecture(config.model).has_ngrams) return NgramTable();
  if (vocabulary.size() > NgramTable::largest_vocabulary) {
    throw SettingError("n-grams need a vocabulary of at most {}, not {}; lower vocabulary_size",
                       NgramTable::largest_vocabulary, vocabulary.size());
  }
  NgramTable own =
      NgramTable::counted_in(encoded_texts(train, vocabulary, settings),
                             {whole(settings, "ngram_order"), whole(settings, "ngram_min_count"),
                              most_ngram_weights / std::ssize(config.labels)});
  return earlier != nullptr ? own.joined_with(earlier->ngrams->table()) : own;
}

void freeze_word_vectors(nn::Parameters& parameters, const TextArchitecture& architecture) {
  parameters.freeze(embedding_weight);
  if (!architecture.is_pretrained) return;
  // There, the vectors are those that the whole encoder gives a word in its context.
  for (const char* part : {"positions", "norm", "encoder"}) parameters.freeze(part);
}

}  // namespace

Settings settings_before_vectors(const TrainOptions& options, const Settings& chosen) {
  if (options.vectors.empty() || chosen.contains("embedding"))
    return complete_settings(options.model, chosen);
  return checked_settings(options.model, text_architecture(options.model).settings, chosen);
}

StartingPoint starting_point(const datasets::TextDataset& train, const TrainOptions& options,
                             const Run& run) {
  const auto earlier = options.init.empty() ? nullptr : TextClassifier::State::load(options.init);
  Settings chosen = chosen_settings(options);
  ModelConfig config{text_task,
                     options.model,
                     settings_before_vectors(options, chosen),
                     {},
                     train.is_multi_label()};
  config.seed = options.seed;
  config.balance = options.balance;
  config.has_vectors = !options.vectors.empty() || (earlier && earlier->config.has_vectors);
  config.reading = options.reading;
  config.record = first_record(options, earlier ? &earlier->config : nullptr);
  if (earlier)
    config.labels =
        options.replace_labels ? labels_kept(earlier->config, train) : earlier->config.labels;
  const Index old_labels = std::ssize(config.labels);
  match_labels(train, config.labels);
  check_classes(train, config.labels);
  if (earlier && earlier->config.multi_label && !config.multi_label) {
    throw Error("{} is a multi-label model, so its new data must be too (--multi-label)",
                options.init.string());
  }
  if (earlier && !options.replace_labels && !run.began_in_release_1())
    check_keeps_classes(earlier->config, train, ", or replace the labels (--replace-labels)");
  const Update update = earlier ? kind_of_update(config.record.get(), train) : Update::new_rows;
  const bool keeps_ngrams =
      earlier && update != Update::all_old_rows && old_labels == std::ssize(earlier->config.labels);

  std::optional<PublishedBert> published;
  if (text_architecture(config.model).is_pretrained)
    published = adopt_published_model(config.settings, options);
  const datasets::Vocabulary vocabulary =
      published ? published->vocabulary : vocabulary_for(train, config.settings, earlier.get());

  std::optional<datasets::WordVectors> words;
  if (!options.vectors.empty()) {
    words = datasets::read_word_vectors(options.vectors, vocabulary);
    const std::string width = std::to_string(words->vectors.size(1));
    if (!chosen.emplace("embedding", width).second && config.settings.at("embedding") != width) {
      throw SettingError("embedding is {}, but the vectors in {} are {} wide", chosen["embedding"],
                         options.vectors.string(), width);
    }
    config.settings = complete_settings(options.model, chosen);
  }
  config_text(config);  // Finds now what would otherwise stop the model from being saved.

  StartingPoint start{
      std::make_shared<TextClassifier::State>(
          config, vocabulary,
          ngrams_for(train, vocabulary, config, keeps_ngrams ? earlier.get() : nullptr),
          options.seed),
      {}};
  nn::Parameters& parameters = start.state->parameters;
  TrainingPlan& plan = start.state->report.plan;
  const Index old_tokens = earlier ? earlier->vocabulary.size() : 0;
  const bool relearns =
      update == Update::all_old_rows && can_relearn(*start.state, *earlier, options);
  if ((!earlier || relearns) && !words && is(config.settings, "embedding_init", "cooccurrence"))
    add_cooccurrence(*start.state, train, options.seed);
  if (earlier) {
    NamedTensors fresh = relearns ? parameters.snapshot() : NamedTensors();
    if (earlier->config.has_vectors) fresh.erase(embedding_weight);  // No row would teach it that.
    inherit_weights(*start.state, *earlier);
    if (relearns) shrink_and_perturb(parameters, fresh);
    if (start.state->ngrams && !keeps_ngrams) start.state->ngrams->clear_regression();
    start.has_seen_data = update != Update::new_rows;
    plan.new_tokens = vocabulary.size() - old_tokens;
    plan.new_labels.assign(config.labels.begin() + old_labels, config.labels.end());
    start.identity[identity_keys::init] = checksum_of(earlier->parameters.state());
  } else if (config.multi_label && !options.balance) {
    start_at_label_odds(parameters.at(output_bias), train);
  }
  if (published) {
    copy_published_weights(*start.state, *published);
    start.identity[identity_keys::pretrained] = checksum_of(published->weights);
  }
  if (is(config.settings, "epochs", "0") && plan.published_labels.empty())
    throw SettingError("0 epochs need a published model with a head of its own for these labels");
  if (words) {
    plan.vectors = coverage(*words, vocabulary, train);
    if (plan.vectors->words_found == 0) {
      throw Error("{} has a vector for none of the training data's tokens",
                  options.vectors.string());
    }
    copy_vectors(parameters.at(embedding_weight), *words, old_tokens);
    start.identity[identity_keys::vectors] = checksum_of({{"vectors", words->vectors}});
  }
  if (options.freeze) freeze_word_vectors(parameters, start.state->architecture);
  start.vectors = std::move(words);
  return start;
}

}  // namespace heed::models
