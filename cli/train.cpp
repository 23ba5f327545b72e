#include <heed/optim/ranks.h>

#include <charconv>
#include <filesystem>

#include "pair_stages.h"
#include "text_stages.h"

namespace heed::cli {
namespace {

namespace fs = std::filesystem;

fs::path numbered_folder(const std::string& model, Index number) {
  return fmt::format("runs/{}-{}", model, number);
}

// The highest N among the folders runs/MODEL-N, or 0.
Index latest_run(const std::string& model) {
  Index latest = 0;
  std::error_code absent;
  for (const fs::directory_entry& entry : fs::directory_iterator("runs", absent)) {
    const std::string name = entry.path();
    int number = 0;
    std::from_chars(name.data() + name.rfind('-') + 1, name.data() + name.size(), number);
    if (entry.path() == numbered_folder(model, number)) latest = std::max<Index>(latest, number);
  }
  return latest;
}

// The latest runs/MODEL-N if it stopped short of its report, or else no path.
fs::path unfinished_run(const std::string& model) {
  fs::path latest = numbered_folder(model, latest_run(model));
  std::error_code absent;
  if (models::has_checkpoint(latest) && !exists(latest / "report.html", absent)) return latest;
  return {};
}

// The next runs/MODEL-N. Creating it claims the number; it goes again if nothing was saved in it.
class NewRunFolder {
 public:
  explicit NewRunFolder(const std::string& model) {
    std::error_code error;
    made_parent_ = fs::create_directory("runs", error);
    for (Index number = latest_run(model) + 1; path_.empty(); ++number) {
      const fs::path candidate = numbered_folder(model, number);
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

TextData labelled_texts(models::TrainOptions& options, const Arguments& arguments) {
  std::optional<models::TextClassifier> first;
  std::optional<EarlierModel> earlier;
  if (!options.init.empty())
    earlier =
        earlier_model(options.init, first.emplace(models::TextClassifier::load(options.init)));
  const datasets::SplitMethod method = models::split_method_for(options.run);
  return training_splits<datasets::TextSplits>(
      given_splits(arguments, text_reader(arguments, first ? &*first : nullptr)), arguments,
      {.earlier = earlier ? &*earlier : nullptr, .method = method},
      [&](const datasets::TextSplits& all) {  // What --limit leaves out is still held out.
        if (!arguments.unlabelled.empty())
          options.unlabelled = unlabelled_texts(all, arguments, method);
      });
}

PairData pairs(const models::TrainOptions& options, const Arguments& arguments) {
  models::Settings settings = options.settings;
  models::Reading reading;
  std::optional<EarlierModel> earlier;
  if (!options.init.empty()) {
    const auto first = models::Translator::load(options.init);
    earlier = earlier_model(options.init, first);
    reading = first.reading();
    settings.emplace("reverse", first.is_reversed() ? "on" : "off");
  }
  return training_splits(given_splits(arguments, pair_reader(options.model, arguments, reading)),
                         arguments,
                         {earlier ? &*earlier : nullptr, settings["reverse"] == "on",
                          models::split_method_for(options.run)});
}

}  // namespace

void train(const Arguments& arguments) {
  if (arguments.model.empty()) throw UsageError("train needs a MODEL; see 'heed models'");
  const bool classifies = is_classifier(models::model_info(arguments.model), arguments);
  models::TrainOptions options = training_options(arguments);
  fs::path& folder = options.run.folder;
  const bool writes = optim::this_rank() == 0;
  if (!writes) options.run = {};
  if (writes && folder.empty() && arguments.resume) folder = unfinished_run(options.model);
  models::check_training(options);
  if (writes && folder.empty()) const NewRunFolder trial(options.model);

  std::optional<NewRunFolder> new_run;
  const auto run_on = [&](const auto& data) {
    if (writes && folder.empty()) folder = new_run.emplace(options.model).path();
    const auto run = train_and_test(options, data, arguments);
    if (arguments.json) {
      Json result = training_json(run, data);
      result["out"] = folder.string();
      return print_json(result);
    }
    print_line("{}", test_text(run.test));
    print_line("Model folder:  {}", printable(folder.string()));
    print_line("Report:        {}", printable((folder / "report.html").string()));
  };
  classifies ? run_on(labelled_texts(options, arguments)) : run_on(pairs(options, arguments));
}

}  // namespace heed::cli
