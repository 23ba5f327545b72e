#include <heed/datasets/read_pairs.h>
#include <heed/datasets/row_reader.h>

#include <cmath>

#include "tests/datasets/archives.h"
#include "tests/datasets/sounds.h"
#include "tests/datasets/summaries.h"

namespace heed::datasets {
namespace {

struct PairFiles {
  PairSplits table(const std::string& bytes, const PairReadOptions& options = {}) const {
    return read_pairs(scratch.write("pairs.txt", bytes), options);
  }
  PairSplits aligned(const std::string& german, const std::string& english,
                     const PairReadOptions& options = {}) const {
    return load_pair_splits(
        scratch.write("a,b.de", german).string() + "," + scratch.write("a,b.en", english).string(),
        options);
  }
  // Checks that a folder and an archive agree.
  static PairSplits tree(const testing::Members& members, const PairReadOptions& options = {}) {
    const testing::ScratchFolder folder, beside;
    testing::unpack(members, folder);
    PairSplits splits = read_pairs(folder.path(), options);
    const auto archive = beside.write("all.zip", testing::packed(members, testing::Packing::zip));
    CHECK(testing::summary(read_pairs(archive, options)) == testing::summary(splits));
    return splits;
  }

  testing::ScratchFolder scratch;
};

TEST_CASE_METHOD(PairFiles, "pairs read the same from every kind of table") {
  for (const std::string& bytes : std::vector<std::string>{
           "eins\tone\nja, zwölf\ttwelve\n", "eins\tone\t\r\n\r\nja, zwo\u0308lf \t twelve\t\r\n",
           "eins,one\n\"ja, zwölf\",twelve", "eins ||| one\nja, zwölf ||| twelve\n",
           "\xef\xbb\xbfMy words\nTarget;id;Source\none;1;eins\ntwelve;2;ja, zwölf\n",
           "DE;EN\neins;one\nja, zwölf;twelve\n", ",de,en\n0,eins,one\n1,\"ja, zwölf\",twelve\n",
           "id\tde\ten\tsource\n1\teins\tone\tweb\n2\tja, zwölf\ttwelve\tweb\n",
           "translation\tmine\none\teins\ntwelve\tja, zwölf\n",
           R"({"output":"one","input":"eins"}
{"input":"ja, zwölf","output":"twelve"}
)",
           R"({"translation":{"de":"eins","en":"one"},"id":1}
{"id":2,"translation":{"en":"twelve","de":"ja, zwölf"}}
)",
           testing::gzipped("eins\tone\nja, zwölf\ttwelve\n")}) {
    CAPTURE(bytes);
    CHECK(testing::summary(table(bytes).train) == "eins=one|ja, zwölf=twelve");
  }
}

TEST_CASE_METHOD(PairFiles, "what was assumed about a table of pairs is reported") {
  const ReadReport bare = table("a\tb\nc\t\n\td\n", {.reverse = true}).read_reports[0];
  CHECK_THAT(bare.format, mentions("without a header"));
  CHECK(bare.direction_assumed);
  CHECK(bare.text_column == "2");
  CHECK(testing::summary(bare) == "no source: 1, line 2;no target: 1, line 3;");
  CHECK(testing::summary(table("de,en\na,b\n").read_reports[0]) ==
        "taken for a header: 1, line 1;");
  CHECK(table("target,source\na,b\n").read_reports[0].format == "comma-separated table");
  CHECK(testing::summary(table("{\"en\":\"x\"}\n{\"de\":\"a\",\"en\":\"b\"}\n").train) == "a=b");
  CHECK(table("Hi.\tSo?\na\tb\n").train.size() == 2);
  CHECK(table("a,b\nc,d\ne,f\ng,h\nquestion,answer\n").train.size() == 5);

  CHECK(testing::summary(table("old,new\na,b\n", {.source = "new"}).train) == "b=a");
  CHECK(testing::summary(table("a\tb\tc\n", {.source = "3", .target = "1"}).train) == "c=a");
  CHECK_THROWS_WITH(table("a\tb\tc\n"), mentions("'a', 'b', 'c'") && mentions("`source`"));
  CHECK_THROWS_WITH(table("de,en\na,b\n", {.target = "fr"}), mentions("no column 'fr'"));
  CHECK_THROWS_WITH(table("a,b\n", {.source = "1", .target = "1"}), mentions("cannot be both"));
  CHECK_THROWS_WITH(table("a,b\nc,d\ne,f,g\n"), mentions("line 3: 3 fields"));
  CHECK_THROWS_WITH(table("source,target\n"), mentions("no examples"));
  CHECK_THROWS_WITH(table("One.\nTwo.\n"), mentions("SOURCES,TARGETS"));
  CHECK_THROWS_WITH(table("One.\nSo, two.\nThree.\n"), mentions("SOURCES,TARGETS"));
}

