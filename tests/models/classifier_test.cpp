#include <heed/core/detail/files.h>

#include "tests/support/numbers.h"

using models::TextClassifier;

namespace {

// No word tells the label by itself, so the first few hundred steps show no progress.
const models::Settings tiny_settings{
    {"embedding", "32"},         {"hidden", "16"}, {"layers", "1"},    {"lr", "0.004"},
    {"attention_lr_scale", "1"}, {"epochs", "3"},  {"dropout", "0.1"}, {"word_dropout", "0"}};

const datasets::TextSplits& reviews() {
  static const auto data = prepare_splits(datasets::generate_reviews(10'000, 1));
  return data;
}

const TextClassifier& trained_classifier() {
  static const auto classifier =
      TextClassifier::train(reviews().train, reviews().validation, {.settings = tiny_settings});
  return classifier;
}

std::string replaced(std::string text, const std::string& from, const std::string& to) {
  return text.replace(text.find(from), from.size(), to);
}

}  // namespace

TEST_CASE("bigru-attention has the stated sizes") {
  const auto classifier = TextClassifier::train(sample(reviews().train, 4, 0), {});
  const nn::Parameters& parameters = classifier.parameters();
  CHECK(parameters.at("embed.weight").size(1) == 300);
  CHECK(parameters.at("rnn.weight_ih_l1_reverse").shape() == Shape{3 * 128, 256});
  CHECK(parameters.all("pool").size() == 2);
  CHECK(classifier.settings().at("vocabulary_size") == "10000");
}

TEST_CASE("A classifier learns word order, and answers for any text") {
  const TextClassifier& classifier = trained_classifier();
  CHECK(classifier.evaluate(reviews().test).accuracy > 0.9);
  CHECK(classifier.predict("The film was great.").label == "pos");
  CHECK(classifier.predict("The film was not great.").label == "neg");
  CHECK(classifier.predict("great").probabilities[1] >
        classifier.predict("awful").probabilities[1] + 0.3);

  std::string long_text;
  for (int i = 0; i < 20'000; ++i) long_text += "dull ";
  const std::vector<std::string> texts{
      "", "great", "zzqx", long_text, "a </s> b <unk> <pad>", "not great"};
  const auto together = classifier.predict_all(texts);
  REQUIRE(together.size() == texts.size());
  for (std::size_t i = 0; i < texts.size(); ++i) {
    CHECK(together[i].probabilities[0] ==
          Approx(classifier.predict(texts[i]).probabilities[0]).margin(1e-5));
    CHECK(together[i].probabilities[0] + together[i].probabilities[1] == Approx(1));
  }
  CHECK(together[3].tokens_cut == 19'000);
  CHECK_ERROR(classifier.predict_all({"fine", "caf\xe9"}), "text 2: ");
}

TEST_CASE("Prediction ignores the caller's tape") {
  const auto predict = [] {
    return trained_classifier()
        .predict("The plot is slow, but the ending is brilliant.")
        .probability;
  };
  const double expected = predict();
  const Tape training;
  CHECK(predict() == expected);
}

TEST_CASE("Evaluation matches labels by name, and counts unseen ones as wrong") {
  const auto evaluation = trained_classifier().evaluate(
      {{"The film was great.", "The film was awful.", "The film was awful.", "The film was great."},
       {0, 2, 2, 1},
       {"pos", "meh", "neg", "unused"}});
  CHECK(evaluation.examples == 4);
  CHECK(evaluation.accuracy == 0.75);
  CHECK(evaluation.unseen_labels == std::vector<std::string>{"meh"});
  CHECK_ERROR(trained_classifier().evaluate({}), "no examples");
}

TEST_CASE("Training gives the same bytes on 1, 2 and 5 threads, and others for another seed",
          "[threads]") {
  datasets::TextDataset train = sample(reviews().train, 64, 0);
  for (std::string& text : train.texts) text = fmt::format("{0} {0} {0} {0} {0}", text);
  const auto bytes = [&](int thread_count, std::uint64_t seed) {
    const ScopedThreads scope(thread_count);
    const ScratchFolder folder;
    TextClassifier::train(
        train, {},
        {.settings = {{"embedding", "70"}, {"hidden", "40"}, {"epochs", "1"}}, .seed = seed})
        .save(folder.path());
    return detail::read_file(folder / "model.safetensors");
  };
  const std::string expected = bytes(1, 0);
  CHECK((bytes(2, 0) == expected));
  CHECK((bytes(5, 0) == expected));
  CHECK((bytes(1, 1) != expected));
}

TEST_CASE("A saved classifier answers as before, and is never overwritten by accident") {
  const ScratchFolder scratch;
  const auto folder = scratch / "new/model/";
  models::check_model_folder(folder);
  CHECK(is_empty(scratch.path()));
  trained_classifier().save(folder);
  CHECK(TextClassifier::load(folder).predict("not bad").probabilities ==
        trained_classifier().predict("not bad").probabilities);
  CHECK(std::distance(std::filesystem::directory_iterator(folder), {}) == 4);
  CHECK_ERROR(trained_classifier().save(folder), "already holds a model");
  scratch.write("new/model/notes.txt", "mine");
  trained_classifier().save(folder, {.overwrite = true});
  CHECK(detail::read_file(folder / "notes.txt") == "mine");
  CHECK_ERROR(models::check_model_folder(folder / "notes.txt/below"),
              "notes.txt/below: Not a directory");
  CHECK_ERROR(models::check_model_folder(folder / "notes.txt"), "notes.txt");
  CHECK_ERROR(models::check_model_folder(folder / "missing/../notes.txt"), "Not a directory");
  CHECK_ERROR(models::check_model_folder(scratch / "missing/../new/model"), "already holds");
  CHECK(exists(folder / "notes.txt"));
  scratch.write("config.json", "{}");
  CHECK_ERROR(trained_classifier().save(scratch.path(), {.overwrite = true}), "not heed's");
}

TEST_CASE("A damaged model folder names the file and the cause") {
  const auto load_with = [](const char* file,
                            const std::function<std::string(std::string)>& damage) {
    const ScratchFolder folder;
    trained_classifier().save(folder.path());
    if (damage) {
      folder.write(file, damage(detail::read_file(folder / file)));
    } else {
      remove(folder / file);
    }
    return error_of([&] { TextClassifier::load(folder.path()); });
  };
  for (const char* file : {"config.json", "model.safetensors", "vocabulary.json"}) {
    CHECK_THAT(load_with(file, {}), mentions(std::string(file) + " is missing"));
    CHECK_THAT(load_with(file, [](auto bytes) { return bytes.substr(0, bytes.size() / 2); }),
               mentions(file));
    CHECK_THAT(load_with(file, [](auto) { return ""; }), mentions(file));
  }
  const auto edit = [&](const char* from, const char* to) {
    return load_with("config.json", [=](auto text) { return replaced(text, from, to); });
  };
  CHECK_THAT(edit("\"version\": 2", "\"version\": 3"), mentions("format version 3"));
  CHECK_THAT(edit("\"hidden\": \"16\"", "\"hidden\": \"17\""), mentions("misshapen"));
  CHECK_THAT(edit("\"hidden\": \"16\"", "\"hidden\": \"-1\""), mentions("hidden must be"));
  CHECK_THAT(edit("\"pos\"", "\"neg\""), mentions("all different"));
  CHECK_THAT(edit("{", "\xef\xbb\xbf\r\n{"), mentions("no heed::Error"));
  const ScratchFolder unchecked;  // Release 1.0 stored no checksums.
  copy(HEED_SOURCE_DIR "/tests/samples/model-v1/cnn", unchecked.path());
  std::string bytes = detail::read_file(unchecked / "model.safetensors");
  unchecked.write("model.safetensors", bytes.replace(bytes.size() - 4, 4, 4, '\xff'));
  CHECK_ERROR(TextClassifier::load(unchecked.path()), "is not finite");
  CHECK_ERROR(TextClassifier::load("no/such/folder"), "no/such/folder is not a model's folder");
}

TEST_CASE("Settings are checked, and slips get a suggestion") {
  const auto complete = [](const models::Settings& chosen) {
    return models::complete_settings("bigru-attention", chosen);
  };
  CHECK(complete({{"lr", "1e-3"}}).at("lr") == "0.001");
  CHECK_ERROR(models::model_info("bigru_atention"), "did you mean 'bigru-attention'?");
  CHECK_ERROR(complete({{"droput", "0.1"}}), "no setting 'droput'; did you mean 'dropout'?");
  CHECK_ERROR(complete({{"vocab", "10"}}), "did you mean 'vocabulary_size'?");
  CHECK_ERROR(complete({{"zzzzzz", "10"}}), "the choices are hidden, layers, ");
  for (const char* bad : {"", "0", "-1", "nan", "inf", "0,5", "1x"})
    CHECK_THROWS_AS(complete({{"lr", bad}}), models::SettingError);
  CHECK_ERROR(complete({{"layers", "1.5"}}),
              "layers must be a whole number from 1 to 16, not '1.5'");
  CHECK_ERROR(TextClassifier::train({{"a", "b"}, {0, 0}, {"x", "y"}}, {}), "two classes or more");
}

TEST_CASE("Missing splits are stratified tenths") {
  const auto numbered = [](std::size_t count) {
    std::vector<std::string> texts(count);
    for (std::size_t i = 0; i < count; ++i) texts[i] = fmt::format("text {}", i);
    return texts;
  };
  datasets::TextDataset sorted{numbered(100), Ids(100, 0), {"many", "few"}};
  std::fill(sorted.labels.begin() + 90, sorted.labels.end(), 1);
  const auto counts = [](const datasets::TextDataset& data) {
    return Ids{data.size(), std::count(data.labels.begin(), data.labels.end(), 1)};
  };
  const auto data = datasets::prepare_splits({.train = sorted});
  CHECK(counts(data.train) == Ids{80, 8});
  CHECK(counts(data.validation) == Ids{10, 1});
  CHECK(counts(data.test) == Ids{10, 1});
  datasets::TextDataset threes{numbered(300)};
  for (Index i = 0; i < 300; ++i) threes.labels.push_back(i / 3);
  for (Index i = 0; i < 100; ++i) threes.classes.push_back(std::to_string(i));
  CHECK(datasets::prepare_splits({.train = threes}).train.size() == 240);
  CHECK(counts(datasets::prepare_splits({.train = sorted}, {.limit = 20}).train) == Ids{20, 2});
}
