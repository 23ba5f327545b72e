// The default text model: cross-validated linear models, perhaps with an encoder and a network.
#include <fmt/ranges.h>
#include <heed/models/jobs.h>
#include "tests/models/tiny_bert.h"

#include "tests/models/variants.h"

namespace {

// Each topic has words of its own, among words that all share.
datasets::TextDataset topic_texts(Index topics, Index rows, std::uint64_t seed) {
  Generator random(seed);
  const auto word = [](std::uint64_t id) {
    Generator letters(id);
    std::string text(7, ' ');
    for (char& letter : text) letter = static_cast<char>('a' + letters.below(26));
    return text + " ";
  };
  datasets::TextDataset data;
  for (Index topic = 0; topic < topics; ++topic)
    data.classes.push_back(fmt::format("t{:02}", topic));
  for (Index row = 0; row < rows; ++row) {
    std::string& text = data.texts.emplace_back();
    for (int i = 0; i < 2; ++i) text += word(1000 + 4 * (row % topics) + random.below(4));
    for (int i = 0; i < 4; ++i) text += word(random.below(200));
    data.labels.push_back(row % topics);
  }
  return data;
}

models::TextClassifier trained_auto(const datasets::TextDataset& train,
                                    models::Settings settings = {},
                                    const datasets::TextDataset& validation = {}) {
  return models::TextClassifier::train(train, validation, {"auto", std::move(settings)});
}

void check_survives_saving(const models::TextClassifier& model, const std::string& text) {
  const ScratchFolder folder;
  model.save(folder.path());
  const auto loaded = models::TextClassifier::load(folder.path());
  CHECK(loaded.predict(text).probabilities == model.predict(text).probabilities);
  CHECK(loaded.predict_all({"", "so awful", text})[2].probabilities ==
        model.predict(text).probabilities);
}

}  // namespace

TEST_CASE("auto learns any number of classes, through typos, and says what it chose") {
  const Index topics = GENERATE(2, 3, 11);
  const auto model = trained_auto(topic_texts(topics, 20 * topics, 1));
  datasets::TextDataset test = topic_texts(topics, 200, 2);
  CHECK(model.evaluate(test).accuracy > 0.95);
  for (std::string& text : test.texts) {
    for (std::size_t i = 1; i < text.size(); i += 8) text[i] = '0';  // No word is left whole.
  }
  CHECK(model.evaluate(test).accuracy > 0.9);
  CHECK(model.settings().at("network") == "off");
  CHECK_THAT(model.training_report().choices.back(), mentions("5-fold cross-validation"));
  CHECK(model.training_report().validation.at("accuracy") > 0.9);
  CHECK_THAT(model.training_report().advice, mentions("MiniLM"));
  check_survives_saving(model, test.texts[0]);
}

TEST_CASE("auto says how many texts it cuts") {
  const datasets::TextDataset data{{"one two three", "elephantine", "a b"}, {0, 1, 1}, {"a", "b"}};
  CHECK(trained_auto(data, {{"max_length", "2"}}).training_report().plan.summary.back() ==
        "1 text cut to max_length=2");
}

TEST_CASE("auto gives the same bits on any number of threads") {
  const int before = threads();
  const auto answer_on = [](int count) {
    set_threads(count);
    return trained_auto(topic_texts(11, 110, 1)).predict("abcdefg").probabilities;
  };
  CHECK(answer_on(1) == answer_on(3));
  set_threads(before);
}

TEST_CASE("auto refits on the validation rows, and skips their unknown labels") {
  datasets::TextDataset validation{{"superb", "so superb", "superb film", "dreadful", "hm"},
                                   {1, 1, 1, 2, 0},
                                   {"other", "pos", "neg"}};
  const auto model = trained_auto(verdicts(), {}, validation);
  CHECK(model.labels() == std::vector<std::string>{"neg", "pos"});
  CHECK(model.predict("superb").label == "pos");
  CHECK(model.predict("dreadful").label == "neg");
}