TEST_CASE_METHOD(PairFiles, "a header of unknown names gets a question, and not a guess") {
  const std::string rows = "eins;one\nja, zwölf;twelve\n", named = "Deutsch;Englisch\n" + rows;
  CHECK_THROWS_WITH(table(named), mentions("line 1: cannot tell whether 'Deutsch', 'Englisch'") &&
                                      mentions("`source` and `target`"));
  CHECK_THROWS_WITH(table("german,english\nja ja,yes yes\nNein.,No.\n"), mentions("cannot tell"));
  CHECK(testing::summary(table(named, {.source = "Deutsch"}).train) == "eins=one|ja, zwölf=twelve");
  CHECK(table(named, {.source = "1", .target = "2"}).train.size() == 3);
  CHECK(table("null;zero\n" + rows).train.size() == 3);
  CHECK(table("Geh.;Go.\n" + rows).train.size() == 3);

  const std::string indexed = ",German,English\n0,eins,one\n";
  CHECK_THROWS_WITH(table(indexed), mentions("'German', 'English'; choose one with `source`"));
  CHECK(testing::summary(table(indexed, {.source = "German"}).train) == "eins=one");
}

TEST_CASE_METHOD(PairFiles, "aligned files stay aligned") {
  using namespace std::string_literals;
  const PairSplits odd = aligned("a\0b\n\nc\u2028d\ne\n\n\n"s, "1\r\n2\r\n3\r\n4\r5");
  CHECK(testing::summary(odd.train) == "a b=1|c\u2028d=3|e=4\n5");
  CHECK(testing::summary(odd.read_reports[0]) == "no source: 1, line 2;");
  CHECK(testing::summary(aligned("a\rb\r", "\xff\xfex\0\n\0y\0"s).train) == "a=x|b=y");
  CHECK(testing::summary(aligned(testing::gzipped("a\n"), "x\n", {.source = "en"}).train) == "x=a");

  CHECK_THROWS_WITH(aligned("1\n2\n3\n4\n5\n", "1\n2\n3\n4\n"),
                    mentions("a,b.de has 5 lines") && mentions("a,b.en has 4"));
  CHECK_THROWS_WITH(aligned("a\0\n\0b\0"s, "x\ny"), mentions("`encoding` utf-16le"));
  CHECK_THROWS_WITH(aligned("a\n\xe9\n", "x\ny\n"), mentions("a,b.de, line 2"));
  CHECK_THROWS_WITH(aligned("a\n", "\n"), mentions("a,b.en: the file is empty"));
  CHECK_THROWS_WITH(aligned("a\n", "x\n", {.source = "fr"}), mentions("`source`"));
}

