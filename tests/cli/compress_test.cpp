#include "tests/cli/workplace.h"

TEST_CASE("compress writes a smaller model that the other commands read") {
  const Workplace place;
  place.write("more.txt", "Not bad at all, I say.\nA dull story, I say.\n");
  const Outcome trained = place.heed(
      "train ngram-attention --data data --unlabelled more.txt --set embedding=64 hidden=32 "
      "--epochs 1 --out big");
  CHECK_THAT(trained.err, mentions("model-labelled text"));
  const std::string original = detail::read_file(place / "big/model.safetensors");

  const auto rounded = place.heed("compress big --int8 --out int8 --json").json();
  CHECK(rounded["after"]["bytes"] < rounded["before"]["bytes"].get<int>() / 3);
  CHECK(rounded["after"]["accuracy"].is_null());
  const auto pruned =
      place.heed("compress int8 --prune 0.5 --data data --epochs 1 --out small --json").json();
  CHECK(pruned["after"]["parameters"] < pruned["before"]["parameters"]);
  CHECK(pruned["after"]["bytes"] < pruned["before"]["bytes"]);
  CHECK(pruned["after"]["accuracy"] ==
        place.heed("eval small --data data --json").json()["test"]["accuracy"]);
  CHECK_THAT(place.heed("explain small 'Not bad at all.' --html why.html").out, mentions("n-gram"));
  CHECK_THAT(detail::read_file(place / "why.html"), mentions("n-grams that counted most"));
  CHECK_FALSE(place.heed("explain small 'Not bad at all.' --json").json()["ngrams"].empty());
  CHECK((detail::read_file(place / "big/model.safetensors") == original));

  place.check_refusal("compress big --out x", 2, "--int8, --prune or both");
  place.check_refusal("compress big --out x --prune 0.5", 2, "needs --data");
  place.check_refusal("compress big --out x --prune 50 --data data", 2, "below 1");
  place.check_refusal("compress big --out big/. --int8 --overwrite", 2, "leaves the original");
  place.check_refusal("compress big --out small --int8", 1, "already holds a model");
  const std::string translator = "'" HEED_SOURCE_DIR "/tests/samples/model-v1/bahdanau'";
  place.check_refusal("compress " + translator + " --out x --prune 0.5 --data data", 2,
                      "takes --int8, but not --prune");
  CHECK(place.heed("compress " + translator + " --out letters --int8").code == 0);
  CHECK(models::Model::load(place / "letters").is_quantized());
  CHECK_FALSE(exists(place / "x"));

  REQUIRE(place.heed(train_tiny + "--epochs 1 --out small --overwrite").code == 0);
  CHECK_FALSE(exists(place / "small/ngrams.safetensors"));
}

TEST_CASE("compress tests on the rows that training held out") {
  const Workplace place;
  const auto trained = place
                           .heed(
                               "train cnn --data data/train --seed 5 --epochs 1 --set embedding=8 "
                               "filters=8 --out m --json")
                           .json();
  const auto rounded = place.heed("compress m --int8 --data data/train --out small --json").json();
  CHECK(rounded["examples"]["test"] == trained["examples"]["test"]);
  CHECK(rounded["before"]["accuracy"] == trained["test"]["accuracy"]);
  CHECK(models::TextClassifier::load(place / "small").seed() == 5);
}

TEST_CASE("compress --int8 keeps a row of zeros, beside a tiny one") {
  const Workplace place;
  REQUIRE(place.heed("train cnn --data data --epochs 1 --set embedding=2 filters=8 --out m").code ==
          0);
  const auto model = models::TextClassifier::load(place / "m");
  Tensor table = model.parameters().at("embed.weight");
  table.assign(zeros_like(table));
  table[1].assign(tensor<float>({1e-38F, 0}));
  model.save(place / "tiny");
  REQUIRE(place.heed("compress tiny --int8 --out small").code == 0);
  const auto small = models::TextClassifier::load(place / "small");
  CHECK(values(small.parameters().at("embed.weight")[0]) == Values{0, 0});
  for (const double p : small.predict("zzqx good").probabilities) CHECK(std::isfinite(p));
}

TEST_CASE("What --limit leaves out of training does not come back as unlabelled") {
  const Workplace place;
  place.check_refusal("train cnn --data data --validation data --unlabelled data/train --limit 10",
                      1, "also among the labelled ones");
}

TEST_CASE("--int8 answers as the compressed model does, in any batch and at any thread count") {
  const Workplace place;
  REQUIRE(place
              .heed("train pretrained --data data --epochs 1 --out whole --set from=none heads=2 "
                    "layers=1 embedding=32 feed_forward=48")
              .code == 0);
  REQUIRE(place.heed("compress whole --int8 --out small").code == 0);
  std::string texts;
  for (int i = 0; i < 90; ++i)
    texts += fmt::format("Not bad at all, I say{}\n", std::string(i % 9, '!'));
  place.write("texts.txt", texts);
  for (const std::string command : {"predict", "embed"}) {
    const auto answers = [&](const char* model) {
      return lines_of(place.heed(command + model + " --json --lines --input texts.txt").out);
    };
    const auto small = answers(" small --threads 2");
    REQUIRE(small.size() == 90);
    CHECK(small == answers(" small --threads 5"));
    CHECK(small != answers(" whole"));
    CHECK(small == answers(" whole --int8"));
    CHECK(small[0] + "\n" == place.heed(command + " small --json 'Not bad at all, I say'").out);
  }
  CHECK(place.heed("explain small 'Not bad at all'").code == 0);
  CHECK(place.heed("train --init small --data data --epochs 1 --out more").code == 0);
  CHECK_FALSE(models::Model::load(place / "more").is_quantized());

  std::string bytes = detail::read_file(place / "small/model.safetensors");
  bytes[bytes.size() / 2] ^= 1;
  place.write("small/model.safetensors", bytes);
  place.check_refusal("predict small text", 1, "model.safetensors is damaged");
}

TEST_CASE("Copying over the weights of a running int8 model ends in an error, and no crash") {
  const Workplace place;
  REQUIRE(place
              .heed("train transformer --data data --limit 20 --epochs 1 --set embedding=64 "
                    "feed_forward=1024 layers=1 --out big")
              .code == 0);
  REQUIRE(place.heed("compress big --int8 --out small").code == 0);
  const Outcome outcome = place.shell(
      "yes 'a great film' | \"$heed\" predict small --lines >answers & "
      "while kill -0 $! && [ ! -s answers ]; do sleep 0.01; done; "
      ": >small/model.safetensors; wait $!");
  CHECK(outcome.code == 1);
  CHECK_THAT(outcome.err, mentions("written over"));
}
