// Workbooks, Parquet, whole JSON documents and compressions.
#include <heed/core/detail/files.h>
#include <heed/datasets/read_pairs.h>
#include <heed/datasets/row_writer.h>

#include "tests/datasets/archives.h"
#include "tests/datasets/summaries.h"
#include "tests/datasets/workbooks.h"
#include "tests/support/catch.h"

#ifdef HEED_HAS_AUDIO
#include "tests/datasets/sounds.h"
#endif

namespace heed::datasets {
namespace {

struct DocumentFiles {
  using Path = std::filesystem::path;

  static std::string all_splits(const Path& path, const TextReadOptions& options = {}) {
    const TextSplits data = read_texts(path, options);
    if (data.validation.empty() && data.test.empty()) return testing::summary(data.train);
    return fmt::format("{} / {} / {}", testing::summary(data.train),
                       testing::summary(data.validation), testing::summary(data.test));
  }

  static std::string cells_of(const Path& path, const RowReaderOptions& options = {}) {
    RowReader reader(path, options);
    std::string all;
    for (auto rows = reader.next(); !rows.empty(); rows = reader.next()) {
      for (const InputRow& row : rows) {
        for (const std::string& cell : row.cells) all += "[" + cell + "]";
        all += "/";
      }
    }
    return all;
  }

  // The rows of `table`, as RowWriter writes them to `name`.
  Path converted(const std::string& table, const std::string& name) const {
    RowReader reader(scratch.write("original", table),
                     {.text_column = table.starts_with("path") ? "path" : "text"});
    create_directories((scratch / name).parent_path());
    RowWriter writer(scratch / name, reader, {}, {.overwrite = true});
    for (auto rows = reader.next(); !rows.empty(); rows = reader.next()) {
      for (const InputRow& row : rows) writer.write(row, {});
    }
    writer.commit();
    return scratch / name;
  }

  Path saved(const testing::Book& book, const std::string& name = "book.xlsx") const {
    testing::Members members;
    for (const auto& [path, bytes] : book.members()) members.push_back({path, bytes});
    return scratch.write(name, testing::packed(members, testing::Packing::zip));
  }

