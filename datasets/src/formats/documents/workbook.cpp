// Excel's .xlsx (SpreadsheetML). Each sheet becomes the CSV that a spreadsheet would export, but
// with numbers unrounded and dates in ISO 8601.
#include <heed/core/error.h>

#include "datasets/src/formats/documents/documents.h"

#ifdef HEED_HAS_WORKBOOKS
#include <unicode/unistr.h>

#include <charconv>
#include <chrono>
#include <cmath>
#include <map>
#include <set>

#include "datasets/src/formats/documents/xml_package.h"
#endif

namespace heed::datasets::detail {

#ifdef HEED_HAS_WORKBOOKS
namespace {

enum class NumberStyle { plain, date, time };

NumberStyle built_in_style(Index id) {
  if ((id >= 18 && id <= 21) || id == 32 || id == 33 || (id >= 45 && id <= 47))
    return NumberStyle::time;
  const bool is_date = (id >= 14 && id <= 22) || (id >= 27 && id <= 36) || (id >= 50 && id <= 58);
  return is_date ? NumberStyle::date : NumberStyle::plain;
}

// By the letters of a code such as `d "of" mmmm` or `[Red]0.0`, outside its literal parts.
NumberStyle style_of_code(std::string_view code) {
  std::string letters;
  for (std::size_t at = 0; at < code.size(); ++at) {
    const char c = code[at];
    if (c == '"' || c == '[') {
      const std::size_t end = std::min(code.find(c == '"' ? c : ']', at + 1), code.size());
      if (c == '[' && is_one_of(name_key(code.substr(at, end - at)), "h hh m mm s ss"))
        letters += 'h';
      at = end;
    } else if (c == '\\' || c == '_' || c == '*') {
      ++at;
    } else {
      letters += static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
    }
  }
  if (letters.find_first_of("#?") != letters.npos) return NumberStyle::plain;
  if (letters.find_first_of("yd") != letters.npos) return NumberStyle::date;
  if (letters.find_first_of("hs") != letters.npos) return NumberStyle::time;
  return letters.find('m') != letters.npos ? NumberStyle::date : NumberStyle::plain;
}

std::string number_text(double value, NumberStyle style, bool counts_from_1904) {
  using namespace std::chrono;
  constexpr Index day_seconds = 86'400;
  if (style == NumberStyle::plain) return fmt::format("{}", value);
  const auto clock = [](Index all) {
    return fmt::format("{:02}:{:02}:{:02}", all / 3600, all / 60 % 60, all % 60);
  };
  const Index all = std::llround(value * day_seconds), day = all / day_seconds;
  if (style == NumberStyle::time) return clock(all);
  // Excel counts a 29 February 1900, which never was.
  const sys_days zero =
      counts_from_1904 ? year(1904) / 1 / 1 : year(1899) / 12 / (day < 60 ? 31 : 30);
  const year_month_day date(zero + days(day));
  return fmt::format("{:04}-{:02}-{:02}{}", static_cast<int>(date.year()),
                     static_cast<unsigned>(date.month()), static_cast<unsigned>(date.day()),
                     all % day_seconds == 0 ? "" : " " + clock(all % day_seconds));
}

// A character that XML cannot hold is written as in _x000D_, by its UTF-16 units.
std::string without_cell_escapes(const std::string& text) {
  if (text.find("_x") == text.npos) return text;
  icu::UnicodeString units;
  std::size_t done = 0;
  for (auto at = text.find("_x"); at != text.npos && at + 7 <= text.size();
       at = text.find("_x", std::max(done, at + 1))) {
    std::uint16_t unit = 0;
    const char* digits = &text[at + 2];
    if (text[at + 6] != '_' || std::from_chars(digits, digits + 4, unit, 16).ptr != digits + 4)
      continue;
    units.append(icu::UnicodeString::fromUTF8(text.substr(done, at - done)));
    units.append(static_cast<char16_t>(unit));
    done = at + 7;
  }
  std::string plain;
  return units.append(icu::UnicodeString::fromUTF8(text.substr(done))).toUTF8String(plain);
}

// Joins the runs of a string, but not the readings that stand above Japanese.
struct RichText {
  void start(std::string_view tag) { is_reading = is_reading || tag == "rPh"; }
  void end(std::string_view tag, const std::string& run) {
    if (tag == "rPh") is_reading = false;
    if (tag == "t" && !is_reading) text += without_cell_escapes(run);
  }

