#include <heed/core/detail/files.h>
#include <heed/core/error.h>
#include <heed/datasets/codec.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "datasets/src/tokens/codec_table.h"
#include "datasets/src/tokens/versioned_json.h"

namespace heed::datasets {
namespace {

constexpr const char* codecs_format = "heed-codecs";
constexpr int codecs_version = 1;
// In the order of their enums.
constexpr std::array<const char*, 3> codec_unit_names = {"characters", "words", "subwords"};
constexpr std::array<const char*, 3> letter_case_names = {"mixed", "lower", "upper"};

nlohmann::json codec_json(const Codec::Table& table) {
  return {{"unit", codec_unit_names[static_cast<int>(table.unit)]},
          {"case", letter_case_names[static_cast<int>(table.style.letter_case)]},
          {"marks_apart", table.style.spaced_punctuation},
          {"tokens", table.tokens}};
}

// `damaged` starts a message.
std::shared_ptr<const Codec::Table> codec_table(nlohmann::json& side, const std::string& damaged) {
  if (!side.is_object()) throw Error("{} is not an object", damaged);
  const auto choice = [&](const char* key, const std::array<const char*, 3>& names) {
    const auto found = std::find_if(names.begin(), names.end(),
                                    [&](const char* name) { return side[key] == name; });
    if (found != names.end()) return found - names.begin();
    throw Error("{}: \"{}\" is not {}, {} or {}", damaged, key, names[0], names[1], names[2]);
  };
  const auto strings = [&](const char* key) {
    const auto is_filled = [](const nlohmann::json& item) {
      return item.is_string() && !item.get_ref<const std::string&>().empty();
    };
    const nlohmann::json& list = side[key];
    if (!list.is_array() || !std::all_of(list.begin(), list.end(), is_filled)) {
      throw Error("{}: \"{}\" is not a list of non-empty strings", damaged, key);
    }
    return list.get<std::vector<std::string>>();
  };

  const auto unit = static_cast<CodecUnit>(choice("unit", codec_unit_names));
  const auto letter_case = static_cast<detail::LetterCase>(choice("case", letter_case_names));
  const std::vector<std::string> marks = strings("marks_apart");
  auto table = std::make_shared<const Codec::Table>(
      unit, strings("tokens"), detail::TextStyle{letter_case, {marks.begin(), marks.end()}});
  try {
    table->check_tokens(detail::codec_specials);
  } catch (const Error& error) {
    throw Error("{}: {}", damaged, error.what());
  }
  return table;
}

}  // namespace

Codecs Codecs::load(const std::filesystem::path& path) {
  return parse(heed::detail::read_file(path), path);
}

Codecs Codecs::parse(std::string_view json, const std::string& name) {
  nlohmann::json file =
      detail::parse_versioned_json(json, name, "codecs file", codecs_format, codecs_version);
  const auto codec = [&](const char* side) {
    return Codec(
        codec_table(file[side], fmt::format("{}: damaged codecs file: \"{}\"", name, side)));
  };
  Codecs codecs{std::nullopt, codec("target")};
  if (!file.contains("source")) throw Error("{}: damaged codecs file: \"source\" is missing", name);
  if (!file["source"].is_null())
    codecs.source = file["source"] == "target" ? codecs.target : codec("source");
  return codecs;
}

void Codecs::save(const std::filesystem::path& path) const {
  nlohmann::json file = {{"format", codecs_format},
                         {"version", codecs_version},
                         {"source", nullptr},
                         {"target", codec_json(target.table())}};
  if (source)
    file["source"] = &source->table() == &target.table() ? nlohmann::json("target")
                                                         : codec_json(source->table());
  heed::detail::write_file(path, file.dump(1) + '\n');
}

}  // namespace heed::datasets
