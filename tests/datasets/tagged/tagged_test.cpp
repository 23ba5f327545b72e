// Words, tags and spans, and the files that hold them.
#include <fmt/ranges.h>
#include <heed/core/random.h>
#include <heed/datasets/generated_entities.h>
#include <heed/datasets/read_tagged.h>
#include <heed/datasets/read_texts.h>

#include <nlohmann/json.hpp>
#include <set>

#include "tests/datasets/archives.h"
#include "tests/support/catch.h"

using namespace heed;
using namespace heed::datasets;
using namespace heed::testing;

namespace {

using TagList = std::vector<std::string>;

std::string barred_words(std::string_view text, const WordRules& rules = {}) {
  std::string all;
  for (const ByteRange& word : split_words(text, rules))
    all += (all.empty() ? "" : "|") + std::string(word.in(text));
  return all;
}

// As in "Ada/B-PER sings/O | Bob/B-PER".
std::string slashed(const TaggedDataset& data) {
  validate(data);
  TagList words;
  for (Index i = 0; i < data.size(); ++i) {
    if (i > 0) words.emplace_back("|");
    for (std::size_t k = 0; k < data.tags[i].size(); ++k)
      words.push_back(fmt::format("{}/{}", data.tokens[i][k].in(data.texts[i]), data.tags[i][k]));
  }
  return fmt::to_string(fmt::join(words, " "));
}

// `prefixes` are those of a span's only, first, inner and last token.
TagList written_with(const std::vector<TokenSpan>& spans, Index tokens, std::string_view prefixes) {
  TagList tags(tokens, "O");
  for (const TokenSpan& span : spans) {
    for (Index i = span.first; i < span.end; ++i) {
      const int place = span.end - span.first == 1 ? 0
                        : i == span.first          ? 1
                        : i + 1 < span.end         ? 2
                                                   : 3;
      tags[i] = fmt::format("{}-{}", prefixes[place], span.label);
    }
  }
  return tags;
}

struct TaggedFiles : ScratchFolder {
  std::string read(std::string_view bytes, const TaggedReadOptions& options = {}) const {
    return slashed(read_tagged(write("data", bytes), options).train);
  }
};

}  // namespace

TEST_CASE("Raw text is split into words as treebanks have them") {
  CHECK(barred_words("#123 #A12 #COVID19") == "#|123|#|A12|#COVID19");
  CHECK(barred_words("Dr. Lee's in the U.S.! He can't, \"W. Bush\" said...") ==
        "Dr.|Lee|'s|in|the|U.S.|!|He|ca|n't|,|\"|W.|Bush|\"|said|...");
  CHECK(barred_words("AT&T paid $1,200.50 at 9:30 (3%).Then O’Brien left l'hôtel.") ==
        "AT&T|paid|$|1,200.50|at|9:30|(|3|%|)|.|Then|O’Brien|left|l'|hôtel|.");
  CHECK(
      barred_words("@a_b #go (https://bücher.example/é?b=1), me@my-x.example "
                   "👍🏽👨‍👩‍👧") ==
      "@a_b|#go|(|https://bücher.example/é?b=1|)|,|me@my-x.example|👍🏽|👨‍👩‍👧");
  CHECK(barred_words("我在北京用iPhone。") == "我|在|北|京|用|iPhone|。");
  CHECK(barred_words("我在北京", {.uses_dictionary = true}).ends_with("|北京"));
  CHECK(barred_words("Bonn-based John's") == "Bonn|-|based|John|'s");
  CHECK(barred_words("Bonn-based John's", {true, true}) == "Bonn-based|John's");
  CHECK_THROWS_WITH(split_words("ab\xff"), mentions("UTF-8 at byte 2"));

  const std::string text = "Mr. Li left. \"Why?\" He won on 3. Mai, approx. five\n\nTitle 好。是";
  CHECK(split_sentences(text, split_words(text)) == std::vector<Index>{4, 8, 18, 21, 22});
  CHECK(split_words("_Tim_Cook__")[1].in("_Tim_Cook__") == "Tim_Cook");
  const std::string wrapped =
      "CENTRAL DIVISION\nCleveland won the game, as was reported today by Ada\nLovelace";
  CHECK(split_sentences(wrapped, split_words(wrapped)) == std::vector<Index>{2, 14});
  const auto sentences = [](const std::string& lines) {
    return split_sentences(lines, split_words(lines)).size();
  };
  CHECK(sentences("Ada Lovelace\nAlan Turing\nGrace Hopper") == 3);
  const std::string line = "York Times, which is published in New\n";
  CHECK(sentences(line + line + line + line + "York\n\n" + std::string(90, 'x')) == 2);
  CHECK(sentences("默\n克尔") == 1);

  TaggedDataset data;
  data.add({"Bonn-based", "John's", "北京"}, {"O", "O", "O"});
  CHECK(word_rules_of(data) == WordRules{true, true, true});
  CHECK(word_rules_of(generate_entities(50).train) == WordRules());
}