  std::string text;
  bool is_reading = false;
};

// Both count from 1.
struct SheetCell {
  Index row, column;
  std::string text;
  CellValue value;
};

// All rows get the width of the widest, and one without cells is a blank line.
ConvertedLines sheet_lines(std::vector<SheetCell> cells, Index width) {
  const auto all = std::make_shared<std::vector<SheetCell>>(std::move(cells));
  auto next = [all, width, at = std::size_t{0}, row = Index{0}](std::string& line) mutable {
    if (at == all->size()) return false;
    if ((*all)[at].row != ++row) return true;
    Index column = 1;
    for (; at < all->size() && (*all)[at].row == row; ++at) {
      SheetCell& cell = (*all)[at];
      const std::string text = std::exchange(cell.text, {});
      line.append(cell.column - std::exchange(column, cell.column), ',');
      const bool is_plain = text.find_first_of("\",\r\n") == text.npos;
      line += is_plain ? text : in_double_quotes(text);
    }
    line.append(width - column, ',');
    return true;
  };
  const auto values = [all](Index row) {
    std::vector<CellValue> found;
    for (auto cell = std::ranges::lower_bound(*all, row, {}, &SheetCell::row);
         cell != all->end() && cell->row == row; ++cell) {
      found.resize(cell->column);
      found.back() = cell->value;
    }
    return found;
  };
  return {.format = "Excel sheet",
          .unit = "row",
          .is_table = true,
          .next = std::move(next),
          .values = values};
}

class Workbook {
 public:
  Workbook(std::string_view bytes, const std::string& name, Index max_bytes)
      : name_(name), package_(bytes, name, max_bytes) {}

  Document read() {
    const std::string book = target_of(links_of(""), "/officeDocument");
    if (!book.ends_with(".xml") || !book.starts_with("xl/"))
      throw Error("{}: cannot read this kind of Office file; save its table as .xlsx or CSV",
                  name_);
    const Links links = links_of(book);
    read_strings(target_of(links, "/sharedStrings"));
    read_styles(target_of(links, "/styles"));

    std::vector<std::pair<DocumentPart, std::string>> sheets;
    require(book, {[&](std::string_view tag, XmlAttributes has) {
              if (tag == "workbookPr" && is_one_of(has["date1904"], "1 true")) is_1904_ = true;
              if (tag == "calcPr") is_uncomputed_ = is_one_of(has["fullCalcOnLoad"], "1 true");
              if (tag != "sheet") return;
              const auto link = links.find(std::string(has["id"]));
              if (link == links.end()) package_.fail("a sheet has no file");
              if (!link->second.type.ends_with("/worksheet")) return;  // Such as a chart.
              const bool is_hidden = is_one_of(has["state"], "hidden veryHidden");
              sheets.emplace_back(DocumentPart{std::string(has["name"]), {}, is_hidden},
                                  link->second.target);
            }});
    Document parts;
    for (auto& [part, member] : sheets) {
      std::vector<SheetCell> cells = read_cells(member);
      if (cells.empty()) continue;
      const Index width = std::ranges::max_element(cells, {}, &SheetCell::column)->column;
      package_.count(width * std::min(cells.back().row, std::ssize(cells)));
      part.lines = sheet_lines(std::move(cells), width);
      parts.push_back(std::move(part));
    }
    return parts;
  }

 private:
  struct Link {
    std::string type, target;
  };
  using Links = std::map<std::string, Link>;

