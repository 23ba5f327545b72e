// Where a model's files disagree, the one that wins is the one that wins in transformers 5.
#include <heed/datasets/published_tokenizer.h>

#include "datasets/src/tokens/published/stages/stages.h"
#include "datasets/src/tokens/published/tokenizer_classes.h"
#include "datasets/src/tokens/published/word_pieces.h"

namespace heed::datasets {
namespace detail {
namespace {

// A string, or an object with the string as its content.
std::string token_text(const PublishedJson& token) {
  return token.json().is_object() ? token["content"].text() : token.text();
}

// Only a line feed ends a line, if there is one, and white space before it is dropped.
std::vector<std::string> pieces_in_lines(const std::filesystem::path& path, const char* name) {
  std::string text = heed::detail::read_file(path);
  if (text.starts_with("\uFEFF")) text.erase(0, 3);
  std::vector<std::string> lines = split_at(text, text.find('\n') == text.npos ? "\r" : "\n");
  if (lines.back().empty()) lines.pop_back();
  if (lines.empty()) throw Error("its {} is empty", name);
  for (std::string& line : lines) {
    if (!is_utf8(line))
      throw Error("line {} of its {} is not valid UTF-8", &line - lines.data() + 1, name);
    const std::string_view kept = trimmed(line);
    line.resize(kept.empty() ? 0 : kept.data() + kept.size() - line.data());
  }
  return lines;
}

// As Python's str.lower does, which knows the final sigma.
void add_lower_casing(TokenizerFile& file) {
  const auto stages = PublishedJson::of(file.stages, file.name);
  const PublishedJson old = stages["normalizer"];
  nlohmann::json& normalizer = file.stages["normalizer"];
  if (old["type"].json() == "BertNormalizer") {
    normalizer["strip_accents"] = old["strip_accents"].flag_or(old["lowercase"].flag_or(true));
    normalizer["lowercase"] = true;
    return;
  }
  normalizer = R"j({"type": "Sequence", "normalizers": [
      {"type": "Replace", "pattern": {"Regex": "(?<=[\\p{Lu}\\p{Ll}])Σ(?![\\p{Lu}\\p{Ll}])"},
       "content": "ς"},
      {"type": "Lowercase"}]})j"_json;
  if (old) normalizer["normalizers"].push_back(old.json());
}

class TokenizerReader {
 public:
  explicit TokenizerReader(ModelFiles& files) : files_(files) {}

  PublishedTokenizer read(const PublishedTokenizerOptions& options) const {
    for (const char* key : {"auto_map", "fast_tokenizer_files", "init_inputs", "fix_mistral_regex"})
      config_[key].allow_none();
    TokenizerFile file = json_ ? read_tokenizer_file(json_, "tokenizer.json") : older_files();
    if (!class_.model.empty() && file.stages["model"]["type"] != class_.model)
      json_["model"]["type"].refuse(fmt::format("{}, for its {}", class_.model, class_.name));
    add_tokens(file);
    if (class_.build != nullptr) class_.build(config_, named_, file);
    settle_template(file);
    if (options.lower_case) add_lower_casing(file);
    if (const std::optional<WordPieceOptions> short_form = as_word_piece_options(file))
      return {Vocabulary::of_word_pieces(std::move(file.pieces), *short_form), max_length(),
              keep()};
    return {published_vocabulary(std::move(file)), max_length(), keep()};
  }

 private:
  PublishedJson optional_file(const char* name) const { return {files_.find_optional(name), name}; }
  // One that added_tokens_decoder has replaced.
  PublishedJson older_file(const char* name) const {
    return config_["added_tokens_decoder"] ? PublishedJson(std::nullopt, name)
                                           : optional_file(name);
  }

  // The one that the files name, or else the one for the type of model, or else for the files.
  const TokenizerClass& find_class() const {
    const std::span<const TokenizerClass> all = tokenizer_classes();
    const PublishedJson field =
        (config_["tokenizer_class"] ? config_ : model_config_)["tokenizer_class"];
    const std::string model_type = model_config_["model_type"].text_or("none");
    const auto usual = std::ranges::find(all, model_type, &TokenizerClass::model_type);
    // transformers distrusts the class that a Qwen2 names.
    if ((!field || model_type == "qwen2") && usual != all.end()) return *usual;
    const bool has_merges = !field && !json_ && files_.find_optional("merges.txt");
    const bool has_word_pieces = !json_ || json_["model"]["type"].json() == "WordPiece";
    std::string name = field.text_or(has_merges        ? "GPT2Tokenizer"
                                     : has_word_pieces ? "BertTokenizer"
                                                       : "TokenizersBackend");
    if (name.ends_with("Fast")) name.resize(name.size() - 4);
    if (name == "PreTrainedTokenizer" || (name == "LlamaTokenizer" && is_byte_level()))
      return all[0];
    const auto found = std::ranges::find(all, name, &TokenizerClass::name);
    if (found != all.end()) return *found;
    std::string names;
    for (const TokenizerClass& known : all.subspan(1)) names += fmt::format("{}, ", known.name);
    field.refuse(names + "or TokenizersBackend");
  }