  const std::vector<std::string> endings{
#ifdef HEED_HAS_WORKBOOKS
      ".xlsx",
#endif
#ifdef HEED_HAS_PARQUET
      ".parquet",
#endif
      ".json",    ".json.xz", ".csv.gz",   ".csv.xz",   ".csv.bz2",
      ".csv.zst", ".tsv.lz4", ".jsonl.lz", ".csv.lzma", ".csv.Z"};
  testing::ScratchFolder scratch;
};

TEST_CASE_METHOD(DocumentFiles, "every format gives every task what the CSV does") {
  const std::string table = "text,label\n\"a, \"\"b\"\"\nc <é> & _x0041_\",1.5\n007,2\n好\x01,-3\n";
  const Path csv = scratch.write("a.csv", table);
  std::vector<std::string> all = endings;
  all.emplace_back(".csv.zip");
  for (const std::string& ending : all) {
    CAPTURE(ending);
    const Path file = converted(table, "a" + ending);
    CHECK(all_splits(file) == "a, \"b\"\nc <é> & _x0041_=1.5|007=2|好\x01=-3");
    CHECK(read_texts(file, {.numeric_labels = true}).train.values ==
          std::vector<double>{1.5, 2, -3});
    CHECK(testing::summary(read_pairs(file)) == testing::summary(read_pairs(csv)));
    CHECK(read_unlabelled(file) == read_unlabelled(csv));
    CHECK(cells_of(file) == cells_of(csv));
    // Its contents tell, too.
    CHECK(all_splits(scratch.write("nameless", heed::detail::read_file(file))) == all_splits(csv));
  }
}

TEST_CASE_METHOD(DocumentFiles, "every format gives splits inside a folder and an archive") {
  for (const std::string& ending : endings) {
    CAPTURE(ending);
    testing::Members members{{"README.md", "Notes"}};
    for (const std::string split : {"train", "test"}) {
      const Path file = converted("text,label\n" + split + ",x\n",
                                  fmt::format("{}/{}{}", ending.substr(1), split, ending));
      members.push_back({fmt::format("set/{}{}", split, ending), heed::detail::read_file(file)});
    }
    for (const Path& tree :
         {scratch / ending.substr(1),
          scratch.write("a.zip", testing::packed(members, testing::Packing::zip))}) {
      CHECK(all_splits(tree) == "train=x /  / test=x");
      CHECK(testing::summary(read_pairs(tree)) == "train=x /  / test=x");
      CHECK(read_unlabelled(tree) == std::vector<std::string>{"train"});
    }
  }
  // A table of lines comes before a note beside it, and before its own packed copy.
  converted("text,label\nother,y\n", "mixed/info.json");
  converted("text,label\na,x\n", "mixed/data.csv.xz");
  converted("text,label\na,x\n", "mixed/data.csv");
  CHECK(all_splits(scratch / "mixed") == "a=x");
}

#ifdef HEED_HAS_AUDIO
TEST_CASE_METHOD(DocumentFiles, "every format lists recordings") {
  scratch.write("speech/one.wav", testing::wav(std::vector<float>(800, 0.25F), 8000));
  for (const std::string& ending : endings) {
    CAPTURE(ending);
    const Path file = converted("path,transcript\none.wav,one\n", "speech/list" + ending);
    for (const Path& path : {file, scratch / "speech"}) {
      const PairDataset data = read_pairs(path, {.speech = true}).train;
      CHECK(testing::summary(data) == "one.wav=one");
      CHECK(data.recordings.at(0).samples.size() == 800);
    }
    CHECK(RowReader(file, {.content = RowContent::recordings}).next().at(0).text ==
          scratch / "speech/one.wav");
    remove(file);
  }
}
#endif

TEST_CASE_METHOD(DocumentFiles, "archives may be 7z, or tar with any compression") {
  for (const auto& [name, packing] :
       {std::pair{"a.tar.xz", testing::Packing::tar_xz}, {"a.7z", testing::Packing::seven_zip}}) {
    const Path file =
        scratch.write(name, testing::packed({{"d/a.csv.tar.xz", "text,label\na,x\n"}}, packing));
    CHECK(all_splits(file) == "a=x");
    CHECK(cells_of(file) == "[a][x]/");
  }
  const auto two = testing::packed({{"a.csv", "text\na\n"}, {"b.csv", "text\nb\n"}});
  CHECK_THROWS_WITH(cells_of(scratch.write("two.tgz", two)), mentions("it holds 'a.csv', 'b.csv'"));
}

TEST_CASE_METHOD(DocumentFiles,
                 "a file that is cut off or damaged gives no rows as if it were whole") {
  std::string table = "text,label\n";
  for (int i = 0; i < 3000; ++i) table += fmt::format("text {},{}\n", i * 7919, i % 2);
  for (const std::string& ending : endings) {
    if (ending == ".csv.Z") continue;  // It has neither an end mark nor a checksum.
    CAPTURE(ending);
    std::string bytes = heed::detail::read_file(converted(table, "a" + ending));
    CHECK_THROWS_WITH(read_texts(scratch.write("cut" + ending, bytes.substr(0, bytes.size() / 2))),
                      mentions("cut" + ending) && (mentions("cut off") || mentions("not JSON")));
    if (ending != ".csv.xz" && ending != ".csv.bz2" && ending != ".xlsx") continue;
    bytes[bytes.size() / 2] ^= 1;
    CHECK_THROWS_WITH(read_texts(scratch.write("bad" + ending, bytes)), mentions("damaged"));
  }
  const std::string part = heed::detail::read_file(converted("text,label\na,x\n", "a.csv.xz"));
  CHECK(all_splits(scratch.write("joined.csv.xz", part + part)) == "a=x|a=x");
  for (const std::string ending : {".csv.bz2", ".csv.lz4", ".csv.lz", ".csv.lzma"}) {
    const std::string first = heed::detail::read_file(converted("text,label\na,x\n", "a" + ending));
    CHECK(all_splits(scratch.write("padded" + ending, first + std::string(100, '\0'))) == "a=x");
    CHECK_THROWS_WITH(read_texts(scratch.write("two" + ending, first + '?' + first.substr(1))),
                      mentions("damaged"));
  }
}

TEST_CASE_METHOD(DocumentFiles, "JSON holds records in any of the usual shapes") {
  for (
      const std::string bytes : {
          R"([{"text": "a]\"", "label": "x"}, {"label": 1.0, "text": "b", "n": {"m": [NaN]}}])",
          "\ufeff[\r\n {\r\n  \"text\": \"a]\\\"\",\r\n  \"label\": \"x\"\r\n },\r\n null, "
          "{\"text\": \"b\", \"label\": 1}]",
          "```json\n[{\"text\": \"a]\\\"\", \"label\": \"x\"},\n{\"text\": \"b\", \"label\": "
          "1}]\n```\n",
          "```\n{\"text\": \"a]\\\"\", \"label\": \"x\"}\n{\"text\": \"b\", \"label\": 1}\n```\n",
          R"([["a]\"", "x"], ["b", 1]])",
          R"([["label", "text"], ["x", "a]\""], [1, "b"]])",
          R"({"title": "t", "labels": ["x"], "data": [{"text": "a]\"", "label": "x"}, {"text": "b", "label": 1}]})",
          R"({"text": ["a]\"", "b"], "label": ["x", 1]})",
          R"({"text": {"0": "a]\"", "1": "b"}, "label": {"0": "x", "1": 1}})",
          "{\n\"0\": {\"text\": \"a]\\\"\", \"label\": \"x\"},\n\"1\": {\"text\": \"b\", "
          "\"label\": 1}}",
          R"({"columns": ["text", "label"], "index": [0, 1], "data": [["a]\"", "x"], ["b", 1]]})",
      }) {
    CAPTURE(bytes);
    CHECK(all_splits(scratch.write("a", bytes)) == "a]\"=x|b=1");
  }
  CHECK(all_splits(scratch.write("a", R"([["x", "one"], ["x", "two"]])")) == "one=x|two=x");
  CHECK(all_splits(scratch.write("a", R"({"text": "a", "label": 1, "by": [{"id": 2}]})")) == "a=1");
  CHECK(read_unlabelled(scratch.write("a.json", R"(["a", "b"])")) ==
        std::vector<std::string>{"a", "b"});
  CHECK(testing::summary(read_pairs(scratch.write("a", R"([["eins", "one"]])")).train) ==
        "eins=one");
  CHECK(all_splits(scratch.write("a", "[{\"text\": \"caf\xe9\", \"label\": 1}]"),
                   {.encoding = "cp1252"}) == "café=1");

  const std::string record = R"({"label": 1, "text": ")" + std::string(1 << 20, 'a') + "\"}";
  std::string one_line = "{\"data\": [" + record;
  for (int i = 1; i < 18; ++i) one_line += "," + record;
  CHECK(read_texts(scratch.write("a", one_line + "]}")).train.size() == 18);
}

