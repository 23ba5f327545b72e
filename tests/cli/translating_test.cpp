// The commands, with models that write text.
#include "tests/cli/workplace.h"

namespace {

const std::string tiny_sizes = " --set embedding=16 layers=1 encoder_layers=1 lr=0.03 ";

}  // namespace

TEST_CASE("Pairs train, score, predict and explain") {
  const Workplace place;
  std::string sources, targets;
  for (int i = 0; i < 30; ++i) {
    sources += "eins <b>\nzwei\neins zwei\n";
    targets += "one <i>\ntwo\none two\n";
  }
  place.write("t.de", sources);
  place.write("t.en", targets);
  const std::string train =
      "train luong --data t.de,t.en --validation t.de,t.en --test t.de,t.en --epochs 12" +
      tiny_sizes + "hidden=16 ";
  const Outcome trained = place.heed(train + "--out m --json");
  REQUIRE(trained.code == 0);
  CHECK(trained.json()["test"]["accuracy"] == 1);
  CHECK(trained.json()["test"]["wer"] == 0);
  CHECK(trained.json()["settings"]["target_tokens"] == "words");
  CHECK(trained.json()["train_tokens"] == 12 * 30 * 16);
  CHECK_THAT(detail::read_file(place / "m/report.html"),
             mentions("one &#60;i&#62;") && !mentions("<i>"));

  place.write("two.tsv", "target\tsource\ntwo\tzwei\nthree\tzwei\n");
  CHECK(place.heed("eval m --test two.tsv --beam 1 --json").json()["test"]["accuracy"] == 0.5);
  const Outcome predicted = place.heed(
      "predict m", "Zwei\n\n" + std::string(20'000, ' ') + sources.substr(0, 4) + " <b>\n");
  CHECK(predicted.out == "two\n\n" + std::string(20'000, ' ') + "one <i>\n");
  const auto best = place.heed("predict m zwei --n-best 3 --json").json();
  CHECK(best["text"] == "two");
  CHECK(best["candidates"][1]["score"] < best["score"]);
  CHECK(lines_of(place.heed("predict m zwei --n-best 3").out).size() == 3);
  CHECK(place.heed("predict m zwei --top-k 1").out == "two\n");
  CHECK(place.heed("predict m zwei --prefix one").out.starts_with("one"));

  const auto explained = place.heed("explain m 'eins <b>' --html a.html --json").json();
  CHECK(explained["output_tokens"] == nlohmann::json{"one", "<i>", "<end>"});
  CHECK(explained["weights"][2].size() == 3);
  CHECK_THAT(detail::read_file(place / "a.html"), mentions("&#60;b&#62;") && !mentions("<b>"));

  place.write("short.en", "one\n");
  place.check_refusal("train luong --data t.de,short.en", 1, "90");
  place.check_refusal(train + "--balance", 2, "--balance does not apply to luong");
  place.check_refusal(train + "attention_decay=coverage", 2, "attention_decay=coverage needs");
  place.check_refusal(train + "optimizer=sgd lr=1e38", 1, "lower learning rate");
  place.check_refusal("predict m zwei --top 2", 2, "--top does not apply to luong");
  place.check_refusal("predict m zwei --prefix seven", 1, "cannot write all of the prefix");
  place.check_refusal(train_tiny + "--source de", 2, "--source does not apply");
}

TEST_CASE("A translator whose table has language names for a header is scored and resumed") {
  const Workplace place;
  std::string table = "German,English\n";
  for (int i = 0; i < 40; ++i) table += fmt::format("eins {0},one {0}\n", i);
  place.write("t.csv", table);
  const std::string train = "train luong --data t.csv --json --epochs 2" + tiny_sizes + "hidden=4 ";
  const Outcome trained = place.heed(train + "--source German --out m");
  REQUIRE(trained.code == 0);

  // The model remembers the names, so the header is not taken for a pair.
  const auto scored = place.heed("eval m --data t.csv --json").json();
  CHECK(scored["read_reports"][0]["examples"] == 40);
  CHECK(scored["test"] == trained.json()["test"]);
  CHECK(place.heed(train + "--init m --out next").json()["read_reports"][0]["examples"] == 40);
  CHECK(lines_of(place.heed("predict m --input t.csv").out).size() == 40);

  place.check_refusal(train + "--out m --resume", 1, "--source");
  const Outcome resumed = place.heed(train + "--out m --resume --source German");
  REQUIRE_THAT(resumed.err, mentions("Resuming after step"));
  CHECK(resumed.json()["test"] == trained.json()["test"]);

  // Release 1.0 stored no names.
  auto config = nlohmann::ordered_json::parse(detail::read_file(place / "m/config.json"));
  REQUIRE(config.erase("reading") == 1);
  config.erase("checksums");
  config["version"] = 1;
  place.write("m/config.json", config.dump());
  place.check_refusal("eval m --test t.csv", 1, "--source");
  CHECK(place.heed("eval m --test t.csv --source German --json").json()["examples"]["test"] == 40);
}

TEST_CASE("A very long line between two short ones gets three answers") {
  const Workplace place;
  REQUIRE(place.heed("demo transformer-seq2seq --limit 20 --epochs 1 --out m" + tiny_sizes).code ==
          0);
  std::string words;
  for (int i = 0; i < 20'000; ++i) words += "May ";
  const Outcome outcome = place.heed("predict m", "1 May\n" + words + "\n2 May\n");
  CHECK(lines_of(outcome.out).size() == 3);
  CHECK_THAT(outcome.err, mentions("line 2 is cut"));
}

TEST_CASE("The listener's demo says that it hears tones, and bad sound files are named") {
  if (!datasets::can_read_audio()) {
    WARN("skipped: built without libsndfile and KISS FFT");
    return;
  }
  const Workplace place;
  const Outcome demo = place.heed("demo las --limit 8 --epochs 1 --out m" + tiny_sizes);
  REQUIRE(demo.code == 0);
  CHECK_THAT(demo.err, mentions("generated tones, not speech"));
  CHECK_THAT(detail::read_file(place / "m/report.html"), mentions("over the spectrogram"));
  place.write("empty.wav", "");
  place.write("list.txt", "empty.wav\n");
  place.check_refusal("predict m --input list.txt", 1, "list.txt, line 1");
  place.check_refusal("explain m empty.wav", 1, "empty.wav");
  place.check_refusal("explain m", 2, "needs a sound file");
}
