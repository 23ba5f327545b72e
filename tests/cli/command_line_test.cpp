// The commands, their output and their exit codes.
#include "tests/cli/workplace.h"

TEST_CASE("train, eval and predict agree, in text and in JSON") {
  const Workplace place;
  const Outcome trained = place.heed(train_tiny + "--json");
  REQUIRE(trained.code == 0);
  const auto result = trained.json();
  CHECK(result["model"] == "bigru-attention");
  CHECK(result["examples"] == nlohmann::json{{"train", 90}, {"validation", 10}, {"test", 100}});
  CHECK(result["train_tokens"] > 2 * 90 * 3);
  CHECK(result["seconds"] >= result["train_seconds"]);
  CHECK(result["out"] == "runs/bigru-attention-1");
  CHECK_THAT(place.heed(train_tiny + "--limit 20 --epochs 1").out,
             mentions("of 20 examples") && mentions("runs/bigru-attention-2"));
  CHECK(place.heed("eval runs/bigru-attention-1 --data data --json").json()["test"] ==
        result["test"]);

  const std::string predict = "predict runs/bigru-attention-1 --json ";
  const Outcome given = place.heed(predict + "good '' 'a </s> b <unk> <pad>' zzqx bad");
  REQUIRE(lines_of(given.out).size() == 5);
  const auto saved = models::TextClassifier::load(place / "runs/bigru-attention-1");
  const auto expected = saved.predict("bad");
  CHECK(nlohmann::json::parse(lines_of(given.out)[4]) ==
        nlohmann::json{{"label", expected.label}, {"probability", expected.probability}});
  const std::vector<std::string> texts{"good", "", "a </s> b <unk> <pad>", "zzqx"};
  for (std::size_t i = 0; i < texts.size(); ++i) {
    CHECK(nlohmann::json::parse(lines_of(given.out)[i])["probability"].get<double>() ==
          Approx(saved.predict(texts[i]).probability).epsilon(1e-6));
  }
  CHECK(place.heed(predict, "good\n\na </s> b <unk> <pad>\nzzqx\nbad\n").out == given.out);
  CHECK(place
            .heed(predict + "--input stdin",
                  "\xef\xbb\xbfgood\r\n\r\na </s> b <unk> <pad>\rzzqx\r\nbad")
            .out == given.out);
  CHECK(lines_of(place.heed(predict, "a\u0085b\u2028c\u2029d\n").out).size() == 1);

  const Outcome broken = place.heed(predict, "good\ncaf\xe9\nbad\n");
  CHECK(broken.code == 1);
  CHECK(lines_of(broken.out).size() == 1);
  CHECK_THAT(broken.err, mentions("standard input, line 2") && mentions("UTF-8"));
  place.check_refusal(predict + "--input missing.txt", 1, "missing.txt");
  place.check_refusal(predict + "good >/dev/full", 1, "No space left");

  const std::string weights = detail::read_file(place / "runs/bigru-attention-1/model.safetensors");
  place.check_refusal(train_tiny + "--seed 1 --out runs/bigru-attention-1", 1,
                      "already holds a model");
  CHECK(place.heed(train_tiny + "--set lr=1e38 --out runs/bigru-attention-1 --overwrite").code ==
        1);
  CHECK((detail::read_file(place / "runs/bigru-attention-1/model.safetensors") == weights));
}

TEST_CASE("Mistakes end in their cause and the right exit code, and leave nothing behind") {
  const Workplace place;
  place.write("plain", "");
  place.write("cut.tar.gz", std::string("\x1f\x8b\x08\0\0\0\0\0\0\x03\xed", 11));
  place.check_refusal("trian", 2, "the commands are demo, train");
  place.check_refusal("train bigru-attention", 2, "--data is required");
  place.check_refusal("train bigru --data missing", 2, "did you mean 'bigru-attention'?");
  place.check_refusal(train_tiny + "--set hiden=3", 2, "did you mean 'hidden'?");
  place.check_refusal(train_tiny + "--set lr", 2, "KEY=VALUE");
  place.check_refusal(train_tiny + "--epochs 0", 2, "epochs must be a whole number from 1");
  place.check_refusal(train_tiny + "--epochs 1 --set epochs=2", 2, "not both");
  place.check_refusal("train luong --data dates --beam 3 --set beam=5", 2, "not both");
  place.check_refusal(train_tiny + "--set hops=2", 2,
                      "no effect on bigru-attention without pool=multi-hop");
  place.check_refusal(train_tiny + "--set augment_rate=0.2", 2, "without augment");
  place.check_refusal("train cnn --data imdb --text-column review", 1, "no columns to choose from");
  place.check_refusal("train --set lr=1 bigru-attention --data missing", 1, "'missing'");
  place.check_refusal(train_tiny + "--seed -1", 2, "--seed");
  place.check_refusal("predict run a --min-probability nan", 2, "from 0 to 1, not 'nan'");
  place.check_refusal("train bigru-attention --data missing --out plain/model", 1, "plain/model");
  place.check_refusal("train bigru-attention --data missing.tar.gz", 1, "missing.tar.gz");
  place.check_refusal("train bigru-attention --data cut.tar.gz --out new/model", 1, "cut.tar.gz");
  place.check_refusal("train bigru-attention --data imdb", 1, "HEED_OFFLINE");
  place.check_refusal("predict data text", 1, "config.json is missing");

  const Outcome diverged = place.heed(train_tiny + "--set optimizer=sgd --set lr=1e38");
  CHECK(diverged.code == 1);
  CHECK_THAT(diverged.err, mentions("diverged at step 2") && mentions("lower learning rate"));
  CHECK_FALSE(exists(place / "runs"));
  CHECK_FALSE(exists(place / "new"));
}

