// What stands behind a Model.
#pragma once

#include <heed/core/detail/files.h>
#include <heed/models/model.h>
#include <heed/nn/parameters.h>

#include <variant>

#include "models/src/pipeline/architecture.h"
#include "models/src/store/model_files.h"

namespace heed::models {

class Task;

using OnProgress = std::function<void(Index done, Index total)>;

class ModelState {
 public:
  // The architecture must have no "auto" left. It gives the config its model and settings.
  ModelState(ModelConfig its_config, std::shared_ptr<const Architecture> architecture);
  virtual ~ModelState() = default;

  // Writes all its files but the config, the record and the weights, and returns its own fields of
  // the config.
  virtual Json save_parts(const std::filesystem::path& folder) const = 0;
  // Fills an empty folder for `Model::export_to`, and returns its notes.
  virtual Lines export_files(const std::filesystem::path& folder) const;

  // As `Parameters::quantize`, and from then on it saves its weights as int8.
  void quantize();
  // Whether it only ever multiplies by its matrices and looks up their rows. A loaded model then
  // keeps them only as packed for products.
  virtual bool keeps_packed_weights() const { return false; }
  // Reads the weights that are still in files, as floats or else as int8, and checks them.
  void finish_loading(const std::filesystem::path& from, bool as_int8);

  const Architecture& architecture() const { return *architecture_; }
  Index parameter_count() const;  // Frozen ones too.

  ModelConfig config;
  const Task& task;
  nn::Parameters parameters;
  bool int8 = false;
  TrainingReport report;
  std::filesystem::path folder;  // If it was loaded.

 private:
  std::shared_ptr<const Architecture> architecture_;
};

// The seed of a model that will be trained, the file of a saved one, or weights to copy.
using WeightSource = std::variant<std::uint64_t, const detail::InputFile*, NamedTensors>;

// What `build` creates; it is called twice. An error if training a new model would not fit in
// memory. Weights in a file are read when they are first used.
nn::Parameters build_weights(const WeightSource& source,
                             const std::function<void(const nn::Scope&)>& build);

// An error that ends in `advice`, unless the memory holds so many bytes for each parameter.
void check_fits_memory(Index parameters, Index bytes_each, std::string_view advice);
// The weights, their gradients, two averages, the best so far, and copies for products and files.
inline constexpr Index bytes_in_training = 8 * sizeof(float);
inline constexpr Index bytes_in_int8 = 1;

// With the stored model's settings.
std::unique_ptr<Architecture> stored_architecture(const StoredModel& stored);

// For a typed class: an error unless the model is for a task of that name.
void check_task(const Model& model, const std::string& task, const char* type);

// Returns `read()`, which reads the input at `position` among `count`. If there are several, any
// error starts with its `noun` and number, as in "text 3: ".
template <class Read>
auto read_numbered(const char* noun, Index position, Index count, const Read& read) {
  try {
    return read();
  } catch (const Error& error) {
    if (count == 1) throw;
    throw Error("{} {}: {}", noun, position + 1, error.what());
  }
}

// An error for a score that is not a number.
void check_sound(double score);
void check_sound(const Tensor& scores);

}  // namespace heed::models
