#pragma once

#include <heed/core/detail/files.h>

#include <filesystem>
#include <vector>

namespace heed::models {

// Creates folders, and in the end removes those of them that are still empty.
class NewFolders {
 public:
  NewFolders() = default;
  NewFolders(const NewFolders&) = delete;
  NewFolders& operator=(const NewFolders&) = delete;
  ~NewFolders() {
    std::error_code unless_empty;
    for (const std::filesystem::path& folder : made_) remove(folder, unless_empty);
  }

  // With its parents.
  std::error_code create(const std::filesystem::path& folder) {
    std::error_code error;
    std::filesystem::path parent;
    for (const std::filesystem::path& part : folder) {
      parent /= part;
      if (exists(parent, error)) continue;
      if (create_directory(parent, error)) {
        made_.insert(made_.begin(), parent);
        detail::sync_folder(parent / "..");
      }
      if (error) break;
    }
    return error;
  }

 private:
  std::vector<std::filesystem::path> made_;  // Deepest first.
};

}  // namespace heed::models
