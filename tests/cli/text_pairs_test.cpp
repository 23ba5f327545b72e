// The commands, on pairs of texts.
#include "tests/cli/workplace.h"

TEST_CASE("The commands train, score, run, explain and compress a model of pairs") {
  const Workplace place;
  std::string table = "left,right,score\n";
  for (int i = 0; i < 80; ++i)
    table +=
        fmt::format("film {},<b>{} one {},{}\n", i, i % 2 == 0 ? "awful" : "great", i, 1 + i % 2);
  place.write("pairs.csv", table);
  const std::string train =
      "train --task regress --data pairs.csv --pair-column right --epochs 6 --json --set from=none "
      "embedding=8 heads=2 layers=1 feed_forward=8 lr=0.02 --out ";
  const auto trained = place.heed(train + "run").json();
  CHECK(trained["model"] == "pretrained");
  CHECK(trained["read_reports"][0]["pair_column"] == "right");
  CHECK(trained["test"]["pearson"] > 0.9);
  CHECK_THAT(detail::read_file(place / "run/report.html"), mentions(" | &#60;b&#62;great one"));
  CHECK(place.heed("eval run --data pairs.csv --json").json()["test"] == trained["test"]);

  const Outcome given = place.heed("predict run film --pair 'great one' --pair 'awful one'");
  const std::vector<std::string> values = lines_of(given.out);
  REQUIRE(values.size() == 2);
  CHECK(std::stod(values[0]) > std::stod(values[1]));
  for (const char* input :
       {"film\tgreat one\nfilm\tawful one\n", "right,left\ngreat one,film\nawful one,film\n",
        "query,passage\nfilm,great one\nfilm,awful one\n"})
    CHECK(place.heed("predict run", input).out == given.out);
  REQUIRE(place.heed("predict run --input pairs.csv --output out.csv").code == 0);
  CHECK(lines_of(detail::read_file(place / "out.csv"))[0].starts_with(
      "left,right,score,predicted_value"));
  CHECK_THAT(place.heed("predict run", "one, text\n").err,
             mentions("line 1") && mentions("not a pair"));

  const auto explained = place.heed("explain run film --pair 'great one' --json").json();
  CHECK(explained["pair"] == "great one");
  CHECK(explained["tokens"][1]["text"] == "great");
  CHECK(explained["tokens"][1]["in_pair"] == true);
  CHECK(place.heed("compress run --int8 --out int8 --json").json()["after"]["texts_per_second"] >
        0);
  CHECK(place.heed("train --init run --data pairs.csv --epochs 1 --json")
            .json()["settings"]["inputs"] == "pairs");
  CHECK(place.heed("demo --pairs --limit 30 --epochs 1 --json").json()["data"] ==
        "generated-paraphrases");

  place.check_refusal("predict run film", 2, "--pair");
  place.check_refusal("predict run a b c --pair d --pair e", 2, "3 texts");
  place.check_refusal("explain run film", 2, "--pair");
  place.check_refusal("eval run --data data", 1, "--pair-column needs a table");
  place.check_refusal("train cnn --data absent.csv --pair-column right", 2,
                      "cnn model takes single texts");

  if (!optim::has_mpi()) return;
  const Outcome on_ranks = place.shell(
      fmt::format("'{}/tests/support/mpirun' -n 2 \"$heed\" {}ranks", HEED_SOURCE_DIR, train));
  CAPTURE(on_ranks.err);
  CHECK(on_ranks.json()["test"]["pearson"] > 0.9);
}
