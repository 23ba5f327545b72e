// Model and the jobs, as a front end that knows no task calls them.
#include <nlohmann/json.hpp>

#include "tests/models/variants.h"

namespace {

using Strings = std::vector<std::string>;

// Each row has a number of its own, so that none is a copy of another.
std::string table_of_verdicts() {
  std::string table = "say,mark\n";
  for (Index i = 0; i < 100; ++i)
    table +=
        fmt::format("{} {},{}\n", i % 2 == 0 ? "awful" : "great", i, i % 2 == 0 ? "neg" : "pos");
  return table;
}

struct ClassifierJob : ScratchFolder {
  models::JobResult train(const models::Observer& observer = {}, bool resume = false) const {
    models::TrainOptions options = options_for(variant_of("bigru-attention"));
    options.run = {.folder = *this / "run", .resume = resume};
    return models::train_on_files(data, options, observer);
  }

  models::DataOptions data{
      .data = write("a.csv", table_of_verdicts()), .text_column = "say", .label_column = "mark"};
};

struct TranslatorJob : ScratchFolder {
  TranslatorJob() {
    std::string table = "de,en\n";
    for (int i = 0; i < 30; ++i) table += "eins,one\nzwei,two\neins zwei,one two\n";
    write("a.csv", table);
  }

  models::JobResult train() const {
    return models::train_on_files({.data = pairs, .validation = pairs, .test = pairs},
                                  {.model = "luong",
                                   .settings = {{"embedding", "16"},
                                                {"hidden", "16"},
                                                {"layers", "1"},
                                                {"encoder_layers", "1"},
                                                {"lr", "0.03"},
                                                {"epochs", "12"},
                                                {"max_length", "5"}},
                                   .run = {.folder = *this / "run"}});
  }

  std::string pairs = *this / "a.csv";
};

template <class Content>
const Content& first_content(const std::vector<models::Section>& sections) {
  const auto found = std::ranges::find_if(sections, [](const models::Section& section) {
    return std::holds_alternative<Content>(section.content);
  });
  REQUIRE(found != sections.end());
  return std::get<Content>(found->content);
}

}  // namespace

TEST_CASE("A Model gives a classifier's answers and reasons") {
  const ClassifierJob job;
  job.train();
  const auto model = models::Model::load(job / "run");
  CHECK(model.task() == models::text_task);
  CHECK(model.input_kind() == datasets::RowContent::texts);
  CHECK(model.answer_columns() == Strings{"label", "probability"});
  CHECK(model.answer({}).empty());
  CHECK(model.answer({"great"})[0].caveats.empty());
  for (const models::Answer& guess : model.answer({"", "привет"}))
    CHECK_THAT(guess.caveats.at(0).of_one, mentions("no token that the model knows"));

  const double probability = models::TextClassifier(model).predict("great").probability;
  const std::vector<models::Answer> answers = model.answer({"awful", "great"});
  REQUIRE(answers.size() == 2);
  CHECK(answers[0].lines.at(0).at(0) == "neg");
  CHECK(answers[1].lines == std::vector<Strings>{{"pos", fmt::format("{:.4f}", probability)}});
  CHECK(std::get<std::string>(answers[1].cells.at(0)) == "pos");
  CHECK(std::get<double>(answers[1].cells.at(1)) == probability);
  CHECK(nlohmann::json::parse(answers[1].json) ==
        nlohmann::json{{"label", "pos"}, {"probability", probability}});
  CHECK(model.answer_columns({.top = 2}) ==
        Strings{"label", "probability", "label_2", "probability_2"});
  CHECK(std::get<std::string>(model.answer({"great"}, {.top = 2})[0].cells.at(2)) == "neg");

  const models::ExplainedAnswer explained = model.explain_answer("So <great>");
  CHECK(nlohmann::json::parse(explained.json)["label"] == "pos");
  CHECK_THAT(explained.page.title, mentions("pos"));
  std::string shown;
  for (const models::Highlight& part : first_content<models::Highlights>(explained.page.sections))
    shown += part.text;
  CHECK(shown == "So <great>");

  CHECK_THROWS_AS(model.answer({}, {.beam = 2}), models::SettingError);
  CHECK_ERROR(model.explain_answer("great", {.beam = 2}), "`beam` does not apply");
  CHECK_ERROR(models::Translator{model}, "is for text-classification, so it is no Translator");
}