TEST_CASE("The words of any text hold all of it but its spaces, in order") {
  const TagList pieces{"a",    "N", "n",      "'",  "t", "s",      ".", "-", "1", " ",  "\n", "@",
                       "www.", "é", "\u0301", "中", "ก", "\u200d", "😀", "’", "_", "Dr", ",",  "\""};
  Generator random(1);
  for (int trial = 0; trial < 2000; ++trial) {
    std::string text, kept;
    for (Index left = random.below(12); left > 0; --left)
      text += pieces[random.below(std::ssize(pieces))];
    CAPTURE(text);
    const auto words = split_words(text, {trial % 2 == 0, trial % 3 == 0, trial % 5 == 0});
    for (const ByteRange& word : words) kept += word.end > word.begin ? word.in(text) : "?";
    const std::vector<Index> ends = split_sentences(text, words);
    REQUIRE((ends.empty() ? 0 : ends.back()) == std::ssize(words));
    std::erase_if(text, [](char letter) { return letter == ' ' || letter == '\n'; });
    REQUIRE(kept == text);
  }
}

TEST_CASE("Every scheme gives back the spans that were written in it") {
  Generator random(2);
  for (int trial = 0; trial < 200; ++trial) {
    std::vector<TokenSpan> spans;
    Index end = 0;
    for (Index left = random.below(5); left > 0; --left) {
      const Index first = end + random.below(2);
      end = first + 1 + random.below(3);
      spans.push_back({random.below(2) == 0 ? "A" : "b-c", first, end});
    }
    for (const char* prefixes : {"BBII", "EIIE", "SBIE", "UBIL", "SBME"})
      REQUIRE(spans_of(written_with(spans, end + 1, prefixes)) == spans);
    REQUIRE(iob2_tags(spans, end) == written_with(spans, end, "BBII"));
  }
  const std::vector<TokenSpan> three{{"A", 0, 2}, {"A", 2, 3}, {"B", 3, 4}};
  CHECK(spans_of(TagList{"I-A", "I-A", "B-A", "I-B", "O"}) == three);
  CHECK(spans_of(TagList{"A-B", "I_A", "b-A", "E-B"}) == three);
  CHECK(spans_of(TagList{"A", "A", "O", "B"}, TagScheme::runs) ==
        std::vector<TokenSpan>{{"A", 0, 2}, {"B", 3, 4}});
  CHECK(spans_of(TagList{"O", "O"}, TagScheme::plain).size() == 2);
  CHECK_THROWS_WITH(spans_of(TagList{"NOUN"}), mentions("'NOUN' is neither O nor"));

  CHECK(tag_scheme({{"O", 9}, {"I-A", 1}}) == TagScheme::prefixed);
  CHECK(tag_scheme({{"O", 9}, {"PER", 1}}) == TagScheme::runs);
  CHECK(tag_scheme({{"O", 2}, {"N", 5}, {"V", 4}, {"S", 1}}) == TagScheme::plain);
}

