#include <fmt/ranges.h>
#include <heed/core/detail/files.h>
#include <heed/core/random.h>
#include <heed/datasets/text_loader.h>
#include <heed/datasets/vocabulary.h>

#include "tests/support/catch.h"
#include "tests/support/scratch.h"

namespace heed::datasets {
namespace {

// `stages` are the fields beside the model, each with its comma.
Vocabulary tokenizer_with(std::string_view stages, std::string_view model) {
  return Vocabulary::of_tokenizer_json(fmt::format(R"({{{} "model": {{{}}}}})", stages, model));
}

// A BPE of these pieces, followed by the 256 bytes.
std::string bpe_with_bytes(std::vector<std::string> pieces, std::string_view merges = "") {
  for (int byte = 0; byte < 256; ++byte) pieces.push_back(fmt::format("<0x{:02X}>", byte));
  for (Index id = 0; id < std::ssize(pieces); ++id)
    pieces[id] = fmt::format(R"("{}": {})", pieces[id], id);
  return fmt::format(R"("type": "BPE", "byte_fallback": true, "vocab": {{{}}}, "merges": [{}])",
                     fmt::join(pieces, ", "), merges);
}

std::string spelt_tokens(const Vocabulary& vocabulary, std::string_view text) {
  std::vector<std::string> tokens;
  for (const Token& token : vocabulary.tokenize(text)) tokens.push_back(token.text);
  return fmt::to_string(fmt::join(tokens, "|"));
}

std::string spans_of_tokens(const Vocabulary& vocabulary, std::string_view text) {
  std::vector<std::string_view> spans;
  for (const EncodedToken& token : vocabulary.encode_with_offsets(text))
    spans.push_back(text.substr(token.begin, token.end - token.begin));
  return fmt::to_string(fmt::join(spans, "|"));
}

const std::string unigram_of_abc = R"("type": "Unigram", "unk_id": 1, "vocab": [["<s>", 0],
    ["<unk>", 0], ["▁", -1], ["a", -2], ["b", -2], ["c", -2], ["▁a", -2], ["ab", -1], ["bc", -2.5],
    ["<", -3], ["s", -3], [">", -3]])";
const std::string metaspace_stages = R"("pre_tokenizer": {"type": "Metaspace", "replacement": "▁"},
    "decoder": {"type": "Metaspace", "replacement": "▁"},)";

}  // namespace

TEST_CASE("Each normaliser rewrites a text") {
  const auto normal = [](std::string_view fields, std::string_view text) {
    const auto vocabulary = tokenizer_with(
        fmt::format(R"("normalizer": {{"type": {}}}, "decoder": {{"type": "ByteFallback"}},)",
                    fields),
        bpe_with_bytes({}));
    return vocabulary.decode(vocabulary.encode(text));
  };
  CHECK(normal(R"("NFC")", "e\u0301ﬁ") == "éﬁ");
  CHECK(normal(R"("NFD")", "éﬁ") == "e\u0301ﬁ");
  CHECK(normal(R"("NFKC")", "e\u0301ﬁ") == "éfi");
  CHECK(normal(R"("NFKD")", "éﬁ") == "e\u0301fi");
  CHECK(normal(R"("Lowercase")", "AİΟΣ") == "ai\u0307οσ");
  CHECK(normal(R"("StripAccents")", "\u0301e\u0301é") == "eé");
  CHECK(normal(R"("Strip", "strip_left": false)", " a\u00a0\n") == " a");
  CHECK(normal(R"("Prepend", "prepend": "▁")", "a") == "▁a");
  CHECK(normal(R"("Nmt")", "a\x01\tb\u200b") == "a b ");
  CHECK(normal(R"("Replace", "pattern": {"Regex": "\\d+"}, "content": "0")", "a12b٣") == "a0b0");
  CHECK(normal(R"("Replace", "pattern": {"String": "."}, "content": "")", "a.b") == "ab");
  CHECK(normal(R"("BertNormalizer", "strip_accents": false)", "É中\x01") == "é 中 ");

  // A trie of four units, in which the byte 1 leads to the replacement "xy".
  const char* table =
      R"("Precompiled", "precompiled_charsmap": "EAAAAAAAAAABDQAAAAAAgAAAAAB4eQA=")";
  CHECK(normal(table, "a\x01é") == "axyé");
  CHECK_THROWS_WITH(normal(R"("Precompiled", "precompiled_charsmap": "EAAAAAAA")", "a"),
                    mentions("normalizer.precompiled_charsmap"));
  const auto without = [&](const std::string& pattern) {
    return normal(R"("Replace", "content": "", "pattern": {"Regex": ")" + pattern + "\"}",
                  "a²\u200c-");
  };
  CHECK(without("\\\\w") == "\u200c-");
  CHECK(without("\\\\W") == "a²");
  CHECK(without("[^\\\\w-]") == "a-");
  CHECK(without("a{1,2}?|--") == "²\u200c-");
  for (const std::string pattern :
       {"(", "\\\\h", "\\\\Q", "[[:punct:]]", "[!--/]", "a{2}?", "a(?i)b|c"}) {
    CHECK_THROWS_WITH(without(pattern), mentions("normalizer.pattern.Regex"));
  }
}

