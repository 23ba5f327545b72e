#include <heed/datasets/locate.h>
#include <heed/datasets/pair_dataset.h>
#include <heed/datasets/text_loader.h>

#include <algorithm>
#include <limits>

#include "tests/datasets/summaries.h"
#include "tests/support/catch.h"
#include "tests/support/scratch.h"

namespace heed::datasets {
namespace {

using Values = std::vector<double>;

struct ScoreFiles {
  TextSplits read(const std::string& bytes) const {
    return load_text_splits(scratch.write("scores.txt", bytes), {.numeric_labels = true});
  }
  Values values(const std::string& bytes) const { return read(bytes).train.values; }

  testing::ScratchFolder scratch;
};

TextDataset rising_scores(Index count) {
  TextDataset data;
  for (Index row = 0; row < count; ++row) {
    data.texts.push_back(fmt::format("text{}", row));
    data.values.push_back(row);
  }
  return data;
}

TEST_CASE_METHOD(ScoreFiles, "numeric labels come from every format, as people write them") {
  CHECK(values("text,score\na,4\nb,4.0\nc,1e-3\nd,-2\ne,+3\nf, .5 \ng,−1\n") ==
        Values{4, 4, 1e-3, -2, 3, 0.5, -1});
  CHECK(values("text;stars\na;1,250\nb;-3,5\nc;2\n") == Values{1.25, -3.5, 2});
  CHECK(values("text,value\na,\"0,125\"\nb,\"3,5\"\n") == Values{0.125, 3.5});
  CHECK(values("{\"text\": \"a\", \"rating\": 2.5}\n{\"text\": \"b\", \"rating\": \"3\"}\n") ==
        Values{2.5, 3});
  CHECK(values("__label__1.5 a\n__label__-2 b\n") == Values{1.5, -2});
  CHECK(values("text,price\na,$4\nb,\"$1,234.50\"\nc,-$2\n") == Values{4, 1234.5, -2});
  CHECK(values("text;price\na;1.234.567,5 €\nb;3\n") == Values{1234567.5, 3});
  CHECK(values("text,price\na,$4\nb,$6\nTotal,$10\nAverage,$5\n") == Values{4, 6});
  CHECK_THROWS_WITH(values("text,price\na,€981\nb,€5.465\n"), mentions("thousands"));
  CHECK_THROWS_WITH(values("text,price\na,€320.000\nb,€5.465\n"), mentions("its point may"));
  CHECK_THROWS_WITH(values("text;price\na;£520,000\nb;£79,500\n"), mentions("its comma may"));
  CHECK(values("text;price\na;1,759 €\nb;1,8 €\n") == Values{1.759, 1.8});
  CHECK_THROWS_WITH(values("text,price\na,$4\nb,£4\n"), mentions("another currency"));
  CHECK(values("text,category,target\na,books,7\n") == Values{7});
  scratch.write("stars/1/a.txt", "Dull.");
  scratch.write("stars/5/b.txt", "Great!");
  const TextDataset folders = read_texts(scratch / "stars", {.numeric_labels = true}).train;
  CHECK(folders.values == Values{1, 5});
  CHECK(folders.classes.empty());
}

TEST_CASE_METHOD(ScoreFiles, "a missing number is skipped, and a doubtful one is an error") {
  const TextSplits data = read("text,score\na,1\nb,\nc,NA\nd,#N/A\ne,nan\nf,2\n");
  CHECK(data.train.texts == std::vector<std::string>{"a", "f"});
  CHECK(testing::summary(data.read_reports[0]) == "no label: 4, line 3;");
  for (const char* cell : {"good", "inf", "1e300", "45%", "+-3", "\"1,234\"", "\"1,23.5\""}) {
    CAPTURE(cell);
    CHECK_THROWS_WITH(values(fmt::format("text,score\na,1\nb,{}\n", cell)),
                      mentions("scores.txt, line 3: the label"));
  }
  CHECK_THROWS_WITH(values("text;score\na;3,5\nb;1.234\n"), mentions("line 3") && mentions("both"));
  CHECK_THROWS_WITH(values("text;price\na;980\nb;1.250\n"),
                    mentions("line 3") && mentions("thousands"));
  CHECK(values("text;price\na;980\nb;1.250\nc;2.5\n") == Values{980, 1.25, 2.5});
  const TextDataset dumped =
      read("{\"text\": \"a\", \"y\": NaN}\n{\"text\": \"NaN\", \"y\": 2, \"n\": [NaN]}\n").train;
  CHECK(dumped.texts == std::vector<std::string>{"NaN"});
  CHECK(dumped.values == Values{2});
  CHECK_THROWS_WITH(values("__label__1 __label__2 a\n"), mentions("not one number"));
  CHECK_THROWS_AS(values("text,label,score\na,1,0.9\n"), ColumnError);
}

TEST_CASE("values are split and sampled by their quantiles") {
  const TextSplits splits = prepare_splits({rising_scores(1000)}, {.seed = 3});
  for (const TextDataset& part : {splits.test, sample(rising_scores(1000), 100, 1)}) {
    std::vector<Index> deciles(10);
    for (Index row = 0; row < part.size(); ++row) {
      CHECK(part.texts[row] == fmt::format("text{:.0f}", part.values[row]));
      ++deciles[static_cast<Index>(part.values[row]) / 100];
    }
    CHECK(deciles == std::vector<Index>(10, 10));
  }
  TextDataset few = rising_scores(20);
  CHECK(hold_out(few, 0.1, 0).values.size() == 2);
  RowRecord record;
  record.add(RowUse::trained, fingerprints(rising_scores(3)));
  CHECK(unseen_rows(rising_scores(5), record).values == Values{3, 4});
  CHECK(copy_groups({.texts = {"a", "b", "A"}, .values = {1, 2, 3}}) ==
        std::vector<Index>{0, 1, 0});
}

TEST_CASE("values are checked, selected and loaded") {
  const TextDataset data = select_rows(rising_scores(5), std::vector<Index>{4, 1, 4});
  CHECK(data.texts == std::vector<std::string>{"text4", "text1", "text4"});
  TextLoader loader(data, Vocabulary::build(data));
  CHECK(loader.begin()->labels.dtype() == DType::f32);
  CHECK(loader.begin()->labels.to_vector<float>() == std::vector<float>{4, 1, 4});
  CHECK_THROWS_WITH(select_rows(data, std::vector<Index>{3}), mentions("no row 3 among 3"));
  CHECK(testing::summary(select_rows(PairDataset{{"a", "b"}, {"x", "y"}}, std::vector<Index>{1})) ==
        "b=y");
  CHECK_THROWS_WITH(validate(TextDataset{{"a"}, {0}, {"c"}, {}, {1}}), mentions("not both"));
  CHECK_THROWS_WITH(validate({.texts = {"a"}, .values = {std::numeric_limits<double>::infinity()}}),
                    mentions("not finite"));
}

TEST_CASE("a spreadsheet's total is no example of regression") {
  const testing::ScratchFolder scratch;
  const auto read = [&](const std::string& last_row) {
    return read_texts(scratch.write("a.csv", "text,score\na,1.5\nb,3\n" + last_row),
                      {.numeric_labels = true});
  };
  const TextSplits data = read("Total:,4.5\n");
  CHECK(data.train.values == std::vector<double>{1.5, 3});
  CHECK(data.read_reports[0].skipped.at(0).reason == "total row");
  CHECK(read("Total,2\n").train.size() == 3);
  CHECK(read("c,4.5\n").train.size() == 3);
}

}  // namespace
}  // namespace heed::datasets
