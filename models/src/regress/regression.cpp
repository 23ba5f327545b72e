#include "models/src/regress/regression.h"

#include <heed/core/random.h>
#include <heed/datasets/generated_reviews.h>

#include <cmath>

#include "models/src/published/published_model.h"
#include "models/src/regress/values.h"
#include "models/src/text/pairs.h"
#include "models/src/text/text_task.h"

namespace heed::models {
namespace {

constexpr Index reviews_for_ratings = 25'000;
constexpr Index points_plotted = 1000;
constexpr Index errors_listed = 20;
constexpr std::size_t letters_of_an_error = 800;

// One to four reviews in a row, rated from 1 to 5 by the share of them that is positive.
datasets::TextDataset ratings_from(const datasets::TextDataset& reviews, Generator random) {
  std::vector<Index> order = first_positions(reviews.size());
  random.shuffle(order);
  datasets::TextDataset ratings;
  for (Index count = 1; std::ssize(order) >= count; count = 1 + random.below(4)) {
    std::string& text = ratings.texts.emplace_back();
    double positive = 0;
    for (Index i = 0; i < count; ++i, order.pop_back()) {
      text += (i == 0 ? "" : " ") + reviews.texts[order.back()];
      positive += static_cast<double>(reviews.labels[order.back()]);
    }
    ratings.values.push_back(1 + 4 * positive / static_cast<double>(count));
  }
  return ratings;
}

std::string value_text(const Values& head, double value) {
  return fmt::format("{:.{}f}", value, head.deciding_metric().decimals);
}

std::vector<Section> error_sections(const Values& head, const std::vector<double>& answers,
                                    const datasets::TextDataset& data) {
  const auto [lowest, highest] = std::ranges::minmax(data.values);
  Series points{.name = "examples", .line = false, .dots = true};
  for (Index i = 0; i < data.size(); i += 1 + data.size() / points_plotted)
    points.points.emplace_back(data.values[i], answers[i]);
  const Series exact{"exact", {{lowest, lowest}, {highest, highest}}};

  std::vector<Index> worst = first_positions(data.size());
  std::ranges::stable_sort(worst, {},
                           [&](Index i) { return -std::abs(answers[i] - data.values[i]); });
  worst.resize(std::min(data.size(), errors_listed));
  Table table{{{"text", "value", "predicted"}}};
  for (const Index i : worst) {
    table.rows.push_back({shown_input(data, i, letters_of_an_error),
                          fmt::format("{}", data.values[i]), value_text(head, answers[i])});
  }
  return {{"Predictions against the true values",
           std::vector<Chart>{{"predicted", "true value", {points, exact}}}},
          {"The largest errors", table}};
}

// Surveys write such as 99 or -9 for "no answer", far from the scale. `values` are in rising order.
void warn_of_missing_codes(Job& job, std::vector<double> values) {
  const auto is_code = [](double value) {
    return std::set<double>{-999, -99, -98, -9, 97, 98, 99, 997, 998, 999, 9999}.contains(value);
  };
  const double lowest = values.front(), highest = values.back();
  std::erase_if(values, is_code);
  if (values.empty() || values.front() == values.back()) return;
  const double range = values.back() - values.front();
  if (lowest >= values.front() - range && highest <= values.back() + range) return;
  job.warn(
      "{} counts as a value, though most are from {} to {}; if it means no answer, empty those "
      "cells",
      highest > values.back() + range ? highest : lowest, values.front(), values.back());
}

struct Regression final : TextTask {
  Regression() : TextTask("regress", regression_task, {}) {}

  std::shared_ptr<const TextHead> new_head(const Data& train, const TextHead* earlier,
                                           const TrainOptions& given, const Run&) const override {
    // Without training, a published model keeps its own values.
    const auto epochs = given.settings.find("epochs");
    return Values::for_training(train, earlier,
                                epochs == given.settings.end() || epochs->second != "0");
  }

  std::shared_ptr<const TextHead> stored_head(const Json& config) const override {
    return Values::from_json(config);
  }

