#include <fmt/ranges.h>
#include <heed/datasets/published_tokenizer.h>

#include "tests/support/catch.h"
#include "tests/support/scratch.h"

namespace heed::datasets {
namespace {

struct TokenizerFolder : testing::ScratchFolder {
  // With the first `old` replaced.
  void write_tokenizer_json(const std::string& old = "",
                            const std::string& replacement = "") const {
    std::string text = R"({
      "truncation": null,
      "added_tokens": [{"id": 1, "content": "[CLS]", "special": true},
                       {"id": 7, "content": "Zed", "normalized": true}],
      "normalizer": {"type": "BertNormalizer", "clean_text": true, "lowercase": false},
      "pre_tokenizer": {"type": "BertPreTokenizer"},
      "post_processor": {"type": "TemplateProcessing",
        "single": [{"SpecialToken": {"id": "x"}}, {"Sequence": {"id": "A", "type_id": 0}},
                   {"SpecialToken": {"id": "y"}}],
        "special_tokens": {"x": {"ids": [2]}, "y": {"ids": [1]}}},
      "model": {"type": "WordPiece", "unk_token": "[UNK]", "continuing_subword_prefix": "@@",
        "vocab": {"[UNK]": 0, "[CLS]": 1, "[SEP]": 2, "a": 3, "A": 4, "##a": 5, "@@a": 6}}})";
    write("tokenizer.json", text.replace(text.find(old), old.size(), replacement));
  }

  PublishedTokenizer read() const {
    ModelFiles files(path());
    return read_tokenizer(files);
  }
  std::string encoded(std::string_view text) const {
    const Vocabulary vocabulary = read().vocabulary;
    return fmt::to_string(
        fmt::join(vocabulary.token_template().apply(vocabulary.encode(text)), " "));
  }
  void configure(const char* json) const { write("tokenizer_config.json", json); }
};

TEST_CASE_METHOD(TokenizerFolder, "tokenizer_class decides what counts in tokenizer.json",
                 "[hub]") {
  write_tokenizer_json();
  CHECK(encoded("Aa zed") == "1 3 5 7 2");
  configure(R"({"tokenizer_class": "DistilBertTokenizerFast", "do_lower_case": false})");
  CHECK(encoded("Aa zed") == "1 4 5 0 2");
  configure("{}");
  write("config.json", R"({"tokenizer_class": "TokenizersBackend"})");
  CHECK(encoded("Aa zed Zed") == "2 4 6 0 7 1");
  write_tokenizer_json(R"("TemplateProcessing")",
                       R"("BertProcessing", "cls": ["[CLS]", 1], "sep": ["[SEP]", 2])");
  CHECK(encoded("a") == "1 3 2");
  write("config.json", R"({"tokenizer_class": "BertJapaneseTokenizer"})");
  CHECK_THROWS_WITH(read(), mentions("tokenizer_class in its config.json is \"BertJapanese"));
}

TEST_CASE_METHOD(TokenizerFolder, "A stage that heed lacks is refused by name", "[hub]") {
  configure(R"({"tokenizer_class": "PreTrainedTokenizerFast"})");
  CHECK_THROWS_WITH(read(), mentions("no tokenizer.json"));
  const auto check_refused = [&](const char* old, const char* replacement, const char* cause) {
    write_tokenizer_json(old, replacement);
    CHECK_THROWS_WITH(read(), mentions(cause));
  };
  check_refused("WordPiece", "WordLevel", "model.type in its tokenizer.json is \"WordLevel\"");
  check_refused("BertNormalizer", "Soundex", "normalizer.type in its tokenizer.json is \"Soundex");
  check_refused("BertPreTokenizer", "UnicodeScripts", "\"UnicodeScripts\"");
  check_refused("TemplateProcessing", "Brackets", "\"Brackets\"");
  check_refused("\"truncation\": null", R"("decoder": {"type": "CTC"})", "\"CTC\"");
  check_refused("\"unk_token\"", R"("dropout": 0.1, "unk_token")", "model.dropout");
  check_refused("\"unk_token\"", R"("beam": 4, "unk_token")", "model.beam");
  check_refused("\"unk_token\": \"[UNK]", "\"unk_token\": \"?", "model.unk_token");
  check_refused("\"type_id\": 0", "\"type_id\": 1", "type_id");
  check_refused("\"A\", ", "\"B\", ", "post_processor.single");
  check_refused("[2]", "[99]", "a token's id");
  check_refused("\"A\": 4", "\"A\": 3", "each used once");
  check_refused("\"A\": 4", "\"A\": 4000000000000", "each used once");
  check_refused("\"id\": 7", "\"id\": 9", "has the id 9, where its vocabulary gives 7");
  check_refused("\"lowercase\":", "", "tokenizer.json is damaged: parse error at line 5");
}

