#include "datasets/src/formats/pair_columns.h"

#include <unicode/locid.h>
#include <unicode/unistr.h>

#include <algorithm>
#include <set>

#include "datasets/src/io/strings.h"

namespace heed::datasets::detail {
namespace {

constexpr ColumnRole source_role = {
    "source",
    "`source`",
    {"source sources src sourcetext srctext sourcesentence input inputs inputtext",
     "prompt question query instruction original word article document", "text sentence"}};
constexpr ColumnRole target_role = {
    "target",
    "`target`",
    {"target targets tgt trg targettext tgttext targetsentence output outputs outputtext",
     "translation answer response reply completion summary pronunciation phones phonemes",
     "reference label"}};
constexpr ColumnRole recording_role = {
    "recording",
    "`source`",
    {"path audio audiopath audiofile audiofilepath wav wavpath wavfile wavfilename filepath",
     "file filename recording clip", "source src input"}};
constexpr ColumnRole transcript_role = {
    "transcript",
    "`target`",
    {"transcript transcripts transcription", "text sentence words", "target tgt output label"}};

std::set<std::string> language_keys() {
  std::set<std::string> keys;
  for (const char* const* code = icu::Locale::getISOLanguages(); *code != nullptr; ++code) {
    if (std::string_view(*code).size() != 2) continue;  // Too many longer ones are words.
    keys.insert(*code);
    const icu::Locale language(*code);
    for (const char* reader : {*code, "en", "de", "es", "fr", "ja", "pt", "ru", "zh"}) {
      icu::UnicodeString name;
      std::string spelled;
      keys.insert(
          name_key(language.getDisplayLanguage(icu::Locale(reader), name).toUTF8String(spelled)));
    }
  }
  return keys;
}

}  // namespace

ColumnRequest pair_request(const PairReadOptions& options) {
  return {options.speech ? recording_role : source_role,
          options.speech ? transcript_role : target_role, options.source, options.target};
}

bool is_language(std::string_view name) {
  static const std::set<std::string> keys = language_keys();
  name = trimmed(name);
  // "Hi." and "No!" are sentences.
  return !name.empty() && name.find_first_of(".!?") == name.npos && keys.contains(name_key(name));
}

Columns choose_pair_columns(const std::vector<std::string>& names, const std::vector<Index>& in_use,
                            const ColumnRequest& request, const std::string& where) {
  // -1 where the names say nothing.
  const auto named = [&](const ColumnRole& role, const std::string& asked) -> Index {
    if (asked.empty() && candidate_columns(names, role, asked).empty()) return -1;
    return choose_column(names, role, asked, where);
  };
  Index source = named(request.text_role, request.text);
  Index target = named(request.label_role, request.label);
  // What the user asks for outranks a usual name.
  if (source == target && request.text.empty()) source = -1;
  if (source == target && request.label.empty()) target = -1;

  std::vector<Index> two = in_use;
  if (two.size() != 2) {
    std::erase_if(two,
                  [&](Index at) { return !is_language(names[at]) || name_key(names[at]) == "id"; });
  }
  bool are_by_order = false;
  if (two.size() == 2) {
    // Beside two languages, a lone "source" says where the pair was found.
    const auto is_outside = [&](Index at) { return at != two[0] && at != two[1]; };
    if (target < 0 && request.text.empty() && is_outside(source)) source = -1;
    are_by_order = source < 0 && target < 0;
    if (source == two[1] || target == two[0]) std::swap(two[0], two[1]);
    if (source < 0 && (target < 0 || target == two[1])) source = two[0];
    if (target < 0 && source == two[0]) target = two[1];
  }
  if (source < 0) source = choose_column(names, request.text_role, request.text, where);
  if (target < 0) target = choose_column(names, request.label_role, request.label, where);
  if (source == target) {
    throw ColumnError(
        "{}: {} cannot be both the {} and the {}; the columns are {}; choose with `source` and "
        "`target`",
        where, excerpt(names[source]), request.text_role.name, request.label_role.name,
        excerpts(names));
  }
  return {source, {target}, are_by_order};
}

}  // namespace heed::datasets::detail
