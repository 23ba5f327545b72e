// Where a model's files disagree, the one that wins is the one that wins in transformers 5.
#include <heed/datasets/published_tokenizer.h>

#include <set>

#include "datasets/src/io/strings.h"
#include "datasets/src/tokens/published/tokenizer_json.h"
#include "datasets/src/tokens/token_table.h"

namespace heed::datasets {
namespace {

using heed::detail::PublishedJson;

// A string, or an object with the string as its content.
std::string token_text(const PublishedJson& token) {
  return token.json().is_object() ? token["content"].text() : token.text();
}

// Only a line feed ends a line, and white space before it is dropped.
std::vector<std::string> pieces_in_lines(const std::filesystem::path& path) {
  std::vector<std::string> pieces = detail::split_at(heed::detail::read_file(path), "\n");
  if (pieces.back().empty()) pieces.pop_back();
  for (std::string& piece : pieces) {
    const std::string_view kept = detail::trimmed(piece);
    piece.resize(kept.empty() ? 0 : kept.data() + kept.size() - piece.data());
  }
  return pieces;
}

class TokenizerReader {
 public:
  explicit TokenizerReader(ModelFiles& files) : files_(files) {}

  detail::WordPieceFile read() const {
    for (const char* key : {"auto_map", "fast_tokenizer_files", "init_inputs"})
      config_[key].allow_none();
    const detail::AddedTokens added = added_tokens();
    detail::WordPieceFile tokenizer;
    if (file_) {
      tokenizer = detail::read_tokenizer_stages(file_);
    } else {
      tokenizer.pieces = pieces_in_lines(vocabulary_path());
    }
    if (uses_file_as_it_is_) {
      detail::read_template(file_, tokenizer, added);
    } else {
      tokenizer.options = options_of_bert_class();
    }
    add_tokens(added, tokenizer);
    read_truncation(tokenizer);
    return tokenizer;
  }

 private:
  PublishedJson optional_file(const char* name) const { return {files_.find_optional(name), name}; }
  // One that added_tokens_decoder has replaced.
  PublishedJson older_file(const char* name) const {
    return config_["added_tokens_decoder"] ? PublishedJson(std::nullopt, name)
                                           : optional_file(name);
  }

  bool names_generic_class() const {
    PublishedJson field = config_["tokenizer_class"];
    if (!field) field = optional_file("config.json")["tokenizer_class"];
    const std::string name = field.text_or("BertTokenizer");
    if (detail::is_one_of(name, "PreTrainedTokenizerFast TokenizersBackend")) return true;
    if (!detail::is_one_of(
            name, "BertTokenizer BertTokenizerFast DistilBertTokenizer DistilBertTokenizerFast"))
      field.refuse("BertTokenizer, DistilBertTokenizer or TokenizersBackend");
    return false;
  }

  std::filesystem::path vocabulary_path() const {
    const auto path = files_.find(uses_file_as_it_is_ ? "tokenizer.json" : "vocab.txt");
    if (path && !uses_file_as_it_is_) return *path;
    throw Error("it has no tokenizer.json{}; save the tokeniser beside the model",
                uses_file_as_it_is_ ? "" : " and no vocab.txt");
  }

  // BertTokenizer takes only the pieces from tokenizer.json, and builds the stages anew.
  WordPieceOptions options_of_bert_class() const {
    WordPieceOptions options;
    options.lower_case = config_["do_lower_case"].flag_or(true);
    options.strip_accents = config_["strip_accents"].flag_or(options.lower_case);
    options.split_ideographs = config_["tokenize_chinese_chars"].flag_or(true);
    for (const PublishedJson& source : {config_, special_tokens_}) {
      if (source["unk_token"]) options.unknown = token_text(source["unk_token"]);
      if (source["cls_token"]) options.start = token_text(source["cls_token"]);
      if (source["sep_token"]) options.end = token_text(source["sep_token"]);
    }
    return options;
  }

