// Each command, and the arguments that they draw on. None of them knows a task.
#pragma once

#include <heed/datasets/line_reader.h>
#include <heed/models/jobs.h>

#include "server/options.h"
#include "terminal/progress.h"

namespace heed::cli {

struct Arguments {
  models::DataOptions data;
  models::TrainOptions training;
  models::AnswerOptions answering;
  server::ServerOptions serving;
  std::string model, folder, init, vectors, html, output;
  std::optional<std::string> text, out, input, prefix;
  std::optional<Index> epochs;
  std::optional<double> prune;
  std::optional<std::uint64_t> seed;
  std::vector<std::string> settings;  // KEY=VALUE
  std::vector<std::string> texts;
  std::vector<std::string> pairs;  // Second texts.
  bool are_pairs = false, allow_no_token = false, logs = false;
  bool lines = false, no_header = false, int8 = false, overwrite = false, json = false;
};

// Exits with 2, where other errors exit with 1.
class UsageError : public Error {
 public:
  using Error::Error;
};

// Throws if a TEXT argument is surely meant as a file, which would be answered by its name.
void refuse_file_as_text(const std::string& text);

// All that is left of it, without the last line break.
std::string read_one_text(datasets::LineReader reader, bool keeps_last_line_end = false);

// That of DIR, with a progress bar for any download.
template <class Model = models::Model>
Model open_model(const Arguments& arguments) {
  ProgressBar progress("downloading " + printable(arguments.folder), "MB", 1e6);
  return Model::load(
      arguments.folder,
      {[&](Index received, Index total) { progress.update(received, total); }, arguments.int8});
}

models::TrainOptions training_options(const Arguments& arguments);
models::AnswerOptions answer_options(const Arguments& arguments);

void demo(const Arguments& arguments);
void train(const Arguments& arguments);
void eval(const Arguments& arguments);
void predict(const Arguments& arguments);
void embed(const Arguments& arguments);
void explain(const Arguments& arguments);
void generate(const Arguments& arguments);
void serve(const Arguments& arguments);
void compress(const Arguments& arguments);
void export_model(const Arguments& arguments);
void list_models(const Arguments& arguments);
void info(const Arguments& arguments);

}  // namespace heed::cli
