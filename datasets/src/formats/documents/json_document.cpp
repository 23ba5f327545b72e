// One JSON value that holds all the records. Once the parser has accepted the text, the records are
// slices of it: a tree would take many times the memory, and lose how numbers were written.
#include <heed/core/detail/files.h>

#include <algorithm>
#include <memory>
#include <nlohmann/json.hpp>
#include <set>

#include "datasets/src/formats/documents/documents.h"
#include "datasets/src/io/file_names.h"
#include "datasets/src/io/limits.h"
#include "datasets/src/io/strings.h"

namespace heed::datasets::detail {
namespace {

// Both are JSON as it was written. In an array the key is empty.
struct JsonItem {
  std::string_view key, value;

  std::string name() const { return nlohmann::json::parse(key); }
  bool is_array() const { return value.starts_with('['); }
  bool is_object() const { return value.starts_with('{'); }
  bool holds_rows() const { return value.starts_with("[{") || value.starts_with("[["); }
};
using JsonItems = std::vector<JsonItem>;
using JsonLines = std::vector<std::string>;

// Just past the string whose opening quote is at `at`.
std::size_t end_of_string(std::string_view text, std::size_t at) {
  for (++at; at < text.size() && text[at] != '"'; ++at) at += text[at] == '\\' ? 1 : 0;
  return std::min(at + 1, text.size());
}

// Without the space between tokens.
std::string minified_json(std::string_view text) {
  std::string json;
  json.reserve(text.size());
  for (std::size_t at = 0, end = 0; at < text.size(); at = end) {
    end = text[at] == '"' ? end_of_string(text, at) : at + 1;
    if (static_cast<unsigned char>(text[at]) > ' ') json += text.substr(at, end - at);
  }
  return json;
}

// Of a sound array or object without space between its tokens.
JsonItems items_of(std::string_view container) {
  JsonItems items;
  std::string_view key;
  Index depth = 0;
  for (std::size_t at = 1, begin = 1; at < container.size(); ++at) {
    const char c = container[at];
    if (c == '"') {
      at = end_of_string(container, at) - 1;
    } else if (c == '[' || c == '{') {
      ++depth;
    } else if (depth > 0) {
      depth -= c == ']' || c == '}' ? 1 : 0;
    } else if (c == ':' || c == ',' || at + 1 == container.size()) {
      const std::string_view token = container.substr(begin, at - begin);
      begin = at + 1;
      if (c == ':') key = token;
      if (c != ':' && !token.empty()) items.push_back({key, token});
    }
  }
  return items;
}

[[noreturn]] void throw_not_json(const std::string& text, const std::string& name) {
  using Json = nlohmann::json;
  std::size_t byte = 0;
  std::string cause;
  try {
    const Json nothing = Json::parse(text, [](int, Json::parse_event_t, Json&) { return false; });
  } catch (const Json::exception& error) {
    if (const auto* syntax = dynamic_cast<const Json::parse_error*>(&error)) byte = syntax->byte;
    cause = json_fault(error);
  }
  const std::string_view before = std::string_view(text).substr(0, byte == 0 ? 0 : byte - 1);
  throw Error("{}, line {}: not JSON ({})", name, std::ranges::count(before, '\n') + 1, cause);
}

std::string object_of(const std::vector<std::string>& keys, const JsonItems& values) {
  std::string object = "{";
  for (std::size_t i = 0; i < values.size(); ++i) {
    object +=
        fmt::format("{}{}:{}", i == 0 ? "" : ",",
                    i < keys.size() ? keys[i] : fmt::format("\"{}\"", i + 1), values[i].value);
  }
  return object + "}";
}

std::vector<std::string> keys_from(const JsonItems& header) {
  std::vector<std::string> keys;
  for (const JsonItem& cell : header)
    keys.push_back(cell.value.starts_with('"') ? std::string(cell.value) : json_string(cell.value));
  return keys;
}

std::string key_for(const ColumnRole& role) {
  return json_string(role.usual[0].substr(0, role.usual[0].find(' ')));
}

bool is_row_number(const JsonItem& item) {
  return whole_number(item.key.substr(1, item.key.size() - 2)).has_value();
}

class JsonShapes {
 public:
  JsonShapes(const std::string& name, const ColumnRequest& request)
      : name_(name), request_(request) {}

