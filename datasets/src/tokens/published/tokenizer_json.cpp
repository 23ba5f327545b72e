#include "datasets/src/tokens/published/tokenizer_json.h"

#include <unordered_map>

#include "datasets/src/io/strings.h"

namespace heed::datasets::detail {
namespace {

using IdsOfPieces = std::unordered_map<std::string_view, std::int32_t>;

IdsOfPieces ids_of_pieces(std::span<const std::string> pieces) {
  IdsOfPieces ids(2 * pieces.size());
  for (std::int32_t id = 0; id < std::ssize(pieces); ++id) ids[pieces[id]] = id;
  ids.erase("");
  return ids;
}

// Copying JSON recurses, so the depth of a stage needs a limit.
bool is_shallow_json(const nlohmann::json& value, int levels) {
  if (!value.is_structured()) return true;
  return levels > 0 && std::all_of(value.begin(), value.end(), [&](const nlohmann::json& inner) {
           return is_shallow_json(inner, levels - 1);
         });
}

const nlohmann::json& stage_json(const PublishedJson& stage) {
  if (!is_shallow_json(stage.json(), 32)) stage.refuse("less nesting");
  return stage.json();
}

// The oldest files name none.
std::string piece_model_type(const PublishedJson& model) {
  if (!model) model.refuse("an object");
  std::string type = model["type"].text_or(model["merges"]                     ? "BPE"
                                           : model["max_input_chars_per_word"] ? "WordPiece"
                                           : model["vocab"].json().is_array()  ? "Unigram"
                                                                               : "");
  if (!is_one_of(type, "BPE Unigram WordPiece")) model["type"].refuse("BPE, Unigram or WordPiece");
  return type;
}

void read_scored_pieces(const PublishedJson& vocab, TokenizerFile& file) {
  if (!vocab.json().is_array() || vocab.json().empty()) vocab.refuse("a list of pieces");
  for (const nlohmann::json& entry : vocab.json()) {
    if (!entry.is_array() || entry.size() != 2 || !entry[0].is_string() || !entry[1].is_number())
      vocab.list()[file.pieces.size()].refuse("a piece and its score");
    file.pieces.push_back(entry[0]);
    file.scores.push_back(entry[1]);
  }
}

void read_piece_model(const PublishedJson& model, TokenizerFile& file) {
  const std::string type = piece_model_type(model);
  for (const std::string& key : model.keys()) {
    if (key != "vocab" && key != "merges") file.stages["model"][key] = stage_json(model[key]);
  }
  file.stages["model"]["type"] = type;
  if (type == "Unigram") return read_scored_pieces(model["vocab"], file);
  file.pieces = read_pieces(model["vocab"]);
  if (type != "BPE") return;
  if (!model["merges"].json().is_array()) model["merges"].refuse("a list");
  file.merges = read_merges(
      model["merges"].json(), file.pieces, model["continuing_subword_prefix"].text_or(""),
      [&](Index index) { return fmt::format("model.merges.{} in its {}", index, file.name); });
}

// The library numbers added tokens from the count of its pieces, so each id needs one.
nlohmann::json vocab_json(const TokenizerFile& file) {
  const Index count = std::ssize(file.pieces);
  nlohmann::json vocab = file.scores.empty() ? nlohmann::json::object() : nlohmann::json::array();
  const IdsOfPieces ids = file.scores.empty() ? ids_of_pieces(file.pieces) : IdsOfPieces();
  for (Index id = 0; id < count; ++id) {
    const std::string& piece = file.pieces[id];
    if (vocab.is_array()) {
      vocab.push_back(nlohmann::json::array({piece, file.scores[id]}));
    } else {
      vocab[!piece.empty() && ids.at(piece) == id ? piece : fmt::format("<unused {}>", id)] = id;
    }
  }
  return vocab;
}

// As "left right" where that can be split again, which is shorter and which every version reads.
nlohmann::json merges_json(const TokenizerFile& file) {
  const bool needs_pairs = std::ranges::any_of(file.merges, [&](const PieceMerge& merge) {
    return file.pieces[merge.merged].find(' ') != std::string::npos ||
           file.pieces[merge.left] == "#version";
  });
  nlohmann::json merges = nlohmann::json::array();
  for (const PieceMerge& merge : file.merges) {
    const std::string &left = file.pieces[merge.left], &right = file.pieces[merge.right];
    merges.push_back(needs_pairs ? nlohmann::json::array({left, right})
                                 : nlohmann::json(fmt::format("{} {}", left, right)));
  }
  return merges;
}

}  // namespace

Index TokenizerFile::size() const {
  return std::max<Index>(std::ssize(pieces), added.empty() ? 0 : added.rbegin()->first + 1);
}

const std::string& TokenizerFile::token(Index id) const {
  return id < std::ssize(pieces) ? pieces[id] : added.at(id).text;
}

std::optional<Index> TokenizerFile::find(std::string_view token) const {
  for (const auto& [id, entry] : added) {
    if (entry.text == token) return id;
  }
  const auto found = std::find(pieces.rbegin(), pieces.rend(), token);
  if (token.empty() || found == pieces.rend()) return std::nullopt;
  return pieces.rend() - found - 1;
}

Index TokenizerFile::id(std::string_view token) const {
  const std::optional<Index> found = find(token);
  if (!found) throw Error("its vocabulary lacks {}", printable(token));
  return *found;
}

void TokenizerFile::check_added_ids() const {
  IdsOfPieces ids;
  for (const auto& [id, entry] : added) ids[entry.text] = no_id;
  for (std::int32_t id = 0; id < std::ssize(pieces); ++id) {
    if (const auto found = ids.find(pieces[id]); found != ids.end()) found->second = id;
  }
  auto next = static_cast<std::int32_t>(pieces.size());
  for (const auto& [id, entry] : added) {
    std::int32_t& expected = ids[entry.text];
    if (expected == no_id) expected = next++;
    if (expected != id) {
      throw Error("its added token {} has the id {}, where its vocabulary gives {}",
                  excerpt(entry.text), id, expected);
    }
  }
}

AddedEntry read_added_token(const PublishedJson& entry) {
  const bool special = entry["special"].flag_or(false);
  return {{entry["content"].text(), special, entry["normalized"].flag_or(!special),
           entry["single_word"].flag_or(false)},
          entry["lstrip"].flag_or(false),
          entry["rstrip"].flag_or(false)};
}

std::vector<std::string> read_pieces(const PublishedJson& vocab) {
  if (!vocab.json().is_object()) vocab.refuse("an object");
  const std::size_t limit = 2 * vocab.json().size();
  std::vector<std::string> pieces;
  for (const auto& item : vocab.json().items()) {
    const std::size_t id =
        item.value().is_number_unsigned() ? item.value().get<std::size_t>() : limit;
    if (id >= limit || (id < pieces.size() && !pieces[id].empty()))
      vocab.refuse(
          fmt::format("ids that count from 0, each used once (see {})", excerpt(item.key())));
    pieces.resize(std::max(pieces.size(), id + 1));
    pieces[id] = item.key();
  }
  return pieces;
}

std::vector<PieceMerge> read_merges(const nlohmann::json& list, std::span<const std::string> pieces,
                                    std::string_view prefix,
                                    kernels::FunctionRef<std::string(Index)> place) {
  const IdsOfPieces ids = ids_of_pieces(pieces);
  std::vector<PieceMerge> merges;
  for (Index index = 0; index < std::ssize(list); ++index) {
    const nlohmann::json& entry = list[index];
    std::vector<std::string> pair;
    if (entry.is_string()) {
      const auto& line = entry.get_ref<const std::string&>();
      if (line.starts_with("#version")) continue;
      pair = split_at(line, " ");
    } else if (entry.is_array() && entry.size() == 2 && entry[0].is_string() &&
               entry[1].is_string()) {
      pair = {entry[0].get<std::string>(), entry[1].get<std::string>()};
    }
    if (pair.size() != 2) throw Error("{} is not two pieces", place(index));
    const auto id_of = [&](const std::string& piece) {
      const auto found = ids.find(piece);
      if (found == ids.end())
        throw Error("{} needs {}, which its vocabulary lacks", place(index), excerpt(piece));
      return found->second;
    };
    const std::string ending = pair[1].substr(pair[1].starts_with(prefix) ? prefix.size() : 0);
    merges.push_back({id_of(pair[0]), id_of(pair[1]), id_of(pair[0] + ending)});
  }
  return merges;
}

TokenizerFile read_tokenizer_file(const PublishedJson& json, const std::string& name) {
  TokenizerFile file{name};
  read_piece_model(json["model"], file);
  for (const char* key : {"normalizer", "pre_tokenizer", "post_processor", "decoder"})
    file.stages[key] = stage_json(json[key]);
  for (const PublishedJson& entry : json["added_tokens"].list())
    file.added[entry["id"].whole(0)] = read_added_token(entry);
  if (const std::optional<Index> id = file.find(json["padding"]["pad_token"].text_or(""))) {
    file.special_ids.padding = id;
    file.added.emplace(*id, AddedEntry{{file.token(*id), true, false}});
  }
  return file;
}

nlohmann::json tokenizer_file_json(const TokenizerFile& file) {
  nlohmann::json json = file.stages;
  json["version"] = "1.0";
  json["model"]["vocab"] = vocab_json(file);
  if (json["model"]["type"] == "BPE") json["model"]["merges"] = merges_json(file);
  json["added_tokens"] = nlohmann::json::array();
  for (const auto& [id, entry] : file.added) {
    json["added_tokens"].push_back({{"id", id},
                                    {"content", entry.text},
                                    {"special", entry.special},
                                    {"normalized", entry.normalized},
                                    {"single_word", entry.single_word},
                                    {"lstrip", entry.strips_left},
                                    {"rstrip", entry.strips_right}});
  }
  return json;
}

nlohmann::json template_stage(const TokenTemplate& markers, const TokenizerFile& file) {
  nlohmann::json stage = {{"type", "TemplateProcessing"},
                          {"special_tokens", nlohmann::json::object()}};
  const auto add_text = [&](const char* key, std::span<const Index> before, const char* name,
                            std::span<const Index> after, Index type) {
    const auto add_tokens = [&](std::span<const Index> ids, Index its_type) {
      for (const Index id : ids) {
        const std::string& token = file.token(id);
        stage[key].push_back({{"SpecialToken", {{"id", token}, {"type_id", its_type}}}});
        stage["special_tokens"][token] = {{"id", token},
                                          {"ids", nlohmann::json::array({id})},
                                          {"tokens", nlohmann::json::array({token})}};
      }
    };
    add_tokens(before, 0);
    stage[key].push_back({{"Sequence", {{"id", name}, {"type_id", type}}}});
    add_tokens(after, type);
  };
  add_text("single", markers.prefix, "A", markers.suffix, 0);
  add_text("pair", markers.prefix, "A", markers.separator, 0);
  add_text("pair", {}, "B", markers.suffix, markers.second_type);
  return stage;
}

}  // namespace heed::datasets::detail
