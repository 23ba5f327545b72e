#include "commands/run_folders.h"

#include <heed/models/run_folder.h>

#include <charconv>

namespace heed::cli {
namespace {

namespace fs = std::filesystem;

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

}  // namespace

fs::path unfinished_run(const std::string& model) {
  fs::path latest = numbered_folder(model, latest_run(model));
  std::error_code absent;
  if (models::has_checkpoint(latest) && !exists(latest / report_file, absent)) return latest;
  return {};
}

NewRunFolder::NewRunFolder(const std::string& model) {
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

NewRunFolder::~NewRunFolder() {
  std::error_code unless_empty;
  if (fs::remove(path_, unless_empty) && made_parent_) fs::remove("runs", unless_empty);
}

}  // namespace heed::cli