  // None if `whole` is an object that is itself one record.
  Document parts_of(std::string_view whole) const {
    if (std::optional<JsonLines> records = records_in(whole))
      return {part("", std::move(*records))};
    const JsonItems members = items_of(whole);
    Document parts;
    if (std::ranges::any_of(members, [&](const JsonItem& item) { return is_own_text(item); }))
      return parts;
    for (const JsonItem& member : members) {
      if (!member.holds_rows() && !is_split(member)) continue;
      if (std::optional<JsonLines> records = records_in(member.value); records && !records->empty())
        parts.push_back(part(member.name(), std::move(*records)));
    }
    return parts;
  }

  static DocumentPart part(std::string name, JsonLines records) {
    auto next = [all = std::make_shared<JsonLines>(std::move(records)),
                 at = std::size_t{0}](std::string& line) mutable {
      if (at == all->size()) return false;
      line = std::move((*all)[at++]);
      return true;
    };
    return {std::move(name), {.format = "JSON", .unit = "record", .next = std::move(next)}};
  }

 private:
  static bool is_split(const JsonItem& member) {
    return (member.is_array() || member.is_object()) &&
           split_named_in(member.name()) != Split::none;
  }

  // A whole data set may have a title or a description too.
  bool is_own_text(const JsonItem& member) const {
    return member.value.starts_with('"') &&
           !is_one_of(name_key(member.name()), "title description summary source") &&
           asks_for_any({member.name()}, request_.text_role, request_.text);
  }

  // Nothing unless `value` is one table.
  std::optional<JsonLines> records_in(std::string_view value) const {
    const JsonItems items = items_of(value);
    if (value.starts_with('[')) return from_rows(items);
    if (items.empty() || std::ranges::all_of(items, is_split)) return std::nullopt;
    const auto member = [&](std::string_view key) {
      return std::ranges::find(items, key, &JsonItem::key);
    };
    // pandas calls these three orients "split", "columns" and "index".
    if (const auto header = member("\"columns\""), rows = member("\"data\"");
        header != items.end() && header->is_array() && rows != items.end() &&
        rows->value.starts_with("[["))
      return from_lists(items_of(rows->value), keys_from(items_of(header->value)));
    if (items.size() > 1 && std::ranges::all_of(items, &JsonItem::is_object) &&
        std::ranges::none_of(items, is_split)) {
      const JsonItems first = items_of(items[0].value);
      const bool are_columns =
          !is_row_number(items[0]) && !first.empty() && is_row_number(first[0]);
      return are_columns ? from_columns(items) : from_rows(items);
    }
    const auto is_text_column = [&](const JsonItem& item) {
      return !item.holds_rows() && (is_language_code(item.name()) ||
                                    asks_for_any({item.name()}, request_.text_role, request_.text));
    };
    const auto is_column = [](const JsonItem& item) { return item.is_array() || item.is_object(); };
    if (std::ranges::all_of(items, is_column) && std::ranges::any_of(items, is_text_column))
      return from_columns(items);
    return std::nullopt;
  }

  JsonLines from_rows(JsonItems rows) const {
    if (!rows.empty() && rows[0].is_array()) {
      std::vector<std::string> keys = keys_for_lists(rows);
      return from_lists(rows, keys);
    }
    JsonLines records;
    for (const JsonItem& row : rows) {
      records.push_back(rows[0].value.starts_with('"')
                            ? object_of({key_for(request_.text_role)}, {row})
                            : std::string(row.value == "null" ? "" : row.value));
    }
    return records;
  }

  // From a header, which it removes; or else by the roles, for lists of two; or else none.
  std::vector<std::string> keys_for_lists(JsonItems& rows) const {
    const JsonItems first = items_of(rows[0].value);
    std::vector<std::string> keys = keys_from(first), names;
    for (const std::string& key : keys) names.push_back(nlohmann::json::parse(key));
    if (named_roles(names, request_) >= std::min<Index>(2, std::ssize(names)) ||
        std::ranges::count_if(names, is_language_code) >= 2) {
      rows.erase(rows.begin());
      return keys;
    }
    if (first.size() > 2) return {};
    if (request_.pair) return {json_string("text"), json_string("text_pair")};
    keys = {key_for(request_.text_role), key_for(request_.label_role)};
    if (keys[1] != "\"label\"") return keys;
    // Labels recur, and texts seldom do.
    std::array<std::set<std::string_view>, 2> distinct;
    std::array<std::size_t, 2> bytes{};
    for (const JsonItem& row : rows) {
      const JsonItems cells = row.is_array() ? items_of(row.value) : JsonItems();
      for (std::size_t i = 0; i < 2 && cells.size() == 2; ++i) {
        distinct[i].insert(cells[i].value);
        bytes[i] += cells[i].value.size();
      }
    }
    if (distinct[0].size() < distinct[1].size() && bytes[0] < bytes[1]) keys[0].swap(keys[1]);
    return keys;
  }