TEST_CASE("auto learns from one example a class, and from texts without words") {
  const auto model = trained_auto({{"apple pie", "car tyre", ""}, {0, 1, 2}, {"a", "b", "c"}});
  CHECK(model.predict("apple").label == "a");
  CHECK(model.predict("tyre").label == "b");
}

TEST_CASE("auto learns rows that cross-validation finds nothing in") {
  const datasets::TextDataset data{
      {"red apple", "old piano", "red truck", "old drum"}, {0, 1, 1, 0}, {"a", "b"}};
  CHECK(trained_auto(data).evaluate(data).accuracy == 1);
}

TEST_CASE("auto finds the rows whose labels were swapped") {
  datasets::TextDataset data = topic_texts(3, 300, 1);
  data.labels[17] = (data.labels[17] + 1) % 3;
  const auto suspects = trained_auto(data).training_report().mislabelled;
  REQUIRE_FALSE(suspects.empty());
  CHECK(suspects[0].text == data.texts[17]);
  CHECK(suspects[0].label == "t00");
  CHECK(suspects[0].predicted == "t02");
}

TEST_CASE("auto blends in a network when one of its settings is chosen") {
  const datasets::TextDataset train = topic_texts(3, 150, 1), validation = topic_texts(3, 120, 2);
  const auto model = trained_auto(
      train, {{"embedding", "8"}, {"hidden", "4"}, {"epochs", "3"}, {"network_length", "5"}},
      validation);
  CHECK(model.settings().at("network") == "on");
  CHECK(model.settings().at("max_length") == "10000");
  CHECK_THAT(model.training_report().choices.back(), mentions("with the network"));
  CHECK(model.evaluate(topic_texts(3, 90, 3)).accuracy > 0.95);
  CHECK(model.explain("one two").heads.size() == 1);
  CHECK(model.explain(train.texts[0]).tokens.size() == 6);
  check_survives_saving(model, train.texts[0]);
  const auto pruned = model.pruned(0.5, train, validation);
  CHECK(pruned.settings().at("hidden") == "2");
  CHECK(pruned.evaluate(topic_texts(3, 90, 3)).accuracy > 0.95);
  CHECK_THROWS_WITH(trained_auto(train, {{"network", "off"}, {"hidden", "4"}}),
                    mentions("without network=on"));
}

TEST_CASE("auto keeps a published encoder, and reads its vectors") {
  std::optional<models::TextClassifier> model;
  {
    const TinyBert bert(false);
    model = trained_auto(verdicts(), {{"from", bert.path()}});
  }
  CHECK_THAT(model->training_report().choices[0], mentions("sentence vectors"));
  CHECK(model->training_report().advice.empty());
  CHECK(model->evaluate(verdicts()).accuracy == 1);
  check_survives_saving(*model, "so great");
  check_survives_saving(model->quantized(), "so great");
  check_survives_saving(model->pruned(0.5, verdicts(), {}), "so great");
}

TEST_CASE("auto's saliency is what deleting a word does") {
  const auto model = trained_auto(verdicts());
  const auto log_odds = [&](const char* text) {
    const std::vector<double> odds = model.predict(text).probabilities;
    return std::log(odds[1] / odds[0]);
  };
  CHECK(model.explain("the film was great").tokens[3].saliency ==
        Approx(log_odds("the film was great") - log_odds("the film was")));
}

TEST_CASE("Pruning and int8 make auto smaller, and keep its answers") {
  const datasets::TextDataset train = topic_texts(11, 220, 1);
  const auto model = trained_auto(train), smaller = model.pruned(0.8, train, {}).quantized();
  CHECK(smaller.parameters().at("linear.weight").numel() <
        model.parameters().at("linear.weight").numel() / 4);
  CHECK(smaller.evaluate(topic_texts(11, 200, 2)).accuracy > 0.95);
  check_survives_saving(smaller, train.texts[0]);
}

