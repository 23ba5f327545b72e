#include <fmt/ranges.h>
#include <heed/datasets/imdb.h>
#include <heed/datasets/locate.h>
#include <heed/datasets/read_pairs.h>

#include <algorithm>
#include <array>
#include <optional>

#include "datasets/src/corpora/imdb_layout.h"
#include "datasets/src/fetch/download.h"
#include "datasets/src/fetch/environment.h"
#include "datasets/src/io/file_names.h"

namespace heed::datasets {
namespace {

struct NamedDataset {
  std::string name;
  detail::RemoteFile remote;
  // The data within a folder, if it is there: a failed download leaves a folder without any.
  std::optional<std::filesystem::path> (*find_in)(const std::filesystem::path&);
  TextSplits (*read)(const std::filesystem::path&);
};

const std::vector<NamedDataset>& named_datasets() {
  static const std::vector<NamedDataset> all = {
      {"imdb",
       {"https://ai.stanford.edu/~amaas/data/sentiment/aclImdb_v1.tar.gz", 84'125'825,
        "c40f74a18d3b61f90feba1e17730e0d38e8b97c05fde7008942e91923d1658fe"},
       detail::find_imdb,
       load_imdb},
  };
  return all;
}

const NamedDataset* dataset_named(std::string_view name) {
  for (const NamedDataset& dataset : named_datasets()) {
    if (dataset.name == name) return &dataset;
  }
  return nullptr;
}

std::string listed_dataset_names() {
  return fmt::format("{}", fmt::join(text_dataset_names(), ", "));
}

bool may_be_own_data(const std::filesystem::path& path) {
  namespace fs = std::filesystem;
  std::error_code absent;
  if (!is_directory(path, absent)) {
    const fs::file_status file = status(path, absent);
    return exists(file) && (file.permissions() & fs::perms::owner_exec) == fs::perms::none;
  }
  return !fs::is_empty(path, absent) &&
         std::ranges::none_of(std::array{"config.json", "checkpoint", "state.safetensors"},
                              [&](const char* name) { return exists(path / name, absent); });
}

}  // namespace

std::vector<std::string> text_dataset_names() {
  std::vector<std::string> names;
  for (const NamedDataset& dataset : named_datasets()) names.push_back(dataset.name);
  return names;
}

std::filesystem::path cache_folder() { return detail::all_caches() / "heed"; }

std::filesystem::path locate(std::string_view name, const LocateOptions& options) {
  const NamedDataset* dataset = dataset_named(name);
  if (dataset == nullptr) {
    throw Error("no data set is named '{}'; the names are: {}", name, listed_dataset_names());
  }
  const std::filesystem::path data = detail::data_folder();
  if (!data.empty() && dataset->find_in(data / name)) return data / name;

  std::filesystem::path cached = cache_folder() / name;
  if (dataset->find_in(cached)) return cached;

  const detail::RemoteFile& remote = dataset->remote;
  const std::filesystem::path file = cached / std::filesystem::path(remote.url).filename();
  const auto make_error = [&](std::string_view reason) {
    return detail::not_downloaded(remote, file, reason);
  };
  if (detail::is_switched_on("HEED_OFFLINE")) throw make_error("HEED_OFFLINE is set");
  detail::download(remote, file, make_error, options);
  return cached;
}

bool is_named_set(const std::string& name_or_path) {
  return (dataset_named(name_or_path) != nullptr ||
          std::ranges::count(pair_dataset_names(), name_or_path) > 0) &&
         !may_be_own_data(name_or_path);
}

bool is_named_as_held_out(const std::string& path) {
  const detail::Split split = detail::split_named_in(path);
  return split == detail::Split::test || split == detail::Split::validation;
}

TextSplits load_text_splits(const std::string& name_or_path, const TextReadOptions& options) {
  const bool is_named = is_named_set(name_or_path);
  if (const NamedDataset* dataset = dataset_named(name_or_path); is_named && dataset != nullptr) {
    if (!options.text_column.empty() || !options.label_column.empty())
      throw ColumnError(
          "{} has no columns to choose from; leave out `text_column` and `label_column`",
          name_or_path);
    if (options.numeric_labels)
      throw Error("{} has classes for its labels, and no numbers to predict", name_or_path);
    const std::filesystem::path folder = locate(name_or_path, {options.on_download});
    return options.multi_label ? read_texts(folder, {.multi_label = true}) : dataset->read(folder);
  }
  if (is_named) {
    throw Error(
        "'{}' is a data set of sources and targets, for a model that writes text; a classifier "
        "needs labelled texts, such as {}",
        name_or_path, listed_dataset_names());
  }
  std::error_code ignored;
  if (name_or_path != "-" && std::filesystem::status(name_or_path, ignored).type() ==
                                 std::filesystem::file_type::not_found) {
    throw Error("'{}' is no file, folder or data set name; the names are: {}", name_or_path,
                listed_dataset_names());
  }
  return read_texts(name_or_path, options);
}

}  // namespace heed::datasets
