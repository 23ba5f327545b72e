#include <heed/datasets/pair_loader.h>

#include <algorithm>
#include <cmath>

#include "core/kernels/machine_limits.h"
#include "models/src/pipeline/overlap.h"
#include "models/src/pipeline/training.h"
#include "models/src/pipeline/weights.h"
#include "models/src/translate/codec_choice.h"
#include "models/src/translate/seq2seq_model.h"

namespace heed::models {
namespace {

using datasets::PairDataset;

// Validation that is this exact has nothing left to teach, if it has enough examples to tell.
constexpr double exact_enough = 0.998;
constexpr Index examples_to_tell = 200;

Index commonest_rate(const PairDataset& train) {
  std::map<Index, Index> counts;
  for (const datasets::Audio& audio : train.recordings) ++counts[audio.sample_rate];
  return std::ranges::max_element(counts, {}, [](const auto& entry) { return entry.second; })
      ->first;
}

void adapt_to_pairs(Settings& settings, const Seq2SeqArchitecture& architecture,
                    const PairDataset& train) {
  const auto choose = [&](const char* name, const auto& value) {
    if (settings.at(name) == automatic) settings[name] = fmt::format("{}", value);
  };
  choose("batch_size", train.size() < 20'000 ? 32 : train.size() < 100'000 ? 64 : 128);
  const bool prose = is_prose(train.targets);
  choose("dropout", prose ? 0.15 : architecture.listens() ? 0.1 : 0.05);
  if (architecture.listens()) choose("sample_rate", commonest_rate(train));
  adapt_to_size(settings, train.size(),
                prose ? architecture.prose_epoch_scale : architecture.epoch_scale);
}

datasets::PairLoaderOptions loader_options(const Settings& settings, bool listens,
                                           std::uint64_t seed) {
  const Index longest = whole(settings, "max_length");
  datasets::PairLoaderOptions options{whole(settings, "batch_size"), true, seed, longest, longest};
  if (!listens) return options;
  options.sample_rate = whole(settings, "sample_rate");
  options.masks = {.time_masks = whole(settings, "time_masks"),
                   .frequency_masks = whole(settings, "frequency_masks")};
  return options;
}

Index longest_kept(const std::vector<std::string>& texts, const datasets::Codec& codec,
                   Index limit) {
  Index longest = 0;
  for (const std::string& text : texts) {
    if (std::ssize(text) < longest) continue;
    if (const Index length = std::ssize(codec.encode(text)); length <= limit)
      longest = std::max(longest, length);
  }
  return longest;
}

Index tokens_in(const datasets::Codecs& codecs, const Settings& settings) {
  const bool has_two = codecs.source && !lists(settings, "tie", "embeddings");
  return codecs.target.size() + (has_two ? codecs.source->size() : 0);
}

// The model before its first step. Adds what it drew on to `identity`.
std::shared_ptr<Translator::State> first_state(const PairDataset& train,
                                               const TrainOptions& options, Metadata& identity) {
  const Seq2SeqArchitecture& architecture = seq2seq_architecture(options.model);
  const auto earlier = options.init.empty() ? nullptr : Translator::State::load(options.init);
  Settings settings = complete_settings(options.model, chosen_settings(options));
  if (earlier && architecture.listens())
    settings["sample_rate"] = earlier->config.settings.at("sample_rate");
  if (earlier) check_direction(train, earlier->codecs);
  const datasets::Codecs codecs =
      choose_codecs(train, settings, earlier ? &earlier->codecs : nullptr);
  adapt_to_pairs(settings, architecture, train);
  if (settings.at("max_output_length") == automatic) {
    const Index before = earlier ? whole(earlier->config.settings, "max_output_length") : 0;
    const Index longest = longest_kept(train.targets, codecs.target, whole(settings, "max_length"));
    settings["max_output_length"] = std::to_string(std::max(before, longest * 3 / 2 + 10));
  }
  auto state = std::make_shared<Translator::State>(
      ModelConfig{.task = architecture.task,
                  .model = options.model,
                  .settings = complete_settings(options.model, settings),
                  .seed = options.seed,
                  .reading = options.reading,
                  .record = first_record(options, earlier ? &earlier->config : nullptr)},
      codecs, options.seed);
  if (earlier) {
    for (const auto& [name, weights] : earlier->parameters.state())
      inherit_rows(state->parameters.at(name), weights);
    state->report.plan.new_tokens =
        tokens_in(codecs, settings) - tokens_in(earlier->codecs, settings);
    identity[identity_keys::init] = checksum_of(earlier->parameters.state());
  }
  return state;
}

void fill_plan(Translator::State& state, const datasets::PairLoader& batches,
               const PairDataset& train, const PairDataset& validation) {
  const Settings& settings = state.config.settings;
  TrainingPlan& plan = state.report.plan;
  plan.train = batches.source_statistics();
  plan.train_targets = batches.target_statistics();
  plan.pairs_left_out = train.size() - batches.examples();
  if (batches.examples() == 0) {
    throw Error("every training pair is longer than max_length={}", state.max_length);
  }
  if (!validation.empty()) {
    const datasets::PairLoader unseen(validation, state.codecs,
                                      loader_options(settings, state.architecture.listens(), 0));
    plan.validation = unseen.source_statistics();
    plan.validation_targets = unseen.target_statistics();
  }
  plan.settings = settings;
  plan.vocabulary_size = state.codecs.source ? state.codecs.source->size() : 0;
  plan.target_vocabulary_size = state.codecs.target.size();
  plan.parameters = state.parameters.count();
}

// Some choices keep a copy of what a row attends to at every step, which dwarfs the weights.
void check_batches_fit(const TrainingPlan& plan) {
  const Settings& settings = plan.settings;
  const auto steps =
      std::min(real(settings, "max_length"), static_cast<double>(plan.train_targets.median_length));
  auto keys = std::min(real(settings, "max_length"), static_cast<double>(plan.train.median_length));
  if (is(settings, "encoder", "listener")) keys /= std::exp2(real(settings, "encoder_layers") - 1);
  double kept = 0;  // Numbers, for each step of each row.
  if (is(settings, "score", "gated")) kept += 4 * keys * real(settings, "hidden");
  if (is(settings, "score", "location-aware") || is(settings, "attention_decay", "coverage"))
    kept += keys * real(settings, "hidden");
  if (!settings.contains("score") && !is(settings, "scheduled_sampling", "0"))
    kept = steps * real(settings, "layers") * real(settings, "embedding");
  const double needed =
      kept * steps * std::ceil(real(settings, "batch_size") / optim::rank_count()) * sizeof(float);
  if (const auto memory = static_cast<double>(kernels::available_memory()); needed > memory) {
    throw Error(
        "with these settings a batch needs over {:.1f} GB of memory, and there is {:.1f} GB; lower "
        "batch_size or max_length",
        needed / 1e9, memory / 1e9);
  }
}

void add_validation(optim::FitOptions& fitting, Translator::State& state, const PairDataset& train,
                    const PairDataset& validation, Index steps_per_epoch,
                    const TrainOptions& options) {
  std::string& metric = state.report.chosen_by;
  metric = state.architecture.listens() ? "wer" : is_prose(train.targets) ? "bleu" : "accuracy";
  (metric == "wer" ? fitting.minimize : fitting.maximize) = metric;
  const bool is_free =
      !options.settings.contains("epochs") || options.settings.at("epochs") == automatic;
  if (is_free && !fitting.average && metric == "accuracy" &&
      validation.size() >= examples_to_tell) {
    fitting.goal = exact_enough;
    // The run may end before its rate has fallen, and an average takes out the same noise.
    fitting.average = {.decay = 0.9, .every = std::clamp<Index>(steps_per_epoch / 30, 1, 5)};
  }
  fitting.evaluate = [&] {
    TranslationEvaluationOptions greedy{.on_progress = interrupt_poll(options),
                                        .across_ranks = true};
    greedy.decoding.beam = 1;
    return state.evaluate(validation, greedy).all.metrics();
  };
}

std::shared_ptr<Translator::State> trained_state(const PairDataset& given_train,
                                                 const PairDataset& given_validation,
                                                 const TrainOptions& options, const Run& run) {
  const bool listens = seq2seq_architecture(options.model).listens();
  std::vector<PairDataset> copies;
  if (reverses(chosen_settings(options)))
    copies = {reversed(given_train), reversed(given_validation)};
  const PairDataset& train = copies.empty() ? given_train : copies[0];
  const PairDataset& validation = copies.empty() ? given_validation : copies[1];
  if (train.empty()) throw Error("training needs examples, and there are none");
  for (const PairDataset* data : {&train, &validation}) {
    validate(*data);
    if (!data->empty() && data->is_speech() != listens)
      throw Error("{} trains on {}", options.model,
                  listens ? "speech, not text" : "text, not speech");
  }
  Metadata identity{{identity_keys::train, described(train)},
                    {identity_keys::validation, described(validation)}};
  std::shared_ptr<Translator::State> state = first_state(train, options, identity);
  state->config.record = ready(with_rows(state->config.record.get(), train, validation));
  const Settings& settings = state->config.settings;
  datasets::PairLoader batches(train, state->codecs,
                               loader_options(settings, listens, options.seed));
  fill_plan(*state, batches, train, validation);
  check_batches_fit(state->report.plan);
  if (options.on_start) options.on_start(state->report.plan);

  optim::Optimizer optimizer = make_optimizer(settings, state->parameters);
  optim::FitOptions fitting = make_fit_options(options, settings, batches.size(), run, identity);
  if (const Index last = whole(settings, "average"); last > 1) {
    fitting.average = {.decay = 1,
                       .every = batches.size(),
                       .after = std::max<Index>(0, fitting.epochs - last) * batches.size()};
  }
  if (!validation.empty())
    add_validation(fitting, *state, train, validation, batches.size(), options);
  const Seq2SeqLossOptions teaching{
      real(settings, "label_smoothing"), real(settings, "scheduled_sampling"),
      settings.contains("coverage_weight") ? real(settings, "coverage_weight") : 0};
  fitting.max_loss += teaching.penalty_weight;
  const auto loss = [&](const datasets::PairBatch& batch) {
    const Seq2SeqLoss taught = state->network.loss(batch.sources, batch.targets, teaching);
    const Index tokens = taught.expected.values().numel();
    return optim::BatchResult{
        taught.loss, static_cast<double>(tokens), {}, tokens + batch.sources.values().size(0)};
  };
  record_history(state->report, optim::fit(state->parameters, optimizer, batches, loss, fitting));
  return state;
}

}  // namespace

Translator Translator::train(const PairDataset& train, const PairDataset& validation,
                             const TrainOptions& options) {
  seq2seq_architecture(options.model);
  return run_training<Translator>(options, [&](const Run& run) {
    return Translator(trained_state(train, validation, options, run));
  });
}

}  // namespace heed::models
