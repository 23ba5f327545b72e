// A model in the layout of the transformers library, whatever its family.
#pragma once

#include <heed/datasets/model_hub.h>
#include <heed/models/bert.h>

#include "core/internal/published_json.h"

namespace heed::models {

class ModelState;

class PublishedModel {
 public:
  // A folder, or a name on huggingface.co. It reads only config.json.
  PublishedModel(const std::string& its_name, const datasets::LocateOptions& options);

  std::string type() const { return config["model_type"].text_or(""); }
  // Whether it was saved from a class whose name ends so, as in "ForSequenceClassification".
  bool has_head(std::string_view ending) const;
  bool classifies_texts() const;
  // Whether sentence-transformers saved it as a CrossEncoder, which was trained on pairs of texts.
  bool is_cross_encoder() const;
  // The names of its head's `count` outputs.
  std::vector<std::string> labels(Index count) const;
  // What the outputs of a head for whole texts mean, as transformers names it.
  std::string problem_type() const;
  // Refuses what no family of heed's has, such as an adapter or code of its own.
  void refuse_extras();

  // Returns `read()`, and puts the model's name before any fault that it finds in the files.
  template <class Read>
  auto blamed(const Read& read) const {
    try {
      return read();
    } catch (const Error& error) {
      if (typeid(error) != typeid(Error)) throw;  // A download's, a setting's or a callback's.
      throw Error("{} cannot be used: {}", name, error.what());
    }
  }

  std::string name;
  datasets::ModelFiles files;
  detail::PublishedJson config;
};

// `otherwise` stands in for a field that is absent.
double positive_number(const detail::PublishedJson& field, std::optional<double> otherwise = {});
// An error if the table of word vectors has fewer `rows` than the tokeniser has `tokens`.
void check_has_vectors(Index rows, Index tokens);
void write_json(const std::filesystem::path& path, const nlohmann::ordered_json& json);

// Whether `Model::load` takes this for a published model, and not for one of heed's own.
bool is_published(const std::filesystem::path& folder_or_name);

// For a path that `is_published`. If there is no such model, the error allows for a mistyped
// folder.
PublishedModel find_published(const std::string& name, const datasets::LocateOptions& options);

// As a model of the task that its head is for.
std::shared_ptr<ModelState> open_published(const std::string& name,
                                           const datasets::LocateOptions& options);

// Whether it is of a family that `read_encoder` knows.
bool is_encoder(const PublishedModel& model);
// As `read_bert`, but its errors are not yet `blamed`.
PublishedBert read_encoder(PublishedModel& model);
// Its inverse. With labels or tags it is a classifier of texts or tokens, and else a bare encoder.
void write_encoder(const PublishedBert& encoder, const std::filesystem::path& folder);

}  // namespace heed::models
