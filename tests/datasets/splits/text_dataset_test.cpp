#include <heed/datasets/text_dataset.h>

#include <algorithm>
#include <cmath>

#include "tests/support/catch.h"

namespace heed::datasets {
namespace {

using Counts = std::vector<Index>;

// Sorted by class. Each text is its own position, so that examples can be traced.
TextDataset numbered_examples(const Counts& class_sizes) {
  TextDataset data;
  for (Index label = 0; label < std::ssize(class_sizes); ++label) {
    data.classes.push_back(fmt::format("class {}", label));
    data.labels.insert(data.labels.end(), class_sizes[label], label);
  }
  for (Index i = 0; i < std::ssize(data.labels); ++i) data.texts.push_back(fmt::format("{:04}", i));
  return data;
}

TEST_CASE("validate names what is wrong with a hand-filled data set") {
  CHECK_NOTHROW(validate(TextDataset{}));
  CHECK_NOTHROW(validate(TextDataset{{"a", "b"}, {1, 0}, {"neg", "pos"}}));
  CHECK_THROWS_WITH(validate(TextDataset{{"a", "b"}, {0}, {"x"}}),
                    mentions("2 texts but 1 labels"));
  CHECK_THROWS_WITH(validate(TextDataset{{"a", "b"}, {0, 2}, {"x", "y"}}),
                    mentions("example 1 has label 2"));
  CHECK_THROWS_WITH(validate(TextDataset{{"a"}, {-1}, {"x"}}), mentions("label -1"));
  CHECK_THROWS_WITH(validate(TextDataset{{"a"}, {0}, {"x", "x"}}), mentions("named 'x'"));

  TextDataset bad{{"a", "b"}, {0, 5}, {"x"}};
  CHECK_THROWS_AS(sample(bad, 1, 0), Error);
  CHECK_THROWS_AS(hold_out(bad, 0.5, 0), Error);
}

TEST_CASE("sample keeps the classes' shares, and each class") {
  const TextDataset data = numbered_examples({90, 10});
  CHECK(class_counts(sample(data, 50, 0)) == Counts{45, 5});
  CHECK(class_counts(sample(data, 2, 0)) == Counts{1, 1});
  CHECK(class_counts(sample(data, 1, 0)) == Counts{1, 0});
  CHECK(class_counts(sample(data, 0, 0)) == Counts{0, 0});
  CHECK(class_counts(sample(numbered_examples({96, 0, 2, 2}), 10, 0)) == Counts{8, 0, 1, 1});
  for (Index count = 0; count <= 100; ++count) CHECK(sample(data, count, 0).size() == count);
  CHECK(sample(data, 1000, 0).texts == data.texts);
  CHECK_THROWS_WITH(sample(data, -1, 0), mentions("not -1"));
}

TEST_CASE("sample depends on its seed, and keeps order and labels") {
  const TextDataset data = numbered_examples({90, 10});
  const TextDataset drawn = sample(data, 30, 7);
  CHECK(drawn.texts == sample(data, 30, 7).texts);
  CHECK(drawn.texts != sample(data, 30, 8).texts);
  CHECK(std::is_sorted(drawn.texts.begin(), drawn.texts.end()));
  for (Index i = 0; i < drawn.size(); ++i) {
    CHECK(drawn.labels[i] == data.labels[std::stoi(drawn.texts[i])]);
  }
}

TEST_CASE("90 rows of one class, then 10: both classes are in every split") {
  const TextDataset all = numbered_examples({90, 10});
  TextDataset train = all;
  const TextDataset test = hold_out(train, 0.1, 0);
  const TextDataset validation = hold_out(train, 0.1, 0);
  CHECK(class_counts(test) == Counts{9, 1});
  CHECK(class_counts(validation) == Counts{8, 1});
  CHECK(class_counts(train) == Counts{73, 8});

  std::vector<std::string> texts = train.texts;
  texts.insert(texts.end(), validation.texts.begin(), validation.texts.end());
  texts.insert(texts.end(), test.texts.begin(), test.texts.end());
  std::sort(texts.begin(), texts.end());
  CHECK(texts == all.texts);
}

TEST_CASE("hold_out leaves small classes on both sides, whatever the fraction") {
  const auto held = [](double fraction, std::uint64_t seed = 0) {
    TextDataset data = numbered_examples({50, 2, 1, 0});
    return hold_out(data, fraction, seed);
  };
  CHECK(class_counts(held(0.001)) == Counts{1, 1, 0, 0});
  CHECK(class_counts(held(0.999)) == Counts{49, 1, 0, 0});
  CHECK(held(0.3, 1).texts == held(0.3, 1).texts);
  CHECK(held(0.3, 1).texts != held(0.3, 2).texts);
  for (const double fraction : {0.0, 1.0, -0.5, std::nan("")}) {
    CHECK_THROWS_WITH(held(fraction), mentions("fraction"));
  }
  TextDataset nothing;
  CHECK(hold_out(nothing, 0.1, 0).empty());
}

}  // namespace
}  // namespace heed::datasets
