// What release 1.0 stored still opens, and gives the answers that it gave then.
#include <heed/core/detail/files.h>

#include <nlohmann/json.hpp>
#include <set>

#include "tests/frozen/samples.h"

#include "models/src/pipeline/model_state.h"
#include "tests/support/numbers.h"

TEST_CASE("Every model that was saved still gives its answer") {
  for (const models::ModelInfo& model : models::bundled_models())
    CHECK(exists(samples / first_sample(model.name)));
  std::vector<std::filesystem::path> folders;
  for (const char* version : {"model-v1", "model-v2"})
    folders.insert(folders.end(), std::filesystem::directory_iterator(samples / version), {});
  for (const std::filesystem::path& folder : folders) {
    if (folder.filename().string().starts_with("las") && !datasets::can_read_audio()) continue;
    const SampleAnswer answer = SampleModel(folder).answer();
    INFO(folder.string());
    if (!exists(folder / "answer.json"))  // Not through Catch, which would wrap the line.
      fmt::print("{}\n", nlohmann::json({{"text", answer.text}, {"score", answer.score}}).dump());
    REQUIRE(exists(folder / "answer.json"));
    const auto expected = nlohmann::json::parse(detail::read_file(folder / "answer.json"));
    CHECK(answer.text == expected.at("text").get<std::string>());
    CHECK(answer.score == Approx(expected.at("score").get<double>()).margin(1e-4));
  }
}

TEST_CASE("A saved record still knows its rows, and how they were read") {
  const auto model = models::TextClassifier::load(samples / "model-v2/ngram-attention");
  CHECK(model.reading().input_column == "text");
  std::map<datasets::RowUse, int> uses;
  for (const datasets::Fingerprint row :
       fingerprints(datasets::read_texts(samples / "run-v1/texts.csv").train))
    ++uses[model.record().use_of(row).value_or(datasets::RowUse{9})];
  using enum datasets::RowUse;
  CHECK(uses == std::map<datasets::RowUse, int>{{trained, 8}, {validated, 2}, {tested, 2}});
}

TEST_CASE("A saved record still knows parts of its rows") {
  const auto model = models::Model::load(samples / "model-v2/auto-parts");
  CHECK(model.reading().exact_labels);
  CHECK(model.state().config.pinned == std::set<std::string>{"cost"});
  // One row's first line, and another's run of words.
  const datasets::TextDataset parts{
      .texts = {"great film number 2", "well b c d e a b c d e a b c and so on"}};
  for (const auto use : recorded_uses(parts, model.record())) CHECK(use.has_value());
}

TEST_CASE("Runs that were stopped still resume, and end as they would have") {
  for (const char* model : {"cnn", "luong"}) {
    CAPTURE(model);
    const ScratchFolder folder;
    copy(samples / "run-v1" / model, folder.path(), std::filesystem::copy_options::recursive);
    const SampleModel finished(samples / "model-v1" / model);
    Index resumed_after = 0;
    train_sample({.model = model,
                  .settings = finished.settings(),
                  .run = {.folder = folder.path(), .resume = true},
                  .on_resume = [&](Index step) { resumed_after = step; }});
    CHECK(resumed_after > 0);
    CHECK(SampleModel(folder.path()).answer().score ==
          Approx(finished.answer().score).margin(1e-4));
  }
}

TEST_CASE("A model keeps its token rules when it is updated or resumed") {
  const auto rules_after = [](models::TrainOptions options, const std::filesystem::path& run = {}) {
    const ScratchFolder folder;
    if (!run.empty()) copy(run, folder.path(), std::filesystem::copy_options::recursive);
    options.run = {.folder = folder.path(), .resume = true};
    train_sample(options);
    return datasets::Vocabulary::load(folder / "vocabulary.json").rules();
  };
  const models::Settings settings = SampleModel(samples / "model-v1/cnn").settings();
  CHECK(rules_after({"cnn", settings}) == datasets::TokenRules::v2);
  CHECK(rules_after({"cnn", settings}, samples / "run-v1/cnn") == datasets::TokenRules::v1);
  CHECK(rules_after({.model = "cnn", .init = samples / "model-v1/cnn"}) ==
        datasets::TokenRules::v1);
}

TEST_CASE("A run's metrics still have every key that they had") {
  const ScratchFolder folder;
  train_sample({"cnn", SampleModel(samples / "model-v1/cnn").settings(), 0, {folder.path()}});
  const auto keys_in = [](const std::filesystem::path& run) {
    std::set<std::string> keys;
    std::ifstream lines(run / "metrics.jsonl");
    for (std::string line; std::getline(lines, line);) {
      const auto event = nlohmann::json::parse(line).flatten();
      for (const auto& item : event.items())
        keys.insert(event.at("/event").get<std::string>() + item.key());
    }
    return keys;
  };
  const auto then = keys_in(samples / "run-v1/cnn");
  CHECK(then.contains("epoch/train/loss"));
  CHECK(std::ranges::includes(keys_in(folder.path()), then));
}

TEST_CASE("Saved weights and an optimiser's state still open") {
  nn::Parameters parameters;
  const Tensor same = parameters.root().parameter("same", {2}, nn::constant(0));
  const Tensor count = parameters.root().buffer("count", tensor<Index>(0));
  parameters.load(samples / "weights-v1.safetensors");
  CHECK(values(same) == Values{1, 2});
  CHECK(count.item<int>() == 7);

  optim::Adam adam({{"w", same}}, {.lr = 0.1});
  adam.load(samples / "optimizer-v1.safetensors");
  CHECK(adam.steps() == 1);
  CHECK(adam.lr() == 0.05);
  CHECK(difference(adam.snapshot().at("w:exp_avg"), {0.2, 0.4}) < 1e-6);
  CHECK(difference(adam.snapshot().at("w:exp_avg_sq"), {0.004, 0.016}) < 1e-6);
}
