// Training a model that writes text.
#include <heed/models/text_metrics.h>
#include <heed/optim/ranks.h>

#include "core/kernels/machine_limits.h"
#include "models/src/translate/architecture.h"
#include "models/src/translate/seq2seq_model.h"
#include "models/src/translate/translation_task.h"

namespace heed::models {
namespace {

using datasets::PairDataset;

// Validation that is this exact has nothing left to teach, if it has enough examples to tell.
constexpr double exact_enough = 0.998;
constexpr Index examples_to_tell = 200;

datasets::PairLoaderOptions loader_options(const Seq2SeqArchitecture& architecture,
                                           std::uint64_t seed) {
  const Index longest = architecture.max_length;
  datasets::PairLoaderOptions options{*architecture.batch_size, true, seed, longest, longest};
  if (architecture.listening) architecture.listening->configure(options);
  return options;
}

datasets::PairLoader loader_of(const PairDataset& data, const Seq2SeqModel& model,
                               std::uint64_t seed) {
  const std::optional<PairDataset> tagged = tagged_pairs(data, model.codecs.lexicon);
  return {tagged ? *tagged : data, model.codecs, loader_options(model.architecture(), seed)};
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

// The rows that a model has trained on; 0 if it kept no record.
Index trained_rows(const Seq2SeqModel& model) {
  return std::ssize(model.config.record.get().rows(datasets::RowUse::trained));
}

// At the full rate, a few new pairs undo what many taught. So unless the user has chosen the rate,
// it falls with the square of their share of the first model's.
double share_of_rate(const PairDataset& train, const Training& training, const Run& run) {
  constexpr double least = 0.03, nearly_all = 0.9;
  const Architecture& chosen = *training.architecture;
  if (!training.earlier || chosen.is_chosen(chosen.lr) || run.began_in_release_1()) return 1;
  const Index before = std::max<Index>(1, trained_rows(Seq2SeqModel::of(*training.earlier)));
  const double share = static_cast<double>(train.size()) / static_cast<double>(before);
  return share >= nearly_all ? 1 : std::max(share * share, least);
}

// Replaces each "auto" but those of the tokens.
void adapt_to_pairs(Seq2SeqArchitecture& architecture, const PairDataset& train,
                    const datasets::Codec& targets, const Seq2SeqModel* earlier, const Run& run) {
  const bool prose = is_prose(train.targets, run);
  if (!architecture.batch_size)
    architecture.batch_size = train.size() < 20'000 ? 32 : train.size() < 100'000 ? 64 : 128;
  if (!architecture.dropout)
    architecture.dropout = prose ? 0.15 : architecture.listening ? 0.1 : 0.05;
  // New pairs get no more epochs than the first model's did.
  const bool follows = earlier != nullptr && !run.began_in_release_1();
  architecture.adapt_to_size(std::max(train.size(), follows ? trained_rows(*earlier) : 0),
                             prose ? architecture.prose_epoch_scale : architecture.epoch_scale);
  if (!architecture.max_output_length) {
    architecture.max_output_length =
        std::max(earlier != nullptr ? *earlier->architecture().max_output_length : 0,
                 longest_kept(train.targets, targets, architecture.max_length) * 3 / 2 + 10);
  }
  architecture.settle();
}

Index tokens_in(const Seq2SeqModel& model) {
  const bool has_two = model.codecs.source && !model.architecture().ties_embeddings;
  return model.codecs.target.size() + (has_two ? model.codecs.source->size() : 0);
}

// The model before its first step. Adds what it drew on to `identity`.
std::shared_ptr<Seq2SeqModel> first_seq2seq(const PairDataset& train, const Training& training,
                                            const Run& run, Metadata& identity) {
  const std::shared_ptr architecture = as<Seq2SeqArchitecture>(training.architecture->clone());
  const Seq2SeqModel* const earlier =
      training.earlier ? &Seq2SeqModel::of(*training.earlier) : nullptr;
  if (earlier != nullptr) check_direction(train, earlier->codecs);
  const datasets::Codecs codecs =
      choose_codecs(train, *architecture, earlier != nullptr ? &earlier->codecs : nullptr, run);
  if (architecture->listening)
    architecture->listening->adapt_to(train, training.options.run, run.began_in_release_1());
  adapt_to_pairs(*architecture, train, codecs.target, earlier, run);
  auto model = std::make_shared<Seq2SeqModel>(training.new_config(), architecture, codecs,
                                              training.options.seed);
  if (earlier == nullptr) return model;
  model->first_model = training.earlier;
  for (const auto& [name, weights] : earlier->parameters.state())
    inherit_rows(model->parameters.at(name), weights);
  model->report.plan.new_tokens = tokens_in(*model) - tokens_in(*earlier);
  identity[identity_keys::init] = checksum_of(earlier->parameters.state());
  return model;
}

Lines pair_summary(const TrainingPlan& plan, const Seq2SeqArchitecture& architecture) {
  const auto side = [](const char* name, const std::string& unit, Index vocabulary,
                       const datasets::TokenStatistics& train,
                       const datasets::TokenStatistics& validation) {
    std::string text = fmt::format("{} in {}: median {}, longest {}", name, unit,
                                   grouped(train.median_length), grouped(train.longest));
    if (vocabulary > 0) text += "; vocabulary of " + grouped(vocabulary);
    if (train.unknown_tokens > 0)
      text += fmt::format("; {} unknown in training", unknown_share(train));
    if (validation.unknown_tokens > 0)
      text += fmt::format("; {} unknown in validation", unknown_share(validation));
    return text;
  };
  const auto name = codec_units().spell;
  Lines lines{side("Sources",
                   architecture.listening ? architecture.listening->frames_in_words()
                                          : name(*architecture.tokens),
                   plan.vocabulary_size, plan.train, plan.validation),
              side("Targets", name(architecture.target_tokens.value_or(*architecture.tokens)),
                   plan.target_vocabulary_size, plan.train_targets, plan.validation_targets)};
  if (architecture.reverse)
    lines.insert(lines.begin(), "With reverse=on, the data's targets are the sources");
  if (plan.pairs_left_out > 0) {
    lines.push_back(fmt::format("Left out of training: {} longer than max_length={}",
                                counted(plan.pairs_left_out, "pair"), architecture.max_length));
  }
  if (plan.new_tokens > 0)
    lines.push_back("Added to the first model: " + counted(plan.new_tokens, "new token"));
  return lines;
}

void fill_plan(Seq2SeqModel& model, const datasets::PairLoader& batches, const PairDataset& train,
               const PairDataset& validation) {
  const Seq2SeqArchitecture& architecture = model.architecture();
  const Index silent = batches.silent_recordings();
  if (silent == train.size())
    throw Error("no training recording holds speech; for steady sounds, set silence=keep");
  if (batches.examples() == 0)
    throw Error("every training pair is longer than max_length={}", architecture.max_length);
  TrainingPlan& plan = model.report.plan;
  plan.train = batches.source_statistics();
  plan.train_targets = batches.target_statistics();
  plan.pairs_left_out = train.size() - batches.examples() - silent;
  if (!validation.empty()) {
    const datasets::PairLoader unseen = loader_of(validation, model, 0);
    plan.validation = unseen.source_statistics();
    plan.validation_targets = unseen.target_statistics();
  }
  plan.vocabulary_size = model.codecs.source ? model.codecs.source->size() : 0;
  plan.target_vocabulary_size = model.codecs.target.size();
  plan.metrics = translation_metrics(train.targets);
  plan.summary = pair_summary(plan, architecture);
  if (silent > 0)
    plan.summary.push_back("Left out of training: " + counted(silent, "recording") +
                           " with no speech");
}

void check_batches_fit(const TrainingPlan& plan, const Seq2SeqArchitecture& architecture) {
  const auto typical = [&](const datasets::TokenStatistics& side) {
    return static_cast<double>(std::min(architecture.max_length, side.median_length));
  };
  const double steps = typical(plan.train_targets);
  const double keys = typical(plan.train) / static_cast<double>(architecture.positions_per_key());
  const Index rows = (*architecture.batch_size + optim::rank_count() - 1) / optim::rank_count();
  const double needed =
      architecture.values_per_step(steps, keys) * steps * static_cast<double>(rows * sizeof(float));
  if (const auto memory = static_cast<double>(kernels::available_memory()); needed > memory) {
    throw Error(
        "with these settings a batch needs over {:.1f} GB of memory, and there is {:.1f} GB; lower "
        "batch_size or max_length",
        needed / 1e9, memory / 1e9);
  }
}

void add_validation(optim::FitOptions& fitting, Seq2SeqModel& model, const PairDataset& train,
                    const PairDataset& validation, Index steps_per_epoch, const Training& training,
                    const Run& run) {
  const bool has_bleu = std::ranges::count(model.report.plan.metrics, "bleu", &Metric::key) > 0;
  const std::string key = train.is_speech()                          ? "wer"
                          : has_bleu && is_prose(train.targets, run) ? "bleu"
                                                                     : "accuracy";
  if (!training.architecture->epochs && !fitting.average && key == "accuracy" &&
      validation.size() >= examples_to_tell) {
    fitting.goal = exact_enough;
    // The run may end before its rate has fallen, and an average takes out the same noise.
    fitting.average = {.decay = 0.9, .every = std::clamp<Index>(steps_per_epoch / 30, 1, 5)};
  }
  const auto greedily = [&] {
    TranslationEvaluation scores =
        model.evaluate(validation, {{.beam = 1}, interrupt_poll(training.options), true}).all;
    if (run.began_in_release_1()) {  // To compare with its earlier epochs.
      scores.bleu =
          bleu(scores.outputs, references_of(validation, first_positions(validation.size())),
               BleuTokenizer::none);
    }
    return scores.metrics();
  };
  validate_by(*std::ranges::find(model.report.plan.metrics, key, &Metric::key), greedily, fitting,
              model.report);
}

}  // namespace

std::shared_ptr<Seq2SeqModel> fit_seq2seq(const PairDataset& train, const PairDataset& validation,
                                          const Training& training, const Run& run) {
  const TrainOptions& options = training.options;
  const bool listens = training.task.input_kind == datasets::RowContent::recordings;
  for (const PairDataset* data : {&train, &validation}) {
    validate(*data);
    if (!data->empty() && data->is_speech() != listens)
      throw Error("{} trains on {}", options.model,
                  listens ? "speech, not text" : "text, not speech");
  }
  Metadata identity;
  std::shared_ptr<Seq2SeqModel> model = first_seq2seq(train, training, run, identity);
  const Seq2SeqArchitecture& architecture = model->architecture();
  datasets::PairLoader batches = loader_of(train, *model, options.seed);
  fill_plan(*model, batches, train, validation);
  check_batches_fit(model->report.plan, architecture);
  const double rate = share_of_rate(train, training, run);
  if (rate < 1) {
    identity["the share of lr"] = fmt::format("{}", rate);
    model->report.plan.summary.push_back(fmt::format(
        "The first model learnt from more pairs, so training takes {:.0f}% of its lr", 100 * rate));
  }
  if (!begin_training(*model, train, validation, options, run, identity)) return model;

  optim::Optimizer optimizer = make_optimizer(*model);
  optim::FitOptions fitting = make_fit_options(*model, options, batches.size(), run, identity);
  fitting.schedule = [rate, full = fitting.schedule](Index step) { return rate * full(step); };
  if (architecture.average > 1) {
    fitting.average = {
        .decay = 1,
        .every = batches.size(),
        .after = std::max<Index>(0, fitting.epochs - architecture.average) * batches.size()};
  }
  if (!validation.empty())
    add_validation(fitting, *model, train, validation, batches.size(), training, run);
  const Seq2SeqLossOptions teaching{architecture.label_smoothing, architecture.scheduled_sampling,
                                    architecture.penalty_weight()};
  fitting.max_loss += teaching.penalty_weight;
  const auto loss = [&](const datasets::PairBatch& batch) {
    const Seq2SeqLoss taught = model->network->loss(batch.sources, batch.targets, teaching);
    const Index tokens = taught.expected.values().numel();
    return optim::BatchResult{
        taught.loss, static_cast<double>(tokens), {}, tokens + batch.sources.values().size(0)};
  };
  record_history(model->report, optim::fit(model->parameters, optimizer, batches, loss, fitting));
  if (rate < 1) {
    model->report.advice =
        "The low learning rate limits forgetting, but also learning. If the new pairs still come "
        "out wrong, train on the old and new pairs together, or set a higher lr in `settings`";
  }
  return model;
}

}  // namespace heed::models
