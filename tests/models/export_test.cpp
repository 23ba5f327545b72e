// Published classifiers as they are, and writing trained ones in their layout.
#include "tests/cli/workplace.h"
#include "tests/models/tiny_bert.h"
#include "tests/models/variants.h"

namespace {

const std::vector<std::string> texts_to_export{"", "so great", "awful, so so awful and great"};

models::TrainOptions briefly_tuned(const TinyBert& tiny, models::Settings settings = {}) {
  settings.insert({{"from", tiny.path()}, {"epochs", "1"}, {"lr", "0.01"}, {"batch_size", "64"}});
  return {"pretrained", settings};
}

nlohmann::json config_in_folder(const std::filesystem::path& folder) {
  return nlohmann::json::parse(detail::read_file(folder / "config.json"));
}

}  // namespace

TEST_CASE("An exported classifier gives the same answers through the standard head", "[export]") {
  const auto [family, pool, dense, exported_as] =
      GENERATE(table<const char*, const char*, const char*, const char*>(
          {{"bert", "first", "tanh", "bert"},
           {"bert", "mean", "none", "bert"},
           {"bert", "mean", "relu", "distilbert"},
           {"distilbert", "mean", "none", "distilbert"},
           {"distilbert", "first", "tanh", "bert"},
           {"roberta", "mean", "none", "roberta"},
           {"xlm-roberta", "first", "tanh", "xlm-roberta"},
           {"mpnet", "first", "none", "mpnet"}}));
  CAPTURE(family, pool, dense);
  const TinyBert tiny(family);
  const auto tuned = models::TextClassifier::train(
      verdicts(), verdicts(), briefly_tuned(tiny, {{"pool", pool}, {"dense", dense}}));
  tuned.export_to(tiny / "out");
  CHECK(config_in_folder(tiny / "out")["model_type"] == exported_as);
  const auto exported = models::TextClassifier::load(tiny / "out");
  CHECK(exported.labels() == tuned.labels());
  CHECK(exported.settings().at("pool") == pool);
  CHECK(exported.settings().at("dense") == dense);

  // With changes that are too small to count, heed runs the added layers as transformers does.
  NamedTensors weights = load_safetensors(tiny / "out/model.safetensors");
  for (auto& [name, weight] : weights) weight = weight + (name.ends_with("bias") ? 0 : 1e-30);
  save_safetensors(tiny / "out/model.safetensors", weights);
  const auto standard = models::TextClassifier::load(tiny / "out");
  CHECK(standard.settings().at("pool") == "first");
  CHECK(standard.settings().at("dense") != "none");
  for (const models::TextClassifier& model : {exported, standard}) {
    for (const std::string& text : texts_to_export) {
      CHECK(difference(tensor<double>(model.predict(text).probabilities),
                       tuned.predict(text).probabilities) < 1e-5);
    }
  }
}

TEST_CASE("An exported classifier is fine-tuned as the original is", "[export]") {
  const TinyBert tiny("bert");
  const auto first =
      models::TextClassifier::train(verdicts(), {}, briefly_tuned(tiny, {{"pool", "mean"}}));
  first.export_to(tiny / "out");
  const auto second = models::TextClassifier::train(
      verdicts(), {}, briefly_tuned(tiny, {{"from", tiny / "out"}, {"epochs", "5"}}));
  CHECK(second.parameters().count() == first.parameters().count());
  CHECK(second.evaluate(verdicts()).loss < first.evaluate(verdicts()).loss);
  CHECK_ERROR(models::TextClassifier::train(
                  verdicts(), {},
                  {.model = "pretrained", .settings = {{"epochs", "0"}}, .init = tiny / "out"}),
              "name it in from");
}

TEST_CASE("Export folds a regressor's scale and a multi-label calibration into the head",
          "[export]") {
  const TinyBert tiny("bert");
  datasets::TextDataset ratings{.texts = verdicts().texts}, sets = ratings;
  sets.classes = {"bad", "good"};
  for (const Index label : verdicts().labels) {
    ratings.values.push_back(100 + 30 * static_cast<double>(label));
    sets.label_sets.push_back({label});
  }
  const auto regressor = models::TextRegressor::train(ratings, {}, briefly_tuned(tiny));
  regressor.export_to(tiny / "values");
  const auto tagger = models::TextClassifier::train(sets, sets, briefly_tuned(tiny));
  tagger.export_to(tiny / "sets");
  CHECK(config_in_folder(tiny / "sets")["problem_type"] == "multi_label_classification");
  for (const std::string& text : texts_to_export) {
    CHECK(std::abs(models::TextRegressor::load(tiny / "values").predict(text).value -
                   regressor.predict(text).value) < 1e-3);
    CHECK(difference(tensor<double>(
                         models::TextClassifier::load(tiny / "sets").predict(text).probabilities),
                     tagger.predict(text).probabilities) < 1e-5);
  }
}

TEST_CASE("A model that transformers has no class for is refused, and nothing is written",
          "[export]") {
  const TinyBert bert("bert"), mpnet("mpnet");
  const auto exported = [&](const models::TrainOptions& options) {
    models::TextClassifier::train(verdicts(), {}, options).export_to(bert / "new/out");
  };
  CHECK_ERROR(exported(briefly_tuned(bert, {{"pool", "max"}})), "pool=mean or pool=first");
  CHECK_ERROR(exported(briefly_tuned(mpnet, {{"pool", "mean"}})), "train with pool=first");
  CHECK_ERROR(exported({"cnn", {{"epochs", "1"}, {"embedding", "4"}}}), "no model like cnn");
  models::TrainOptions random{"pretrained", models::model_info("pretrained").demo_settings};
  random.settings["epochs"] = "1";
  CHECK_ERROR(exported(random), "from=none");
  CHECK_FALSE(exists(bert / "new"));
}

TEST_CASE("Every command takes a published folder, and export replaces only an export",
          "[export]") {
  const Workplace place;
  const TinyBert tiny("roberta");
  const std::string model = tiny.path();
  const Outcome answer = place.heed("predict --json " + model + " 'so great'");
  CHECK(answer.json().contains("probability"));
  CHECK(place.heed("explain " + model + " 'so great'").code == 0);
  place.write("rows.csv", "text,label\nso great,pos\nawful,neg\n");
  const Outcome scores = place.heed("eval --json " + model + " --test rows.csv");
  CHECK_THAT(scores.err, mentions("'neg' is its 'NEGATIVE'"));
  CHECK(scores.json()["warnings"].empty());
  CHECK(place.heed("compress " + model + " --int8 --out small").code == 0);
  CHECK(place
            .heed("train --data rows.csv --test rows.csv --epochs 1 --out more --set from=" +
                  model + " pretrained")
            .code == 0);

  CHECK(place.heed("export " + model + " --out out").code == 0);
  CHECK(place.heed("predict --json out 'so great'").json()["label"] == answer.json()["label"]);
  place.check_refusal("export more --out out", 1, "--overwrite");
  CHECK(place.heed("export more --out out/ --overwrite").code == 0);
  CHECK(config_in_folder(place / "out")["id2label"]["0"] == "neg");
  place.check_refusal("export more --out more --overwrite", 1, "no part of an exported model");
  place.check_refusal("export more --out data --overwrite", 1, "no part of an exported model");
  place.check_refusal("predict data/typo text", 1, "data/typo is not a model's folder");
  for (const char* command : {"predict data/typo text", "predict data text"})
    place.check_refusal(command, 1, "./data hides its name");
  place.check_refusal("predict nobody/nothing text", 1, "HEED_OFFLINE");
}