TEST_CASE_METHOD(TokenizerFolder, "Added and special tokens come from the older files too",
                 "[hub]") {
  write("vocab.txt", "[UNK]\r\n[CLS] \r\n[SEP]\r\na\r\n<s>\r\n");
  write("added_tokens.json", R"({"<e>": 5, "covid": 6, "[MASK]": 7})");
  write("special_tokens_map.json",
        R"({"cls_token": {"content": "<s>"}, "additional_special_tokens": ["<e>"]})");
  CHECK(encoded("aCOVIDa <e>") == "4 3 6 3 0 0 0 2");
  CHECK(read().vocabulary.word_piece_options().added_tokens.size() == 2);
  configure(R"({"added_tokens_decoder": {"5": {"content": "covid", "single_word": true}}})");
  CHECK(encoded("aCOVIDa covid") == "1 0 5 2");
  configure(R"({"sep_token": "</s>"})");
  CHECK_THROWS_WITH(read(), mentions("lacks </s>"));
}

TEST_CASE_METHOD(TokenizerFolder, "The type of model chooses the tokeniser's class", "[hub]") {
  write("vocab.json", R"({"<s>": 0, "<pad>": 1, "</s>": 2, "<unk>": 3, "a": 4, "Ġ": 5, "Ġa": 6})");
  write("merges.txt", "\uFEFF#version: 0.2\r\nĠ a\r\n\r\n");
  CHECK(encoded("a a") == "4 6");
  CHECK(read().vocabulary.unknown_id() == -1);
  configure(R"({"bos_token": "</s>", "add_bos_token": true, "add_prefix_space": true})");
  CHECK(encoded("a a") == "2 6 6");
  configure("{}");
  write("config.json", R"({"model_type": "roberta"})");
  CHECK(encoded("a a") == "0 4 6 2");
  const Vocabulary roberta = read().vocabulary;
  CHECK(roberta.token_template().separator == std::vector<Index>{2, 2});
  CHECK(roberta.special_ids().padding == 1);
  CHECK(roberta.unknown_id() == 3);
  CHECK(roberta.encode_with_offsets("a a")[1] == EncodedToken{6, 2, 3});
  ModelFiles files(path());
  CHECK(read_tokenizer(files, {.lower_case = true}).vocabulary.encode("A") ==
        std::vector<Index>{4});
  configure(R"({"tokenizer_class": "RobertaTokenizer"})");
  write("config.json", R"({"model_type": "gpt2"})");
  CHECK(encoded("a a") == "0 4 6 2");
  write("config.json", R"({"model_type": "qwen2"})");  // Only this type outranks the class.
  CHECK(encoded("a a") == "4 6");
  write("config.json", R"({"model_type": "roberta"})");
  configure("{}");

  write("merges.txt", "");
  CHECK_THROWS_WITH(read(), mentions("its merges.txt is empty"));
  write("merges.txt", "#version: 0.2\rĠ a\ra a\r");
  CHECK_THROWS_WITH(read(), mentions("line 3 of its merges.txt needs 'aa'"));
  write_tokenizer_json();
  CHECK_THROWS_WITH(read(), mentions("BPE, for its RobertaTokenizer"));
}

TEST_CASE_METHOD(TokenizerFolder, "A tokeniser that is written or saved reads back", "[hub]") {
  write("vocab.txt", "<s>\n<pad>\n</s>\n[UNK]\n[CLS]\n[SEP]\n[PAD]\na\n##a\na\n\n");
  write("added_tokens.json", R"({"Zed": 11})");
  for (const std::string type : {"bert", "mpnet"}) {
    write("config.json", R"({"model_type": ")" + type + R"("})");
    const Vocabulary original = read().vocabulary;
    CHECK(original.has_word_pieces() == (type == "bert"));
    const testing::ScratchFolder out;
    write_tokenizer({original, 77, Keep::end}, out.path());
    original.save(out / "saved.json");
    ModelFiles files(out.path());
    const PublishedTokenizer written = read_tokenizer(files);
    CHECK((written.max_length == 77 && written.keep == Keep::end));
    for (const Vocabulary& copy : {written.vocabulary, Vocabulary::load(out / "saved.json")}) {
      const std::vector<Index> ids = copy.encode("Aa zed b");
      CHECK(ids == std::vector<Index>{9, 8, 11, 3});
      CHECK(copy.token_template().apply(ids, ids) == original.token_template().apply(ids, ids));
      CHECK(copy.token_template().second_type == (type == "bert" ? 1 : 0));
      CHECK(copy.special_ids().padding == (type == "bert" ? 6 : 1));
      CHECK(copy.has_word_pieces() == original.has_word_pieces());
    }
  }
}

TEST_CASE_METHOD(TokenizerFolder, "A tokeniser says how it cuts a long text", "[hub]") {
  write_tokenizer_json("null", R"({"direction": "Left", "max_length": 128})");
  configure(R"({"model_max_length": 1000000000000000019884624838656})");
  CHECK(read().max_length == 0);
  CHECK(read().keep == Keep::end);
  configure(R"({"model_max_length": 64, "truncation_side": "right"})");
  CHECK(read().max_length == 64);
  CHECK(read().keep == Keep::start);
  for (const std::string field :
       {"model_max_length", "truncation_side", "auto_map", "do_lower_case"}) {
    write("tokenizer_config.json", R"({")" + field + R"(": "middle"})");
    CHECK_THROWS_WITH(read(), mentions(field));
  }
}

}  // namespace
}  // namespace heed::datasets
