#include "datasets/src/examples/text_layout.h"

#include <heed/core/error.h>

#include <algorithm>
#include <functional>
#include <map>

#include "datasets/src/io/strings.h"

namespace heed::datasets::detail {
namespace {

using Paths = std::vector<std::string>;

// Some of these are refused once they are opened, with advice on what to export.
bool may_be_data(std::string_view path) {
  return is_text_file(path) || is_surely_table(path) || is_document_name(path) ||
         without_compression(path) != path ||
         is_one_of(extension_key(path), "train dev val valid test zip xls ods");
}

Paths paths_where(Paths paths, bool (*test)(std::string_view)) {
  std::erase_if(paths, std::not_fn(test));
  return paths;
}

// One level of the tree.
struct Folder {
  Folder(std::string prefix, const Paths& below) : path(std::move(prefix)) {
    for (const std::string& file : below) {
      const auto slash = file.find('/', path.size());
      (slash == std::string::npos ? files : children[file.substr(0, slash + 1)]).push_back(file);
      if (slash != std::string::npos && slash == file.rfind('/') && is_text_file(file)) {
        if (class_files.empty() || !class_files.back().starts_with(file.substr(0, slash + 1))) {
          ++classes;
        }
        class_files.push_back(file);
      }
    }
  }

  std::string path;
  Paths files;
  std::map<std::string, Paths> children;  // All that is below each.
  Paths class_files;                      // The text files that lie directly in the children.
  Index classes = 0;
};

// Everything in a folder that is named after a split and could hold one.
std::vector<Source> split_candidates(const Folder& folder) {
  std::vector<Source> sources;
  for (const auto& [path, below] : folder.children) {
    const Split split = split_named_in(path);
    if (split == Split::none) continue;
    // With loose texts and nothing else, "train" is a class, like "bus".
    if (Folder child(path, below); child.classes > 0) {
      sources.push_back({path, std::move(child.class_files), split});
    } else {
      for (const std::string& table : tables_among(below)) {
        sources.push_back({table, {}, split});
      }
    }
  }
  for (const std::string& file : folder.files) {
    const Split split = split_named_in(file);
    if (split != Split::none && (folder.classes < 2 || is_surely_table(file))) {
      sources.push_back({file, {}, split});
    }
  }
  return sources;
}

[[noreturn]] void throw_several(const std::string& name, const Paths& paths) {
  throw Error(
      "{}: several files could be the data: {}; give one of them, or each as `data`; name them "
      "train, dev and test; "
      "or put texts in a folder for each class",
      name, excerpts(paths));
}

std::vector<Source> one_for_each_split(const std::vector<Source>& candidates,
                                       const std::string& name) {
  std::vector<Source> sources;
  for (const auto& named : split_names) {
    // "test.csv" beats "test_labels.csv".
    std::map<bool, std::vector<const Source*>> by_exactness;
    for (const Source& source : candidates) {
      if (source.split != named.first) continue;
      by_exactness[is_one_of(stem_key(source.path), named.second)].push_back(&source);
    }
    if (by_exactness.empty()) continue;
    const std::vector<const Source*>& best = by_exactness.rbegin()->second;
    Paths rivals;
    for (const Source* source : best) rivals.push_back(source->path);
    if (rivals.size() > 1) throw_several(name, rivals);
    sources.push_back(*best[0]);
  }
  return sources;
}

// SemEval's sets call their validation split "trial". By itself, that word may mean anything.
void add_trial_split(std::vector<Source>& splits, const Folder& folder) {
  if (splits.size() != 2 || splits[0].split != Split::train || splits[1].split != Split::test)
    return;
  std::string trial = splits[0].path;
  const std::size_t at = trial.rfind("train");
  if (at != std::string::npos &&
      std::ranges::count(folder.files, trial.replace(at, 5, "trial")) > 0)
    splits.insert(splits.begin() + 1, {trial, {}, Split::validation});
}

std::vector<Source> sources_below(const std::string& prefix, const Paths& below,
                                  const std::string& name) {
  Folder folder(prefix, below);
  std::vector<Source> splits = one_for_each_split(split_candidates(folder), name);
  add_trial_split(splits, folder);
  if (splits.size() > 1) return splits;
  if (splits.size() == 1 &&
      (!splits[0].is_table() || (splits[0].split == Split::train &&
                                 std::ranges::count(tables_among(below), splits[0].path) > 0))) {
    return {{splits[0].path, splits[0].class_files}};
  }
  if (folder.classes > 1) return {{prefix, std::move(folder.class_files)}};

  const Paths tables = tables_among(below);
  const Paths& candidates = tables.empty() ? below : tables;
  if (candidates.size() == 1) return {{candidates[0]}};
  // The data may be wrapped in a folder, with a stray file or two beside it.
  for (const auto& [path, inside] : folder.children) {
    const bool holds_data =
        tables.empty() ? 2 * inside.size() > below.size() : tables_among(inside) == tables;
    if (holds_data) return sources_below(path, inside, name);
  }
  throw_several(name, candidates);
}

}  // namespace

void refuse_workbook(const Paths& paths, const std::string& name) {
  const auto has = [&](const std::string& path) { return std::ranges::binary_search(paths, path); };
  if (has("[Content_Types].xml") || (has("mimetype") && has("content.xml"))) {
    throw Error(
        "{}: cannot read a workbook of this kind; save it as .xlsx, or export its sheet as CSV "
        "(UTF-8)",
        name);
  }
}

std::vector<Source> find_sources(const Paths& paths, const std::string& name) {
  refuse_workbook(paths, name);
  Paths usable = paths_where(without_packed_copies(paths), may_be_data);
  std::erase_if(usable, is_unlabelled);
  if (usable.empty()) {
    throw Error("{}: no table (such as .csv or .jsonl) and no folders of .txt files; it holds {}",
                name, paths.empty() ? "no files" : excerpts(paths));
  }
  return sources_below("", usable, name);
}

std::string_view reason_unused(std::string_view path, const Source& nearest) {
  if (is_unlabelled(path)) return "unlabelled file";
  if (nearest.is_table() || !path.starts_with(nearest.path)) return "other file";
  path.remove_prefix(nearest.path.size());
  const auto depth = std::count(path.begin(), path.end(), '/');
  if (depth == 0 || is_note(path)) return "other file";
  return depth == 1 ? "not a text file" : "nested below a class folder";
}

}  // namespace heed::datasets::detail