  std::shared_ptr<ModelState> adopt(PublishedModel& model) const override {
    if (!model.classifies_texts() || model.problem_type() != "regression") return nullptr;
    const PublishedBert published = read_encoder(model);
    if (published.labels.size() != 1)
      throw Error("it gives {} numbers a text, where heed needs one", published.labels.size());
    return published_text_model(id, model, published, std::make_shared<Values>(0, 1));
  }

  datasets::TextSplits take(const datasets::Examples& examples,
                            const std::string& name) const override {
    return as_texts(examples, name, datasets::TextTargets::values);
  }

  datasets::TextReadOptions read_options(const DataOptions&, const TextHead*, bool) const override {
    return {.numeric_labels = true};
  }

  std::pair<datasets::TextSplits, std::string> demo_data(Job& job) const override {
    if (!job.data.pair_column.empty()) return demo_pairs(job, true);
    job.data.data = "generated ratings";
    const datasets::TextSplits reviews = datasets::generate_reviews(reviews_for_ratings, job.seed);
    const Generator random(job.seed);
    return {{.train = ratings_from(reviews.train, random.fork("train")),
             .test = ratings_from(reviews.test, random.fork("test"))},
            "generated-ratings"};
  }

  Lines describe(Job& job, const datasets::TextSplits& data) const override {
    if (job.lacks_test(data))
      throw Error(
          "there are too few different texts to hold any out for the test; give a `test` file");
    std::vector<double> values = data.train.values;
    std::ranges::sort(values);
    Lines lines{fmt::format("Values in training: from {} to {}, median {}", values.front(),
                            values.back(), values[values.size() / 2])};
    job.note_lines(lines);
    warn_of_missing_codes(job, values);
    job.warn_if_few(data.train.size());
    std::ranges::move(describe_pairs(job, data), std::back_inserter(lines));
    return lines;
  }

  TestResult test(Job& job, const Model& model, const Data& data,
                  const AnswerOptions&) const override {
    const Values& head = Values::of(*TextModel::of(model).head);
    const TestScores<RegressionEvaluation> scores = TextRegressor(model).test(
        data, {.on_progress = job.progress("testing", "texts"), .across_ranks = true});
    TestResult result = test_result("RMSE", scores, [&](const RegressionEvaluation& some) {
      return fmt::format("{} on {}; always the mean {}; MAE {}; Pearson {:.4f}, Spearman {:.4f}",
                         value_text(head, some.rmse), counted(some.examples, "example"),
                         value_text(head, some.baseline_rmse), value_text(head, some.mae),
                         some.pearson, some.spearman);
    });
    const RegressionEvaluation& all = scores.all;
    constexpr Index telling_examples = 30;
    if (all.examples >= telling_examples && all.rmse >= all.baseline_rmse)
      job.warn("the model's RMSE is no better than that of always predicting the mean");
    result.json["baseline_rmse"] = all.baseline_rmse;
    result.figures = {
        {value_text(head, all.rmse), "test RMSE, of " + counted(all.examples, "example")},
        {value_text(head, all.baseline_rmse), "always the mean"},
        {value_text(head, all.mae), "MAE"},
        {fmt::format("{:.4f}", all.pearson), "Pearson"},
        {fmt::format("{:.4f}", all.spearman), "Spearman"}};
    if (head.logarithm)
      result.notes.emplace_back("The values are skewed, so the model learnt their logarithms");
    result.report = error_sections(head, all.predictions, data);
    return result;
  }

  std::vector<Answer> answers(const TextHead& head, const ScoredTexts& scored,
                              const AnswerOptions&) const override {
    std::vector<Answer> all;
    for (const double value : Values::of(head).values(scored.outputs))
      all.push_back({dumped({{"value", value}}), {{value_text(Values::of(head), value)}}, {value}});
    return all;
  }

  Lines answer_columns(const Model&, const AnswerOptions&) const override { return {"value"}; }

  Verdict verdict(const TextHead& head, const Tensor& outputs) const override {
    return {0, value_text(Values::of(head), Values::of(head).values(outputs)[0]),
            Values::of(head).logarithm ? "a higher logarithm of the value" : "a higher value"};
  }
};

}  // namespace

const Task& regression() {
  static const Regression task;
  return task;
}

}  // namespace heed::models
