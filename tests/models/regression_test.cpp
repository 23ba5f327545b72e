// Regression on texts, with every text architecture.
#include "tests/models/tiny_bert.h"
#include "tests/models/variants.h"

namespace {

// "awful" is worth 1,000, and "great" 1,400.
datasets::TextDataset priced_verdicts() {
  const datasets::TextDataset classes = verdicts();
  datasets::TextDataset data{classes.texts};
  for (const Index label : classes.labels) data.values.push_back(label == 0 ? 1000 : 1400);
  return data;
}

models::TextRegressor small_regressor(const models::TrainOptions& options) {
  return models::TextRegressor::train(priced_verdicts(), priced_verdicts(), options);
}

}  // namespace

TEST_CASE("Every text architecture learns values, and saves, explains and compresses them") {
  const datasets::TextDataset data = priced_verdicts();
  for (const models::ModelInfo& info : models::bundled_models()) {
    CAPTURE(info.name);
    CHECK(std::ranges::count(info.tasks, "regress") == (info.task == models::text_task ? 1 : 0));
    if (info.task != models::text_task) continue;
    const bool is_linear = info.name == "auto";
    const auto model =
        small_regressor(is_linear ? models::TrainOptions{"auto"}
                                  : options_for(variant_of(info.name), {{"epochs", "20"}}));
    CHECK(model.training_report().chosen_by == (is_linear ? "" : "rmse"));
    const models::RegressionEvaluation scores = model.evaluate(data);
    CHECK(scores.baseline_rmse == Approx(200));
    CHECK(scores.rmse < 60);

    const ScratchFolder folder;
    model.save(folder.path());
    CHECK(models::saved_model(folder.path()).task == models::regression_task);
    const double value = model.predict("so great").value;
    CHECK(models::TextRegressor::load(folder.path()).predict("so great").value == value);
    CHECK(model.predict_all({"awful film", "so great"})[1].value == value);
    CHECK_THROWS_WITH(models::TextClassifier::load(folder.path()), mentions("text-regression"));

    CHECK(model.explain("so great").tokens[1].saliency ==
          Approx(value - model.predict("so").value).margin(1e-3));
    CHECK(model.quantized().predict("so great").value == Approx(value).margin(20));
    const auto pruned = model.pruned(0.34, data, data);
    if (is_linear) {
      CHECK(pruned.parameters().at("linear.weight").numel() <
            model.parameters().at("linear.weight").numel());
    } else {
      CHECK(pruned.settings() != model.settings());
    }
    CHECK(pruned.evaluate(data).rmse < 100);
  }
}

TEST_CASE("A regressor's metrics follow their definitions, with ties") {
  const auto model = small_regressor(options_for(variant_of("cnn")));
  const double low = model.predict("awful").value, high = model.predict("great").value;
  REQUIRE(low < high);
  const auto scores =
      model.evaluate({.texts = {"awful", "awful", "great", "great"}, .values = {0, 1, 1, 10}});
  CHECK(scores.predictions == std::vector{low, low, high, high});
  CHECK(scores.mae == Approx((2 * low + 2 * high - 12) / 4));
  CHECK(scores.rmse == Approx(std::hypot(std::hypot(low, low - 1), high - 1, high - 10) / 2));
  CHECK(scores.pearson == Approx(5 / std::sqrt(66)));
  CHECK(scores.spearman == Approx(std::sqrt(0.5)));  // The true ranks are 1, 2.5, 2.5 and 4.
  CHECK(model.evaluate({.texts = {"awful", "great"}, .values = {3, 3}}).pearson == 0);
}

TEST_CASE("A regressor resumes to the same bytes, and never as a classifier") {
  const ScratchFolder folder;
  models::TrainOptions options = options_for(variant_of("ngram-attention"));
  const double whole = small_regressor(options).predict("so great").value;
  options.run.folder = folder.path();
  Index steps = 0;
  options.on_step = [&](const optim::StepReport&) { ++steps; };
  options.should_interrupt = [&] { return steps == 7; };
  CHECK_THROWS_AS(small_regressor(options), optim::Interrupted);
  options.should_interrupt = {};
  options.run.resume = true;
  CHECK_THROWS(models::TextClassifier::train(verdicts(), verdicts(), options));
  CHECK(small_regressor(options).predict("so great").value == whole);
  CHECK(steps == 50);
}

