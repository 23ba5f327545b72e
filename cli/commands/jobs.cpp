// The commands that run one of the library's jobs, and show its result.
#include <heed/optim/ranks.h>

#include "commands/commands.h"
#include "commands/run_folders.h"
#include "html/page.h"
#include "terminal/narrator.h"
#include "terminal/sections.h"

namespace heed::cli {
namespace {

// `folder` is where the job saved a model, if it did.
void print_result(const models::JobResult& result, const std::filesystem::path& folder,
                  const Arguments& arguments) {
  if (arguments.json) {
    Json json = Json::parse(result.json);
    for (Json& warning : json["warnings"]) warning = with_flags(warning);
    if (!folder.empty()) json["out"] = folder;
    return print_json(json);
  }
  print_sections(result.summary);
  if (!folder.empty()) print_line("Model folder:  {}", printable(folder.string()));
  if (!folder.empty() && !result.report.sections.empty())
    print_line("Report:        {}", printable((folder / report_file).string()));
  if (!result.examples.empty()) print_line("");
  print_sections(result.examples);
}

void finish_run(const models::JobResult& result, const std::filesystem::path& folder,
                const Arguments& arguments) {
  if (!folder.empty()) write_page(folder / report_file, result.report);
  print_result(result, folder, arguments);
}

}  // namespace

void train(const Arguments& arguments) {
  if (arguments.model.empty()) throw UsageError("train needs a MODEL; see 'heed models'");
  models::TrainOptions options = training_options(arguments);
  if (optim::this_rank() != 0) options.run = {};
  std::filesystem::path& folder = options.run.folder;
  if (folder.empty() && options.run.resume) folder = unfinished_run(options.model);

  Narrator narrator;
  options.on_start = narrator.defer_interrupts();
  std::optional<NewRunFolder> new_run;
  if (folder.empty() && optim::this_rank() == 0) {
    models::model_info(options.model);  // Its name must be sound before it names a folder.
    const NewRunFolder trial(options.model);
    narrator.observer.new_run_folder = [&] {
      return folder = new_run.emplace(options.model).path();
    };
  }
  const models::JobResult result = train_on_files(arguments.data, options, narrator.observer);
  narrator.clear();
  finish_run(result, folder, arguments);
}

void demo(const Arguments& arguments) {
  models::TrainOptions options = training_options(arguments);
  if (options.run.resume && !arguments.out) throw UsageError("the demo's --resume needs --out");
  Narrator narrator;
  options.on_start = narrator.defer_interrupts();
  const models::JobResult result = run_demo(arguments.data, options, narrator.observer);
  narrator.clear();
  finish_run(result, options.run.folder, arguments);
}

void eval(const Arguments& arguments) {
  if (arguments.data.data.empty() == arguments.data.test.empty())
    throw UsageError("eval needs --data, or else --test");
  Narrator narrator;
  const models::JobResult result =
      test_on_files(models::Model::load(arguments.folder), arguments.data,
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

}  // namespace heed::cli
