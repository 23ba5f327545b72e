// A printed score is one on rows that the model has not seen.
#include "tests/cli/workplace.h"

namespace {

// The labels have nothing to do with the texts, so a fair test gives about a half.
std::string noise_rows(int first, int count, const std::vector<std::string>& labels = {"a", "b"}) {
  std::string rows;
  for (int row = first; row < first + count; ++row) {
    Generator random(row);
    rows += fmt::format("x{0} y{0} z{0},{1}\n", row, labels[random.below(std::ssize(labels))]);
  }
  return rows;
}

const std::string memorise =
    "train cnn --set embedding=16 filters=16 lr=0.02 word_dropout=0 dropout=0 --epochs 3 --json ";

bool is_chance(const nlohmann::json& scores) {
  return std::abs(scores["accuracy"].get<double>() - 0.5) < 0.22;
}

}  // namespace

TEST_CASE("A regressor that does no better than the mean gets a warning") {
  const Workplace place;
  place.write("a.csv", "text,label\n" + noise_rows(0, 200, {"1", "2"}));
  place.write("b.csv", "text,label\n" + noise_rows(0, 200, {"2", "1"}));
  CHECK_THAT(place.heed("train --task regress --data a.csv --test b.csv --set cost=10").err,
             mentions("no better than"));
}

TEST_CASE("A rare class that the model never gives gets a warning") {
  const Workplace place;
  place.write("rare.csv", "text,label\n" + noise_rows(0, 800, {"a", "a", "a", "a", "a", "a", "b"}));
  CHECK_THAT(place.heed("train --data rare.csv").err, mentions("never answers 'b'"));
}

TEST_CASE("eval, compress and --init never score the rows that a model has seen") {
  const Workplace place;
  place.write("old.csv", "text,label\n" + noise_rows(0, 500));
  const auto first = place.heed(memorise + "--data old.csv --seed 4 --out m").json();
  CHECK(first["warnings"].empty());

  place.write("sorted.csv", "text,label\n" + noise_rows(250, 250) + noise_rows(0, 250));
  const Outcome again = place.heed("eval m --data sorted.csv --json");
  CHECK_THAT(again.err, mentions("Left out 450 rows"));
  CHECK(again.json()["left_out"] == 450);
  CHECK(again.json()["test"]["confusion"] == first["test"]["confusion"]);
  for (const char* how : {"--int8", "--prune 0.5 --seed 9"}) {
    const auto small =
        place.heed(fmt::format("compress m {} --data sorted.csv --out s --overwrite --json", how));
    CHECK(small.json()["examples"]["test"] == 50);
    CHECK(small.json()["before"]["accuracy"] == first["test"]["accuracy"]);
    CHECK(place.heed("eval s --data old.csv --json").json()["left_out"] == 450);
  }

  place.write("grown.csv", "text,label\n" + noise_rows(0, 600));
  const Outcome updated = place.heed(memorise + "--data grown.csv --init m --out m2");
  CHECK_THAT(updated.err, mentions("Left out of the test: 450 rows"));
  CHECK(updated.json()["examples"]["test"] == 60);
  CHECK(is_chance(updated.json()["test"]));
  CHECK(updated.json()["warnings"].empty());

  // Rows that have gone may have been rewritten.
  place.write("shifted.csv", "text,label\n" + noise_rows(50, 550));
  CHECK_THAT(place.heed("eval m --data shifted.csv").err,
             mentions("so only the model's old test rows are scored"));
  CHECK_THAT(place.heed(memorise + "--data shifted.csv --init m").err,
             mentions("may make the test's score too high"));

  // The rows of a model's first model count too.
  place.write("new.csv", "text,label\n" + noise_rows(1000, 100));
  REQUIRE(place.heed(memorise + "--data new.csv --init m2 --out m3").code == 0);
  CHECK(place.heed("eval m3 --data grown.csv --json").json()["left_out"] == 540);

  const Outcome clean = place.heed("eval m --data new.csv --json");
  CHECK(clean.json()["examples"]["test"] == 100);
  CHECK(lines_of(clean.err).size() == 1);

  REQUIRE(place.heed(memorise + "--data old.csv --test new.csv --out all").code == 0);
  for (const char* command : {"eval all", "compress all --int8 --out x",
                              "compress all --prune 0.5 --out x", "train cnn --init all"})
    place.check_refusal(fmt::format("{} --data sorted.csv", command), 1, "none is left");
  CHECK_FALSE(exists(place / "x"));
}

TEST_CASE("Every text twice, once in capitals with double spaces, flatters no score") {
  const Workplace place;
  std::string rows = noise_rows(0, 500);
  for (const char letter : noise_rows(0, 500))
    rows += letter == ' ' ? "  "
                          : std::string(1, letter >= 'x' ? static_cast<char>(letter - 32) : letter);
  place.write("twice.csv", "text,label\n" + rows);
  CHECK(is_chance(place.heed(memorise + "--data twice.csv").json()["test"]));
}