TEST_CASE_METHOD(TaggedFiles, "CoNLL files are read in their many dialects") {
  const std::string expected = "Ada/B-PER #/O | #go/O Bob/I-PER";
  for (const char* bytes :
       {"Ada B-PER\n# O\n\n#go O\nBob I-PER",
        "\uFEFFAda\tB-PER \r\n#\tO\r\n\t\r\n#go\tO\r\nBob\tI-PER\r\n",
        "-DOCSTART- -X- O O\n\nAda N I-NP B-PER\n# # O O\n\n\n#go N I-NP O\nBob N I-NP I-PER\n",
        "# id 7\tdomain=en\nAda _ _ B-PER\n# _ _ O\n\n# text = #go Bob\n#go _ _ O\nBob _ _ I-PER\n",
        "B-PER\tAda\nO\t#\n\nO\t#go\nI-PER\tBob\n", "Ada  B-PER\n  O\n#  O\n\n#go O\nBob I-PER\n",
        "#\tsource\t[2009]\n1\tAda\tB-PER\tO\n2\t#\tO\tO\n\n1\t#go\tO\tO\n2\tBob\tI-PER\tO\n",
        "word\tlabel\nAda\tB-PER\n#\tO\n\n#go\tO\nBob\tI-PER\n",
        "\"word\"\t\"tag\"\n\"Ada\"\t\"B-PER\"\n#\tO\n\n#go\tO\nBob\tI-PER\n",
        "\"Ada\" \"B-PER\"\n\"#\" \"O\"\n\n\"#go\" \"O\"\n\"Bob\" \"I-PER\"\n",
        "```conll\nAda B-PER\n# O\n\n#go O\nBob I-PER\n```\n",
        "sentence, word, tag\n1, Ada, B-PER\n1, #, O\n2, #go, O\n2, Bob, I-PER\n",
        ("Names\nSentence #,Word,POS,Tag\n"
         "1,Ada,N,B-PER\n,,,\n,\"#\",\",\",O\n2,#go,N,O\n2,Bob,N,I-PER\n")}) {
    CAPTURE(bytes);
    CHECK(read(bytes) == expected);
  }
  CHECK(read("Ada N B-PER\nsings V O\n", {.label_column = "2"}) == "Ada/N sings/V");
  CHECK(read(R"("\"" "O")") == "\"/O");
  CHECK(read("a O\n``` O\nb B-X\n") == "a/O ```/O b/B-X");
  CHECK(read("a B-per\nb B-PER\nc I-PER\n") == "a/B-PER b/B-PER c/I-PER");
  CHECK(read("New York\tB-LOC\n\"\tO\n") == "New York/B-LOC \"/O");
  CHECK(read("word\tpos\ttag\n\"\t\"\tO\n\"\"\"\"\tx\tO\n\"\tx\tB-X\n") == "\"/O \"/O \"/B-X");

  CHECK_THROWS_WITH(read("a O\nb O\nc B-X O\nd O\n"),
                    mentions("data, line 3: there are more tags"));
  CHECK_THROWS_WITH(read("a O\nb\nc B-X\n"), mentions("line 2: a token or its tag is missing"));
  CHECK_THROWS_WITH(read("a O\nb B-X\nc I-X\nd 0\n"), mentions("line 4: the tag '0' is neither"));
  CHECK_THROWS_WITH(read("a O\n", {.label_column = "3"}), mentions("no column '3'"));
  CHECK_THROWS_WITH(read("text,label\nA fine film,pos\nNot for me at all,neg\nDull,neg\n"),
                    mentions("no data for tagging"));
  CHECK_THROWS_WITH(read_texts(write("a.conll", "-DOCSTART- O\n\nAda B-PER\nsings O\n")),
                    mentions("`task` tag"));
}

