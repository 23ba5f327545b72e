#include <heed/datasets/generated_reviews.h>
#include <heed/datasets/text_loader.h>

#include <algorithm>
#include <limits>
#include <numeric>

#include "tests/support/catch.h"
#include "tests/support/scratch.h"

namespace heed::datasets {
namespace {

static_assert(std::input_iterator<TextLoader::Iterator>);
static_assert(std::sentinel_for<std::default_sentinel_t, TextLoader::Iterator>);

using Ids = std::vector<Index>;

// a to e are the ids 2 to 6.
Vocabulary five_letters() { return Vocabulary::build({{"a b c d e"}, {0}, {"only"}}); }

// Each example is a class of its own, so labels show the order.
TextDataset copies_of(const std::string& text, Index count) {
  TextDataset data;
  for (Index example = 0; example < count; ++example) {
    data.texts.push_back(text);
    data.labels.push_back(example);
    data.classes.push_back(std::to_string(example));
  }
  return data;
}

struct Pass {
  Ids labels;
  std::vector<Ids> rows;
};

Pass next_pass(TextLoader& loader) {
  Pass pass;
  for (const TextBatch& batch : loader) {
    for (Index row = 0; row < batch.size(); ++row) {
      pass.labels.push_back(batch.labels.at<Index>({row}));
      pass.rows.push_back(batch.tokens[row].to_vector<Index>());
    }
  }
  return pass;
}

TEST_CASE("a loader packs batches without padding, and outlives its data") {
  TextLoader loader({{"a b c", "", "e zzqx"}, {1, 0, 1}, {"neg", "pos"}}, five_letters(),
                    {.batch_size = 2});
  CHECK(loader.size() == 2);
  CHECK(loader.examples() == 3);

  auto batch = loader.begin();
  CHECK(batch->tokens.lengths() == Ids{3, 0});
  CHECK(batch->tokens.values().dtype() == DType::i64);
  CHECK(batch->tokens.values().to_vector<Index>() == Ids{2, 3, 4});
  CHECK(batch->labels.dtype() == DType::i64);
  CHECK(batch->labels.to_vector<Index>() == Ids{1, 0});
  ++batch;
  CHECK(batch->size() == 1);
  CHECK(batch->tokens.values().to_vector<Index>() == Ids{6, 1});
  CHECK((++batch == loader.end()));
}

TEST_CASE("a loader copes with no examples, no tokens and a huge batch size") {
  TextLoader nothing({}, five_letters());
  CHECK(nothing.size() == 0);
  CHECK(next_pass(nothing).labels.empty());

  TextLoader blanks(copies_of(" ", 2), five_letters(),
                    {.batch_size = std::numeric_limits<Index>::max()});
  CHECK(blanks.size() == 1);
  CHECK(next_pass(blanks).rows == std::vector<Ids>(2));
}

TEST_CASE("the order of an epoch depends on the seed and its number") {
  const auto make = [](const TextLoaderOptions& options) {
    return TextLoader(copies_of("a", 50), five_letters(), options);
  };
  Ids in_order(50);
  std::iota(in_order.begin(), in_order.end(), 0);
  TextLoader plain = make({.batch_size = 7});
  CHECK(next_pass(plain).labels == in_order);
  CHECK(next_pass(plain).labels == in_order);

  TextLoader loader = make({.batch_size = 7, .shuffle = true, .seed = 1});
  const Ids first = next_pass(loader).labels;
  const Ids second = next_pass(loader).labels;
  CHECK(first != in_order);
  CHECK(second != first);
  CHECK(std::is_permutation(first.begin(), first.end(), in_order.begin(), in_order.end()));

  TextLoader other_seed = make({.batch_size = 7, .shuffle = true, .seed = 2});
  CHECK(next_pass(other_seed).labels != first);
  TextLoader abandoned = make({.batch_size = 16, .shuffle = true, .seed = 1});
  abandoned.begin();
  CHECK(next_pass(abandoned).labels == second);
}

TEST_CASE("a batch says which examples it holds") {
  for (const TextBatch& batch :
       TextLoader(copies_of("a", 7), five_letters(), {.batch_size = 3, .shuffle = true}))
    CHECK(batch.examples == batch.labels.to_vector<Index>());
}

TEST_CASE("truncated and the loader keep the same tokens") {
  const auto check_kept = [](Index max_length, Keep keep, const Ids& expected) {
    CHECK(truncated(Ids{2, 3, 4, 5, 6}, max_length, keep) == expected);
    TextLoader loader(copies_of("a b c d e", 1), five_letters(),
                      {.max_length = max_length, .keep = keep});
    CHECK(next_pass(loader).rows[0] == expected);
  };
  check_kept(2, Keep::start, {2, 3});
  check_kept(2, Keep::end, {5, 6});
  check_kept(2, Keep::both, {2, 6});
  check_kept(3, Keep::both, {2, 3, 6});
  check_kept(1, Keep::both, {2});
  for (const Index no_cut : {0, 5, 6}) check_kept(no_cut, Keep::both, {2, 3, 4, 5, 6});
  CHECK(truncated(Tokenizer()("x y z"), 1, Keep::end) == std::vector<Token>{{"z", 4, 5}});
  CHECK_THROWS_WITH(truncated(Ids{}, -1, Keep::both), mentions("max_length"));
}

TEST_CASE("word dropout depends on the seed, epoch and example, not on batching") {
  std::string text;
  for (int word = 0; word < 200; ++word) text += "a ";
  const TextDataset data = copies_of(text, 50);
  TextLoader loader(data, five_letters(), {.word_dropout = 0.25});
  const Pass first = next_pass(loader);

  Index dropped = 0;
  for (const Ids& row : first.rows) {
    dropped += std::count(row.begin(), row.end(), 1);
  }
  CHECK(dropped == Approx(2500).margin(200));
  CHECK(first.rows[0] != first.rows[1]);
  CHECK(next_pass(loader).rows != first.rows);

  TextLoader other_seed(data, five_letters(), {.seed = 1, .word_dropout = 0.25});
  CHECK(next_pass(other_seed).rows != first.rows);
  TextLoader shuffled(data, five_letters(),
                      {.batch_size = 3, .shuffle = true, .word_dropout = 0.25});
  const Pass same = next_pass(shuffled);
  for (Index i = 0; i < data.size(); ++i) CHECK(same.rows[i] == first.rows[same.labels[i]]);
}

TEST_CASE("a loader gives the vocabulary's ids at any thread count", "[threads]") {
  const TextDataset data = generate_reviews(300, 0).train;
  const Vocabulary vocabulary = Vocabulary::build(data);
  std::vector<Ids> expected;
  for (const std::string& text : data.texts) expected.push_back(vocabulary.encode(text));
  for (const int count : {1, 2, 5}) {
    const testing::ScopedThreads scope(count);
    TextLoader loader(data, vocabulary);
    CHECK(next_pass(loader).rows == expected);
  }
}

TEST_CASE("a loader refuses bad data and options") {
  const Vocabulary vocabulary = five_letters();
  const TextDataset data = copies_of("a", 1);
  CHECK_THROWS_WITH(TextLoader(data, vocabulary, {.batch_size = 0}), mentions("batch_size"));
  CHECK_THROWS_WITH(TextLoader(data, vocabulary, {.max_length = -1}), mentions("max_length"));
  CHECK_THROWS_WITH(TextLoader(data, vocabulary, {.word_dropout = 2}), mentions("word_dropout"));
  CHECK_THROWS_WITH(TextLoader({{"a"}, {3}, {"x"}}, vocabulary), mentions("label 3"));
  CHECK_THROWS_WITH(TextLoader({{"a", "\xff"}, {0, 0}, {"x"}}, vocabulary),
                    mentions("example 1") && mentions("UTF-8"));
}

TEST_CASE("Shards divide each batch, with nearly equal tokens") {
  TextDataset data{.classes = {"only"}};
  for (const int words : {9, 1, 1, 3, 2, 1, 4}) {
    data.texts.emplace_back();
    for (int i = 0; i < words; ++i) data.texts.back() += "word ";
    data.labels.push_back(0);
  }
  TextLoader loader(data, Vocabulary::build(data), {.batch_size = 6});
  const auto lengths_of = [&](Index rank) {
    loader.shard(rank, 2);
    std::vector<std::vector<Index>> lengths;
    for (auto batch = loader.begin(); batch != loader.end(); ++batch)
      lengths.push_back(batch.batch_size() > 0 ? batch->tokens.lengths() : std::vector<Index>());
    return lengths;
  };
  CHECK(lengths_of(0) == std::vector<std::vector<Index>>{{9, 1}, {4}});
  CHECK(lengths_of(1) == std::vector<std::vector<Index>>{{3, 2, 1, 1}, {}});
  auto second = loader.begin();
  CHECK_THROWS_WITH(*++second, mentions("no examples in this batch"));
  CHECK_THROWS_WITH(loader.shard(2, 2), mentions("no rank 2 among 2"));
}

}  // namespace
}  // namespace heed::datasets
