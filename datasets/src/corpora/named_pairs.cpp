#include <fmt/ranges.h>
#include <heed/datasets/generated_pairs.h>
#include <heed/datasets/locate.h>
#include <heed/datasets/read_pairs.h>

#include <algorithm>
#include <array>

#include "datasets/src/corpora/published_pairs.h"
#include "datasets/src/fetch/environment.h"
#include "datasets/src/io/archive_reader.h"

namespace heed::datasets {
namespace {

struct PublishedSet {
  std::string_view name;
  bool is_speech;
  detail::PublishedReader* read;
  std::string_view publisher;
};

constexpr std::array<PublishedSet, 3> published_sets = {{
    {"multi30k", false, detail::read_multi30k, "https://github.com/multi30k/dataset"},
    {"cmudict", false, detail::read_cmudict,
     "https://github.com/cmusphinx/cmudict, and its usual split is in "
     "Examples/SequenceToSequence/CMUDict/Data of https://github.com/microsoft/CNTK"},
    {"fsdd", true, detail::read_fsdd, "https://github.com/Jakobovski/free-spoken-digit-dataset"},
}};

bool is_there(const std::filesystem::path& path) {
  std::error_code ignored;
  return path == "-" ||
         std::filesystem::status(path, ignored).type() != std::filesystem::file_type::not_found;
}

// An archive comes before its unpacked copy, which has no checksum to show that it is whole.
std::optional<PairSplits> read_published_in(const std::filesystem::path& folder,
                                            const PublishedSet& set,
                                            const PairReadOptions& options) {
  const detail::FileTree tree(folder, detail::unpacked_limit(folder));
  if (!tree.is_folder()) return std::nullopt;
  const std::vector<std::string> paths = tree.list();
  for (const std::string& path : paths) {
    if (path.find('/') != std::string::npos || !detail::is_archive_name(path)) continue;
    const detail::FileTree archive(folder / path, detail::unpacked_limit(folder / path));
    if (std::optional<PairSplits> splits = set.read(archive, archive.list(), options))
      return splits;
  }
  return set.read(tree, paths, options);
}

PairSplits load_published(const PublishedSet& set, const PairReadOptions& options) {
  detail::check_medium(set.name, set.is_speech, options);
  if (const std::filesystem::path data = detail::data_folder(); !data.empty()) {
    if (auto splits = read_published_in(data / set.name, set, options)) return std::move(*splits);
  }
  const std::filesystem::path cached = cache_folder() / set.name;
  if (auto splits = read_published_in(cached, set, options)) return std::move(*splits);
  throw DataUnavailable(
      "{} is not on this machine, and heed does not download it; its makers publish it at {}; put "
      "the archive, or its files, in {} or in $HEED_DATA/{}",
      set.name, set.publisher, cached.string(), set.name);
}

PairSplits load_generated(const std::string& name, const PairReadOptions& options) {
  detail::check_medium(name, name == "tones", options);
  detail::check_no_choice(name, options);
  PairSplits splits = name == "tones" ? generate_tones(2'000) : generate_dates(5'000);
  for (PairDataset* split : {&splits.train, &splits.validation, &splits.test}) {
    if (options.reverse) split->sources.swap(split->targets);
  }
  return splits;
}

}  // namespace

std::vector<std::string> pair_dataset_names() {
  return {"dates", "multi30k", "cmudict", "fsdd", "tones"};
}

PairSplits load_pair_splits(const std::string& name_or_path, const PairReadOptions& options) {
  detail::check_pair_options(options);
  const std::string names = fmt::format("{}", fmt::join(pair_dataset_names(), ", "));
  if (is_named_set(name_or_path)) {
    if (name_or_path == "dates" || name_or_path == "tones")
      return load_generated(name_or_path, options);
    for (const PublishedSet& set : published_sets) {
      if (set.name == name_or_path) return load_published(set, options);
    }
    throw Error(
        "'{}' is a data set of labelled texts, for a classifier; those of sources and targets are: "
        "{}",
        name_or_path, names);
  }
  if (is_there(name_or_path)) return read_pairs(name_or_path, options);

  // A path may hold commas of its own.
  for (auto comma = name_or_path.find(','); comma != std::string::npos;
       comma = name_or_path.find(',', comma + 1)) {
    const std::string first = name_or_path.substr(0, comma),
                      second = name_or_path.substr(comma + 1);
    if (is_there(first) || is_there(second)) return read_aligned(first, second, options);
  }
  throw Error(
      "'{}' is no file, folder, two files as SOURCES,TARGETS, or data set name; the names are: {}",
      name_or_path, names);
}

}  // namespace heed::datasets