TEST_CASE("auto goes on from an earlier model only with its old rows") {
  const ScratchFolder folder;
  trained_auto(topic_texts(3, 60, 1)).save(folder.path());
  const models::TrainOptions options{.model = "auto", .init = folder.path()};
  CHECK(models::TextClassifier::train(topic_texts(3, 90, 1), {}, options).labels().size() == 3);
  CHECK_THROWS_WITH(models::TextClassifier::train(topic_texts(3, 60, 2), {}, options),
                    mentions("add the old rows"));
  // Dropping a class is no way round that, and is not advised.
  models::TrainOptions fewer = options;
  CHECK_ERROR(models::TextClassifier::train(topic_texts(2, 60, 2), {}, fewer), "leave out `init`");
  fewer.replace_labels = true;
  CHECK_ERROR(models::TextClassifier::train(topic_texts(2, 60, 2), {}, fewer), "leave out `init`");
  Ids rows;
  for (Index row = 0; row < 60; ++row) {
    if (row % 3 != 2) rows.push_back(row);
  }
  CHECK(models::TextClassifier::train(select_rows(topic_texts(3, 60, 1), rows), {}, fewer)
            .labels()
            .size() == 2);
}

TEST_CASE("An interrupted auto run resumes to the same model, and only with the same data") {
  const ScratchFolder folder;
  const datasets::TextDataset data = topic_texts(3, 60, 1);
  models::TrainOptions options{.model = "auto", .run = {.folder = folder.path(), .resume = true}};
  int stages = 0;
  options.on_stage = [&](const std::string&, Index, Index) { ++stages; };
  options.should_interrupt = [&] { return stages == 3; };
  CHECK_THROWS_AS(models::TextClassifier::train(data, {}, options), optim::Interrupted);
  options.should_interrupt = {};
  CHECK_THROWS_WITH(models::TextClassifier::train(topic_texts(3, 60, 2), {}, options),
                    mentions("cannot resume") && mentions("the training data"));
  for (int again = 0; again < 2; ++again) {
    CHECK(models::TextClassifier::train(data, {}, options).predict("abc").probabilities ==
          trained_auto(data).predict("abc").probabilities);
  }
}

TEST_CASE("With balance, auto takes all classes for equally likely") {
  datasets::TextDataset data{.classes = {"common", "rare"}};
  for (int row = 0; row < 200; ++row) {
    data.texts.push_back(fmt::format("text {}", row * 7919 % 1000));
    data.labels.push_back(row % 10 == 0 && row % 20 != 0 ? 1 : 0);
  }
  const auto odds = [&](bool balance) {
    const auto model =
        models::TextClassifier::train(data, {}, {.model = "auto", .balance = balance});
    const std::vector<double> probabilities = model.predict("text").probabilities;
    return probabilities[1] / probabilities[0];
  };
  CHECK(odds(true) / odds(false) > 10);  // There are 19 common rows to a rare one.
}

TEST_CASE("With balance, auto weights the rows that have a rare label of a set") {
  datasets::TextDataset data = topic_texts(20, 200, 1);
  for (const Index topic : std::exchange(data.labels, {})) data.label_sets.push_back({topic});
  const auto model_with = [&](bool balance) {
    return models::TextClassifier::train(
        data, {}, {.model = "auto", .settings = {{"cost", "0.1"}}, .balance = balance});
  };
  const auto plain = model_with(false), balanced = model_with(true);
  const datasets::TextDataset test = topic_texts(20, 200, 2);
  CHECK(balanced.predict(test.texts[0]).probabilities !=
        plain.predict(test.texts[0]).probabilities);
  CHECK(balanced.evaluate(test).macro_f1 > 0.9);
}

TEST_CASE("auto trains, saves and prunes without any n-gram") {
  const datasets::TextDataset data{{"", " ", "", ""}, {1, 1, 1, 0}, {"a", "b"}};
  const auto model = trained_auto(data);
  CHECK(model.predict("anything").label == "b");
  check_survives_saving(model.pruned(0.5, data, {}), "anything");
}

