// The commands under mpirun.
#include "tests/cli/workplace.h"

namespace {

bool can_start_ranks() {
  if (!optim::has_mpi()) WARN("skipped: this build has no MPI");
  return optim::has_mpi();
}

std::string on_ranks(int count) {
  return fmt::format("'{}/tests/support/mpirun' -n {} ", HEED_SOURCE_DIR, count);
}

}  // namespace

TEST_CASE("Three ranks train and score as one does, and only one speaks") {
  if (!can_start_ranks()) return;
  const Workplace place;
  const std::string train = GENERATE(
      train_tiny + "--set dropout=0 batch_size=44 ",
      std::string("train luong --data dates --limit 25 --set embedding=8 hidden=8 dropout=0 "
                  "batch_size=12 max_output_length=4 "));
  const std::string options = "--set optimizer=sgd lr=0.1 --epochs 2 --json";
  const auto one = place.heed(train + options + " --out one").json();
  const Outcome outcome = place.shell(on_ranks(3) + "\"$heed\" " + train + options);
  CAPTURE(outcome.err);
  REQUIRE(outcome.code == 0);
  const auto three = outcome.json();
  CHECK(three["train_tokens"] == one["train_tokens"]);
  CHECK(three["test"]["accuracy"] == one["test"]["accuracy"]);
  for (const char* split : {"validation", "test"})
    CHECK(three[split]["loss"].get<double>() == Approx(one[split]["loss"].get<double>()));
  check_agree(
      tensors_of(load_safetensors(place / three["out"].get<std::string>() / "model.safetensors")),
      tensors_of(load_safetensors(place / "one/model.safetensors")), 1e-5);
  CHECK(std::distance(std::filesystem::directory_iterator(place / "runs"), {}) == 1);
  CHECK_THAT(outcome.err, mentions("in each of 3 ranks") && mentions("epoch 1/2:"));
  CHECK(outcome.err.find("epoch 1/2:") == outcome.err.rfind("epoch 1/2:"));
}

TEST_CASE("A rank that fails or dies ends the job, and the run resumes") {
  if (!can_start_ranks()) return;
  const Workplace place;
  const std::string heed = "\"$heed\" " + train_tiny + "--epochs 6 ";
  const Outcome lost = place.shell(on_ranks(1) + heed + ": -n 1 " + heed + "--test absent.csv");
  CHECK(lost.code == 1);
  CHECK_THAT(lost.err, mentions("heed: rank 1: ") && mentions("absent.csv"));

  // Rank 1 is killed as soon as there is a checkpoint.
  place.write("doomed",
              "(while [ ! -e m/metrics.jsonl ]; do sleep 0.01; done; kill -9 $$) & exec \"$@\"");
  const std::string often = heed + "--checkpoint-seconds 0 --out m ";
  CHECK(place.shell(on_ranks(1) + often + ": -n 1 sh doomed " + often).code != 0);
  CHECK_FALSE(exists(place / "m/model.safetensors"));
  const Outcome resumed = place.shell(on_ranks(2) + heed + "--out m --resume");
  CHECK(resumed.code == 0);
  CHECK_THAT(resumed.err, mentions("Resuming after step"));
  REQUIRE(place.shell(on_ranks(2) + heed + "--out whole").code == 0);
  CHECK((detail::read_file(place / "m/model.safetensors") ==
         detail::read_file(place / "whole/model.safetensors")));

  place.write("a.csv", "text,label\ngood,pos\nbad,neg\n");
  place.write("b.csv", "text,label\nbad,neg\ngood,pos\n");
  const Outcome mixed = place.shell(
      on_ranks(1) + "\"$heed\" eval m --data a.csv : -n 1 \"$heed\" eval m --data b.csv");
  CHECK(mixed.code == 1);
  CHECK_THAT(mixed.err, mentions("the data to score is 2 examples") && mentions("on rank 1"));
}

TEST_CASE("Two ranks train a language model as one does") {
  if (!can_start_ranks()) return;
  const Workplace place;
  std::string prose;
  for (const std::string& text : datasets::generate_reviews(30, 0).train.texts)
    prose += text + "\n";
  place.write("prose.txt", prose);
  const std::string train =
      "train gpt --data prose.txt --set embedding=32 layers=1 context=16 batch_size=31 "
      "optimizer=sgd lr=0.1 --epochs 1 --json --out ";
  const auto one = place.heed(train + "one").json();
  const Outcome outcome = place.shell(on_ranks(2) + "\"$heed\" " + train + "two");
  CAPTURE(outcome.err);
  REQUIRE(outcome.code == 0);
  CHECK(outcome.json()["train_tokens"] == one["train_tokens"]);
  CHECK(outcome.json()["test"]["loss"].get<double>() == Approx(one["test"]["loss"].get<double>()));
  check_agree(tensors_of(load_safetensors(place / "two/model.safetensors")),
              tensors_of(load_safetensors(place / "one/model.safetensors")), 1e-5);
}
