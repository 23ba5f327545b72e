#include <heed/core/detail/files.h>
#include <heed/core/random.h>
#include <heed/datasets/read_texts.h>
#include <heed/datasets/row_writer.h>
#include <unistd.h>

#include "tests/datasets/archives.h"
#include "tests/support/catch.h"

namespace heed::datasets {
namespace {

struct RowFiles {
  struct Case {
    std::string name, bytes;
    std::string expected;  // The texts, each in brackets, or a part of an error's message.
    RowReaderOptions options = {};
  };

  static std::vector<InputRow> all_rows(RowReader& reader) {
    std::vector<InputRow> all;
    for (auto rows = reader.next(); !rows.empty(); rows = reader.next())
      all.insert(all.end(), rows.begin(), rows.end());
    return all;
  }

  std::string texts(const Case& file) const {
    RowReader reader(scratch.write(file.name, file.bytes), file.options);
    std::string all;
    for (const InputRow& row : all_rows(reader)) all += "[" + row.text + "]";
    return all;
  }

  void check_read(const std::vector<Case>& cases) const {
    for (const Case& file : cases) {
      CAPTURE(file.name, file.bytes);
      CHECK(texts(file) == file.expected);
    }
  }

  // With the same answer for each row.
  std::string written(const Case& file, const std::string& output,
                      const AnswerCell& answer = "x") const {
    RowReader reader(scratch.write(file.name, file.bytes), file.options);
    RowWriter writer(scratch / output, reader, {"label"}, {.overwrite = true});
    for (const InputRow& row : all_rows(reader)) writer.write(row, {answer});
    writer.commit();
    return heed::detail::read_file(scratch / output);
  }

