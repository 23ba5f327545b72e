// Spellings of labels, lists of them, and rows that are no examples.
#include <fmt/ranges.h>
#include <heed/datasets/read_pairs.h>
#include <heed/datasets/row_reader.h>

#include "tests/datasets/archives.h"
#include "tests/datasets/summaries.h"
#include "tests/support/catch.h"

namespace heed::datasets {
namespace {

struct LabelFiles {
  using Cells = std::vector<std::string>;

  // The labels of each row, as in "x|x+y".
  std::string read(const Cells& cells, const TextReadOptions& options = {}) const {
    std::string table = "text,label\n";
    for (const std::string& cell : cells) {
      table += "~,\"";
      for (const char c : cell) table.append(c == '"' ? 2 : 1, c);
      table += "\"\n";
    }
    std::string all = testing::summary(read_texts(scratch.write("a.csv", table), options).train);
    std::erase_if(all, [](char c) { return c == '~' || c == '='; });
    return all;
  }

  const TextReadOptions several{.multi_label = true};
  testing::ScratchFolder scratch;
};

TEST_CASE("labels have one key if they differ only in case, spacing or number format") {
  using Pairs = std::vector<std::pair<std::string, std::string>>;
  for (const auto& [one, other] : Pairs{{"Positive", "positive"},
                                        {"Élevé", "e\u0301LEVÉ"},
                                        {"Straße", "STRASSE"},
                                        {"very  good", "Very\u00a0good"},
                                        {"Sci Fi", "scifi"},
                                        {"ｎｅｇ", "neg\u200b"},
                                        {"1", "1.0"},
                                        {"1", "+01."},
                                        {"1", "1,0"},
                                        {"10", "1.000000e+01"},
                                        {"0", "-0.0"},
                                        {".5", "0.50"},
                                        {"-1", "\u22121.0"}}) {
    CAPTURE(one, other);
    CHECK(label_key(one) == label_key(other));
  }
  for (const auto& [one, other] : Pairs{{"A+", "A-"},
                                        {"1.5", "15"},
                                        {"1", "10"},
                                        {"1", "-1"},
                                        {"1 2", "12"},
                                        {"1", "1,000"},
                                        {"2E1", "20"},
                                        {"a_b", "ab"},
                                        {"e", "é"},
                                        {"👍", "👎"},
                                        {"90071992547409921", "90071992547409922"}}) {
    CAPTURE(one, other);
    CHECK(label_key(one) != label_key(other));
  }
}

TEST_CASE_METHOD(LabelFiles, "the spellings of a label are one class, under the commonest") {
  CHECK(read({"Pos", "pos", "pos", "1.0", "1"}) == "pos|pos|pos|1|1");
  CHECK(read({"a|A", "a"}, several) == "a|a");
  CHECK(read({"Pos", "pos"}, {.exact_labels = true}) == "Pos|pos");
  CHECK(read({"1.0", "POS", "new"}, {.known_labels = {"1", "pos"}}) == "1|pos|new");
  CHECK(read({"Pos", "pos", "POS"}, {.known_labels = {"Pos", "pos"}}) == "Pos|pos|POS");
  CHECK(read({"True", "False", "1", "0.0", "True", "False"}) == "True|False|True|False|True|False");
  CHECK(read({"TRUE", "FALSE"}, {.known_labels = {"0", "1"}}) == "1|0");
  CHECK(read({"1", "unsure"}, {.known_labels = {"False", "True"}}) == "True|unsure");
  CHECK(read({"true", "1"}, {.known_labels = {"1", "true"}}) == "true|1");

  scratch.write("set/train.csv", "text,label\na,1\n");
  scratch.write("set/test.csv", "text,label\nb,1.0\nc,1.0\n");
  const TextSplits data = read_texts(scratch / "set");
  CHECK(data.test.classes == Cells{"1"});
  REQUIRE(data.read_reports[1].respelled.size() == 1);
  CHECK(data.read_reports[1].respelled[0].first == "1.0");
}

TEST_CASE_METHOD(LabelFiles,
                 "lists of labels are read as common tools write them, or refused by name") {
  for (const std::string list : {"a|b",
                                 "a;b",
                                 "a, b",
                                 "a#b",
                                 "a，b",
                                 "a、b",
                                 "a\nb",
                                 "['a', 'b']",
                                 "[u'a', u'b']",
                                 "['a'\n 'b']",
                                 R"(["a","\u0062"])",
                                 R"(['\x61', 'b'])",
                                 "[a, b]",
                                 "{'b', 'a'}",
                                 "{a,b}",
                                 "('a', 'b')",
                                 R"(c("a", "b"))",
                                 "frozenset({'a', 'b'})",
                                 "array(['a', 'b'], dtype=object)",
                                 "[np.str_('a'), np.str_('b')]",
                                 "WrappedArray(a, b)"}) {
    CAPTURE(list);
    CHECK(read({list, "a", "b"}, several) == "a+b|a|b");
    CHECK(read({list}, several) == "a+b");
    CHECK_THROWS_WITH(read({list, "a", "b"}), mentions("`multi_label`"));
  }
  for (const std::string list : {"0,4", "[0 4]", "[0, 4]", "(0, 4)", "[np.int64(0), np.int64(4)]",
                                 "tensor([0., 4.])", "0 4"}) {
    CAPTURE(list);
    CHECK(read({list, "0", "4"}, several) == "0+4|0|4");
    if (list != "0 4") CHECK_THROWS_WITH(read({list, "0", "4"}), mentions("`multi_label`"));
  }
  CHECK_THROWS_WITH(read({"a b", "a c", "b c", "a", "b", "c"}),
                    mentions("lists of labels, such as 'a b'"));
  CHECK_THROWS_WITH(read({"[0]", "[1, 6]"}), mentions("line 3: several labels"));
  CHECK_THROWS_WITH(read({"[1 6]"}), mentions("line 2: several labels"));
  CHECK_THROWS_WITH(read({"a#b", "b#c", "c#a"}), mentions("such as 'a#b'"));
  CHECK(read({"a", "set()", "[]", "()", "character(0)"}, several) == "a||||");
  CHECK(read({"['a']", "[3]", "[]"}) == "a|3");
  CHECK_THROWS_WITH(read({"[0, 1, 0]"}, several),
                    mentions("line 2") && mentions("a flag for each class"));
}

TEST_CASE_METHOD(LabelFiles, "labels that only look like lists stay whole") {
  for (const Cells& cells : std::vector<Cells>{{"C#", "F#", "C"},
                                               {"FOOD#PRICE", "FOOD#TASTE", "DRINK#PRICE"},
                                               {"Arts, crafts", "Arts"},
                                               {"good", "very good", "bad", "very bad"},
                                               {"[deleted]", "(none)"},
                                               {"[0, 10]", "[10, 20]", "[20, 30]"},
                                               {"1", "1,5", "4", "4,5", "5"},
                                               {"en/de", "de/en", "fr/en", "en/fr"}}) {
    CHECK(read(cells) == fmt::format("{}", fmt::join(cells, "|")));
  }
  CHECK(read({"C#", "very good", "good", "C# basics"}, several) == "C#|very good|good|C# basics");
  CHECK(read({"FOOD#PRICE;FOOD#TASTE"}, several) == "FOOD#PRICE+FOOD#TASTE");
  CHECK(read({"a#b"}, {.multi_label = true, .known_labels = {"a#c"}}) == "a#b");
  CHECK(read({"0,4", "0", "4"}, {.exact_labels = true}) == "0,4|0|4");
  CHECK(read({"0,4", "0", "4"}, {.known_labels = {"0,1"}}) == "0,4|0|4");
  CHECK(read({"['a', 'b']"}, {.known_labels = {"['a']"}}) == "['a', 'b']");
}

TEST_CASE_METHOD(LabelFiles, "a row with no label is pointed to each model's answers") {
  const auto file = scratch.write(
      "a.csv",
      "text,label,predicted_label,predicted_probability,predicted2_label\na,x,,,\nb,,y,1,z\n");
  CHECK_THAT(read_texts(file).read_reports[0].skipped.at(0).reason,
             mentions("from 'predicted_label' or 'predicted2_label' there"));
}

TEST_CASE_METHOD(LabelFiles, "a spreadsheet's total is no example of any task") {
  for (
      const std::string table :
      {"text,label\na,1\nb,1\nTotal,2\n", "text,label\na,1\nb,1\nGrand Total:,\"1,234\"\n,\n",
       "label,text\n1,a\n1,b\n合计,2\n", "id,text,label\n7,a,1\n8,b,1\nSum,2,1\n",
       R"([{"label": 1, "text": "a"}, {"label": 1, "text": "b"}, {"label": 2, "text": "Total"}])"}) {
    CAPTURE(table);
    const auto file = scratch.write("a", table);
    const TextSplits data = read_texts(file);
    CHECK(testing::summary(data.train) == "a=1|b=1");
    CHECK(data.train.classes == Cells{"1"});
    CHECK_THAT(testing::summary(data.read_reports[0]), mentions("total row: 1"));
    CHECK(read_texts(file, {.multi_label = true}).train.classes == Cells{"1"});
    CHECK(read_texts(file, {.numeric_labels = true}).train.size() == 2);
    CHECK(read_unlabelled(file) == Cells{"a", "b"});
    CHECK(read_texts(file, {.exact_labels = true}).train.size() == 3);
  }
  const auto flags = scratch.write("a", "text,x,y\na,1,0\nb,1,1\nTotal,2,1\n");
  CHECK(read_texts(flags, {.label_column = "x,y", .multi_label = true}).train.size() == 2);
  CHECK(read_pairs(scratch.write("a", "source,target\na,b\nc,d\nTotal,2\n")).train.size() == 2);

  CHECK(read_pairs(scratch.write("a", "source,target\na,b\nc,d\nTotal,Gesamt\n")).train.size() ==
        3);
  CHECK(read_texts(scratch.write("a", "text,label\na,1\nb,0\ntotal,1\n")).train.size() == 3);
  CHECK(read_texts(scratch.write("a", "text,label\na,x\nb,y\nc,total\n")).train.size() == 3);
}

TEST_CASE_METHOD(LabelFiles, "the exports of annotation tools give their labels, or an error") {
  CHECK(read({"a", R"({"choices": ["a", "b, c"]})", R"({"choices":[]})"}, several) == "a|a+b, c|");
  CHECK(read({"a", R"({"choices": ["b"]})"}) == "a|b");
  CHECK_THROWS_WITH(read({"a", R"({"choices": ["a", "b"]})"}), mentions("('a', 'b') need"));
  for (const char* cell : {"{'a': 1, 'b': 0}", R"([{"taxonomy": [["a"]]}])"})
    CHECK_THROWS_WITH(read({"a", cell}, several),
                      mentions("line 3") && mentions("keys and values"));

  const auto file = scratch.write("a.jsonl", R"({"text": "1", "label": "a", "answer": "accept"}
      {"text": "2", "label": {"choices": ["a", "b"]}}
      {"text": "3", "label": "b", "answer": "reject"})");
  const TextSplits data = read_texts(file, several);
  CHECK(testing::summary(data.train) == "1=a|2=a+b");
  CHECK(testing::summary(data.read_reports[0]) == "not accepted: 1, line 3;");
  CHECK(testing::summary(read_texts(file, {.label_column = "answer"}).train) ==
        "1=accept|3=reject");
}

TEST_CASE_METHOD(LabelFiles, "whole numbers in JSON keep all their digits") {
  const auto file = scratch.write("a.jsonl", R"({"text": "a", "label": 123456789012345678901230}
                                                {"text": "b", "label": 123456789012345678901231})");
  CHECK(read_texts(file).train.classes ==
        Cells{"123456789012345678901230", "123456789012345678901231"});
}

TEST_CASE_METHOD(LabelFiles, "a mistyped column is looked for in the header, and not in a title") {
  const auto file =
      scratch.write("a.csv", "Made:;today;;\nid;Subject;Body;Topic\n1;a;b;x\n2;c;d;y\n");
  CHECK_THROWS_WITH(read_texts(file, {.label_column = "Topc"}),
                    mentions("line 2: there is no column 'Topc'; the columns are 'id', 'Subject'"));
  CHECK_THROWS_WITH(read_texts(file, {.text_column = "Subject,Bdy"}),
                    mentions("line 2: there is no column 'Bdy';"));
  CHECK(testing::summary(read_texts(file, {.text_column = "2", .label_column = "Topic"}).train) ==
        "a=x|c=y");
}

TEST_CASE_METHOD(LabelFiles, "several columns make one text, in every format") {
  const std::string asked = "Subject,What, exactly";
  for (const auto& [name, bytes] : std::vector<std::pair<std::string, std::string>>{
           {"a.csv", "\"What, exactly\",Subject,label\nb, a ,x\n,c,y\nd,,x\n ,,y"},
           {"a.jsonl", R"({"Subject": "a", "What, exactly": "b", "label": "x"}
                          {"Subject": "c", "label": "y"}
                          {"Subject": null, "What, exactly": "d", "label": "x"}
                          {"label": "y"})"},
           {"a.json", R"({"Subject": ["a", "c", "", ""], "What, exactly": ["b", "", "d", ""],
                          "label": ["x", "y", "x", "y"]})"}}) {
    CAPTURE(name);
    const auto file = scratch.write(name, bytes + "\n");
    const TextSplits data = read_texts(file, {.text_column = asked});
    CHECK(testing::summary(data.train) == "a\n\nb=x|c=y|d=x");
    CHECK(data.read_reports[0].text_column == asked);
    CHECK_THAT(testing::summary(data.read_reports[0]), mentions("no text: 1"));
    CHECK(read_unlabelled(file, {.text_column = asked}) == data.train.texts);
    Cells texts;
    for (const InputRow& row : RowReader(file, {.text_column = asked}).next())
      texts.push_back(row.text);
    CHECK(texts == Cells{"a\n\nb", "c", "d", ""});
    CHECK_THROWS_WITH(read_texts(file, {.text_column = "Subject,label"}),
                      mentions("cannot be both"));
  }
  const auto bare = scratch.write("bare.csv", "a,12,x\nb,3,x\n");
  CHECK(testing::summary(read_texts(bare, {.text_column = "1,2", .label_column = "3"}).train) ==
        "a\n\n12=x|b\n\n3=x");
  CHECK_THROWS_WITH(read_texts(bare, {.text_column = "1,2", .pair_column = "3", .no_labels = true}),
                    mentions("only one column"));

  // A model's columns must all be there, or none.
  const auto first_text = [&](const std::string& name, const std::string& bytes) {
    return RowReader(scratch.write(name, bytes), {.preferred_column = "Subject,Body"})
        .next()
        .at(0)
        .text;
  };
  CHECK(first_text("b.csv", "body,subject\nb,a\n") == "a\n\nb");
  CHECK(first_text("b.csv", "id,text\n1,a\n") == "a");
  CHECK_THROWS_WITH(first_text("b.csv", "id,Body\n1,a\n"), mentions("no column 'Subject'"));
}

TEST_CASE_METHOD(LabelFiles, "a Markdown fence is no text") {
  for (const std::string inside :
       {"text,label\na,x\n", "text\na\n", "a\n", "{\"text\": \"a\"}\n", "__label__x a\n"}) {
    CAPTURE(inside);
    const auto file =
        scratch.write(inside == "text\na\n" ? "a.csv" : "a", "```csv\n" + inside + "```\n");
    CHECK(read_unlabelled(file) == Cells{"a"});
    const std::vector<InputRow> rows = RowReader(file).next();
    REQUIRE(rows.size() == 1);
    CHECK(rows[0].text == "a");
  }
  CHECK(testing::summary(
            read_texts(scratch.write("a", "```\n__label__x a\n```\n"), several).train) == "a=x");
  CHECK(testing::summary(read_texts(scratch.write("a", "text,label\n\"a\n```\nb\",x\n")).train) ==
        "a\n```\nb=x");
}

}  // namespace
}  // namespace heed::datasets
