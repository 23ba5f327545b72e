// Reading text for a language model, and dividing it.
#include <heed/core/random.h>
#include <heed/datasets/corpus.h>

#include <set>

#include "tests/support/catch.h"
#include "tests/support/scratch.h"

using namespace heed;
using namespace heed::datasets;

namespace {

std::vector<std::string> piece_texts(const Corpus& corpus) {
  std::vector<std::string> texts;
  for (const Corpus::Piece& piece : corpus.pieces()) texts.push_back(piece.text);
  return texts;
}

// Words, line breaks and characters of several bytes. Some such texts have no gap at all.
std::string random_running_text(Generator& random, std::size_t bytes) {
  const Index kinds = 3 + random.below(3);
  std::string text;
  while (text.size() < bytes) text += std::array{"a", "很", "🙂", " ", "\n"}[random.below(kinds)];
  return text;
}

RowRecord corpus_record(const CorpusSplits& data) {
  RowRecord record;
  record.add(RowUse::trained, fingerprints(data.train));
  record.add(RowUse::validated, fingerprints(data.validation));
  record.add(RowUse::tested, fingerprints(data.test));
  return record;
}

}  // namespace

TEST_CASE("The last tenth of a running text is its test, in one piece") {
  Generator random(1);
  for (int trial = 0; trial < 20; ++trial) {
    const std::string text = random_running_text(random, 3000 + random.below(5000));
    const CorpusSplits data =
        prepare_splits(CorpusSplits{Corpus::of_text(text)}, {.seed = random.bits()});
    std::string joined;
    for (const Corpus* split : {&data.validation, &data.train, &data.test}) {
      REQUIRE(split->pieces().size() == 1);
      CHECK((split->rows[0].text[0] & 0xc0) != 0x80);
      joined += piece_texts(*split)[0];
    }
    CHECK(joined == text);
    CHECK(std::abs(data.test.bytes() - std::ssize(text) / 10) <= 61);

    const RowRecord record = corpus_record(data);
    CHECK(piece_texts(unseen_rows(Corpus::of_text(text), record)) == piece_texts(data.test));
    // Whatever is added, and wherever, nothing that was learnt becomes the test.
    const std::string grown = random_running_text(random, 200) + "\n" + text;
    const CorpusSplits later =
        prepare_splits(CorpusSplits{Corpus::of_text(grown)}, {.record = record});
    CHECK(std::ranges::none_of(recorded_uses(later.test, record), is_seen));
    CHECK(std::ranges::count(recorded_uses(later.validation, record), RowUse::trained) <= 1);
    CHECK(later.train.bytes() + later.validation.bytes() + later.test.bytes() == std::ssize(grown));
  }
  const Corpus long_text = Corpus::of_text(random_running_text(random, 1'000'000));
  CHECK(prepare_splits(CorpusSplits{long_text}).validation.bytes() == Approx(30'000).margin(61));
}

TEST_CASE("Many documents are divided whole, whatever their order, with copies on one side") {
  std::vector<std::string> documents(600);
  for (int i = 0; i < 600; ++i) documents[i] = fmt::format("text\n{:03}", i / 3);
  const CorpusSplits data = prepare_splits(CorpusSplits{Corpus::of_documents(documents)});
  CHECK(data.test.size() == 60);
  const std::vector<std::string> tested = piece_texts(data.test);
  CHECK(std::set(tested.begin(), tested.end()).size() == 20);
  CHECK(std::ranges::min(tested) < "text\n100");
  std::ranges::reverse(documents);
  CHECK(piece_texts(prepare_splits(CorpusSplits{Corpus::of_documents(documents)}).test) == tested);
}

TEST_CASE("A corpus is read from text files, tables and folders") {
  using Texts = std::vector<std::string>;
  const testing::ScratchFolder folder;
  const auto read = [&](const std::string& name, const TextReadOptions& options = {}) {
    return read_corpus(folder / name, options);
  };
  for (const std::string& bytes : {std::string("[a, \"b\"]\n\n  c\t\n"),
                                   std::string("\xef\xbb\xbf[a, \"b\"]\r\n\r\n  c\t\r\n")}) {
    folder.write("a.txt", bytes);
    CHECK(piece_texts(read("a.txt").train) == Texts{"[a, \"b\"]\n\n  c\t\n"});
    CHECK_FALSE(read("a.txt").train.rows.back().ends_document);
  }
  folder.write("a.txt", "one\ncaf\xe9\n");
  CHECK_THROWS_WITH(read("a.txt"), mentions("a.txt, line 2"));
  CHECK(piece_texts(read("a.txt", {.encoding = "cp1252"}).train) == Texts{"one\ncafé\n"});
  folder.write("a.txt", " \n");
  CHECK_THROWS_WITH(read("a.txt"), mentions("the file is empty"));

  folder.write("a.csv", "id,text,note\n1,\"one\ntwo\",x\n2,,y\n3,three,z\n");
  const CorpusSplits table = read("a.csv");
  CHECK(piece_texts(table.train) == Texts{"one\ntwo", "three"});
  CHECK(table.train.rows.back().ends_document);
  CHECK(table.read_reports.at(0).skipped.at(0).count == 1);
  CHECK(piece_texts(read("a.csv", {.text_column = "note"}).train) == Texts{"x", "y", "z"});
  CHECK(piece_texts(read_corpus(folder / "a.csv", {}, "note").train) == Texts{"x", "y", "z"});

  for (const char* name :
       {"books/2.txt", "books/1.md", "books/test.txt", "books/x.csv", "books/README",
        "set/ptb.train.txt", "set/ptb.valid.txt", "set/ptb.test.txt", "code/a.c", "code/b.h"})
    folder.write(name, name);
  folder.write("code/a.o", std::string("\x7f\0\xff", 3));
  CHECK(piece_texts(read("books").train) == Texts{"books/1.md", "books/2.txt", "books/test.txt"});
  CHECK(piece_texts(read("set").validation) == Texts{"set/ptb.valid.txt"});
  CHECK(piece_texts(read("set").test) == Texts{"set/ptb.test.txt"});
  CHECK(piece_texts(read("code").train) == Texts{"code/a.c", "code/b.h"});
  CHECK(read("code").read_reports.at(0).skipped.at(0).first == "a.o");
}
