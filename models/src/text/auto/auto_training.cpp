// How `auto` chooses its parts, and trains them.
#include <fmt/ranges.h>
#include <heed/autograd/arithmetic.h>
#include <heed/autograd/math.h>
#include <heed/autograd/shaping.h>
#include <heed/core/creation.h>

#include <chrono>
#include <cmath>

#include "models/src/text/auto/auto.h"
#include "models/src/text/fitting.h"
#include "models/src/text/held_out.h"

namespace heed::models {
namespace {

using datasets::TextDataset;
using detail::counted, detail::grouped;

// A network adds to a linear model only where it has much text for each class, and its share needs
// enough validation rows to be told from noise.
constexpr Index rows_for_a_network = 15'000;
constexpr Index most_network_outputs = 8;
constexpr Index rows_to_fit_a_share = 100;

constexpr Index tokens_encoded_at_once = 4096;
// An encoder knows what rows this few and short cannot teach, and reads them quickly.
constexpr Index longest_texts_for_an_encoder = 600;  // In bytes, on average.
constexpr Index most_rows_an_output_for_an_encoder = 50'000;

std::vector<float> sentence_vectors(const AutoParts& parts,
                                    const std::function<TextInput(Index)>& input_at, Index count,
                                    const TrainOptions& options) {
  std::optional<SentenceEncoder> encoder;
  const nn::Parameters parameters =
      build_weights(parts.encoder_weights,
                    [&](const nn::Scope& scope) { encoder.emplace(scope, parts.encoder); });
  std::vector<float> vectors;
  for (Index next = 0; next < count;) {
    Lines batch;
    for (Index tokens = 0; next < count && tokens < tokens_encoded_at_once; ++next) {
      const TextInput input = input_at(next);
      batch.push_back(spelt_out(input));
      tokens += 2 + std::min(std::ssize(input.tokens), parts.encoder->max_length);
    }
    std::ranges::copy((*encoder)(batch), std::back_inserter(vectors));
    stage_progress(options, "encoding")(next, count);
  }
  return vectors;
}

// [rows, outputs], in f64.
Tensor outputs_from(const TextHead& head, const sparse::Scores& scores) {
  const Index units = shares_one_unit(head) ? 1 : head.outputs();
  return as_outputs(head,
                    cast(reshape(tensor(scores), {std::ssize(scores) / units, units}), DType::f64));
}

// [units]: what `balance` adds to a softmax's logits, to make every class as likely beforehand.
std::vector<float> prior_shift(const TextHead& head, const Tensor& weights) {
  if (!weights.defined() || !head.is_softmax()) return {};
  return as_units(head, unsqueeze(log(weights), 0)).to_vector<float>();
}

// Folds the blend's weights into `parts`, and returns its outputs for `held_out`, the validation
// rows, which are the last that the linear models held out.
sparse::Scores blend_in_network(AutoParts& parts, const sparse::Scores& linear_scores,
                                const TextDataset& held_out, const std::vector<float>& shift,
                                const TrainOptions& options) {
  const TextHead& head = *parts.network->head;
  const Index units = std::ssize(parts.linear.bias);
  std::vector<sparse::Scores> scores(2);
  sparse::Blend blend{{0.5, 0.5}, std::vector<double>(units)};
  if (!held_out.empty()) {
    scores[0].assign(linear_scores.end() - held_out.size() * units, linear_scores.end());
    scores[1] = as_units(head, outputs_for(*parts.network, held_out, options)).to_vector<float>();
    // A network that was trained with `balance` has the shift in it already.
    for (std::size_t i = 0; !shift.empty() && i < scores[1].size(); ++i)
      scores[1][i] -= shift[i % units];
  }
  if (held_out.size() >= rows_to_fit_a_share)
    blend = fit_blend(scores, sparse_targets(head, held_out), first_positions(held_out.size()), 1);
  const auto own = static_cast<float>(blend.weights[0]);
  parts.network_share = static_cast<float>(blend.weights[1]);
  for (float& weight : parts.linear.weights) weight *= own;
  for (Index unit = 0; unit < units; ++unit) {
    parts.linear.bias[unit] = own * parts.linear.bias[unit] +
                              static_cast<float>(blend.intercepts[unit]) -
                              (shift.empty() ? 0 : parts.network_share * shift[unit]);
  }
  parts.network->report.choices.push_back(
      fmt::format("Blended that with the network of epoch {}, which has {:.0f}% of the weight",
                  parts.network->report.history.best_epoch,
                  100 * parts.network_share / std::max(own + parts.network_share, 1e-9F)));
  return blend.apply(scores);
}

Lines linear_choices(const sparse::LinearFit& fit, Index rows, bool is_student) {
  const sparse::FeatureOptions& features = fit.model.vectorizer.state().options;
  Lines kinds{fmt::format("word 1-{}-grams", features.word_order)}, members;
  if (features.characters) kinds.emplace_back("character n-grams");
  if (features.pairs) kinds.emplace_back("word pairs");
  if (features.vector_size > 0) kinds.emplace_back("sentence vectors");
  double total = 0;
  for (const sparse::LinearFit::Member& member : fit.members) total += member.weight;
  for (const sparse::LinearFit::Member& member : fit.members) {
    if (member.weight > 0)
      members.push_back(fmt::format("{:.0f}% {}", 100 * member.weight / total, member.name));
  }
  return {fmt::format("Chose {}: {}", counted(fit.model.vectorizer.columns(), "feature"),
                      detail::listed(kinds)),
          fmt::format("Chose {} with cost={:.2g}, by {}, and refitted that on all {}",
                      members.empty() ? "a constant" : fmt::format("{}", fmt::join(members, " + ")),
                      fit.cost,
                      fit.folds > 1 && !is_student
                          ? fmt::format("{}-fold cross-validation", fit.folds)
                          : counted(std::ssize(fit.held_out_rows), "held-out row"),
                      counted(rows, "row"))};
}

// A `limit` of 0 is none.
Index texts_longer_than(Index limit, datasets::TokenUnit unit, const TextDataset& examples) {
  const datasets::Tokenizer tokenize(unit);
  return std::ranges::count_if(examples.texts, [&](const std::string& text) {
    return limit > 0 && std::ssize(text) > limit && std::ssize(tokenize(text)) > limit;
  });
}

// Empty unless an English encoder is likely to help.
std::string encoder_advice(const TextDataset& examples, Index outputs) {
  Index bytes = 0, foreign = 0;
  for (const std::string& text : examples.texts) {
    bytes += std::ssize(text);
    foreign += std::ranges::count_if(text, [](unsigned char byte) { return byte >= 0x80; });
  }
  if (100 * foreign > bytes || bytes > longest_texts_for_an_encoder * examples.size() ||
      examples.size() > most_rows_an_output_for_an_encoder * outputs)
    return {};
  return "On short English texts, a pretrained encoder usually does better: try `settings` "
         "from=sentence-transformers/all-MiniLM-L6-v2, a download of 91 MB";
}

// Each training starts from nothing, so only the test's rows carry over from an earlier model.
datasets::RowRecord tested_rows_of(const datasets::RowRecord& earlier) {
  datasets::RowRecord record;
  record.add(datasets::RowUse::tested, earlier.rows(datasets::RowUse::tested));
  auto parts = earlier.parts.all();
  std::erase_if(parts, [&](const auto& part) { return !record.use_of(part.second); });
  record.parts.add(parts);
  return record;
}

}  // namespace

// A linear model is fitted to all its rows at once, and cannot add some to what it knows. Dropping
// labels drops their rows.
void AutoArchitecture::check_update(const Training& training, const TextDataset& train) const {
  const Update update = kind_of_update(training.earlier->record(), train);
  if (update == Update::all_old_rows ||
      (update == Update::some_old_rows && training.options.replace_labels))
    return;
  throw Error(
      "auto learns from all its rows at once, so it would forget those of {} that the data lacks; "
      "add the old rows to the data or, {}",
      training.options.init.string(),
      update == Update::some_old_rows ? "to drop them, give `replace_labels`"
                                      : "if they were rewritten, leave out `init`");
}

std::shared_ptr<TextModel> AutoArchitecture::train(const Course& course) const {
  const TrainOptions& options = course.training.options;
  const TextHead& head = *course.head;
  validate(course.validation);
  if (!course.validation.empty()) head.check_validation(course.validation);
  TextDataset examples = head.renumbered(course.train).value_or(course.train);
  const Tensor class_weights = head.loss_weights(examples);
  const std::vector<float> shift = prior_shift(head, class_weights);
  // A teacher passes on whatever it has learnt, so its student can be judged only on rows that the
  // teacher has not seen: the validation rows.
  if (course.stage != Stage::teacher) append_known(head, course.validation, examples);
  const bool is_student = course.stage == Stage::student;
  const Index validation_rows = examples.size() - course.train.size();

  const auto settled = as<AutoArchitecture>(clone());
  settled->network = network.value_or(
      has_network_settings() || !options.vectors.empty() ||
      (from == no_encoder && course.train.size() >= rows_for_a_network &&
       course.validation.size() >= rows_to_fit_a_share && head.outputs() <= most_network_outputs));
  ModelConfig config = course.training.new_config();
  config.record =
      ready(with_rows(tested_rows_of(config.record.get()), course.train, course.validation));
  AutoParts parts{{sparse::Vectorizer({})}, nullptr, {}, nullptr, 0};
  if (from != no_encoder && course.earlier != nullptr) {
    const AutoParts old = static_cast<const AutoArchitecture&>(course.earlier->architecture())
                              .parts_of(*course.earlier);
    parts.encoder = old.encoder;
    parts.encoder_weights = old.encoder_weights;
  } else if (from != no_encoder) {
    auto published = std::make_shared<PublishedBert>(read_bert(from, {options.on_download}));
    parts.encoder_weights = as_sentence_model(*published);
    parts.encoder = published;
  }

  // The network comes first, since it alone has work to save in a checkpoint.
  Metadata identity = settled->identity();
  std::erase_if(identity, [&](const auto& setting) {
    return *settled->network && network_architecture()->settings().contains(setting.first) &&
           setting.first != name_of(&max_length);
  });
  TrainingReport report = course.so_far;
  if (*settled->network) {
    parts.network = trained_by_gradient(*network_architecture(), course, nullptr, identity);
  } else {
    config_text(config, head.json());  // Finds now what would stop the model from being saved.
    identity.merge(head_identity(head, options));
    identity.merge(data_identity(course.train, course.validation));
    course.run.note_identity(run_identity(course.training.task, options, course.run, identity),
                             course.stage);
    report.plan.settings = settled->settings();
    report.plan.metrics = head.metrics();
    report.plan.summary = {fmt::format(
        "Cross-validating linear models of n-grams on {}{}", counted(examples.size(), "row"),
        report.plan.model_labelled > 0
            ? ", with " + counted(report.plan.model_labelled, "model-labelled text")
            : "")};
    if (const Index cut = texts_longer_than(max_length, tokens, examples); cut > 0)
      report.plan.summary.push_back(
          fmt::format("{} cut to max_length={}", counted(cut, "text"), max_length));
    if (course.earlier != nullptr) head.outputs_kept(*course.earlier->head, report.plan);
    if (!report.plan.new_labels.empty())
      report.plan.summary.push_back("New labels: " + detail::quoted_list(report.plan.new_labels));
    if (options.on_start) options.on_start(report.plan);
    settled->adapt(course.train, options);
  }
  const auto start = std::chrono::steady_clock::now();
  const datasets::Vocabulary vocabulary =
      parts.network
          ? parts.network->vocabulary
          : datasets::Vocabulary::build(examples, {.max_size = vocabulary_size, .unit = tokens});
  const auto tokens_at = [&](Index i) {
    return truncated(vocabulary.tokenize(examples.texts[i]), max_length, keep);
  };
  std::vector<float> vectors;
  if (parts.encoder) {
    const auto input_at = [&](Index i) { return TextInput{{}, examples.texts[i], tokens_at(i)}; };
    vectors = sentence_vectors(parts, input_at, examples.size(), options);
  }
  using sparse::HeldOut;
  std::vector uses(course.train.size(), is_student ? HeldOut::never : HeldOut::perhaps);
  uses.resize(examples.size(), parts.network || is_student ? HeldOut::always : HeldOut::perhaps);
  sparse::Targets targets = sparse_targets(head, examples);
  if (class_weights.defined() && !head.is_softmax())
    targets.positive_weights = class_weights.to_vector<float>();
  sparse::LinearFit fit = fit_linear(
      tokens_at, targets,
      {options.seed, vectors, cost, uses, [&](std::string_view stage, Index done, Index total) {
         stage_progress(options, std::string(stage))(done, total);
       }});
  if (!cost) settled->cost = std::round(static_cast<double>(fit.cost) * 1000) / 1000;
  const Lines choices = linear_choices(fit, examples.size(), is_student);
  parts.linear = std::move(fit.model);

  HeldOutFit calibration{course.head, {}, {}};
  if (!fit.held_out_rows.empty())
    calibration = head.calibrated_on(outputs_from(head, fit.held_out_outputs),
                                     select_rows(examples, fit.held_out_rows), false);
  report.mislabelled = calibration.mislabelled;
  if (parts.network) {
    const std::vector<Index> all = first_positions(examples.size());
    const TextDataset held_out = select_rows(examples, std::span(all).last(validation_rows));
    const sparse::Scores blended =
        blend_in_network(parts, fit.held_out_outputs, held_out, shift, options);
    if (held_out.size() >= rows_to_fit_a_share)
      calibration = head.calibrated_on(outputs_from(head, blended), held_out, false);
    parts.network->report.mislabelled = report.mislabelled;
    report = parts.network->report;
  }
  for (std::size_t unit = 0; unit < shift.size(); ++unit) parts.linear.bias[unit] += shift[unit];

  std::shared_ptr<TextModel> model =
      settled->assembled(std::move(parts), config, calibration.head, vocabulary);
  report.choices.insert(report.choices.begin(), choices.begin(), choices.end());
  report.validation = calibration.metrics;
  report.seconds += std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  if (from == no_encoder) report.advice = encoder_advice(examples, head.outputs());
  report.plan.settings = model->config.settings;
  report.plan.vocabulary_size = vocabulary.size();
  report.plan.parameters = model->parameter_count();
  if (course.earlier != nullptr) head.outputs_kept(*course.earlier->head, report.plan);
  model->report = report;
  return model;
}

}  // namespace heed::models