TEST_CASE("A test split that is given as such is scored whole, with its overlap beside it") {
  const Workplace place;
  place.write("set/train.csv", "text,label\n" + noise_rows(0, 300));
  place.write("set/test.csv", "text,label\n" + noise_rows(270, 100));
  place.write("unseen.csv", "text,label\n" + noise_rows(300, 70));
  const auto trained = place.heed(memorise + "--data set --out m").json();
  CHECK(trained["examples"]["test"] == 100);
  CHECK(trained["test"]["overlap"]["examples"] == 30);
  CHECK(trained["test"]["overlap"]["without"]["accuracy"] ==
        place.heed("eval m --data unseen.csv --json").json()["test"]["accuracy"]);
  const std::string doubt = "30 of the 100 test examples are also in training or validation";
  CHECK_THAT(trained["warnings"].at(0).get<std::string>(), mentions(doubt));
  CHECK_THAT(detail::read_file(place / "m/report.html"),
             mentions(doubt) && mentions("Without the 30 that") && mentions("majority class"));
  for (const char* given : {"--data set", "--data set/test.csv", "--test set/test.csv"})
    CHECK(place.heed(fmt::format("eval m {} --json", given)).json()["test"] == trained["test"]);
  CHECK_THAT(place.heed("eval m --data set").out,
             mentions("Without the 30 that the model trained"));

  // Its name does not make a test of a file that the model learnt from.
  place.write("dev.csv", "text,label\n" + noise_rows(0, 310));
  CHECK(place.heed("eval m --data dev.csv --json").json()["examples"]["test"] == 10);
}

TEST_CASE("Beside accuracy stand the majority class's share and macro F1") {
  const Workplace place;
  place.write("rare.csv",
              "text,label\n" + noise_rows(0, 970, {"no"}) + noise_rows(970, 30, {"yes"}));
  const Outcome trained =
      place.heed("train cnn --set embedding=4 filters=4 --epochs 2 --data rare.csv --out m");
  CHECK_THAT(
      trained.out,
      mentions("Test accuracy: 97.00% of 100 examples; majority class 97.00%; macro F1 49.24%"));
  CHECK(place.heed("eval m --data rare.csv --json").json()["test"]["majority_share"] == 0.97);
  CHECK(place.heed("train cnn --set embedding=4 filters=4 --epochs 1 --data rare.csv --multi-label")
            .out.starts_with("Test F1: micro"));
}

TEST_CASE("Going on from a model never forgets its classes unasked") {
  const Workplace place;
  place.write("abc.csv", "text,label\n" + noise_rows(0, 150, {"a", "b", "c"}));
  place.write("cd.csv", "text,label\n" + noise_rows(200, 100, {"c", "d"}));
  place.write("token.csv", "text,label\none,a\ntwo,b\n" + noise_rows(200, 100, {"c", "d"}));
  REQUIRE(place.heed(memorise + "--data abc.csv --out m").code == 0);
  place.check_refusal(memorise + "--data cd.csv --init m", 1,
                      "no examples of 2 of the model's 3 classes, such as 'a', so the model would "
                      "forget them; add the old rows to the data, or replace the labels");
  place.check_refusal(memorise + "--data token.csv --init m", 1, "too few examples of 2");
  place.write("ab.csv", "text,label\n" + noise_rows(200, 100));
  place.check_refusal("compress m --prune 0.5 --data ab.csv --out x", 1, "such as 'c'");
  place.check_refusal(memorise + "--data cd.csv --replace-labels", 2, "--init");
  REQUIRE(place.heed(memorise + "--data cd.csv --init m --replace-labels --out cd").code == 0);
  CHECK(models::TextClassifier::load(place / "cd").labels() == std::vector<std::string>{"c", "d"});
}

TEST_CASE("A translator is not scored on its own pairs, whichever way it reads them") {
  const Workplace place;
  std::string pairs = "source,target\n";
  for (int i = 0; i < 200; ++i) pairs += fmt::format("s{},t{}\n", i % 100, i / 2);
  place.write("pairs.csv", pairs);
  for (const char* reverse : {"off", "on"}) {
    const auto trained =
        place
            .heed(fmt::format(
                "train luong --data pairs.csv --epochs 1 --beam 1 --out m --overwrite "
                "--json --set embedding=4 hidden=4 layers=1 encoder_layers=1 reverse={}",
                reverse))
            .json();
    CHECK(trained["test"]["overlap"]["examples"] == 0);
    const auto scored = place.heed("eval m --data pairs.csv --json").json();
    CHECK(scored["left_out"] == 180);
    CHECK(scored["test"] == trained["test"]);
    const auto whole = place.heed("eval m --test pairs.csv --json").json()["test"];
    CHECK(whole["overlap"]["examples"] == 180);
    CHECK(whole["overlap"]["without"]["cer"] == trained["test"]["cer"]);
  }
}

TEST_CASE("One's own folder comes before a data set of its name") {
  const Workplace place;
  const Outcome own = place.shell("mv data imdb && \"$heed\" " + memorise + "--data imdb");
  CHECK(own.json()["examples"]["test"] == 100);
  const std::string into_dates =
      "train luong --data dates --limit 5 --epochs 1 --set hidden=4 --out dates --resume";
  CHECK(place.heed(into_dates).code == 0);
  CHECK(place.heed(into_dates).code == 0);
}
