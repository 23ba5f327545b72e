#include <heed/core/detail/files.h>
#include <heed/core/random.h>
#include <heed/datasets/codec.h>

#include "tests/support/catch.h"
#include "tests/support/scratch.h"

namespace heed::datasets {
namespace {

using LexiconTexts = std::vector<std::string>;

PairDataset shop_pairs() {
  PairDataset pairs;
  for (int i = 0; i < 30; ++i) {
    const std::string name = fmt::format("A{:c}{:c}", 'a' + i % 26, 'm' + i / 26);
    pairs.sources.push_back(
        fmt::format("Ihr Freund {} zahlt {},50 Euro in der Straße.", name, 170 + i));
    pairs.targets.push_back(
        fmt::format("Your friend {} pays {}.50 euros in the street.", name, 170 + i));
    pairs.sources.emplace_back("Der Hund bzw. Welpe läuft am 3. Mai.");
    pairs.targets.emplace_back("The dog or puppy runs in May.");
  }
  return pairs;
}

// What a network would read, with "|" between passages.
std::string as_read(const Lexicon& lexicon, std::string_view text) {
  std::string read;
  for (const Passage& passage : lexicon.passages(text))
    read += (read.empty() ? "" : "|") + Lexicon::with_visible_tags(passage.text);
  return read;
}

TEST_CASE("names and numbers are tagged in a source and restored in an output") {
  const Lexicon lexicon = Lexicon::build(shop_pairs());
  const PairDataset tagged = lexicon.tagged(shop_pairs());
  CHECK(Lexicon::with_visible_tags(tagged.sources[0]) ==
        "Ihr Freund <copy1> Aam zahlt <copy2> 170,50 Euro in der Straße.");
  CHECK(Lexicon::with_visible_tags(tagged.targets[0]) ==
        "Your friend <copy1> pays <copy2> euros in the street.");
  CHECK(tagged.sources[1] == shop_pairs().sources[1]);

  const Passage passage = lexicon.passages("Ihr Freund José zahlt 1.234,99 Euro.").at(0);
  CHECK(lexicon.restored(passage, "\ufdd0 pays \ufdd1.") == "José pays 1,234.99.");
  CHECK(lexicon.restored(passage, "\ufdd5 pays 170.50.") == "José pays 1,234.99.");
  CHECK(Lexicon::missing(passage, "José pays 1 234,99.").empty());
  CHECK(Lexicon::missing(passage, "He pays 51,234.99.") == LexiconTexts{"José", "1,234.99"});
  CHECK(lexicon.tagged({{"Ihr Freund Ada Lang-Ott zahlt."}, {"Ada Lang-Ott pays."}}).targets[0] ==
        "\ufdd0 pays.");
  CHECK(lexicon.passages("Ihr Freund Ada Lang zahlt.").at(0).copies.at(0).text == "Ada Lang");
  CHECK(lexicon.passages("Der a.b@c.de Hund AB-12 Hund https://e.de/a?b=1.").at(0).copies.size() ==
        3);
}

TEST_CASE("a number that recurs gets a tag for each use, and each is looked for") {
  const Lexicon lexicon = Lexicon::build(shop_pairs());
  CHECK(as_read(lexicon, "Ihr Freund zahlt 305 in der 305.") ==
        "Ihr Freund zahlt <copy1> 305 in der <copy2> 305.");
  CHECK(lexicon.tagged({{"Ihr Freund zahlt 305 in der 305."}, {"305 in 305, 305"}}).targets[0] ==
        "\ufdd0 in \ufdd1, \ufdd1");
  const Passage passage = lexicon.passages("Ihr Freund zahlt 305 in der 305.").at(0);
  CHECK(Lexicon::missing(passage, "He pays 305 in 305.").empty());
  CHECK(Lexicon::missing(passage, "He pays 305.") == LexiconTexts{"305"});
}

TEST_CASE("a sign, a leading point and an apostrophe are copied with their word") {
  PairDataset pairs = shop_pairs();
  const Lexicon lexicon = Lexicon::build(pairs);
  for (const auto& [number, copy] : {std::pair{"-3", "-3"}, {"-7,5", "-7.5"}, {".5", ".5"}}) {
    const Passage passage =
        lexicon.passages(fmt::format("Ihr Freund zahlt {} Euro.", number)).at(0);
    CHECK(lexicon.restored(passage, "pays \ufdd0") == fmt::format("pays {}", copy));
    CHECK(Lexicon::missing(passage, "pays 3 or 7.5") == LexiconTexts{copy});
  }
  CHECK(lexicon.passages("Ihr Freund O'Brien zahlt.").at(0).copies.at(0).text == "O'Brien");

  for (int i = 0; i < 10; ++i) {
    pairs.sources.push_back(fmt::format("Ihr Freund zahlt -{} Euro.", 40 + i));
    pairs.targets.push_back(fmt::format("Your friend pays minus {} euros.", 40 + i));
  }
  CHECK(as_read(Lexicon::build(pairs), "Ihr Freund zahlt -8 Euro.") ==
        "Ihr Freund zahlt -<copy1> 8 Euro.");
}

TEST_CASE("a number that has the targets' decimal separator keeps it") {
  const testing::ScratchFolder scratch;
  Codecs codecs = Codecs::load(HEED_SOURCE_DIR "/tests/samples/codecs-v2.json");
  codecs.lexicon = Lexicon::build(shop_pairs());
  codecs.save(scratch / "codecs.json");
  const Lexicon lexicon = *Codecs::load(scratch / "codecs.json").lexicon;
  const auto copy_of = [&](const std::string& number) {
    return lexicon.restored(lexicon.passages("Ihr Freund zahlt " + number).at(0), "\ufdd0");
  };
  CHECK(copy_of("4,99") == "4.99");
  CHECK(copy_of("4.99") == "4.99");
  CHECK(copy_of("4.990") == "4,990");
  CHECK(lexicon.restored(lexicon.passages("4.990").at(0), "") == "4,990");
}

TEST_CASE("a number whose digits are grouped by spaces is copied whole, in the targets' form") {
  const std::string space = GENERATE(" ", "\u00a0", "\u202f");
  PairDataset pairs;
  for (int i = 0; i < 40; ++i) {
    const bool is_large = i % 4 == 0;
    pairs.sources.push_back(fmt::format("We refund {}{}.60 now.", is_large ? "1," : "", 300 + i));
    pairs.targets.push_back(
        fmt::format("On rend {}{},60 vite.", is_large ? "1" + space : "", 300 + i));
  }
  const testing::ScratchFolder scratch;
  const auto check_copy = [&](const PairDataset& data, const std::string& source,
                              const std::string& copy) {
    Codecs codecs = Codecs::load(HEED_SOURCE_DIR "/tests/samples/codecs-v2.json");
    codecs.lexicon = Lexicon::build(data);
    codecs.save(scratch / "codecs.json");
    const Lexicon lexicon = *Codecs::load(scratch / "codecs.json").lexicon;
    CHECK(lexicon.tagged(data).targets[0].find_first_of("13") == std::string::npos);
    const Passage passage = lexicon.passages(source).at(0);
    CHECK(lexicon.restored(passage, "\ufdd0") == copy);
    CHECK(Lexicon::missing(passage, copy).empty());
    CHECK(Lexicon::missing(passage, "678.90") == LexiconTexts{copy});
  };
  const std::string french = fmt::format("12{0}345{0}678,90", space);
  check_copy(pairs, "We refund 12,345,678.90 now.", french);
  check_copy({pairs.targets, pairs.sources}, "On rend " + french + " vite.", "12,345,678.90");

  const Lexicon from_french = Lexicon::build({pairs.targets, pairs.sources});
  for (const std::string telephone :
       {"08 123 456 78", "0771 123 456", "+46 123 456", "123 456 78"}) {
    const Passage passage = from_french.passages("On rend " + telephone).at(0);
    REQUIRE(passage.copies.size() >= 3);
    for (const CopiedWord& copy : passage.copies) CHECK(copy.text.find(',') == std::string::npos);
  }
  const Lexicon other = Lexicon::build(shop_pairs());
  CHECK(other.passages("Ihr Freund zahlt 12 345 Euro.").at(0).copies.size() == 2);
  CHECK(other.passages("Ihr Freund zahlt 12\u202f345,6 Euro.").at(0).copies.at(0).text ==
        "12\u202f345.6");
}

TEST_CASE("an amount is copied without its unit, and a code keeps its spaces") {
  PairDataset pairs;
  for (int i = 100; i < 130; ++i) {
    pairs.sources.push_back(fmt::format("Kwota to 1 {0},50 zł za kod 498 485 {0}", i));
    pairs.targets.push_back(fmt::format("Pay PLN 1,{0}.50 for code 498 485 {0}", i));
  }
  const Lexicon lexicon = Lexicon::build(pairs);
  const Passage passage = lexicon.passages("Kwota to 2 030,00zł za kod 612 345 678").at(0);
  CHECK(lexicon.restored(passage, "\ufdd0 for \ufdd1") == "2,030.00 for 612 345 678");
}

TEST_CASE("targets may keep one decimal separator, and space their units") {
  PairDataset pairs;
  for (int i = 0; i < 60; ++i) {
    pairs.sources.push_back(fmt::format("the width is {}{}5 now", i, i % 3 == 0 ? ',' : '.'));
    pairs.targets.push_back(fmt::format("width {}.5", i));
  }
  const Lexicon lexicon = Lexicon::build(pairs);
  for (const char* source : {"the width is 1234,5 now", "the width is 1234.5 now"})
    CHECK(lexicon.restored(lexicon.passages(source).at(0), "\ufdd0") == "1234.5");
  CHECK(Lexicon::missing(lexicon.passages("the width is 4in").at(0), "width 4 in").empty());
  CHECK_FALSE(Lexicon::unknown(lexicon.passages("the width is 5½").at(0), "width 5").empty());
}

TEST_CASE("a new word is reported unless the output repeats it") {
  const Passage passage = Lexicon::build(shop_pairs()).passages("Der Hund bellt.").at(0);
  CHECK(Lexicon::unknown(passage, "The dog runs.") == LexiconTexts{"bellt"});
  CHECK(Lexicon::unknown(passage, "The dog bellt.").empty());
}

TEST_CASE("a copy takes the case that the targets give to rare words") {
  PairDataset pairs;
  for (int i = 0; i < 26; ++i) {
    pairs.sources.push_back(
        fmt::format(fmt::runtime(i % 2 == 0 ? "{}b oak{:c}y rd" : "{}B OAK{:c}Y RD"), i,
                    (i % 2 ? 'A' : 'a') + i));
    pairs.targets.push_back(fmt::format("{}B Oak{:c}y Road", i, 'a' + i));
  }
  const Lexicon lexicon = Lexicon::build(pairs);
  for (const std::string& target : lexicon.tagged(pairs).targets)
    CHECK(target == "\ufdd0 \ufdd1 Road");
  for (const char* source : {"221b baker rd", "221B BAKER RD", "221B Baker rd"})
    CHECK(lexicon.restored(lexicon.passages(source).at(0), "\ufdd0 \ufdd1") == "221B Baker");
  CHECK(lexicon.restored(lexicon.passages("7 McCoy rd").at(0), "\ufdd1") == "McCoy");
}

TEST_CASE("an acronym is copied in capitals unless the targets change such words") {
  const auto pairs_with = [](const char* target) {
    PairDataset pairs;
    for (char letter = 'a'; letter <= 'z'; ++letter) {
      pairs.sources.push_back(fmt::format("we like oak{}y now", letter));
      pairs.targets.push_back(fmt::format(fmt::runtime(target), letter, char(letter - 'a' + 'A')));
    }
    return pairs;
  };
  const auto copied = [](const Lexicon& lexicon, const char* source) {
    return lexicon.restored(lexicon.passages(source).at(0), "wir \ufdd0");
  };
  const Lexicon lexicon = Lexicon::build(pairs_with("wir wollen Oak{0}y"));
  CHECK(copied(lexicon, "we like beech now") == "wir Beech");
  CHECK(copied(lexicon, "we like NASA now") == "wir NASA");
  CHECK(copied(lexicon.extended(pairs_with("wir wollen OAK{1}Y")), "we like beech now") ==
        "wir BEECH");
}

TEST_CASE("a source gets the case and the characters of the training sources") {
  const Lexicon lexicon = Lexicon::build(shop_pairs());
  for (const char* text : {"DER HUND LÄUFT IN DER STRASSE.", "Der Hund Läuft In Der Straße.",
                           "der hund läuft in der straße.", "Der Hund Läuft in Der Straße.",
                           "Der HUND la\u0308uft in\u00a0der Stra\u00adße．"})
    CHECK(as_read(lexicon, text) == "Der Hund läuft in der Straße.");
  CHECK(lexicon.passages("IHR FREUND XAVER ZAHLT.").at(0).copies.at(0).text == "Xaver");
}

TEST_CASE("a line is divided into as many sentences as the training sources had") {
  const Lexicon lexicon = Lexicon::build(shop_pairs());
  const auto count = [&](std::string_view text) { return lexicon.passages(text).size(); };
  for (const char* text :
       {"Der Hund läuft. Der Welpe läuft.", "der hund läuft . der welpe läuft .",
        "Der Hund läuft!Der Welpe läuft", "\"Der Hund?\" Der Welpe.", "狗跑。猫睡。"})
    CHECK(count(text) == 2);
  for (const char* text : {"", "Dr. J. Hund läuft am 14. Mai 3.5 Euro.",
                           "\"Hund!\" zahlt der Freund.", "Der Hund... läuft."})
    CHECK(count(text) == 1);
  const Lexicon of_two = Lexicon::build({{"Go ahead. Come back."}, {"Geh los. Komm her."}});
  CHECK(of_two.passages("Go now. Go now. Go now.").size() == 2);
  const Lexicon of_titles = Lexicon::build({{"Go ahead. Come back."}, {"A trip"}});
  CHECK(of_titles.passages("Go now. Go now. Go now.").size() == 1);
}

TEST_CASE("what a network cannot read goes around it") {
  const Lexicon lexicon = Lexicon::build(shop_pairs());
  const auto through = [&](std::string_view source, std::string_view output) {
    return lexicon.restored(lexicon.passages(source).at(0), output);
  };
  CHECK(through("👩‍🍳 Der Hund läuft ❤️❤️", "The dog runs") ==
        "👩‍🍳 The dog runs ❤️❤️");
  CHECK(through("Der Hund 🐕 läuft", "The dog runs") == "The dog 🐕 runs");
  CHECK(as_read(lexicon, "Ihr Freund Иван Петров zahlt.") == "Ihr Freund <copy1> Aam zahlt.");
  for (const char* output :
       {"Your friend \ufdd0 pays.", "Your friend Aam pays.", "Your friend pays."})
    CHECK(through("Ihr Freund Иван Петров zahlt.", output) == "Your friend Иван Петров pays.");
  for (const char* text : {"你好，世界", "Привет, мир!", "😀", "48213"}) {
    CHECK(as_read(lexicon, text).empty());
    CHECK(through(text, "") == text);
  }
  CHECK_THROWS_WITH(lexicon.passages("a\xe9"), mentions("invalid UTF-8 at byte 1"));
}

// Through a network that repeats what it reads.
std::string echoed(const Lexicon& lexicon, std::string_view source) {
  std::string output;
  for (const Passage& passage : lexicon.passages(source))
    output += "[" + lexicon.restored(passage, passage.text) + "]";
  return output;
}

TEST_CASE("an output gets its source's line breaks, tabs and ends") {
  const Lexicon lexicon = Lexicon::build(shop_pairs());
  CHECK(echoed(lexicon, "  Der Hund\r\n\n Der  Hund.\tDer Hund. Der Hund.  Der Hund ") ==
        "[  Der Hund\r\n\n ][Der  Hund.\t][Der Hund.][Der Hund.  ][Der Hund ]");
  const Lexicon of_lines = Lexicon::build({{"go on\ncome back"}, {"geh los\nkomm her"}});
  CHECK(echoed(of_lines, "go on\ngo on\n") == "[go on\ngo on\n]");
}

TEST_CASE("placeholders are copied, as often as the source has them") {
  PairDataset pairs;
  for (int i = 0; i < 12; ++i) {
    pairs.sources.emplace_back("copy %s to %d");
    pairs.targets.emplace_back("kopiere %s nach %d");
  }
  const Lexicon lexicon = Lexicon::build(pairs);
  CHECK(lexicon.tagged(pairs).targets[0] == "kopiere \ufdd0 nach \ufdd1");
  for (const std::string one : {"%1$s", "%Y", "%-5.2lf", "%(name)s", "%1", "%%", "{0}", "{}",
                                "{name:>8}", "${HOME}", "{{ a }}", "<br>", "<a href=\"x\">"}) {
    CAPTURE(one);
    CHECK(as_read(lexicon, "copy " + one) == "copy <copy1> %d");
    CHECK(lexicon.restored(lexicon.passages("copy " + one).at(0), "kopiere \ufdd0.") ==
          "kopiere " + one + ".");
  }
  for (const char* text : {"copy 5% to", "copy 100%ig", "copy <to>", "copy {to, to}"})
    CHECK(std::ranges::none_of(lexicon.passages(text).at(0).copies, &CopiedWord::is_placeholder));
  CHECK(lexicon.restored(lexicon.passages("%Y-%m-%d").at(0), "") == "%Y-%m-%d");

  const Passage bold = lexicon.passages("<b>copy</b>").at(0);
  for (const char* output : {"\ufdd0x\ufdd1", "\ufdd0x\ufdd0", "%sx\ufdd1", "\ufdd0x\ufdd1 %d"})
    CHECK(lexicon.restored(bold, output) == "<b>x</b>");
  const Passage thrice = lexicon.passages("copy %s to %s to %S").at(0);
  CHECK(Lexicon::missing(thrice, "%s %S %s").empty());
  CHECK(Lexicon::missing(thrice, "%s") == LexiconTexts{"%s", "%S"});

  std::ranges::fill(pairs.targets, "copy {} to {}");
  CHECK(as_read(Lexicon::build(pairs), "copy %s to %d") == "copy %s to %d");
}

TEST_CASE("a transliterator keeps capitals, and numbers go around it") {
  const testing::ScratchFolder scratch;
  const Codec codec = Codec::build(LexiconTexts{"a"});
  Codecs{codec, codec, Lexicon::build({{"Бор", "роб", "Роб"}, {"Bor", "rob", "Rob"}})}.save(
      scratch / "c.json");
  const Lexicon lexicon = *Codecs::load(scratch / "c.json").lexicon;
  CHECK(lexicon.restored(lexicon.passages("БОР").at(0), "Bor") == "BOR");
  CHECK(echoed(lexicon, "Бор 2024. 😀 роб\nроб") == "[Бор][2024. 😀][роб\n][роб]");
  CHECK(Lexicon::missing(lexicon.passages("Бор4").at(0), "Bor") == LexiconTexts{"4"});
}

TEST_CASE("dates, pronunciations and rows of symbols are neither tagged nor divided") {
  for (const auto& [source, target] :
       {std::pair{"{0}. May {1}", "{1}-05-{0}"}, {"A{0}B{1}", "EY B IY"}, {"{0} {1}", "{1} {0}"}}) {
    PairDataset pairs;
    for (int i = 10; i < 40; ++i) {
      pairs.sources.push_back(fmt::format(fmt::runtime(source), i, 1900 + i));
      pairs.targets.push_back(fmt::format(fmt::runtime(target), i, 1900 + i));
    }
    const Lexicon lexicon = Lexicon::build(pairs);
    CHECK(lexicon.tags() == 0);
    CHECK(as_read(lexicon, pairs.sources[3]) == pairs.sources[3]);
  }
}

TEST_CASE("sizes are not divided at their units' full stops, and an unread one is kept") {
  PairDataset sizes;
  for (int i = 0; i < 200; ++i) {
    sizes.sources.push_back(fmt::format("{}in{} x {}ft", i, i % 12 == 0 ? "." : "", i + 1));
    sizes.targets.push_back(fmt::format("{} in x {} ft", i, i + 1));
  }
  const Lexicon lexicon = Lexicon::build(sizes);
  CHECK(lexicon.passages("12in. x 3ft").size() == 1);
  CHECK(lexicon.restored(lexicon.passages("3/4").at(0), "in") == "3/4 in");
}

TEST_CASE("a lexicon takes any text, and grows") {
  const Lexicon lexicon =
      Lexicon::build(shop_pairs()).extended({{"Der Кот läuft."}, {"The cat runs."}});
  CHECK_FALSE(lexicon.passages("Der Кот läuft.").at(0).copies.at(0).is_unknown);
  const LexiconTexts parts = {" ",      " ",      "Hund",   "DER", ".",  "!",  "@",     "://",
                              "7",      ",",      "-",      "…",   "\n", "电", "Ж",     "👍",
                              "\u0301", "\u200d", "\ufdd0", "ـ",   "½",  "İ",  "\u00a0"};
  Generator random(2);
  for (int trial = 0; trial < 3000; ++trial) {
    std::string text;
    for (Index left = random.below(9); left > 0; --left)
      text += parts[random.below(std::ssize(parts))];
    std::string output;
    for (const Passage& passage : lexicon.passages(text))
      output += lexicon.restored(passage, "a \ufdd1 b");
    for (const char* unknown : {"电", "Ж", "👍"}) {
      if (text.find(unknown) != text.npos && output.find(unknown) == output.npos)
        FAIL("lost in: " << text);
    }
  }
}

TEST_CASE("version 2 of the codecs file has the lexicon and special spaces") {
  const std::filesystem::path sample = HEED_SOURCE_DIR "/tests/samples/codecs-v2.json";
  const Codecs codecs = Codecs::load(sample);
  CHECK(as_read(*codecs.lexicon, "ORDER 48213 IS LATE. ORDER 7 IS LATE.") ==
        "Order <copy1> 48213 is late. |Order <copy1> 7 is late.");
  CHECK(codecs.target.decode(codecs.target.encode("en  retard\u202f!")) == "en retard\u202f!");

  const testing::ScratchFolder scratch;
  codecs.save(scratch / "again.json");
  std::string text = heed::detail::read_file(sample);
  CHECK(heed::detail::read_file(scratch / "again.json") == text);
  CHECK_THROWS_WITH(Codecs::parse(text.replace(text.find("alphabet"), 1, "x"), "c.json"),
                    mentions("c.json: damaged codecs file: \"lexicon\": \"alphabet\" is missing"));
}

TEST_CASE("a saved lexicon's forms of numbers keep their meaning") {
  const Codecs codecs = Codecs::load(HEED_SOURCE_DIR "/tests/samples/codecs-v2-numbers.json");
  const auto copy_of = [&](const std::string& number) {
    return codecs.lexicon->passages("Kwota to " + number).at(0).copies.at(0).text;
  };
  CHECK(copy_of("2 030,25") == "2,030.25");
  CHECK(copy_of("612 345 678") == "612 345 678");
  CHECK(copy_of("4.99") == "4.99");
}

TEST_CASE("a saved lexicon's optional keys keep their meaning") {
  const std::filesystem::path sample = HEED_SOURCE_DIR "/tests/samples/codecs-v2-optional.json";
  const Codecs codecs = Codecs::load(sample);
  const Passage passage = codecs.lexicon->passages("Order 1,5 %s is late ab7 Zed.").at(0);
  CHECK(codecs.lexicon->restored(passage, "\ufdd0") == "1.5 %s AB7 ZED");
  const testing::ScratchFolder scratch;
  codecs.save(scratch / "again.json");
  CHECK(heed::detail::read_file(scratch / "again.json") == heed::detail::read_file(sample));
}

}  // namespace
}  // namespace heed::datasets
