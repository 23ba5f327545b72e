// Pairs of texts: reading, splitting, batching, and as rows to answer.
#include <heed/core/random.h>
#include <heed/datasets/generated_paraphrases.h>
#include <heed/datasets/read_texts.h>
#include <heed/datasets/row_reader.h>
#include <heed/datasets/text_loader.h>

#include <numeric>
#include <set>

#include "tests/datasets/summaries.h"
#include "tests/support/catch.h"
#include "tests/support/scratch.h"

namespace heed::datasets {
namespace {

// Such as "a~b=yes|c~d=no".
std::string pairs_summary(TextDataset data) {
  for (Index row = 0; row < data.size(); ++row) data.texts[row] += "~" + data.pairs.at(row);
  return testing::summary(data);
}

struct TextPairFiles {
  std::string read(const std::string& name, const std::string& bytes,
                   const TextReadOptions& options) const {
    return pairs_summary(read_texts(scratch.write(name, bytes), options).train);
  }

  std::string rows(const std::string& name, const std::string& bytes,
                   RowReaderOptions options = {}) const {
    options.content = RowContent::text_pairs;
    RowReader reader(scratch.write(name, bytes), options);
    std::string all;
    for (auto some = reader.next(); !some.empty(); some = reader.next()) {
      for (const InputRow& row : some) all += fmt::format("[{}~{}]", row.text, row.pair);
    }
    return all;
  }

