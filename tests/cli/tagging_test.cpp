// Every command, for a tagger.
#include "tests/cli/workplace.h"

TEST_CASE("The commands train, score, run, explain and compress a tagger") {
  const Workplace place;
  std::string rows;
  for (int i = 0; i < 100; ++i) {
    rows += fmt::format("<b> SYM O\n{} NAME B-PER\nsaw VERB O\n{} NAME B-LOC\n{} NUM O\n\n",
                        i % 2 == 0 ? "Ada" : "Zoë", i % 3 == 0 ? "Rome" : "Oslo", i);
  }
  place.write("names.conll", rows);
  const std::string train =
      "train --task tag --data names.conll --set embedding=8 filters=8 hidden=8 characters=64 "
      "lr=0.05 dropout=0 --epochs 4 --json --out ";
  const auto trained = place.heed(train + "run").json();
  CHECK(trained["model"] == "bilstm-crf");
  for (const char* key : {"f1", "precision", "recall", "accuracy"})
    CHECK(trained["test"][key] == 1);
  CHECK_THAT(detail::read_file(place / "run/report.html"),
             mentions("<small>LOC</small></mark>") && mentions("&#60;b&#62;"));
  CHECK(place.heed("eval run --data names.conll --json").json()["test"] == trained["test"]);

  const auto spans = place.heed("predict run 'Zoë saw Rome' --json").json()["spans"];
  REQUIRE(spans.size() == 2);
  auto place_name = spans[1];
  CHECK(place_name["probability"] > 0.5);
  place_name.erase("probability");
  CHECK(place_name ==
        nlohmann::json{{"label", "LOC"}, {"text", "Rome"}, {"begin", 9}, {"end", 13}});
  CHECK_THAT(place.heed("predict run saw 'Ada saw'").out,
             mentions("1\t(no spans)\n2\tPER\tAda\t0\t3\t"));
  CHECK(place.heed("predict run 'Ada saw' --min-probability 1 --json").json()["spans"].empty());
  place.write("in.csv", "id,text\n1,Ada saw Oslo\n");
  REQUIRE(place.heed("predict run --input in.csv --output out.csv").code == 0);
  CHECK_THAT(detail::read_file(place / "out.csv"),
             mentions(R"("Ada|Oslo","PER|LOC","0|8","3|12",)"));
  place.write("in.jsonl", R"({"text": "  Ada\r\nsaw Oslo"})");
  const auto in_cell = place.heed("predict run --input in.jsonl --json").json()["spans"];
  CHECK(in_cell.front()["begin"] == 2);
  CHECK(in_cell.back()["end"] == 15);
  CHECK_THAT(place.heed("explain run 'Ada saw Rome' --html why.html").out,
             mentions("[Ada](PER) saw [Rome](LOC)"));
  CHECK_THAT(detail::read_file(place / "why.html"), mentions("Ada<small>PER</small>"));
  CHECK(place.heed("compress run --int8 --data names.conll --out small --json")
            .json()["after"]["f1"] == 1);

  // A model remembers which column it has learnt.
  REQUIRE(place.heed(train + "parts --label-column 2").code == 0);
  CHECK_THAT(place.heed("eval parts --data names.conll").out, mentions("Accuracy: 100.00%"));
  for (const std::string model : {"", "pretrained"}) {
    CHECK(place.heed("demo " + model + " --task tag --limit 30 --epochs 1 --json").json()["task"] ==
          "token-classification");
  }
  place.check_refusal("train --data names.conll", 1, "--task tag");
  place.check_refusal("predict run text --top 2", 2, "--top does not apply");

  if (!optim::has_mpi()) return;
  const Outcome on_ranks = place.shell(
      fmt::format("'{}/tests/support/mpirun' -n 2 \"$heed\" {}ranks", HEED_SOURCE_DIR, train));
  CAPTURE(on_ranks.err);
  CHECK(on_ranks.json()["train_tokens"] == trained["train_tokens"]);
  CHECK(on_ranks.json()["test"]["loss"].get<double>() ==
        Approx(trained["test"]["loss"].get<double>()).epsilon(0.01));
}