  // Each that a field such as mask_token or additional_special_tokens names.
  std::set<std::string> special_texts() const {
    std::set<std::string> texts{"[PAD]", "[MASK]"};
    for (const PublishedJson& source : {config_, special_tokens_}) {
      for (const std::string& key : source.keys()) {
        const PublishedJson field = source[key];
        const bool is_object = field.json().is_object();
        if (key.ends_with("_token") && (is_object || field.json().is_string()))
          texts.insert(token_text(field));
        if (key != "additional_special_tokens" && key != "extra_special_tokens") continue;
        if (is_object) {
          for (const std::string& name : field.keys()) texts.insert(token_text(field[name]));
        } else {
          for (const PublishedJson& token : field.list()) texts.insert(token_text(token));
        }
      }
    }
    return texts;
  }

  detail::AddedTokens added_tokens() const {
    const PublishedJson decoder = config_["added_tokens_decoder"];
    detail::AddedTokens tokens;
    if (!decoder || uses_file_as_it_is_) tokens = detail::read_added_tokens(file_);
    const PublishedJson ids = older_file("added_tokens.json");
    for (const std::string& text : ids.keys()) tokens.emplace(ids[text].whole(0), AddedToken{text});
    for (const std::string& key : decoder.keys()) {
      const std::optional<Index> id = detail::whole_number(key);
      if (!id) decoder.refuse("ids as its keys");
      tokens[*id] = detail::read_added_token(decoder[key]);
    }
    return tokens;
  }

  void add_tokens(const detail::AddedTokens& added, detail::WordPieceFile& tokenizer) const {
    WordPieceOptions& options = tokenizer.options;
    const std::set<std::string> needed{options.unknown, options.start, options.end};
    const std::set<std::string> special = special_texts();
    detail::TokenMap ids;
    for (Index id = 0; id < std::ssize(tokenizer.pieces); ++id) ids[tokenizer.pieces[id]] = id;
    Index next = std::ssize(tokenizer.pieces);
    for (auto [id, token] : added) {
      const bool is_new = ids.emplace(token.text, next).second;
      if (ids.at(token.text) != id) {
        throw Error("its added token {} has the id {}, where its vocabulary gives {}",
                    detail::excerpt(token.text), id, ids.at(token.text));
      }
      next += is_new ? 1 : 0;
      token.special |= special.contains(token.text) || needed.contains(token.text);
      if (is_new || !token.special) options.added_tokens.push_back(token);
    }
    // No text gets these, so the model need not have vectors for them.
    std::vector<AddedToken>& tokens = options.added_tokens;
    while (!tokens.empty() && tokens.back().special && !needed.contains(tokens.back().text))
      tokens.pop_back();
    for (const std::string& text : needed) {
      if (!ids.contains(text)) throw Error("its vocabulary lacks {}", detail::printable(text));
    }
  }

  void read_truncation(detail::WordPieceFile& tokenizer) const {
    const PublishedJson limit =
        config_[config_["model_max_length"] ? "model_max_length" : "max_len"];
    constexpr Index no_limit = Index{1} << 31;
    if (limit && limit.whole(3) < no_limit) tokenizer.max_length = limit.whole(3);
    const PublishedJson side = config_["truncation_side"];
    if (side && !detail::is_one_of(side.text(), "left right")) side.refuse("left or right");
    if (side) tokenizer.keep = side.text() == "left" ? Keep::end : Keep::start;
  }

  ModelFiles& files_;
  PublishedJson config_{files_.find("tokenizer_config.json"), "tokenizer_config.json"};
  bool uses_file_as_it_is_ = names_generic_class();
  PublishedJson file_ = optional_file("tokenizer.json");
  PublishedJson special_tokens_ = older_file("special_tokens_map.json");
};

}  // namespace

PublishedTokenizer read_tokenizer(ModelFiles& files, const PublishedTokenizerOptions& options) {
  detail::WordPieceFile file = TokenizerReader(files).read();
  file.options.lower_case |= options.lower_case;
  return {Vocabulary::of_word_pieces(std::move(file.pieces), file.options), file.max_length,
          file.keep};
}

void write_tokenizer(const PublishedTokenizer&, const std::filesystem::path&) {
  throw Error("write_tokenizer: TODO");
}

}  // namespace heed::datasets
