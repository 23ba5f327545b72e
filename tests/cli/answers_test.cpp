// `predict` on tables, and what becomes of a command whose output has nowhere to go.
#include "tests/cli/workplace.h"
#include "tests/datasets/sounds.h"

namespace {

std::string predict_with(const std::string& sample) {
  return fmt::format("predict '{}/tests/samples/model-v1/{}' ", HEED_SOURCE_DIR, sample);
}

}  // namespace

TEST_CASE("predict gives one answer a row, from a file, gzip or a pipe") {
  const Workplace place;
  const std::string table = "id,text,label\n1,\"great,\nfilm\",a\n2,,b\n3,awful,c\n";
  place.write("in.csv", table);
  place.write("in.jsonl", "{\"say\": \"great,\\nfilm\"}\n{}\n{\"say\": \"awful\"}\n");
  for (const char* model : {"han", "luong"}) {
    CAPTURE(model);
    const std::string predict = predict_with(model) + "--json ";
    const std::string expected = place.heed(predict + "'great,\nfilm' '' awful").out;
    REQUIRE(lines_of(expected).size() == 3);
    CHECK(place.heed(predict + "--input in.csv").out == expected);
    CHECK(place.heed(predict + "--input in.jsonl --text-column say").out == expected);
    CHECK(place.heed(predict, table).out == expected);
    CHECK(place.shell("gzip <in.csv | \"$heed\" " + predict).out == expected);
    CHECK(lines_of(place.heed(predict + "--input in.csv --lines").out).size() == 5);
    place.check_refusal(predict + "in.csv", 2, "--input");
  }
  place.check_refusal(predict_with("han") + "--input in.jsonl", 1, "--text-column");
  place.check_refusal(predict_with("han") + "good --output out.csv", 2, "--output");
}

TEST_CASE("A text on the command line is read as it stands, whatever it looks like") {
  const Workplace place;
  const std::string predict = predict_with("../model-v2/gpt") + "--json --max-tokens 0 ";
  const Outcome given = place.heed(predict + "[a,b] [deleted] [] [[aa]] ++ {} %% '\1' models");
  CHECK(lines_of(given.out).size() == 9);
  CHECK(given.out ==
        place.heed(predict + "--lines", "[a,b]\n[deleted]\n[]\n[[aa]]\n++\n{}\n%%\n\1\nmodels\n")
            .out);
  place.check_refusal(predict + "--seed [1]", 2, "not '[1]'");
  place.check_refusal("info [1]", 2, "expected: [1];");
}

TEST_CASE("predict --output writes the table with its answers, whole or not at all") {
  const Workplace place;
  place.write("in.csv", "id,text,label\n-1,great,=a\n2,,b\n");
  const std::string predict = predict_with("han") + "--input in.csv ";
  const auto given = lines_of(place.heed(predict).out);
  const Outcome outcome = place.heed(predict + "--output out.tsv --json");
  CHECK(outcome.json()["rows"] == 2);
  CHECK_THAT(outcome.err, mentions("An apostrophe now starts 1 cell"));
  const std::string written = detail::read_file(place / "out.tsv");
  CHECK(written == fmt::format("id\ttext\tlabel\tpredicted_label\tpredicted_probability\n"
                               "-1\tgreat\t'=a\t{}\n2\t\tb\t{}\n",
                               given.at(0), given.at(1)));
  place.check_refusal(predict + "--output out.tsv", 1, "--overwrite");
  place.check_refusal(predict + "--output ./in.csv --overwrite", 1, "it is the input");
  place.check_refusal(predict_with("han") + "--output in.csv --overwrite <in.csv", 1,
                      "it is the input");
  place.write("bad.csv", "id,text\n1,good\n2,\"open\n");
  place.check_refusal(predict_with("han") + "--input bad.csv --output out.tsv --overwrite", 1,
                      "line 3");
  CHECK(detail::read_file(place / "out.tsv") == written);

  REQUIRE(place.heed(predict + "--top 2 --output top.jsonl").code == 0);
  const auto top = nlohmann::json::parse(lines_of(detail::read_file(place / "top.jsonl")).at(0));
  CHECK(top["label"] == "=a");
  CHECK(top["predicted_probability"] >= top["predicted_probability_2"]);
  REQUIRE(place.heed(predict_with("luong") + "--input in.csv --n-best 2 --output best.csv").code ==
          0);
  CHECK(lines_of(detail::read_file(place / "best.csv")).at(0) ==
        "id,text,label,predicted_text,predicted_score,predicted_text_2,predicted_score_2");
}

TEST_CASE("A table of recordings is transcribed from its own folder") {
  if (!testing::has_audio()) return;
  const Workplace place;
  place.write("calls/clips/a.wav", testing::wav(std::vector<float>(800, 0.25)));
  place.write("calls/all.csv", "path,text\nclips/a.wav,x\n,y\n");
  CHECK(place.heed(predict_with("las") + "--input calls/all.csv").out ==
        place.heed(predict_with("las") + "calls/clips/a.wav").out + "\n");
}

