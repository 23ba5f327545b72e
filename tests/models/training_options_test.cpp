// What TextClassifier::train offers beyond a plain run.
#include <heed/core/detail/files.h>

#include "core/kernels/machine_limits.h"
#include "tests/support/numbers.h"

namespace {

using Names = std::vector<std::string>;

models::TrainOptions quick(const models::Settings& more = {}) {
  models::TrainOptions options{.settings = more};
  options.settings.insert({{"embedding", "8"},
                           {"hidden", "8"},
                           {"layers", "1"},
                           {"lr", "0.02"},
                           {"epochs", "6"},
                           {"dropout", "0"},
                           {"word_dropout", "0"}});
  return options;
}

// Each class's one text, that many times.
datasets::TextDataset repeated(const std::vector<std::tuple<std::string, std::string, int>>& rows) {
  datasets::TextDataset data;
  for (const auto& [text, label, count] : rows) {
    if (std::ranges::count(data.classes, label) == 0) data.classes.push_back(label);
    data.texts.insert(data.texts.end(), count, text);
    data.labels.insert(data.labels.end(), count,
                       std::ranges::find(data.classes, label) - data.classes.begin());
  }
  return data;
}

const datasets::TextDataset animals =
    repeated({{"tiny red", "ant", 30}, {"buzz honey", "bee", 30}, {"purr fur", "cat", 30}});

}  // namespace

TEST_CASE("Evaluation counts precision, recall, F1, confusion and mistakes") {
  const auto classifier = models::TextClassifier::train(animals, {}, quick());
  const auto data = repeated({{"purr fur", "cat", 3},
                              {"buzz honey", "cat", 1},
                              {"buzz honey", "bee", 2},
                              {"buzz purr", "dog", 1}});
  const auto without_dog = classifier.evaluate(
      repeated({{"purr fur", "cat", 3}, {"buzz honey", "cat", 1}, {"buzz honey", "bee", 2}}));
  const auto& [ant, bee, cat] =
      std::tie(without_dog.classes.at(0), without_dog.classes.at(1), without_dog.classes.at(2));
  CHECK(Values{ant.f1, bee.precision, bee.recall, bee.f1, cat.precision, cat.recall, cat.f1} ==
        Values{0, 2. / 3, 1, 0.8, 1, 0.75, 6. / 7});
  CHECK(without_dog.macro_f1 == Approx((0.8 + 6. / 7) / 2));
  CHECK(without_dog.micro_f1 == Approx(5. / 6));
  Ids cells;
  for (const auto& cell : without_dog.confusion)
    cells.insert(cells.end(), {cell.actual, cell.predicted, cell.count});
  CHECK(cells == Ids{1, 1, 2, 2, 1, 1, 2, 2, 3});
  const auto honey = classifier.predict("buzz honey");
  CHECK(without_dog.loss ==
        Approx(-(3 * std::log(classifier.predict("purr fur").probability) +
                 std::log(honey.probabilities[2]) + 2 * std::log(honey.probability)) /
               6)
            .epsilon(1e-4));

  const auto all = classifier.evaluate(data);
  CHECK(all.classes.at(3).label == "dog");
  REQUIRE(all.mistakes.size() == 2);
  CHECK(all.mistakes[0].confidence >= all.mistakes[1].confidence);
  CHECK(all.mistakes[0].example + all.mistakes[1].example == 3 + 6);
  CHECK(classifier.evaluate(data, {.mistakes = 1}).mistakes.at(0).example ==
        all.mistakes[0].example);
  CHECK(models::Prediction{"", 0, {0.2, 0.5, 0.2, 0.1}, {}, 0}.top(3) == Ids{1, 0, 2});
  CHECK(honey.top(9).size() == 3);
}

