#include <heed/datasets/imdb.h>
#include <heed/datasets/text_loader.h>

#include <algorithm>
#include <cstdlib>

#include "datasets/src/corpora/published_sets.h"
#include "tests/datasets/archives.h"
#include "tests/support/catch.h"

namespace heed::datasets {
namespace {

using testing::packed;
using testing::Packing;
using testing::tiny_imdb;

void check_imdb_refused(const std::filesystem::path& path, const std::string& cause) {
  CHECK_THROWS_WITH(load_imdb(path), mentions(path.string()) && mentions(cause) && !mentions("\n"));
}

void check_refused_in_both_forms(const testing::Members& members, const std::string& cause) {
  const testing::ScratchFolder scratch;
  testing::unpack(members, scratch);
  check_imdb_refused(scratch / "aclImdb", cause);
  check_imdb_refused(scratch.write("reviews.tar.gz", packed(members)), cause);
}

TEST_CASE("IMDB reads the same from every form, without its stray files") {
  testing::Members members = tiny_imdb({{"aclImdb/train/neg/10_3.txt", "One\u0085record\r\n"},
                                        {"aclImdb/train/neg/1_3.txt", "\ufeffMarked."},
                                        {"aclImdb/train/pos/1_7.txt", ""},
                                        {"aclImdb/train/unsup/0_0.txt", "Unlabelled."},
                                        {"aclImdb/train/urls_pos.txt", "a list"},
                                        {"aclImdb/train/pos/._0_8.txt", "\xff"},
                                        {"aclImdb/train/pos/Thumbs.db", "\xff"},
                                        {"aclImdb/train/pos/old/5_8.txt", "Nested."},
                                        {"aclImdb/README", "About."}});
  const testing::ScratchFolder scratch;
  testing::unpack(members, scratch);
  scratch.write("official/aclImdb_v1.tar.gz", packed(members));
  scratch.write("padded.tar.gz", packed(members) + std::string(1000, '\0'));
  std::reverse(members.begin(), members.end());
  scratch.write("repacked/aclImdb.tar.gz", packed(members));
  scratch.write("repacked/aclImdb_unsup.tar.gz", "never opened");
  scratch.write("plain.tar", packed(members, Packing::tar));
  scratch.write("reviews.zip", packed(members, Packing::zip));

  for (const char* form : {"", "aclImdb", "aclImdb/", "official", "official/aclImdb_v1.tar.gz",
                           "padded.tar.gz", "repacked", "plain.tar", "reviews.zip"}) {
    INFO(form);
    const TextSplits imdb = load_imdb(scratch / form);
    CHECK(imdb.train.texts ==
          std::vector<std::string>{"Dull.", "One\u0085record\r\n", "Marked.", "Great.", ""});
    CHECK(imdb.train.labels == std::vector<Index>{0, 0, 0, 1, 1});
    CHECK(imdb.train.classes == std::vector<std::string>{"neg", "pos"});
    CHECK(imdb.test.texts == std::vector<std::string>{"Awful.", "Superb."});
    CHECK(imdb.test.labels == std::vector<Index>{0, 1});
    CHECK(imdb.test.classes == imdb.train.classes);
    CHECK(imdb.validation.empty());
  }
}

TEST_CASE("IMDB that is absent or not an archive is an error") {
  const testing::ScratchFolder scratch;
  check_imdb_refused(scratch / "absent.tar.gz", "No such file");
  check_imdb_refused(scratch.path(), "no reviews found");
  check_imdb_refused(scratch.write("page.tar.gz", "<html>Moved</html>"), "not a tar");
  check_imdb_refused(scratch.write("empty.tar.gz", ""), "the file is empty");
}

TEST_CASE("an archive cut off anywhere is an error") {
  const testing::ScratchFolder scratch;
  const std::string gzip = packed(tiny_imdb());
  for (std::size_t size = 2; size < gzip.size(); ++size) {
    INFO(size << " of " << gzip.size() << " bytes");
    check_imdb_refused(scratch.write("cut.tar.gz", gzip.substr(0, size)), "cut off");
  }
  // Each member takes 1024 bytes, so some cuts fall between two.
  const std::string tar = packed(tiny_imdb({{"aclImdb/test/pos/1_9.txt", "Last."}}), Packing::tar);
  for (std::size_t size = 512; size <= std::size_t{5} * 1024; size += 256) {
    INFO(size << " bytes");
    check_imdb_refused(scratch.write("cut.tar", tar.substr(0, size)), "cut off");
  }
}

TEST_CASE("a changed byte in an archive is an error") {
  const testing::ScratchFolder scratch;
  const std::string gzip = packed(tiny_imdb());
  constexpr std::size_t header_bytes = 10;  // No checksum covers them.
  for (std::size_t at = header_bytes; at < gzip.size(); ++at) {
    INFO("byte " << at << " of " << gzip.size());
    std::string changed = gzip;
    changed[at] = static_cast<char>(~changed[at]);
    check_imdb_refused(scratch.write("changed.tar.gz", changed), "archive");
  }
}

TEST_CASE("the checksum of an archive is read even when it lies far past the last member") {
  const testing::ScratchFolder scratch;
  std::string gzip = packed(tiny_imdb()) + std::string(1 << 20, '\0') + packed({});
  CHECK(load_imdb(scratch.write("long.tar.gz", gzip)).train.size() == 2);
  gzip[gzip.size() - 8] ^= 1;
  check_imdb_refused(scratch.write("long.tar.gz", gzip), "damaged");
}

TEST_CASE("IMDB with a part missing is an error") {
  const auto without = [](const std::string& folder) {
    testing::Members members = tiny_imdb();
    std::erase_if(members, [&](const auto& member) { return member.path.starts_with(folder); });
    return members;
  };
  check_refused_in_both_forms(without("aclImdb/train/pos"), "no reviews in train/pos");
  check_refused_in_both_forms(without("aclImdb/test"), "no reviews in test/neg");
  check_refused_in_both_forms({{"aclImdb/train/unsup/0_0.txt", "Hm."}}, "no reviews found");
}

TEST_CASE("a bad review is an error that names it") {
  const std::string path = "aclImdb/test/neg/7_1.txt";
  check_refused_in_both_forms(tiny_imdb({{path, "caf\xe9!"}}),
                              "test/neg/7_1.txt, line 1: not UTF-8 text (at the byte E9)");
  check_refused_in_both_forms(tiny_imdb({{path, std::string("U\0T\0F\0", 6)}}), "NUL byte");
  check_refused_in_both_forms(tiny_imdb({{path, std::string((16 << 20) + 1, 'a')}}),
                              "test/neg/7_1.txt is over the limit of 16 MB");

  const testing::ScratchFolder scratch;
  check_imdb_refused(scratch.write("a.tar.gz", packed(tiny_imdb({{path, "A"}, {path, "B"}}))),
                     "test/neg/7_1.txt occurs twice");
  check_imdb_refused(scratch.write("b.tar.gz", packed(tiny_imdb({{path, "", "aclImdb/README"}}))),
                     "test/neg/7_1.txt is a link");
}

TEST_CASE("real IMDB has its published size") {
  const char* data = std::getenv("HEED_DATA");
  if (data == nullptr || !detail::find_imdb(std::filesystem::path(data) / "imdb")) {
    WARN("skipped: $HEED_DATA/imdb does not hold IMDB");
    return;
  }
  const TextSplits imdb = load_imdb(std::filesystem::path(data) / "imdb");
  for (const TextDataset* split : {&imdb.train, &imdb.test}) {
    CHECK(split->size() == 25'000);
    CHECK(std::count(split->labels.begin(), split->labels.end(), 1) == 12'500);
  }
  const Vocabulary vocabulary = Vocabulary::build(imdb.train, {.max_size = 10'000});
  CHECK(vocabulary.size() == 10'000);
  CHECK(vocabulary.token(2) == "the");

  Index tokens = 0;
  for (const TextBatch& batch : TextLoader(imdb.train, vocabulary)) {
    tokens += batch.tokens.values().numel();
  }
  CHECK(tokens == Approx(6.7e6).epsilon(0.02));
}

}  // namespace
}  // namespace heed::datasets