TEST_CASE_METHOD(DocumentFiles, "the keys of a JSON object give splits, or are chosen after a #") {
  const Path file =
      scratch.write("set/a.json", R"({"oos_test": [["what", "oos"]], "val": [["two", "y"]],
      "train": [["one", "x"]], "test": [["three", "x"]]})");
  CHECK(all_splits(file) == "one=x / two=y / three=x");
  CHECK(all_splits(scratch / "set") == "one=x / two=y / three=x");
  CHECK(testing::summary(read_texts(file).read_reports[0]) == "other key: 1, oos_test;");
  CHECK(testing::summary(read_pairs(file)) == "one=x / two=y / three=x");
  CHECK(read_unlabelled(file) == std::vector<std::string>{"one", "two"});
  CHECK(all_splits(file.string() + "#oos_test") == "what=oos");
  CHECK(cells_of(file.string() + "#test") == "[three][x]/");
  CHECK_THROWS_WITH(cells_of(file), mentions("several splits") && mentions("'a.json#oos_test'"));
  CHECK_THROWS_WITH(all_splits(file.string() + "#dev"), mentions("nothing in it is named 'dev'"));
  CHECK_THROWS_WITH(all_splits(scratch.write("a.csv", "text,label\na,x\n").string() + "#dev"),
                    mentions("leave out '#dev'"));
  CHECK(all_splits(scratch.write("a.csv#2", "text,label\nb,x\n")) == "b=x");
}

