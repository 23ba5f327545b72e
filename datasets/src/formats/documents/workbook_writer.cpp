// The least .xlsx that holds one sheet.
#include <heed/core/error.h>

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

std::string cell_xml(const nlohmann::ordered_json& value, Index row, Index column) {
  std::string place = std::to_string(row);
  for (; column > 0; column = (column - 1) / 26)
    place.insert(0, 1, static_cast<char>('A' + (column - 1) % 26));
  const std::string text = value.is_string() ? value.get<std::string>() : value.dump();
  if (value.is_null() || text.empty()) return "";
  if (value.is_number_float() || survives_as_number(text))
    return fmt::format(R"(<c r="{}"><v>{}</v></c>)", place, text);
  return fmt::format(R"(<c r="{}" t="inlineStr"><is><t xml:space="preserve">{}</t></is></c>)",
                     place, cell_xml_text(text));
}

void write_workbook_frame(PackedFile& zip) {
  const auto add = [&](const std::string& member, const std::string& xml) {
    zip.start_member(member);
    zip.write(fmt::format("{}{}", xml_start, xml));
  };
  const auto link = [](std::string_view type, std::string_view target) {
    return fmt::format(
        R"(<Relationships xmlns="{0}/package/2006/relationships"><Relationship Id="rId1" )"
        R"(Type="{0}/officeDocument/2006/relationships/{1}" Target="{2}"/></Relationships>)",
        office_schemas, type, target);
  };
  add("[Content_Types].xml",
      fmt::format(R"(<Types xmlns="{0}/package/2006/content-types">)"
                  R"(<Default Extension="rels" ContentType="{1}-package.relationships+xml"/>)"
                  R"(<Default Extension="xml" ContentType="application/xml"/>)"
                  R"(<Override PartName="/xl/workbook.xml" ContentType="{1}{2}.sheet.main+xml"/>)"
                  R"(<Override PartName="/xl/worksheets/sheet1.xml" )"
                  R"(ContentType="{1}{2}.worksheet+xml"/></Types>)",
                  office_schemas, "application/vnd.openxmlformats",
                  "-officedocument.spreadsheetml"));
  add("_rels/.rels", link("officeDocument", "xl/workbook.xml"));
  add("xl/_rels/workbook.xml.rels", link("worksheet", "worksheets/sheet1.xml"));
  add("xl/workbook.xml",
      fmt::format(R"(<workbook xmlns="{0}/spreadsheetml/2006/main" )"
                  R"(xmlns:r="{0}/officeDocument/2006/relationships"><sheets>)"
                  R"(<sheet name="Answers" sheetId="1" r:id="rId1"/></sheets></workbook>)",
                  office_schemas));
  add("xl/worksheets/sheet1.xml",
      fmt::format(R"(<worksheet xmlns="{}/spreadsheetml/2006/main"><sheetData>)", office_schemas));
}

[[noreturn]] void refuse_sheet_row(const std::filesystem::path& path, Index row, Index limit,
                                   std::string_view what) {
  throw Error("cannot write {}: row {} is over Excel's limit of {} {}; write a .csv instead",
              path.string(), row, limit, what);
}

}  // namespace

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
    for (const auto& cell : cells) {
      Index units = 0;
      for (const unsigned char byte : cell.is_string() ? cell.get<std::string>() : "")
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
