// A model remembers how its data was read.
#include "tests/cli/workplace.h"

namespace {

// With the columns text, Answer, label and Mood, where the second and the fourth belong together.
std::string survey_rows(int first, const std::string& cafe) {
  std::string rows = "text,Answer,label,Mood\n";
  for (int i = first; i < first + 40; ++i)
    rows += fmt::format("other,{} n{},x,{}\n", i % 2 == 0 ? cafe : "tea", i,
                        i % 2 == 0 ? "up" : "down");
  return rows;
}

const std::string learn_mood = "train cnn --set embedding=8 filters=8 lr=0.05 --epochs 10 --json ";

}  // namespace

TEST_CASE("Later commands take the columns and the encoding of the training") {
  const Workplace place;
  place.write("old.csv", survey_rows(0, "caf\xe9"));
  place.write("new.csv", survey_rows(100, "caf\xe9"));
  place.write("utf8.csv", survey_rows(100, "café"));
  REQUIRE(
      place
          .heed(learn_mood +
                "--data old.csv --text-column Answer --label-column 4 --encoding cp1252 --out m")
          .code == 0);
  const auto scores = place.heed("eval m --data new.csv --json").json();
  CHECK(scores["read_reports"][0]["label_column"] == "Mood");
  CHECK(scores["test"]["accuracy"] == 1);
  CHECK(place.heed("eval m --data utf8.csv --json").json()["test"] == scores["test"]);
  const std::string answers = place.heed("predict m --input new.csv").out;
  CHECK(lines_of(answers).at(0).starts_with("up\t"));
  CHECK(place.heed("predict m --input utf8.csv").out == answers);

  place.write("damaged.csv", survey_rows(100, "café") + "other,caf\xe9,x,up\n");
  CHECK_THAT(place.heed("predict m --input damaged.csv").err, mentions("line 42: not UTF-8"));
  place.check_refusal("eval m --data damaged.csv", 1, "line 42: not UTF-8");

  REQUIRE(place.heed(learn_mood + "--data new.csv --init m --out m2").code == 0);
  REQUIRE(place.heed("compress m2 --int8 --data old.csv --out small").code == 0);
  CHECK(place.heed("eval small --data old.csv --json").json()["test"]["accuracy"] == 1);

  // Data without those columns is read as usual.
  place.write("usual.csv", "review,Mood,score\ncafé,up,1\ntea,down,2\n");
  place.write("lines.txt", "__label__up café\n__label__down tea\n");
  for (const char* file : {"usual.csv", "lines.txt"})
    CHECK(place.heed(fmt::format("eval m --json --data {}", file)).json()["test"]["accuracy"] == 1);
  CHECK(place.heed("eval m --data data").code == 0);
}

TEST_CASE("An update keeps exact labels, and the settings that were given") {
  const Workplace place;
  std::string rows = "text,label\n";
  for (int i = 0; i < 15; ++i) rows += fmt::format("coffee n{0},2.1\ntea n{0},3\n", i);
  place.write("a.csv", rows);
  for (int i = 0; i < 15; ++i) rows += fmt::format("milk n{},2.10\n", i);
  place.write("b.csv", rows);
  REQUIRE(place.heed("train --data a.csv --exact-labels --set cost=7 --out m").code == 0);
  REQUIRE(place.heed("train --data b.csv --init m --out m2").code == 0);
  REQUIRE(place.heed("train --data b.csv --init m2 --out m3").code == 0);
  CHECK(place.heed("predict m3 milk --json").json()["label"] == "2.10");
  CHECK(models::Model::load(place / "m3").settings().at("cost") == "7");
}