  void require(const std::string& member, const XmlHandler& handler) {
    if (!package_.parse(member, handler)) package_.fail("it lacks " + member);
  }

  // From `member` to others, by their ids. The empty name is the package itself.
  Links links_of(const std::filesystem::path& member) {
    Links links;
    const std::filesystem::path folder = member.parent_path();
    require(folder / "_rels" / (member.filename().string() + ".rels"),
            {[&](std::string_view tag, XmlAttributes has) {
              if (tag != "Relationship") return;
              links[std::string(has["Id"])] = {
                  std::string(has["Type"]),
                  (folder / has["Target"]).lexically_normal().relative_path()};
            }});
    return links;
  }

  static std::string target_of(const Links& links, std::string_view type) {
    for (const auto& [id, link] : links) {
      if (link.type.ends_with(type)) return link.target;
    }
    return "";
  }

  // A cell that needs a missing string is the error.
  void read_strings(const std::string& member) {
    RichText rich;
    package_.parse(member, {[&](std::string_view tag, XmlAttributes) { rich.start(tag); },
                            [&](std::string_view tag, const std::string& text) {
                              rich.end(tag, text);
                              if (tag != "si") return;
                              package_.count(sizeof(std::string));
                              strings_.push_back(std::exchange(rich.text, {}));
                            }});
  }

  void read_styles(const std::string& member) {
    std::map<Index, NumberStyle> own;
    std::string list;  // Other lists have the same elements.
    package_.parse(member, {[&](std::string_view tag, XmlAttributes has) {
                     if (is_one_of(tag, "numFmts cellStyleXfs cellXfs dxfs")) list = tag;
                     const Index id = whole_number(has["numFmtId"]).value_or(0);
                     if (tag == "numFmt" && list == "numFmts")
                       own[id] = style_of_code(has["formatCode"]);
                     if (tag == "xf" && list == "cellXfs")
                       styles_.push_back(own.contains(id) ? own[id] : built_in_style(id));
                   }});
  }

  // The column of a reference such as "AB7".
  static Index column_in(std::string_view reference) {
    Index column = 0;
    for (const char c : reference.substr(0, 4)) {
      if (c >= 'A' && c <= 'Z') column = 26 * column + (c - 'A' + 1);
    }
    return column;
  }

  struct RawCell {
    std::string type = {};
    Index style = 0;
    std::string value = {}, formula = {};
  };

  NumberStyle style_of(const RawCell& cell, double number) const {
    constexpr double last_day = 2'958'465;  // 9999-12-31.
    return cell.style < std::ssize(styles_) && number >= 0 && number <= last_day
               ? styles_[cell.style]
               : NumberStyle::plain;
  }

  CellValue value_of(const RawCell& cell) const {
    using Type = CellValue::Type;
    constexpr double days_before_1904 = 1462;
    if (cell.type == "b" && !cell.value.empty()) return {Type::boolean};
    const std::optional<double> held = real_number(cell.value);
    if (!held || !(cell.type.empty() || cell.type == "n")) return {Type::text};
    const NumberStyle style = style_of(cell, *held);
    if (style == NumberStyle::plain) return {Type::number};
    if (style == NumberStyle::time) return {Type::time, *held};
    return {Type::date, *held + (is_1904_ ? days_before_1904 : 0)};
  }

