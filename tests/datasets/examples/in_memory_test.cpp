#include <heed/datasets/examples.h>

#include <cmath>

#include "tests/support/catch.h"

TEST_CASE("Labels in memory are taken exactly, and sorted") {
  using namespace heed::datasets;
  using Names = std::vector<std::string>;
  const TextDataset single =
      as_texts({.texts = {" a\r\nb ", "c", "d"}, .labels = {"pos", "Pos", " 1"}}, "mine",
               TextTargets::classes)
          .train;
  CHECK(single.texts == Names{"a\nb", "c", "d"});
  CHECK(single.classes == Names{" 1", "Pos", "pos"});
  CHECK(single.labels == std::vector<heed::Index>{2, 1, 0});
  const TextDataset sets = as_texts({.texts = {"a", "b"}, .label_lists = {{"y", "x", "y"}, {}}},
                                    "mine", TextTargets::classes)
                               .train;
  CHECK(sets.label_sets == std::vector<std::vector<heed::Index>>{{0, 1}, {}});
}

TEST_CASE("Each kind of data comes from examples in memory") {
  using namespace heed::datasets;
  using Names = std::vector<std::string>;
  const TextSplits matches =
      as_texts({.texts = {"a", "b"}, .pairs = {" ", "c"}}, "mine", TextTargets::similarity);
  CHECK(matches.train.pairs == Names{"c"});
  CHECK(matches.read_reports.at(0).skipped.at(0).first == "row 1");
  CHECK(as_pairs({.texts = {"eins ", "zwei"}, .labels = {"one", ""}}, "mine").train.sources ==
        Names{"eins"});
  CHECK(as_tagged({.texts = {"Zoë saw Köln"}, .spans = {{{8, 12, "LOC"}}}}, "mine")
            .train.tags.at(0) == Names{"O", "O", "B-LOC"});
  CHECK(as_tagged({.tokens = {{"Ada", "wrote"}}, .label_lists = {{"B-PER", "O"}}}, "mine")
            .train.texts == Names{"Ada wrote"});
  CHECK_FALSE(as_corpus({.texts = {"a\r\nb"}}, "mine").train.pieces().at(0).ends_document);
  CHECK(as_corpus({.texts = {"a", "b"}}, "mine").train.pieces().size() == 2);
}

TEST_CASE("Faults in examples in memory name their row") {
  using namespace heed::datasets;
  CHECK_THROWS_WITH(as_texts({.texts = {"a", "b"}, .values = {1}}, "mine", TextTargets::values),
                    mentions("there are 2, but `values` has 1"));
  CHECK_THROWS_WITH(
      as_texts({.texts = {"a", "b"}, .values = {1, NAN}}, "mine", TextTargets::values),
      mentions("mine, row 2: the value nan"));
  CHECK_THROWS_WITH(as_corpus({.texts = {"a", "\xff"}}, "mine"), mentions("mine, row 2"));
  CHECK_THROWS_WITH(as_tagged({.tokens = {{"\xff"}}, .label_lists = {{"O"}}}, "mine"),
                    mentions("mine, row 1"));
  CHECK_THROWS_WITH(as_tagged({.texts = {"ab"}, .spans = {{{0, 3, "X"}}}}, "mine"),
                    mentions("mine, row 1: the span"));
}