TEST_CASE_METHOD(TaggedFiles, "CoNLL-U gives its words, with their spacing") {
  std::string bytes = "# sent_id = 1\n# text = Don't, del mar\n";
  for (const char* row :
       {"1-2\tDon't\t_\t_\t_\t_\t_\t_\t_\tSpaceAfter=No", "1\tDo\tdo\tAUX\tVB\t_\t0\troot\t_\t_",
        "2\tn't\tnot\tPART\tRB\t_\t1\tx\t_\t_", "3\t,\t,\tPUNCT\t,\t_\t1\tx\t_\t_",
        "3.1\tgo\tgo\tVERB\tVB\t_\t_\t_\t_\t_", "4-5\tdel\t_\t_\t_\t_\t_\t_\t_\t_",
        "4\tde\tde\tADP\tIN\t_\t1\tx\t_\t_", "5\tel\tel\tDET\tDT\t_\t1\tx\t_\t_",
        "6\tmar\tmar\tNOUN\tNN\t_\t1\tx\t_\t_"})
    bytes += std::string(row) + "\n";
  CHECK(read(bytes) == "Do/AUX n't/PART ,/PUNCT de/ADP el/DET mar/NOUN");
  CHECK(read_tagged(*this / "data").train.texts == TagList{"Don't, de el mar"});
  CHECK(read(bytes, {.label_column = "xpos"}).starts_with("Do/VB n't/RB"));
  CHECK_THROWS_WITH(read(bytes + "7\tx\n"), mentions("line 12: "));
}

TEST_CASE_METHOD(TaggedFiles, "JSON gives tokens with their tags, and numbers need names") {
  CHECK(
      read(
          R"({"id": 1, "words": ["Ada", 7], "pos_tags": ["N", "N"], "ner_tags": ["B-PER", "O"]})") ==
      "Ada/B-PER 7/O");
  CHECK(read(R"([{"text": "Ada sings", "labels": ["B-PER", "O"]}])") == "Ada/B-PER sings/O");
  const std::string sound = R"({"tokens": ["Ada", "sings"], "tags": [1, 0]})"
                            "\n";
  CHECK_THROWS_WITH(read(sound + R"({"tokens": ["a"], "tags": [0, 0]})"),
                    mentions("line 2: there are more tags than tokens: 2 in 'tags', and 1 in"));
  CHECK_THROWS_WITH(read(sound + R"({"tokens": ["a"], "tags": [0)"), mentions("line 2: not JSON"));
  CHECK_THROWS_WITH(read(sound), mentions("labels.txt"));
  CHECK(read(sound, {.exact_labels = true}) == "Ada/1 sings/0");
  write("labels.txt", "O\r\nB-PER\r\n");
  CHECK(read(sound) == "Ada/B-PER sings/O");
  CHECK_THROWS_WITH(read(sound + R"({"tokens": ["a"], "tags": [2]})"),
                    mentions("line 2: ") && mentions("no name for the tag '2'"));
  write("set/train.json", sound + sound);
  write("set/label.json", R"({"B-LOC": 1, "O": 0})");
  CHECK(slashed(read_tagged(*this / "set").train).starts_with("Ada/B-LOC"));
}