  std::string text_of(const RawCell& cell) const {
    if (cell.value.empty())
      return cell.formula.empty() || cell.type == "str" ? "" : "=" + cell.formula;
    if (cell.type == "s") {
      const Index at = whole_number(trimmed(cell.value)).value_or(std::ssize(strings_));
      if (at >= std::ssize(strings_)) package_.fail("a cell's string is missing");
      return strings_[at];
    }
    if (cell.type == "b") return is_one_of(cell.value, "1 true") ? "TRUE" : "FALSE";
    if (cell.type == "d") {
      std::string date = cell.value;
      std::ranges::replace(date, 'T', ' ');
      return date.substr(0, date.find(" 00:00:00"));
    }
    const std::optional<double> number = real_number(cell.value);
    if (!number || !(cell.type.empty() || cell.type == "n"))
      return without_cell_escapes(cell.value);
    const NumberStyle style = style_of(cell, *number);
    if (style == NumberStyle::plain &&
        cell.value.find_first_not_of("0123456789") == std::string::npos)
      return cell.value;  // A double would round a long id.
    return number_text(*number, style, is_1904_);
  }

  // Those that are not empty, row by row.
  std::vector<SheetCell> read_cells(const std::string& member) {
    std::vector<SheetCell> cells;
    std::vector<std::pair<std::size_t, std::string>> zeros;  // Places in `cells`, and formulas.
    std::set<Index> computed_columns;
    Index row = 0, column = 0;
    RawCell raw;
    RichText rich;
    const auto on_start = [&](std::string_view tag, XmlAttributes has) {
      rich.start(tag);
      if (tag == "row") {
        row = whole_number(has["r"]).value_or(row + 1);
        column = 0;
        if (row > max_sheet_rows) package_.fail("a row is outside the sheet");
      } else if (tag == "c") {
        column = has["r"].empty() ? column + 1 : column_in(has["r"]);
        raw = {std::string(has["t"]), whole_number(has["s"]).value_or(0)};
        rich.text.clear();
      }
    };
    const auto on_end = [&](std::string_view tag, const std::string& text) {
      rich.end(tag, text);
      if (tag == "v") raw.value = text;
      if (tag == "f") raw.formula = text;
      if (tag != "c") return;
      std::string value = rich.text.empty() ? text_of(raw) : std::exchange(rich.text, {});
      if (value.empty()) return;
      if (row < 1 || column < 1 || column > max_sheet_columns)
        package_.fail("a cell is outside the sheet");
      package_.count(std::ssize(value) + Index{sizeof(SheetCell)});
      if (is_uncomputed_ && !raw.formula.empty() && raw.value == "0") {
        package_.count(std::ssize(raw.formula));
        zeros.emplace_back(cells.size(), raw.formula);
      } else if (!raw.formula.empty() && !raw.value.empty()) {
        computed_columns.insert(column);
      }
      cells.push_back({row, column, std::move(value), value_of(raw)});
    };
    require(member, {on_start, on_end});
    // Libraries save 0 for a formula that they were given no value for, and take any text that
    // starts with = for a formula. Beside other values, though, a 0 is real.
    for (const auto& [at, formula] : zeros) {
      if (computed_columns.contains(cells[at].column)) continue;
      cells[at].text = "=" + formula;
      cells[at].value = {};
    }
    const auto place = [](const SheetCell& cell) { return std::pair(cell.row, cell.column); };
    if (!std::ranges::is_sorted(cells, {}, place)) std::ranges::sort(cells, {}, place);
    if (std::ranges::adjacent_find(cells, {}, place) != cells.end())
      package_.fail("a cell occurs twice");
    return cells;
  }

  const std::string& name_;
  XmlPackage package_;
  std::vector<std::string> strings_;
  std::vector<NumberStyle> styles_;
  bool is_1904_ = false;
  bool is_uncomputed_ = false;  // Then 0 may stand in for the value of any formula.
};

}  // namespace

Document read_workbook(std::string_view bytes, const std::string& name, Index max_bytes) {
  return Workbook(bytes, name, max_bytes).read();
}

#else

Document read_workbook(std::string_view /*bytes*/, const std::string& name, Index /*max_bytes*/) {
  throw Error(
      "{}: this heed was built without Excel workbooks; export the sheet as CSV (UTF-8), or "
      "install libexpat1-dev and build heed with -DHEED_WITH_WORKBOOKS=ON",
      name);
}

#endif

}  // namespace heed::datasets::detail
