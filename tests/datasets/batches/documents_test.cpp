#include <heed/datasets/text_loader.h>

#include <algorithm>
#include <set>

#include "tests/support/catch.h"

namespace heed::datasets {
namespace {

std::vector<Index> all_tokens(const Document& document) {
  return documents({document}).sentences.values().to_vector<Index>();
}

TEST_CASE("a loader finds sentences, and cuts through them") {
  const TextDataset data{
      {"It is good. Very good!<br />the end", " ", "很好。不好"}, {0, 0, 0}, {"any"}};
  const auto vocabulary = Vocabulary::build(data);
  const TextBatch batch = *TextLoader(data, vocabulary, {.sentences = true}).begin();
  CHECK(batch.documents.sentence_counts == std::vector<Index>{3, 0, 2});
  CHECK(batch.documents.sentences.lengths()[1] == 3);
  CHECK(batch.tokens[0].to_vector<Index>() == vocabulary.encode(data.texts[0]));
  CHECK(TextLoader(data, vocabulary).begin()->documents.sentence_counts ==
        std::vector<Index>{1, 1, 1});

  const Document three{{1, 2}, {3, 4}, {5}};
  CHECK(truncated(three, 3, Keep::start) == Document{{1, 2}, {3}});
  CHECK(truncated(three, 2, Keep::end) == Document{{4}, {5}});
  CHECK(truncated(three, 2, Keep::both) == Document{{1}, {5}});
  CHECK_THROWS_WITH((Documents{batch.tokens, {1, 1}}.joined()),
                    mentions("do not add up to the 3 sentences"));
}

TEST_CASE("each augmentation makes its own change and no other") {
  const Document text{{1, 2, 3}, {4, 5}, {6, 7, 8}};
  Generator random;
  CHECK(augmented(text, {}, random) == text);
  CHECK(augmented(text, {.delete_words = 1}, random) == text);
  CHECK(augmented(text, {.swap_words = 1}, random) == Document{{2, 1, 3}, {5, 4}, {7, 6, 8}});
  CHECK(augmented(text, {.reverse_sentences = 1}, random) ==
        Document{{6, 7, 8}, {4, 5}, {1, 2, 3}});
  CHECK(augmented({{1, 2}},
                  {.replace_words = 1, .replacement = [](Index id, Generator&) { return -id; }},
                  random) == Document{{-1, -2}});
  CHECK_THROWS_WITH(augmented(text, {.crop = 2}, random), mentions("between 0 and 1"));

  std::set<Document> orders, crops;
  Index survivors = 0;
  for (int trial = 0; trial < 400; ++trial) {
    const Document shuffled = augmented(text, {.shuffle_sentences = 1}, random);
    REQUIRE(std::is_permutation(text.begin(), text.end(), shuffled.begin()));
    orders.insert(shuffled);
    const std::vector<Index> crop =
        all_tokens(*crops.insert(augmented(text, {.crop = 1}, random)).first);
    REQUIRE(crop.back() - crop.front() + 1 == std::ssize(crop));
    const std::vector<Index> kept = all_tokens(augmented(text, {.delete_words = 0.25}, random));
    REQUIRE(std::is_sorted(kept.begin(), kept.end()));
    survivors += std::ssize(kept);
    REQUIRE(token_count(
                augmented({{}}, {.delete_words = 0.5, .swap_words = 1, .crop = 1}, random)) == 0);
  }
  CHECK(orders.size() == 6);
  CHECK(crops.size() == 5 + 4 + 3 + 2 + 1);  // Of 4 to 8 tokens.
  CHECK(survivors == Approx(400 * 6).epsilon(0.05));
}

TEST_CASE("a loader replaces words by frequency, anew each epoch and alike for a seed") {
  const TextDataset data{
      std::vector<std::string>(200, "a a a b"), std::vector<Index>(200, 0), {"any"}};
  const auto vocabulary = Vocabulary::build(data);
  const TextLoaderOptions options{.batch_size = 200, .augmentation = {.replace_words = 1}};
  TextLoader loader(data, vocabulary, options);
  const auto ids = loader.begin()->tokens.values().to_vector<Index>();
  CHECK(std::ranges::count(ids, vocabulary.id("a")) == Approx(600).margin(50));
  CHECK(std::ranges::count(ids, vocabulary.id("a")) + std::ranges::count(ids, vocabulary.id("b")) ==
        800);
  CHECK(ids != loader.begin()->tokens.values().to_vector<Index>());
  CHECK(ids == TextLoader(data, vocabulary, options).begin()->tokens.values().to_vector<Index>());
}

}  // namespace
}  // namespace heed::datasets
