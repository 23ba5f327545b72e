#include <heed/core/detail/files.h>
#include <heed/core/random.h>
#include <heed/datasets/codec.h>

#include <algorithm>

#include "tests/support/catch.h"
#include "tests/support/scratch.h"

namespace heed::datasets {
namespace {

using CodecTexts = std::vector<std::string>;

bool can_build(CodecUnit unit) {
  if (unit != CodecUnit::subwords || can_learn_subwords()) return true;
  WARN("skipped: built without SentencePiece");
  CHECK_THROWS_WITH(Codec::build(CodecTexts{"a"}, {.unit = unit}),
                    mentions("libsentencepiece-dev"));
  return false;
}

TEST_CASE("decoding undoes encoding, also after saving") {
  const CodecUnit unit = GENERATE(CodecUnit::characters, CodecUnit::words, CodecUnit::subwords);
  if (!can_build(unit)) return;
  const CodecTexts parts = {"a",    "ab",     "The",    "é", "你好", "😀", "<unk>", "<end>",
                            "</s>", "\u2581", "\u2585", "ﬁ", ".",    "7", {'\0'}};
  Generator random(3);
  CodecTexts texts(60);
  for (std::string& text : texts) {
    for (Index left = random.below(9); left > 0; --left) {
      text +=
          parts[random.below(std::ssize(parts))] + (left > 1 && random.below(2) == 0 ? " " : "");
    }
  }
  const Codec codec = Codec::build(texts, {.unit = unit});
  const testing::ScratchFolder scratch;
  Codecs{codec, codec}.save(scratch / "first.json");
  const Codecs loaded = Codecs::load(scratch / "first.json");
  for (const std::string& text : texts) {
    const std::vector<Index> ids = codec.encode(text);
    CHECK(codec.decode(ids) == text);
    CHECK(loaded.source->encode(text) == ids);
    CHECK(codec.split(text).size() == ids.size());
    CHECK(std::all_of(ids.begin(), ids.end(), [](Index id) { return id > Codec::unknown_id; }));
  }
  CHECK(codec.encode(" e\u0301\t\u00a0a\n") == codec.encode("é a"));
  CHECK_THROWS_WITH(codec.encode("a\xe9"), mentions("invalid UTF-8 at byte 1"));

  std::reverse(texts.begin(), texts.end());
  const Codec again = Codec::build(texts, {.unit = unit});
  Codecs{again, again}.save(scratch / "second.json");
  CHECK(heed::detail::read_file(scratch / "first.json") ==
        heed::detail::read_file(scratch / "second.json"));
}

TEST_CASE("a codec can keep special spaces") {
  const CodecUnit unit = GENERATE(CodecUnit::characters, CodecUnit::words, CodecUnit::subwords);
  if (!can_build(unit)) return;
  const std::string text = "«\u00a0Oui\u202f!\u00a0» 5\u2009km 好\u3000的";
  const Codec codec =
      Codec::build(CodecTexts{"a"}, {.unit = unit, .keep_spaces = true}).extended(CodecTexts{text});
  CHECK(codec.decode(codec.encode(text + "\t")) == text);
}

TEST_CASE("a codec keeps line breaks, tabs and runs of spaces, unless they are rare slips") {
  const CodecUnit unit = GENERATE(CodecUnit::characters, CodecUnit::words, CodecUnit::subwords);
  if (!can_build(unit)) return;
  const CodecOptions options{.unit = unit, .keep_gaps = true};
  const std::string text = "a  b\nc\td \n\n  a b .";
  const Codec codec = Codec::build(CodecTexts{text}, options);
  CHECK(codec.decode(codec.encode(" " + text + "\n")) == text);
  CHECK(codec.conformed("a.\r\nb  c") == "a .\nb  c");

  CodecTexts mostly_plain(2000, "a b");
  mostly_plain[0] = "a  b";
  const Codec plain = Codec::build(mostly_plain, options);
  CHECK(plain.encode("a \n b") == plain.encode("a b"));
  const Codec grown = plain.extended(CodecTexts{"a\nb"}, options);
  CHECK(grown.decode(grown.encode("a\nb\ta")) == "a\nb a");
}

TEST_CASE("a codec keeps the commonest tokens, and their ids when it grows") {
  const CodecTexts texts = {"b a b", "c b a"};
  const Codec codec = Codec::build(texts, {.max_size = 5});
  CHECK(codec.encode("a b c") == std::vector<Index>{4, 3, Codec::unknown_id});
  CHECK(codec.split("a c") == CodecTexts{"a", "c"});
  CHECK(codec.decode(std::vector<Index>{0, 3, 2, 1}) == "b <unk>");
  CHECK(Codec::build(texts, {.min_count = 3}).size() == 4);
  CHECK(codec.extended(CodecTexts{"d d a a e"}, {.min_count = 2}).encode("a b d e") ==
        std::vector<Index>{4, 3, 5, 2});
  CHECK_THROWS_WITH(codec.token(5), mentions("id 5 is outside"));
  CHECK_THROWS_WITH(Codec::build(texts, {.max_size = 3}), mentions("max_size"));
  CHECK_THROWS_WITH(Codec::build(CodecTexts{" "}), mentions("no text"));
}

TEST_CASE("subwords cover every character, whatever the size and the text") {
  if (!can_build(CodecUnit::subwords)) return;
  const auto build = [](const CodecTexts& texts, Index size) {
    return Codec::build(texts, {.max_size = size, .min_count = 9, .unit = CodecUnit::subwords});
  };
  const CodecTexts texts = {"low low low lot", "slow"};
  CHECK(build(texts, 12).size() == 12);
  CHECK(build(texts, 12).split("low sx") == CodecTexts{" low", " ", "s", "x"});
  CHECK(build(texts, 4).size() == 9);
  CHECK(build(texts, Index{1} << 40).size() < 40);
  const Codec grown = build(texts, 12).extended(CodecTexts{"xx xx"});
  CHECK(grown.size() == 13);
  CHECK(grown.decode(grown.encode("lox")) == "lox");
  for (const std::string& text : CodecTexts{"a", "\u2581", std::string(70'000, 'a')}) {
    const Codec codec = build({text}, 0);
    CHECK(codec.decode(codec.encode(text)) == text);
  }
}

TEST_CASE("typed text takes on the style of the codec's texts") {
  CodecTexts texts(20, "ein hund , ( t-shirt ) .");
  texts.emplace_back("st. louis");
  const Codec tokenised = Codec::build(texts);
  CHECK(tokenised.conformed("Über St. Louis (3.5 T-Shirts), ja... Nein!") ==
        "über st. louis ( 3.5 t-shirts ) , ja ... nein!");
  CHECK(tokenised.extended(CodecTexts{"Ein Hund."}).conformed("Ja, so.") == "Ja , so.");
  CHECK(Codec::build(CodecTexts{"READ"}).conformed("it's") == "IT'S");
  CHECK(Codec::build(CodecTexts{"Yes, no."}).conformed(" Oh,  well.") == "Oh, well.");
  CHECK(Codec::build(CodecTexts{"你好 12"}).conformed("Oh") == "Oh");
}

TEST_CASE("a version 1 codecs file opens, and a damaged one says why") {
  const std::filesystem::path sample = HEED_SOURCE_DIR "/tests/samples/codecs-v1.json";
  const Codecs codecs = Codecs::load(sample);
  CHECK(codecs.source->encode(codecs.source->conformed("Abab aac.")) ==
        std::vector<Index>{9, 7, 8, 4, 2, 10});
  CHECK(codecs.target.decode(std::vector<Index>{3, 4}) == "Yes no");

  const testing::ScratchFolder scratch;
  Codecs{std::nullopt, codecs.target}.save(scratch / "speech.json");
  CHECK_FALSE(Codecs::load(scratch / "speech.json").source);

  const auto load_with = [&](std::string_view from, std::string_view to) {
    std::string text = heed::detail::read_file(sample);
    return Codecs::load(scratch.write("c.json", text.replace(text.find(from), from.size(), to)));
  };
  CHECK_THROWS_WITH(load_with("}", ""), mentions("c.json: damaged codecs file: not valid JSON"));
  CHECK_THROWS_WITH(load_with("heed-codecs", "other"), mentions("not a codecs file"));
  CHECK_THROWS_WITH(load_with(": 1", ": 3"), mentions("version 3 needs a newer heed"));
  CHECK_THROWS_WITH(load_with("source", "sauce"), mentions("\"source\" is missing"));
  CHECK_THROWS_WITH(load_with("target", "tart"), mentions("\"target\" is not an object"));
  CHECK_THROWS_WITH(load_with("subwords", "bytes"), mentions("\"unit\""));
  CHECK_THROWS_WITH(load_with("\"no\"", "7"), mentions("not a list of non-empty strings"));
  CHECK_THROWS_WITH(load_with("<go>", "go"), mentions("does not start with <go>"));
  CHECK_THROWS_WITH(load_with("\"no\"", "\"Yes\""), mentions("'Yes' occurs twice"));
}

}  // namespace
}  // namespace heed::datasets