TEST_CASE_METHOD(DocumentFiles, "faulty JSON is an error with the place and the cause") {
  for (const auto& [bytes, cause] : std::vector<std::pair<std::string, std::string>>{
           {"[\n{\"text\": \"a\", \"label\": 1},\n]", "line 3: not JSON"},
           {"[\n{\"text\": \"\xe9\"}]", "line 2: not UTF-8"},
           {R"([{"text": "a", "label": 1}, 7])", "record 2: not a JSON object"},
           {R"([{"text": "a", "label": 1, "label": 2}])", "record 1: 'label' occurs twice"},
           {R"([["a", 1], "b"])", "is not a list"},
           {R"([["a", 1, 2]])", "the columns are '1', '2', '3'"},
           {R"({"text": ["a", "b"], "label": [1]})", "they have 2 and 1"},
           {"[{\"a\":" + std::string(99, '[') + std::string(99, ']') + "}]", "limit of 64 levels"},
           {"// Reviews\n[{\"text\": \"a\", \"label\": 1}]", "line 1: not JSON"},
           {"[]", "the file is empty"}}) {
    CAPTURE(bytes);
    CHECK_THROWS_WITH(read_texts(scratch.write("a.json", bytes)),
                      mentions("a.json") && mentions(cause));
  }
}

#ifdef HEED_HAS_WORKBOOKS
using testing::text_cell;
using testing::text_rows;

TEST_CASE_METHOD(DocumentFiles, "a workbook's cells read as a spreadsheet shows them") {
  const std::string strings =
      "<si><t>plain</t></si><si><r><rPr><b/></rPr><t>ri</t></r>\n<r><t xml:space='preserve'>ch "
      "</t></r>"
      "<r><t>東京</t></r><rPh><t>トウキョウ</t></rPh></si>";
  const auto read = [&](const std::string& cell, const std::string& properties = {}) {
    const std::string all = cells_of(
        saved({{{"A", text_rows({{"text"}}) + "<row>" + cell + "</row>"}}, strings, properties}));
    return all.substr(1, all.size() - 3);
  };
  CHECK(read("<c t='s'><v>0</v></c>") == "plain");
  CHECK(read("<c t='s'><v>1</v></c>") == "rich 東京");
  CHECK(read(text_cell("a_x000D_\n&amp; _x005F_x0041_ _xD83D__xDE00_")) == "a\r\n& _x0041_ 😀");
  CHECK(read("<c><v>0.10000000000000001</v></c>") == "0.1");
  CHECK(read("<c t='n'><v>1.0E3</v></c>") == "1000");
  CHECK(read("<c><v>12345678901234567891</v></c>") == "12345678901234567891");
  CHECK(read("<c t='b'><v>0</v></c>") == "FALSE");
  CHECK(read("<c t='e'><v>#N/A</v></c>") == "#N/A");
  CHECK(read("<c t='str'><f>A1</f><v>1.50</v></c>") == "1.50");
  CHECK(read("<c><f>) so good</f><v></v></c>") == "=) so good");
  CHECK(read("<c><f>A1</f><v>0</v></c>") == "0");
  CHECK(read("<c><f>A1</f><v>0</v></c>", "/><calcPr fullCalcOnLoad='1'") == "=A1");
  CHECK(read("<c s='1'><v>45351</v></c>") == "2024-02-29");
  CHECK(read("<c s='1'><v>43889</v></c>", "date1904='1'") == "2024-02-29");
  CHECK(read("<c s='1'><v>1</v></c>") == "1900-01-01");
  CHECK(read("<c s='2'><v>61.749999999</v></c>") == "1900-03-01 18:00:00");
  CHECK(read("<c s='3'><v>1.5</v></c>") == "36:00:00");
  CHECK(read("<c s='4'><v>1.5</v></c>") == "1.5");
  CHECK(read("<c t='d'><v>2024-02-29T00:00:00.000</v></c>") == "2024-02-29");
}