TEST_CASE_METHOD(PairFiles, "a folder or an archive gives the splits of pairs") {
  const testing::Members corpus = {
      {"x/train.de", "a"},     {"x/train.en.gz", testing::gzipped("1")},
      {"x/dev.de", "b"},       {"x/dev.en", "2"},
      {"x/test_2016.de", "c"}, {"x/test_2016.en", "3"},
      {"x/vocab.de", "v"},     {"x/vocab.en", "w"},
      {"README", "Hello"}};
  CHECK_THROWS_WITH(tree(corpus), mentions("which side is the source") && mentions("`source`"));
  const PairSplits german = tree(corpus, {.source = "de"});
  CHECK(testing::summary(german) == "a=1 / b=2 / c=3");
  CHECK(testing::summary(german.read_reports[0]) == "other file: 3, README;");
  CHECK(testing::summary(tree(corpus, {.target = "de"})) == "1=a / 2=b / 3=c");
  CHECK(testing::summary(tree(corpus, {.source = "de", .reverse = true})) == "1=a / 2=b / 3=c");
  CHECK(testing::summary(
            tree({{"train.de.GZ", testing::gzipped("a")}, {"train.en", "1"}, {"old.gz~", "x"}},
                 {.source = "de"})) == "a=1 /  / ");
  CHECK(testing::summary(tree({{"output-train.txt", "1"}, {"src-train.txt", "a"}})) == "a=1 /  / ");
  CHECK(
      testing::summary(tree(
          {{"de-train.txt", "a"}, {"en-train.txt", "1"}, {"de-dev.txt", "b"}, {"en-dev.txt", "2"}},
          {.source = "de"})) == "a=1 / b=2 / ");
  CHECK(testing::summary(tree({{"mine.tsv", "a\t1"}, {"old/cmudict.dict", "b B IY1"}})) ==
        "a=1 /  / ");
  CHECK(testing::summary(tree({{"news.en-de.de", "a"}, {"news.en-de.en", "1"}})) == "1=a /  / ");
  CHECK(testing::summary(tree({{"train/data.csv", "a,1"}, {"test.txt", "c\t3"}})) ==
        "a=1 /  / c=3");
  CHECK(testing::summary(tree({{"all.tsv", "a\t1"}, {"notes.txt", "x"}, {"todo.txt", "y"}})) ==
        "a=1 /  / ");

  const testing::Members three = {{"train.de", "a"}, {"train.en", "1"}, {"train.fr", "z"}};
  CHECK(testing::summary(tree(three, {.source = "fr", .target = "en"}).train) == "z=1");
  CHECK_THROWS_WITH(tree(three), mentions("more than two") && mentions("`source`"));
  CHECK_THROWS_WITH(
      tree({{"train.de", "a"}, {"train.en", "1"}, {"test.de", "c, d"}}, {.source = "de"}),
      mentions("'test.de' has no file aligned"));
  CHECK_THROWS_WITH(tree({{"a.tsv", "a\t1"}, {"b.tsv", "b\t2"}}), mentions("'a.tsv', 'b.tsv'"));
  CHECK_THROWS_WITH(tree({{"README", "Hello"}}), mentions("no table"));
}

