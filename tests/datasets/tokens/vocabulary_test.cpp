#include <heed/core/detail/files.h>
#include <heed/datasets/generated_reviews.h>
#include <heed/datasets/vocabulary.h>

#include "tests/support/catch.h"
#include "tests/support/scratch.h"

namespace heed::datasets {
namespace {

using Spellings = std::vector<std::string>;

TextDataset of_one_class(const std::vector<std::string>& texts) {
  return {texts, std::vector<Index>(texts.size()), {"only"}};
}

Spellings all_tokens(const Vocabulary& vocabulary) {
  Spellings tokens;
  for (Index id = 0; id < vocabulary.size(); ++id) tokens.push_back(vocabulary.token(id));
  return tokens;
}

TEST_CASE("a vocabulary ranks by frequency, then by bytes") {
  const TextDataset data = of_one_class({"The é z the", "b THE a b"});
  CHECK(all_tokens(Vocabulary::build(data)) ==
        Spellings{"<pad>", "<unk>", "the", "b", "a", "z", "é"});
  CHECK(all_tokens(Vocabulary::build(data, {.max_size = 3})) == Spellings{"<pad>", "<unk>", "the"});
  CHECK(Vocabulary::build(data, {.max_size = 2}).size() == 2);
  CHECK(Vocabulary::build(data, {.max_size = 100}).size() == 7);
  CHECK(Vocabulary::build(data, {.min_count = 2}).size() == 4);

  const Vocabulary vocabulary = Vocabulary::build(data);
  CHECK(vocabulary.encode("The zzqx B") == std::vector<Index>{2, vocabulary.unknown_id(), 3});
  CHECK(vocabulary.encode("").empty());
  CHECK(vocabulary.id("é") == 6);
  CHECK_THROWS_WITH(vocabulary.token(7), mentions("id 7 is outside a vocabulary of 7"));
  CHECK_THROWS_AS(vocabulary.token(-1), Error);
}

TEST_CASE("spelling a special token does not give its id") {
  const std::string text = "a </s> b <unk> <pad>";
  const Vocabulary vocabulary = Vocabulary::build(of_one_class({text}));
  CHECK(vocabulary.encode(text) == std::vector<Index>{5, 2, 4, 8, 3, 6, 2, 9, 3, 2, 7, 3});
  CHECK(vocabulary.id("<pad>") == vocabulary.unknown_id());
}

TEST_CASE("a vocabulary refuses bad data and options") {
  const TextDataset data = of_one_class({"a"});
  CHECK_THROWS_WITH(Vocabulary::build(data, {.max_size = 1}), mentions("max_size"));
  CHECK_THROWS_WITH(Vocabulary::build(data, {.min_count = 0}), mentions("min_count"));
  CHECK_THROWS_WITH(Vocabulary::build(TextDataset()), mentions("no examples"));
  CHECK_THROWS_WITH(Vocabulary::build({.texts = {"a"}}), mentions("0 labels"));
  CHECK_THROWS_WITH(Vocabulary::build(of_one_class({"a", "b\xff", "\xff"})),
                    mentions("example 1") && mentions("byte 1"));
}

TEST_CASE("a vocabulary is the same at any thread count", "[threads]") {
  const TextDataset data = generate_reviews(101, 0).train;
  const auto built_on = [&](int count) {
    const testing::ScopedThreads scope(count);
    return all_tokens(Vocabulary::build(data));
  };
  CHECK(built_on(2) == built_on(1));
  CHECK(built_on(5) == built_on(1));
}

TEST_CASE("version 1 of the vocabulary file is read and written") {
  const std::filesystem::path file = HEED_SOURCE_DIR "/tests/samples/vocabulary-v1.json";
  const std::string text = "Good \" café isn’t 电影 good";
  CHECK(Vocabulary::load(file).encode(text) == std::vector<Index>{2, 3, 4, 5, 6, 2});

  const testing::ScratchFolder scratch;
  Vocabulary::build(of_one_class({text}), {.rules = TokenRules::v1}).save(scratch / "saved.json");
  CHECK(heed::detail::read_file(scratch / "saved.json") == heed::detail::read_file(file));

  const std::string from_windows =
      "\ufeff{\"format\": \"heed-vocabulary\", \"version\": 1, \"unit\": \"words\",\r\n"
      "\"tokens\": [\"<pad>\", \"<unk>\", \"a\"]}\r\n";
  CHECK(Vocabulary::load(scratch.write("edited.json", from_windows)).id("a") == 2);
}

TEST_CASE("a vocabulary keeps the rules that it was built with") {
  const std::filesystem::path file = HEED_SOURCE_DIR "/tests/samples/vocabulary-v2.json";
  const Vocabulary newer = Vocabulary::load(file);
  const Vocabulary older = Vocabulary::load(file.parent_path() / "vocabulary-v1.json");
  CHECK(newer.encode("good.Café") == std::vector<Index>{2, 3, 4});
  CHECK(older.encode("good.Café") == std::vector<Index>{1});
  CHECK(older.extended(older).rules() == TokenRules::v1);
  CHECK_THROWS_WITH(older.extended(newer), mentions("`rules`"));

  const testing::ScratchFolder scratch;
  Vocabulary::build(of_one_class({"good.Café good"})).save(scratch / "saved.json");
  CHECK(heed::detail::read_file(scratch / "saved.json") == heed::detail::read_file(file));
}

TEST_CASE("a damaged vocabulary file is an error that names it") {
  const testing::ScratchFolder scratch;
  const auto check_refused = [&](const std::string& json, const std::string& cause) {
    CHECK_THROWS_WITH(Vocabulary::load(scratch.write("v.json", json)),
                      mentions("v.json") && mentions(cause) && !mentions("\n"));
  };
  const auto file_with = [](std::string_view version, std::string_view tokens) {
    return fmt::format(
        R"({{"format": "heed-vocabulary", "version": {}, "unit": "words", "tokens": {}}})", version,
        tokens);
  };
  check_refused("", "not valid JSON");
  check_refused(file_with("1", R"(["<pad>", "<un)"), "not valid JSON");
  check_refused("[1]", "not a vocabulary");
  check_refused(std::string(50'000, '[') + std::string(50'000, ']'), "not a vocabulary");
  check_refused(R"({"format": "other"})", "not a vocabulary");
  check_refused(R"({"format": "heed-vocabulary"})", "\"version\"");
  check_refused(file_with("0", "[]"), "\"version\"");
  check_refused(file_with("4", "[]"), "version 4 needs a newer heed");
  check_refused(file_with("2", "[]"), "\"rules\"");
  check_refused(file_with("1", "{}"), "not a list");
  check_refused(file_with("1", R"(["<pad>", "<unk>", 3])"), "not a list");
  check_refused(file_with("1", R"(["<pad>"])"), "does not start with");
  check_refused(file_with("1", R"(["a", "b"])"), "does not start with");
  check_refused(file_with("1", R"(["<pad>", "<unk>", "a\n", "b", "a\n"])"), "occurs twice");
  check_refused(file_with("1", R"(["<pad>", "<unk>", "<pad>"])"), "\"<pad>\" occurs twice");
  CHECK_THROWS_WITH(Vocabulary::load(scratch / "absent.json"), mentions("absent.json"));
}

}  // namespace
}  // namespace heed::datasets
