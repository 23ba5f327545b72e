#include <heed/datasets/imdb.h>
#include <heed/datasets/read_texts.h>

#include <clocale>

#include "datasets/src/io/file_tree.h"
#include "tests/datasets/archives.h"
#include "tests/datasets/summaries.h"
#include "tests/support/catch.h"

namespace heed::datasets {
namespace {

struct TreeCase {
  testing::Members members;
  std::string expected;  // "TRAIN / VALIDATION / TEST", or a part of an error's message.
  TextReadOptions options = {};
};

std::string splits_summary(const TextSplits& data) {
  return fmt::format("{} / {} / {}", testing::summary(data.train),
                     testing::summary(data.validation), testing::summary(data.test));
}

// The members as a folder and as two archives, one of them without a telling name.
std::vector<std::filesystem::path> tree_forms(const testing::Members& members,
                                              const testing::ScratchFolder& scratch) {
  for (const auto& member : members) scratch.write("tree/" + member.path, member.bytes);
  return {scratch / "tree", scratch.write("tree.zip", packed(members, testing::Packing::zip)),
          scratch.write("tree.download", packed(members))};
}

std::string one_row(const std::string& row) { return "text,label\n" + row; }

TEST_CASE("the data in a folder or an archive is found by its layout") {
  const std::vector<TreeCase> cases = {
      {{{"./pos/2.txt", " B\r\n"}, {"pos/1.TXT", "A"}, {"neg/9", "C"}, {"list.csv", "?"}},
       "C=neg|A=pos|B=pos /  / "},
      {{{"x/好评/一.txt", "好"}, {"x/差评/1.txt", "差"}, {"notes.txt", "?"}},
       "好=好评|差=差评 /  / "},
      {{{"\xba\xc3/1.txt", "\xb2\xee"}, {"差/1.txt", "a"}},
       "差=好|a=差 /  / ",
       {.encoding = "gbk"}},
      {{{"train.csv", one_row("A,x")}, {"notes/1.txt", "?"}, {"scripts/run", "?"}}, "A=x /  / "},
      {{{"train/1.txt", "A"}, {"test/1.txt", "B"}, {"bus/1.txt", "C"}},
       "C=bus|B=test|A=train /  / "},
      {{{"train/a/1.txt", "A"}, {"Val/b/1.txt", "B"}, {"test/x.csv", one_row("C,c")}},
       "A=a / B=b / C=c"},
      {{{"d/test.csv", one_row("A,a")},
        {"__MACOSX/d/x.csv", "?"},
        {"d/._a.csv", "?"},
        {"README.md", "?"}},
       "A=a /  / "},
      {{{"d/train.csv.gz", testing::gzipped(one_row("A,z"))},
        {"d/dev.tsv", "label\ttext\nb\tB"},
        {"d/test.jsonl", R"({"text": "C", "label": "z"})"},
        {"d/test_ids.csv", "?"}},
       "A=z / B=b / C=z"},
      {{{"food.train", "__label__a A"}, {"food.valid", "__label__b B"}, {"food.id", "?"}},
       "A=a / B=b / "},
      {{{"messages", "ham\tA"}, {"readme", "?"}},
       "A=ham /  / ",
       {.text_column = "2", .label_column = "1"}},
  };
  for (const TreeCase& tree : cases) {
    const testing::ScratchFolder scratch;
    for (const auto& path : tree_forms(tree.members, scratch)) {
      INFO(path << " with " << tree.members[0].path);
      const TextSplits data = read_texts(path, tree.options);
      CHECK(splits_summary(data) == tree.expected);
      CHECK(data.train.classes == data.test.classes);
    }
  }
}

TEST_CASE("a folder or an archive without clear data is an error") {
  const std::vector<TreeCase> cases = {
      {{{"a.csv", "?"}, {"b/train.csv", "?"}},
       "several files could be the data: 'a.csv', 'b/train.csv'"},
      {{{"dev.csv", "?"}, {"val.csv", "?"}}, "'dev.csv', 'val.csv'"},
      {{{"pos/1.txt", "A"}, {"pos/2.txt", "B"}}, "a folder for each class"},
      {{{"a/1.png", "?"}}, "it holds 'a/1.png'"},
      {{{"[Content_Types].xml", "?"}}, "export its sheet as CSV"},
      {{{"a.tar.gz", testing::packed(testing::tiny_imdb())}, {"README", "?"}},
       "only by its own path"},
      {{{"train.csv", one_row("A,a")}, {"test.csv", one_row("\"B")}}, "test.csv, line 2: a quote"},
      {{{"a/1.txt", "A"}, {"b/1.txt", "B\r\n\xe9"}}, "b/1.txt, line 2: not UTF-8"},
      {{{"a/1.txt", "A"}, {"\xe9/1.txt", "B"}}, "the folder's name is not UTF-8"},
  };
  for (const TreeCase& tree : cases) {
    const testing::ScratchFolder scratch;
    for (const auto& path : tree_forms(tree.members, scratch)) {
      CHECK_THROWS_WITH(read_texts(path), mentions(path.string()) && mentions(tree.expected));
    }
  }
}

TEST_CASE("IMDB's layout gives two classes, and its other files are counted") {
  const testing::ScratchFolder scratch;
  const testing::Members members = testing::tiny_imdb({{"aclImdb/train/unsup/0_0.txt", "?"},
                                                       {"aclImdb/train/urls_pos.txt", "?"},
                                                       {"aclImdb/train/labeledBow.feat", "?"},
                                                       {"aclImdb/test/pos/Thumbs.db", "?"},
                                                       {"aclImdb/test/pos/old/1.txt", "?"},
                                                       {"aclImdb/imdb.vocab", "?"},
                                                       {"aclImdb/imdbEr.txt", "?"},
                                                       {"aclImdb/README", "?"}});
  for (const auto& path : tree_forms(members, scratch)) {
    const TextSplits data = read_texts(path);
    CHECK(splits_summary(data) == splits_summary(load_imdb(path)));
    CHECK(data.train.classes == std::vector<std::string>{"neg", "pos"});
    CHECK_THAT(testing::summary(data.read_reports.at(0)),
               mentions("other file: 5") && mentions("unlabelled file: 1"));
    CHECK_THAT(testing::summary(data.read_reports.at(1)),
               mentions("not a text file: 1") && mentions("nested below a class folder: 1"));
  }
}

TEST_CASE("names that a zip marks as UTF-8 are read in the C locale") {
  const auto utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
  REQUIRE(utf8 != nullptr);
  const auto previous = uselocale(utf8);
  const std::string zip = packed({{"好/1.txt", "A"}, {"差/1.txt", "B"}}, testing::Packing::zip);
  uselocale(previous);
  freelocale(utf8);
  REQUIRE((zip[7] & 8) != 0);
  const testing::ScratchFolder scratch;
  CHECK(testing::summary(read_texts(scratch.write("a.zip", zip)).train) == "A=好|B=差");
}

TEST_CASE("an archive that unpacks past its limit is refused") {
  const testing::ScratchFolder scratch;
  const testing::Members members = {{"a.csv", std::string(3 << 20, 'a')}};
  for (const auto packing : {testing::Packing::tar_gz, testing::Packing::zip}) {
    const detail::FileTree tree(scratch.write("big", packed(members, packing)), 2 << 20);
    CHECK_THROWS_WITH(tree.list(), mentions("unpacks to over 2 MB"));
  }
}

TEST_CASE("a zip whose member is damaged is refused, and does not lose it") {
  std::string zip =
      packed({{"a/1.txt", "A"}, {"a/2.txt", "B"}, {"b/1.txt", "C"}}, testing::Packing::zip);
  zip[zip.find("PK\3\4", 1)] = 'Q';
  const testing::ScratchFolder scratch;
  CHECK_THROWS_WITH(read_texts(scratch.write("a.zip", zip)), mentions("damaged"));
}

TEST_CASE("a folder stands for its one archive, but not beside the user's own table") {
  const testing::ScratchFolder scratch;
  scratch.write("lone/any.zip",
                packed({{"a/1.txt", "A"}, {"b/1.txt", "B"}}, testing::Packing::zip));
  CHECK(testing::summary(read_texts(scratch / "lone").train) == "A=a|B=b");
  CHECK(read_unlabelled(scratch / "lone").size() == 2);
  scratch.write("both/aclImdb.tar.gz", packed(testing::tiny_imdb()));
  scratch.write("both/mine.csv", "text,label\nA,a\nB,b\n");
  CHECK(testing::summary(read_texts(scratch / "both").train) == "A=a|B=b");
}

}  // namespace
}  // namespace heed::datasets