TEST_CASE("A model that learnt from joined columns knows its rows by either column") {
  const Workplace place;
  Generator random(1);
  const auto words = [&](int count) {
    std::string text;
    for (int i = 0; i < count; ++i) text += fmt::format(" w{}", random.below(900));
    return text;
  };
  std::string rows = "Subject,Body,label\n";
  for (int i = 0; i < 100; ++i)
    rows += words(2) + "," + words(3 + i % 20) + (i % 2 == 0 ? ",up\n" : ",down\n");
  place.write("a.csv", rows);
  REQUIRE(place.heed(learn_mood + "--data a.csv --text-column Subject,Body --out m").code == 0);
  const auto examples = [&](const std::string& column) {
    return place.heed("eval m --data a.csv --json --text-column " + column)
        .json()["examples"]["test"];
  };
  for (const char* column : {"Subject,Body", "Subject", "Body"}) CHECK(examples(column) == 10);
  place.write("b.csv", "Subject,Body,label\nw1,w2,up\nw3,w4,down\n");
  CHECK_THAT(place.heed("eval m --data b.csv --text-column Body").err,
             mentions("may not recognise its own rows"));
}

TEST_CASE("Several files train the model that one with all their rows would") {
  const Workplace place;
  std::string first = "text,label\n", second, both = first;
  for (int i = 0; i < 15; ++i) first += fmt::format("coffee n{0},up\ntea n{0},down\n", i);
  both = first;
  for (int i = 0; i < 15; ++i) {
    second += fmt::format(
        R"({{"class": "UP", "review": "cocoa n{0}"}}{1}{{"class": "flat", "review": "milk n{0}"}}{1})",
        i, '\n');
    both += fmt::format("cocoa n{0},up\nmilk n{0},flat\n", i);
  }
  place.write("a.csv", first);
  place.write("b.jsonl", second);
  place.write("both.csv", both);
  const auto joined = place.heed("train --data a.csv --data b.jsonl auto --out m");
  CHECK_THAT(joined.err, mentions("'UP' as 'up'"));
  CHECK_THAT(place.heed("train --data a.csv b.jsonl").err, mentions("--data before each file"));
  REQUIRE(place.heed("train --data both.csv --out n").code == 0);
  CHECK(detail::read_file(place / "m/model.safetensors") ==
        detail::read_file(place / "n/model.safetensors"));
  CHECK(place.heed("eval m --data a.csv --data b.jsonl").out ==
        place.heed("eval n --data both.csv").out);
  CHECK_THAT(place.heed("eval m --test a.csv --test b.jsonl").out, mentions("of 60 examples"));
  CHECK_THAT(place.heed("train --data a.csv --data b.jsonl --exact-labels --out o").err,
             mentions("none of the labels of a.csv"));
}

TEST_CASE("A later file is read like the first, and doubted if it is unlike it") {
  const Workplace place;
  std::string rows = "text,category,value\n";
  for (int i = 0; i < 15; ++i)
    rows += fmt::format("coffee n{0},red,10{0}\ntea n{0},blue,20{0}\n", i);
  place.write("a.csv", rows);
  place.write("b.csv", "label,category,text,value\nx,red/blue,milk,1.25\ny,red,cocoa,2.5\n");
  const auto lists = place.heed("train --data a.csv --data b.csv --multi-label --out m");
  CHECK_THAT(lists.err, mentions("2 labels in training"));
  CHECK_THAT(place.heed("train --task regress --data a.csv --data b.csv --label-column value").err,
             mentions("in the same unit?"));
  REQUIRE(place.heed("train --task regress --data a.csv --label-column value --out r").code == 0);
  CHECK_THAT(place.heed("eval m --test a.csv --test b.csv --text-column 1").err,
             mentions("column 1 is 'text' in a.csv, but 'label' in b.csv"));
  place.write("old.csv", "text,category\nmilk,caf\xe9\n");
  place.write("new.csv", "text,category\ncocoa,café\n");
  const auto mixed = place.heed("eval m --test old.csv --test new.csv --encoding cp1252");
  CHECK_THAT(mixed.err, mentions("'café' was not seen") && !mentions("Ã"));
  place.write("d.csv", "text,label\nmilk,hot\ncocoa,cold\n");
  CHECK_THAT(place.heed("train --init m --data a.csv --data d.csv --multi-label").err,
             mentions("'label' of d.csv, not in 'category'"));
  place.write("c.csv", "text,score\nmilk,150\ncocoa,160\n");
  CHECK_THAT(place.heed("eval r --test c.csv").err, mentions("'score' of c.csv, not in 'value'"));
  create_directories(place / "set");
  place.write("set/train.csv", rows);
  place.write("set/test.csv", "text,category\njuice,red\n");
  CHECK_THAT(place.heed("eval m --data set --data b.csv").err, mentions("score b.csv by itself"));
  CHECK_THAT(place.heed("train --data set --data a.csv").err,
             mentions("none of the rest is tested"));
}