TEST_CASE("A Model gives a translator's answers and reasons") {
  const TranslatorJob job;
  job.train();
  const auto model = models::Model::load(job / "run");
  CHECK(model.task() == models::seq2seq_task);
  CHECK(model.input_kind() == datasets::RowContent::sources);
  CHECK(model.answer_columns() == Strings{"text", "score"});

  const auto answers = model.answer({"eins zwei", "eins eins eins eins eins eins eins"});
  REQUIRE(answers.size() == 2);
  CHECK(answers[0].lines == std::vector<Strings>{{"one two"}});
  CHECK(nlohmann::json::parse(answers[0].json)["text"] == "one two");
  CHECK(std::get<double>(answers[0].cells.at(1)) ==
        models::Translator(model).predict("eins zwei").candidates[0].score);
  CHECK(answers[0].caveats.empty());
  CHECK_THAT(answers[1].caveats.at(0).of_one, mentions("max_length of 5 tokens"));
  const models::Answer ranked = model.answer({"zwei"}, {.n_best = 3, .first = 6})[0];
  CHECK(ranked.cells.size() == model.answer_columns({.n_best = 3}).size());
  REQUIRE(ranked.lines.size() == 3);
  CHECK(Strings{ranked.lines[0].front(), ranked.lines[0].back()} == Strings{"7", "two"});

  const models::ExplainedAnswer explained = model.explain_answer("eins zwei");
  CHECK(explained.page.title == "one two");
  const auto& map = first_content<models::HeatMap>(explained.page.sections);
  CHECK(map.output_tokens == Strings{"one", "two", "<end>"});
  CHECK(difference(sum(map.weights, 1), {1, 1, 1}) < 1e-5);

  CHECK_ERROR(model.answer({}, {.top = 2}), "`top` does not apply");
  CHECK_THROWS_AS(models::TextClassifier{model}, models::SettingError);
  CHECK_ERROR(models::TextClassifier::load(job / "run"),
              "is for sequence-to-sequence, so it is no TextClassifier");
}

TEST_CASE("The jobs train, test and compress a classifier") {
  const ClassifierJob job;
  std::string heard;
  Index steps = 0;
  const models::JobResult trained =
      job.train({.on_note = [&](const std::string& note) { heard += note + "\n"; },
                 .on_progress =
                     [&](const models::Progress& progress) {
                       if (progress.stage == "training") steps = progress.done;
                     }});
  const auto json = nlohmann::json::parse(trained.json);
  CHECK(json["task"] == models::text_task);
  CHECK(json["examples"] == nlohmann::json{{"train", 80}, {"validation", 10}, {"test", 10}});
  CHECK(json["test"]["accuracy"] == 1);
  CHECK(steps == 100);
  CHECK_THAT(heard, mentions("epoch 10/10"));
  CHECK_THAT(first_content<models::Lines>(trained.summary).at(0), mentions("100.00%"));
  CHECK_FALSE(first_content<std::vector<models::Chart>>(trained.report.sections).empty());

  // It remembers the columns, and the rows that it has met.
  const auto model = models::Model::load(job / "run");
  const auto again = nlohmann::json::parse(models::test_on_files(model, {job.data.data}).json);
  CHECK(again["left_out"] == 90);
  CHECK(again["test"] == json["test"]);
  const models::JobResult whole = models::test_on_files(model, {.test = job.data.data});
  CHECK_THAT(whole.warnings.at(0), mentions("90 of the 100 test examples"));
  CHECK_ERROR(models::test_on_files(model, {}), "needs `data`, or else `test`");
  CHECK_ERROR(models::test_on_files(model, {job.data.data}, {.min_probability = 0.9}),
              "`min_probability` has no effect on a test");
  CHECK_ERROR(models::train_on_files({}, {}), "needs `data`");

  const models::JobResult small = models::compress_model(
      job / "run", {job.data.data}, {.folder = job / "small", .int8 = true, .prune = 0.4});
  const auto sizes = nlohmann::json::parse(small.json);
  CHECK(sizes["after"]["parameters"] < sizes["before"]["parameters"]);
  CHECK(sizes["before"]["loss"] == json["test"]["loss"]);
  CHECK(sizes["after"]["accuracy"] == 1);
  const auto loaded = models::Model::load(job / "small");
  CHECK(loaded.is_quantized());
  CHECK(loaded.answer({"great"})[0].lines == small.model.answer({"great"})[0].lines);
  CHECK_ERROR(models::compress_model(job / "run", {}, {.folder = job / "run", .int8 = true}),
              "must be another folder");
}

TEST_CASE("A job that its observer interrupts resumes to the same model") {
  const ClassifierJob whole, broken;
  Index steps = 0;
  CHECK_THROWS_AS(broken.train({.on_progress = [&](const models::Progress&) { ++steps; },
                                .should_interrupt = [&] { return steps > 25; }}),
                  optim::Interrupted);
  CHECK(models::has_checkpoint(broken / "run"));
  CHECK(broken.train({}, true).model.answer({"great"})[0].json ==
        whole.train().model.answer({"great"})[0].json);
}

