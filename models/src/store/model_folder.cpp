// Saving a model. stored_model.cpp says how readers keep in step.
#include <fcntl.h>
#include <heed/core/error.h>
#include <sys/file.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>

#include "models/src/store/model_files.h"
#include "models/src/store/new_folders.h"

namespace heed::models {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view staging_prefix = ".saving-";
constexpr int most_commit_tries = 100;

// Waits for any other process or thread that holds the folder. It may be gone by then.
class CommitLock {
 public:
  explicit CommitLock(const fs::path& folder)
      : descriptor_(open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC)) {
    while (flock(descriptor_, LOCK_EX) != 0 && errno == EINTR) continue;
  }
  CommitLock(const CommitLock&) = delete;
  CommitLock& operator=(const CommitLock&) = delete;
  ~CommitLock() {
    if (descriptor_ < 0) return;
    flock(descriptor_, LOCK_UN);  // As FolderLock does.
    close(descriptor_);
  }

  bool has(const char* name) const { return faccessat(descriptor_, name, F_OK, 0) == 0; }

 private:
  int descriptor_;
};

// Moves a committed model's files to their places, whichever process began it.
void finish_commit(const fs::path& folder) {
  const fs::path committed = folder / committed_folder;
  const CommitLock lock(committed);
  if (!lock.has(config_file)) return;
  const ModelConfig config = parse_config(detail::InputFile(committed / config_file)).first;
  if (exists(folder / config_file)) remove(folder / report_file);
  for (const std::string& name : checked_files()) {
    if (lock.has(name.c_str())) rename(committed / name, folder / name);
    if (!config.checksums.contains(name)) remove(folder / name);
  }
  detail::sync_folder(folder);
  rename(committed / config_file, folder / config_file);
  std::error_code unless_taken;
  remove(committed, unless_taken);
  detail::sync_folder(folder);
}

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
    std::vector<std::string> names = checked_files();
    names.emplace_back(config_file);
    for (const std::string& name : names) {
      if (!options.overwrite && (exists(folder_ / name, error) || holds_config(folder_))) {
        throw Error(
            "{} already holds a model; choose another folder, or overwrite it (`overwrite`)",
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

  void publish() const try {
    permissions(path_, status(folder_).permissions());  // Others read it from now on.
    std::error_code error;
    for (int tries = 0; tries == 0 || error; ++tries) {
      if (tries > most_commit_tries) fail(error);
      finish_commit(folder_);  // Another's, which would be in the way.
      rename(path_, folder_ / committed_folder, error);
    }
    detail::sync_folder(folder_);
    finish_commit(folder_);
  } catch (const fs::filesystem_error& failure) {
    fail(failure.code());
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

void write_model_folder(const fs::path& folder, const SaveOptions& options, ModelConfig config,
                        const std::function<Json(const fs::path&)>& write) {
  const StagingFolder staging(folder, options);
  const Json own = write(staging.path());
  save_record(staging.path() / rows_file, config.record.get());
  config.checksums.clear();
  for (const std::string& name : checked_files()) {
    if (exists(staging.path() / name))
      config.checksums[name] = file_checksum(staging.path() / name);
  }
  detail::write_file(staging.path() / config_file, config_text(config, own));
  staging.publish();
}

void remove_unfinished_saves(const fs::path& folder) {
  std::error_code ignored;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, ignored)) {
    if (entry.path().filename().string().starts_with(staging_prefix)) remove_all(entry, ignored);
  }
}

}  // namespace heed::models