TEST_CASE_METHOD(TaggedFiles, "Character spans count code points, and none is lost or moved") {
  for (
      const char* bytes :
      {R"({"text": "😀 Zoë Li's", "label": [[2, 8, "PER"], [2, 8, "PER"]]})",
       R"({"text": "😀 Zoë Li's", "spans": [{"begin": 5, "end": 12, "label": "PER", "text": "Zoë Li"}]})",
       R"({"text": "😀 Zoë Li's", "entities": [{"start_offset": 1, "end_offset": 8, "label": "PER"}]})",
       R"({"text": "😀 Zoë Li's", "tokens": [{"id": 0}], "spans": [{"start": 2, "end": 8, "label": "PER"}]})"
       "\n"
       R"({"text": "no", "answer": "reject"})",
       R"(["😀 Zoë Li's", {"entities": [[2, 8, "PER"]]}])"
       "\n"
       R"([" ", {"entities": []}])",
       R"({"text": "😀 Zoë Li's", "spans": [[2.0, "8", "PER"]]})"
       "\n"
       R"({"text": NaN, "spans": NaN})",
       R"([{"data": {"text": "😀 Zoë Li's"}, "annotations": [{"was_cancelled": true, "result": []},
           {"result": [{"type": "relation"}, {"value": {"start": 2, "end": 8, "labels": ["PER"]}}]}]},
           {"data": {"text": "not yet annotated"}, "annotations": []}])",
       R"([["😀 Zoë Li's", {"entities": [[2, 8, "PER"]]}]])"}) {
    CAPTURE(bytes);
    CHECK(read(bytes) == "😀/O Zoë/B-PER Li/I-PER 's/O");
  }
  const auto with = [](const std::string& spans) {
    return R"({"text": "a", "spans": []})"
           "\n"
           R"({"text": "Berliners sing", "spans": [)" +
           spans + "]}\n";
  };
  CHECK(read(with(R"([0, 6, "LOC"])")) == "a/O | Berlin/B-LOC ers/O sing/O");
  CHECK_THAT(read_tagged(*this / "data").read_reports[0].format,
             mentions("within a word") && mentions("line 2"));
  const std::string brackets(70, '[');
  CHECK_THAT(read(with(R"([0, 9, "A\")" + brackets + "\"]")), mentions("Berliners/B-A"));
  CHECK_THROWS_WITH(read(with(brackets + std::string(70, ']'))), mentions("nested over the limit"));
  CHECK_THROWS_WITH(read(with(R"([0, 9, "A"], [5, 14, "B"])")),
                    mentions("line 2: the spans [0, 9, 'A'] and [5, 14, 'B'] overlap"));
  CHECK_THROWS_WITH(read(with(R"([10, 15, "A"])")), mentions("within the text's 14 characters"));
  CHECK_THROWS_WITH(read(with(R"([9, 10, "A"])")), mentions("has no text"));
  CHECK_THROWS_WITH(read(with(R"([0, 8.5, "A"])")), mentions("needs a start, an end"));
  CHECK_THROWS_WITH(read(with(R"([0, 9])")), mentions("needs a start, an end and a label"));
  CHECK_THROWS_WITH(read(with(R"({"start": 1, "end": 9, "label": "A", "text": "Berliners"})")),
                    mentions("covers 'erliners'"));
  std::string inclusive;
  for (int i = 0; i < 10; ++i) inclusive += with(R"([0, 8, "A"])");
  CHECK_THROWS_WITH(read(inclusive), mentions("line 2: ") && mentions("end after the last"));

  Generator random(3);
  const std::string text = "ab,cdef-g.hi";
  for (int trial = 0; trial < 100; ++trial) {
    std::vector<std::tuple<Index, Index, std::string>> spans, found;
    for (Index begin = random.below(4), end = 0; (end = begin + 1 + random.below(4)) <= 12;
         begin = end + random.below(3))
      spans.emplace_back(begin, end, "A");
    const TaggedDataset data =
        read_tagged(write("data", nlohmann::json{{"text", text}, {"spans", spans}}.dump())).train;
    validate(data);
    for (const TokenSpan& span : spans_of(data.tags[0]))
      found.emplace_back(data.tokens[0][span.first].begin, data.tokens[0][span.end - 1].end,
                         span.label);
    REQUIRE(found == spans);
  }
}

TEST_CASE_METHOD(TaggedFiles, "Folders and archives name the splits of tagged data") {
  for (const TagList& names :
       {TagList{"eng.train", "eng.testa", "eng.testb"},
        {"wnut17train.conll", "emerging.dev.conll", "emerging.test.annotated"},
        {"x/train/1.txt", "x/valid/1.txt", "x/test/1.txt"}}) {
    const Members members{
        {names[2], "c O\n"}, {names[0], "a O\n"}, {names[1], "b O\n"}, {"README", "Hi"}};
    const TaggedSplits data = read_tagged(write("all.tar.gz", packed(members)));
    CHECK(slashed(data.train) + slashed(data.validation) + slashed(data.test) == "a/Ob/Oc/O");
  }
  write("two/a.conll", "a O\n");
  write("two/b.conll", "b O\n");
  CHECK(slashed(read_tagged(*this / "two").train) == "a/O | b/O");
  for (int i = 0; i < 12; ++i) write(fmt::format("many/story{}.txt", i), "a O\n");
  write("many/train_crash.txt", "b O\n");
  CHECK(read_tagged(*this / "many").train.size() == 13);
  write("many/corpus.conll", "c O\n");
  std::filesystem::remove(*this / "many/train_crash.txt");
  CHECK(slashed(read_tagged(*this / "many").train) == "c/O");
  write("many/ud-train.txt", "d O\n");
  write("many/ud-test.txt", "e O\n");
  const TaggedSplits named = read_tagged(*this / "many");
  CHECK(slashed(named.train) + slashed(named.test) == "d/Oe/O");
  write("unclear/a.jsonl", "{}");
  write("unclear/b.jsonl", "{}");
  CHECK_THROWS_WITH(read_tagged(*this / "unclear"), mentions("several files could be the data"));
}