TEST_CASE("Files are joined for other tasks too, unless they are of different kinds") {
  const Workplace place;
  std::string pairs, turned, tags;
  for (int i = 0; i < 20; ++i) {
    pairs += fmt::format("das haus{0}\tthe house{0}\n", i);
    turned += fmt::format("the house{0} .\tdas haus{0} .\n", i);
    tags += fmt::format("-DOCSTART- O\n\nAda{} B-PER\nwrote O\n\n", i);
  }
  place.write("a.tsv", "de\ten\n" + pairs);
  place.write("b.tsv", "en\tde\nmouse\tmaus\n");
  place.write("turned.tsv", turned);
  place.write("a.conll", tags);
  place.write("b.conll", "Bo B-PER\nran O\n");
  place.write("lower.conll", "Bo B-per\nran O\n");
  place.write("runs.conll", "Bo PER\nran O\nfar O\n");
  const auto rows = [&](const std::string& command) {
    const auto counts = place.heed(command + " --epochs 1 --json").json()["examples"];
    return counts["train"].get<int>() + counts["validation"].get<int>() + counts["test"].get<int>();
  };
  const std::string translate = "train bahdanau --set hidden=8 embedding=8 --data a.tsv --data ";
  const std::string tag = "train --task tag --data a.conll --data ";
  CHECK(rows(translate + "b.tsv") == 21);
  CHECK_THAT(place.heed(translate + "b.tsv --epochs 1").err,
             mentions("b.tsv: tab-separated table, sources in 'de'"));
  CHECK(rows(tag + "b.conll") == 21);
  CHECK_THAT(place.heed(translate + "turned.tsv").err, mentions("the other way round"));
  CHECK_THAT(place.heed(tag + "lower.conll --epochs 1").err, mentions("in training: PER 17\n"));
  REQUIRE(place.heed(tag + "lower.conll --epochs 1 --exact-labels --out exact").code == 0);
  const auto again = place.heed("eval exact --test a.conll --test lower.conll");
  CHECK(again.code == 0);
  CHECK_THAT(again.err, !mentions("'per' as 'PER'"));
  CHECK_THAT(place.heed(tag + "runs.conll").err, mentions("of different kinds"));
  place.write("a.txt", "Some running text.\n");
  CHECK_THAT(place.heed("train gpt --data a.txt --data a.txt").err, mentions("in a folder"));
}

TEST_CASE("An update names its new labels, and doubts a column that has none of the old") {
  const Workplace place;
  std::string rows = "text,label,shop\n";
  for (int i = 0; i < 15; ++i) rows += fmt::format("coffee n{0},up,a\ntea n{0},down,b\n", i);
  place.write("a.csv", rows);
  for (int i = 0; i < 15; ++i) rows += fmt::format("milk n{},level,a\n", i);
  place.write("b.csv", rows);
  REQUIRE(place.heed("train --data a.csv --out m").code == 0);
  const std::string update = "train --init m --data b.csv --out n";
  CHECK_THAT(place.heed(update + " --label-column shop").err,
             mentions("choose it with --label-column"));
  CHECK_THAT(place.heed("eval m --test b.csv --label-column shop").err, mentions("wrong column"));
  CHECK_THAT(place.heed(update + " --json").err, mentions("New labels: 'level'"));
}