TEST_CASE("Each pre-tokeniser finds words") {
  const auto words = [](std::string_view fields, std::string_view text) {
    return spans_of_tokens(
        tokenizer_with(fmt::format(R"("pre_tokenizer": {{"type": {}}},)", fields),
                       R"("type": "WordPiece", "vocab": {"[UNK]": 0})"),
        text);
  };
  const std::string split = R"("Split", "pattern": {"String": "-"}, "behavior": )";
  CHECK(words(split + R"("Removed")", "a-b--c") == "a|b|c");
  CHECK(words(split + R"("Removed", "invert": true)", "a-b--c") == "-|-|-");
  CHECK(words(split + R"("Isolated")", "a-b--c") == "a|-|b|-|-|c");
  CHECK(words(split + R"("MergedWithPrevious")", "a-b--c") == "a-|b-|-|c");
  CHECK(words(split + R"("MergedWithNext")", "a-b--c") == "a|-b|-|-c");
  CHECK(words(split + R"("Contiguous")", "a-b--c") == "a|-|b|--|c");
  CHECK(words(R"("Whitespace")", "é_1?! b") == "é_1|?!|b");
  CHECK(words(R"("WhitespaceSplit")", "a?\u3000 b") == "a?|b");
  CHECK(words(R"("Digits")", "a12½b") == "a|12½|b");
  CHECK(words(R"("Digits", "individual_digits": true)", "a12") == "a|1|2");
  CHECK(words(R"("Punctuation")", "a b$«c") == "a b|$|«|c");
  CHECK(words(R"("ByteLevel")", "it's  é12?!\n") == "it|'s| | é|12|?!|\n");
  CHECK(words(R"("Metaspace", "replacement": "▁")", "a  b") == "a| | b");
  CHECK(words(R"("Metaspace", "replacement": "▁", "split": false)", "a b") == "a b");
}

TEST_CASE("Unigram takes the likeliest pieces, and never a special one") {
  const auto vocabulary = tokenizer_with(
      metaspace_stages + R"("added_tokens": [{"id": 0, "content": "<s>", "special": true}],)",
      unigram_of_abc);
  CHECK(spelt_tokens(vocabulary, "abc aéèb") == "▁|ab|c|▁a|<unk>|b");
  CHECK(spans_of_tokens(vocabulary, "abc aéèb") == "|ab|c| a|éè|b");
  CHECK(spelt_tokens(vocabulary, "<s>") == "▁|<|s|>");
  CHECK(vocabulary.decode(std::vector<Index>{0, 6, 1, 6}) == "a<unk> a");
  CHECK(vocabulary.special_id("<s>") == 0);
  CHECK_FALSE(vocabulary.special_id("ab"));
  CHECK_THROWS_WITH(tokenizer_with("", R"("vocab": [["a", 0]])").encode("b"),
                    mentions("no piece for 'b'"));
  CHECK_THROWS_WITH(tokenizer_with("", R"("vocab": [["a", 0], ["b"]])"), mentions("model.vocab.1"));
}

