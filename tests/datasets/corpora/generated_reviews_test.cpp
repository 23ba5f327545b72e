#include <heed/datasets/generated_reviews.h>
#include <heed/datasets/vocabulary.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "tests/support/catch.h"

namespace heed::datasets {
namespace {

// The test accuracy of logistic regression on word counts.
double bag_of_words_accuracy(const TextSplits& splits) {
  const Vocabulary vocabulary = Vocabulary::build(splits.train);
  std::vector<double> weights(vocabulary.size());
  const auto score = [&](const std::vector<Index>& ids) {
    double sum = 0;
    for (const Index id : ids) sum += weights[id];
    return sum;
  };
  for (int epoch = 0; epoch < 5; ++epoch) {
    for (Index i = 0; i < splits.train.size(); ++i) {
      const std::vector<Index> ids = vocabulary.encode(splits.train.texts[i]);
      const double probability = 1 / (1 + std::exp(-score(ids)));
      const double error = static_cast<double>(splits.train.labels[i]) - probability;
      for (const Index id : ids) weights[id] += 0.02 * error;
    }
  }
  double correct = 0;
  for (Index i = 0; i < splits.test.size(); ++i) {
    correct += (score(vocabulary.encode(splits.test.texts[i])) > 0) == (splits.test.labels[i] == 1);
  }
  return correct / static_cast<double>(splits.test.size());
}

TEST_CASE("generated reviews are balanced, varied, seeded and new in the test split") {
  const TextSplits splits = generate_reviews(2000, 3);
  for (const TextDataset* split : {&splits.train, &splits.test}) {
    CHECK(split->size() == 2000);
    CHECK(split->classes == std::vector<std::string>{"neg", "pos"});
    CHECK(std::count(split->labels.begin(), split->labels.end(), 1) == 1000);
  }
  CHECK(splits.validation.empty());

  const std::set<std::string> seen(splits.train.texts.begin(), splits.train.texts.end());
  CHECK(seen.size() > 1700);
  CHECK(std::none_of(splits.test.texts.begin(), splits.test.texts.end(),
                     [&](const std::string& text) { return seen.contains(text); }));

  CHECK(generate_reviews(2000, 3).test.texts == splits.test.texts);
  CHECK(generate_reviews(2000, 4).train.texts != splits.train.texts);
  CHECK(generate_reviews(0, 3).train.empty());
  CHECK_THROWS_WITH(generate_reviews(-1, 3), mentions("not -1"));
}

TEST_CASE("generated labels follow negation and the clause after 'but'") {
  const TextDataset reviews = generate_reviews(50'000, 0).train;
  const auto labels_of = [&](std::string_view phrase) {
    std::set<Index> labels;
    for (Index i = 0; i < reviews.size(); ++i) {
      if (reviews.texts[i].ends_with(phrase)) labels.insert(reviews.labels[i]);
    }
    return labels;
  };
  CHECK(labels_of("Not bad at all.") == std::set<Index>{1});
  CHECK(labels_of("Not good.") == std::set<Index>{0});
  CHECK(labels_of(", but the story was dull.") == std::set<Index>{0});
  CHECK(labels_of(", but the ending is brilliant.") == std::set<Index>{1});
  CHECK(labels_of(", although the ending is brilliant.") == std::set<Index>{0});
  CHECK(labels_of("but I did not enjoy this film.") == std::set<Index>{0});
}

TEST_CASE("a bag of words cannot read generated reviews") {
  CHECK(bag_of_words_accuracy(generate_reviews(2000, 0)) < 0.6);
}

}  // namespace
}  // namespace heed::datasets