TEST_CASE("The answers for a folder name its files") {
  const Workplace place;
  std::string rows = "text,label\n";
  for (int i = 0; i < 15; ++i) rows += fmt::format("coffee n{0},up\ntea n{0},down\n", i);
  place.write("a.csv", rows);
  REQUIRE(place.heed(learn_mood + "--data a.csv --out m").code == 0);
  create_directories(place / "in");
  place.write("in/a\tb.txt", "coffee");
  place.write("in/scan.pdf", "%PDF");
  const auto answer = place.heed("predict m --input ./in/ --json");
  CHECK(answer.json()["file"] == "in/a\tb.txt");
  CHECK(answer.json()["label"] == "up");
  CHECK_THAT(answer.err, mentions("scan.pdf"));
  CHECK_THAT(place.heed("predict m in").err, mentions("give it as --input"));
  place.write("in/empty.txt", "");
  const auto plain = place.heed("predict m --input in");
  CHECK_THAT(plain.out, mentions("in/a\\x09b.txt\tup"));
  CHECK_THAT(plain.err, mentions("in/empty.txt has no token"));
}

TEST_CASE("auto forgets the rows that an update drops, and warns of contradictions") {
  const Workplace place;
  const auto rows = [](int first, int end) {
    std::string all = "text,label\n";
    for (int i = first; i < end; ++i) all += fmt::format("coffee n{0},up\ntea m{0},down\n", i);
    return all;
  };
  place.write("a.csv", rows(0, 40));
  place.write("b.csv", rows(15, 50));
  place.write("c.csv", rows(15, 60) +
                           "coffee n20,down\ncoffee n21,down\ncoffee n22,down\ncoffee n23,down\n");
  REQUIRE(place.heed("train --data a.csv --out a").code == 0);
  CHECK_THAT(place.heed("train --data b.csv --init a --out b").err, mentions("--replace-labels"));
  REQUIRE(place.heed("train --data b.csv --init a --out b --replace-labels").code == 0);
  const auto update = place.heed("train --data c.csv --init b --out c");
  CHECK(update.code == 0);
  CHECK_THAT(update.err, mentions("different labels to copies") && !mentions("the data lacks"));
}

TEST_CASE("A tagger answers the column of raw text that it learnt from") {
  const Workplace place;
  std::string rows;
  for (int i = 0; i < 30; ++i)
    rows += fmt::format(R"({{"query": "Ada n{}", "spans": [[0, 3, "PER"]]}})"
                        "\n",
                        i);
  place.write("a.jsonl", rows);
  REQUIRE(
      place.heed("train --task tag --data a.jsonl --text-column query --epochs 1 --out m").code ==
      0);
  place.write("new.csv", "text,query\na note,Ada\n");
  CHECK_THAT(place.heed("predict m --input new.csv").err, mentions("the column 'query'"));
}

TEST_CASE("A repeated --text-column joins columns, and the model remembers them") {
  const Workplace place;
  std::string rows = "Subject,Description,label\n";
  for (int i = 0; i < 15; ++i)
    rows += fmt::format("coffee,n{0},up\ntea,n{0},down\nn{0},coffee,up\n,tea n{0},down\n", i);
  place.write("a.csv", rows);
  REQUIRE(
      place.heed(learn_mood + "--data a.csv --text-column Subject --text-column 2 --out m").code ==
      0);
  REQUIRE(place.heed(learn_mood + "--data a.csv --init m --out m2").code == 0);
  REQUIRE(place.heed("compress m2 --int8 --data a.csv --out small").code == 0);
  const auto scores = place.heed("eval small --data a.csv --json").json();
  CHECK(scores["read_reports"][0]["text_column"] == "Subject,Description");
  place.write("twice.csv", rows + rows);
  CHECK_THAT(place.heed("predict small --input twice.csv").err,
             mentions("1 repeated header") && mentions("line 62"));
  CHECK(scores["test"]["accuracy"] == 1);

  place.write("new.csv", "Description,Subject\nn1,coffee\ntea,n1\n");
  CHECK_THAT(place.heed("predict small --input new.csv --output out.csv").err,
             mentions("the columns 'Subject,Description'"));
  CHECK_THAT(detail::read_file(place / "out.csv"),
             mentions("n1,coffee,up,") && mentions("tea,n1,down,"));
  CHECK(place.heed("predict small --input new.csv --text-column 2 --text-column Description").out ==
        place.heed("predict small 'coffee n1' 'n1 tea'").out);

  place.write("part.csv", "Description,label\ncoffee,up\ntea,down\n");
  place.check_refusal("predict small --input part.csv", 1, "there is no column 'Subject'");
  CHECK_THAT(place.heed("eval small --data part.csv").err, mentions("reading only 'Description'"));
}

