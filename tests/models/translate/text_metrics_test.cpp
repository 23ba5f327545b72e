#include <heed/models/text_metrics.h>

#include "tests/support/catch.h"

namespace heed::models {
namespace {

TEST_CASE("BLEU equals sacreBLEU's") {
  struct Case {
    std::vector<std::string> outputs;
    References references;
    double score;  // From sacreBLEU 2.6.0.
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

TEST_CASE("BLEU tokenises as sacreBLEU does for the references' script") {
  const auto check = [](const std::vector<std::string>& outputs,
                        const std::vector<std::string>& targets, const char* tokenizer,
                        double score) {  // From sacreBLEU 2.6.0.
    References references;
    for (const std::string& target : targets) references.emplace_back(1, target);
    CHECK(name_of(bleu_tokenizer_for(targets)) == tokenizer);
    CHECK(bleu(outputs, references) == Approx(score));
  };
  check({"It costs $3.50, or 4,000-odd yen (net).", "Don't &quot;go&quot;... e-mail me/us!"},
        {"It costs $3.50 , or 4,000 - odd yen (gross).", "Don't \"go\". e-mail me / us!"}, "13a",
        76.832679);
  check({"他说：“我有3.5个iPhone…”.5", "我们喜欢电影。"},
        {"他说“我有3.5个iPhone—”.5", "我们很喜欢电影。"}, "zh", 58.368876);
  check({"私は映画が好きです。"}, {"私は 本が好きです。"}, "char", 58.143074);
  check({"ฉันชอบดูหนัง"}, {"ฉันชอบอ่านหนังสือ"}, "char", 41.798930);
  CHECK(bleu({"a b c."}, {{"a b c ."}}, BleuTokenizer::none) == 0);
}

TEST_CASE("error rates count edits against the nearest reference") {
  CHECK(word_error_rate({"a x c", "d"}, {{"a b c"}, {"d e"}}) == Approx(0.4));
  CHECK(word_error_rate({"a b"}, {{"x y z", "a b c d", "q"}}) == Approx(0.5));
  CHECK(word_error_rate({"a b c"}, {{"x"}}) == 3);
  CHECK(word_error_rate({"a"}, {{""}}) == 1);
  CHECK(word_error_rate({"我买iPad了"}, {{"我买 iPhone 了"}}) == Approx(0.25));
  CHECK(character_error_rate({"kitten"}, {{"sitting"}}) == Approx(3.0 / 7));
  CHECK(character_error_rate({" 你\u00a0好"}, {{"您 好"}}) == Approx(1.0 / 3));
  CHECK(exact_match({" a b", "c", "D"}, {{"a b"}, {"x", "c"}, {"d"}}) == Approx(2.0 / 3));
  CHECK(exact_match({"a b", "a b", "a\r\nb"}, {{"a  b"}, {"a\tb"}, {"a\nb"}}) == Approx(1.0 / 3));
  CHECK(character_error_rate({"a b c"}, {{"a  b\nc"}}) == Approx(2.0 / 6));
}

TEST_CASE("text metrics need a reference for each output") {
  const auto plain_bleu = [](const std::vector<std::string>& outputs,
                             const References& references) { return bleu(outputs, references); };
  for (const auto metric : {+plain_bleu, word_error_rate, character_error_rate, exact_match}) {
    CHECK(metric({}, {}) == 0);
    CHECK_THROWS_WITH(metric({"a", "b"}, {{"a"}}), mentions("2 outputs but references for 1"));
    CHECK_THROWS_WITH(metric({"a"}, References(1)), mentions("no reference"));
  }
}

}  // namespace
}  // namespace heed::models