TEST_CASE("The jobs train, test and compress a translator") {
  const TranslatorJob job;
  const models::JobResult trained = job.train();
  const auto json = nlohmann::json::parse(trained.json);
  CHECK(json["task"] == models::seq2seq_task);
  CHECK(json["test"]["accuracy"] == 1);
  CHECK(first_content<models::HeatMap>(trained.report.sections).weights.defined());

  // The columns are found by their names, and not by their order.
  const std::string test = job.write("b.csv", "en,de\ntwo,zwei\nthree,zwei\n");
  const models::JobResult tested =
      models::test_on_files(trained.model, {.test = test}, {.beam = 1});
  CHECK(nlohmann::json::parse(tested.json)["test"]["accuracy"] == 0.5);
  CHECK_ERROR(models::test_on_files(trained.model, {.test = test, .text_column = "de"}),
              "`text_column` does not apply");
  const auto smaller =
      models::compress_model(job / "run", {.test = test}, {.folder = job / "small", .int8 = true});
  CHECK(nlohmann::json::parse(smaller.json)["after"]["accuracy"] == 0.5);
}

TEST_CASE("Examples in memory train as a file's do, with no test held out") {
  const ClassifierJob job;
  datasets::Examples examples;
  for (Index i = 0; i < 100; ++i) {
    examples.texts.push_back(fmt::format(" {} {}\r\n", i % 2 == 0 ? "awful" : "great", i));
    examples.labels.emplace_back(i % 2 == 0 ? "neg" : "pos");
  }
  examples.texts.emplace_back(" ");
  examples.labels.emplace_back("pos");
  models::TrainOptions options = options_for(variant_of("cnn"));
  options.reading.label_types = R"({"version":1})";
  const models::JobResult result = models::train_on_examples(examples, {}, options);
  CHECK(nlohmann::json::parse(result.json)["examples"] ==
        nlohmann::json{{"train", 90}, {"validation", 10}, {"test", 0}});
  CHECK(result.warnings ==
        Strings{"skipped 1 of the examples: no text (first: row 101, counting from 1)"});

  models::DataOptions files = job.data;
  files.test = job.write("b.csv", "say,mark\nso great,pos\n");
  CHECK(result.model.answer({"great"})[0].json ==
        models::train_on_files(files, options).model.answer({"great"})[0].json);
  result.model.save(job / "saved");
  CHECK(models::Model::load(job / "saved").reading().label_types == R"({"version":1})");

  const models::JobResult tested = models::test_on_examples(
      result.model, {.texts = {"so great", "so awful"}, .labels = {"pos", "pos"}});
  CHECK(nlohmann::json::parse(tested.json)["test"]["accuracy"] == 0.5);
  CHECK_ERROR(models::train_on_examples({}, {}, options), "there are none");
  CHECK_ERROR(models::train_on_examples({.texts = {"a"}, .values = {1}}, {}, options),
              "the examples are texts + values, but this task takes one of: 'texts + labels'");
}

TEST_CASE("A job names all labels that look alike, or that look like none") {
  datasets::Examples examples;
  const Strings labels{"E-Mail", "Email", "Sys Admin", "Sys_Admin", "#N/A", "?", "-", "C", "C#"};
  for (std::size_t i = 0; i < 3 * labels.size(); ++i) {
    examples.texts.push_back(fmt::format("text {}", i));
    examples.labels.push_back(labels[i % labels.size()]);
  }
  const Strings warnings = models::train_on_examples(examples, {}, {"auto"}).warnings;
  REQUIRE(warnings.size() == 4);
  CHECK(warnings[0] == "'E-Mail' and 'Email', 'Sys Admin' and 'Sys_Admin' are different labels");
  CHECK_THAT(warnings[3], mentions("'?' is a label like any other"));
}

TEST_CASE("A job says when it passes over the column of answers that a model learnt from") {
  const ClassifierJob job;
  const auto model =
      models::train_on_files(
          {.data = job.write("b.csv", "say,predicted_" + table_of_verdicts().substr(4)),
           .text_column = "say",
           .label_column = "predicted_mark"},
          {"auto"})
          .model;
  const auto warnings = [&](const char* table) {
    return models::test_on_files(model, {.test = job.write("c.csv", table)}).warnings;
  };
  CHECK_THAT(warnings("say,label,predicted_mark\nso great,neg,pos\n").at(0),
             mentions("reading the labels in 'label'"));
  CHECK(warnings("say,label\nso great,neg\n").empty());
}

TEST_CASE("A page is a document or an element, and its text stays text") {
  const models::Page page{"<b>", {{"", models::Lines{"give `data`"}}}};
  const std::string element = html_fragment(page);
  CHECK(element.starts_with("<div class=\"heed"));
  CHECK_THAT(element, mentions("<h1>&#60;b&#62;</h1>") && mentions("give `data`"));
  const std::string document =
      html_document(page, {.reword = [](const std::string& line) { return line + " <now>"; }});
  CHECK(document.starts_with("<!doctype html>"));
  CHECK_THAT(document, mentions("give `data` &#60;now&#62;"));
}
