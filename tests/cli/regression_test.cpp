// Every command, for a task that the command line knows nothing of.
#include "tests/cli/workplace.h"

TEST_CASE("The commands train, score, run, explain and compress a regressor") {
  const Workplace place;
  std::string table = "text,stars\n";
  for (int i = 0; i < 120; ++i)
    table +=
        fmt::format("<b>{} film {},{}\n", i % 2 == 0 ? "awful" : "great", i, i % 2 == 0 ? 1.5 : 5);
  place.write("stars.csv", table);
  const std::string train =
      "train cnn --task regress --data stars.csv --set embedding=8 filters=8 lr=0.01 --epochs 5 "
      "--json --out ";
  const auto trained = place.heed(train + "run").json();
  CHECK(trained["task"] == "text-regression");
  CHECK(trained["test"]["rmse"] < 0.6);
  CHECK(trained["test"]["mae"] <= trained["test"]["rmse"]);
  CHECK(trained["test"]["pearson"] > 0.9);
  CHECK(trained["test"]["spearman"] > 0.8);
  CHECK_THAT(detail::read_file(place / "run/report.html"),
             mentions("The largest errors") && mentions("&#60;b&#62;great"));
  CHECK(place.heed("eval run --data stars.csv --json").json()["test"] == trained["test"]);
  CHECK(place.heed(train + "run --resume").json()["test"] == trained["test"]);

  const double value = place.heed("predict run 'great film' --json").json()["value"];
  CHECK(value > 4);
  CHECK(std::stod(place.heed("predict run 'great film'").out) == Approx(value).margin(1e-3));
  REQUIRE(place.heed("predict run --input stars.csv --output out.csv").code == 0);
  CHECK(
      lines_of(detail::read_file(place / "out.csv"))[0].starts_with("text,stars,predicted_value"));
  const auto explained = place.heed("explain run 'great film' --json").json();
  CHECK(explained["value"] == value);
  CHECK(explained["tokens"][0]["saliency"] > 0);
  const auto compressed =
      place.heed("compress run --int8 --prune 0.5 --data stars.csv --out small --json").json();
  CHECK(compressed["after"]["bytes"] < compressed["before"]["bytes"]);
  CHECK(compressed["after"]["pearson"] > 0.9);
  CHECK(place.heed("train cnn --init run --data stars.csv --epochs 1 --json").json()["task"] ==
        "text-regression");
  CHECK(place.heed("demo cnn --task regress --limit 50 --epochs 1 --json").json()["data"] ==
        "generated-ratings");

  place.check_refusal("predict run text --top 2", 2, "--top does not apply");
  place.check_refusal("train luong --task regress --data stars.csv", 2, "its tasks are: translate");
  place.check_refusal("train cnn --task regression --data stars.csv", 2, "did you mean 'regress'");

  if (!optim::has_mpi()) return;
  const Outcome on_ranks = place.shell(
      fmt::format("'{}/tests/support/mpirun' -n 2 \"$heed\" {}ranks", HEED_SOURCE_DIR, train));
  CAPTURE(on_ranks.err);
  CHECK(on_ranks.json()["test"]["rmse"] < 0.6);
}