TEST_CASE("Balancing moves a doubtful text to the rare class") {
  // Of the texts "maybe", a third are rare; weighted, five sixths are.
  const auto uneven =
      repeated({{"sure", "many", 160}, {"maybe", "many", 40}, {"maybe", "few", 20}});
  auto options = quick();
  CHECK(models::TextClassifier::train(uneven, {}, options).predict("maybe").probabilities[1] ==
        Approx(1. / 3).margin(0.1));
  options.balance = true;
  const auto balanced = models::TextClassifier::train(uneven, uneven, options);
  CHECK(balanced.predict("maybe").label == "few");
  CHECK(balanced.training_report().chosen_by == "macro_f1");
  const ScratchFolder folder;
  balanced.save(folder.path());
  CHECK(models::TextClassifier::train(uneven, uneven, {.init = folder.path()})
            .predict("maybe")
            .label == "few");
}

TEST_CASE("Clipping does not undo balancing") {
  // Most batches have no rare row. Of the texts "maybe", a tenth are rare; balanced, five sixths.
  const auto uneven =
      repeated({{"sure", "many", 400}, {"maybe", "many", 90}, {"maybe", "few", 10}});
  auto options = quick({{"batch_size", "4"}, {"clip", "0.3"}});
  options.balance = true;
  CHECK(models::TextClassifier::train(uneven, {}, options).predict("maybe").label == "few");
}

TEST_CASE("A multi-label model gives any number of labels") {
  datasets::TextDataset posts{.classes = {"baking", "unused", "tools"}};
  for (int i = 0; i < 30; ++i) {
    posts.texts.insert(posts.texts.end(), {"oven", "hammer", "oven hammer", "hello"});
    posts.label_sets.insert(posts.label_sets.end(), {{0}, {2}, {0, 2}, {}});
  }
  datasets::TextDataset numbered = posts;
  for (Index i = 0; i < numbered.size(); ++i) numbered.texts[i] += fmt::format(" {}", i);
  const auto held_out = hold_out(numbered, 0.2, 0);
  CHECK(Ids{held_out.size(), class_counts(held_out)[0]} == Ids{24, 12});
  for (const bool balance : {false, true}) {
    const ScratchFolder folder;
    auto options = quick({{"epochs", "12"}});
    options.balance = balance;
    models::TextClassifier::train(posts, posts, options).save(folder.path());
    const auto classifier = models::TextClassifier::load(folder.path());
    CHECK(classifier.labels() == Names{"baking", "tools"});
    CHECK(classifier.predict("oven hammer").chosen == Ids{0, 1});
    CHECK(classifier.predict("hello").chosen.empty());
    const auto scores = classifier.evaluate({.texts = {"oven hammer", "oven"},
                                             .classes = {"tools", "baking"},
                                             .label_sets = {{0}, {1}}});
    CHECK(Values{scores.accuracy, scores.micro_f1, scores.classes[0].precision} ==
          Values{0.5, 0.8, 0.5});
  }
  CHECK_ERROR(models::TextClassifier::train(animals, {}, quick()).evaluate(posts),
              "one label a text");
  posts.label_sets[0] = {2, 0};
  CHECK_ERROR(validate(posts), "rising order");
}

TEST_CASE("Word vectors set the width and the first rows, and can stay frozen") {
  const ScratchFolder folder;
  auto options = quick();
  options.vectors = folder.write("glove.txt", "purr 0.5 -1.25 2\nRed 1 2 3\nabsent 0 0 0\n");
  CHECK_ERROR(models::TextClassifier::train(animals, {}, options), "embedding is 8, but");
  options.settings.erase("embedding");
  for (const bool freeze : {true, false}) {
    options.freeze = freeze;
    const auto classifier = models::TextClassifier::train(animals, {}, options);
    const Tensor row =
        classifier.parameters().at("embed.weight")[classifier.vocabulary().id("purr")];
    CHECK((values(row) == Values{0.5, -1.25, 2}) == freeze);
    const models::VectorCoverage coverage = classifier.training_report().plan.vectors.value();
    CHECK(Ids{coverage.words_in_file, coverage.width, coverage.words_found} == Ids{3, 3, 2});
    CHECK(coverage.token_share == Approx(1. / 3));
  }
  options.vectors = folder.write("other.txt", "absent 0 0 0\n");
  CHECK_ERROR(models::TextClassifier::train(animals, {}, options), "a vector for none");
  CHECK_ERROR(models::check_training({.freeze = true}), "give `vectors` or `init`");
}