TEST_CASE("A regressor goes on from another, and learns from unlabelled texts") {
  const ScratchFolder folder;
  models::TrainOptions options = options_for(variant_of("cnn"));
  small_regressor(options).save(folder.path());
  options.init = folder.path();
  options.unlabelled = {"great great", "awful awful"};
  const datasets::TextDataset more{.texts = {"superb", "dreadful"}, .values = {1500, 900}};
  const auto updated = models::TextRegressor::train(more, {}, options);
  CHECK(updated.training_report().plan.model_labelled == 2);
  CHECK(updated.predict("superb").value > 1300);
  CHECK(updated.predict("so awful").value < 1150);
  CHECK_THROWS_WITH(models::TextClassifier::train(verdicts(), {}, options),
                    mentions("is for text-regression"));
}

TEST_CASE("A published regression head gives its own values") {
  TinyBert bert(false);
  const double expected = bert.logits({3, 1, 5, 4}).to_vector<double>()[0];
  for (const char* part : {"classifier.weight", "classifier.bias"})
    bert.weights[part] = slice(bert.weights[part], 0, 0, 1);
  bert.config["id2label"] = {{"0", "LABEL_0"}};
  bert.save();
  const auto model = small_regressor({"pretrained", {{"from", bert.path()}, {"epochs", "0"}}});
  CHECK(model.predict("so great").value == Approx(expected).margin(1e-3));
}

TEST_CASE("Skewed values are learnt as logarithms, and predicted as means") {
  datasets::TextDataset prices;
  for (int i = 0; i < 360; ++i) {
    const int kind = i % 3, is_used = i / 3 % 2;
    prices.texts.push_back(fmt::format("{} {} item{}", is_used != 0 ? "used" : "new",
                                       std::array{"pen", "chair", "car"}[kind], i / 12));
    prices.values.push_back(std::pow(30, kind) * (is_used != 0 ? 1 : 4) * (i / 6 % 2 != 0 ? 1 : 3));
  }
  const ScratchFolder folder;
  models::TextRegressor::train(prices, {}, {"auto"}).save(folder.path());
  const auto model = models::TextRegressor::load(folder.path());
  CHECK(model.predict("used pen item3").value == Approx(2).epsilon(0.25));
  CHECK(model.predict("new car item3").value == Approx(7200).epsilon(0.25));

  CHECK(model.predict("new car").value <= 10'800);

  // Neither a free item among the validation rows nor a dear pen throws it.
  prices.values[0] = 9000;
  const auto other =
      models::TextRegressor::train(prices, {.texts = {"used pen"}, .values = {0}}, {"auto"});
  CHECK(other.predict("used chair item3").value == Approx(60).epsilon(0.3));

  prices.values[0] = -1;
  CHECK_THROWS_WITH(models::TextRegressor::train(prices, {}, {.init = folder.path()}),
                    mentions("predicts logarithms"));
}

TEST_CASE("Regression refuses data that it cannot learn") {
  const auto train = [](const datasets::TextDataset& data) {
    models::TextRegressor::train(data, {}, options_for(variant_of("cnn")));
  };
  CHECK_THROWS_WITH(train(verdicts()), mentions("needs data with values"));
  CHECK_THROWS_WITH(train({.texts = {"a", "b"}, .values = {2, 2}}), mentions("all 2 are 2"));
  CHECK_THROWS_WITH(train({.texts = {"a", "b"}, .values = {1e9, 1e9 + 1}}), mentions("subtract"));
  CHECK_THROWS_WITH(models::TextClassifier::train(priced_verdicts(), {}), mentions("has values"));
  CHECK_THROWS_WITH(models::TextRegressor::train(priced_verdicts(), {}, {.balance = true}),
                    mentions("`balance` does not apply"));
}