  bool is_byte_level() const {
    const auto has_it = [&](const char* stage, const char* key) {
      return std::ranges::any_of(stages_in(json_[stage], key), [](const PublishedJson& part) {
        return part["type"].json() == "ByteLevel";
      });
    };
    return has_it("pre_tokenizer", "pretokenizers") || has_it("decoder", "decoders");
  }

  // vocab.txt, or vocab.json and merges.txt.
  TokenizerFile older_files() const {
    const bool has_lines = class_.model == "WordPiece";
    const bool has_merges = class_.model == "BPE" && class_.name != "LlamaTokenizer";
    const auto path_of = [&](const char* name) {
      const auto path = has_lines || has_merges ? files_.find(name) : std::nullopt;
      if (path) return *path;
      throw Error("it has no tokenizer.json{}; save the tokeniser beside the model",
                  has_lines || has_merges ? fmt::format(" and no {}", name) : "");
    };
    TokenizerFile file;
    file.stages["model"]["type"] = class_.model;
    file.pieces = has_lines ? pieces_in_lines(path_of("vocab.txt"), "vocab.txt")
                            : read_pieces({path_of("vocab.json"), "vocab.json"});
    if (has_lines) return file;
    std::vector<std::string> lines = pieces_in_lines(path_of("merges.txt"), "merges.txt");
    while (!lines.empty() && lines.back().empty()) lines.pop_back();
    file.merges = read_merges(lines, file.pieces, "", [](Index index) {
      return fmt::format("line {} of its merges.txt", index + 1);
    });
    return file;
  }

  // Each field such as mask_token, and each entry of a list such as additional_special_tokens.
  NamedTokens named_tokens() const {
    NamedTokens tokens = class_.tokens;
    for (const PublishedJson& source : {config_, older_file("special_tokens_map.json")}) {
      for (const std::string& key : source.keys()) {
        const PublishedJson field = source[key];
        const bool is_object = field.json().is_object();
        if (key.ends_with("_token") && !field) tokens.erase(key);
        if (key.ends_with("_token") && (is_object || field.json().is_string()))
          tokens[key] = token_text(field);
        if (key != "additional_special_tokens" && key != "extra_special_tokens") continue;
        if (is_object) {
          for (const std::string& name : field.keys()) tokens[name] = token_text(field[name]);
        } else {
          for (const PublishedJson& token : field.list())
            tokens["extra " + token_text(token)] = token_text(token);
        }
      }
    }
    return tokens;
  }

  void add_tokens(TokenizerFile& file) const {
    const PublishedJson decoder = config_["added_tokens_decoder"];
    if (decoder && class_.build != nullptr) file.added.clear();
    const PublishedJson ids = older_file("added_tokens.json");
    for (const std::string& text : ids.keys())
      file.added.emplace(ids[text].whole(0), AddedEntry{{text}});
    for (const std::string& key : decoder.keys()) {
      const std::optional<Index> id = whole_number(key);
      if (!id) decoder.refuse("ids as its keys");
      file.added[*id] = read_added_token(decoder[key]);
    }
    file.check_added_ids();
    for (const auto& [name, text] : named_) {
      if (const std::optional<Index> id = file.find(text))
        file.added.emplace(*id, AddedEntry{{text, true, false}}).first->second.special = true;
    }
    // No text gets a special token, so the model need not have a vector for it.
    const PublishedJson rows = model_config_["vocab_size"];
    const Index needed = rows ? std::max(rows.whole(1), std::ssize(file.pieces)) : file.size();
    while (file.size() > needed && file.added.rbegin()->second.special)
      file.added.erase(file.size() - 1);

    const auto id_of = [&](const char* name, const char* otherwise = "") {
      const auto found = named_.find(named_.contains(name) ? name : otherwise);
      return found == named_.end() ? std::nullopt : file.find(found->second);
    };
    std::optional<Index> padding = id_of("pad_token");
    if (!padding && file.special_ids.padding.value_or(file.size()) < file.size())
      padding = file.special_ids.padding;
    file.special_ids = {id_of("unk_token").value_or(TokenizerFile::no_id), padding,
                        id_of("bos_token", "cls_token"), id_of("eos_token", "sep_token")};
  }