  testing::ScratchFolder scratch;
};

TEST_CASE_METHOD(RowFiles, "A folder gives a row for each text file, read as in training") {
  create_directories(scratch / "in/b");
  scratch.write("in/b/1.txt", "\xEF\xBB\xBFone\r\ntwo \"2\"\r\n");
  scratch.write("in/a.eml", "caf\xC3\xA9");
  scratch.write("in/empty.txt", "");
  scratch.write("in/z.wav", "RIFF");
  scratch.write("in/.hidden", "no");
  RowReader reader(scratch / "in");
  const std::vector<InputRow> rows = all_rows(reader);
  REQUIRE(rows.size() == 3);
  CHECK(reader.columns() == std::vector<std::string>{"file", "text"});
  CHECK(rows[0].text == "caf\xC3\xA9");
  CHECK(rows[1].text == "one\ntwo \"2\"");
  CHECK(rows[1].cells[0] == scratch / "in/b/1.txt");
  CHECK(rows[2].text.empty());
  CHECK(reader.other_files() == std::vector<std::string>{"z.wav"});

  RowReader sounds(scratch / "in", {.content = RowContent::recordings});
  CHECK(all_rows(sounds).at(0).text == canonical(scratch / "in/z.wav"));
  CHECK_THROWS_WITH(RowReader(scratch / "in/b", {.content = RowContent::recordings}),
                    mentions("no sound files"));
  CHECK_THROWS_WITH(RowReader(scratch / "in", {.lines = true}), mentions("one input"));

  scratch.write("in/a.eml", "caf\xE9");
  CHECK_THROWS_WITH(RowReader(scratch / "in"), mentions("a.eml, line 1"));
  RowReader latin(scratch / "in", {.encoding = "latin1"});
  CHECK(all_rows(latin).at(0).text == "caf\xC3\xA9");
}

TEST_CASE_METHOD(RowFiles, "a table gives one text a row, whatever the file is called") {
  for (const std::string& bytes : std::vector<std::string>{
           "id,text\n1,\"a,\nb\"\n2,\n3,c\n",
           "\ufeffid,Review\r\n1,\"a,\r\nb\"\r\n\r\n2\r\nid,Review\r\n3,c",
           "sep=;\nMy title;\n\nid;text\n1;\"a,\nb\";\n;;\n3; c ;\n",
           "text\tlabel\n\"a,\nb\"\tx\n\ty\nc\tz\n", "id, text\n1, \"a,\nb\" \n2, \n3, c\n",
           "{\"text\": \"a,\\nb\"}\n\n{\"text\": null}\n{\"id\": [3], \"text\": \"c\"}\n",
           testing::gzipped("id|text\n1|\"a,\nb\"\n2|\n3|c\n")}) {
    check_read({{"a.csv", bytes, "[a,\nb][][c]"}, {"a.txt", bytes, "[a,\nb][][c]"}});
  }
  check_read({{"a.csv", "text\ngood, really\n\n\"a\nb\"\ntext\n", "[good, really][][a\nb][text]"},
              {"a.txt", "sep=;\nMy title;\n\nid;text\n1;a\n;\n", "[a][]"},
              {"a.csv", "```csv\nid,text\n1,a\n```\n", "[a]"},
              {"a.csv", "id,text\n", ""},
              {"a.csv", "", ""}});
}

TEST_CASE_METHOD(RowFiles, "sentences with commas are plain lines") {
  for (const std::string& bytes : std::vector<std::string>{
           "Good, really\nBad, sadly\nFine, thanks\n", "Review, in short: it is bad.\nNo, never\n",
           "Question, please\nWhere is my card?\n", "好吃,很快\n难吃,太慢\n还行,一般\n",
           "1,000 dollars\n2,500\n3,250\n", "\"Open quote, and\n\nmore\n", "text\n",
           "good\nmessage\nbad\n", "\n\n{sigh} so dull\n", "[1] a note\na\tb\n",
           "It gives each author, title, category, and year,but no price.\nDull\nFine\n",
           "I checked the author, title, and year,but found nothing.\n"}) {
    std::string expected = "[";
    for (const char byte : bytes) expected += byte == '\n' ? "][" : std::string(1, byte);
    expected.pop_back();
    check_read({{"a.txt", bytes, expected}, {"a.csv", bytes, expected, {.lines = true}}});
  }
  check_read({{"a.txt", "__label__a good\n__label__b bad\n", "[good][bad]"}});
}

TEST_CASE_METHOD(RowFiles, "the column is the one asked for, or preferred, or usual") {
  const std::string table = "Id,Answer,text\n1,a,b\n";
  check_read({
      {"a.txt", table, "[a]", {.text_column = "answer"}},
      {"a.txt", table, "[a]", {.text_column = "2"}},
      {"a.txt", table, "[a]", {.preferred_column = "Answer"}},
      {"a.txt", table, "[b]", {.preferred_column = "Reply"}},
      {"a.txt", table, "[b]", {.preferred_column = "2"}},
      {"a.txt", table, "[b]", {.text_column = "text", .preferred_column = "Answer"}},
      {"a.txt", "n,Answer\n1,a\n", "[a]", {.preferred_column = "Answer"}},
      {"a.txt", "one\ntwo\n", "[one][two]", {.preferred_column = "Answer"}},
      {"a.tsv", "source\ttarget\na\tb\n", "[a]", {.content = RowContent::sources}},
      {"a.tsv", "de\ten\na\tb\n", "[a]", {.text_column = "1", .content = RowContent::sources}},
      {"a.csv",
       "text,path\nhi,x\\a.wav\n",
       "[" + (scratch / "x/a.wav").string() + "]",
       {.content = RowContent::recordings}},
      {"a.tsv", "Great\t1\nAwful\t0\n", "[Great][Awful]", {.text_column = "1"}},
      {"a.csv", "v1,v2\n1,a\n2,b\n", "[a][b]", {.text_column = "2"}},
      {"a.csv",
       "It was fine.\nGood, really.\nDull.\n",
       "[It was fine.][Good, really.][Dull.]",
       {.text_column = "1"}},
      {"a.csv", "Great,x\nAwful,y\n", "[Great][Awful]", {.text_column = "1", .no_header = true}},
      {"a.csv", "text\ncaf\xe9\n", "[café]", {.encoding = "cp1252"}},
  });
}

TEST_CASE_METHOD(RowFiles, "rows that could be read in two ways are refused, naming the option") {
  using namespace std::string_literals;
  for (const Case& file :
       std::vector<Case>{{"a.txt", "text\ngood\n", "`lines`"},
                         {"a.txt", "name, comment\nAda, fine\n", "`text_column`"},
                         {"a.txt", "good\tpos\nbad\tneg\n", "`text_column`"},
                         {"a.txt", "n,answer\n1,good\n2,bad\n", "`text_column`"},
                         {"a.txt", "who,answer\nAda,good film\nBob,bad\n", "`text_column`"},
                         {"a.csv", "Feedback\ngood\n", "'Feedback'; choose one with `text_column`"},
                         {"a.csv", "1,good\n2,question\n", "`text_column`"},
                         {"a.csv", "review,comment\na,b\n", "could be 'review', 'comment'"},
                         {"a.csv", "Great,x\nAwful,y\n", "`no_header`", {.text_column = "1"}},
                         {"a.csv", "id,text\n1,a\n", "no column 'body'", {.text_column = "body"}},
                         {"a.txt", "{\"a\": \"b\"}\n", "`text_column`"},
                         {"a.json", "[{\"text\": \"b\"}\n", "not JSON"},
                         {"a.txt", "g\0o\0o\0d\0"s, "`encoding` utf-16le"},
                         {"a.tar.gz", "", "the file is empty"}}) {
    CAPTURE(file.bytes);
    CHECK_THROWS_WITH(texts(file), mentions(file.name) && mentions(file.expected));
  }
}

TEST_CASE_METHOD(RowFiles, "a quote is text inside a plain cell, and an error after a quoted one") {
  check_read({{"a.csv", "id,text\n1,5\" \"x\"\" disk\n", "[5\" \"x\"\" disk]"},
              {"a.csv", "id,text\n5\", \"a,b\" \n", "[a,b]"}});
  for (const std::string row : {"1,\"a\"b", "1,\"a\" \"b\"", "5\", \"a\" \"b\""}) {
    CAPTURE(row);
    CHECK_THROWS_WITH(texts({"a.csv", "id,text\n" + row + "\n", ""}),
                      mentions("line 2: text follows a closing quote"));
  }
}

TEST_CASE_METHOD(RowFiles, "a bad row comes after those before it") {
  RowReader reader(scratch.write("a.csv", "id,text\n1,\"a\nb\"\n2,c\n3,d,e\n"));
  const std::vector<InputRow> rows = reader.next();
  REQUIRE(rows.size() == 2);
  CHECK(rows[1].line == 4);
  CHECK_THROWS_WITH(reader.next(), mentions("line 5: 3 fields"));
}

TEST_CASE("a pipe's first row does not wait for the second") {
  const std::string bytes = GENERATE("good\n", "id,text\n1,good\n", "{\"text\": \"good\"}\n");
  int ends[2];
  REQUIRE(pipe(ends) == 0);
  REQUIRE(write(ends[1], bytes.data(), bytes.size()) == std::ssize(bytes));
  RowReader reader(fmt::format("/dev/fd/{}", ends[0]));
  CHECK(reader.next().at(0).text == "good");
  close(ends[1]);
  CHECK(reader.next().empty());
  close(ends[0]);
}

TEST_CASE_METHOD(RowFiles, "answers are written beside the old columns, in any format") {
  const Case table{"a.csv", "id;text;label;;id\n007; a ;\"b;\r\nc\";;1\n", ""};
  CHECK(written(table, "b.csv") == "id;text;label;;id;predicted_label\n007; a ;\"b;\r\nc\";;1;x\n");
  CHECK(written(table, "b.jsonl", 0.5) ==
        R"({"id":"007","text":" a ","label":"b;\r\nc","4":"","id_5":"1","predicted_label":0.5})"
        "\n");
  CHECK(written({"a.txt", "café\n\n", ""}, "b.tsv") ==
        "\ufefftext\tpredicted_label\ncafé\tx\n\tx\n");
  CHECK(written({"a.csv", "text,Predicted Label\na,b\n", ""}, "b.csv",
                std::vector<std::string>{"x", "y"}) ==
        "text,Predicted Label,predicted2_label\na,b,\"x|y\"\n");
  CHECK(written({"a.tsv", "Fine.\t1\n", "", {.text_column = "1"}}, "b.txt") == "Fine.\t1\tx\n");

  std::string objects = R"({"n": 1.10, "text": "a", "x": {"y": [1]} })"
                        "\n";
  for (int i = 0; i < 10'000; ++i) objects += "{\"text\": \"b\"}\n";
  objects += "{\"predicted_label\": 12345678901234567890123}\n";
  CHECK(written({"a.jsonl", objects, ""}, "b.jsonl")
            .starts_with(R"({"n": 1.10, "text": "a", "x": {"y": [1]},"predicted2_label":"x"})"));
  const std::string flat = written({"a.jsonl", objects, ""}, "b.tsv");
  CHECK(flat.starts_with(
      "n\ttext\tx\tpredicted_label\tpredicted2_label\n1.10\ta\t{\"y\":[1]}\t\tx\n"));
  CHECK(flat.ends_with("\n\t\t\t12345678901234567890123\tx\n"));
}

TEST_CASE_METHOD(RowFiles,
                 "what a spreadsheet would compute stays text, and numbers stay numbers") {
  const auto line_for = [&](const std::string& cell) {
    const std::string all = written({"a.tsv", "text\tnote\na\t" + cell + "\n", ""}, "b.tsv", cell);
    return all.substr(all.find('\n') + 1);
  };
  for (const std::string cell :
       {"=1+1", "+1+1", "-2-3", "@SUM(A1)", " =A1", "-inf", "- a point", "-e5"})
    CHECK(line_for(cell) == fmt::format("a\t'{0}\t'{0}\n", cell));
  for (const std::string cell :
       {"-5", "-0.25", "+3", "-1e-5", "-1.234,5", "-12%", "-.5", "-", "a=b"})
    CHECK(line_for(cell) == fmt::format("a\t{0}\t{0}\n", cell));
  CHECK(written({"a.csv", "text,=A1\na,b\n", ""}, "b.csv").starts_with("text,'=A1,"));
}

TEST_CASE_METHOD(RowFiles, "Python's NaN is null in JSON Lines") {
  CHECK(written({"a.jsonl", R"({"text": NaN, "n": [NaN]})", ""}, "b.jsonl", 0.5) ==
        R"({"text": null, "n": [null],"predicted_label":0.5})"
        "\n");
}

TEST_CASE_METHOD(RowFiles, "between semicolons, answers have the input's decimal separator") {
  const auto row_for = [&](const std::string& number, const AnswerCell& answer) {
    const std::string all = written({"a.csv", "text;n\na;" + number + "\n", ""}, "b.csv", answer);
    return all.substr(all.find('\n') + 1);
  };
  CHECK(row_for("2.5", 1.5) == "a;2.5;1.5000\n");
  CHECK(row_for("2,5", -1.5) == "a;\"2,5\";\"-1,5000\"\n");
  CHECK(row_for("1.2.2026", std::vector{0.5, 0.25}) == "a;1.2.2026;\"0,5000|0,2500\"\n");
  CHECK(row_for("2", std::string("1.5")) == "a;2;1.5\n");
}

TEST_CASE_METHOD(RowFiles, "the apostrophe before a formula goes when the answers are read again") {
  written({"a.csv", "text,label\n@you,+ good\n'tis,- bad\n", ""}, "b.csv");
  const TextDataset again = read_texts(scratch / "b.csv").train;
  CHECK(again.texts == std::vector<std::string>{"@you", "'tis"});
  CHECK(again.classes == std::vector<std::string>{"+ good", "- bad"});
  CHECK(RowReader(scratch / "b.csv").next().at(0).text == "@you");
  CHECK(RowReader(scratch.write("c.csv", "id,text\n1,'@you'\n")).next().at(0).text == "'@you'");
}

TEST_CASE_METHOD(RowFiles, "a small number keeps its digits in a table") {
  for (const auto& [value, text] : {std::pair{12.5, "12.5000"},
                                    {0, "0.0000"},
                                    {0.031, "0.03100"},
                                    {-4.7431e-5, "-4.743e-05"}}) {
    CHECK(written({"a.csv", "id,text\n1,a\n", ""}, "b.csv", value) ==
          fmt::format("id,text,predicted_label\n1,a,{}\n", text));
  }
}

TEST_CASE_METHOD(RowFiles, "the answers appear whole or not at all, and replace nothing unasked") {
  RowReader reader(scratch.write("a.csv", "text\na\n"));
  RowWriter(scratch / "b.csv", reader, {"label"}).write(reader.next().at(0), {"x"});
  CHECK(std::distance(std::filesystem::directory_iterator(scratch.path()), {}) == 1);

  RowWriter late(scratch / "b.csv", reader, {"label"});
  scratch.write("b.csv", "mine");
  CHECK_THROWS_WITH(late.commit(), mentions("`overwrite`"));
  CHECK_THROWS_WITH(RowWriter(scratch / "b.csv", reader, {}), mentions("`overwrite`"));
  CHECK(heed::detail::read_file(scratch / "b.csv") == "mine");
  std::filesystem::create_symlink("a.csv", scratch / "link.csv");
  CHECK_THROWS_WITH(RowWriter(scratch / "link.csv", reader, {}, {.overwrite = true}),
                    mentions("it is the input"));
  CHECK_THROWS_WITH(RowWriter(scratch / "b.xls", reader, {}), mentions("must end in .csv, .tsv"));
  CHECK_THROWS_WITH(RowWriter(scratch / "none/b.csv", reader, {}), mentions("No such file"));
}

TEST_CASE_METHOD(RowFiles, "random cells survive every format") {
  Generator random(3);
  const std::vector<std::string> pieces{"a",  " ",  "\"",   ",",  ";", "|",
                                        "\t", "\n", "\r\n", "好", "'"};
  for (int round = 0; round < 40; ++round) {
    std::vector<std::vector<std::string>> cells(round == 0 ? 5000 : 4, {"", "", ""});
    std::string bytes = "id,text,note\n";
    for (std::vector<std::string>& row : cells) {
      for (std::string& cell : row) {
        while (random.below(5) > 0) cell += pieces[random.below(std::ssize(pieces))];
        if (cell.starts_with('\t') || cell.starts_with('\r')) cell.insert(0, "b");
        bytes += '"';
        for (const char byte : cell) bytes.append(byte == '"' ? 2 : 1, byte);
        bytes += "\",";
      }
      bytes.back() = '\n';
    }
    for (const char* output : {"b.csv", "b.jsonl", "b.psv"}) {
      written({"a.csv", bytes, ""}, output);
      RowReader reader(scratch / output);
      std::vector<std::vector<std::string>> again;
      for (const InputRow& row : all_rows(reader))
        again.emplace_back(row.cells.begin(), row.cells.end() - 1);
      CAPTURE(round, output);
      CHECK((again == cells));
    }
  }
}

TEST_CASE_METHOD(RowFiles, "a spreadsheet's cell may hold both tabs and line breaks") {
  check_read({{"a.tsv", "label\ttext\n1\t\"a\nb\tc\nd\"\n0\te\n", "[a\nb\tc\nd][e]"}});
}

TEST_CASE_METHOD(RowFiles,
                 "unlabelled texts in a table lose their other columns, whatever its name") {
  CHECK(read_unlabelled(scratch.write("a.txt", "label\ttext\npos\tOne, two.\nneg\tThree\n")) ==
        std::vector<std::string>{"One, two.", "Three"});
  CHECK(read_unlabelled(scratch.write("a.txt", "One, two.\nThree\n"), {.text_column = "Answer"}) ==
        std::vector<std::string>{"One, two.", "Three"});
}

}  // namespace
}  // namespace heed::datasets
