// Probabilities that can be acted on.
#include <nlohmann/json.hpp>

#include "models/src/classify/classes.h"
#include "tests/models/variants.h"

namespace {

// A quarter of the labels are wrong, and each text has a word of its own to be memorised by.
datasets::TextDataset noisy_verdicts(Index rows, std::uint64_t seed) {
  Generator random(seed);
  datasets::TextDataset data{.classes = {"neg", "pos"}};
  for (Index row = 0; row < rows; ++row) {
    data.texts.push_back(
        fmt::format("{} w{}", row % 2 == 0 ? "awful" : "great", random.below(300)));
    data.labels.push_back(random.uniform() < 0.25 ? 1 - row % 2 : row % 2);
  }
  return data;
}

// "rare" comes with "cue" three times in ten, so it is never likelier than not.
datasets::TextDataset rare_tags(Index rows, std::uint64_t seed) {
  Generator random(seed);
  datasets::TextDataset data{.classes = {"common", "rare"}};
  for (Index row = 0; row < rows; ++row) {
    data.texts.push_back(
        fmt::format("{} n{}", row % 2 == 0 ? "cue" : "plain", seed * 10'000 + row));
    data.label_sets.emplace_back(1, 0);
    if (row % 2 == 0 && random.uniform() < 0.3) data.label_sets.back().push_back(1);
  }
  return data;
}

}  // namespace

TEST_CASE("An overfitted classifier is calibrated on its validation rows") {
  const datasets::TextDataset train = noisy_verdicts(200, 1), test = noisy_verdicts(3000, 3);
  const models::TrainOptions options = options_for(variant_of("cnn"));
  CHECK(models::TextClassifier::train(train, {}, options).evaluate(test).calibration_error > 0.15);
  for (const models::TrainOptions& chosen : {options, models::TrainOptions{"auto"}}) {
    CAPTURE(chosen.model);
    const auto model = models::TextClassifier::train(train, noisy_verdicts(600, 2), chosen);
    CHECK(model.evaluate(test).calibration_error < 0.06);
    const ScratchFolder folder;
    model.save(folder.path());
    CHECK(models::TextClassifier::load(folder.path()).predict("great").probability ==
          model.predict("great").probability);
  }
}

TEST_CASE("Widely spread logits are not made surer than they are right") {
  // The first class leads by anything from 1 to 8, but is right seven times in ten regardless.
  Generator random(0);
  models::Classes classes;
  classes.labels = {"a", "b", "c"};
  datasets::TextDataset rows{.texts = std::vector<std::string>(4000), .classes = classes.labels};
  Values leads;
  for (Index row = 0; row < rows.size(); ++row) {
    leads.insert(leads.end(), {1 + 7 * random.uniform(), 0, 0});
    rows.labels.push_back(random.uniform() < 0.7 ? 0 : 1 + random.below(2));
  }
  const Tensor logits = reshape(tensor<double>(leads), {-1, 3});
  const auto error_of = [&](const models::Classes& head) {
    return evaluate_logits(head, logits, rows, 0).calibration_error;
  };
  const auto saved = models::Classes::from_json([&] {
    models::Json config = classes.calibrated_on(logits, rows, false).head->json();
    config["version"] = 2;
    return config;
  }());
  for (int tenths = 1; tenths <= 20; ++tenths) {
    classes.calibration.scale = tenths / 10.0;  // No temperature alone comes near.
    CHECK(error_of(*saved) < error_of(classes) / 2);
  }
}

TEST_CASE("Reliability and coverage follow their definitions") {
  const auto model = models::TextClassifier::train(verdicts(), {}, options_for(variant_of("cnn")));
  const double sure = model.predict("great").probability;
  const auto scores =
      model.evaluate({{"great", "great", "great", "great"}, {1, 1, 1, 0}, {"neg", "pos"}});
  REQUIRE(scores.reliability.size() == 1);
  CHECK(scores.reliability[0].confidence == Approx(sure));
  CHECK(scores.calibration_error == Approx(std::abs(sure - 0.75)));
  for (const models::ConfidenceBin& bin : scores.coverage) {
    CHECK(bin.examples == (sure >= bin.least ? 4 : 0));
    CHECK(bin.accuracy == (sure >= bin.least ? 0.75 : 0));
  }
}

TEST_CASE("Each label of a set gets a threshold from held-out rows, which is saved") {
  const models::TrainOptions options =
      GENERATE(options_for(variant_of("cnn"), {{"epochs", "1"}, {"vocabulary_size", "4"}}),
               models::TrainOptions{"auto"});
  const ScratchFolder folder;
  models::TextClassifier::train(rare_tags(400, 1), rare_tags(400, 2), options).save(folder.path());
  const auto model = models::TextClassifier::load(folder.path());
  CHECK(model.thresholds()[1] < 0.3);
  double with_cue = 0;  // Probabilities hold for texts like the data's.
  for (int i = 0; i < 50; ++i)
    with_cue += model.predict(fmt::format("cue n{}", 30'000 + 7 * i)).probabilities[1] / 50;
  CHECK(with_cue == Approx(0.3).margin(0.12));
  CHECK(model.predict("cue").chosen == std::vector<Index>{0, 1});
  CHECK(model.evaluate({.texts = {"plain"}, .classes = model.labels(), .label_sets = {{0, 1}}})
            .disputed.empty());
  CHECK(model.predict("plain").chosen == std::vector<Index>{0});
  CHECK(nlohmann::json::parse(model.answer({"cue"}, {.min_probability = 0.6})[0].json)["labels"] ==
        nlohmann::json{"common"});
}

TEST_CASE("A classifier abstains below min_probability") {
  const auto model = models::TextClassifier::train(noisy_verdicts(200, 1), {}, {"auto"});
  const double probability = model.predict("great").probability;
  const models::Answer given = model.answer({"great"}, {.min_probability = probability})[0];
  CHECK(given.lines[0][0] == "pos");
  const models::Answer withheld = model.answer({"great"}, {.top = 2, .min_probability = 0.999})[0];
  CHECK(withheld.lines[0][0].empty());
  CHECK(withheld.cells.size() == model.answer_columns({.top = 2}).size());
  const auto json = nlohmann::json::parse(withheld.json);
  CHECK(json["label"].is_null());
  CHECK(json["probability"] == probability);
  for (const double bad : {-0.1, 80.0, std::nan("")})
    CHECK_ERROR(model.answer({"great"}, {.min_probability = bad}), "must be from 0 to 1");
  for (const models::Answer& unread : model.answer({"", "糟糕"}, {.min_probability = 0.01}))
    CHECK(unread.lines[0][0].empty());
}
