// The data sets that have names, for every task.
#include <fmt/ranges.h>
#include <heed/datasets/generated_pairs.h>
#include <heed/datasets/imdb.h>
#include <heed/datasets/locate.h>

#include <algorithm>
#include <array>

#include "datasets/src/corpora/published_sets.h"
#include "datasets/src/fetch/download.h"
#include "datasets/src/fetch/environment.h"
#include "datasets/src/io/archive_reader.h"

namespace heed::datasets {
namespace detail {
namespace {

// Labelled texts have `load_texts`. Pairs have `read`, or else `generate`.
struct NamedSet {
  std::string_view name;
  std::string_view url = {};  // Of the download; or where the makers publish it, if there is none.
  Index bytes = 0;
  std::string_view sha256 = {};
  // The data within a folder, if it is there: a failed download leaves a folder without any.
  std::optional<std::filesystem::path> (*find_in)(const std::filesystem::path&) = nullptr;
  TextSplits (*load_texts)(const std::filesystem::path&) = nullptr;
  PublishedReader* read = nullptr;
  PairSplits (*generate)() = nullptr;
  bool is_speech = false;

  DataKind kind() const { return load_texts != nullptr ? DataKind::labelled : DataKind::pairs; }
};

constexpr NamedSet named_sets[] = {
    {.name = "imdb",
     .url = "https://ai.stanford.edu/~amaas/data/sentiment/aclImdb_v1.tar.gz",
     .bytes = 84'125'825,
     .sha256 = "c40f74a18d3b61f90feba1e17730e0d38e8b97c05fde7008942e91923d1658fe",
     .find_in = find_imdb,
     .load_texts = load_imdb},
    {.name = "dates", .generate = [] { return generate_dates(5'000); }},
    {.name = "multi30k", .url = "https://github.com/multi30k/dataset", .read = read_multi30k},
    {.name = "cmudict",
     .url = "https://github.com/cmusphinx/cmudict, and its usual split is in "
            "Examples/SequenceToSequence/CMUDict/Data of https://github.com/microsoft/CNTK",
     .read = read_cmudict},
    {.name = "fsdd",
     .url = "https://github.com/Jakobovski/free-spoken-digit-dataset",
     .read = read_fsdd,
     .is_speech = true},
    {.name = "tones", .generate = [] { return generate_tones(2'000); }, .is_speech = true},
};

const NamedSet* set_named(std::string_view name) {
  const NamedSet* set = std::ranges::find(named_sets, name, &NamedSet::name);
  return set == std::end(named_sets) ? nullptr : set;
}

std::vector<std::string> set_names(DataKind kind) {
  std::vector<std::string> names;
  for (const NamedSet& set : named_sets) {
    if (set.kind() == kind) names.emplace_back(set.name);
  }
  return names;
}

std::string listed_names(DataKind kind) {
  return fmt::format("{}", fmt::join(set_names(kind), ", "));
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

bool is_there(const std::filesystem::path& path) {
  std::error_code ignored;
  return path == "-" || std::filesystem::status(without_part(path), ignored).type() !=
                            std::filesystem::file_type::not_found;
}

// An archive comes before its unpacked copy, which has no checksum to show that it is whole.
std::optional<PairSplits> read_published_in(const std::filesystem::path& folder,
                                            const NamedSet& set, const PairReadOptions& options) {
  const FileTree tree(folder, unpacked_limit(folder));
  if (!tree.is_folder()) return std::nullopt;
  const std::vector<std::string> paths = tree.list();
  for (const std::string& path : paths) {
    if (path.find('/') != std::string::npos || !is_archive_name(path)) continue;
    const FileTree archive(folder / path, unpacked_limit(folder / path));
    if (std::optional<PairSplits> splits = set.read(archive, archive.list(), options))
      return splits;
  }
  return set.read(tree, paths, options);
}

PairSplits load_published(const NamedSet& set, const PairReadOptions& options) {
  if (const std::filesystem::path data = data_folder(); !data.empty()) {
    if (auto splits = read_published_in(data / set.name, set, options)) return std::move(*splits);
  }
  const std::filesystem::path cached = cache_folder() / set.name;
  if (auto splits = read_published_in(cached, set, options)) return std::move(*splits);
  throw DataUnavailable(
      "{} is not on this machine, and heed does not download it; its makers publish it at {}; put "
      "the archive, or its files, in {} or in $HEED_DATA/{}",
      set.name, set.url, cached.string(), set.name);
}

PairSplits load_generated(const NamedSet& set, const PairReadOptions& options) {
  check_no_choice(set.name, options);
  PairSplits splits = set.generate();
  for (PairDataset* split : {&splits.train, &splits.validation, &splits.test}) {
    if (options.reverse) split->sources.swap(split->targets);
  }
  return splits;
}

}  // namespace
}  // namespace detail

std::vector<std::string> text_dataset_names() {
  return detail::set_names(detail::DataKind::labelled);
}
std::vector<std::string> pair_dataset_names() { return detail::set_names(detail::DataKind::pairs); }

std::filesystem::path cache_folder() { return detail::all_caches() / "heed"; }

std::filesystem::path locate(std::string_view name, const LocateOptions& options) {
  const detail::NamedSet* dataset = detail::set_named(name);
  if (dataset == nullptr || dataset->kind() != detail::DataKind::labelled) {
    throw Error("no data set is named '{}'; the names are: {}", name,
                detail::listed_names(detail::DataKind::labelled));
  }
  const std::filesystem::path data = detail::data_folder();
  if (!data.empty() && dataset->find_in(data / name)) return data / name;

  std::filesystem::path cached = cache_folder() / name;
  if (dataset->find_in(cached)) return cached;

  const detail::RemoteFile remote{std::string(dataset->url), dataset->bytes,
                                  std::string(dataset->sha256)};
  const std::filesystem::path file = cached / std::filesystem::path(remote.url).filename();
  const auto make_error = [&](std::string_view reason) {
    return detail::not_downloaded(remote, file, reason);
  };
  if (detail::is_switched_on("HEED_OFFLINE")) throw make_error("HEED_OFFLINE is set");
  detail::download(remote, file, make_error, options);
  return cached;
}

bool is_named_set(const std::string& name_or_path) {
  return detail::set_named(name_or_path) != nullptr && !detail::may_be_own_data(name_or_path);
}

bool is_named_as_held_out(const std::string& path) {
  const detail::Split split = detail::split_named_in(path);
  return split == detail::Split::test || split == detail::Split::validation;
}

TextSplits load_text_splits(const std::string& name_or_path, const TextReadOptions& options) {
  if (!is_named_set(name_or_path)) {
    if (detail::is_there(name_or_path)) return read_texts(name_or_path, options);
    throw Error("'{}' is no file, folder or data set name; the names are: {}", name_or_path,
                detail::listed_names(detail::DataKind::labelled));
  }
  const detail::NamedSet& set = *detail::set_named(name_or_path);
  if (set.kind() != detail::DataKind::labelled) {
    throw Error(
        "'{}' is a data set of sources and targets, for a model that writes text; a classifier "
        "needs labelled texts, such as {}",
        name_or_path, detail::listed_names(detail::DataKind::labelled));
  }
  if (!options.text_column.empty() || !options.label_column.empty())
    throw ColumnError(
        "{} has no columns to choose from; leave out `text_column` and `label_column`",
        name_or_path);
  if (options.text_pairs || !options.pair_column.empty())
    throw ColumnError("{} has single texts, and no pairs for `pair_column`", name_or_path);
  if (options.numeric_labels)
    throw Error("{} has classes for its labels, and no numbers to predict", name_or_path);
  const std::filesystem::path folder = locate(name_or_path, {options.on_download});
  return options.multi_label ? read_texts(folder, {.multi_label = true}) : set.load_texts(folder);
}

PairSplits load_pair_splits(const std::string& name_or_path, const PairReadOptions& options) {
  detail::check_pair_options(options);
  const std::string names = detail::listed_names(detail::DataKind::pairs);
  if (is_named_set(name_or_path)) {
    if (const detail::NamedSet& set = *detail::set_named(name_or_path);
        set.kind() == detail::DataKind::pairs) {
      detail::check_medium(set.name, set.is_speech, options);
      return set.read != nullptr ? detail::load_published(set, options)
                                 : detail::load_generated(set, options);
    }
    throw Error(
        "'{}' is a data set of labelled texts, for a classifier; those of sources and targets are: "
        "{}",
        name_or_path, names);
  }
  if (detail::is_there(name_or_path)) return read_pairs(name_or_path, options);

  // A path may hold commas of its own.
  for (auto comma = name_or_path.find(','); comma != std::string::npos;
       comma = name_or_path.find(',', comma + 1)) {
    const std::string first = name_or_path.substr(0, comma),
                      second = name_or_path.substr(comma + 1);
    if (detail::is_there(first) || detail::is_there(second))
      return read_aligned(first, second, options);
  }
  throw Error(
      "'{}' is no file, folder, two files as SOURCES,TARGETS, or data set name; the names are: {}",
      name_or_path, names);
}

}  // namespace heed::datasets
