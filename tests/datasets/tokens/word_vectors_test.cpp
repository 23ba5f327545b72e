#include <heed/datasets/word_vectors.h>

#include <clocale>
#include <cmath>
#include <locale>

#include "tests/datasets/archives.h"
#include "tests/support/catch.h"

namespace heed::datasets {
namespace {

// The ids are 2 for "café", 3 for "cat" and 4 for "dog".
WordVectors vectors_from(const std::string& bytes, const WordVectorOptions& options = {}) {
  const testing::ScratchFolder scratch;
  const auto vocabulary = Vocabulary::build({{"café cat dog"}, {0}, {"a"}});
  return read_word_vectors(scratch.write("vectors", bytes), vocabulary, options);
}

std::string binary_record(const std::string& word, float first, float second) {
  const float values[] = {first, second};
  return word + ' ' + std::string(reinterpret_cast<const char*>(values), sizeof values);
}

TEST_CASE("every form of word vectors gives the same matrix") {
  const std::string glove = "cat 0.5 -1.25\n. . . 9 9\nCAFÉ 1e0 +2\n";
  const auto binary = [](const std::string& end) {
    return "3 2\n" + binary_record("cat", 0.5, -1.25) + end + binary_record("x", 9, 9) + end +
           binary_record("CAFÉ", 1, 2) + end;
  };
  for (const std::string& bytes :
       {glove, "3 2\n" + glove, binary("\n"), binary(""), testing::gzipped(binary("\n")),
        std::string("\ufeff3 2\r\ncat\t0.5\t-1.25 \r\n\r\n<unk> 9 9\r\ncafé  1  2"),
        packed({{"v.txt", glove}, {"README", "?"}}, testing::Packing::zip)}) {
    INFO(bytes);
    const WordVectors read = vectors_from(bytes);
    CHECK(read.vectors.to_vector<float>() ==
          std::vector<float>{0, 0, 0, 0, 1, 2, 0.5, -1.25, 0, 0});
    CHECK(read.found == std::vector<bool>{false, false, true, true, false});
    CHECK(read.words_in_file == 3);
  }
  CHECK(vectors_from("caf\xe9 1\n", {.encoding = "cp1252"}).found[2]);
}

TEST_CASE("an exact spelling beats a folded one, and otherwise the first wins") {
  const WordVectors read = vectors_from("Cat 1\ncat 2\ncat 3\ndog! 4\nDOG 5\nDog 6\n");
  CHECK(read.vectors.to_vector<float>() == std::vector<float>{0, 0, 0, 2, 5});
}

TEST_CASE("word vectors ignore the program's locale") {
  const std::string before = std::setlocale(LC_ALL, nullptr);
  if (std::setlocale(LC_ALL, "de_DE.UTF-8") == nullptr) {
    WARN("skipped: no German locale");
    return;
  }
  const std::locale previous = std::locale::global(std::locale("de_DE.UTF-8"));
  CHECK(vectors_from("cat 0.5 -1.25").vectors.to_vector<float>() ==
        std::vector<float>{0, 0, 0, 0, 0, 0, 0.5, -1.25, 0, 0});
  std::locale::global(previous);
  std::setlocale(LC_ALL, before.c_str());
}

TEST_CASE("bad word vectors are an error with the place") {
  const std::string record = binary_record("cat", 1, 2);
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"", "the file is empty"},
      {"text,label\n", "line 1: not word vectors"},
      {"a 1 2\nb 1", "line 2: expected a word and 2 numbers, but found 1"},
      {"a 1 2\nb 1 2 3", "line 2: expected a word and 2 numbers, but found 3"},
      {"a 1 2\nb 1,5 2", "line 2: '1,5' is not a finite number"},
      {"a nan 2", "line 1: 'nan' is not a finite"},
      {"1 2\na 1e39 2", "line 2: '1e39' is not a finite"},
      {"a 1\n\xe9 2", "line 2: not UTF-8"},
      {"2 2\na 1 2\n", "promises 2 words, but there are 1; the file is cut off"},
      {"1 4097\n", "over the limit of 4096"},
      {"2 2\n" + record + record.substr(0, 9), "word 2 of 2: the file is cut off"},
      {"3 2\n" + record, "promises 3 words"},
      {"2 2\n" + record + binary_record("b", 1, INFINITY),
       "word 2 of 2: 'b' has a value that is not"},
      {testing::packed({{"50d.txt", "a 1"}, {"99d.txt", "a 1"}}), "'50d.txt', '99d.txt'"},
  };
  for (const auto& bad : cases) {
    CHECK_THROWS_WITH(vectors_from(bad.first), mentions("/vectors") && mentions(bad.second));
  }
}

TEST_CASE("a token with spaces gives its vector to none of its parts") {
  for (const char* bytes : {"cat dog 9 9\ncat 1 2\n", "2 2\ncat dog 9 9\ncat 1 2\n"})
    CHECK(vectors_from(bytes).vectors.to_vector<float>() ==
          std::vector<float>{0, 0, 0, 0, 0, 0, 1, 2, 0, 0});
}

}  // namespace
}  // namespace heed::datasets
