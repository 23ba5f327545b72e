// A translator loses nothing of a text as people write it.
#include "tests/support/numbers.h"

namespace {

models::Translator small_translator(const datasets::PairDataset& data, const char* epochs) {
  return models::Translator::train(
      data, {},
      {"bahdanau", {{"embedding", "16"}, {"hidden", "48"}, {"lr", "0.02"}, {"epochs", epochs}}});
}

datasets::PairDataset order_pairs(Index count, Generator& random) {
  datasets::PairDataset data;
  for (Index i = 0; i < count; ++i) {
    const Index number = 10'000 + random.below(90'000);
    const bool is_late = i % 2 == 0;
    data.sources.push_back(
        fmt::format("Order {} {}.", number, is_late ? "is late" : "has been sent"));
    data.targets.push_back(
        fmt::format("N°\u00a0{} {}\u202f!", number, is_late ? "en retard" : "envoyé"));
  }
  return data;
}

}  // namespace

TEST_CASE("Numbers, spaces, case, sentences and unseen characters get through a translator") {
  Generator random(1);
  const ScratchFolder folder;
  small_translator(order_pairs(320, random), "8").save(folder.path());
  const auto translator = models::Translator::load(folder.path());
  CHECK(translator.evaluate(order_pairs(50, random)).accuracy > 0.9);

  const std::string sent = "N°\u00a048213 envoyé\u202f!", late = "N°\u00a077001 en retard\u202f!";
  for (const char* text : {"Order 48213 has been sent.", "ORDER 48213 HAS BEEN SENT.",
                           "Order 48213 Has Been Sent.", "order 48213 has been sent."})
    CHECK(translator.predict(text).text == sent);

  const std::string both = "Order 48213 has been sent. Order 77001 is late.";
  const models::Translation whole = translator.predict(both, {.n_best = 2, .prefix = "N"});
  CHECK(whole.text == sent + " " + late);
  CHECK(whole.candidates.at(0).score >= whole.candidates.at(1).score);
  CHECK(translator.evaluate({{both}, {whole.text}}).accuracy == 1);
  const models::Alignment alignment = translator.explain(both);
  CHECK(alignment.translation.text == whole.text);
  CHECK(alignment.weights.shape() ==
        Shape{std::ssize(alignment.output_tokens), std::ssize(alignment.source_tokens)});
  CHECK(translator.predict_all({"x", both}, {.temperature = 2})[1].text ==
        translator.predict(both, {.temperature = 2, .first_source = 1}).text);

  CHECK(translator.predict("Order 48213 has been sent. 🎉").text == sent + " 🎉");
  CHECK(translator.predict("\tOrder 48213 has been sent.\n\nOrder 77001 is late. ").text ==
        "\t" + sent + "\n\n" + late + " ");
  CHECK(translator.losses("Order %s is late. Order %s is late.", "N° %s").missing ==
        std::vector<std::string>{"%s"});
  CHECK(translator.predict("Заказ отправлен").text == "Заказ отправлен");
  const models::SourceLosses losses = translator.losses("Order 48213 is late 🎉", "N° 1 🎉");
  CHECK(losses.unknown == std::vector<std::string>{"🎉"});
  CHECK(losses.missing == std::vector<std::string>{"48213"});
}

TEST_CASE(
    "A translator writes line breaks, tabs and runs of spaces, and gently learns a few more "
    "pairs") {
  datasets::PairDataset data;
  for (int i = 0; i < 160; ++i) {
    data.sources.push_back(fmt::format("{}{}", i % 2 == 0 ? "x" : "y", i));
    data.targets.emplace_back(i % 2 == 0 ? "A  B\nC" : "A\tB C");
  }
  const ScratchFolder folder;
  small_translator(data, "12").save(folder.path());
  CHECK(models::Translator::load(folder.path()).predict("x8").text == "A  B\nC");
  CHECK(models::Translator::load(folder.path()).predict("y9").text == "A\tB C");

  const auto first_rate = [&](const datasets::PairDataset& pairs, models::Settings settings) {
    settings["epochs"] = "1";
    const auto next =
        models::Translator::train(pairs, {}, {"bahdanau", settings, 0, {}, folder.path()});
    CHECK(next.settings().at("lr") == "0.02");
    CHECK(std::ranges::count(next.training_report().plan.metrics, "bleu", &models::Metric::key) ==
          0);
    return next.training_report().history.curve.at(0).lr;
  };
  const datasets::PairDataset few{{"x1000"}, {"A"}};
  CHECK(first_rate(few, {}) == Approx(0.0006));
  CHECK(first_rate(few, {{"lr", "0.02"}}) == Approx(0.02));
  CHECK(first_rate(data, {}) == Approx(0.02));
}

TEST_CASE("Chinese is written and scored by the character") {
  using Phrases = std::vector<std::pair<std::string, std::string>>;
  datasets::PairDataset train, test;
  Index count = 0;
  for (const auto& who :
       Phrases{{"I", "我"}, {"We", "我们"}, {"You", "你"}, {"They", "他们"}, {"Kids", "孩子"}}) {
    for (const auto& does :
         Phrases{{"buy", "买"}, {"sell", "卖"}, {"want", "想要"}, {"see", "看见"}}) {
      for (const auto& what : Phrases{{"tea", "茶"},
                                      {"books", "书"},
                                      {"cars", "汽车"},
                                      {"rice", "米"},
                                      {"fish", "鱼"},
                                      {"wine", "酒"}}) {
        datasets::PairDataset& data = ++count % 7 == 0 ? test : train;
        data.sources.push_back(
            fmt::format("{} {} {} at school today.", who.first, does.first, what.first));
        data.targets.push_back(
            fmt::format("{}今天在学校里面{}{}。", who.second, does.second, what.second));
      }
    }
  }
  const models::Translator translator = small_translator(train, "50");
  CHECK(translator.codecs().target.unit() == datasets::CodecUnit::characters);
  const models::TranslationEvaluation scores = translator.evaluate(test);
  CHECK(scores.accuracy > 0.9);
  CHECK(scores.bleu > 90);
  CHECK(translator.predict(train.sources[0] + " " + train.sources[1]).text ==
        train.targets[0] + train.targets[1]);
}

TEST_CASE("A translator of release 1.0 gains no lexicon, but tells what it cannot read") {
  const std::string folder = HEED_SOURCE_DIR "/tests/samples/model-v1/bahdanau";
  const auto stored = models::Translator::load(folder);
  CHECK(stored.losses("ab😀", "BA").unknown == std::vector<std::string>{"😀"});
  CHECK_FALSE(stored.codecs().lexicon);
  CHECK_FALSE(models::Translator::train({{"ab"}, {"BA"}}, {},
                                        {"bahdanau", {{"epochs", "1"}}, 0, {}, folder})
                  .codecs()
                  .lexicon);
}
