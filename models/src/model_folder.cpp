#include <heed/core/error.h>

#include <array>
#include <cerrno>
#include <cstdlib>

#include "models/src/model_files.h"

namespace heed::models {
namespace {

namespace fs = std::filesystem;

// The config comes last, so that a folder that has one is whole.
constexpr std::array model_file_names{weights_file, vocabulary_file, config_file};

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
    fs::path parent;
    for (const fs::path& part : folder_) {
      parent /= part;
      if (exists(parent, error)) continue;
      if (create_directory(parent, error)) made_.insert(made_.begin(), parent);
      if (error) fail(error);
    }
    std::string name = folder_ / ".saving-XXXXXX";
    if (mkdtemp(name.data()) == nullptr) fail({errno, std::generic_category()});
    path_ = name;
  }
  StagingFolder(const StagingFolder&) = delete;
  StagingFolder& operator=(const StagingFolder&) = delete;
  ~StagingFolder() { tidy(); }

  const fs::path& path() const { return path_; }

  void publish() const {
    for (const char* name : model_file_names) {
      std::error_code error;
      rename(path_ / name, folder_ / name, error);
      if (error) fail(error);
    }
  }

 private:
  void tidy() const {
    std::error_code ignored;
    if (!path_.empty()) remove_all(path_, ignored);
    for (const fs::path& made : made_) remove(made, ignored);
  }

  [[noreturn]] void fail(const std::error_code& error) const {
    tidy();
    throw Error("cannot save a model in {}: {}", name_, error.message());
  }

  std::string name_;  // As the user wrote it.
  fs::path folder_, path_;
  std::vector<fs::path> made_;  // Deepest first.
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

}  // namespace heed::models
