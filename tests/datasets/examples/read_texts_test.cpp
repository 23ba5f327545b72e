#include <heed/core/random.h>
#include <heed/datasets/read_texts.h>
#include <unistd.h>

#include "tests/datasets/archives.h"
#include "tests/datasets/summaries.h"
#include "tests/support/catch.h"

namespace heed::datasets {
namespace {

using namespace std::string_literals;

struct FileCase {
  std::string bytes;
  std::string expected;  // A summary, or a part of an error's message.
  TextReadOptions options = {};
};

TextSplits read_bytes(const std::string& bytes, const TextReadOptions& options = {}) {
  const testing::ScratchFolder scratch;
  return read_texts(scratch.write("data", bytes), options);
}

void check_files_read(const std::vector<FileCase>& cases) {
  for (const FileCase& file : cases) {
    INFO(file.bytes);
    CHECK(testing::summary(read_bytes(file.bytes, file.options).train) == file.expected);
  }
}

void check_files_refused(const std::vector<FileCase>& cases) {
  for (const FileCase& file : cases) {
    INFO(file.bytes.substr(0, 200));
    CHECK_THROWS_WITH(read_bytes(file.bytes, file.options),
                      mentions("/data") && mentions(file.expected) && !mentions("\n"));
  }
}

const TextReadOptions by_number = {.text_column = "1", .label_column = "2"};

TEST_CASE("a first row is an example if its label comes again, and is otherwise counted") {
  std::string rows;
  for (int i = 0; i < 15; ++i) rows += "purrs,cat\nbarks,dog\n";
  CHECK(read_bytes(rows, by_number).train.size() == 30);
  const TextSplits headed = read_bytes("What did you hear?,Animal\n" + rows, by_number);
  CHECK(headed.train.classes == std::vector<std::string>{"cat", "dog"});
  CHECK(testing::summary(headed.read_reports[0]) == "taken for a header: 1, line 1;");
}

TEST_CASE("labels are alike in either Unicode form, and in any of Python's containers") {
  CHECK(read_bytes("text,label\na,n\u00e9\nb,ne\u0301\n").train.classes.size() == 1);
  check_files_read(
      {{"text\tlabel\na\t{'x', 'y'}\nb\t('y',)\n", "a=x+y|b=y", {.multi_label = true}}});
}

TEST_CASE("many rows with a stray quote between tabs are each a record") {
  std::string rows = "label\ttext\n";
  for (int i = 0; i < 2000; ++i) rows += "5\"\t\"x\n";
  CHECK(read_bytes(rows).train.size() == 2000);
}
const TextReadOptions many_labels = {.multi_label = true};

TEST_CASE("a file as people save it reads as the clean one") {
  std::vector<FileCase> cases;
  for (const std::string& bytes : {
           "text,label\n\"Good, é\",pos\nBad,neg\n"s,
           "\ufeff\"text\",\"label\"\r\n\"Good, é\",\"pos\"\r\n\"Bad\",\"neg\""s,
           " Label ; REVIEW_Text \rpos ; Good, é \rneg;\u00a0Bad\u3000\r"s,
           "sentence\tlabel\nGood, é\tpos\nBad\tneg\n"s,
           "cat|label|review\nbook|pos|Good, é\nfilm|neg|Bad\n"s,
           "sep=:\ntext:label\nGood, é:pos\nBad:neg\n"s,
           "Reviews, by \"label;;\n\n;text;label\n0;Good, é;pos\n;;\n1;Bad;neg\nTotal\n"s,
           "标签,评论\npos,\"Good, é\"\n\ufeff标签,评论\nneg,Bad\n"s,
           "text;label\nGood, é;pos;\nBad;neg;\n"s,
           "text;label;note\nGood, é;pos\nBad;neg;seen\n"s,
           "{\"text\": \"Good, \\u00e9\"}\n{\"label\": \"pos\", \"text\": \"Good, é\"}\n\n"
           "{\"x\": {\"text\": [1]}, \"text\": \"Bad\", \"label\": [\"neg\"]}"s,
           "__label__pos\u3000Good, é\r\nBad __label__neg\r\n"s,
           "My notes\n__label__pos\tGood, é\n__label__neg Bad\n"s,
           testing::gzipped("text;label\nGood, é;pos\n") + testing::gzipped("Bad;neg\n"),
       }) {
    cases.push_back({bytes, "Good, é=pos|Bad=neg"});
  }
  check_files_read(cases);
}

TEST_CASE("quotes and unusual characters keep each record whole") {
  check_files_read({
      {"text,label\na\u0085b\u2028c\u2029d,1\n", "a\u0085b\u2028c\u2029d=1"},
      {"text,label\r\n\"a\r\n\r\nb \"\"c\"\"\",1\r\n", "a\n\nb \"c\"=1"},
      {"text,label\na 5\" disk,1\nsay \"no\", \"2\" \n", "a 5\" disk=1|say \"no\"=2"},
      {"text\tlabel\n\"open\t1\n\"So\" bad\t0\n", "\"open=1|\"So\" bad=0"},
      {"text\tlabel\n\"open\t1\nplain\t0\nclose\"\t1\n", "\"open=1|plain=0|close\"=1"},
      {"label\ttext\n1\t\"open\n0\tclose\"\n", "\"open=1|close\"=0"},
      {"label\ttext\n1\t\"a\n\"\"b\"\"\"\n0\t\"c\td\"\n", "a\n\"b\"=1|c\td=0"},
      {"text\tlabel\n\"a\nb\"\t1\n", "a\nb=1"},
      {R"({"text": "a\r\nb\rc", "label": 1.0})", "a\nb\nc=1"},
      {"{\"text\": 7, \"label\": true}\n{\"text\": \"b\", \"label\": -2.5}", "7=true|b=-2.5"},
      {"[Draft]\ntext,label\n{a},__label__x\n", "{a}=__label__x"},
  });
}

TEST_CASE("columns are chosen by name or by number") {
  check_files_read({
      {"text,Star Count\na,5\n", "a=5", {.label_column = "star_count"}},
      {"text,Text,label\na,b,1\n", "b=1", {.text_column = "Text"}},
      {"Title\nv1,text\nham,a\n", "a=ham", {.label_column = "1"}},
      {"text,label\na,x\n", "a=x", by_number},
      {"v1,v2\na,1\nb,0\n", "a=1|b=0", by_number},
      {"a, b\tx\nc, d\ty\n", "a, b=x|c, d=y", by_number},
      {"a,1\n", "a=1", by_number},
  });
}

TEST_CASE("bytes are decoded as the mark or the option says") {
  check_files_read({
      {"text,label\ncaf\xe9 \x80,1\n", "café €=1", {.encoding = "cp1252"}},
      {"text,label\n\xba\xc3,\xb2\xee\n", "好=差", {.encoding = "gb18030"}},
      {"\ufefftext,label\né,1\n", "é=1", {.encoding = "cp1252"}},
      {"\xff\xfe\x87\x65\x2c\x67\t\0\x07\x68\x7e\x7b\r\0\n\0\xe9\0\t\0x\0"s, "é=x"},
  });
  CHECK_THROWS_WITH(read_bytes("a", {.encoding = "klingon"}), mentions("named 'klingon'"));
}

TEST_CASE("a text may have several labels") {
  const TextReadOptions flags = {.label_column = "rude, spam", .multi_label = true};
  const TextReadOptions numbered = {.label_column = "t1,t2", .multi_label = true};
  check_files_read({
      {"text,tags\na,\"y, x\"\nb,x;z|x\nc,\n", "a=x+y|b=x+z|c=", many_labels},
      {"text\ttags\na\t['x, y', \"it's\"]\nb\t[]\nc\t[2, 1]\n", "a=it's+x, y|b=|c=1+2",
       many_labels},
      {"{\"text\": \"a\", \"labels\": [2, \"x\"]}\n{\"text\": \"b\", \"labels\": []}",
       "a=2+x|b=", many_labels},
      {"__label__y __label__x a\nb\n", "a=x+y|b=", many_labels},
      {"text,Labels,Labels\na,,\nb,y,x\nc,1,\n", "a=|b=x+y|c=1", many_labels},
      {"text,tags\na,\"p q,r\"\nb,r / p q\n", "a=p q+r|b=p q+r", many_labels},
      {"text,t1,t2\na,q,p\nb,p,\n", "a=p+q|b=p", numbered},
      {"text,t1,t2\na,1,\nb,1,3\n", "a=1|b=1+3", numbered},
      {"text,t1,t2\na,1,1\nb,0,1\n", "a=t1+t2|b=t2", numbered},
      {"text,t1,t2\na,Y,x\nb,N,x\n", "a=t1+t2|b=t2", numbered},
      {"text,spam,rude\na,1,1.0\nb,0,\nc,TRUE,no\n", "a=rude+spam|b=|c=spam", flags},
      {R"({"text": "a", "spam": true, "rude": 0})", "a=spam", flags},
  });
  CHECK(read_bytes("text,spam,rude\na,0,0\n", flags).train.classes.size() == 2);
  check_files_refused(
      {{"text,spam,rude\na,1,2\n", "line 2: the label column 'rude' holds '2'", flags},
       {"text,t1,t2\na,NA,1\nb,0,0\n", "line 2: the label column 't1' holds 'NA'", numbered}});
}

TEST_CASE("corrected answers fill the gaps of a label column") {
  const char* table = "text,code,predicted_label\na,x,y\nb,,y\nc,,\n";
  check_files_read({{table, "a=x|b=y", {.label_column = "code,predicted_label"}}});
  check_files_read({{"text,t1,t2,predicted_labels\na,x,,t2\nb,,,t1|t2\nc,,,\n",
                     "a=t1|b=t1+t2|c=",
                     {.label_column = "t1,t2,predicted_labels", .multi_label = true}},
                    {"text,p,q,predicted_labels\na,x,,q\nb,,,q\n",
                     "a=p|b=q",
                     {.label_column = "p,q,predicted_labels", .multi_label = true}}});
  check_files_read({{"text,t1,t2,predicted_labels\na,1,0,\nb,,,t3\n",
                     "a=t1|b=t3",
                     {.label_column = "t1,t2,predicted_labels", .multi_label = true}},
                    {"text,predicted_1,predicted_2\na,x,y\nb,,y\n",
                     "a=x|b=y",
                     {.label_column = "predicted_1,predicted_2"}},
                    {R"({"text": "a", "tags": ["p"], "predicted_labels": ["q"]})"
                     "\n"
                     R"({"text": "b", "tags": [], "predicted_labels": ["q"]})",
                     "a=p|b=q",
                     {.label_column = "tags,predicted_labels", .multi_label = true}}});
  CHECK_THAT(read_bytes(table, {.label_column = "code"}).read_reports.at(0).skipped.at(0).reason,
             mentions("'predicted_label'"));
}

TEST_CASE("a survey's questions and their ids are no examples") {
  check_files_read({{"text,label\nWhy?,Code\n\"{\"\"ImportId\"\":\"\"QID1\"\"}\",\na,x\n", "a=x"},
                    {"StartDate,text,label\nStart Date,Why?,Code\n1,a,x\n", "a=x"}});
  // As when a run of release 1.0 resumes.
  CHECK(read_bytes("StartDate,text,label\nStart Date,Why?,Code\n1,a,x\n", {.exact_labels = true})
            .train.size() == 2);
}

TEST_CASE("every row without an example is counted") {
  const TextSplits data = read_bytes(
      "Title\n\nid,Text,label\n1,\"a\nb\",z\n2, ,y\n3,c,\n4,d\n,,\nID,text,label\n5,e,b\n");
  CHECK(data.train.classes == std::vector<std::string>{"b", "z"});
  const ReadReport& source = data.read_reports.at(0);
  CHECK(fmt::format("{} {} {} {}", source.format, source.text_column, source.label_column,
                    source.examples) == "comma-separated table Text label 2");
  CHECK(testing::summary(source) ==
        "above the header: 1, line 1;empty row: 2, line 2;no text: 1, line 6;no label: 2, line 7;"
        "repeated header: 1, line 10;");
}

TEST_CASE("a file that cannot be read is an error with the place and the cause") {
  const std::string object = "{\"text\": \"a\", \"label\": 1}\n";
  check_files_refused({
      {"", "the file is empty"},
      {"text,label\n", "a header and no row"},
      {"text,label\na,\n", "no examples; skipped: no label (1, first at line 2)"},
      {"text,label\na,1\n\"b,0\nc,1\n", "line 3: a quote is never closed"},
      {"text,label\n\"a,1\n\"b\",0\n", "line 2: a quote is never closed, or line 3"},
      {"text,label\n\"a\" b,1\n", "line 2: text follows a closing quote"},
      {"label,text\n1,a\n0,b, c\n", "line 3: 3 fields, but the header has 2"},
      {"label,text,note\n1,a,\n0,b, c,\n", "line 3: 4 fields"},
      {"a, b,x\nc, d,x\ne,y\n", "line 1: 3 fields, but other rows have 2", by_number},
      {"text,label\na,1\nlabel,text\n0,b\n", "line 3: the header comes again"},
      {"review,comment,label\na,b,1\n",
       "'review', 'comment', 'label'; choose one with `text_column`"},
      {"Title\nid;text\n1;a\n", "the columns are 'id', 'text'; choose one with `label_column`"},
      {"text,label\na,1\n", "there is no column 'stars'", {.label_column = "stars"}},
      {"text,label\na,1\n", "there is no column '3'", {.label_column = "3"}},
      {"text,label\na,1\n", "both the text and the label", {.label_column = "1"}},
      {"text,a,b\nx,1,0\n", "need `multi_label`", {.label_column = "a,b"}},
      {"__label__a x\n__label__a __label__b y\n",
       "line 2: several labels ('a', 'b') need `multi_label`"},
      {R"({"text": "a", "label": [1, 2]})", "line 1: several labels"},
      {object + "{\"text\": \"b\"", "line 2: not JSON"},
      {"# Reviews\n" + object, "line 1: not JSON"},
      {object + "[1]", "line 2: not a JSON object"},
      {R"({"text": "a", "label": {"b": 1}})", "'label' holds nested values"},
      {R"({"text": ["a"], "label": 1})", "'text' holds an array"},
      {R"({"text": "a", "label": 1, "label": 2})", "'label' occurs twice"},
      {"text,label\na,1\nb,\xe9\n",
       "line 3: not UTF-8 text (at the byte E9); name the file's encoding with `encoding`"},
      {"text,label\na,\xe4\xb8", "line 2: not UTF-8"},
      {"t\0e\0x\0t\0"s, "`encoding` utf-16le"},
      {"\xd0\xcf\x11\xe0", "export it as CSV"},
      {"PAR1\x15", "Parquet"},
      {"BZh51AY&SY", "cut off or damaged"},
      {testing::gzipped("text,label\na,1\n").substr(0, 20), "cut off"},
      {testing::gzipped("no table\n" + std::string(1 << 17, '\n')) + "junk", "damaged"},
  });
}

TEST_CASE("a file past a limit is refused") {
  std::string classes = "text,label\n";
  for (int i = 0; i <= 100'000; ++i) classes += fmt::format("a,{}\n", i);
  const std::string half(8 << 20, 'a');
  check_files_refused({
      {classes, "line 100002: over the limit of 100000 classes"},
      {"text,label\n" + half + half + ",1\n", "line 2: the line is over the limit of 16 MB"},
      {"text,label\n\"" + half + "\n" + half + "\",1\n", "line 2: a quote is not closed within"},
      {"{\"a\":" + std::string(64, '['), "over the limit of 64 levels"},
  });
}

TEST_CASE("a table may come through a pipe") {
  int ends[2];
  REQUIRE(pipe(ends) == 0);
  REQUIRE(write(ends[1], "text,label\na,1\n", 15) == 15);
  close(ends[1]);
  CHECK(testing::summary(read_texts(fmt::format("/dev/fd/{}", ends[0])).train) == "a=1");
  close(ends[0]);
}

std::string csv_cell(const std::string& text, const std::string& line_end) {
  std::string cell;
  for (const char byte : text) {
    cell += byte == '"' ? "\"\"" : byte == '\n' ? line_end : std::string(1, byte);
  }
  return text.find_first_of("\",;|\n") == std::string::npos ? cell : '"' + cell + '"';
}

TEST_CASE("random tables come back as they were written") {
  Generator random(7);
  const auto any_of = [&](std::vector<std::string> choices) {
    random.shuffle(choices);
    return choices[0];
  };
  const auto any_text = [&] {
    std::string text = any_of({"a", "\"", ",", "好"});
    for (int i = 0; i < 8; ++i)
      text += any_of({"", "b", " ", "\"", ",", ";", "|", "\n", "\u2028", "😀"});
    return text + any_of({"z", "\"", ";"});
  };
  for (int round = 0; round < 60; ++round) {
    const std::string separator = any_of({",", ";", "|", "\t"});
    const std::string end = any_of({"\n", "\r\n", "\r"});
    std::string bytes = any_of({"", "\ufeff"}) + any_of({"", "A title" + end});
    bytes += fmt::format("label{0}id{0}text{1}", separator, end);
    std::string expected;
    // Some tables span several blocks.
    for (int row = 0; row < (round % 30 == 0 ? 4000 : 5); ++row) {
      const std::string text = any_text();
      const std::string label = any_of({"x", "y, z", "差"});
      bytes += fmt::format("{1}{0}7{0}{2}{3}", separator, csv_cell(label, end), csv_cell(text, end),
                           end);
      expected += fmt::format("{}{}={}", row == 0 ? "" : "|", text, label);
    }
    check_files_read({{round % 2 == 0 ? bytes : testing::gzipped(bytes), expected}});
  }
}

}  // namespace
}  // namespace heed::datasets