TEST_CASE("Columns without a header are remembered by number, and yield to names") {
  const Workplace place;
  std::string rows;
  for (int i = 0; i < 40; ++i) rows += fmt::format("up\tcoffee n{0}\ndown\ttea n{0}\n", i);
  place.write("bare.tsv", rows);
  REQUIRE(
      place.heed(learn_mood + "--data bare.tsv --text-column 2 --label-column 1 --out m").code ==
      0);
  place.write("named.csv", "text,label\ncoffee,up\ntea,down\n");
  for (const char* file : {"bare.tsv", "named.csv"})
    CHECK(place.heed(fmt::format("eval m --json --data {}", file)).json()["test"]["accuracy"] == 1);
}

TEST_CASE("A model that learnt from another's answers is not scored on its own") {
  const Workplace place;
  std::string rows = "text,predicted_label\n";
  for (int i = 0; i < 40; ++i) rows += fmt::format("coffee n{0},up\ntea n{0},down\n", i);
  place.write("answers.csv", rows);
  REQUIRE(
      place.heed(learn_mood + "--data answers.csv --label-column predicted_label --out m").code ==
      0);
  place.write("checked.csv", "text,label,predicted_label\ncoffee,down,up\ntea,down,down\n");
  CHECK(place.heed("eval m --json --data checked.csv").json()["test"]["accuracy"] == 0.5);
  CHECK(place.heed("eval m --json --data answers.csv").json()["test"]["accuracy"] == 1);
}

TEST_CASE("A translator remembers its direction") {
  const Workplace place;
  std::string german, english, table;
  for (int i = 0; i < 30; ++i) {
    german += fmt::format("Hund {}\n", i);
    english += fmt::format("dog {}\n", i);
    table += fmt::format("Hund {0}\tdog {0}\n", i);
  }
  place.write("corpus/train.de", german);
  place.write("corpus/train.en", english);
  place.write("bare.tsv", table);
  place.write("named.tsv", "de\ten\n" + table);
  const std::string train = "train luong --epochs 1 --beam 1 --set embedding=4 hidden=4 ";
  place.check_refusal(train + "--data corpus", 1, "--source");
  REQUIRE(place.heed(train + "--data corpus --source en --out m").code == 0);
  REQUIRE(place.heed(train + "--data bare.tsv --source 2 --out by-number").code == 0);
  const auto source_in = [&](const std::string& model, const std::string& data) {
    const auto result = place.heed(fmt::format("eval {} --data {} --json", model, data)).json();
    CHECK(result["left_out"] == 27);
    CHECK(result["warnings"].empty());
    return result["read_reports"][0]["source_column"];
  };
  for (const char* data : {"corpus", "named.tsv", "corpus/train.de,corpus/train.en"})
    CHECK(source_in("m", data) == "en");
  CHECK(source_in("by-number", "bare.tsv") == "2");
  CHECK_THAT(place.heed("eval m --data bare.tsv").err, mentions("lacks the model's sides"));
  place.check_refusal("eval m --data bare.tsv", 1, "the wrong way round");
  place.check_refusal(train + "--data bare.tsv --init m", 1, "the wrong way round");
  place.check_refusal("eval m --data named.tsv --source de", 1, "was read with --source 'en'");
  CHECK(place.heed("eval m --data dates --limit 2").code == 0);
}
