#include <fmt/ranges.h>
#include <heed/core/error.h>

#include <array>
#include <nlohmann/json.hpp>

#include "datasets/src/tokens/lexicon/lexicon_table.h"

namespace heed::datasets {
namespace {

// In the order of the enum.
constexpr std::array<std::string_view, 5> casing_names = {"lower", "title", "upper", "mixed",
                                                          "none"};

constexpr std::array<std::pair<const char*, bool Lexicon::Table::*>, 6> lexicon_flags{
    {{"is_text", &Lexicon::Table::is_text},
     {"capitalises", &Lexicon::Table::capitalises},
     {"copies_numbers", &Lexicon::Table::copies_numbers},
     {"copies_names", &Lexicon::Table::copies_names},
     {"swaps_separators", &Lexicon::Table::swaps_separators},
     {"lowers_copies", &Lexicon::Table::lowers_copies}}};

// A file has these only if they hold.
constexpr std::array<std::pair<const char*, bool Lexicon::Table::*>, 10> rare_lexicon_flags{
    {{"copies_placeholders", &Lexicon::Table::copies_placeholders},
     {"reads_breaks", &Lexicon::Table::reads_breaks},
     {"transliterates", &Lexicon::Table::transliterates},
     {"follows_case", &Lexicon::Table::follows_case},
     {"swaps_commas", &Lexicon::Table::swaps_commas},
     {"swaps_points", &Lexicon::Table::swaps_points},
     {"decimal_comma", &Lexicon::Table::decimal_comma},
     {"decimal_point", &Lexicon::Table::decimal_point},
     {"keeps_spaced_codes", &Lexicon::Table::keeps_spaced_codes},
     {"recases_capitals", &Lexicon::Table::recases_capitals}}};

// A file has these only if they are not "none".
constexpr std::array<std::pair<const char*, detail::Casing Lexicon::Table::*>, 2> copy_casings{
    {{"name_case", &Lexicon::Table::name_casing}, {"code_case", &Lexicon::Table::code_casing}}};

detail::Casing casing_named(const std::string& name) {
  const auto found = std::ranges::find(casing_names, name);
  if (found == casing_names.end()) throw Error("{} is not a case", detail::excerpt(name));
  return static_cast<detail::Casing>(found - casing_names.begin());
}

}  // namespace

nlohmann::json Lexicon::Table::json() const {
  std::array<std::vector<std::string_view>, 2> spellings;
  for (const auto& [key, word] : words) {
    for (const std::string& spelling : word.spellings)
      spellings[word.is_tagged ? 1 : 0].push_back(spelling);
  }
  std::string characters;
  for (const UChar32 character : alphabet) detail::append_character(characters, character);
  nlohmann::json json = {{"sentences", sentences},
                         {"abbreviations", abbreviations},
                         {"words", fmt::to_string(fmt::join(spellings[0], " "))},
                         {"tagged_words", fmt::to_string(fmt::join(spellings[1], " "))},
                         {"alphabet", characters},
                         {"line_cases", nlohmann::json::array()},
                         {"rare_case", casing_names[static_cast<int>(rare_casing)]},
                         {"tags", tags},
                         {"stand_in", stand_in}};
  for (const detail::Casing casing : line_casings)
    json["line_cases"].push_back(casing_names[static_cast<int>(casing)]);
  for (const auto& [key, flag] : lexicon_flags) json[key] = this->*flag;
  for (const auto& [key, flag] : rare_lexicon_flags) {
    if (this->*flag) json[key] = true;
  }
  for (const auto& [key, casing] : copy_casings) {
    if (this->*casing != detail::Casing::none)
      json[key] = casing_names[static_cast<int>(this->*casing)];
  }
  if (!placeholders.empty()) json["placeholders"] = placeholders;
  if (!number_prefixes.empty()) json["number_prefixes"] = number_prefixes;
  if (regroups) json["digit_groups"] = std::array{source_groups, target_groups};
  return json;
}

std::shared_ptr<const Lexicon::Table> Lexicon::Table::from_json(const nlohmann::json& json) {
  const auto table = std::make_shared<Table>();
  const auto read = [&]<class T>(const char* key, T& field) {
    try {
      json.at(key).get_to(field);
    } catch (const nlohmann::json::exception&) {
      throw Error("\"{}\" is missing or of the wrong type", key);
    }
  };
  for (const auto& [key, flag] : lexicon_flags) read(key, (*table).*flag);
  for (const auto& [key, flag] : rare_lexicon_flags) {
    if (json.contains(key)) read(key, (*table).*flag);
  }
  if (json.contains("placeholders")) read("placeholders", table->placeholders);
  if (json.contains("number_prefixes")) read("number_prefixes", table->number_prefixes);
  table->regroups = json.contains("digit_groups");
  if (std::array<std::string, 2> separators; table->regroups) {
    read("digit_groups", separators);
    table->source_groups = separators[0];
    table->target_groups = separators[1];
  }
  read("sentences", table->sentences);
  read("abbreviations", table->abbreviations);
  read("stand_in", table->stand_in);
  read("tags", table->tags);
  if (table->sentences < 0 || table->tags < 0 || table->tags > most_tags)
    throw Error("\"sentences\" or \"tags\" is out of range");

  std::string text;
  for (const bool is_tagged : {false, true}) {
    read(is_tagged ? "tagged_words" : "words", text);
    for (std::string& spelling : detail::split_at(text, " ")) {
      if (spelling.empty()) continue;
      Word& word = table->words[detail::word_key(spelling)];
      word.spellings.push_back(std::move(spelling));
      word.is_tagged = is_tagged;
    }
  }
  read("alphabet", text);
  for (Index end = 0; end < std::ssize(text);)
    table->alphabet.insert(detail::next_character(text, end));
  read("rare_case", text);
  table->rare_casing = casing_named(text);
  for (const auto& [key, casing] : copy_casings) {
    if (!json.contains(key)) continue;
    read(key, text);
    (*table).*casing = casing_named(text);
  }
  std::vector<std::string> names;
  read("line_cases", names);
  for (const std::string& name : names) table->line_casings.insert(casing_named(name));
  return table;
}

}  // namespace heed::datasets
