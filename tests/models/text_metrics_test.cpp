#include <heed/models/text_metrics.h>

#include "tests/support/catch.h"

namespace heed::models {
namespace {

TEST_CASE("BLEU equals sacreBLEU's") {
  struct Case {
    std::vector<std::string> outputs;
    References references;
    double score;  // From sacreBLEU 2.6.0 with tokenize="none".
  };
  const std::vector<Case> cases = {
      {{"a b c d", ""}, {{"a b c d"}, {"e f g h"}}, 36.787944},
      {{"", ""}, {{"a b c d"}, {"e f g h"}}, 0},
      {{"the cat sat on the mat"}, {{"the cat is on the mat"}}, 37.991784},
      {{"a b x c d"}, {{"a b c d e"}}, 30.213754},
      {{"a b c"}, {{"a b c"}}, 0},
      {{"w x y z"}, {{"a b c d"}}, 0},
      {{"the the the the the"}, {{"the cat", "the dog on the mat"}}, 12.703319},
      {{"a b c d e"}, {{"a b c d e f", "a b c d"}}, 100},
      {{"a b c d", "x"}, {{"a b c d e f", "a b c d e f g"}, {"x y", "z"}}, 67.032005},
      {{" a\tb\u00a0c\u2003 d\n"}, {{"a b c d"}}, 100}};
  for (const Case& one : cases) {
    CAPTURE(one.outputs);
    CHECK(bleu(one.outputs, one.references) == Approx(one.score));
  }
}

TEST_CASE("error rates count edits against the nearest reference") {
  CHECK(word_error_rate({"a x c", "d"}, {{"a b c"}, {"d e"}}) == Approx(0.4));
  CHECK(word_error_rate({"a b"}, {{"x y z", "a b c d", "q"}}) == Approx(0.5));
  CHECK(word_error_rate({"a b c"}, {{"x"}}) == 3);
  CHECK(word_error_rate({"a"}, {{""}}) == 1);
  CHECK(character_error_rate({"kitten"}, {{"sitting"}}) == Approx(3.0 / 7));
  CHECK(character_error_rate({" 你  好"}, {{"您 好"}}) == Approx(1.0 / 3));
  CHECK(exact_match({"a  b", "c", "D"}, {{"a b"}, {"x", "c"}, {"d"}}) == Approx(2.0 / 3));
}

TEST_CASE("text metrics need a reference for each output") {
  for (const auto metric : {bleu, word_error_rate, character_error_rate, exact_match}) {
    CHECK(metric({}, {}) == 0);
    CHECK_THROWS_WITH(metric({"a", "b"}, {{"a"}}), mentions("2 outputs but references for 1"));
    CHECK_THROWS_WITH(metric({"a"}, References(1)), mentions("no reference"));
  }
}

}  // namespace
}  // namespace heed::models