TEST_CASE("Without IMDB, the demo says so and shows its attention") {
  const Workplace place;
  const Outcome outcome = place.heed("demo --limit 1500 --epochs 2 --set lr=0.02");
  CHECK(outcome.code == 0);
  CHECK_THAT(lines_of(outcome.err).at(0), mentions("Using generated reviews"));
  CHECK_THAT(outcome.out, mentions("on generated reviews") && !mentions("IMDB"));
  CHECK_THAT(outcome.out, mentions("*"));
  const auto json =
      place.shell("mkdir -p cache/heed; mv data cache/heed/imdb; \"$heed\" demo --json").json();
  CHECK(json["data"] == "imdb");
  CHECK(json["predictions"][0]["tokens"][3]["text"] == "wonderful");
}

TEST_CASE("models and info describe the program") {
  const Workplace place;
  const auto listed = place.heed("models --json").json()["models"];
  CHECK(listed[0]["settings"]["cost"]["default"] == "auto");
  CHECK(listed[1]["settings"]["hidden"]["default"] == "128");
  CHECK_THAT(place.heed("models").out, mentions("bigru-attention") && mentions("hidden=128"));
  CHECK(place.heed("models cnn --json").json()["models"].size() == 1);
  CHECK(place.heed("--version").out == "heed " + runtime_info().version + "\n");
  const auto info =
      place.shell("HEED_GEMM=openblas HEED_ISA=portable \"$heed\" info --threads 3 --json").json();
  CHECK(info["threads"] == 3);
  CHECK(info["gemm_engine"] == "openblas");
  CHECK(info["instruction_set"] == "portable");
  CHECK_THAT(place.shell("HEED_GEMM=fast \"$heed\" info").err, mentions("HEED_GEMM is 'fast'"));
}

TEST_CASE("explain shows the user's own spelling, and markup stays text") {
  const Workplace place;
  REQUIRE(
      place.heed("train han --data data --set embedding=8 hidden=4 --epochs 2 --out han").code ==
      0);
  const std::string text = "It’s GREAT. <IMG src=x>\x1b[2J\nDull";
  const auto json = place.heed("explain han --json --html page.html", text).json();
  CHECK(json["tokens"][0]["text"] == "It’s");
  CHECK(json["tokens"][1]["begin"] == 7);
  CHECK(json["tokens"][1]["saliency"].is_number_float());
  CHECK(json["sentences"][0]["text"] == "It’s GREAT.");
  CHECK(json["heads"][0]["weights"][1] == json["tokens"][1]["attention"]);
  CHECK_THAT(detail::read_file(place / "page.html"),
             mentions(">GREAT</span>") && mentions(">&#60;</span>") && !mentions("<IMG"));
  CHECK_THAT(place.heed("explain han", text).out, mentions("Saliency") &&
                                                      mentions("Attention to sentences") &&
                                                      mentions("GREAT") && !mentions("\x1b"));
  CHECK(lines_of(place.heed("explain han ''").out).size() == 1);
  place.check_refusal("explain han good --html missing/page.html", 1, "missing/page.html");
  place.check_refusal("train transformer --set heads=3 --data missing", 2,
                      "heads=3 does not divide");
}

TEST_CASE("Each Transformer answers a line of 20,000 words, and says that it is cut") {
  const Workplace place;
  std::string lines = "good\n";
  for (int i = 0; i < 20'000; ++i) lines += "dull ";
  for (const char* model : {"transformer", "pretrained", "transformer-seq2seq"}) {
    CAPTURE(model);
    const Outcome answers =
        place.heed(fmt::format("predict '{}/tests/samples/model-v1/{}'", HEED_SOURCE_DIR, model),
                   lines + "\nbad\n");
    CHECK(lines_of(answers.out).size() == 3);
    CHECK_THAT(answers.err, mentions("line 2 is cut"));
  }
}

TEST_CASE("A column's name is for one's own file, when a named set is given too") {
  const Workplace place;
  place.write("mine.csv", "Id,Answer,label\n1,A fine film.,pos\n2,A dull film.,neg\n");
  const Outcome outcome = place.shell(
      "mkdir imdb && mv data imdb/aclImdb && HEED_DATA=. \"$heed\" train cnn --data imdb --epochs "
      "1 "
      "--set embedding=4 filters=2 --test mine.csv --text-column Answer --json");
  INFO(outcome.err);
  REQUIRE(outcome.code == 0);
  CHECK(outcome.json()["examples"]["test"] == 2);
}
