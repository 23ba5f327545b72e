#include <heed/core/random.h>
#include <heed/datasets/tokenizer.h>
#include <unicode/brkiter.h>
#include <unicode/normalizer2.h>

#include <future>
#include <memory>

#include "tests/support/catch.h"

namespace heed::datasets {
namespace {

std::string spaced_tokens(std::string_view text) {
  std::string joined;
  for (const Token& token : Tokenizer()(text)) joined += (joined.empty() ? "" : " ") + token.text;
  return joined;
}

// The tokeniser with no short cut, for texts without tags whose only white space is U+0020.
class PlainIcuTokenizer {
 public:
  std::vector<Token> operator()(const std::string& text) {
    const icu::UnicodeString wide = icu::UnicodeString::fromUTF8(text);
    const auto byte_offset = [&](int at) { return std::ssize(utf8(wide.tempSubString(0, at))); };
    std::vector<Token> tokens;
    breaks_->setText(wide);
    for (int begin = 0, end = 0; (end = breaks_->next()) != icu::BreakIterator::DONE; begin = end) {
      while (begin < end && wide[begin] == u' ') ++begin;
      icu::UnicodeString word = folder_->normalize(wide.tempSubStringBetween(begin, end), status_);
      word.findAndReplace(u"’", u"'").findAndReplace(u"‘", u"'").findAndReplace(u" ", u"");
      if (!word.isEmpty()) tokens.push_back({utf8(word), byte_offset(begin), byte_offset(end)});
    }
    return tokens;
  }

 private:
  static std::string utf8(const icu::UnicodeString& text) {
    std::string bytes;
    text.toUTF8String(bytes);
    return bytes;
  }