TEST_CASE_METHOD(PairFiles, "a table of recordings finds them from its own folder") {
  CHECK_THROWS_WITH(table("a.wav,yes\n"), mentions("holds recordings"));
  CHECK_THROWS_WITH(table("path,transcript\na.wav,yes\n"), mentions("holds recordings"));
  CHECK_THROWS_WITH(aligned("a\n", "x\n", {.speech = true}), mentions("holds texts"));
  if (!testing::has_audio()) return;
  const PairReadOptions speech{.speech = true};
  const testing::Members members = {
      {"clips/a.wav", testing::wav({0.5})},
      {"clips/b.wav", testing::wav({0, 1}, 16'000)},
      {"lists/all.csv", "text,path\nyes,../clips/b.wav\nno,..\\clips\\a.wav\n"}};
  const PairDataset data = tree(members, speech).train;
  CHECK(data.targets == std::vector<std::string>{"yes", "no"});
  CHECK(data.recordings[0].sample_rate == 16'000);
  CHECK(data.recordings[1].samples == std::vector<float>{0.5});

  scratch.write("good.wav", testing::wav({0.5}));
  scratch.write("bad.wav", testing::wav({INFINITY}));
  CHECK_THROWS_WITH(table("good.wav,a\nbad.wav,b\n", speech),
                    mentions("pairs.txt, line 2") && mentions("bad.wav: sample 1"));
  CHECK_THROWS_WITH(table("gone.wav,a\n", speech),
                    mentions("line 1") && mentions("gone.wav: cannot read"));
  CHECK_THROWS_WITH(table("eins,one\n", speech), mentions("not of texts"));
  CHECK_THROWS_WITH(
      read_pairs(scratch.write("a.tgz", testing::packed({members[0], members[2]})), speech),
      mentions("all.csv, line 2") && mentions("not in the archive"));
  CHECK_THROWS_WITH(read_pairs(scratch / "good.wav", speech), mentions("no transcript"));
}

TEST_CASE_METHOD(PairFiles,
                 "a manifest's times cut its recordings, in training and in prediction") {
  if (!testing::has_audio()) return;
  const PairReadOptions speech{.speech = true};
  std::vector<float> samples(8000, 0.25);
  samples.resize(16'000, 0.5);
  const std::string sound = testing::wav(samples, 8000);
  scratch.write("two.wav", sound);
  const std::vector<float> first(8000, 0.25), second(4000, 0.5);
  for (const char* manifest : {"path,start,end,text\ntwo.wav,,1,a\ntwo.wav,0:01.5,2.05,b\n",
                               "path,text\n\"two.wav#t=0,1\",a\ntwo.wav#t=1.5,b\n",
                               R"({"audio_filepath":"two.wav","offset":0,"duration":1,"text":"a"}
{"audio_filepath":"two.wav","offset":1.25,"duration":0.5,"text":"b"})"}) {
    CAPTURE(manifest);
    const PairDataset data = tree({{"all.csv", manifest}, {"two.wav", sound}}, speech).train;
    CHECK(data.recordings.at(0).samples == first);
    CHECK(data.recordings.at(1).samples == second);
    RowReader rows(scratch.write("all.csv", manifest), {.content = RowContent::recordings});
    CHECK(read_audio(rows.next().at(0).text).samples == first);
  }
  for (const char* whole :
       {"path,duration,text\ntwo.wav,1,a\n", "path,start,end,text\ntwo.wav,60,62,a\n"})
    CHECK(table(whole, speech).train.recordings.at(0).samples == samples);
  const auto from = [&](const std::string& times) {
    return table("path,start,end,text\ntwo.wav," + times + ",a\n", speech);
  };
  CHECK_THROWS_WITH(from("0,8000"), mentions("line 2") && mentions("lasts 2.00 seconds"));
  CHECK_THROWS_WITH(from("1,1"), mentions("line 2") && mentions("is empty"));
  CHECK_THROWS_WITH(from("soon,1"), mentions("line 2: 'soon' is not a time"));
}

TEST_CASE_METHOD(PairFiles, "Common Voice and LibriSpeech are read as they come") {
  CHECK_THROWS_WITH(read_pairs(scratch.write("de.po", "msgid \"a\"\n")), mentions("gettext"));
  if (!testing::has_audio()) return;
  const PairReadOptions speech{.speech = true};
  const std::string sound = testing::wav({0.5});
  CHECK(testing::summary(
            tree({{"en/train.tsv", "path\tsentence\na.wav\tyes\n"}, {"en/clips/a.wav", sound}},
                 speech)
                .train) == "a.wav=yes");
  const testing::Members books = {{"dev-clean/1/1.trans.txt", "1-0 NO\n"},
                                  {"dev-clean/1/1-0.wav", sound},
                                  {"train-clean-5/2/2.trans.txt", "2-0 OH YES\n"},
                                  {"train-clean-5/2/2-0.wav", sound}};
  CHECK(testing::summary(tree(books, speech)) ==
        "train-clean-5/2/2-0.wav=OH YES / dev-clean/1/1-0.wav=NO / ");
  CHECK_THROWS_WITH(tree(books), mentions("holds recordings"));
  CHECK_THROWS_WITH(tree({books[0]}, speech), mentions("line 1: there is no recording '1-0'"));
  CHECK_THROWS_WITH(table("1-0 NO\n1-1 YES\n", speech), mentions("not a table of sound files"));
}

}  // namespace
}  // namespace heed::datasets
