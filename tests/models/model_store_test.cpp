// A folder gives one whole model, or an error that names the file.
#include <heed/core/detail/files.h>

#include <atomic>

#include "tests/frozen/samples.h"
#include "tests/support/at_once.h"
#include "tests/support/numbers.h"

namespace {

// They differ in every file, and only the first has n-grams.
const models::TextClassifier& stored_model(int which) {
  static const auto train = [](const char* model, const datasets::TextDataset& data) {
    return models::TextClassifier::train(
        data, {}, {.model = model, .settings = {{"embedding", "4"}, {"epochs", "1"}}});
  };
  static const std::array both{
      train("ngram-attention", {{"so good", "so bad"}, {0, 1}, {"a", "b"}}),
      train("cnn", {{"good film", "bad film"}, {0, 1}, {"c", "d"}})};
  return both.at(which);
}

// Which of the two it answers as, or -1.
int stored_as(const std::filesystem::path& folder) {
  const auto loaded = models::TextClassifier::load(folder);
  for (const int which : {0, 1}) {
    const models::TextClassifier& model = stored_model(which);
    if (loaded.labels() == model.labels() &&
        loaded.predict("so good").probabilities == model.predict("so good").probabilities &&
        loaded.record().rows(datasets::RowUse::trained) ==
            model.record().rows(datasets::RowUse::trained))
      return which;
  }
  return -1;
}

}  // namespace

TEST_CASE("One flipped bit in any file of a model is an error that names the file") {
  const ScratchFolder folder;
  stored_model(0).save(folder.path());
  Generator random(5);
  for (const char* name :
       {"model.safetensors", "vocabulary.json", "ngrams.safetensors", "rows.safetensors"}) {
    const std::string whole = detail::read_file(folder / name);
    for (int trial = 0; trial < 20; ++trial) {
      std::string bytes = whole;
      char& byte = trial == 0 ? bytes.back() : bytes[random.below(std::ssize(bytes))];
      byte = static_cast<char>(byte ^ (1 << random.below(8)));
      folder.write(name, bytes);
      CHECK_ERROR(models::TextClassifier::load(folder.path()).record(), name);
    }
    folder.write(name, whole);
  }
  CHECK(stored_as(folder.path()) == 0);
}

TEST_CASE("Another run's vocabulary is refused, for translators too") {
  const ScratchFolder folder;
  stored_model(0).save(folder / "one");
  stored_model(1).save(folder / "other");
  folder.write("one/vocabulary.json", detail::read_file(folder / "other/vocabulary.json"));
  CHECK_ERROR(models::TextClassifier::load(folder / "one"),
              "vocabulary.json is damaged, or belongs to another model");

  models::Translator::load(samples / "model-v1/luong").save(folder / "luong");
  folder.write("luong/vocabulary.json", detail::read_file(folder / "luong/vocabulary.json") + " ");
  CHECK_ERROR(models::Translator::load(folder / "luong"), "vocabulary.json is damaged");
}

TEST_CASE("Prediction does not need the record of rows") {
  const ScratchFolder folder;
  stored_model(0).save(folder.path());
  folder.write("rows.safetensors", "damaged");
  CHECK(models::TextClassifier::load(folder.path()).predict("so good").probability ==
        stored_model(0).predict("so good").probability);
  remove(folder / "rows.safetensors");
  CHECK_FALSE(models::TextClassifier::load(folder.path()).record().is_complete);
}

TEST_CASE("Readers get one whole model while writers replace it", "[threads]") {
  const ScratchFolder folder;
  stored_model(0).save(folder.path());
  std::atomic<int> writers = 2;
  const auto mixtures = at_once(4, [&](int thread) {
    int mixed = 0;
    while (thread >= 2 && writers > 0) mixed += stored_as(folder.path()) < 0 ? 1 : 0;
    if (thread >= 2) return mixed;
    const std::shared_ptr<void> on_any_exit(nullptr, [&](void*) { --writers; });
    for (int i = 0; i < 25; ++i) stored_model(thread).save(folder.path(), {.overwrite = true});
    return 0;
  });
  CHECK(mixtures == std::vector{0, 0, 0, 0});
  CHECK(std::distance(std::filesystem::directory_iterator(folder.path()), {}) ==
        (stored_as(folder.path()) == 0 ? 5 : 4));
}

TEST_CASE("A save that stops after any of its renames leaves one whole model") {
  const std::array names{"model.safetensors", "vocabulary.json", "rows.safetensors", "config.json"};
  for (std::size_t moved = 0; moved <= names.size(); ++moved) {
    CAPTURE(moved);
    const ScratchFolder folder;
    stored_model(0).save(folder.path());
    stored_model(1).save(folder / ".saving-1");
    CHECK(stored_as(folder.path()) == 0);
    rename(folder / ".saving-1", folder / ".saved");
    for (std::size_t i = 0; i < moved; ++i) rename(folder / ".saved" / names[i], folder / names[i]);
    CHECK(stored_as(folder.path()) == 1);
    CHECK_ERROR(stored_model(0).save(folder.path()), "already holds a model");
    stored_model(0).save(folder.path(), {.overwrite = true});
    CHECK(stored_as(folder.path()) == 0);
    CHECK_FALSE(exists(folder / ".saved"));
  }
}
