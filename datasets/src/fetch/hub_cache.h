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

#include <fmt/ranges.h>
#include <heed/core/detail/files.h>

#include <algorithm>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "datasets/src/fetch/environment.h"
#include "datasets/src/fetch/hub_client.h"
#include "datasets/src/fetch/locked_file.h"
#include "datasets/src/io/strings.h"

namespace heed::datasets::detail {

class HubCache {
 public:
  // `model` is a valid name.
  explicit HubCache(const std::string& model)
      : folder_(hub_cache_root() /
                fmt::format("models--{}", fmt::join(split_at(model, "/"), "--"))) {}

  const std::filesystem::path& folder() const { return folder_; }
  // Empty if the cache has none.
  std::string main_commit() const {
    if (!is_cached(folder_ / "refs/main")) return "";
    const std::string noted(trimmed(heed::detail::read_file(folder_ / "refs/main")));
    return is_hexadecimal(noted, 40) ? noted : "";
  }

  std::optional<std::filesystem::path> find(const std::string& commit,
                                            const std::string& file) const {
    const std::filesystem::path place = folder_ / "snapshots" / commit / file;
    return is_cached(place) ? std::optional(place) : std::nullopt;
  }

  bool knows_absent(const std::string& commit, const std::string& file) const {
    const std::filesystem::path list = folder_ / ".heed" / commit;
    if (is_cached(list))
      return std::ranges::count(split_at(heed::detail::read_file(list), "\n"), file) == 0;
    return is_cached(folder_ / ".no_exist" / commit / file);
  }

  std::filesystem::path blob(const std::string& name) const { return folder_ / "blobs" / name; }
  std::filesystem::path lock_of(const std::string& blob_name) const {
    return folder_.parent_path() / ".locks" / folder_.filename() / (blob_name + ".lock");
  }

  // Puts a blob in a snapshot, and makes that the main one if there is none.
  std::filesystem::path link(const std::string& blob_name, const std::string& commit,
                             const std::string& file) const {
    std::filesystem::path place = folder_ / "snapshots" / commit / file;
    create_parent_folders(place);
    if (!is_cached(place)) {
      std::error_code failure;
      remove(place, failure);  // A link whose blob has gone.
      const bool may_link = !is_switched_on("HF_HUB_DISABLE_SYMLINKS");
      if (may_link)
        create_symlink(blob(blob_name).lexically_relative(place.parent_path()), place, failure);
      // Without links, the snapshot holds the file itself.
      if (!may_link || failure) rename(blob(blob_name), place, failure);
      if (failure) throw WriteFailure(place, failure);
    }
    if (main_commit().empty()) try_to_write(folder_ / "refs/main", commit);
    if (const auto tag = folder_.parent_path() / "CACHEDIR.TAG"; !is_cached(tag))
      try_to_write(tag, cache_signature);
    return place;
  }

  // These two do nothing in a cache that cannot be written to, which still serves what it has.
  void note_absent(const std::string& commit, const std::string& file) const {
    try_to_write(folder_ / ".no_exist" / commit / file, "");
  }

  void note_files(const std::string& commit, const std::vector<std::string>& files) const {
    try_to_write(folder_ / ".heed" / commit, fmt::format("{}\n", fmt::join(files, "\n")));
  }

 private:
  // Backup programs skip a folder with this in a CACHEDIR.TAG.
  static constexpr const char* cache_signature = "Signature: 8a477f597d28d172789f06886806bc55\n";

  static std::filesystem::path hub_cache_root() {
    for (const char* name : {"HF_HUB_CACHE", "HUGGINGFACE_HUB_CACHE"}) {
      if (const std::string folder = environment_variable(name); !folder.empty())
        return expanded_path(folder);
    }
    return hub_home() / "hub";
  }

  static bool is_cached(const std::filesystem::path& path) {
    std::error_code absent;
    return is_regular_file(path, absent);
  }

  static void try_to_write(const std::filesystem::path& path, std::string_view text) {
    try {
      create_parent_folders(path);
      heed::detail::write_file(path, text);
    } catch (const Error&) {
      return;
    }
  }

  std::filesystem::path folder_;
};

}  // namespace heed::datasets::detail
