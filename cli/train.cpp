#include <filesystem>

#include "interrupt.h"
#include "stages.h"

namespace heed::cli {
namespace {

namespace fs = std::filesystem;

// A new runs/MODEL-N. Creating it claims the number; it goes again if nothing was saved in it.
class NewRunFolder {
 public:
  explicit NewRunFolder(const std::string& model) {
    std::error_code error;
    made_parent_ = fs::create_directory("runs", error);
    for (int number = 1; path_.empty(); ++number) {
      const fs::path candidate = fmt::format("runs/{}-{}", model, number);
      if (fs::create_directory(candidate, error)) path_ = candidate;
      if (error && error != std::errc::file_exists) {
        throw Error("cannot create {}: {}; choose a folder with --out", candidate.string(),
                    error.message());
      }
    }
  }
  NewRunFolder(const NewRunFolder&) = delete;
  NewRunFolder& operator=(const NewRunFolder&) = delete;
  ~NewRunFolder() {
    std::error_code unless_empty;
    if (fs::remove(path_, unless_empty) && made_parent_) fs::remove("runs", unless_empty);
  }

  const fs::path& path() const { return path_; }

 private:
  fs::path path_;
  bool made_parent_ = false;
};

datasets::TextSplits training_data(const Arguments& arguments) {
  datasets::TextSplits data = read_splits(arguments.data);
  if (!arguments.validation.empty()) data.validation = read_splits(arguments.validation).test;
  if (!arguments.test.empty()) data.test = read_splits(arguments.test).test;
  return prepare_splits(std::move(data),
                        {.seed = arguments.seed, .limit = arguments.limit.value_or(0)});
}

}  // namespace

void train(const Arguments& arguments) {
  if (arguments.model.empty()) throw UsageError("train needs a MODEL; see 'heed models'");
  const models::Settings settings = chosen_settings(arguments.model, {}, arguments);
  const DeferInterrupts to_tidy_up;
  std::optional<NewRunFolder> new_run;
  const fs::path folder =
      arguments.out ? fs::path(*arguments.out) : new_run.emplace(arguments.model).path();
  const models::SaveOptions saving{.overwrite = arguments.overwrite};
  models::check_model_folder(folder, saving);

  const datasets::TextSplits data = training_data(arguments);
  const auto classifier = train_classifier(arguments.model, settings, data, arguments);
  classifier.save(folder, saving);
  note("Saved in {}; now testing", printable(folder.string()));
  const models::Evaluation test = test_classifier(classifier, data.test);

  if (arguments.json) {
    Json result = training_json(classifier, data, test);
    result["out"] = folder.string();
    return print_json(result);
  }
  print_line("Test accuracy: {}", accuracy_text(test));
  print_line("Model folder:  {}", printable(folder.string()));
}

}  // namespace heed::cli
