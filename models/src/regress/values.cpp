#include "models/src/regress/values.h"

#include <heed/autograd/arithmetic.h>
#include <heed/autograd/losses.h>
#include <heed/autograd/math.h>
#include <heed/autograd/reductions.h>
#include <heed/autograd/shaping.h>

#include <cmath>

#include <heed/core/creation.h>
#include "models/src/pipeline/overlap.h"
#include "models/src/pipeline/statistics.h"

namespace heed::models {
namespace {

// Batches hold the values as f32, in which a spread must keep a few digits beside its mean.
constexpr double largest_value = 1e30;
constexpr double least_relative_scale = 1e-5;

// For values with a long upper tail, such as prices: what to add before the logarithm.
std::optional<double> shift_for_logarithm(std::vector<double> values) {
  constexpr std::size_t fewest_values = 20;
  constexpr double tail_over_median = 5;
  const bool has_zeros = std::erase(values, 0.0) > 0;
  std::ranges::sort(values);
  if (values.size() < fewest_values || values[0] < 0 ||
      values[values.size() * 95 / 100] < tail_over_median * values[values.size() / 2])
    return std::nullopt;
  return has_zeros ? values[0] : 0;
}

void check_has_values(const datasets::TextDataset& data) {
  validate(data);
  if (!data.empty() && !data.has_values())
    throw Error("regression needs data with values, not classes; read it with `numeric_labels`");
}

// Of the examples at the positions `rows`.
RegressionEvaluation scores_of_values(const Values& head, const std::vector<double>& answers,
                                      const datasets::TextDataset& data,
                                      const std::vector<Index>& rows) {
  RegressionEvaluation scores;
  scores.examples = std::ssize(rows);
  const double share = 1 / static_cast<double>(rows.size());
  std::vector<double> truth;
  double squares = 0, baseline_squares = 0;
  for (const Index row : rows) {
    const double error =
        scores.predictions.emplace_back(answers[row]) - truth.emplace_back(data.values[row]);
    scores.mae += share * std::abs(error);
    squares += share * error * error;
    baseline_squares += share * std::pow(head.mean_value() - truth.back(), 2);
    scores.loss +=
        share * std::pow(head.standardised(answers[row]) - head.standardised(truth.back()), 2);
  }
  scores.rmse = std::sqrt(squares);
  scores.baseline_rmse = std::sqrt(baseline_squares);
  if (!std::isfinite(squares)) return scores;  // NaNs cannot be sorted.
  scores.pearson = pearson_correlation(scores.predictions, truth);
  scores.spearman = spearman_correlation(scores.predictions, truth);
  return scores;
}

}  // namespace

std::shared_ptr<const TextHead> Values::for_training(const datasets::TextDataset& train,
                                                     const TextHead* earlier, bool may_take_logs) {
  check_has_values(train);
  const std::vector<double>& values = train.values;
  if (is_constant(values))
    throw Error("regression needs different values, but all {} are {}", train.size(), values[0]);
  const double middle = mean_of(values), spread = std::sqrt(covariance_of(values, values));
  const auto [lowest, highest] = std::ranges::minmax(values);
  if (std::max(-lowest, highest) > largest_value || spread < 1 / largest_value ||
      spread < least_relative_scale * std::abs(middle)) {
    throw Error(
        "the values, from {} to {}, are too large or too close together for single precision; "
        "subtract a constant from them, or scale them",
        lowest, highest);
  }
  if (earlier != nullptr) {
    const auto head = std::make_shared<Values>(of(*earlier));
    if (std::optional<Logarithm>& logs = head->logarithm) {
      if (lowest < 0)
        throw Error("the model predicts logarithms, and cannot learn the value {}; train a new one",
                    lowest);
      if (lowest + logs->shift > 0) logs->lowest = std::min(logs->lowest, lowest);
      logs->highest = std::max(logs->highest, highest);
    }
    return head;
  }
  const std::optional<double> shift = may_take_logs ? shift_for_logarithm(values) : std::nullopt;
  if (!shift) return std::make_shared<Values>(middle, spread);
  const auto logs = mapped(values, [&](double value) { return std::log(value + *shift); });
  const auto head = std::make_shared<Values>(mean_of(logs), std::sqrt(covariance_of(logs, logs)));
  head->logarithm = Logarithm{*shift, lowest, highest, middle};
  return head;
}

Json Values::json() const {
  Json config{{"mean", mean}, {"scale", scale}};
  if (logarithm) config["logarithm"] = nlohmann::json(*logarithm);
  return config;
}

std::shared_ptr<Values> Values::from_json(const Json& config) {
  auto head = std::make_shared<Values>(config.at("mean"), config.at("scale"));
  if (!(head->scale > 0)) throw Error("its scale must be above 0");
  if (config.contains("logarithm"))
    head->logarithm = nlohmann::json(config["logarithm"]).get<Logarithm>();
  return head;
}

std::vector<double> Values::values(const Tensor& outputs) const {
  const Tensor linear = outputs * scale + mean;
  if (!logarithm) return linear.to_vector<double>();
  // The exponential would blow up any extrapolation.
  return clamp(exp(linear) - logarithm->shift, 0, logarithm->highest).to_vector<double>();
}

double Values::standardised(double value) const {
  if (logarithm) value = std::log(std::max(value, logarithm->lowest) + logarithm->shift);
  return (value - mean) / scale;
}

NamedTensors Values::published_output(const PublishedBert& published, TrainingPlan& plan) const {
  if (!published.regression || published.labels.size() != 1) return {};
  plan.summary.emplace_back("The model keeps its own output layer");
  return {{output_weight, published.head_weights.at(output_weight) / scale},
          {output_bias, (published.head_weights.at(output_bias) - mean) / scale}};
}

Lines Values::publish_output(PublishedBert& published) const {
  published.labels = {"value"};
  published.regression = true;
  NamedTensors& layer = published.head_weights;
  layer[output_weight] = layer.at(output_weight) * scale;
  layer[output_bias] = layer.at(output_bias) * scale + mean;
  if (!logarithm) return {};
  published.labels = {"log_value"};
  return {
      fmt::format("Its output is a logarithm: the value is exp(output) - {}, clamped from 0 to {}",
                  logarithm->shift, logarithm->highest)};
}

double Values::loss_scale(const datasets::TextDataset& examples) const {
  const auto [lowest, highest] = std::ranges::minmax(examples.values);
  return std::max(1.0, std::pow(std::max(-standardised(lowest), standardised(highest)), 2));
}

optim::BatchResult Values::loss(const Tensor& outputs, const Tensor& truth,
                                const Tensor& /*weights*/) const {
  const Tensor predicted = select(outputs, 1, 0);
  const Tensor errors = tensor<double>(values(predicted.detach())) - cast(truth, DType::f64);
  return {
      mse_loss(
          predicted,
          ((logarithm ? log(maximum(truth, logarithm->lowest) + logarithm->shift) : truth) - mean) /
              scale),
      static_cast<double>(truth.size(0)),
      {{"mae", heed::mean(abs(errors)).item<double>()}}};
}

LinearTargets Values::linear_targets(const datasets::TextDataset& examples) const {
  std::vector<Index> is_high(examples.size());
  std::ranges::transform(examples.values, is_high.begin(),
                         [&](double value) { return standardised(value) > 0; });
  return {LinearLoss::squared,
          [this, &examples](Index i, Index /*output*/) {
            return LinearTargets::Target{standardised(examples.values[i]), 1};
          },
          is_high};
}

std::vector<Metric> Values::metrics() const {
  // Four digits of the spread, or of a typical value.
  const double size = logarithm ? std::exp(mean) : scale;
  const int decimals = std::clamp(3 - static_cast<int>(std::floor(std::log10(size))), 0, 12);
  return {{"pearson", "Pearson"},
          {"spearman", "Spearman"},
          {"mae", "MAE", false, true, decimals},
          {"rmse", "RMSE", false, true, decimals}};
}

void Values::check_validation(const datasets::TextDataset& validation) const {
  check_has_values(validation);
}

optim::Metrics Values::validate(const TextModel& model, const datasets::TextDataset& validation,
                                const EvaluationOptions& options) const {
  return evaluate_regressor(model, validation, options).all.metrics();
}

// exp(z) estimates the geometric mean. A factor that makes the totals agree gives the mean again.
// Unlike Duan's smearing factor, it is not thrown by one cheap item with a high price.
HeldOutFit Values::calibrated_on(const Tensor& outputs, const datasets::TextDataset& examples,
                                 bool /*stays_linear*/) const {
  const auto head = std::make_shared<Values>(*this);
  if (logarithm) {
    const double wanted = mean_of(examples.values) + logarithm->shift;
    const double given = mean_of(values(outputs)) + logarithm->shift;
    if (wanted > 0 && given > 0) head->mean += std::log(wanted / given);
  }
  return {head,
          scores_of_values(*head, head->values(outputs), examples, first_positions(examples.size()))
              .metrics(),
          {}};
}

std::vector<std::vector<double>> Values::labels_for(const Tensor& outputs) const {
  std::vector<std::vector<double>> all;
  for (const double value : values(outputs)) all.push_back({value});
  return all;
}

TestScores<RegressionEvaluation> evaluate_regressor(const TextModel& model,
                                                    const datasets::TextDataset& data,
                                                    const EvaluationOptions& options,
                                                    const datasets::RowRecord* record) {
  check_has_values(data);
  const Values& head = Values::of(*model.head);
  const std::vector<double> answers = model.score_all<double>(
      data, options, [&](const ScoredTexts& scored) { return head.values(scored.outputs); });
  return scores_with_overlap(data, record, [&](const std::vector<Index>& rows) {
    return scores_of_values(head, answers, data, rows);
  });
}

}  // namespace heed::models
