// Small .xlsx files, from the XML that matters to a test.
#pragma once

#include <fmt/format.h>

#include <string>
#include <utility>
#include <vector>

namespace heed::testing {

struct Sheet {
  std::string name;
  std::string rows;  // What <sheetData> holds.
  std::string attributes = {};
};

struct Book {
  std::vector<Sheet> sheets;
  std::string strings = {};  // What <sst> holds.
  std::string properties = {};

  // The zip's members, each a path and its bytes. Styles 1 to 4 are a built-in date, a date of the
  // book's own, a duration, and a number with a unit.
  std::vector<std::pair<std::string, std::string>> members() const {
    const auto link = [](const std::string& id, const std::string& type, const std::string& to) {
      return fmt::format(R"(<Relationship Id="{}" Type="x/{}" Target="{}"/>)", id, type, to);
    };
    std::string list,
        links = link("s", "sharedStrings", "s.xml") + link("t", "styles", "/xl/t.xml");
    std::vector<std::pair<std::string, std::string>> all{
        {"_rels/.rels", "<R>" + link("b", "officeDocument", "xl/workbook.xml") + "</R>"},
        {"xl/s.xml", "<sst>" + strings + "</sst>"},
        {"xl/t.xml",
         R"(<styleSheet><numFmts><numFmt numFmtId="164" formatCode="[$-409]d\ mmm\ h:mm"/>)"
         R"(<numFmt numFmtId="165" formatCode="[Red]0.0 &quot;days&quot;"/></numFmts>)"
         R"(<cellStyleXfs><xf numFmtId="14"/></cellStyleXfs><cellXfs><xf numFmtId="0"/>)"
         R"(<xf numFmtId="14"/><xf numFmtId="164"/><xf numFmtId="46"/><xf numFmtId="165"/>)"
         R"(</cellXfs></styleSheet>)"}};
    for (const Sheet& sheet : sheets) {
      const std::string id = std::to_string(all.size());
      list += fmt::format(R"(<sheet name="{}" r:id="{}" {}/>)", sheet.name, id, sheet.attributes);
      links += link(id, "worksheet", "w/" + id + ".xml");
      all.emplace_back("xl/w/" + id + ".xml",
                       "<x:worksheet><x:sheetData>" + sheet.rows + "</x:sheetData></x:worksheet>");
    }
    all.emplace_back(
        "xl/workbook.xml",
        fmt::format("<workbook><workbookPr {}/><sheets>{}</sheets></workbook>", properties, list));
    all.emplace_back("xl/_rels/workbook.xml.rels", "<R>" + links + "</R>");
    return all;
  }
};

inline std::string text_cell(const std::string& text) {
  return R"(<c t="inlineStr"><is><t>)" + text + "</t></is></c>";
}

inline std::string text_rows(const std::vector<std::vector<std::string>>& rows) {
  std::string xml;
  for (const auto& row : rows) {
    xml += "<row>";
    for (const std::string& cell : row) xml += text_cell(cell);
    xml += "</row>";
  }
  return xml;
}

}  // namespace heed::testing
