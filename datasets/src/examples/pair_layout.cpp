#include <algorithm>
#include <map>
#include <tuple>

#include "datasets/src/examples/pair_files.h"
#include "datasets/src/examples/text_layout.h"
#include "datasets/src/formats/columns.h"
#include "datasets/src/io/file_names.h"
#include "datasets/src/io/strings.h"

namespace heed::datasets::detail {
namespace {

// A table, or files whose paths differ only in their sides.
struct FileFamily {
  std::string stem;
  Split split = Split::none;
  std::vector<std::string> paths = {};
  std::vector<std::string> sides = {};

  bool is_table() const { return paths.size() == 1; }
};

// By the file's name, or else by its folder's.
Split pair_split_of(std::string_view path) {
  const Split split = split_named_in(path);
  return split != Split::none ? split : split_named_in(path.substr(0, path.rfind('/') + 1));
}

bool may_hold_pairs(std::string_view path) {
  return !is_note(path) && !is_sound_file(path) &&
         !is_one_of(extension_key(path), "md py ipynb yaml yml log pdf png jpg jpeg");
}

// Not the "de" in "de-dev".
std::size_t last_place_of_word(std::string path, const std::string& word) {
  std::ranges::replace_if(
      path, [](char c) { return c == '.' || c == '_' || c == '-' || c == '/'; }, ' ');
  return (" " + path + " ").rfind(" " + word + " ");
}

std::vector<FileFamily> file_families(const std::vector<std::string>& paths) {
  std::map<std::string, FileFamily> by_stem;
  for (const std::string& path : paths) {
    if (!may_hold_pairs(path)) continue;
    const std::string side = is_surely_table(path) || is_document_name(path) ? "" : side_of(path);
    std::string stem = path;
    if (!side.empty()) {
      stem = without_compression(path);
      if (stem.ends_with(".txt")) stem.resize(stem.size() - 4);
      stem.replace(last_place_of_word(stem, side), side.size(), "*");
    }
    FileFamily& family =
        by_stem.try_emplace(stem, FileFamily{stem, pair_split_of(path)}).first->second;
    // An unpacked copy sorts before its .gz.
    if (std::count(family.sides.begin(), family.sides.end(), side) > 0) continue;
    family.paths.push_back(path);
    family.sides.push_back(side);
  }
  std::vector<FileFamily> families;
  families.reserve(by_stem.size());
  for (auto& entry : by_stem) families.push_back(std::move(entry.second));
  return families;
}

// The likeliest of the families that have `split`, or null. "train.de" beats "train_extra.de".
const FileFamily* best_family(const std::vector<FileFamily>& families, Split split,
                              const std::string& name) {
  std::map<std::tuple<bool, bool, bool>, std::vector<const FileFamily*>> by_merit;
  for (const FileFamily& family : families) {
    if (family.split != split) continue;
    const std::string_view file = last_part(family.stem);
    const bool is_exact = split != Split::none && split_at(file, "._- ").size() <= 2;
    by_merit[{!family.is_table() || is_surely_table(family.stem), is_document_name(family.stem),
              is_exact}]
        .push_back(&family);
  }
  if (by_merit.empty()) return nullptr;
  std::vector<const FileFamily*> best = by_merit.rbegin()->second;
  // Beside a table, two loose files are more likely notes than a corpus.
  const auto is_table = [](const FileFamily* family) { return is_surely_table(family->stem); };
  const auto is_loose = [](const FileFamily* family) { return last_part(family->stem) == "*"; };
  if (std::any_of(best.begin(), best.end(), is_table)) std::erase_if(best, is_loose);
  if (best.size() == 1) return best[0];
  std::vector<std::string> rivals;
  for (const FileFamily* family : best)
    rivals.insert(rivals.end(), family->paths.begin(), family->paths.end());
  throw Error(
      "{}: several files could be the data: {}; give one table, or two aligned files as "
      "SOURCES,TARGETS, or keep one train, dev and test in a folder",
      name, excerpts(rivals));
}

PairSource choose_sides(const FileFamily& family, const PairReadOptions& options,
                        const std::string& name) {
  const std::vector<std::string>& sides = family.sides;
  const auto fail = [&](std::string_view problem) {
    throw ColumnError(
        "{}: {}; the files are {}; choose by their endings with `source` and `target`", name,
        problem, excerpts(family.paths));
  };
  const ColumnRequest request = pair_request(options);
  const auto find = [&](const ColumnRole& role, const std::string& asked) -> Index {
    const std::vector<Index> found = candidate_columns(sides, role, asked);
    if (found.empty() && !asked.empty()) fail("no file ends in " + excerpt(asked));
    return found.size() == 1 ? found[0] : -1;
  };
  Index source = find(request.text_role, options.source);
  Index target = find(request.label_role, options.target);
  if (source == target && options.source.empty()) source = -1;
  if (source == target && options.target.empty()) target = -1;
  const bool is_guessed = source < 0 && target < 0;
  if (source < 0 || target < 0) {
    if (sides.size() > 2) fail("more than two files are aligned");
    // As in "train.en-de.en".
    for (Index side = 0; side < 2 && is_guessed; ++side) {
      if (last_part(family.stem).find(sides[side] + "-" + sides[1 - side]) != std::string::npos)
        source = side;
    }
    if (source < 0 && target < 0) fail("nothing says which side is the source");
    if (source < 0) source = 1 - target;
    target = 1 - source;
  }
  if (source == target) fail("one file cannot be both the sources and the targets");
  return {family.split, family.paths[source], family.paths[target], is_guessed};
}

}  // namespace

std::string side_of(std::string_view path) {
  const std::vector<std::string> words = split_at(last_part(without_compression(path)), "._- ");
  const auto side = std::find_if(words.rbegin(), words.rend(), [](const std::string& word) {
    return !word.empty() && !is_one_of(word, "gz txt") && split_named_in(word) == Split::none;
  });
  return side == words.rend() ? "" : *side;
}

std::vector<PairSource> find_pair_sources(const std::vector<std::string>& paths,
                                          const PairReadOptions& options, const std::string& name) {
  refuse_workbook(paths, name);
  std::vector<FileFamily> families = file_families(without_packed_copies(paths));
  std::vector<const FileFamily*> chosen;
  for (const Split split : {Split::train, Split::validation, Split::test}) {
    if (const FileFamily* family = best_family(families, split, name)) chosen.push_back(family);
  }
  if (chosen.empty() || (chosen.size() == 1 && chosen[0]->split != Split::train)) {
    for (FileFamily& family : families) family.split = Split::none;
    chosen = {best_family(families, Split::none, name)};
  }
  if (chosen[0] == nullptr) {
    throw Error("{}: no table (such as .tsv or .jsonl) {}; it holds {}", name,
                options.speech ? "of paths and transcripts"
                               : "and no aligned files (such as train.de and train.en)",
                paths.empty() ? "no files" : excerpts(paths));
  }

  std::vector<PairSource> sources;
  PairReadOptions sides = options;  // The first aligned files settle the direction for all.
  for (const FileFamily* family : chosen) {
    const std::string& side = family->sides[0];
    if (!family->is_table()) {
      check_medium(name, false, options);
      sources.push_back(choose_sides(*family, sides, name));
      sides.source = side_of(sources.back().path);
      sides.target = side_of(sources.back().target_path);
    } else if (side == extension_key(family->paths[0]) &&
               (is_language_code(side) || is_one_of(side, "src tgt trg source target"))) {
      throw Error("{}: {} has no file aligned with it", name, excerpt(family->paths[0]));
    } else {
      sources.push_back({family->split, family->paths[0]});
    }
  }
  if (sources.size() == 1) sources[0].split = Split::train;
  return sources;
}

}  // namespace heed::datasets::detail