TEST_CASE("Going on from a model keeps its ids and weights, and adds the new") {
  const ScratchFolder folder;
  const auto earlier = models::TextClassifier::train(animals, {}, quick());
  earlier.save(folder.path());
  const auto more = repeated({{"bark bark woof", "dog", 20},
                              {"fur fur fur", "cat", 40},
                              {"tiny", "ant", 10},
                              {"buzz", "bee", 10}});
  models::TrainOptions options{.settings = {{"lr", "1e-30"}, {"epochs", "1"}},
                               .init = folder.path()};
  const auto later = models::TextClassifier::train(more, {}, options);
  CHECK(later.labels() == Names{"ant", "bee", "cat", "dog"});
  CHECK(later.vocabulary().encode("tiny fur bark") ==
        Ids{earlier.vocabulary().id("tiny"), earlier.vocabulary().id("fur"), 8});
  CHECK(later.training_report().plan.new_tokens == 2);
  CHECK(later.training_report().plan.new_labels == Names{"dog"});
  for (const auto& [name, old] : earlier.parameters().state())
    CHECK(values(slice(later.parameters().at(name), 0, 0, old.size(0))) == values(old));

  options.settings = {{"epochs", "6"}};
  CHECK(models::TextClassifier::train(more, {}, options).predict("bark woof").label == "dog");
  options.settings = {{"hidden", "9"}};
  CHECK_ERROR(models::check_training(options), "hidden must stay 8");
  options.run.folder = folder / ".";
  CHECK_ERROR(models::check_training(options), "`folder` cannot be `init`'s");
}

TEST_CASE("Replacing the labels keeps the weights of those that stay") {
  for (const char* model : {"cnn", "structured-attention"}) {
    CAPTURE(model);
    const ScratchFolder folder;
    const auto earlier = models::TextClassifier::train(
        animals, {}, {.model = model, .settings = {{"embedding", "4"}, {"epochs", "1"}}});
    earlier.save(folder.path());
    const auto later =
        models::TextClassifier::train(repeated({{"fur", "cat", 2}, {"buzz", "bee", 2}}), {},
                                      {.model = model,
                                       .settings = {{"lr", "1e-30"}, {"epochs", "1"}},
                                       .init = folder.path(),
                                       .replace_labels = true});
    CHECK(later.labels() == Names{"bee", "cat"});
    const Values before = earlier.predict("fur").probabilities;
    CHECK(later.predict("fur").probabilities[0] == Approx(before[1] / (before[1] + before[2])));
  }
}

TEST_CASE("On a grown file, the n-gram regression is the one that a new model gets") {
  const auto old_rows = datasets::generate_reviews(200, 1).train;
  auto grown = datasets::generate_reviews(40, 2).train;
  grown.texts.insert(grown.texts.end(), old_rows.texts.begin(), old_rows.texts.end());
  grown.labels.insert(grown.labels.end(), old_rows.labels.begin(), old_rows.labels.end());
  models::TrainOptions options{.model = "ngram-attention",
                               .settings = {{"embedding", "4"}, {"hidden", "2"}, {"epochs", "1"}}};
  const ScratchFolder folder;
  models::TextClassifier::train(old_rows, {}, options).save(folder.path());
  const auto afresh = models::TextClassifier::train(grown, {}, options);
  options.init = folder.path();
  const auto updated = models::TextClassifier::train(grown, {}, options);
  // The words have other ids, so the n-grams come in another order.
  const auto sorted = [](const models::TextClassifier& model, const char* name) {
    Values all = values(model.parameters().at(name));
    std::ranges::sort(all);
    return all;
  };
  for (const char* name : {"ngrams.ratios", "ngrams.weight"})
    CHECK(difference(tensor(sorted(updated, name)), sorted(afresh, name)) < 1e-4);
}