TEST_CASE("BPE has options for unknown characters, affixes and whole words") {
  const auto tokens = [](const std::string& options, std::string_view text) {
    return spelt_tokens(tokenizer_with("", options + R"("merges": [], "vocab":
        {"<unk>": 0, "a": 1, "aa": 2, "##a": 3, "a</w>": 4})"),
                        text);
  };
  CHECK(tokens("", "axya") == "a|a");
  CHECK(tokens(R"("unk_token": "<unk>",)", "axya") == "a|<unk>|<unk>|a");
  CHECK(tokens(R"("unk_token": "<unk>", "fuse_unk": true,)", "axyax") == "a|<unk>|a|<unk>");
  CHECK(tokens(R"("ignore_merges": true,)", "aa") == "aa");
  CHECK(tokens(R"("continuing_subword_prefix": "##",)", "aa") == "a|##a");
  CHECK(tokens(R"("end_of_word_suffix": "</w>",)", "aa") == "a|a</w>");
  CHECK_THROWS_WITH(tokenizer_with("", bpe_with_bytes({"a"}, R"("a a")")),
                    mentions("model.merges.0 in its tokenizer.json needs 'aa'"));

  // A special token is not merged, but one character that is also the padding stays text.
  const auto vocabulary = tokenizer_with(R"("added_tokens": [
      {"id": 1, "content": "!", "special": true}, {"id": 2, "content": "a!", "special": true}],)",
                                         bpe_with_bytes({"a", "!", "a!"}, R"(["a", "!"])"));
  CHECK(spelt_tokens(vocabulary, "a!") == "a|!");
}