TEST_CASE_METHOD(TaggedFiles, "Documents are held out whole, though they share a dateline") {
  std::string conll, table = "doc_id,sentence_id,token,tag\n";
  for (int document = 0; document < 40; ++document) {
    conll += "-DOCSTART- O\n\nLONDON B-LOC\n\n";
    table += fmt::format("{},0,LONDON,B-LOC\n", document);
    for (int sentence = 1; sentence <= 9; ++sentence) {
      conll += fmt::format("d{0} B-PER\ns{1}x{0} O\n\n", document, sentence);
      table += fmt::format("{0},{1},d{0},B-PER\n{0},{1},s{1}x{0},O\n", document, sentence);
    }
  }
  std::string with_long_one = conll + "-DOCSTART- O\n\n";
  for (int i = 0; i < 400; ++i) with_long_one += fmt::format("long B-PER\nw{0} O\nv{0} O\n\n", i);
  const auto from_long_one = std::ranges::count_if(
      prepare_splits(read_tagged(write("long.conll", with_long_one))).test.texts,
      [](const std::string& text) { return text.starts_with("long"); });
  CHECK((from_long_one > 10 && from_long_one < 70));
  std::string by_sentence = "Article No,Sentence No,Word,Tag\n";
  for (int i = 0; i < 400; ++i)
    by_sentence += fmt::format("{0},{1},d{0},B-PER\n{0},{1},s{1}x{0},O\n", i % 40, i / 40);
  for (const auto& path :
       {write("a.conll", conll), write("a.csv", table), write("b.csv", by_sentence)}) {
    const TaggedSplits data = prepare_splits(read_tagged(path));
    const auto names = [](const TaggedDataset& split) {
      std::set<std::string> all;
      for (const std::string& text : split.texts) all.insert(text.substr(0, text.find(' ')));
      return all;
    };
    const std::set<std::string> trained = names(data.train);
    CHECK(data.test.size() >= 36);
    CHECK(names(data.test).size() <= 5);
    CHECK(std::ranges::none_of(names(data.test),
                               [&](const auto& name) { return trained.contains(name); }));
  }
}

TEST_CASE("Tagged sentences keep their tokens and tags when they are divided") {
  const TaggedDataset all = generate_entities(200).train;
  const TaggedSplits data = prepare_splits(TaggedSplits{all}, {.limit = 100});
  CHECK(data.train.size() == 100);
  RowRecord record;
  record.add(RowUse::trained, fingerprints(data.train));
  for (const TaggedDataset& split : {data.validation, data.test, unseen_rows(all, record)}) {
    CHECK(split.size() >= 10);
    CHECK(std::ranges::none_of(recorded_uses(split, record), is_seen));
    for (Index i = 0; i < split.size(); ++i) {
      const Index row = std::ranges::find(all.texts, split.texts[i]) - all.texts.begin();
      REQUIRE(slashed(select_rows(split, {&i, 1})) == slashed(select_rows(all, {&row, 1})));
    }
  }
  TaggedDataset uneven;
  uneven.add({"a"}, {"O", "O"});
  CHECK_THROWS_WITH(validate(uneven), mentions("1 tokens and 2 tags"));
}
