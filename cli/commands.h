// Each command, and the arguments that they draw on.
#pragma once

#include <heed/models/train_options.h>

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace heed::cli {

struct Arguments {
  std::string model;
  std::string folder;
  std::string data;
  std::string validation;
  std::string test;
  std::string text_column;
  std::string label_column;
  std::string source;
  std::string target;
  std::string encoding;
  std::string prefix;
  std::string init;
  std::string vectors;
  std::string unlabelled;
  std::string html;
  std::string output;
  std::optional<std::string> text;
  std::optional<std::string> out;
  std::optional<std::string> input;
  std::optional<std::int64_t> epochs;
  std::optional<std::int64_t> limit;
  std::optional<std::int64_t> top;
  std::optional<std::int64_t> beam;
  std::optional<std::int64_t> n_best;
  std::optional<std::int64_t> top_k;
  std::optional<double> prune;
  std::optional<double> temperature;
  std::optional<double> length_penalty;
  std::int64_t checkpoint_seconds = 60;
  std::uint64_t seed = 0;
  bool has_seed = false;
  std::vector<std::string> settings;  // KEY=VALUE
  std::vector<std::string> texts;
  bool multi_label = false;
  bool balance = false;
  bool freeze = false;
  bool replace_labels = false;
  bool lines = false;
  bool no_header = false;
  bool int8 = false;
  bool resume = false;
  bool overwrite = false;
  bool json = false;
};

// Exits with 2, where other errors exit with 1.
class UsageError : public Error {
 public:
  using Error::Error;
};

// Refuses the arguments that are for the other kind of model.
bool is_classifier(const models::ModelInfo& model, const Arguments& arguments);

// Throws if a TEXT argument is surely meant as a file, which would be answered by its name.
void refuse_file_as_text(const std::string& text);

models::TrainOptions training_options(const Arguments& arguments);

void demo(const Arguments& given);
void train(const Arguments& arguments);
void eval(const Arguments& arguments);
void predict(const Arguments& arguments);
void explain(const Arguments& arguments);
void compress(const Arguments& arguments);
void list_models(const Arguments& arguments);
void info(const Arguments& arguments);

}  // namespace heed::cli
