// Unlabelled texts, and adversarial word vectors.
#include "models/src/text/objective.h"
#include "tests/models/internals.h"
#include "tests/models/variants.h"

TEST_CASE("A student learns words that only unlabelled texts have, and resumes in either stage") {
  auto options = options_for(variant_of("ngram-attention"), {{"epochs", "4"}});
  for (int i = 0; i < 10; ++i) {
    options.unlabelled.push_back(fmt::format("great and superb {}", i));
    options.unlabelled.push_back(fmt::format("awful and dreary {}", i));
  }
  options.unlabelled.insert(options.unlabelled.end(), {"so great", "held out"});
  datasets::TextDataset validation{{"held out"}, {1}, {"neg", "pos"}};
  for (int i = 0; i < 30; ++i) {  // Enough to show that the teacher may be sure.
    validation.texts.push_back(
        fmt::format("{} but quite long {}", i % 2 == 0 ? "awful" : "great", i));
    validation.labels.push_back(i % 2);
  }
  const auto whole = models::TextClassifier::train(verdicts(), validation, options);
  CHECK(whole.training_report().plan.model_labelled == 20);
  CHECK(whole.predict("superb").label == "pos");
  CHECK(whole.predict("dreary").label == "neg");

  const ScratchFolder folder;
  options.run = {.folder = folder.path(), .resume = true};
  for (const Index labelled : {0, 20}) {
    auto broken = options;
    bool is_due = false;
    broken.on_start = [&](const models::TrainingPlan& plan) {
      is_due = plan.model_labelled == labelled;
    };
    broken.should_interrupt = [&] { return is_due; };
    CHECK_THROWS_AS(models::TextClassifier::train(verdicts(), validation, broken),
                    optim::Interrupted);
    CHECK(models::has_checkpoint(folder.path()));
  }
  const auto resumed = models::TextClassifier::train(verdicts(), validation, options);
  CHECK(resumed.predict("superb").probabilities == whole.predict("superb").probabilities);
  CHECK(resumed.training_report().tokens == whole.training_report().tokens);

  auto plain = options;
  plain.unlabelled.clear();
  CHECK_ERROR(models::TextClassifier::train(verdicts(), validation, plain),
              "a run with `unlabelled`");
  plain.run = {.folder = folder.path(), .overwrite = true};
  models::TextClassifier::train(verdicts(), validation, plain);
  CHECK_ERROR(models::TextClassifier::train(verdicts(), validation, options),
              "a run without `unlabelled`");

  options.unlabelled = {"so great"};
  CHECK_ERROR(models::TextClassifier::train(verdicts(), {}, options), "also among the labelled");
}

TEST_CASE("Adversarial training moves each text's vectors uphill, by its share of their length") {
  // Class 1 gains from the first feature.
  struct FirstFeature : models::TextNetwork {
    Sequences embed(const Sequences& tokens) const override {
      return tokens.with_values(embedding(tokens.values(), table));
    }
    models::ClassScores classify(const datasets::Documents& words,
                                 models::Attention) const override {
      seen = words.sentences.values().detach();
      return {pad(slice(sum(words.joined()), 1, 0, 1), 1, 1, 0)};
    }

    Tensor table = tensor<float>({{3, 0}, {0, 4}, {0, 10}}).with_grad();
    mutable Tensor seen;
  };
  models::TextModel model(
      {models::text_task},
      architecture_with<models::TextArchitecture>("cnn", options_for(variant_of("cnn")).settings),
      head_of_classes(2), four_words(), std::uint64_t{0});
  model.network = std::make_unique<FirstFeature>();
  const auto& network = static_cast<const FirstFeature&>(*model.network);
  const datasets::Documents texts = datasets::documents({{{0, 1}}, {}, {{2}}});
  Tape tape;
  const optim::BatchResult result =
      models::Objective{.model = model, .side_input = {}, .adversarial = 0.5}(
          {texts.joined(), tensor<Index>({1, 0, 0}), texts});
  const double step = 2.5 / std::sqrt(2);
  CHECK(difference(network.seen, {3 - step, 0, -step, 4, 5, 10}) < 1e-6);
  CHECK(result.metrics.at("accuracy") == 1);
  tape.backward(result.loss);
  CHECK(network.table.grad()[2][0].item<double>() == Approx(1 / (1 + std::exp(-5)) / 3));
}
