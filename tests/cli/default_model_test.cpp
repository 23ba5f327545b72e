// Training with nothing chosen, and acting on the probabilities.
#include "tests/cli/workplace.h"

TEST_CASE("train needs only data, says what it chose, and reports what can be trusted") {
  const Workplace place;
  const Outcome outcome = place.heed("train --data data");
  REQUIRE(outcome.code == 0);
  CHECK_THAT(outcome.out, mentions("Test accuracy") && mentions("runs/auto-1"));
  CHECK_THAT(outcome.err, mentions("cross-validation"));
  CHECK_THAT(lines_of(outcome.err).back(), mentions("--set from=sentence-transformers"));
  CHECK_THAT(detail::read_file(place / "runs/auto-1/report.html"),
             mentions("Reliability diagram") && mentions("Accuracy against coverage") &&
                 mentions("the weakest first") && mentions("probably mislabelled"));

  const auto scores = place.heed("eval runs/auto-1 --data data --json").json()["test"];
  CHECK(scores["coverage"][0]["examples"] == 100);
  CHECK(scores["coverage"][0]["accuracy"] == scores["accuracy"]);
  CHECK(place.heed("predict runs/auto-1 zzz --min-probability 1").out.starts_with("\t0."));
  place.check_refusal("predict runs/auto-1 zzz --min-probability 80", 2, "--min-probability");
  CHECK(place.heed("train --data data --init runs/auto-1 --json").json()["model"] == "auto");
}
