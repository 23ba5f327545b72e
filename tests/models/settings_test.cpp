// One spelling for each value, and settings that are newer than a saved model.
#include "models/src/pipeline/settings.h"

#include "tests/support/numbers.h"

TEST_CASE("Numbers and lists get one spelling, and text stays as it is") {
  const models::Settings settings = models::complete_settings(
      "pretrained", {{"from", "007"}, {"lr", "1e-3"}, {"augment", "swap, delete,swap"}});
  CHECK(settings.at("from") == "007");
  CHECK(settings.at("lr") == "0.001");
  CHECK(settings.at("augment") == "delete,swap");
}

TEST_CASE("A setting that came later leaves old models and checkpoints as they were") {
  std::vector<models::Setting> known{models::whole_setting({"width", "8", ""}, 1, 99),
                                     models::whole_setting({"depth", "4", ""}, 1, 99)};
  known[1].value_before = "1";
  const models::Settings old{{"width", "3"}}, same{{"width", "3"}, {"depth", "1"}},
      deeper{{"width", "3"}, {"depth", "4"}};
  CHECK(models::stored_settings(known, old) == same);
  CHECK(models::stored_settings(known, deeper) == deeper);
  CHECK(models::without_later_settings(known, same) == old);
  CHECK(models::without_later_settings(known, deeper) == deeper);
  CHECK_ERROR(models::stored_settings(known, {}), "it lacks the setting width");
}
