#include "datasets/src/examples/label_lists.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <set>

#include "datasets/src/io/strings.h"

namespace heed::datasets::detail {
namespace {

using LabelNames = std::vector<std::string>;

// Seldom inside a label, and often inside one.
constexpr std::string_view rare_separators[] = {",", ";", "|", "#", "\n", "，", "；", "、"};
constexpr std::string_view common_separators[] = {" ", "/", "+"};

bool are_numbers(const LabelNames& items) {
  return std::all_of(items.begin(), items.end(), real_number);
}

// As a key of JSON or Python is.
bool has_quoted_key(std::string_view text) {
  return text.find("\":") != text.npos || text.find("':") != text.npos;
}

// The list of Label Studio's {"choices": [...]}, or else the cell itself.
std::string_view without_choices_key(std::string_view cell) {
  constexpr std::string_view start = R"({"choices":)";
  if (!cell.starts_with(start) || !cell.ends_with("]}")) return cell;
  return trimmed(cell.substr(start.size(), cell.size() - start.size() - 1));
}

// What stands between the brackets, inside any call such as array(..., dtype=object).
std::optional<std::string_view> list_body(std::string_view cell) {
  const auto is_inside = [&](char open, char close) {
    return cell.starts_with(open) && cell.ends_with(close);
  };
  if (is_inside('[', ']') || is_inside('{', '}')) return cell.substr(1, cell.size() - 2);
  const std::size_t open = cell.find('(');
  if (open == cell.npos || !cell.ends_with(')')) return std::nullopt;
  std::string_view body = trimmed(cell.substr(open + 1, cell.size() - open - 2));
  if (cell == "character(0)") return "";
  if (open == 0) {  // Not so "(none)".
    const bool is_tuple =
        body.empty() || body.find_first_of("'\"") == 0 || body.find(',') != body.npos;
    return is_tuple ? std::optional(body) : std::nullopt;
  }
  if (!is_one_of(cell.substr(0, open),
                 "array np.array tensor set frozenset list c List WrappedArray ArraySeq"))
    return std::nullopt;
  body = trimmed(body.substr(0, body.rfind(", dtype=")));
  const bool has_brackets = body.size() > 1 && (body[0] == '[' || body[0] == '{');
  return has_brackets ? body.substr(1, body.size() - 2) : body;
}

// Takes a string literal of Python or JSON off the front.
std::string take_literal(std::string_view& list) {
  std::string json = "\"", plain;
  std::size_t at = 1;
  for (; at < list.size() && list[at] != list[0]; ++at) {
    const bool is_escape = list[at] == '\\' && at + 1 < list.size();
    const char c = list[at += is_escape ? 1 : 0];
    plain += c;
    if (is_escape && c == 'x') {
      json += "\\u00";
    } else {
      if (c == '"' || (is_escape && c != '\'')) json += '\\';
      json += c;
    }
  }
  list.remove_prefix(std::min(at + 1, list.size()));
  const auto decoded = nlohmann::json::parse(json + '"', nullptr, /*allow_exceptions=*/false);
  return decoded.is_string() ? decoded.get<std::string>() : plain;
}

// Such as 'a', "b's", 3 or np.int64(4). NumPy writes no commas.
LabelNames list_items(std::string_view list) {
  LabelNames items;
  while (!(list = trimmed(list)).empty()) {
    const bool is_call = list.starts_with("np.") && list.find('(') < list.find(',');
    if (is_call) list.remove_prefix(list.find('(') + 1);
    if (list.starts_with("u'") || list.starts_with("b'")) list.remove_prefix(1);
    if (list.starts_with('\'') || list.starts_with('"')) {
      items.push_back(take_literal(list));
    } else {
      const std::string_view item = list.substr(0, list.find(is_call ? ')' : ','));
      LabelNames words = split_at(item, " \r\n");
      std::erase(words, "");
      if (!are_numbers(words)) words = {std::string(trimmed(item))};
      items.insert(items.end(), words.begin(), words.end());
      list.remove_prefix(item.size());
    }
    if (is_call && list.starts_with(')')) list.remove_prefix(1);
    if (trimmed(list).starts_with(',')) list = trimmed(list).substr(1);
  }
  return items;
}

// The labels that a separator divides, and how many of them it divides into labels.
struct Joins {
  Joins(const LabelCounts& counts, const LabelNames& known, std::string_view separator,
        bool must_be_alone) {
    const auto is_divided = [&](const std::string& label) {
      return joined_labels(label, separator).size() > 1;
    };
    if (std::ranges::any_of(known, is_divided)) return;
    std::set<std::string> alone, first, later;
    for (const std::string& label : known) alone.insert(label_key(label));
    for (const auto& [label, count] : counts) {
      if (is_divided(label)) labels.push_back(label);
    }
    if (labels.empty()) return;
    for (const auto& [label, count] : counts) {
      const LabelNames parts = joined_labels(label, separator);
      for (std::size_t i = 0; i < parts.size(); ++i)
        (parts.size() == 1 ? alone : i == 0 ? first : later).insert(label_key(parts[i]));
    }
    // In a hierarchy such as FOOD#PRICE, each part keeps its place and never stands alone.
    const auto is_label = [&](const std::string& part) {
      const std::string key = label_key(part);
      return alone.contains(key) || (!must_be_alone && first.contains(key) && later.contains(key));
    };
    for (const std::string& label : labels) {
      if (std::ranges::all_of(joined_labels(label, separator), is_label)) lists.push_back(label);
    }
  }

