#include <heed/datasets/codec.h>
#include <heed/datasets/text_loader.h>

#include "tests/support/catch.h"

namespace heed::datasets {
namespace {

// Each token's bytes of `text`, in brackets.
std::string bytes_of_tokens(const TokenizerBase& tokenizer, const std::string& text) {
  std::string all;
  std::vector<Index> ids;
  for (const EncodedToken& token : tokenizer.encode_with_offsets(text)) {
    all += "[" + text.substr(token.begin, token.end - token.begin) + "]";
    ids.push_back(token.id);
  }
  CHECK(ids == tokenizer.encode(text));
  return all;
}

TEST_CASE("every tokeniser gives offsets into the original, and decodes its ids") {
  const std::vector<std::string> texts{"Cafés ok!"};
  const std::string text = " Cafe\u0301s \u00a0ok!\n";  // Decomposed, with odd spacing.
  const auto check = [&](const TokenizerBase& tokenizer, const char* bytes, const char* decoded) {
    CHECK(bytes_of_tokens(tokenizer, text) == bytes);
    CHECK(tokenizer.decode(tokenizer.token_template().apply(tokenizer.encode(text))) == decoded);
    CHECK(tokenizer.encode("你").back() == tokenizer.special_ids().unknown);
    CHECK(tokenizer.encode_with_offsets(" ").empty());
    CHECK_THROWS_WITH(tokenizer.decode(std::vector{tokenizer.size()}), mentions("outside"));
  };
  const char* characters = "[C][a][f][e\u0301][s][ \u00a0][o][k][!]";
  check(Vocabulary::build(texts), "[Cafe\u0301s][ok][!]", "cafés ok !");
  check(Vocabulary::build(texts, {.unit = TokenUnit::characters}), characters, "cafés ok!");
  check(Vocabulary::of_word_pieces({"[UNK]", "[CLS]", "[SEP]", "cafe", "##s", "ok", "!"}),
        "[Cafe\u0301][s][ok][!]", "cafes ok !");
  check(Codec::build(texts), "[Cafe\u0301s][ok!]", "Cafés ok!");
  check(Codec::build(texts, {.unit = CodecUnit::characters}), characters, "Cafés ok!");
  if (!can_learn_subwords()) return;
  // No pieces fit, so the space that starts a word is a token of its own.
  check(Codec::build(texts, {.max_size = 4, .unit = CodecUnit::subwords}),
        "[][C][a][f][e\u0301][s][][o][k][!]", "Cafés ok!");
  check(Codec::build(texts, {.unit = CodecUnit::subwords}), "[Cafe\u0301s][ok][!]", "Cafés ok!");
}

TEST_CASE("a template puts the special tokens around one text or two") {
  using Ids = std::vector<Index>;
  const TokenizerBase bert = Vocabulary::of_word_pieces({"a", "[SEP]", "[UNK]", "[CLS]", "b"});
  CHECK(bert.token_template().apply(bert.encode("a")) == Ids{3, 0, 1});
  CHECK(bert.token_template().apply(bert.encode("a"), bert.encode("b c")) == Ids{3, 0, 1, 4, 2, 1});
  CHECK_FALSE(Vocabulary::of_word_pieces({"[UNK]"}).special_ids().start);

  const std::vector<std::string> texts{"a"};
  CHECK(Vocabulary::build(texts).token_template().apply(Ids{2}) == Ids{2});
  CHECK(Vocabulary::build(texts).decode(Ids{0, 2, 1}) == "a <unk>");
  CHECK(Codec::build(texts).token_template().apply(Ids{3}) == Ids{Codec::go_id, 3, Codec::end_id});
}

TEST_CASE("a text loader takes any tokeniser") {
  const TextDataset data{{"a A b"}, {0}, {"x"}};
  const TextLoader loader(data, Codec::build(std::vector<std::string>{"a b"}));
  CHECK(loader.statistics().tokens == 3);
  CHECK(loader.statistics().unknown_tokens == 1);
}

}  // namespace
}  // namespace heed::datasets
