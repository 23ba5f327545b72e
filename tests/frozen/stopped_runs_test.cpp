// Runs that held out their own validation and test rows. Each sample has a checkpoint from
// part-way, and what the unbroken run ended with.
#include "tests/cli/workplace.h"
#include "tests/frozen/samples.h"

namespace {

struct SplitRun {
  std::string model, data, options;
};

const std::vector<SplitRun> split_runs{
    {"cnn", "rows.csv", "--epochs 30 --seed 3 --set embedding=4 filters=4 lr=0.01"},
    {"luong", "rows.tsv",
     "--epochs 12 --seed 3 --beam 1 --set embedding=4 hidden=4 layers=1 encoder_layers=1 lr=0.01"}};

nlohmann::json lay_out(const Workplace& place, const SplitRun& run) {
  copy(samples / "split-run-v1" / run.model, place.path(),
       std::filesystem::copy_options::recursive);
  return nlohmann::json::parse(detail::read_file(place / "result.json"));
}

}  // namespace

TEST_CASE("A checkpoint of release 1.0 resumes with the split that it began with") {
  for (const SplitRun& run : split_runs) {
    CAPTURE(run.model);
    const Workplace place;
    const auto then = lay_out(place, run);
    const std::string resume = fmt::format("train {} --data {} --out stopped --resume --json {}",
                                           run.model, run.data, run.options);
    for (int time = 0; time < 2; ++time) {  // The second time, the checkpoint is this release's.
      const Outcome now = place.heed(resume);
      REQUIRE_THAT(now.err, mentions("Resuming after step"));
      CHECK(now.json()["examples"] == then["examples"]);
      CHECK(now.json()["test"]["loss"].get<double>() ==
            Approx(then["test"]["loss"].get<double>()).epsilon(1e-3));
    }
  }
}

TEST_CASE("A model of release 1.0 is not scored on its rows, or else says that it may be") {
  for (const SplitRun& run : split_runs) {
    CAPTURE(run.model);
    const Workplace place;
    const auto then = lay_out(place, run);
    const Index rows = then["read_reports"][0]["examples"], tested = then["examples"]["test"];
    const std::string eval = "eval finished --json --data " + run.data;
    const std::string update =
        fmt::format("train {} --init finished --epochs 1 --json --data {}", run.model, run.data);
    CHECK_THAT(place.heed(eval).json()["warnings"].dump(), mentions("has no record of the rows"));
    CHECK_THAT(place.heed(update).json()["warnings"].dump(), mentions("has no record of the rows"));

    // Its checkpoint tells which rows they were, even in a file that has grown.
    rename(place / "stopped/checkpoint", place / "finished/checkpoint");
    const auto scored = place.heed(eval).json();
    CHECK(scored["warnings"].empty());
    CHECK(scored["left_out"] == rows - tested);
    CHECK(scored["test"]["loss"].get<double>() ==
          Approx(then["test"]["loss"].get<double>()).epsilon(1e-3));
    const auto lines = lines_of(detail::read_file(place / run.data));
    place.write(run.data, detail::read_file(place / run.data) + "new" + lines.back() + "\n");
    CHECK(place.heed(update).json()["left_out"] == rows - tested);
  }
}

TEST_CASE("A checkpoint of release 2.0 resumes, for every task") {
  const Workplace place;
  copy(samples / "run-v2", place.path(), std::filesystem::copy_options::recursive);
  const auto runs = nlohmann::json::parse(detail::read_file(place / "runs.json"));
  REQUIRE(runs.size() > 5);
  for (const auto& then : runs) {
    const std::string train = then["command"];
    CAPTURE(train);
    const Outcome now = place.heed(train + " --resume --json");
    REQUIRE_THAT(now.err, mentions("Resuming after step"));
    CHECK(now.json()["examples"] == then["examples"]);
    for (const auto& score : then["test"].items()) {
      CHECK(now.json()["test"][score.key()].get<double>() ==
            Approx(score.value().get<double>()).epsilon(1e-3));
    }
  }
}
