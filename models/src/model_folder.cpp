#include <heed/core/error.h>

#include <array>
#include <cerrno>
#include <cstdlib>

#include "models/src/model_files.h"
#include "models/src/new_folders.h"

namespace heed::models {
namespace {

namespace fs = std::filesystem;

// The config comes last, so that a folder that has one is whole.
constexpr std::array model_file_names{weights_file, vocabulary_file, ngrams_file, config_file};

constexpr std::string_view staging_prefix = ".saving-";

// A temporary folder inside `folder`. It goes at the end, and so do any parents that were made for
// it and are still empty.
class StagingFolder {
 public:
  StagingFolder(const fs::path& folder, const SaveOptions& options) : name_(folder) {
    if (folder.empty()) throw Error("cannot save a model: the folder's name is empty");
    std::error_code error;
    folder_ =
        weakly_canonical(fs::absolute(folder), error);  // So that "new/../old" is seen to exist.
    if (error) fail(error);
    if (is_regular_file(folder_ / config_file, error) && !is_heeds_config(folder_ / config_file)) {
      throw Error("{} holds a {} that is not heed's; choose another folder", name_, config_file);
    }
    for (const char* name : model_file_names) {
      if (!options.overwrite && exists(folder_ / name, error)) {
        throw Error(
            "{} already holds a model; choose another folder, or overwrite it (--overwrite)",
            name_);
      }
      if (is_directory(folder_ / name, error))
        fail(std::make_error_code(std::errc::is_a_directory));
    }
    if ((error = parents_.create(folder_))) fail(error);
    std::string name = folder_ / fmt::format("{}XXXXXX", staging_prefix);
    if (mkdtemp(name.data()) == nullptr) fail({errno, std::generic_category()});
    path_ = name;
  }
  StagingFolder(const StagingFolder&) = delete;
  StagingFolder& operator=(const StagingFolder&) = delete;
  ~StagingFolder() {
    std::error_code ignored;
    remove_all(path_, ignored);
  }

  const fs::path& path() const { return path_; }

  void publish() const {
    // An old config must never stand beside new weights, nor an old report.
    std::error_code error;
    if (remove(folder_ / config_file, error)) remove(folder_ / report_file, error);
    for (const char* name : model_file_names) {
      if (name == std::string_view(ngrams_file) && !exists(path_ / name, error)) {
        remove(folder_ / name, error);
      } else {
        rename(path_ / name, folder_ / name, error);
      }
      if (error) fail(error);
    }
  }

 private:
  [[noreturn]] void fail(const std::error_code& error) const {
    throw Error("cannot save a model in {}: {}", name_, error.message());
  }

  std::string name_;  // As the user wrote it.
  fs::path folder_, path_;
  NewFolders parents_;
};

}  // namespace

void check_model_folder(const fs::path& folder, const SaveOptions& options) {
  const StagingFolder trial(folder, options);
}

void write_model_folder(const fs::path& folder, const SaveOptions& options,
                        const std::function<void(const fs::path&)>& write) {
  const StagingFolder staging(folder, options);
  write(staging.path());
  staging.publish();
}

void remove_unfinished_saves(const fs::path& folder) {
  std::error_code ignored;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, ignored)) {
    if (entry.path().filename().string().starts_with(staging_prefix)) remove_all(entry, ignored);
  }
}

}  // namespace heed::models
