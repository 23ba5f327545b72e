// One spelling for each value, and settings that are newer than a saved model.
#include "models/src/pipeline/architecture.h"
#include "models/src/published/encoder_settings.h"
#include "tests/support/numbers.h"

TEST_CASE("Numbers and lists get one spelling, and text stays as it is") {
  const models::Settings settings = models::complete_settings(
      "pretrained", {{"from", "007"}, {"lr", "1e-3"}, {"augment", "swap, delete,swap"}});
  CHECK(settings.at("from") == "007");
  CHECK(settings.at("lr") == "0.001");
  CHECK(settings.at("augment") == "delete,swap");
}

TEST_CASE("A setting that came later leaves old models and checkpoints as they were") {
  struct Deepened : models::Architecture {
    void declare(models::SettingList& list) override {
      list.add("width", width, models::integers(1, 99), "");
      list.add("depth", depth, models::integers(1, 99), "").was("1");
    }
    void use_demo_sizes() override {}

    Index width = 8, depth = 4;
  };
  const auto restored = [](const models::Settings& stored) {
    auto architecture = models::defaults_of<Deepened>();
    architecture->restore(stored);
    return architecture;
  };
  const models::Settings old{{"width", "3"}}, same{{"width", "3"}, {"depth", "1"}},
      deeper{{"width", "3"}, {"depth", "4"}};
  CHECK(restored(old)->settings() == same);
  CHECK(restored(deeper)->settings() == deeper);
  CHECK(restored(same)->identity() == old);
  CHECK(restored(deeper)->identity() == deeper);
  CHECK_ERROR(restored({}), "it lacks the setting width");
}

TEST_CASE("A wider encoder than MiniLM learns more slowly") {
  models::EncoderSettings encoder;
  for (const auto& [width, scale] : {std::pair{32, 1.0}, {384, 1.0}, {768, 0.25}}) {
    encoder.embedding = width;
    CHECK(encoder.lr_scale() == scale);
  }
}