  bool are_mostly_lists() const { return !lists.empty() && 2 * lists.size() >= labels.size(); }

  LabelNames labels, lists;
};

// Such as the half stars 3,5 and 4,0, or any such number between semicolons.
bool have_decimal_commas(const LabelNames& labels, const ReadReport& source) {
  return std::ranges::all_of(labels, [&](const std::string& label) {
    const LabelNames parts = split_at(label, ",");
    return parts.size() == 2 && real_number(parts[0]) && whole_number(parts[1]) &&
           (source.format.starts_with("semicolon") || is_one_of(parts[1], "0 00 5 50 25 75"));
  });
}

}  // namespace

bool holds_objects(std::string_view cell) {
  cell = without_choices_key(trimmed(cell));
  return (cell.starts_with('{') || cell.starts_with('[')) && has_quoted_key(cell);
}

std::optional<LabelNames> bracketed_items(std::string_view cell) {
  const std::optional<std::string_view> body = list_body(without_choices_key(trimmed(cell)));
  return body ? std::optional(list_items(*body)) : std::nullopt;
}

std::optional<LabelNames> written_list(std::string_view cell) {
  cell = trimmed(cell);
  std::optional<LabelNames> items = bracketed_items(cell);
  if (!items || items->empty() || cell.find_first_of("'\"") != cell.npos) return items;
  // Without quotes, two numbers may be a range, as in [0, 10]. All the labels decide that.
  return are_numbers(*items) && (items->size() != 2 || cell.find(',') == cell.npos) ? items
                                                                                    : std::nullopt;
}

LabelNames labels_in_cell(std::string_view cell) {
  std::optional<LabelNames> items = bracketed_items(cell);
  return items ? std::move(*items) : split_at(trimmed(cell), ",;|");
}

LabelNames joined_labels(std::string_view label, std::string_view separator) {
  LabelNames parts;
  for (std::size_t begin = 0, end = 0; begin < label.size(); begin = end + separator.size()) {
    end = std::min(label.find(separator, begin), label.size());
    const std::string_view part = trimmed(label.substr(begin, end - begin));
    if (!part.empty()) parts.emplace_back(part);
  }
  return parts.size() > 1 ? parts : LabelNames{std::string(label)};
}

std::string_view further_separator(const LabelCounts& counts, const LabelNames& known,
                                   bool has_lists) {
  std::string_view best, unproven;
  std::size_t most = 0;
  const auto weigh = [&](std::string_view separator) {
    const Joins joins(counts, known, separator, /*must_be_alone=*/false);
    if (joins.are_mostly_lists() && joins.lists.size() > most) {
      most = joins.lists.size();
      best = separator;
    }
    return joins.labels;
  };
  // The first three have had their turn, and what they left was in quotes.
  for (const std::string_view separator : std::span(rare_separators).subspan(3)) {
    // Not so "C# basics".
    const auto is_spaced = [](const std::string& label) { return label.find("# ") != label.npos; };
    if (!std::ranges::all_of(weigh(separator), is_spaced) && unproven.empty()) unproven = separator;
  }
  for (const std::string_view separator : {" / ", " + "}) weigh(separator);
  if (has_lists) return best;
  for (const std::string_view separator : common_separators) weigh(separator);
  return best.empty() ? unproven : best;
}

void refuse_joined_labels(const LabelCounts& counts, const LabelNames& known,
                          const ReadReport& source) {
  const auto refuse = [&](const std::string& example) {
    throw Error(
        "{}: the column {} holds lists of labels, such as {}; to let a text have several labels, "
        "give `multi_label`; or to take each list for one class, `exact_labels`",
        source.name, excerpt(source.label_column), excerpt(example));
  };
  // Brackets hide nothing: [0, 4] counts as 0,4.
  LabelCounts plain;
  std::map<std::string, std::string> written;
  for (const auto& [label, count] : counts) {
    const std::optional<LabelNames> items = bracketed_items(label);
    const bool is_list = items && std::ranges::count(known, label) == 0;
    const std::string bare = is_list ? fmt::format("{}", fmt::join(*items, "|")) : label;
    plain[bare] += count;
    written[bare] = label;
  }
  if (std::ranges::any_of(known,
                          [](const auto& label) { return bracketed_items(label).has_value(); }))
    return;
  for (const std::string_view separator : rare_separators) {
    // Ranges such as [0, 10] and [10, 20] share their ends, which never stand alone.
    if (Joins(plain, known, separator, /*must_be_alone=*/true).lists.empty() && plain != counts)
      continue;
    const Joins joins(plain, known, separator, /*must_be_alone=*/false);
    if (joins.are_mostly_lists() && !have_decimal_commas(joins.labels, source))
      refuse(written[joins.lists[0]]);
  }
  for (const std::string_view separator : common_separators) {
    const Joins joins(plain, known, separator, /*must_be_alone=*/true);
    if (joins.lists.size() >= 3 && 5 * joins.lists.size() >= 4 * joins.labels.size())
      refuse(written[joins.lists[0]]);
  }
}

}  // namespace heed::datasets::detail
