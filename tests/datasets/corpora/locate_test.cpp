#include <heed/datasets/locate.h>

#include "tests/datasets/archives.h"
#include "tests/support/catch.h"

namespace heed::datasets {
namespace {

// An offline machine with an empty $HEED_DATA and an empty cache.
struct EmptyMachine {
  testing::ScratchFolder scratch;
  testing::ScopedEnvironment offline{"HEED_OFFLINE", "1"};
  testing::ScopedEnvironment data{"HEED_DATA", scratch / "data"};
  testing::ScopedEnvironment cache{"XDG_CACHE_HOME", scratch / "cache"};
};

TEST_CASE("the cache folder follows XDG_CACHE_HOME, then HOME") {
  const auto folder_with = [](const std::optional<std::string>& caches) {
    const testing::ScopedEnvironment home("HOME", "/home/ada");
    const testing::ScopedEnvironment xdg("XDG_CACHE_HOME", caches);
    return cache_folder();
  };
  CHECK(folder_with("/var/caches") == "/var/caches/heed");
  CHECK(folder_with(std::nullopt) == "/home/ada/.cache/heed");
  CHECK(folder_with("") == "/home/ada/.cache/heed");
  CHECK(folder_with("relative") == "/home/ada/.cache/heed");
}

TEST_CASE_METHOD(EmptyMachine, "a name resolves to HEED_DATA before the cache") {
  const std::string archive = testing::packed(testing::tiny_imdb());
  scratch.write("cache/heed/imdb/aclImdb_v1.tar.gz", archive);
  CHECK(locate("imdb") == scratch / "cache/heed/imdb");
  scratch.write("data/imdb/notes.txt", "A folder without the data does not count.");
  CHECK(locate("imdb") == scratch / "cache/heed/imdb");
  scratch.write("data/imdb/aclImdb.tar.gz", archive);
  CHECK(locate("imdb") == scratch / "data/imdb");
}

TEST_CASE_METHOD(EmptyMachine, "offline, absent data says why and what to do") {
  CHECK_THROWS_AS(locate("imdb"), DataUnavailable);
  CHECK_THROWS_WITH(load_text_splits("imdb"), mentions("HEED_OFFLINE") &&
                                                  mentions("ai.stanford.edu") &&
                                                  mentions(scratch / "cache/heed/imdb") &&
                                                  mentions("$HEED_DATA/imdb") && !mentions("\n"));
  CHECK(std::filesystem::is_empty(scratch.path()));
}

TEST_CASE_METHOD(EmptyMachine, "load_text_splits takes a name or a path") {
  const auto file =
      scratch.write("data/imdb/aclImdb.tar.gz", testing::packed(testing::tiny_imdb()));
  CHECK(load_text_splits("imdb").train.texts == std::vector<std::string>{"Dull.", "Great."});
  CHECK(load_text_splits(file).test.texts == std::vector<std::string>{"Awful.", "Superb."});
  CHECK(load_text_splits("imdb", {.multi_label = true}).test.is_multi_label());
  const auto table = scratch.write("own.csv", "a,b\nFine.,3\n");
  CHECK(load_text_splits(table, {.text_column = "a", .label_column = "b"}).train.size() == 1);

  CHECK(text_dataset_names() == std::vector<std::string>{"imdb"});
  CHECK_THROWS_WITH(load_text_splits("imbd"), mentions("'imbd'") && mentions("names are: imdb"));
  CHECK_THROWS_WITH(load_text_splits(""), mentions("names are: imdb"));
  CHECK_THROWS_WITH(locate("imbd"), mentions("'imbd'") && mentions("names are: imdb"));
}

}  // namespace
}  // namespace heed::datasets
