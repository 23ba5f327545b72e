// Training a language model, from scratch or from a published one.
#include <heed/nn/lora.h>

#include <cmath>

#include "models/src/generate/chat.h"
#include "models/src/generate/generation_task.h"
#include "models/src/generate/own_tokens.h"
#include "models/src/generate/scoring.h"
#include "models/src/pipeline/training.h"

namespace heed::models {
namespace {

constexpr Index most_activation_bytes = 500'000'000;
// A checkpoint of all weights and their optimiser takes 12 bytes for each. Unless the options say
// otherwise, a large one comes so seldom that it writes no more than 3 MB a second.
constexpr double checkpoint_seconds_per_weight = 12 / 3e6;

// A model before its first step, and the text that it will learn.
struct GptStart {
  std::shared_ptr<GptModel> model;
  std::vector<TokenStream> streams;
  Metadata identity;
  Lines notes;
};

std::string chat_note(const GptParts& model) {
  const ChatFormat format(model);
  const bool replaces = !format.is_known_to_model() && !model.markers.chat_template.empty();
  return fmt::format(
      "Conversations are learnt {}; generate with `chat`",
      format.is_chatml() ? "in ChatML"
      : replaces ? "under 'User:' and 'Assistant:', which replaces the model's chat template"
                 : "under 'User:' and 'Assistant:'");
}

GptStart first_gpt(const datasets::Corpus& train, const Training& training) {
  const TrainOptions& options = training.options;
  const std::shared_ptr settings = as<GptArchitecture>(training.architecture->clone());
  const GptModel* const earlier = training.earlier ? &GptModel::of(*training.earlier) : nullptr;
  const bool is_new = earlier == nullptr && settings->is_from_scratch();
  PublishedDecoder first = [&]() -> PublishedDecoder {
    if (earlier != nullptr) return {*earlier, earlier->parameters.state()};
    if (is_new) return {choose_gpt_tokens(train, *settings, {options.on_download}), {}};
    PublishedModel published(settings->from, {options.on_download});
    return published.blamed([&] { return read_decoder(published); });
  }();

  GptStart start;
  start.streams = token_streams(train, first.parts, stage_progress(options, "tokenising"));
  const Index tokens = input_tokens(start.streams);
  if (tokens == 0) throw Error("training needs text, and there is none");
  GptOptions& network = first.parts.options;
  Index longest_conversation = 0;
  for (const TokenStream& stream : start.streams) {
    if (stream.is_conversation)
      longest_conversation = std::max(longest_conversation, stream.inputs());
  }
  if (longest_conversation > 0 && settings->epochs != 0) {
    start.notes.push_back(chat_note(first.parts));
    first.parts.markers = ChatFormat(first.parts).markers_after_training();
    settings->widen_context(longest_conversation,
                            is_new ? longest_conversation : network.max_positions);
  }
  if (is_new) network = settings->choose_sizes(tokens, first.parts.vocabulary.size());
  // Rotary positions have no weights, so a model of our own can go on with another context.
  if (settings->is_from_scratch() && settings->context && settings->epochs != 0)
    network.max_positions = *settings->context;
  settings->adopt_sizes(network, first.parts.vocabulary.size());
  settings->choose_recipe(tokens, WindowLoader::count_windows(start.streams, *settings->context),
                          earlier != nullptr ? &earlier->architecture() : nullptr);
  settings->settle();
  if (!start.notes.empty() && longest_conversation > *settings->context) {
    start.notes.push_back(
        fmt::format("The longest has {} tokens, so it is learnt in several windows; a greater "
                    "context holds it whole",
                    grouped(longest_conversation)));
  }

  if (!is_new && settings->epochs != 0) {
    const bool adapts = settings->lora > 0;
    check_fits_memory(
        count_gpt_parameters(network), bytes_in_training / (adapts ? 2 : 1),
        adapts ? "fine-tune a smaller one" : "to fine-tune it in half of that, set lora=8");
  }
  const WeightSource weights =
      is_new ? WeightSource(options.seed) : WeightSource(std::move(first.weights));
  start.model = std::make_shared<GptModel>(training.new_config(), settings, first.parts, weights);
  if (!is_new) {
    start.identity[earlier != nullptr ? identity_keys::init : identity_keys::pretrained] =
        checksum_of(start.model->parameters.state());
  }
  return start;
}

// By what a tape keeps of each.
Index tokens_at_once(const GptOptions& sizes) {
  const Index values =
      sizes.layers * (10 * sizes.embedding + 3 * sizes.feed_forward) + 3 * sizes.vocabulary_size;
  return most_activation_bytes / (4 * values);
}

Lines gpt_summary(const GptModel& model, Index tokens, Index validation_tokens) {
  const GptArchitecture& settings = model.architecture();
  Lines lines{fmt::format("Tokens ({}): {} for training, {} for validation; vocabulary of {}",
                          settings.tokens, grouped(tokens), grouped(validation_tokens),
                          grouped(model.vocabulary.size())),
              fmt::format("An example in a batch is a window of up to {}",
                          counted(*settings.context, "token"))};
  if (settings.lora > 0 && settings.epochs != 0) {
    lines.push_back(fmt::format("LoRA of rank {} trains {}, and merges them at the end",
                                settings.lora, counted(model.parameters.count(), "parameter")));
  }
  return lines;
}

}  // namespace

std::shared_ptr<ModelState> fit_gpt(const datasets::Corpus& train,
                                    const datasets::Corpus& validation, const Training& training,
                                    const Run& run) {
  const TrainOptions& options = training.options;
  GptStart start = first_gpt(train, training);
  GptModel& model = *start.model;
  const GptArchitecture& settings = model.architecture();
  const bool trains = settings.epochs != 0, adapts = trains && settings.lora > 0;
  if (adapts) nn::add_lora(model.parameters, {.rank = settings.lora, .alpha = settings.lora_alpha});

  const std::vector<TokenStream> unseen = token_streams(validation, model, interrupt_poll(options));
  TrainingPlan& plan = model.report.plan;
  plan.train.tokens = input_tokens(start.streams);
  plan.validation.tokens = input_tokens(unseen);
  plan.vocabulary_size = model.vocabulary.size();
  plan.metrics = {
      {.key = "perplexity", .name = "perplexity", .is_better_lower = true, .decimals = 2}};
  plan.summary = gpt_summary(model, plan.train.tokens, plan.validation.tokens);
  std::ranges::copy(start.notes, std::back_inserter(plan.summary));
  const auto validate = [&] {
    const double loss =
        stream_losses(model, unseen, true, stage_progress(options, "validating")).all.mean();
    return optim::Metrics{{"loss", loss}, {"perplexity", std::exp(loss)}};
  };
  const bool validates = trains && plan.validation.tokens > 0;
  std::optional<double> loss_before;
  if (validates && !start.identity.empty()) {
    loss_before = validate().at("loss");
    plan.summary.push_back(fmt::format("Before fine-tuning: validation loss {:.4f}", *loss_before));
  }
  if (!begin_training(model, train, validation, options, run, start.identity)) return start.model;

  WindowLoader batches(start.streams, {*settings.context, *settings.batch_size, options.seed,
                                       !model.vocabulary.token_template().prefix.empty()});
  optim::Optimizer optimizer = make_optimizer(model);
  NamedTensors gains_and_biases = model.parameters.all();
  std::erase_if(gains_and_biases, [](const auto& named) { return named.second.rank() > 1; });
  if (!gains_and_biases.empty()) optimizer.add_group(gains_and_biases, {.weight_decay = 0});
  optim::FitOptions fitting = make_fit_options(model, options, batches.size(), run, start.identity);
  if (double& seconds = fitting.checkpoint.every_seconds; !options.run.checkpoint_seconds)
    seconds = std::max(seconds, checkpoint_seconds_per_weight * model.parameters.count());
  if (validates)
    validate_by({.key = "loss", .name = "loss", .is_better_lower = true}, validate, fitting,
                model.report);
  const auto loss = [&](const WindowLoader::Batch& batch) {
    return windows_loss(*model.network, batch, tokens_at_once(model.options),
                        model.restarts_windows());
  };
  record_history(model.report, optim::fit(model.parameters, optimizer, batches, loss, fitting));

  if (adapts) {
    nn::merge_lora(model.parameters);
    model.parameters.unfreeze();
  }
  const optim::History& history = model.report.history;
  if (loss_before && history.epochs[history.best_epoch - 1].validation.at("loss") > *loss_before) {
    model.report.advice =
        "Fine-tuning made the validation loss worse; try a lower lr in `settings`, or more text";
  }
  return start.model;
}

}  // namespace heed::models
