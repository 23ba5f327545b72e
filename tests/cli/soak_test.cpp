// Too long for every run of the tests: build/tests/test_models [soak]
#include <unistd.h>

#include <chrono>

#include "tests/cli/workplace.h"
#include "tests/frozen/samples.h"

namespace {

double resident_megabytes() {
  double all = 0, resident = 0;
  std::ifstream("/proc/self/statm") >> all >> resident;
  return resident * static_cast<double>(sysconf(_SC_PAGE_SIZE)) / 1e6;
}

// Between the first tenth of the work, when the caches have filled, and its end.
void check_flat(const char* work, const Values& megabytes) {
  const double early = megabytes.at(megabytes.size() / 10), late = megabytes.back();
  WARN(fmt::format("{}: {:.1f} MB after a tenth, and {:.1f} MB at the end", work, early, late));
  CHECK(late < early + 2);
}

}  // namespace

TEST_CASE("Runs of every task that are killed at random moments resume to the same bytes",
          "[.soak]") {
  const Workplace place;
  place.write("more.txt", "Not bad at all, I say.\nA dull story, I say.\n");
  std::string table = "text,other,stars\n", names, prose;
  const datasets::TextDataset reviews = datasets::generate_reviews(150, 1).train;
  for (Index i = 0; i < reviews.size(); ++i) {
    table += fmt::format("\"{}\",kind {} of {},{}\n", reviews.texts[i], reviews.labels[i], i,
                         1 + 3 * reviews.labels[i] + i % 2);
    names += fmt::format("Ada{} B-PER\nsaw O\nRome{} B-LOC\n{} O\n\n", i % 7, i % 5, i);
    prose += reviews.texts[i] + "\n";
  }
  place.write("stars.csv", table);
  place.write("names.conll", names);
  place.write("prose.txt", prose);
  const std::string table_data = " --data stars.csv --text-column text --label-column stars ";
  const std::string encoder = " --set from=none embedding=16 heads=2 layers=1 feed_forward=16 ";
  const std::string gpt = "gpt --data prose.txt --set embedding=32 layers=1 context=32 --epochs 2";
  REQUIRE(place.heed("train " + gpt + " --out base").code == 0);

  const std::string small = " --data data --epochs 8 --set embedding=16 ";
  const std::vector<std::string> runs{
      "bigru-attention" + small + "hidden=16 augment=swap,noise",
      "ngram-attention" + small + "hidden=16 --unlabelled more.txt",
      "transformer" + small + "feed_forward=16 adversarial=0.02",
      "auto" + small + "hidden=16",
      "cnn --task regress --set embedding=16 filters=16 --epochs 8" + table_data,
      "--task regress --pair-column other --epochs 4" + table_data + encoder,
      "--task embed --pair-column other --epochs 4" + table_data + encoder,
      "bilstm-crf --data names.conll --set embedding=8 filters=8 hidden=8 --epochs 8",
      "pretrained --task tag --data names.conll --epochs 8" + encoder,
      gpt + " --set dropout=0.1",
      "gpt --data stars.csv --text-column text --init base --set lora=2 --epochs 2",
      "luong --data dates --limit 100 --set embedding=16 hidden=16 average=2 --epochs 8",
      "las --data tones --limit 40 --set embedding=8 hidden=16 --epochs 6"};

  Generator random;
  int killed = 0;
  for (const std::string& model : runs) {
    const std::string train = "\"$heed\" train " + model + " --checkpoint-seconds 0 --out run";
    const auto files = [&] {
      std::map<std::string, std::string> all;
      for (const auto& file : std::filesystem::recursive_directory_iterator(place / "run")) {
        const auto name = file.path().filename();
        const bool has_times =
            name == "state.safetensors" || name == "metrics.jsonl" || name == "report.html";
        all[file.path()] = file.is_directory() || has_times ? "" : detail::read_file(file.path());
      }
      remove_all(place / "run");
      return all;
    };
    const auto start = std::chrono::steady_clock::now();
    const Outcome unbroken = place.shell(train);
    CAPTURE(model, unbroken.err);
    REQUIRE(unbroken.code == 0);
    const std::chrono::duration<double> whole = std::chrono::steady_clock::now() - start;
    const auto expected = files();
    for (const int goal = killed + 10; killed < goal;) {
      const double seconds = 0.001 + whole.count() * random.uniform();
      CAPTURE(seconds);
      killed += place.shell(fmt::format("timeout -s KILL {:.4f} {}", seconds, train)).code == 137;
      const Outcome resumed = place.shell(train + " --resume --threads 3");
      CAPTURE(resumed.err);
      CHECK(resumed.code == 0);
      CHECK((files() == expected));
    }
  }
}

TEST_CASE("Memory stays flat over 10,000 training steps", "[.soak]") {
  const datasets::TextDataset reviews = datasets::generate_reviews(3200, 0).train;
  Values megabytes;
  const auto measure = [&](const optim::EpochReport&) {
    megabytes.push_back(resident_megabytes());
  };
  models::TextClassifier::train(
      reviews, sample(reviews, 100, 0),
      {.settings = {{"epochs", "100"}, {"embedding", "32"}, {"hidden", "32"}},
       .on_epoch = measure});
  check_flat("bigru-attention", std::exchange(megabytes, {}));
  models::Translator::train(
      datasets::generate_dates(800).train, {},
      {.model = "luong",
       .settings = {{"epochs", "100"}, {"batch_size", "8"}, {"embedding", "16"}, {"hidden", "32"}},
       .on_epoch = measure});
  check_flat("luong", megabytes);
}

TEST_CASE("Memory stays flat over a million predictions", "[.soak]") {
  const auto classifier = models::TextClassifier::load(samples / "model-v1/ngram-attention");
  const std::vector<std::string> texts = datasets::generate_reviews(10'000, 0).train.texts;
  Values megabytes;
  for (int round = 0; round < 100; ++round) {
    for (const std::string& text : texts) classifier.predict(fmt::format("{} word{}", text, round));
    megabytes.push_back(resident_megabytes());
  }
  check_flat("predict", megabytes);
}
