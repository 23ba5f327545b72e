#include <heed/core/random.h>
#include <heed/datasets/read_pairs.h>
#include <heed/datasets/read_texts.h>

#include "tests/support/catch.h"
#include "tests/support/scratch.h"

namespace heed::datasets {
namespace {

struct TaskFiles {
  Index examples(const std::string& bytes, const TextReadOptions& options = {}) const {
    return read_texts(scratch.write("data.txt", bytes), options).train.size();
  }

  static std::string repeated(const std::string& lines, int times = 4) {
    std::string all;
    for (int i = 0; i < times; ++i) all += lines;
    return all;
  }

  static std::string labelled(Index rows, const std::function<std::string(Index)>& label,
                              char separator = ',') {
    std::string all = fmt::format("text{}label\n", separator);
    for (Index row = 0; row < rows; ++row)
      all += fmt::format("text {}{}{}\n", row, separator, label(row));
    return all;
  }

  testing::ScratchFolder scratch;
};

TEST_CASE_METHOD(TaskFiles, "labelled pairs of texts are refused, unless one column is named") {
  for (const std::string header :
       {"text,text_pair", "sentence1,sentence2", "premise,hypothesis", "Question1,Question2",
        "sentence_A,sentence_B", "question,sentence", "#1 String,#2 String"}) {
    CAPTURE(header);
    const std::string table = header + ",label\na,b,1\nc,d,0\n";
    CHECK_THROWS_WITH(examples(table),
                      mentions("text-pair classification") && mentions("`text_column`"));
    CHECK(examples(table, {.text_column = header.substr(0, header.find(','))}) == 2);
  }
  CHECK_THROWS_WITH(examples(R"({"text": "a", "text_pair": "b", "label": 1})"),
                    mentions("text-pair"));
  CHECK_THROWS_WITH(examples(repeated("news\t3.8\tA man plays a flute.\tA man plays a harp.\n")),
                    mentions("'3' and '4' hold a pair"));
  for (const char* header : {"title,text,label", "question,answer,category", "text,q1,label"})
    CHECK(examples(fmt::format("{}\na,b,1\nc,d,0\n", header)) == 2);
}

TEST_CASE_METHOD(TaskFiles, "quantities are refused as regression, and codes are not") {
  Generator random(5);
  const auto check_refused = [&](const std::string& table) {
    CAPTURE(table.substr(0, 100));
    CHECK_THROWS_WITH(examples(table), mentions("regression") && mentions("'label'"));
  };
  const auto real = [&](Index) { return fmt::format("{}", random.below(1'000'000) / 997.0 - 500); };
  check_refused(labelled(20, real));
  CHECK(examples(labelled(20, real), {.labels_are_classes = true}) == 20);
  check_refused(labelled(300, real) + "no number,NA\n");
  check_refused(labelled(300, real) + "one,cell,too many\n");
  check_refused(
      labelled(3000, [&](Index) { return fmt::format("{:.1f}", random.below(26) / 5.0); }));
  check_refused(labelled(
      3000, [&](Index) { return fmt::format("0,{:02}", random.below(100)); }, ';'));
  check_refused(labelled(300, [&](Index) { return std::to_string(random.below(900'000)); }));

  const std::vector<std::function<std::string(Index)>> classes{
      [](Index row) { return fmt::format("{}.0", row % 2); },
      [](Index row) { return fmt::format("{}", 1 + row % 5); },
      [](Index row) { return fmt::format("{:.1f}", row % 11 / 2.0); },
      [](Index row) { return fmt::format("{}.{}", 1 + row % 7, 1 + row % 9); },
      [](Index row) { return fmt::format("{}.{}", 250 + row % 40 * 13, row % 4); },
      [](Index row) { return fmt::format("{}.0", row % 77); },
      [](Index row) { return fmt::format("{}", row); }};
  for (const auto& label : classes) CHECK(examples(labelled(600, label, '\t')) == 600);
  const auto two_labels = [](Index row) { return fmt::format("{},{}", row % 28, row % 27); };
  CHECK_THROWS_WITH(examples(labelled(600, two_labels, '\t')), mentions("`multi_label`"));
}

TEST_CASE_METHOD(TaskFiles, "tagged tokens and spans are refused as tagging") {
  for (const std::string& bytes :
       {repeated("Ada\tB-PER\nsings\tO\nwell\tO\n\n"),
        repeated("Ada NNP I-NP I-PER\nsings VBZ I-VP O\n\n"),
        repeated("Birds\tNOUN\nsing\tVERB\nwell\tADV\n\n"),
        repeated("# text = Birds "
                 "sing\n1\tBirds\tbird\tNOUN\t_\t_\t2\tnsubj\t_\t_\n2\tsing\tsing\tVERB\t_\t_"
                 "\t0\troot\t_\t_\n\n"),
        "Sentence #,Word,Tag\n" + repeated("1,Ada,B-per\n1,sings,O\n"),
        "text,labels\n" + repeated("Ada sings,B-PER O\n"),
        repeated("{\"tokens\": [\"Ada\", \"sings\"], \"ner_tags\": [1, 0]}\n"),
        repeated("{\"text\": \"Ada sings\", \"label\": [[0, 3, \"PER\"]]}\n"),
        repeated("{\"text\": \"Ada\", \"spans\": [{\"start\": 0, \"end\": 3, \"label\": "
                 "\"PER\"}]}\n")}) {
    CAPTURE(bytes);
    CHECK_THROWS_WITH(examples(bytes), mentions("tagging"));
    CHECK_THROWS_WITH(examples(bytes, {.multi_label = true}), mentions("tagging"));
  }
  const TextReadOptions numbered{.text_column = "1", .label_column = "2"};
  CHECK_THROWS_WITH(examples(repeated("Ada\tB-PER\nsings\tO\n\n"), numbered), mentions("CoNLL"));
  scratch.write("ner/first.conll", repeated("Ada\tB-PER\nsings\tO\n\n"));
  CHECK_THROWS_WITH(read_texts(scratch / "ner"), mentions("tagging"));

  CHECK(examples(repeated("Ada\tF\nBob\tM\nEve\tF\n\n"), numbered) == 12);
  CHECK(examples(repeated("Ada\tO\nBob\tB-\nEve\tAB\n"), numbered) == 12);
  CHECK(examples(R"({"text": "Ada", "spans": [[0, 3, "PER"]], "intent": "call"})") == 1);
}

TEST_CASE_METHOD(TaskFiles, "running text is refused as language modelling") {
  const std::string prose =
      repeated("First Guard:\nWho goes there, and why?\n\nA friend, a neighbour, no more.\n");
  CHECK_THROWS_WITH(examples(prose), mentions("language modelling") && mentions("`unlabelled`"));
  CHECK_THROWS_WITH(examples(prose, {.text_column = "1", .label_column = "2"}),
                    mentions("language modelling"));
  CHECK_THROWS_WITH(examples("text\nGood.\nBad.\n"), mentions("no labels"));
}

TEST_CASE_METHOD(TaskFiles, "a translator refuses the data of other tasks too") {
  const auto pairs = [&](const std::string& bytes, const PairReadOptions& options = {}) {
    return read_pairs(scratch.write("data.txt", bytes), options).train.size();
  };
  CHECK_THROWS_WITH(pairs(repeated("Ada\tB-PER\nsings\tO\n\n")), mentions("tagging"));
  CHECK_THROWS_WITH(pairs("text,text_pair,label\na,b,1\n"),
                    mentions("text-pair") && mentions("`source`"));
  CHECK_THROWS_WITH(pairs(repeated("Who goes there?\nA friend, no more.\nPass.\n")),
                    mentions("language modelling"));
  CHECK_THROWS_WITH(pairs(labelled(40, [](Index row) { return fmt::format("{}", row / 7.0); })),
                    mentions("regression"));
  CHECK(pairs("text,text_pair,label\na,b,1\n", {.source = "text", .target = "text_pair"}) == 1);
  CHECK(pairs("question,answer,label\na,b,1\n") == 1);
  CHECK(pairs(repeated("read\tR EH D\nto\tT UW\nsee\tS IY\n\n")) == 12);
}

}  // namespace
}  // namespace heed::datasets