  bool gives_token_types() const {
    const PublishedJson names = config_["model_input_names"];
    if (!names) return class_.gives_token_types;
    return std::ranges::any_of(
        names.list(), [](const PublishedJson& name) { return name.text() == "token_type_ids"; });
  }

  // add_bos_token and add_eos_token count only where there is no tokenizer.json. A model that is
  // given no token types reads them all as 0.
  void settle_template(TokenizerFile& file) const {
    const PublishedJson stage = PublishedJson::of(file.stages, file.name)["post_processor"];
    PostProcessing old = read_post_processors(stage, file.size());
    TokenTemplate& markers = old.token_template;
    if (!stage) {
      const SpecialIds& ids = file.special_ids;
      if (!json_ && ids.start && config_["add_bos_token"].flag_or(false))
        markers.prefix = {*ids.start};
      if (!json_ && ids.end && config_["add_eos_token"].flag_or(false)) markers.suffix = {*ids.end};
      markers.separator = markers.suffix;
      markers.separator.insert(markers.separator.end(), markers.prefix.begin(),
                               markers.prefix.end());
      markers.second_type = gives_token_types() ? 1 : 0;
    } else if (gives_token_types()) {
      if (old.has_other_types) stage.refuse("token types of 0 up to the second text of a pair");
      return;
    } else if (markers.second_type == 0 && !old.has_other_types) {
      return;
    } else {
      markers.second_type = 0;
    }
    nlohmann::json settled = R"({"type": "Sequence", "processors": [
        {"type": "ByteLevel", "add_prefix_space": false, "trim_offsets": true}]})"_json;
    settled["processors"].push_back(template_stage(markers, file));
    file.stages["post_processor"] = old.trims_offsets ? settled : settled["processors"].back();
  }

  Index max_length() const {
    const PublishedJson limit =
        config_[config_["model_max_length"] ? "model_max_length" : "max_len"];
    constexpr Index no_limit = Index{1} << 31;
    return limit && limit.whole(3) < no_limit ? limit.whole(3) : 0;
  }

  Keep keep() const {
    const PublishedJson side = config_["truncation_side"];
    if (side && !is_one_of(side.text(), "left right")) side.refuse("left or right");
    const bool cuts_left =
        side ? side.text() == "left" : json_["truncation"]["direction"].json() == "Left";
    return cuts_left ? Keep::end : Keep::start;
  }

  ModelFiles& files_;
  PublishedJson config_{files_.find("tokenizer_config.json"), "tokenizer_config.json"};
  PublishedJson model_config_ = optional_file("config.json");
  PublishedJson json_ = optional_file("tokenizer.json");
  const TokenizerClass& class_ = find_class();
  NamedTokens named_ = named_tokens();
};

}  // namespace
}  // namespace detail

PublishedTokenizer read_tokenizer(ModelFiles& files, const PublishedTokenizerOptions& options) {
  return detail::TokenizerReader(files).read(options);
}

void write_tokenizer(const PublishedTokenizer& tokenizer, const std::filesystem::path& folder) {
  const Vocabulary& vocabulary = tokenizer.vocabulary;
  const std::string json = vocabulary.tokenizer_json();
  // This class takes tokenizer.json as it is, in transformers 4 too.
  nlohmann::json config = {
      {"tokenizer_class", "PreTrainedTokenizerFast"},
      {"model_input_names", nlohmann::json::array({"input_ids", "attention_mask"})},
      {"clean_up_tokenization_spaces", false},
      {"truncation_side", tokenizer.keep == Keep::end ? "left" : "right"}};
  if (tokenizer.max_length > 0) config["model_max_length"] = tokenizer.max_length;
  const TokenTemplate& markers = vocabulary.token_template();
  if (markers.second_type != 0)
    config["model_input_names"] = {"input_ids", "token_type_ids", "attention_mask"};

  const SpecialIds& ids = vocabulary.special_ids();
  const auto name = [&](const char* key, std::optional<Index> id) {
    if (id && *id >= 0) config[key] = vocabulary.token(*id);
  };
  name("unk_token", ids.unknown);
  name("pad_token", ids.padding);
  name("bos_token", ids.start);
  name("eos_token", ids.end);
  if (!markers.prefix.empty() && !markers.suffix.empty()) {
    name("cls_token", ids.start);
    name("sep_token", ids.end);
  }
  for (const char* mask : {"[MASK]", "<mask>"}) name("mask_token", vocabulary.special_id(mask));
  heed::detail::write_file(folder / "tokenizer.json", json);
  heed::detail::write_file(folder / "tokenizer_config.json", config.dump(2) + '\n');
}

}  // namespace heed::datasets
