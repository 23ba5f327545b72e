// Users' own files, and runs that are stopped.
#include "tests/cli/workplace.h"

namespace {

const std::string train_quickly =
    "train bigru-attention --set embedding=8 hidden=8 layers=1 lr=0.02 word_dropout=0 "
    " --epochs 6 ";

std::string repeated_rows(const std::string& rows, int times) {
  std::string all;
  for (int i = 0; i < times; ++i) all += rows;
  return all;
}

// With each # replaced by a number, so that no row is a copy of another.
std::string numbered_rows(const std::string& rows, int times) {
  std::string all;
  for (int i = 0; i < times; ++i) {
    for (const char letter : rows)
      all += letter == '#' ? std::to_string(i) : std::string(1, letter);
  }
  return all;
}

std::string weights_in(const Workplace& place, const std::string& folder) {
  return detail::read_file(place / folder / "model.safetensors");
}

// Starts a long run, and goes on once it has a checkpoint.
std::string in_background(const std::string& arguments, const std::string& folder) {
  return fmt::format(
      "\"$heed\" {} 2>log >/dev/null & while kill -0 $! && [ ! -e {}/metrics.jsonl ]; do sleep "
      "0.01; done; ",
      arguments, folder);
}

}  // namespace

TEST_CASE("A table trains, and eval matches its labels by name") {
  const Workplace place;
  place.write("pets.csv",
              "text,label\n,ant\n" +
                  numbered_rows("tiny red #,ant\nbuzz honey #,bee\npurr fur #,cat\n", 30));
  const Outcome trained = place.heed(train_quickly + "--data pets.csv --out pets --json");
  REQUIRE(trained.code == 0);
  CHECK(trained.json()["examples"] ==
        nlohmann::json{{"train", 72}, {"validation", 9}, {"test", 9}});
  CHECK(trained.json()["read_reports"][0]["skipped"][0]["count"] == 1);
  CHECK_THAT(trained.err,
             mentions("Read 90 examples") && mentions("Skipped 1: no text (first: line 2)") &&
                 mentions("'ant' 24") && mentions("median 3") && mentions("unknown words: 0.00%"));

  place.write(
      "saved.csv",
      "\xef\xbb\xbfMy pets;;\r\n\r\nId; Text ;LABEL\r\n" +
          numbered_rows("1;tiny red #;ant\r\n2;\"buzz honey #\";bee\r\n;;\r\n3;purr fur #;cat\r\n",
                        30));
  REQUIRE(place.heed(train_quickly + "--data saved.csv --out saved").code == 0);
  CHECK((weights_in(place, "saved") == weights_in(place, "pets")));

  place.write("four.tsv",
              "label\ttext\ncat\tpurr fur\nbee\tbuzz honey\ncat\tbuzz honey\ndog\tpurr fur\n");
  const Outcome scored = place.heed("eval pets --data four.tsv --json");
  CHECK(scored.json()["examples"]["test"] == 4);
  CHECK(scored.json()["test"]["accuracy"] == 0.5);
  CHECK(scored.json()["test"]["classes"][2]["recall"] == 0.5);
  CHECK(scored.json()["test"]["confusion"][1] ==
        nlohmann::json{{"actual", "cat"}, {"predicted", "bee"}, {"count", 1}});
  CHECK_THAT(scored.err, mentions("'dog' was not seen"));
  CHECK_THAT(place.heed("eval pets --data four.tsv").out,
             mentions("cat           2     50.00%   50.00%  50.00%") &&
                 mentions("cat                   0    1    1    0"));

  place.write("two.tsv", "label\ttext\ncat\tpurr fur\nbee\tbuzz honey\ncat\tbuzz honey\n");
  const auto said = lines_of(place.heed("predict pets", "purr fur\nbuzz honey\nbuzz honey\n").out);
  const int right =
      said.at(0).starts_with("cat") + said.at(1).starts_with("bee") + said.at(2).starts_with("cat");
  CHECK(place.heed("eval pets --data two.tsv --json").json()["test"]["accuracy"].get<double>() ==
        Approx(right / 3.));

  const auto top = place.heed("predict pets --top 2 --json 'purr fur'").json();
  CHECK(top["top"].size() == 2);
  CHECK(top["top"][0] == nlohmann::json{{"label", "cat"}, {"probability", top["probability"]}});
  CHECK(std::ranges::count(place.heed("predict pets --top 9 purr").out, '\t') == 5);
  CHECK(place.heed("predict pets --encoding cp1252", "caf\xe9\n").out ==
        place.heed("predict pets café").out);
  CHECK_THAT(place.heed("predict pets", "a\n" + repeated_rows("a ", 20'000) + "\nb\n").err,
             mentions("line 2 is cut"));

  place.write("header.csv", "text,label\n");
  place.write("latin.csv", "text,label\nfine,ant\nfine,caf\xe9\n");
  place.check_refusal("eval pets --data header.csv", 1, "header.csv");
  place.check_refusal(train_quickly + "--data latin.csv --json", 1, "latin.csv, line 3");
  place.check_refusal(train_quickly + "--data pets.csv --label-column kind", 1, "label");
  place.check_refusal(train_quickly + "--data pets.csv --freeze", 2, "--vectors");
  place.check_refusal(train_quickly + "--data pets.csv --vectors none.txt", 1, "none.txt");
  place.write(
      "new.csv",
      "text,label\n" + numbered_rows("bark woof #,dog\nfur #,cat\nred #,ant\nbuzz #,bee\n", 20));
  CHECK_THAT(place.heed("train bigru-attention --data new.csv --init pets --epochs 1").err,
             mentions("2 new words and 1 new label: 'dog'"));
}

TEST_CASE("Several labels a text go through train, eval and predict") {
  const Workplace place;
  place.write("posts.txt",
              numbered_rows(
                  "__label__a oven #\n__label__b nail #\n__label__a __label__b oven nail #\n", 50));
  place.check_refusal(train_quickly + "--data posts.txt", 1, "--multi-label");
  REQUIRE(place.heed(train_quickly + "--data posts.txt --multi-label --out posts").code == 0);
  place.write("more.txt", "__label__a oven\n__label__b nail\n__label__a __label__b oven nail\n");
  CHECK(place.heed("eval posts --data more.txt --json").json()["test"]["micro_f1"] == 1);
  CHECK(place.heed("predict posts --json 'oven nail'").json()["labels"].size() == 2);
  CHECK(place.heed("predict posts --json nail").json()["labels"] == nlohmann::json::array({"b"}));
}

TEST_CASE("A run leaves its metrics, and a page on which users' text stays text") {
  const Workplace place;
  place.write("<i>.tsv",
              "text\tlabel\n" + numbered_rows("<script>go()</script> # up up up\t<u>\n"
                                              "<script>go()</script> # down down down\t\"&{}\n",
                                              40));
  // The page quotes a text only if it is probably mislabelled.
  place.write("wrong.tsv", "text\tlabel\n<script>go()</script> down down down\t<u>\n");
  REQUIRE(place.heed(train_quickly + "--data '<i>.tsv' --test wrong.tsv --out run").code == 0);
  const std::string page = detail::read_file(place / "run/report.html");
  CHECK_THAT(page, mentions("&#60;script&#62;go()") && mentions("&#34;&#38;{}") &&
                       mentions("<svg") && mentions("Confusion matrix"));
  CHECK_THAT(page,
             !mentions("<script") && !mentions("<u>") && !mentions("<i>") && !mentions("http:"));

  std::map<std::string, int> events;
  for (const std::string& line : lines_of(detail::read_file(place / "run/metrics.jsonl")))
    ++events[nlohmann::json::parse(line)["event"]];
  CHECK(events ==
        std::map<std::string, int>{{"start", 1}, {"step", 30}, {"epoch", 6}, {"test", 1}});
  place.write("mine/report.html", "mine");
  place.check_refusal(train_tiny + "--out mine", 1, "already holds a report.html");
}

TEST_CASE("After Ctrl-C, SIGTERM or kill -9, --resume ends in the same bytes") {
  const Workplace place;
  const std::string train = train_tiny + "--epochs 12 --checkpoint-seconds 0 ";
  REQUIRE(place.heed(train_tiny + "--epochs 12 --out whole").code == 0);
  for (const auto& [signal, code] : {std::pair{"INT", 130}, {"TERM", 143}, {"KILL", 137}}) {
    const std::string command = fmt::format("{}--out {} ", train, signal);
    CHECK(place.shell(in_background(command, signal) + fmt::format("kill -{} $!; wait $!", signal))
              .code == code);
    place.check_refusal(command, 1, "holds an unfinished run");
    CHECK_THAT(place.heed(command + "--resume").err, mentions("Resuming after step"));
    CHECK((weights_in(place, signal) == weights_in(place, "whole")));
    CHECK(std::distance(std::filesystem::recursive_directory_iterator(place / signal), {}) == 8);
  }
  const auto lines = lines_of(detail::read_file(place / "whole/metrics.jsonl")).size();
  CHECK(place.heed(train + "--out whole --resume").code == 0);
  CHECK(lines_of(detail::read_file(place / "whole/metrics.jsonl")).size() == lines);
  CHECK_THAT(place.heed(train + "--out new --resume").err, mentions("starts from the beginning"));
}

TEST_CASE("A run's folder refuses a second run, other settings and other data") {
  const Workplace place;
  const std::string train = train_tiny + "--epochs 1000000 ";
  const Outcome second = place.shell(in_background(train, "runs/bigru-attention-1") + "\"$heed\" " +
                                     train + "--resume; code=$?; kill $!; wait; exit $code");
  CHECK(second.code == 1);
  CHECK_THAT(second.err, mentions("runs/bigru-attention-1 is in use by another run"));
  place.check_refusal(train + "--resume --set lr=0.002", 1, "lr was 0.001 and is now 0.002");
  place.check_refusal(train + "--resume --balance", 1, "balance was off and is now on");
  for (const auto& review : std::filesystem::directory_iterator(place / "data/train/pos"))
    place.write(review.path().string(), "Changed.");
  place.check_refusal(train + "--resume", 1, "the training data was 90 examples");
}

TEST_CASE("Labels that are kept apart, and differ only in how they were typed, get a warning") {
  const Workplace place;
  const auto is_doubted = [&](const std::string& one, const std::string& other) {
    place.write("two.csv",
                "text,label\n" + numbered_rows("a #," + one + "\nb #," + other + "\n", 10));
    const auto run = place.heed(train_quickly + "--data two.csv --exact-labels");
    REQUIRE_THAT(run.err, mentions("2 labels in training"));
    return run.err.find("are different labels") != std::string::npos;
  };
  CHECK(is_doubted("neg", "neg."));
  CHECK(is_doubted("neg", "ｎｅｇ"));
  CHECK(is_doubted("Élevé", "élevé"));
  CHECK(is_doubted("1", "1.0"));
  CHECK_FALSE(is_doubted("A+", "A-"));
  CHECK_FALSE(is_doubted("1.5", "15"));
}

TEST_CASE("A held-out accuracy allows for the classes of one row, which cannot be held out") {
  const Workplace place;
  const std::string common = numbered_rows("good #,pos\nbad #,neg\n", 45);
  place.write("common.csv", "text,label\n" + common);
  place.write("tail.csv", "text,label\n" + common + numbered_rows("odd #,rare#\n", 10));
  const auto scores = [&](const std::string& arguments) {
    return place.heed("train --json " + arguments).json()["test"];
  };
  const auto tail = scores("--data tail.csv");
  CHECK(tail["accuracy"] == 1);
  CHECK(tail["expected_accuracy"] == 0.9);
  CHECK_THAT(place.heed("train --data tail.csv").out, mentions("Expected on new rows: 90.00%"));
  CHECK_FALSE(scores("--data common.csv").contains("expected_accuracy"));
  CHECK_FALSE(scores("--data tail.csv --test common.csv").contains("expected_accuracy"));
}

TEST_CASE("A label in another spelling is the model's own, unless the model has both") {
  const Workplace place;
  const auto write = [&](const std::string& name, const std::string& rows) {
    place.write(name, "text,label\n" + numbered_rows(rows, 10));
  };
  const auto scores = [&](const std::string& model, const std::string& file) {
    const auto run = place.heed("eval " + model + " --json --test " + file);
    CHECK_THAT(run.err, !mentions("not seen"));
    return run.json()["test"];
  };
  write("mixed.csv", "good #,positive\nfine #,Positive\nnice #,positive\nbad #,1\n");
  write("clean.csv", "great #,positive\nawful #,1\n");
  write("other.csv", "great #,POSITIVE\nawful #,1.0\n");
  CHECK_THAT(place
                 .heed(train_quickly +
                       "--data mixed.csv --validation other.csv --test other.csv --out one")
                 .err,
             mentions("'Positive' as 'positive'; --exact-labels") &&
                 mentions("2 labels in training") && !mentions("lacks"));
  CHECK(scores("one", "other.csv") == scores("one", "clean.csv"));
  CHECK_THAT(
      place.heed("train --init one --epochs 1 --data other.csv --test clean.csv --out more").err,
      mentions("2 labels in training"));

  REQUIRE(place.heed(train_quickly + "--data mixed.csv --exact-labels --out both").code == 0);
  const nlohmann::json classes = scores("both", "mixed.csv")["classes"];
  REQUIRE(classes.size() == 3);
  CHECK(classes[1]["examples"] == 10);
  CHECK(classes[2]["examples"] == 20);

  // A run of release 1.0 reads its labels as that did. This one began on other data.
  std::filesystem::copy(HEED_SOURCE_DIR "/tests/samples/run-v1/cnn", place / "old",
                        std::filesystem::copy_options::recursive);
  CHECK_THAT(place.heed("train cnn --data mixed.csv --out old --resume").err,
             mentions("3 labels in training"));

  write("lists.csv", "a #,0\nb #,4\nc #,\"0,4\"\n");
  place.check_refusal(train_quickly + "--data lists.csv", 1, "give --multi-label");
}

TEST_CASE("A JSON array and a compressed table give the CSV's model and answers") {
  const Workplace place;
  place.write("a.csv", "text,label\n" + numbered_rows("good #,pos\nbad #,neg\n", 10));
  REQUIRE(place.heed(train_quickly + "--data a.csv --out csv").code == 0);
  for (const std::string name : {"a.json", "a.csv.xz"}) {
    CAPTURE(name);
    REQUIRE(place.heed("predict csv --input a.csv --output " + name).code == 0);
    REQUIRE(
        place.heed(fmt::format("{}--overwrite --out other --data {}", train_quickly, name)).code ==
        0);
    CHECK(place.shell("cmp csv/model.safetensors other/model.safetensors").code == 0);
    CHECK(place.heed("predict csv --input " + name).out ==
          place.heed("predict csv --input a.csv").out);
  }
}

TEST_CASE("Doubtful data gets a warning, and hopeless data a refusal, before training") {
  const Workplace place;
  place.write(
      "odd.csv",
      "text,label\n" + numbered_rows("good #,pos\nfine #,pos.\nhm #,NA\nboth #,\"a,b\"\n", 10));
  place.write("other.csv", "text,label\ngood,1\nbad,0\n");
  CHECK_THAT(place.heed(train_quickly + "--data odd.csv --validation odd.csv --test other.csv").err,
             mentions("'pos' and 'pos.' are different") && mentions("'NA' is a label") &&
                 mentions("give --multi-label") &&
                 mentions("40 of the 40 validation examples are also in training") &&
                 mentions("test data has 2 labels that"));
  place.check_refusal(train_quickly + "--data odd.csv --validation other.csv", 1,
                      "are not the training data's");
  place.check_refusal(train_quickly + "--data odd.csv --lr 1", 2, "--set KEY=VALUE");
  place.check_refusal("explain runs/bigru-attention-1 good --html odd.csv", 1,
                      "would replace odd.csv");

  // The latest run has ended, so it is not the one to resume, or to overwrite.
  CHECK(place.heed(train_quickly + "--data odd.csv --resume --overwrite --json").json()["out"] ==
        "runs/bigru-attention-2");
}
