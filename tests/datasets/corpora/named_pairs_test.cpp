#include <heed/datasets/locate.h>
#include <heed/datasets/read_pairs.h>

#include "tests/datasets/archives.h"
#include "tests/datasets/sounds.h"
#include "tests/datasets/summaries.h"

namespace heed::datasets {
namespace {

// A machine with an empty $HEED_DATA and an empty cache.
struct NamedPairs {
  static std::string load(const std::string& name, const PairReadOptions& options = {}) {
    return testing::summary(load_pair_splits(name, options));
  }

  testing::ScratchFolder scratch;
  testing::ScopedEnvironment data{"HEED_DATA", scratch / "data"};
  testing::ScopedEnvironment cache{"XDG_CACHE_HOME", scratch / "cache"};
};

TEST_CASE_METHOD(NamedPairs, "a set of pairs that is missing, or of the wrong kind, says so") {
  scratch.write("data/multi30k/notes.txt", "A folder without the data does not count.");
  CHECK_THROWS_AS(load("multi30k"), DataUnavailable);
  CHECK_THROWS_WITH(load("cmudict"), mentions("cmusphinx/cmudict") &&
                                         mentions("$HEED_DATA/cmudict") &&
                                         mentions(scratch / "cache/heed/cmudict"));
  CHECK_THROWS_WITH(load_text_splits("dates"), mentions("sources and targets"));
  CHECK_THROWS_WITH(load("imdb"), mentions("labelled texts"));
  CHECK_THROWS_WITH(load("fsdd"), mentions("holds recordings"));
  CHECK_THROWS_WITH(load("dates", {.speech = true}), mentions("holds texts"));
  CHECK_THROWS_WITH(load("tones", {.reverse = true, .speech = true}), mentions("reversed"));
  CHECK_THROWS_WITH(load("dates", {.source = "en"}), mentions("`source`"));
  CHECK_THROWS_WITH(load("daets"), mentions("'daets'") && mentions("dates, multi30k"));
}

TEST_CASE_METHOD(NamedPairs, "Multi30k is read from its makers' repository") {
  testing::Members members = {{"dataset/data/task1/raw/train.de.gz", testing::gzipped("Raw")}};
  for (const char* split : {"train", "val", "test_2016_flickr", "test_2017_flickr"}) {
    for (const char* language : {"de", "en", "fr"}) {
      members.push_back({fmt::format("dataset/data/task1/tok/{}.lc.norm.tok.{}", split, language),
                         fmt::format("{} {:.9}\n", language, split)});
    }
  }
  const auto archive = scratch.write("cache/heed/multi30k/master.zip",
                                     testing::packed(members, testing::Packing::zip));
  CHECK(load("multi30k") == "de train=en train / de val=en val / de test_2016=en test_2016");
  CHECK(load(archive) == load("multi30k"));
  CHECK(load(archive.parent_path()) == load("multi30k"));
  CHECK(load("multi30k", {.source = "en"}).starts_with("en train=de train"));
  CHECK(load("multi30k", {.source = "en"}) == load("multi30k", {.reverse = true}));
  CHECK(load("multi30k", {.source = "fr"}).starts_with("fr train=en train"));
  CHECK_THROWS_WITH(load("multi30k", {.source = "xx"}),
                    mentions("train.lc.norm.tok.xx is missing"));
}

TEST_CASE_METHOD(NamedPairs, "CMUdict is scored by word, and on none that was trained on") {
  scratch.write("data/cmudict/cmudict-0.7b.train", "ALL  AO L\r\n");
  scratch.write("data/cmudict/cmudict-0.7b.train-dev-20-21", "A  AH\r\nA  EY\r\nB  B IY\r\n");
  scratch.write("data/cmudict/cmudict-0.7b.train-dev-1-21", "B  B EY\r\nC  S IY\r\n");
  scratch.write("data/cmudict/cmudict-0.7b.test", "D  D IY\r\nD  D AH\r\nD  D IY\r\n");
  CHECK(load("cmudict") == "A=AH|A=EY|B=B IY / C=S IY / D=D IY+D AH");

  CHECK(load(scratch.write("cmudict.dict", "a AH0\na(2) EY1 # the letter\n")) == "a=AH|a=EY /  / ");
  const std::string whole =
      load(scratch.write("cmudict-0.7b", ";;; Notes\n#HASH  HH AE1 SH\n(OH  OW2\nD\xc9  D EY1\n"));
  CHECK_THAT(whole, mentions("#HASH=HH AE SH") && mentions("(OH=OW") && mentions("DÉ=D EY") &&
                        !mentions("Notes") && !mentions("/  /"));
}

TEST_CASE_METHOD(NamedPairs, "the spoken digits' first five takes are the test") {
  if (!testing::has_audio()) return;
  const std::string sound = testing::wav({0.5});
  scratch.write("data/fsdd/v1.tar.gz", testing::packed({{"x/recordings/7_ann_5.wav", sound},
                                                        {"x/recordings/0_bo_4.wav", sound},
                                                        {"x/recordings/1_bo_40.wav", sound},
                                                        {"x/metadata.py", "pass"}}));
  CHECK(load("fsdd", {.speech = true}) == "1_bo_40.wav=one|7_ann_5.wav=seven /  / 0_bo_4.wav=zero");
}

TEST_CASE("the real sets of pairs have their published sizes") {
  const auto check = [](const std::string& name, const std::vector<Index>& sizes) {
    const char* data = std::getenv("HEED_DATA");
    if (data == nullptr || *data == '\0' ||
        !std::filesystem::exists(std::filesystem::path(data) / name)) {
      WARN("skipped: $HEED_DATA does not hold " + name);
      return;
    }
    const PairSplits splits = load_pair_splits(name, {.speech = name == "fsdd"});
    if (name == "cmudict" && splits.read_reports.size() == 1) {
      WARN("skipped: $HEED_DATA/cmudict lacks the usual split");
      return;
    }
    CHECK(std::vector{splits.train.size(), splits.validation.size(), splits.test.size()} == sizes);
  };
  check("multi30k", {29'000, 1'014, 1'000});
  check("cmudict", {108'952, 4'726, 11'994});
  if (testing::has_audio()) check("fsdd", {2'700, 0, 300});
}

}  // namespace
}  // namespace heed::datasets
