#include "models/src/text/networks/cooccurrence.h"

#include "tests/models/variants.h"

namespace {

// Each text keeps to one of three groups of 40 ids, from 2 on.
std::vector<models::TokenIds> texts_on_three_subjects() {
  Generator random(1);
  std::vector<models::TokenIds> texts(300, models::TokenIds(30));
  for (Index i = 0; i < std::ssize(texts); ++i) {
    for (std::int32_t& id : texts[i])
      id = static_cast<std::int32_t>(2 + i % 3 * 40 + random.below(40));
  }
  return texts;
}

}  // namespace

TEST_CASE("Words with the same neighbours get vectors that point the same way") {
  const Tensor vectors = models::cooccurrence_vectors(texts_on_three_subjects(), 122, 3, 0);
  const Tensor words = slice(vectors, 0, 2);
  const Tensor subjects = reshape(expand(unsqueeze(eye(3), 1), {3, 40, 3}), {120, 3});
  // Centred, the three subjects stand 120 degrees apart.
  CHECK(difference(linear(words, words) / 3, 1.5 * linear(subjects, subjects) - 0.5) < 0.15);
  CHECK(values(vectors[0]) == Values(3, 0));

  for (const int count : {1, 3}) {
    const ScopedThreads some(count);
    CHECK(values(models::cooccurrence_vectors(texts_on_three_subjects(), 122, 3, 0)) ==
          values(vectors));
  }
}

TEST_CASE("Co-occurrence stops at the end of a text, and copes with fewer words than directions") {
  CHECK(values(models::cooccurrence_vectors({{2}, {}, {3}}, 4, 2, 0)) == Values(8, 0));
  const Tensor vectors = models::cooccurrence_vectors({{2, 3}, {4, 3}, {5, 6}}, 7, 20, 0);
  CHECK(difference(mean(vectors * vectors, 1), {0, 0, 1, 1, 1, 1, 1}) < 1e-5);
  CHECK(difference(vectors[2], vectors[4]) < 1e-5);
  CHECK(difference(vectors[2], vectors[5]) > 0.5);
}

TEST_CASE("embedding_init gives a classifier its first vectors") {
  const auto apart = [](const char* init) {
    const auto classifier = models::TextClassifier::train(
        verdicts(), {},
        options_for(variant_of("cnn"),
                    {{"embedding_init", init}, {"lr", "1e-9"}, {"epochs", "1"}}));
    const Tensor table = classifier.parameters().at("embed.weight").detach();
    const Tensor great = table[classifier.vocabulary().id("great")];
    const Tensor gap = great - table[classifier.vocabulary().id("awful")];
    return (sum(gap * gap) / sum(great * great)).item<double>();
  };
  CHECK(apart("cooccurrence") < 0.1);
  CHECK(apart("random") > 0.5);
}
