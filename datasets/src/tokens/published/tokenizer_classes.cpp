#include "datasets/src/tokens/published/tokenizer_classes.h"

#include "datasets/src/tokens/published/stages/stages.h"
#include "datasets/src/tokens/published/word_pieces.h"

namespace heed::datasets::detail {
namespace {

const std::string& named_token(const NamedTokens& tokens, const char* name) {
  if (!tokens.contains(name)) throw Error("its tokenizer_config.json has no {}", name);
  return tokens.at(name);
}

nlohmann::json roberta_processor(const NamedTokens& tokens, const TokenizerFile& file,
                                 bool trims_offsets, bool adds_space) {
  const auto with_id = [&](const std::string& token) {
    return nlohmann::json::array({token, file.id(token)});
  };
  return {{"type", "RobertaProcessing"},
          {"cls", with_id(named_token(tokens, "cls_token"))},
          {"sep", with_id(named_token(tokens, "sep_token"))},
          {"trim_offsets", trims_offsets},
          {"add_prefix_space", adds_space}};
}

nlohmann::json byte_level_stage(bool adds_space, bool uses_regex) {
  return {{"type", "ByteLevel"},
          {"add_prefix_space", adds_space},
          {"trim_offsets", true},
          {"use_regex", uses_regex}};
}

nlohmann::json metaspace_stage(const char* scheme, bool splits) {
  return {
      {"type", "Metaspace"}, {"replacement", "▁"}, {"prepend_scheme", scheme}, {"split", splits}};
}

nlohmann::json stage_sequence(const char* key, const std::vector<nlohmann::json>& stages) {
  return {{"type", "Sequence"}, {key, stages}};
}

void use_word_pieces(const PublishedJson& config, const NamedTokens& tokens, TokenizerFile& file) {
  WordPieceOptions options;
  options.lower_case = config["do_lower_case"].flag_or(true);
  options.strip_accents = config["strip_accents"].flag_or(options.lower_case);
  options.split_ideographs = config["tokenize_chinese_chars"].flag_or(true);
  options.unknown = file.token(file.id(named_token(tokens, "unk_token")));
  file.stages = word_piece_stages(options);
}

void build_bert_class(const PublishedJson& config, const NamedTokens& tokens, TokenizerFile& file) {
  use_word_pieces(config, tokens, file);
  const Index start = file.id(named_token(tokens, "cls_token"));
  const Index end = file.id(named_token(tokens, "sep_token"));
  file.stages["post_processor"] = template_stage({{start}, {end}, {end}, 1}, file);
}

void build_mpnet_class(const PublishedJson& config, const NamedTokens& tokens,
                       TokenizerFile& file) {
  use_word_pieces(config, tokens, file);
  file.stages["post_processor"] = roberta_processor(tokens, file, true, false);
}

// It keeps the file's post-processor, as Llama's and Qwen's do.
void build_gpt2_class(const PublishedJson& config, const NamedTokens&, TokenizerFile& file) {
  file.stages["normalizer"] = nullptr;
  file.stages["pre_tokenizer"] = byte_level_stage(config["add_prefix_space"].flag_or(false), true);
  file.stages["model"] = {{"type", "BPE"}};
  file.stages["decoder"] = byte_level_stage(true, true);
}

void build_roberta_class(const PublishedJson& config, const NamedTokens& tokens,
                         TokenizerFile& file) {
  build_gpt2_class(config, tokens, file);
  file.stages["post_processor"] =
      roberta_processor(tokens, file, config["trim_offsets"].flag_or(true),
                        config["add_prefix_space"].flag_or(false));
}

void build_qwen2_class(const PublishedJson& config, const NamedTokens& tokens,
                       TokenizerFile& file) {
  constexpr const char* words = R"((?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}|)"
                                R"( ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+)";
  const nlohmann::json split = {{"type", "Split"},
                                {"pattern", {{"Regex", words}}},
                                {"behavior", "Isolated"},
                                {"invert", false}};
  build_gpt2_class(config, tokens, file);
  file.stages["normalizer"] = {{"type", "NFC"}};
  file.stages["pre_tokenizer"] = stage_sequence(
      "pretokenizers", {split, byte_level_stage(config["add_prefix_space"].flag_or(false), false)});
}

void build_xlm_roberta_class(const PublishedJson& config, const NamedTokens& tokens,
                             TokenizerFile& file) {
  const auto stages = PublishedJson::of(std::move(file.stages), file.name);
  const nlohmann::json metaspace =
      metaspace_stage(config["add_prefix_space"].flag_or(true) ? "always" : "never", true);
  const nlohmann::json words = {{"type", "WhitespaceSplit"}};
  const Index start = file.id(named_token(tokens, "bos_token"));
  const Index end = file.id(named_token(tokens, "eos_token"));
  file.stages = {{"normalizer", nullptr},
                 {"pre_tokenizer", stage_sequence("pretokenizers", {words, metaspace})},
                 {"model", {{"type", "Unigram"}, {"unk_id", 3}}},
                 {"post_processor", template_stage({{start}, {end, end}, {end}}, file)},
                 {"decoder", metaspace}};
  for (const PublishedJson& stage : stages_in(stages["normalizer"], "normalizers")) {
    if (stage["type"].text() != "Precompiled") continue;
    file.stages["normalizer"] = stage.json();
    break;
  }
}

void build_llama_class(const PublishedJson& config, const NamedTokens&, TokenizerFile& file) {
  const bool adds_space = config["add_prefix_space"].flag_or(true);
  const char* scheme = !adds_space ? "never" : config["legacy"].flag_or(false) ? "always" : "first";
  std::vector<nlohmann::json> decoders(3);
  decoders[0] = {{"type", "Replace"}, {"pattern", {{"String", "▁"}}}, {"content", " "}};
  decoders[1] = {{"type", "ByteFallback"}};
  decoders[2] = {{"type", "Fuse"}};
  if (adds_space)
    decoders.push_back({{"type", "Strip"}, {"content", " "}, {"start", 1}, {"stop", 0}});
  file.stages["normalizer"] = nullptr;
  file.stages["pre_tokenizer"] = metaspace_stage(scheme, false);
  file.stages["model"] = {{"type", "BPE"}, {"fuse_unk", true}, {"byte_fallback", true}};
  file.stages["decoder"] = stage_sequence("decoders", decoders);
}

NamedTokens tokens_like_roberta(const char* unknown) {
  return {{"bos_token", "<s>"},  {"cls_token", "<s>"},   {"eos_token", "</s>"},
          {"sep_token", "</s>"}, {"pad_token", "<pad>"}, {"mask_token", "<mask>"},
          {"unk_token", unknown}};
}

}  // namespace

std::span<const TokenizerClass> tokenizer_classes() {
  constexpr const char* end = "<|endoftext|>";
  static const NamedTokens bert{{"cls_token", "[CLS]"},
                                {"sep_token", "[SEP]"},
                                {"pad_token", "[PAD]"},
                                {"mask_token", "[MASK]"},
                                {"unk_token", "[UNK]"}};
  static const NamedTokens gpt2{{"bos_token", end}, {"eos_token", end}, {"unk_token", end}};
  static const NamedTokens qwen2{{"pad_token", end}, {"eos_token", end}, {"unk_token", end}};
  static const NamedTokens llama{
      {"bos_token", "<s>"}, {"eos_token", "</s>"}, {"unk_token", "<unk>"}};
  static const NamedTokens roberta = tokens_like_roberta("<unk>");
  static const std::vector<TokenizerClass> all{
      {"TokenizersBackend", "llama", "", {}, false, nullptr},
      {"BertTokenizer", "bert", "WordPiece", bert, true, build_bert_class},
      {"DistilBertTokenizer", "distilbert", "WordPiece", bert, true, build_bert_class},
      {"GPT2Tokenizer", "gpt2", "BPE", gpt2, false, build_gpt2_class},
      {"LlamaTokenizer", "", "BPE", llama, false, build_llama_class},
      {"MPNetTokenizer", "mpnet", "WordPiece", tokens_like_roberta("[UNK]"), false,
       build_mpnet_class},
      {"Qwen2Tokenizer", "qwen2", "BPE", qwen2, false, build_qwen2_class},
      {"RobertaTokenizer", "roberta", "BPE", roberta, false, build_roberta_class},
      {"XLMRobertaTokenizer", "xlm-roberta", "Unigram", roberta, false, build_xlm_roberta_class}};
  return all;
}

}  // namespace heed::datasets::detail