TEST_CASE_METHOD(DocumentFiles,
                 "a sheet may have a title, gaps and a total, and messages count its rows") {
  const std::string rows =
      "<row r='1'>" + text_cell("Reviews; a|b") +
      "</row><row r='3'><c r='B3' t='s'><v>0</v></c><c r='AA3' t='s'><v>1</v></c></row>"
      "<row r='4'><c r='A4' s='1'/>" +
      text_cell("a\nb") + "<c r='AA4'><v>1</v></c>" + text_cell("a note") +
      "</row>"
      "<row r='6'><c r='AA6'><v>1</v></c><c r='B6'><v>7</v></c></row><row r='7'><c r='B7' "
      "t='s'><v>0</v></c></row>"
      "<row r='8'><c r='A8'/>" +
      text_cell("Total") +
      "<c r='AA8'><f>SUM(AA4:AA7)</f><v>2</v></c></row><row r='900'><c s='1'/></row>";
  const TextSplits data =
      read_texts(saved({{{"A", rows}}, "<si><t>Text</t></si><si><t>Label</t></si>"}));
  CHECK(testing::summary(data.train) == "a\nb=1|7=1");
  CHECK(data.train.classes.size() == 1);
  CHECK(data.read_reports[0].format == "Excel sheet");
  CHECK(testing::summary(data.read_reports[0]) ==
        "above the header: 1, row 1;empty row: 2, row 2;no label: 1, row 7;total row: 1, row 8;");
}

TEST_CASE_METHOD(DocumentFiles,
                 "sheets give splits, or the one with the data is found, or the user is asked") {
  const auto sheet = [](const std::string& name, const std::string& attributes = {}) {
    return testing::Sheet{name, text_rows({{"text", "label"}, {name, "x"}}), attributes};
  };
  const testing::Sheet notes{"Notes", text_rows({{"About", "this"}})}, empty{"Sheet3", ""};
  const Path one = saved({{notes, sheet("Old", "state='hidden'"), sheet("Data"), empty}});
  CHECK(all_splits(one) == "Data=x");
  CHECK(testing::summary(read_texts(one).read_reports[0]) == "other sheet: 1, Notes;");
  CHECK(all_splits(one.string() + "#old") == "Old=x");
  CHECK(all_splits(saved({{sheet("Test"), notes, sheet("Train")}})) == "Train=x /  / Test=x");
  const Path two = saved({{sheet("May"), sheet("June")}});
  CHECK_THROWS_WITH(all_splits(two),
                    mentions("it has 'May', 'June'") && mentions("'book.xlsx#May'"));
  CHECK(cells_of(two.string() + "#2") == "[June][x]/");
}

TEST_CASE_METHOD(DocumentFiles, "the sheet with a model's column is the one to answer") {
  const auto sheet = [](const std::string& name, const std::string& column) {
    return testing::Sheet{name, text_rows({{"id", column}, {"1", name}})};
  };
  CHECK(cells_of(saved({{sheet("Codes", "text"), sheet("May", "Why")}}),
                 {.preferred_column = "Why"}) == "[1][May]/");
  const Path waves = saved({{sheet("Codes", "text"), sheet("May", "Why"), sheet("June", "Why")}});
  CHECK_THROWS_WITH(cells_of(waves, {.preferred_column = "Why"}), mentions("'book.xlsx#May'"));
  CHECK_THROWS_WITH(all_splits(waves, {.text_column = "Why"}), mentions("'book.xlsx#May'"));
}

TEST_CASE_METHOD(DocumentFiles, "cells keep their types from one workbook to another") {
  const std::string rows =
      text_rows({{"text", "zip", "day", "is", "took", "length"}}) + "<row>" + text_cell("a\nb") +
      text_cell("12025") + "<c s='2'><v>43889.50001</v></c><c t='b'><v>1</v></c>" +
      "<c s='3'><v>1.5</v></c><c><f>LEN(A2)</f><v>3</v></c></row><row r='4'>" + text_cell("c") +
      "<c><v>7</v></c><c r='F4'><f>LEN(G4)</f><v>0</v></c></row>";
  RowReader reader(saved({{{"A", rows}}, "", "date1904='1'/><calcPr fullCalcOnLoad='1'"}));
  RowWriter writer(scratch / "out.xlsx", reader, {});
  for (auto some = reader.next(); !some.empty(); some = reader.next()) {
    for (const InputRow& row : some) writer.write(row, {});
  }
  writer.commit();
  CHECK(cells_of(scratch / "out.xlsx") ==
        "[a\nb][12025][2024-02-29 12:00:01][TRUE][36:00:00][3]/[c][7][][][][0]/");
  RowReader written(scratch / "out.xlsx");
  std::string types;
  for (auto some = written.next(); !some.empty(); some = written.next()) {
    for (const InputRow& row : some) {
      for (const CellValue& value : row.values) types += "snbdt"[static_cast<int>(value.type)];
      if (row.line == 2) CHECK(row.values[2].days == 43889.50001 + 1462);
    }
  }
  CHECK(types == "ssdbtnsnsssn");
}