TEST_CASE("auto's student is judged only on rows that its teacher has not seen") {
  // Three labels in ten are wrong, and each unlabelled text is nearly a copy of a labelled one.
  datasets::TextDataset train = topic_texts(2, 150, 1), validation = topic_texts(2, 150, 2);
  models::TrainOptions options{"auto"};
  Generator random(3);
  for (datasets::TextDataset* data : {&train, &validation}) {
    for (Index row = 0; row < data->size(); ++row) {
      if (random.uniform() < 0.3) data->labels[row] = 1 - data->labels[row];
      data->texts[row] += fmt::format("{0}a {0}b {0}c", random.below(1'000'000));
      options.unlabelled.push_back(data->texts[row].substr(8));
    }
  }
  const auto student = models::TextClassifier::train(train, validation, options);
  CHECK(student.training_report().validation.at("accuracy") < 0.78);  // 70% can be known.
  CHECK_THAT(student.training_report().choices.back(), mentions("150 held-out rows"));
}

TEST_CASE("Self-training leaves doubtful texts doubtful, and its texts can be labelled later") {
  const datasets::TextDataset train = topic_texts(2, 60, 1), validation = topic_texts(2, 60, 2);
  const datasets::TextDataset later = topic_texts(2, 40, 3);
  const ScratchFolder folder;
  models::TrainOptions options{.model = "auto", .run = {.folder = folder / "first"}};
  options.unlabelled = later.texts;
  // These have no word of any topic, so no answer to them is better than a guess.
  std::vector<std::string> riddles(40);
  for (int i = 0; i < 40; ++i) riddles[i] = fmt::format("{0}1 {0}2 {0}3", 7919 * (i + 11));
  options.unlabelled.insert(options.unlabelled.end(), riddles.begin(), riddles.end());
  const auto student = models::TextClassifier::train(train, validation, options);
  CHECK(student.training_report().plan.model_labelled > 20);
  CHECK(std::ranges::count_if(student.predict_all(riddles),
                              [](const auto& one) { return one.probability > 0.9; }) < 4);

  CHECK(unseen_rows(later, student.record()).size() == later.size());
  CHECK(models::TextClassifier::train(train, validation, {.init = folder / "first"}).model() ==
        "auto");
}

TEST_CASE("Options without a model get that of their task, which may go by a model's name for it") {
  const datasets::Examples rated{.texts = {"dull", "fine", "good", "great"},
                                 .values = {1, 2, 3, 4}};
  const models::Model first = models::train_on_examples(rated, {}, {.task = "regress"}).model;
  CHECK(first.model() == "auto");
  CHECK(models::train_on_examples(rated, {}, {.task = first.task()}).model.task() == first.task());
  const models::TrainOptions small{
      .settings = {{"embedding", "4"}, {"hidden", "4"}, {"epochs", "1"}}};
  CHECK(models::TextClassifier::train(verdicts(), {}, small).model() == "bigru-attention");
  CHECK_THROWS_WITH(models::Model::load("runs/no-such-run"), !mentions("rename"));
}

TEST_CASE("A survey's blanks and codes for no answer are pointed out") {
  const ScratchFolder folder;
  std::string table = "Why,codes,stars\n";
  const datasets::TextDataset rows = topic_texts(2, 60, 1);
  for (Index i = 0; i < rows.size(); ++i) {
    table += fmt::format("{},{},{}\n", rows.texts[i], i < 30 ? rows.classes[i % 2] : "",
                         i % 10 == 0 ? 99 : 1 + i % 5);
  }
  const std::string file = folder.write("survey.csv", table);
  const auto warnings = [&](const models::DataOptions& data, const char* task) {
    return fmt::format("{}", fmt::join(models::train_on_files(data, {.task = task}).warnings, ";"));
  };
  CHECK_THAT(
      warnings({.data = file, .text_column = "Why", .label_column = "codes", .multi_label = true},
               "classify"),
      mentions("have no label"));
  CHECK_THAT(warnings({.data = file, .text_column = "Why", .label_column = "stars"}, "regress"),
             mentions("99 counts as a value, though most are from 1 to 5"));
}
