#include <heed/core/detail/files.h>
#include <heed/core/random.h>
#include <heed/datasets/vocabulary.h>

#include "tests/support/catch.h"
#include "tests/support/scratch.h"

namespace heed::datasets {
namespace {

const std::vector<std::string> some_pieces{
    "[PAD]", "[CLS]", "[UNK]", "un", "##a", "##able", "##ble", "cafe", "Café", "$",
    "中",    "文",    "a",     "[",  "]",   "cls",    "ᄒ",    "##ᅡ", "##ᆫ"};

std::string pieces_of(std::string_view text, const WordPieceOptions& options = {}) {
  std::string joined;
  for (const Token& token : Vocabulary::of_word_pieces(some_pieces, options).tokenize(text))
    joined += (joined.empty() ? "" : " ") + token.text;
  return joined;
}

}  // namespace

TEST_CASE("Words split into the longest pieces that fit, or else are unknown as a whole") {
  CHECK(pieces_of("Unable\u00a0unable$unablex") == "un ##able un ##able $ [UNK]");
  CHECK(pieces_of("CAFÉ cafe\u0301 ca\u200bfe") == "cafe cafe cafe");
  CHECK(pieces_of("Café cafe CAFE", {.lower_case = false, .strip_accents = false}) ==
        "Café cafe [UNK]");
  CHECK(pieces_of("a中文") == "a 中 文");
  CHECK(pieces_of("a中文", {.split_ideographs = false}) == "[UNK]");
  CHECK(pieces_of("[CLS]") == "[ cls ]");
  CHECK(pieces_of(std::string(101, 'a')) == "[UNK]");
  CHECK(pieces_of(" \t").empty());
  CHECK_THROWS_WITH(pieces_of("a\xff"), mentions("invalid UTF-8 at byte 1"));
}

TEST_CASE("Word pieces know their bytes, and keep their ids through a file") {
  const auto vocabulary = Vocabulary::of_word_pieces(some_pieces);
  std::vector<Index> bounds;
  for (const Token& token : vocabulary.tokenize(" UNable 한"))
    bounds.insert(bounds.end(), {token.begin, token.end});
  CHECK(bounds == std::vector<Index>{1, 3, 3, 7, 8, 8, 8, 8, 8, 11});

  const testing::ScratchFolder folder;
  vocabulary.save(folder / "pieces.json");
  for (const std::filesystem::path& path :
       {folder / "pieces.json",
        std::filesystem::path(HEED_SOURCE_DIR "/tests/samples/word-pieces-v1.json")}) {
    CHECK(Vocabulary::load(path).encode("Unable zz") == std::vector<Index>{3, 5, 2});
    CHECK(Vocabulary::load(path).unknown_id() == 2);
  }
  CHECK_THROWS_WITH(Vocabulary::of_word_pieces({"a"}), mentions("lack [UNK]"));
  CHECK_THROWS_WITH(vocabulary.extended(vocabulary), mentions("cannot be extended"));
}

TEST_CASE("Added tokens are found before words are, but special ones stay text") {
  const WordPieceOptions options{.added_tokens = {{"Xy"},
                                                  {"xy z"},
                                                  {.text = "QR", .normalized = false},
                                                  {.text = "w", .single_word = true},
                                                  {.text = "[a]", .special = true},
                                                  {"文中"}}};
  CHECK(pieces_of("aXÝa xy\tz xy  z", options) == "a Xy a xy z Xy [UNK]");
  CHECK(pieces_of("aQRa qr", options) == "a QR a [UNK]");
  CHECK(pieces_of("w$w wa", options) == "w $ w [UNK]");
  CHECK(pieces_of("[a] 中文中", options) == "[ a ] 中 文中");
  CHECK(pieces_of("cls", {.start = "cls"}) == "[UNK]");
  CHECK(Vocabulary::of_word_pieces(some_pieces, options).id("[a]") == std::ssize(some_pieces) + 4);
}

TEST_CASE("The word pieces of any text lie in order within it, and none is special") {
  const auto vocabulary = Vocabulary::of_word_pieces(
      some_pieces, {.added_tokens = {{"a$"}, {"中"}, {.text = "É", .normalized = false}}});
  const std::vector<std::string> parts{"a", "un", "É",  "\u0301", "\u200b",
                                       " ", "$",  "中", "한",     "[CLS]"};
  Generator random(1);
  for (int round = 0; round < 300; ++round) {
    std::string text;
    for (Index count = random.below(12); count > 0; --count) text += parts[random.below(10)];
    CAPTURE(text);
    Index done = 0;
    for (const Token& token : vocabulary.tokenize(text)) {
      REQUIRE((done <= token.begin && token.begin <= token.end && token.text != "[CLS]"));
      done = token.end;
    }
    REQUIRE(done <= std::ssize(text));
  }
}

TEST_CASE("Version 2 of the vocabulary file holds the other options of word pieces") {
  const std::string sample =
      heed::detail::read_file(HEED_SOURCE_DIR "/tests/samples/word-pieces-v2.json");
  const auto vocabulary = Vocabulary::parse(sample, "the sample");
  CHECK(vocabulary.encode("aa aaaaa NEW YORK") == std::vector<Index>{3, 4, 2, 5});
  const testing::ScratchFolder folder;
  vocabulary.save(folder / "pieces.json");
  CHECK(heed::detail::read_file(folder / "pieces.json") == sample);
  for (const std::string key : {"added_tokens", "single_word", "longest_word", "prefix"}) {
    CHECK_THROWS_WITH(
        Vocabulary::parse(std::string(sample).replace(sample.find(key), 1, "_"), "it"),
        mentions("it: damaged vocabulary") && mentions(key));
  }
}

}  // namespace heed::datasets