TEST_CASE_METHOD(DocumentFiles, "a workbook that cannot be read is an error with the cause") {
  const std::string header = text_rows({{"text", "label"}});
  std::string repeats;
  for (int i = 0; i < 300; ++i) repeats += "<row><c t='s'><v>0</v></c></row>";
  std::string nested;
  for (int i = 0; i < 70; ++i) nested += "<a>";
  for (const auto& [rows, cause] : std::vector<std::pair<std::string, std::string>>{
           {"", "the file is empty"},
           {"<row><c>", "damaged (xl/w/3.xml: mismatched tag)"},
           {"<row><c t='s'><v>1</v></c></row>", "string is missing"},
           {"<row r='9999999'/>", "outside the sheet"},
           {"<row><c r='ZZZ1'><v>1</v></c></row>", "outside the sheet"},
           {"<row><c r='A1'><v>1</v></c><c r='A1'><v>2</v></c></row>", "occurs twice"},
           {nested, "nested too deeply"},
           {repeats, "unpacks to over 256 MB"},
           {header + "<row>" + text_cell("a") + "<c><f>IF(C2,1,0)</f></c></row>",
            "row 2: the label is the formula '=IF(C2,1,0)'"}}) {
    CAPTURE(cause);
    const Path file = saved({{{"A", rows}}, "<si><t>" + std::string(1 << 20, 'a') + "</t></si>"});
    CHECK_THROWS_WITH(read_texts(file), mentions("book.xlsx") && mentions(cause));
  }
  const auto entities = testing::packed({{"_rels/.rels", "<!DOCTYPE a [<!ENTITY b 'c'>]><a/>"}},
                                        testing::Packing::zip);
  CHECK_THROWS_WITH(read_texts(scratch.write("a.xlsx", entities)), mentions("DOCTYPE"));
  CHECK_THROWS_WITH(converted("text,id\n" + std::string(40'000, 'a') + ",1\n", "b.xlsx"),
                    mentions("row 2 is over Excel's limit of 32767"));
  CHECK_FALSE(exists(scratch / "b.xlsx"));
}
#else
TEST_CASE_METHOD(DocumentFiles, "without Expat, a workbook is refused with the package's name") {
  CHECK_THROWS_WITH(read_texts(saved({})), mentions("libexpat1-dev"));
}
#endif

#ifdef HEED_HAS_PARQUET
TEST_CASE_METHOD(DocumentFiles, "Parquet keeps numbers, booleans, nulls and lists") {
  const Path file =
      converted(R"({"text": "a", "labels": ["x", "y, z"], "n": 1, "is": true, "p": 0.5}
{"text": "b", "labels": null, "n": -2, "p": 1}
{"text": "c", "labels": []})",
                "a.parquet");
  const TextSplits data = read_texts(file, {.multi_label = true});
  CHECK(testing::summary(data.train) == "a=x+y, z|c=");
  CHECK(testing::summary(data.read_reports[0]) == "no label: 1, row 2;");
  CHECK_THROWS_WITH(read_texts(file),
                    mentions("row 1: several labels") && mentions("`multi_label`"));
  CHECK(RowReader(file).next().at(0).json ==
        R"({"text":"a","labels":["x","y, z"],"n":1,"is":true,"p":0.5})");
}
#else
TEST_CASE_METHOD(DocumentFiles, "without Arrow, Parquet is refused with the package's name") {
  CHECK_THROWS_WITH(read_texts(scratch.write("a", "PAR1\x15")), mentions("libparquet-dev"));
  CHECK_THROWS_WITH(converted("text,id\na,1\n", "a.parquet"), mentions("libparquet-dev"));
}
#endif

}  // namespace
}  // namespace heed::datasets