  UErrorCode status_ = U_ZERO_ERROR;
  const icu::Normalizer2* folder_ = icu::Normalizer2::getNFKCCasefoldInstance(status_);
  std::unique_ptr<icu::BreakIterator> breaks_{
      icu::BreakIterator::createWordInstance(icu::Locale::getRoot(), status_)};
};

TEST_CASE("tokens are words and single marks, with their places") {
  CHECK(Tokenizer()("  Café, OK?") ==
        std::vector<Token>{{"café", 2, 7}, {",", 7, 8}, {"ok", 9, 11}, {"?", 11, 12}});
  CHECK(spaced_tokens("A well-made film... 8.5/10!!") == "a well - made film . . . 8.5 / 10 ! !");
  CHECK(spaced_tokens("'Tis the U.S.A.'s 1,000th") == "' tis the u.s.a . ' s 1,000th");
  CHECK(spaced_tokens("").empty());
}

TEST_CASE("spellings of one word give one token") {
  CHECK(spaced_tokens("DON’T don't ‘so’") == "don't don't ' so '");
  CHECK(spaced_tokens("Cafe\u0301 CAFÉ") == "café café");
  CHECK(spaced_tokens("Straße ﬁlm ＧＯＯＤ！") == "strasse film good !");
  CHECK(spaced_tokens("\ufeffgood won\u00adderful") == "good wonderful");
}

TEST_CASE("a reader's one word is one token in any script") {
  const std::vector<std::vector<std::string>> groups = {
      {"don't", "donʼt", "don´t", "don`t", "ＤＯＮ＇Ｔ", "don′t"},
      {"e-mail \"so\"...", "e\u2011mail “so”…", "e–mail «so»...", "e−mail „so“…"},
      {"wonderful", "won\u200bder\u2060ful", "\u200ewonder\u200dful", "𝐰𝐨𝐧𝐝𝐞𝐫𝐟𝐮𝐥", "wоndеrful"},
      {"istanbul ışık", "İSTANBUL IŞIK", "I\u0307stanbul Işık"},
      {"cœur știință", "COEUR ştiinţă"},
      {"καλός", "ΚΑΛΟΣ", "καλὸς"},
      {"ещё хорошо", "ЕЩЕ хорошо\u0301", "еще xopoшo"},
      {"كتاب احمد في مدرسة", "كِتَابٌ أَحْمَد فِي مَدْرَسَة", "کتـــاب إحمد فی مدرسه", "ﻛﺘﺎﺏ احمد فى مدرسة"},
      {"میخواهم", "می\u200cخواهم", "ميخواهم"},
      {"שלום צה\"ל", "שָׁלוֹם צה״ל"},
      {"जरूर हूं", "ज\u093cरूर हूँ", "\u095bरूर हूं"},
      {"അവ\u0d7b", "അവ\u0d28\u0d4d\u200d"},
      {"2024 3.5", "٢٠٢٤ ٣٫٥", "۲۰۲۴ ۳.۵", "२०२४ ३.५", "２０２４ ３．５", "๒๐๒๔ ๓.๕"},
      {"コンピューターゲーム", "ｺﾝﾋﾟｭｰﾀｰｹﾞｰﾑ"},
      {"我们喜欢电影", "我\u200b们喜欢电\ufe00影", "我们 喜欢 电影"},
      {"ทำงานและ", "ท\u0e4d\u0e32งาน\u0e40\u0e40ละ"},
      {"한국", "\u1112\u1161\u11ab\u1100\u116e\u11a8"},
      {"❤ co2", "❤\ufe0f CO₂"}};
  for (const auto& spellings : groups) {
    for (const std::string& text : spellings)
      CHECK(spaced_tokens(text) == spaced_tokens(spellings[0]));
  }
  CHECK(spaced_tokens("año má й が") == "año má й が");  // These marks make another word.
}

TEST_CASE("words that a reader sees apart are apart") {
  CHECK(spaced_tokens("The room was awful.We left.") == "the room was awful . we left .");
  CHECK(spaced_tokens("d'horribles L’HÔTEL dell'arte Ankara'da") ==
        "d ' horribles l ' hôtel dell ' arte ankara ' da");
  CHECK(spaced_tokens("good/bad note:this _so_ me@home très.Bien") ==
        "good / bad note : this _ so _ me @ home très . bien");
  CHECK(spaced_tokens("Coke™ 1½ 10²") == "coke tm 1 1 / 2 10 2");
  CHECK(spaced_tokens("iPhone很好 TV를 okดี") == "iphone 很好 tv 를 ok ดี");
  CHECK(spaced_tokens("🇫🇷🇩🇪👩‍🍳😀😀") ==
        "🇫🇷 🇩🇪 👩‍🍳 😀 😀");
  CHECK(spaced_tokens("we've o'clock e.g м'яч col·legi") == "we've o'clock e.g м'яч col·legi");
}

TEST_CASE("tokens keep their order and never overlap, whatever is folded") {
  CHECK(Tokenizer()("ﬁn…") ==
        std::vector<Token>{{"fin", 0, 4}, {".", 4, 4}, {".", 4, 4}, {".", 4, 7}});
  const std::vector<std::string> parts = {
      " ",  "a", "7", ".", "'",      "İ", "´", "¨", "…", "½",      "™",      "ﷺ",      "㈱",
      "電", "ｶ", "ﾞ", "เ", "\u0e4d", "า", "👍", "🇫", "ـ", "\u064e", "\u0301", "\u200d", "\ufeff"};
  Generator random(1);
  for (int trial = 0; trial < 20'000; ++trial) {
    std::string text;
    for (Index left = random.below(8); left > 0; --left)
      text += parts[random.below(std::ssize(parts))];
    Index done = 0;
    for (const Token& token : Tokenizer(static_cast<TokenUnit>(trial % 2))(text)) {
      if (token.text.empty() || token.begin < done || token.end < token.begin ||
          token.begin >= std::ssize(text) || token.end > std::ssize(text))
        FAIL("wrong on: " << text);
      done = token.end;
    }
  }
}

TEST_CASE("white space, controls and line-break tags only separate") {
  CHECK(spaced_tokens("a\tb\r\nc\u0085d\u00a0e\u2028f\u2029g\u3000h\u202fi\x1bj") ==
        "a b c d e f g h i j");
  CHECK(spaced_tokens(std::string_view("a\0b", 3)) == "a b");
  CHECK(spaced_tokens(" \n<br /> ").empty());
  CHECK(spaced_tokens("End.<br /><br />New<BR>line<br/>") == "end . new line");
  CHECK(spaced_tokens("<bra> <br") == "< bra > < br");
  CHECK(Tokenizer()("<br />x") == std::vector<Token>{{"x", 6, 7}});
}

TEST_CASE("Chinese is segmented and an emoji stays whole") {
  CHECK(spaced_tokens("我们喜欢电影。") == "我们 喜欢 电影 。");
  CHECK(spaced_tokens("good👍🏽!") == "good 👍🏽 !");
}

TEST_CASE("invalid UTF-8 is an error with its offset") {
  CHECK_THROWS_WITH(Tokenizer()("caf\xe9 noir"), mentions("invalid UTF-8 at byte 3"));
  CHECK_THROWS_WITH(Tokenizer()("é\xe4\xb8"), mentions("at byte 2"));       // Cut short.
  CHECK_THROWS_WITH(Tokenizer()("\xc0\xaf"), mentions("at byte 0"));        // Overlong.
  CHECK_THROWS_WITH(Tokenizer()("a \xed\xa0\x80"), mentions("at byte 2"));  // A surrogate.
}

TEST_CASE("version 1 agrees with ICU on every pair of ASCII characters") {
  PlainIcuTokenizer reference;
  for (char first = ' '; first <= '~'; ++first) {
    for (char second = ' '; second <= '~'; ++second) {
      const std::string text = fmt::format("{0}{1} a{0}{1}b {0}a{1}", first, second);
      if (Tokenizer(TokenUnit::words, TokenRules::v1)(text) != reference(text))
        FAIL("differs on: " << text);
    }
  }
}

TEST_CASE("version 1 agrees with ICU on random texts") {
  const std::vector<std::string> common = {" ", " ", "a", "Z", "film", "'", ".", ","};
  const std::vector<std::string> awkward = {
      "7",  "_",    ":",  "@",    "\"", "’", "é",  "İ",      "ß",      "´",      "…",     "א",
      "한", "电影", "カ", "ภาษา", "👍",  "🇫", "Ａ", "\u0301", "\u200d", "\u00ad", "\ufeff"};
  PlainIcuTokenizer reference;
  Generator random(1);
  const auto any_of = [&](const auto& parts) { return parts[random.below(std::ssize(parts))]; };
  for (int trial = 0; trial < 20'000; ++trial) {
    std::string text;
    for (Index parts = random.below(16); parts > 0; --parts) {
      switch (random.below(6)) {
        case 0: text += any_of(awkward); break;
        case 1: text += static_cast<char>(' ' + random.below(95)); break;
        default: text += any_of(common);
      }
    }
    if (Tokenizer(TokenUnit::words, TokenRules::v1)(text) != reference(text))
      FAIL("differs on: " << text);
  }
}

TEST_CASE("many threads share one tokeniser", "[threads]") {
  const Tokenizer tokenizer;
  const std::string text = "Très bien, 10/10: 我们喜欢电影。";
  const std::vector<Token> expected = tokenizer(text);
  std::vector<std::future<bool>> callers(16);
  for (auto& caller : callers) {
    caller = std::async(std::launch::async, [&] {
      for (int call = 0; call < 200; ++call) {
        if (tokenizer(text) != expected) return false;
      }
      return true;
    });
  }
  for (auto& caller : callers) CHECK(caller.get());
}

}  // namespace
}  // namespace heed::datasets

TEST_CASE("characters are whole, folded, and one space apart between words") {
  using heed::datasets::Token;
  const heed::datasets::Tokenizer characters(heed::datasets::TokenUnit::characters);
  CHECK(characters(" A\t<br>b ") == std::vector<Token>{{"a", 1, 2}, {" ", 2, 7}, {"b", 7, 8}});
  CHECK(characters("\ufeff好吃 E\u0301") ==
        std::vector<Token>{{"好", 3, 6}, {"吃", 6, 9}, {" ", 9, 10}, {"é", 10, 13}});
  CHECK(characters("👩‍🍳").size() == 1);
  CHECK(characters(" ").empty());
}
