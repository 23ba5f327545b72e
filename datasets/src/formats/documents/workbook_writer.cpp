// The least .xlsx that holds one sheet.
#include <heed/core/error.h>

#include <cmath>
#include <nlohmann/json.hpp>

#include "datasets/src/formats/documents/documents.h"
#include "datasets/src/io/compression.h"
#include "datasets/src/io/limits.h"
#include "datasets/src/io/strings.h"

namespace heed::datasets::detail {
namespace {

constexpr std::string_view xml_start = R"(<?xml version="1.0" encoding="UTF-8" standalone="yes"?>)";
constexpr std::string_view office_schemas = "http://schemas.openxmlformats.org";

std::string cell_xml_text(std::string_view text) {
  std::string xml;
  for (Index end = 0; end < std::ssize(text);) {
    const Index begin = end;
    const UChar32 c = next_character(text, end);
    const bool starts_escape = text.substr(begin).starts_with("_x") &&
                               begin + 6 < std::ssize(text) && text[begin + 6] == '_';
    if (c == '&' || c == '<' || c == '>' || c == '\r') {
      xml += fmt::format("&#{};", c);
    } else if ((c < ' ' && c != '\n' && c != '\t') || c == 0xfffe || c == 0xffff || starts_escape) {
      xml += fmt::format("_x{:04X}_", c);
    } else {
      xml += text.substr(begin, end - begin);
    }
  }
  return xml;
}

// Not so 007, 1.50 or an id that is longer than a spreadsheet's 15 digits.
bool survives_as_number(const std::string& text) {
  const std::optional<double> number = real_number(text);
  return number && std::abs(*number) < 1e15 && fmt::format("{}", *number) == text;
}

struct OutputCell {
  std::string text;
  CellValue value = {};
};

OutputCell output_cell(const nlohmann::ordered_json& json) {
  if (json.is_null()) return {};
  if (json.is_array())
    return {json[0].get<std::string>(), {json[1].get<CellValue::Type>(), json[2].get<double>()}};
  OutputCell cell{json.is_string() ? json.get<std::string>() : json.dump()};
  if (json.is_number_float() || survives_as_number(cell.text))
    cell.value.type = CellValue::Type::number;
  return cell;
}

// A cell's `s` is a position in cellXfs: 1 is a date, 2 one with its time, 3 a time, 4 a duration.
constexpr std::string_view sheet_styles =
    R"(<numFmts count="3"><numFmt numFmtId="164" formatCode="yyyy-mm-dd"/>)"
    R"(<numFmt numFmtId="165" formatCode="yyyy-mm-dd hh:mm:ss"/>)"
    R"(<numFmt numFmtId="166" formatCode="[hh]:mm:ss"/></numFmts>)"
    R"(<fonts count="1"><font><sz val="11"/><name val="Calibri"/></font></fonts>)"
    R"(<fills count="2"><fill><patternFill patternType="none"/></fill>)"
    R"(<fill><patternFill patternType="gray125"/></fill></fills>)"
    R"(<borders count="1"><border/></borders><cellStyleXfs count="1"><xf/></cellStyleXfs>)"
    R"(<cellXfs count="5"><xf xfId="0"/><xf numFmtId="164" xfId="0" applyNumberFormat="1"/>)"
    R"(<xf numFmtId="165" xfId="0" applyNumberFormat="1"/>)"
    R"(<xf numFmtId="21" xfId="0" applyNumberFormat="1"/>)"
    R"(<xf numFmtId="166" xfId="0" applyNumberFormat="1"/></cellXfs>)"
    R"(<cellStyles count="1"><cellStyle name="Normal" xfId="0" builtinId="0"/></cellStyles>)";

std::string cell_xml(const OutputCell& cell, Index row, Index column) {
  if (cell.text.empty()) return "";
  std::string place = std::to_string(row);
  for (; column > 0; column = (column - 1) / 26)
    place.insert(0, 1, static_cast<char>('A' + (column - 1) % 26));
  const auto holding = [&](std::string_view attribute, const auto& value) {
    return fmt::format(R"(<c r="{}"{}><v>{}</v></c>)", place, attribute, value);
  };
  const double days = cell.value.days;
  switch (cell.value.type) {
    case CellValue::Type::text: break;
    case CellValue::Type::number: return holding("", cell_xml_text(cell.text));
    case CellValue::Type::boolean: return holding(R"( t="b")", cell.text == "TRUE" ? 1 : 0);
    case CellValue::Type::date:
      return holding(days == std::floor(days) ? R"( s="1")" : R"( s="2")", days);
    case CellValue::Type::time: return holding(days < 1 ? R"( s="3")" : R"( s="4")", days);
  }
  return fmt::format(R"(<c r="{}" t="inlineStr"><is><t xml:space="preserve">{}</t></is></c>)",
                     place, cell_xml_text(cell.text));
}

void write_workbook_frame(PackedFile& zip) {
  const auto add = [&](const std::string& member, const std::string& xml) {
    zip.start_member(member);
    zip.write(fmt::format("{}{}", xml_start, xml));
  };
  // Each is a type and a target.
  const auto links = [](const std::vector<std::pair<const char*, const char*>>& all) {
    std::string xml =
        fmt::format(R"(<Relationships xmlns="{}/package/2006/relationships">)", office_schemas);
    for (std::size_t i = 0; i < all.size(); ++i) {
      xml += fmt::format(
          R"(<Relationship Id="rId{}" Type="{}/officeDocument/2006/relationships/{}" Target="{}"/>)",
          i + 1, office_schemas, all[i].first, all[i].second);
    }
    return xml + "</Relationships>";
  };
  add("[Content_Types].xml",
      fmt::format(R"(<Types xmlns="{0}/package/2006/content-types">)"
                  R"(<Default Extension="rels" ContentType="{1}-package.relationships+xml"/>)"
                  R"(<Default Extension="xml" ContentType="application/xml"/>)"
                  R"(<Override PartName="/xl/workbook.xml" ContentType="{1}{2}.sheet.main+xml"/>)"
                  R"(<Override PartName="/xl/styles.xml" ContentType="{1}{2}.styles+xml"/>)"
                  R"(<Override PartName="/xl/worksheets/sheet1.xml" )"
                  R"(ContentType="{1}{2}.worksheet+xml"/></Types>)",
                  office_schemas, "application/vnd.openxmlformats",
                  "-officedocument.spreadsheetml"));
  add("_rels/.rels", links({{"officeDocument", "xl/workbook.xml"}}));
  add("xl/_rels/workbook.xml.rels",
      links({{"worksheet", "worksheets/sheet1.xml"}, {"styles", "styles.xml"}}));
  add("xl/styles.xml",
      fmt::format(R"(<styleSheet xmlns="{}/spreadsheetml/2006/main">{}</styleSheet>)",
                  office_schemas, sheet_styles));
  add("xl/workbook.xml",
      fmt::format(R"(<workbook xmlns="{0}/spreadsheetml/2006/main" )"
                  R"(xmlns:r="{0}/officeDocument/2006/relationships"><sheets>)"
                  R"(<sheet name="Answers" sheetId="1" r:id="rId1"/></sheets></workbook>)",
                  office_schemas));
  // In a narrower column, a date with its time shows as ####.
  add("xl/worksheets/sheet1.xml",
      fmt::format(R"(<worksheet xmlns="{}/spreadsheetml/2006/main">)"
                  R"(<sheetFormatPr defaultColWidth="19" defaultRowHeight="15"/><sheetData>)",
                  office_schemas));
}

[[noreturn]] void refuse_sheet_row(const std::filesystem::path& path, Index row, Index limit,
                                   std::string_view what) {
  throw Error("cannot write {}: row {} is over Excel's limit of {} {}; write a .csv instead",
              path.string(), row, limit, what);
}

}  // namespace

nlohmann::ordered_json typed_cell(const std::string& text, const CellValue& value) {
  return nlohmann::ordered_json::array({text, value.type, value.days});
}

void check_sheet_row(const std::filesystem::path& path, Index row) {
  if (row > max_sheet_rows) refuse_sheet_row(path, row, max_sheet_rows, "rows");
}

void write_workbook(const std::filesystem::path& path, const std::vector<std::string>& header,
                    const NextRow& next) {
  constexpr Index most_cell_units = 32'767;  // Of UTF-16.
  PackedFile zip(path, "zip");
  write_workbook_frame(zip);
  nlohmann::ordered_json cells = header;
  for (Index row = 1; (row == 1 && !header.empty()) || next(cells); ++row) {
    if (std::ssize(cells) > max_sheet_columns)
      refuse_sheet_row(path, row, max_sheet_columns, "columns");
    std::string xml = fmt::format(R"(<row r="{}">)", row);
    Index column = 0;
    for (const auto& json : cells) {
      const OutputCell cell = output_cell(json);
      Index units = 0;
      for (const unsigned char byte : cell.text)
        units += (U8_IS_TRAIL(byte) ? 0 : 1) + (byte >= 0xf0 ? 1 : 0);
      if (units > most_cell_units)
        refuse_sheet_row(path, row, most_cell_units, "characters in a cell");
      xml += cell_xml(cell, row, ++column);
    }
    zip.write(xml + "</row>");
  }
  zip.write("</sheetData></worksheet>");
  zip.commit();
}

}  // namespace heed::datasets::detail