TEST_CASE("train saves its model wherever its output goes, and owns up to a lost result") {
  const Workplace place;
  // A pipe whose reader has surely gone, as descriptor 4.
  const std::string dead_pipe = "rm -f p; mkfifo p; exec 3<>p 4>p 3<&-; ";
  const std::string train = "\"$heed\" " + train_tiny + "--epochs 1 --out ";
  REQUIRE(place.shell(train + "plain").code == 0);
  const std::string weights = detail::read_file(place / "plain/model.safetensors");
  int run = 0;
  for (const auto& [redirection, code, message] :
       std::vector<std::tuple<std::string, int, std::string>>{
           {"2>&1 | head -2", 0, ""},
           {">&4 2>&4", 0, ""},
           {">&4", 0, "The work is saved"},
           {"2>&4", 0, ""},
           {"2>/dev/full", 0, ""},
           {">/dev/full", 1, "No space left"},
           {"<&- >&- 2>&-", 1, ""},
           {">&-", 1, "cannot write to standard output"}}) {
    CAPTURE(redirection);
    const std::string folder = fmt::format("run{}", ++run);
    const Outcome outcome =
        place.shell(fmt::format("{}{}{} {}", dead_pipe, train, folder, redirection));
    CHECK(outcome.code == code);
    CHECK_THAT(outcome.err, mentions(message));
    CHECK((detail::read_file(place / folder / "model.safetensors") == weights));
    CHECK(exists(place / folder / "report.html"));
  }

  // The hang-up comes while heed waits for its data.
  CHECK(place
            .shell(fmt::format("mkfifo rows; \"$heed\" train cnn --data rows --set embedding=4 "
                               "filters=2 --epochs 1 --out hung & "
                               "exec 5>rows; kill -HUP $!; cat '{}/tests/samples/run-v1/texts.csv' "
                               ">&5; exec 5>&-; wait $!",
                               HEED_SOURCE_DIR))
            .code == 0);
  CHECK(exists(place / "hung/report.html"));
}

TEST_CASE("predict ends quietly when its reader has gone, and help on a full disk is an error") {
  const Workplace place;
  const Outcome outcome =
      place.shell("yes great | { \"$heed\" " + predict_with("han") + "; echo $? >&2; } | head -1");
  CHECK(lines_of(outcome.out).size() == 1);
  CHECK(outcome.err == "141\n");
  place.check_refusal("--help >/dev/full", 1, "No space left");
  place.check_refusal(predict_with("han") + "<&-", 1, "standard input");
}

TEST_CASE("train names the task that its data is for, if heed lacks it") {
  const Workplace place;
  std::string scores = "text,label\n";
  for (int i = 0; i < 40; ++i) scores += fmt::format("text {},{}\n", i, i / 7.0);
  place.write("scores.csv", scores);
  place.write("pairs.csv", "text,text_pair,label\na,b,1\nc,d,0\n");
  place.write("names.conll", "Ada\tB-PER\nsings\tO\n\nBob\tB-PER\n");
  for (const std::string model : {"cnn", "luong"}) {
    place.check_refusal("train " + model + " --data scores.csv", 1, "regression");
    place.check_refusal("train " + model + " --data pairs.csv", 1, "text-pair classification");
    place.check_refusal("train " + model + " --data names.conll", 1, "tagging");
  }
}

TEST_CASE("Taggers, embedders and language models answer each line in order, whatever it holds") {
  const Workplace place;
  std::string words;
  for (int i = 0; i < 20'000; ++i) words += "word ";
  for (const std::string model : {"bilstm-crf", "pretrained-tag", "pretrained-embed", "gpt"}) {
    CAPTURE(model);
    const std::string predict =
        fmt::format("predict '{}/tests/samples/model-v2/{}' --json {}", HEED_SOURCE_DIR, model,
                    model == "gpt" ? "--temperature 0 --max-tokens 3 " : "");
    const Outcome all = place.heed(predict, "good\n" + words + "\n\na </s> b <unk> <pad>\nzzqx\n");
    const std::vector<std::string> answers = lines_of(all.out);
    REQUIRE(answers.size() == 5);
    const bool tags = answers[0].starts_with(R"({"spans")");  // Which reads windows, and cuts none.
    CHECK((all.err.find("line 2 is cut") == std::string::npos) == tags);
    if (tags) {
      CHECK(nlohmann::json::parse(answers[1])["spans"].back()["end"] > 99'000);
      CHECK(answers[2] == R"({"spans":[]})");
    } else {
      CHECK(answers[4] + "\n" == place.heed(predict + "zzqx").out);
    }
  }
}
