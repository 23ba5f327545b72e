// One model in the cache that heed shares with the huggingface_hub library:
//
//   models--OWNER--NAME/
//     refs/main                  names a commit
//     snapshots/COMMIT/FILE      a link to a blob
//     blobs/CHECKSUM
//     .no_exist/COMMIT/FILE      the hub has said that the commit lacks this file
//     .heed/COMMIT               ours alone: the commit's files, where a mirror never says so
//   .locks/models--OWNER--NAME/CHECKSUM.lock
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace heed::datasets::detail {

class HubCache {
 public:
  // `model` is a valid name.
  explicit HubCache(const std::string& model);

  const std::filesystem::path& folder() const { return folder_; }
  // Empty if the cache has none.
  std::string main_commit() const;
  std::optional<std::filesystem::path> find(const std::string& commit,
                                            const std::string& file) const;
  bool knows_absent(const std::string& commit, const std::string& file) const;

  std::filesystem::path blob(const std::string& name) const { return folder_ / "blobs" / name; }
  std::filesystem::path lock_of(const std::string& blob_name) const;
  // Puts a blob in a snapshot, and makes that the main one if there is none.
  std::filesystem::path link(const std::string& blob_name, const std::string& commit,
                             const std::string& file) const;

  // These two do nothing in a cache that cannot be written to, which still serves what it has.
  void note_absent(const std::string& commit, const std::string& file) const;
  void note_files(const std::string& commit, const std::vector<std::string>& files) const;

 private:
  std::filesystem::path folder_;
};

}  // namespace heed::datasets::detail
