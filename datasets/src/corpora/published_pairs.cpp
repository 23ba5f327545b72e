#include "datasets/src/corpora/published_sets.h"

#include <algorithm>
#include <array>
#include <map>

#include "datasets/src/audio/sound_file.h"
#include "datasets/src/examples/pair_files.h"
#include "datasets/src/io/file_names.h"
#include "datasets/src/io/strings.h"

namespace heed::datasets::detail {
namespace {

constexpr std::array<const char*, 10> digit_names = {"zero", "one", "two",   "three", "four",
                                                     "five", "six", "seven", "eight", "nine"};
constexpr Index test_takes = 5;

// The take of a file named DIGIT_SPEAKER_TAKE.wav.
std::optional<Index> digit_take(std::string_view path) {
  const std::vector<std::string> parts = split_at(last_part(path), "_.");
  if (parts.size() != 4 || parts[3] != "wav" || parts[0].size() != 1 || !whole_number(parts[0])) {
    return std::nullopt;
  }
  return whole_number(parts[2]);
}

}  // namespace

std::optional<PairSplits> read_multi30k(const FileTree& tree, const std::vector<std::string>& paths,
                                        const PairReadOptions& options) {
  const auto german = std::find_if(paths.begin(), paths.end(), [](const std::string& path) {
    return is_one_of(last_part(path), "train.lc.norm.tok.de train.lc.norm.tok.de.gz");
  });
  if (german == paths.end()) return std::nullopt;
  check_medium(tree.name_of(), false, options);

  const std::string folder = german->substr(0, german->rfind('/') + 1);
  const auto file = [&](std::string_view split, std::string_view language) {
    const std::string path = fmt::format("{}{}.lc.norm.tok.{}", folder, split, language);
    for (const char* packing : {"", ".gz"}) {
      if (std::binary_search(paths.begin(), paths.end(), path + packing)) return path + packing;
    }
    throw ColumnError(
        "{}: Multi30k's file {} is missing; `source` and `target` take a language, such as de or "
        "en",
        tree.name_of(), printable(path));
  };
  std::string source = options.source, target = options.target;
  if (source.empty()) source = target == "de" ? "en" : "de";
  if (target.empty()) target = source == "en" ? "de" : "en";
  if (source == target) throw ColumnError("`source` and `target` are both {}", excerpt(source));
  const auto files = [&](Split split, std::string_view stem) {
    return PairSource{split, file(stem, source), file(stem, target)};
  };
  return read_pair_sources(tree,
                           {files(Split::train, "train"), files(Split::validation, "val"),
                            files(Split::test, "test_2016_flickr")},
                           options);
}

std::optional<PairSplits> read_fsdd(const FileTree& tree, const std::vector<std::string>& paths,
                                    const PairReadOptions& options) {
  const auto is_digit = [](const std::string& path) { return digit_take(path).has_value(); };
  // A table beside the recordings says better than their names what is spoken.
  if (std::ranges::none_of(paths, is_digit) || std::ranges::any_of(paths, is_surely_table)) {
    return std::nullopt;
  }
  check_medium(tree.name_of(), true, options);
  check_no_choice(tree.name_of(), options);

  std::map<std::string, Audio> recordings;  // By name, whatever the order in an archive.
  tree.visit(is_digit, [&](const std::string& path, ByteStream& bytes) {
    if (!recordings.emplace(last_part(path), decode_audio(bytes)).second) {
      throw Error("{}: a recording of this name occurs twice", bytes.name());
    }
  });

  PairSplits splits;
  for (auto& [file, audio] : recordings) {
    PairDataset& split = digit_take(file) < test_takes ? splits.test : splits.train;
    split.sources.push_back(printable(file));
    split.targets.emplace_back(digit_names[file[0] - '0']);
    split.recordings.push_back(std::move(audio));
  }
  if (splits.train.empty()) std::swap(splits.train, splits.test);
  splits.read_reports.push_back({.name = printable(tree.name_of()),
                                 .format = "spoken digits",
                                 .examples = std::ssize(recordings)});
  return splits;
}

}  // namespace heed::datasets::detail