  JsonLines from_lists(const JsonItems& rows, const std::vector<std::string>& keys) const {
    JsonLines records;
    Index bytes = 0;
    for (const JsonItem& row : rows) {
      if (!row.is_array())
        throw Error("{}: {} is not a list, unlike the first row", name_, excerpt(row.value));
      add(records, object_of(keys, items_of(row.value)), bytes);
    }
    return records;
  }

  JsonLines from_columns(const JsonItems& members) const {
    std::vector<std::string> keys;
    std::vector<JsonItems> columns;
    for (const JsonItem& member : members) {
      keys.emplace_back(member.key);
      columns.push_back(items_of(member.value));
      if (std::ranges::equal(columns.back(), columns[0], {}, &JsonItem::key, &JsonItem::key))
        continue;
      throw Error("{}: the columns {} and {} do not have the same rows; they have {} and {}", name_,
                  excerpt(members[0].name()), excerpt(member.name()), columns[0].size(),
                  columns.back().size());
    }
    JsonLines records;
    JsonItems cells(columns.size());
    Index bytes = 0;
    for (std::size_t row = 0; row < columns[0].size(); ++row) {
      for (std::size_t i = 0; i < cells.size(); ++i) cells[i] = columns[i][row];
      add(records, object_of(keys, cells), bytes);
    }
    return records;
  }

  // Each record repeats the names, so long ones would fill the memory.
  void add(JsonLines& records, std::string record, Index& bytes) const {
    if ((bytes += std::ssize(record)) > max_json_document_bytes)
      throw Error("{}: the records are over the limit of {} MB; write them as JSON Lines", name_,
                  max_json_document_bytes >> 20);
    records.push_back(std::move(record));
  }

  const std::string& name_;
  const ColumnRequest& request_;
};

}  // namespace

std::string json_string(std::string_view text) {
  std::string quoted = "\"";
  for (const char c : text) {
    if (c == '"' || c == '\\') quoted += '\\';
    if (static_cast<unsigned char>(c) >= ' ') {
      quoted += c;
    } else {
      quoted += c == '\n' ? "\\n" : fmt::format("\\u{:04x}", static_cast<int>(c));
    }
  }
  return quoted + '"';
}

std::string without_nans(std::string_view json) {
  if (json.find("NaN") == json.npos) return std::string(json);
  std::string sound;
  for (std::size_t at = 0, end = 0; at < json.size(); at = end) {
    const bool is_nan = json.substr(at).starts_with("NaN");
    end = json[at] == '"' ? end_of_string(json, at) : at + (is_nan ? 3 : 1);
    sound += is_nan ? "null" : json.substr(at, end - at);
  }
  return sound;
}

std::string json_fault(const std::exception& error) {
  std::string_view cause = heed::detail::without_error_code(error.what());
  cause = cause.substr(0, cause.find("; last read"));
  if (const auto dash = cause.find(" - "); dash != cause.npos) cause.remove_prefix(dash + 3);
  return printable(cause.substr(0, 200));
}

Document read_json_document(std::string_view text, const std::string& name,
                            const ColumnRequest& request) {
  std::string json = without_nans(text);
  if (!nlohmann::json::accept(json)) throw_not_json(json, name);
  json = minified_json(json);
  Document parts = JsonShapes(name, request).parts_of(json);
  if (parts.empty()) parts.push_back(JsonShapes::part("", {json}));
  return parts;
}

bool is_json_document(std::string_view line, const ColumnRequest& request) {
  const std::string json = without_nans(line);
  if (!nlohmann::json::accept(json)) return false;
  try {
    return !JsonShapes("", request).parts_of(minified_json(json)).empty();
  } catch (const Error&) {
    return true;  // A faulty one. Reading it gives the cause.
  }
}

}  // namespace heed::datasets::detail
