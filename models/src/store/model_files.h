// The files of a saved model, whatever its task.
#pragma once

#include <heed/core/detail/files.h>
#include <heed/datasets/row_record.h>
#include <heed/datasets/vocabulary.h>
#include <heed/models/catalog.h>
#include <heed/models/model_folder.h>
#include <nlohmann/json.hpp>

#include <functional>
#include <future>
#include <memory>
#include <set>

namespace heed::models {

using Json = nlohmann::ordered_json;

inline constexpr const char* config_format = "heed-model";
inline constexpr const char* config_file = "config.json";
inline constexpr const char* weights_file = "model.safetensors";
inline constexpr const char* vocabulary_file = "vocabulary.json";
inline constexpr const char* rows_file = "rows.safetensors";  // Prediction does not need it.
inline constexpr const char* report_file = "report.html";
// Holds a new model from the moment that it is whole until its files have taken their places.
inline constexpr const char* committed_folder = ".saved";

// All that a config may have a checksum of: those above, and any architecture's own.
const std::vector<std::string>& checked_files();

// A loaded model reads its record only if it is asked for it.
using LazyRecord = std::shared_future<datasets::RowRecord>;
LazyRecord ready(datasets::RowRecord record);

struct ModelConfig {
  std::string task;
  std::string model = {};
  Settings settings = {};
  std::uint64_t seed = 0;  // Of the training, for whatever goes on with the same data.
  Reading reading = {};
  LazyRecord record = ready({});  // Stored in a file of its own.
  // By file name. Empty from release 1.0.
  std::map<std::string, std::string> checksums = {};
  // The settings that would adapt to the data, had the user not given them. An update keeps them.
  std::set<std::string> pinned = {};
};

// `own` has the task's fields.
std::string config_text(const ModelConfig& config, const Json& own);
// Also returns the whole JSON, for the task's fields.
std::pair<ModelConfig, Json> parse_config(const detail::InputFile& file);
// Runs `check`, and blames any error on the config file at `path`.
void blaming_config(const std::filesystem::path& path, const std::function<void()>& check);

// Whether the file names our format, even if it is damaged.
bool is_heeds_config(const std::filesystem::path& path);

// As in "xxh3:2d06800538d394c2": the file's 64-bit XXH3 hash.
std::string file_checksum(const std::filesystem::path& path);

// A file that hashes its bytes as they are read, which must be in order and on one thread. The
// read that reaches its end throws unless they have `checksum`.
std::unique_ptr<detail::InputFile> open_checked(const std::filesystem::path& path,
                                                std::string checksum);

void save_record(const std::filesystem::path& path, const datasets::RowRecord& record);
datasets::RowRecord read_record(const detail::InputFile& file);

// One whole model, held open: a save that replaces it meanwhile changes nothing here.
class StoredModel {
 public:
  explicit StoredModel(const std::filesystem::path& folder);

  const ModelConfig& config() const { return config_; }
  const Json& json() const { return json_; }
  void check_config(const std::function<void()>& check) const {
    blaming_config(folder_ / config_file, check);
  }
  // Read it from first byte to last. The last read throws if the bytes are not the config's.
  const detail::InputFile& file(const char* name) const;
  datasets::Vocabulary vocabulary(const char* name = vocabulary_file) const;

 private:
  void open_files(const detail::InputFile& config);

  std::filesystem::path folder_;
  ModelConfig config_;
  Json json_;
  std::map<std::string, std::shared_ptr<const detail::InputFile>> files_;
};

// `write` fills a staging folder with all but the config and the record, and returns the task's
// fields of the config. Whenever the process or the machine stops, the folder holds one whole
// model, the old or the new.
void write_model_folder(const std::filesystem::path& folder, const SaveOptions& options,
                        ModelConfig config,
                        const std::function<Json(const std::filesystem::path&)>& write);

// The same for a folder in the layout of transformers. It appears whole, and can replace only
// another of that kind.
void write_exported_folder(const std::filesystem::path& folder, const SaveOptions& options,
                           const std::function<void(const std::filesystem::path&)>& write);

// To end an error about a folder that holds no model: that it, or its parent, hides any model of
// that name on huggingface.co. Empty if the path could be no such name.
std::string hidden_name_hint(const std::filesystem::path& path);
// Also if its files have yet to take their places.
bool holds_config(const std::filesystem::path& folder);

// Removes the staging folders of processes that were killed. No other writer may be at work.
void remove_unfinished_saves(const std::filesystem::path& folder);

}  // namespace heed::models