  testing::ScratchFolder scratch;
};

TextDataset pairs_from(Index count, const std::function<std::pair<Index, Index>(Index)>& ids_of) {
  TextDataset data{.classes = {"no", "yes"}};
  for (Index row = 0; row < count; ++row) {
    data.texts.push_back(fmt::format("text {}", ids_of(row).first));
    data.pairs.push_back(fmt::format("text {}", ids_of(row).second));
    data.labels.push_back(row % 2);
  }
  return data;
}

Index texts_in_both(const std::vector<std::string>& some, const std::vector<std::string>& others) {
  const std::set<std::string> known(others.begin(), others.end());
  return std::ranges::count_if(some, [&](const auto& text) { return known.contains(text); });
}

TEST_CASE_METHOD(TextPairFiles, "pairs of texts are read from every format") {
  const std::string both = "a~b=yes|c~d=no";
  for (const std::string header :
       {"text,text_pair", "sentence1,sentence2", "premise,hypothesis", "query,passage",
        "Sentence_A,Sentence_B", "query,text", "left,right"}) {
    CAPTURE(header);
    const std::string table = "id," + header + ",label\n1,a,b,yes\n2,c,d,no\n";
    CHECK(read("a.csv", table, {.pair_column = header.substr(header.find(',') + 1)}) == both);
    CHECK(read("a.csv", table, {.text_column = "2", .label_column = "4", .pair_column = "3"}) ==
          both);
    if (header != "left,right") CHECK(read("a.csv", table, {.text_pairs = true}) == both);
  }
  CHECK(read("a.tsv", "b\ta\tyes\nd\tc\tno\n",
             {.text_column = "2", .label_column = "3", .pair_column = "1"}) == both);
  CHECK(read("a.json", R"([["a", "b", "yes"], ["c", "d", "no"]])",
             {.text_column = "1", .label_column = "3", .pair_column = "2"}) == both);
  CHECK(read("a.json", R"({"q1": ["a", "c"], "q2": ["b", "d"], "label": ["yes", "no"]})",
             {.pair_column = "q2"}) == both);

  const TextSplits lines = read_texts(
      scratch.write("a.jsonl", R"({"hypothesis": " b", "premise": "a", "gold_label": "yes"}
{"premise": "x", "hypothesis": null, "gold_label": "no"}
{"premise": "c", "hypothesis": "d", "gold_label": "no"})"),
      {.pair_column = "hypothesis"});
  CHECK(pairs_summary(lines.train) == both);
  CHECK(lines.read_reports[0].pair_column == "hypothesis");
  CHECK(testing::summary(lines.read_reports[0]) == "no second text: 1, line 2;");

  for (const char* table :
       {"anchor,positive\na,b\nc,d\n", "a\tb\nc\td\n", R"([["a", "b"], ["c", "d"]])"})
    CHECK(read("a.txt", table, {.no_labels = true, .text_pairs = true}) == "a~b=|c~d=");

  const std::string table = "q1,q2,label\na,b,yes\n";
  CHECK_THROWS_WITH(read("a.csv", table, {.pair_column = "q3"}), mentions("no column 'q3'"));
  CHECK_THROWS_WITH(read("a.csv", table, {.text_column = "q2", .pair_column = "q2"}),
                    mentions("both texts"));
  CHECK_THROWS_WITH(read("a.csv", table, {.text_column = "q1", .pair_column = "label"}),
                    mentions("cannot be both"));
  CHECK_THROWS_WITH(read("a.csv", table, {}), mentions("`pair_column` 'q2'"));
  CHECK_THROWS_WITH(read("a.txt", "__label__a b\n", {.pair_column = "2"}), mentions("fastText"));
  scratch.write("classes/yes/1.txt", "a");
  scratch.write("classes/no/1.txt", "b");
  CHECK_THROWS_WITH(read_texts(scratch / "classes", {.pair_column = "2"}),
                    mentions("needs a table"));
}

TEST_CASE_METHOD(TextPairFiles, "pairs between tabs may have stray quotes and further fields") {
  const std::string plain =
      "x\t1.5\t\"Open.\tShut.\"\nx\t2\t\"So\" it is.\tIt \"is.\nx\t0\tOn.\tOff.\n";
  const std::string wide = "x\t3\t\"One.\tTwo.\"\tfrom\there\n";
  const TextReadOptions options{
      .text_column = "3", .label_column = "2", .numeric_labels = true, .pair_column = "4"};
  const TextSplits data = read_texts(scratch.write("a.csv", plain + wide + wide + plain), options);
  CHECK(data.train.values == std::vector<double>{1.5, 2, 0, 3, 3, 1.5, 2, 0});
  CHECK(data.train.texts[3] + data.train.pairs[3] == "\"One.Two.\"");
  CHECK(data.train.pairs[5] == "Shut.\"");
  CHECK_THAT(data.read_reports[0].format, mentions("4 or 6 fields"));
  CHECK_THROWS_WITH(read("a.csv", plain + plain + "x\t3\tA tab\tinside.\tTwo.\n", options),
                    mentions("line 7: 5 fields"));

  for (const char* name : {"set/S_train.txt", "set/S_trial.txt", "set/S_test_annotated.txt"})
    scratch.write(name, plain);
  CHECK(read_texts(scratch / "set", options).validation.size() == 3);
}

TEST_CASE_METHOD(TextPairFiles, "rows to answer may be pairs") {
  CHECK(rows("a.txt", "dog\tcat\n\nHello, you\t\nc\td\n") == "[dog~cat][Hello, you~][c~d]");
  CHECK(rows("a.txt", "My title\nhypothesis;premise\nb;a\n") == "[a~b]");
  CHECK(rows("a.jsonl", R"({"query": "a", "passage": "b"})"
                        "\n"
                        R"({"query": "c"})") == "[a~b][c~]");
  const std::string table = "text1,text2,x,y\na,b,c,d\n";
  CHECK(rows("a.csv", table, {.preferred_column = "y", .preferred_pair_column = "x"}) == "[d~c]");
  CHECK(rows("a.csv", table, {.text_column = "text2"}) == "[b~a]");
  CHECK(rows("a.csv", table, {.preferred_column = "3", .preferred_pair_column = "4"}) == "[a~b]");
  CHECK(rows("a.csv", "1\tOne here.\tTwo here.\n2\tThree.\tFour.\n",
             {.preferred_column = "2", .preferred_pair_column = "3"}) ==
        "[One here.~Two here.][Three.~Four.]");

  CHECK_THROWS_WITH(rows("a.txt", "Hello, you\nBye, then\n"),
                    mentions("line 1") && mentions("not a pair"));
  CHECK_THROWS_WITH(rows("a.txt", "a\tb\nc\n"), mentions("line 2") && mentions("no second text"));
  CHECK_THROWS_WITH(rows("a.txt", "a\tb\nc\td\te\nf\tg\th\n"), mentions("line 2: 3 fields"));
  CHECK_THROWS_WITH(rows("a.csv", "left,right\ndog,cat\n"), mentions("`no_header`"));
  for (const char* table : {"id,text,label\n1,a,b\n", "hypothesis,label\na,b\n"})
    CHECK_THROWS_WITH(rows("a.csv", table), mentions("`pair_column`"));
  CHECK_THROWS_WITH(rows("a.txt", "text\tlabel\na\tb\n"), mentions("`pair_column`"));
}

TEST_CASE("A pair's fingerprint is of both texts, in either order") {
  const std::vector<Fingerprint> hashes = fingerprints(
      TextDataset{.texts = {"a b", "C", "a", "a b"}, .pairs = {"c", "A  b", "b c", "d"}});
  CHECK(hashes[0] == hashes[1]);
  CHECK(std::set(hashes.begin(), hashes.end()).size() == 3);
  CHECK_THROWS_WITH(validate(TextDataset{.texts = {"a", "b"}, .values = {0, 1}, .pairs = {"c"}}),
                    mentions("1 second texts"));
}

TEST_CASE("Pairs that share a text stay on one side, as far as a split allows") {
  const std::uint64_t seed = GENERATE(0, 1, 2);
  const auto split = [&](const TextDataset& data) {
    TextSplits splits = prepare_splits({data}, {.seed = seed});
    CHECK(splits.train.size() + splits.validation.size() + splits.test.size() == data.size());
    CHECK(std::abs(10 * splits.test.size() - data.size()) <= data.size() / 2);
    return splits;
  };
  // Triangles of texts, which occur on both sides of their pairs.
  const TextSplits linked =
      split(pairs_from(300, [](Index i) { return std::pair(i, i / 3 * 3 + (i + 1) % 3); }));
  for (const auto* side : {&linked.test.texts, &linked.test.pairs})
    CHECK(texts_in_both(*side, linked.train.texts) + texts_in_both(*side, linked.train.pairs) == 0);
  // Every query meets every passage, so only one of the two can be new.
  const TextSplits queries =
      split(pairs_from(400, [](Index i) { return std::pair(i / 10, 1000 + i % 10); }));
  CHECK(texts_in_both(queries.test.texts, queries.train.texts) == 0);
  const TextSplits passages =
      split(pairs_from(300, [](Index i) { return std::pair(i % 3, 1000 + i / 3); }));
  CHECK(texts_in_both(passages.test.pairs, passages.train.pairs) == 0);

  // Whatever the links, reversed copies stay together, and the order of the rows plays no part.
  Generator random(seed);
  TextDataset dense =
      pairs_from(400, [&](Index) { return std::pair(random.below(14), random.below(14)); });
  const TextSplits first = split(dense);
  RowRecord record;
  record.add(RowUse::trained, fingerprints(first.train));
  std::swap(dense.texts, dense.pairs);
  CHECK(unseen_rows(dense, record).size() <= first.validation.size() + first.test.size());
  CHECK(std::ranges::none_of(recorded_uses(first.test, record), is_seen));
  std::swap(dense.texts, dense.pairs);
  std::vector<Index> order(dense.size());
  std::iota(order.begin(), order.end(), 0);
  random.shuffle(order);
  CHECK(std::ranges::is_permutation(fingerprints(split(select_rows(dense, order)).test),
                                    fingerprints(first.test)));
}

TEST_CASE("A pair is cut from its longer text first") {
  Generator random(3);
  for (int trial = 0; trial < 300; ++trial) {
    std::array lengths{random.below(9), random.below(9)};
    const Index most = 1 + random.below(12);
    const Document cut = truncated_pair(
        {std::vector<Index>(lengths[0]), std::vector<Index>(lengths[1])}, most, Keep::start);
    const int spared = lengths[0] > lengths[1] ? 0 : 1;
    while (lengths[0] + lengths[1] > most)
      --lengths[lengths[spared] > lengths[1 - spared] ? spared : 1 - spared];
    CHECK(std::array<Index, 2>{std::ssize(cut[0]), std::ssize(cut[1])} == lengths);
  }

  const TextDataset data{.texts = {"a b c d e", ""}, .values = {1, 2}, .pairs = {"f g", "h"}};
  const Vocabulary vocabulary = Vocabulary::build(data);
  TextLoader loader(data, vocabulary, {.max_length = 5, .keep = Keep::start});
  for (const TextBatch& batch : loader) {
    CHECK(batch.documents.sentences.lengths() == std::vector<Index>{3, 2, 0, 1});
    CHECK(vocabulary.decode(batch.tokens[0].to_vector<Index>()) == "a b c f g");
  }
  CHECK(loader.statistics().too_long == 1);
  for (const TextBatch& batch :
       TextLoader(data, vocabulary, {.augmentation = {.delete_words = 0.9}}))
    CHECK(batch.documents.sentence_counts == std::vector<Index>{2, 2});
}

TEST_CASE("Generated paraphrases are balanced, and their test pairs are new") {
  const TextSplits data = generate_paraphrases(400, 1);
  CHECK(class_counts(data.train) == std::vector<Index>{200, 200});
  RowRecord record;
  record.add(RowUse::trained, fingerprints(data.train));
  CHECK(std::ranges::none_of(recorded_uses(data.test, record), is_seen));
  CHECK(generate_paraphrases(20, 1, {.scores = true}).test.values ==
        std::vector<double>{3, 2, 1, 0});
}

}  // namespace
}  // namespace heed::datasets
