#include <heed/datasets/read_texts.h>

#include "tests/datasets/archives.h"
#include "tests/support/catch.h"

namespace heed::datasets {

TEST_CASE("Unlabelled texts come from lines, tables, folders and archives, but no test split") {
  const testing::ScratchFolder folder;
  const auto [name, bytes] = GENERATE(table<std::string, std::string>(
      {{"a.txt", "\xef\xbb\xbfOne, two.\r\n\r\nThree\r\n"},
       {"a.txt.gz", testing::gzipped("One, two.\nThree")},
       {"a.txt", "__label__pos One, two.\n__label__neg Three\n"},
       {"a.csv", "text\n\"One, two.\"\nThree\n"},
       {"a.tsv", "id\treview\tlabel\n1\tOne, two.\t\n2\tThree\tpos\n"},
       {"a.jsonl", "{\"text\": \"One, two.\"}\n{\"text\": \"Three\", \"label\": 1}\n"},
       {"a.zip", testing::packed({{"b.txt.gz", testing::gzipped("Three\n")},
                                  {"a.txt", "One, two."},
                                  {"README.txt", "Notes"},
                                  {"test/c.txt", "Held out"}},
                                 testing::Packing::zip)},
       {"a.tar.gz",
        testing::packed(testing::tiny_imdb({{"aclImdb/train/unsup/0_0.txt", "One, two."},
                                            {"aclImdb/train/unsup/1_0.txt", "Three"}}))}}));
  INFO(name);
  CHECK(read_unlabelled(folder.write(name, bytes)) ==
        std::vector<std::string>{"One, two.", "Three"});
}

TEST_CASE("A quoted text in a table of one column may have several lines") {
  const testing::ScratchFolder folder;
  CHECK(read_unlabelled(folder.write("a.csv", "text\n\"One,\ntwo.\"\nThree\n")) ==
        std::vector<std::string>{"One,\ntwo.", "Three"});
}

TEST_CASE("Unlabelled data without texts is refused by its cause") {
  const testing::ScratchFolder folder;
  CHECK_THROWS_WITH(read_unlabelled(folder.write("a.csv", "x,y\n1,2\n")),
                    mentions("`text_column`"));
  CHECK_THROWS_WITH(read_unlabelled(folder.write("a.txt", "fine\ncaf\xe9\n")), mentions("line 2"));
  CHECK_THROWS_WITH(read_unlabelled(folder.write("a.csv", "id,text\n1,\n")), mentions("blank"));
  folder.write("tree/test/a.txt", "Held out");
  CHECK_THROWS_WITH(read_unlabelled(folder / "tree"), mentions("outside any test split"));
}

}  // namespace heed::datasets
