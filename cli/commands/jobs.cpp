// The commands that run one of the library's jobs, and show its result.
#include <heed/models/run_folder.h>
#include <heed/optim/ranks.h>
#include <sys/resource.h>

#include <algorithm>
#include <charconv>
#include <filesystem>
#include <string>

#include "commands/commands.h"
#include "terminal/narrator.h"
#include "terminal/sections.h"

namespace heed::cli {
namespace {

namespace fs = std::filesystem;

constexpr const char* report_file = "report.html";

// The folders runs/MODEL-N are for a training without --out.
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

// The latest, if it stopped short of its report, or else no path.
fs::path unfinished_run(const std::string& model) {
  fs::path latest = numbered_folder(model, latest_run(model));
  std::error_code absent;
  if (models::has_checkpoint(latest) && !exists(latest / report_file, absent)) return latest;
  return {};
}

// The next such folder. Creating it claims the number; it goes again if nothing was saved in it.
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

// `folder` is where the job saved a model, if it did.
void print_result(const models::JobResult& result, const std::filesystem::path& folder,
                  const Arguments& arguments) {
  if (arguments.json) {
    Json json = Json::parse(result.json);
    for (Json& warning : json["warnings"]) warning = with_flags(warning);
    if (json.contains("advice")) json["advice"] = with_flags(json["advice"]);
    if (!folder.empty()) json["out"] = folder;
    return print_json(json);
  }
  print_sections(result.summary);
  if (!folder.empty()) print_line("Model folder:  {}", printable(folder.string()));
  if (!folder.empty() && !result.report.sections.empty())
    print_line("Report:        {}", printable((folder / report_file).string()));
  if (!result.advice.empty()) note("{}", with_flags(result.advice));
  if (!result.examples.empty()) print_line("");
  print_sections(result.examples);
}

// Runs a training, and says what to change if it runs out of memory.
models::JobResult with_memory_advice(const std::function<models::JobResult()>& training) {
  std::string cause = "out of memory";
  try {
    return training();
  } catch (const std::bad_alloc&) {
    // It has no more to say than that.
  } catch (const Error& error) {
    if (!std::string_view(error.what()).starts_with(cause)) throw;
    cause = error.what();
  }
  if (rlimit limit{}; getrlimit(RLIMIT_AS, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY)
    cause += fmt::format(" (ulimit -v allows {} MB)", limit.rlim_cur / 1'000'000);
  throw Error(
      "{}; use fewer rows with --limit, or --set a lower batch_size or a shorter length. With more "
      "memory, --resume goes on from any checkpoint",
      cause);
}

// `job` is `train_on_files` or `run_demo`. The narrator may yet name the options' folder.
void run_training(const auto& job, models::TrainOptions& options, Narrator& narrator,
                  const Arguments& arguments) {
  options.on_start = narrator.defer_interrupts();
  const models::JobResult result =
      with_memory_advice([&] { return job(arguments.data, options, narrator.observer); });
  narrator.clear();
  const fs::path& folder = options.run.folder;
  if (!folder.empty()) write_page(folder / report_file, result.report);
  print_result(result, folder, arguments);
}

}  // namespace

void train(const Arguments& arguments) {
  if (std::error_code absent;
      arguments.model.find('.') != std::string::npos && fs::exists(arguments.model, absent))
    throw UsageError("{} is not a model's name; put --data before each file",
                     printable(arguments.model));
  models::TrainOptions options = training_options(arguments);
  if (arguments.model.empty()) {
    options.model = !options.init.empty()                 ? models::saved_model(options.init).name
                    : !arguments.data.pair_column.empty() ? "pretrained"
                    : !options.task.empty()               ? models::default_model(options.task)
                                                          : "auto";
  }
  if (optim::this_rank() != 0) options.run = {};
  std::filesystem::path& folder = options.run.folder;
  if (folder.empty() && options.run.resume) folder = unfinished_run(options.model);

  Narrator narrator;
  std::optional<NewRunFolder> new_run;
  if (folder.empty() && optim::this_rank() == 0) {
    models::model_info(options.model);  // Its name must be sound before it names a folder.
    const NewRunFolder trial(options.model);
    narrator.observer.new_run_folder = [&] {
      return folder = new_run.emplace(options.model).path();
    };
  }
  run_training(models::train_on_files, options, narrator, arguments);
}

void demo(const Arguments& given) {
  Arguments arguments = given;
  if (arguments.are_pairs) {
    arguments.data.pair_column = "text_pair";
    if (arguments.model.empty()) arguments.model = "pretrained";
  }
  models::TrainOptions options = training_options(arguments);
  if (options.run.resume && !arguments.out) throw UsageError("the demo's --resume needs --out");
  if (arguments.model.empty()) options.model = "bigru-attention";
  if (arguments.model.empty() && !options.task.empty() &&
      std::ranges::count(models::model_info(options.model).tasks, options.task) == 0)
    options.model = models::default_model(options.task);
  Narrator narrator;
  run_training(models::run_demo, options, narrator, arguments);
}

void eval(const Arguments& arguments) {
  if (arguments.data.data.empty() == arguments.data.test.empty())
    throw UsageError("eval needs --data, or else --test");
  Narrator narrator;
  const models::JobResult result = test_on_files(open_model(arguments), arguments.data,
                                                 answer_options(arguments), narrator.observer);
  narrator.clear();
  print_result(result, {}, arguments);
}

void compress(const Arguments& arguments) {
  Narrator narrator;
  const models::JobResult result = compress_model(
      arguments.folder, arguments.data,
      {*arguments.out, arguments.overwrite, arguments.int8, arguments.prune,
       training_options(arguments).settings, arguments.seed, narrator.defer_interrupts()},
      narrator.observer);
  narrator.clear();
  print_result(result, *arguments.out, arguments);
}

void export_model(const Arguments& arguments) {
  const models::Model model = open_model(arguments);
  const DeferInterrupts until_whole;
  const models::Lines notes = model.export_to(*arguments.out, {.overwrite = arguments.overwrite});
  if (arguments.json) return print_json({{"out", *arguments.out}, {"notes", notes}});
  print_line("Exported to {}", printable(*arguments.out));
  for (const std::string& line : notes) note("{}", printable(line));
}

}  // namespace heed::cli