TEST_CASE("BPE by windows equals merging a whole word, a pair at a time") {
  Generator random(1);
  for (int round = 0; round < 12; ++round) {
    std::vector<std::string> pieces{"a", "b"}, merges;
    std::vector<std::array<Index, 3>> rules;
    while (rules.size() < 10) {
      const Index count = std::ssize(pieces), left = random.below(count),
                  right = random.below(count);
      if (std::ranges::count(pieces, pieces[left] + pieces[right]) > 0) continue;
      pieces.push_back(pieces[left] + pieces[right]);
      // In every other round, a merge may come before those that make its parts.
      const Index rank = round % 2 == 0 ? count - 2 : random.below(count - 1);
      rules.insert(rules.begin() + rank, {left, right, count});
      merges.insert(merges.begin() + rank, fmt::format(R"("{} {}")", pieces[left], pieces[right]));
    }
    std::vector<Index> ids(800);
    std::string word;
    for (Index& id : ids) {
      id = random.below(2 + round) == 0 ? 1 : 0;
      word += pieces[id];
    }
    for (std::size_t rank = 0; rank < rules.size();) {
      const auto found = std::search(ids.begin(), ids.end(), &rules[rank][0], &rules[rank][2]);
      if (found == ids.end()) {
        ++rank;
        continue;
      }
      *ids.erase(found) = rules[rank][2];
      rank = 0;
    }
    const auto bpe =
        tokenizer_with("", bpe_with_bytes(pieces, fmt::to_string(fmt::join(merges, ","))));
    REQUIRE(bpe.encode(word) == ids);
  }

  const auto doubling =
      tokenizer_with("", bpe_with_bytes({"a", "aa", "aaaa"}, R"("a a", "aa aa")"));
  const std::vector<EncodedToken> tokens = doubling.encode_with_offsets(std::string(40'003, 'a'));
  REQUIRE(tokens.size() == 10'002);
  CHECK(tokens[9'999] == EncodedToken{2, 39'996, 40'000});
  CHECK(tokens.back() == EncodedToken{0, 40'002, 40'003});
}

TEST_CASE("Added tokens may take in the white space beside them") {
  const auto vocabulary = tokenizer_with(metaspace_stages + R"("added_tokens": [
      {"id": 12, "content": "L", "lstrip": true}, {"id": 13, "content": "R", "rstrip": true},
      {"id": 14, "content": "<L>", "special": true, "normalized": true},
      {"id": 15, "content": " S"}],)",
                                         unigram_of_abc);
  CHECK(spelt_tokens(vocabulary, "R  S") == "R| S");
  CHECK(spelt_tokens(vocabulary, "a \tL a R\u3000 a") == "▁a|L|▁a|▁|R|▁a");
  CHECK(spelt_tokens(vocabulary, "<L>") == "▁|<|<unk>|>");
}

TEST_CASE("Byte-level BPE is stored whole, and decodes to the bytes") {
  const std::string sample =
      heed::detail::read_file(HEED_SOURCE_DIR "/tests/samples/vocabulary-v3.json");
  const auto vocabulary = Vocabulary::parse(sample, "the sample");
  CHECK((vocabulary.is_published() && !vocabulary.has_word_pieces()));
  CHECK(spelt_tokens(vocabulary, "a ab éñ") == "a|Ġab|Ġ|Ã|©|ñ");
  CHECK(spans_of_tokens(vocabulary, "a ab éñ") == "a|ab|||é|ñ");
  const std::vector<Index> ids = vocabulary.token_template().apply(vocabulary.encode("a ab éñ"));
  CHECK(ids == std::vector<Index>{0, 3, 9, 5, 6, 7, 10, 2});
  CHECK(vocabulary.decode(ids) == "a ab éñ");
  CHECK(vocabulary.decode(std::span(ids).first(5)) == "a ab \xC3");
  CHECK(vocabulary.special_ids().padding == 1);
  CHECK(vocabulary.encode_sentences("a ").size() == 1);
  CHECK(Vocabulary::of_tokenizer_json(vocabulary.tokenizer_json()).encode("ñ ab") ==
        std::vector<Index>{10, 9});

  const testing::ScratchFolder folder;
  vocabulary.save(folder / "copy.json");
  CHECK(heed::detail::read_file(folder / "copy.json") == sample);
  CHECK_THROWS_WITH(
      Vocabulary::parse(std::string(sample).insert(sample.find("\"padding\":") + 10, "9"), "it"),
      mentions("it: damaged vocabulary: special_ids.padding"));

  const TextDataset data{{"a b"}, {0}, {"x"}};
  CHECK(TextLoader(data, vocabulary).statistics().unknown_tokens == 0);
  CHECK_THROWS_WITH(TextLoader(data, vocabulary, {.word_dropout = 0.1}),
                    mentions("no unknown token"));
}

TEST_CASE("Bytes give any text back, and its tokens lie in order between its characters") {
  const std::string bytes = bpe_with_bytes({"▁", "a", "▁a"}, R"("▁ a")");
  const auto lossless = tokenizer_with(R"("normalizer": {"type": "Sequence", "normalizers": [
      {"type": "Prepend", "prepend": "▁"}, {"type": "Replace", "pattern": {"String": " "}, "content": "▁"}]},
    "decoder": {"type": "Sequence", "decoders": [
      {"type": "Replace", "pattern": {"String": "▁"}, "content": " "}, {"type": "ByteFallback"},
      {"type": "Fuse"}, {"type": "Strip", "content": " ", "start": 1, "stop": 0}]},)",
                                       bytes);
  const auto folding = tokenizer_with(metaspace_stages + R"("normalizer": {"type": "Sequence",
      "normalizers": [{"type": "NFKD"}, {"type": "StripAccents"}, {"type": "BertNormalizer"},
                      {"type": "NFC"}, {"type": "Strip"}]},)",
                                      bytes);
  const std::vector<std::string> parts{"a", " ",  "É",  "\u0301", "\u200b",
                                       "ﬁ", "中", "한", "\n",     "😀"};
  Generator random(2);
  for (int round = 0; round < 200; ++round) {
    std::string text;
    for (Index count = random.below(10); count > 0; --count) text += parts[random.below(10)];
    CAPTURE(text);
    REQUIRE(lossless.decode(lossless.encode(text)) == text);
    std::string covered = spans_of_tokens(lossless, text);
    std::erase(covered, '|');
    REQUIRE(covered == text);
    std::vector<Index> bounds{0};
    for (const EncodedToken& token : folding.encode_with_offsets(text))
      bounds.insert(bounds.end(), {token.begin, token.end});
    bounds.push_back(std::ssize(text));
    REQUIRE(std::ranges::is_sorted(bounds));
    REQUIRE(std::ranges::none_of(bounds, [&](Index at) { return (text[at] & 0xC0) == 0x80; }));
  }
}

}  // namespace heed::datasets