TEST_CASE("The plan says what will be trained, and adapts to the data") {
  const auto plan_for = [](const datasets::TextDataset& train, const models::Settings& settings) {
    auto options = quick(settings);
    options.settings["epochs"] = "auto";
    options.on_start = [](const models::TrainingPlan& plan) { throw plan; };
    try {
      models::TextClassifier::train(train, repeated({{"red zebra", train.classes[0], 1}}), options);
    } catch (const models::TrainingPlan& plan) {
      return plan;
    }
    return models::TrainingPlan();
  };
  const auto small =
      plan_for(repeated({{"a b c d e", "x", 1}, {"red", "y", 999}}), {{"max_length", "4"}});
  CHECK(Ids{small.train.tokens, small.train.median_length, small.train.longest,
            small.train.too_long} == Ids{1004, 1, 5, 1});
  CHECK(Ids{small.validation.tokens, small.validation.unknown_tokens} == Ids{2, 1});
  CHECK(std::stoi(small.settings.at("epochs")) >= 10);
  CHECK(plan_for(repeated({{"a", "x", 1}, {"b", "y", 300'000}}), {}).settings.at("epochs") == "1");
  CHECK(plan_for(animals, {{"tokens", "characters"}}).train.longest == 10);
}

TEST_CASE("A model too large for memory is refused before it is allocated") {
  CHECK(nn::count_parameters([](const nn::Scope& scope) { nn::Linear(scope, 1 << 20, 1 << 20); }) ==
        (1LL << 40) + (1 << 20));
  const ScratchFolder root;
  root.write("proc/self/cgroup", "0::/jobs/mine\n");
  root.write("sys/fs/cgroup/jobs/mine/memory.max", "max\n");
  root.write("sys/fs/cgroup/jobs/memory.max", "5000000\n");
  CHECK(kernels::cgroup_memory_limit(root.path()) == 5'000'000);
  if (kernels::available_memory() > 150'000'000'000) {
    WARN("skipped: this machine has the memory");
    return;
  }
  CHECK_ERROR(
      models::TextClassifier::train(animals, {}, quick({{"hidden", "4096"}, {"layers", "16"}})),
      "GB of memory");
}

TEST_CASE("A pipeline that is interrupted while validating resumes to the same bytes") {
  const ScratchFolder folder;
  // Enough for several batches, after each of which the validation polls.
  const auto validation =
      repeated({{"tiny", "ant", 400}, {"buzz", "bee", 400}, {"fur", "cat", 400}});
  auto options = quick({{"dropout", "0.2"}, {"word_dropout", "0.2"}, {"epochs", "2"}});
  options.run.folder = folder / "whole";
  const auto whole = models::TextClassifier::train(animals, validation, options);
  options.run = {.folder = folder / "broken", .resume = true};
  Index polls_since_step = 0, epochs = 0;
  options.on_step = [&](const optim::StepReport&) { polls_since_step = 0; };
  options.on_epoch = [&](const optim::EpochReport&) { ++epochs; };
  options.should_interrupt = [&] { return ++polls_since_step == 4; };
  CHECK_THROWS_AS(models::TextClassifier::train(animals, validation, options), optim::Interrupted);
  CHECK(epochs == 0);
  CHECK_ERROR(models::TextClassifier::load(folder / "broken"), "finish its run first");
  options.should_interrupt = {};
  datasets::TextDataset reordered = animals;
  std::ranges::reverse(reordered.classes);
  for (Index& label : reordered.labels) label = 2 - label;
  CHECK_ERROR(models::TextClassifier::train(reordered, validation, options),
              "the list of labels was");
  CHECK(models::TextClassifier::train(animals, validation, options).training_report().tokens ==
        2 * 180);
  CHECK((detail::read_file(folder / "broken/model.safetensors") ==
         detail::read_file(folder / "whole/model.safetensors")));
}
