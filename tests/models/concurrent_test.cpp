#include "tests/frozen/samples.h"
#include "tests/support/at_once.h"
#include "tests/support/numbers.h"

TEST_CASE("Every model answers several threads at once, from its first use", "[threads]") {
  const ScopedThreads three(3);
  for (const models::ModelInfo& info : models::bundled_models()) {
    CAPTURE(info.name);
    if (info.task == models::speech_task && !datasets::can_read_audio()) continue;
    const SampleModel model(samples / first_sample(info.name));
    const auto scores = at_once(4, [&](int) { return model.answer().score; });
    CHECK(scores == Values(4, model.answer().score));
  }
}

TEST_CASE("Threads explain and predict batches with one classifier", "[threads]") {
  const ScopedThreads three(3);
  const auto classifier = models::TextClassifier::load(samples / "model-v1/ngram-attention");
  const auto answers = [&](int) {
    return Values{
        classifier.explain("The film was great. 很好看").tokens.at(3).saliency,
        classifier.predict_all(std::vector<std::string>(200, "so awful")).back().probability};
  };
  const auto together = at_once(4, answers);
  CHECK(together == std::vector(4, answers(0)));
}
