// Which files hold tagged sentences, and which the names of their tags.
#include <heed/datasets/read_tagged.h>

#include <nlohmann/json.hpp>
#include <set>

#include "datasets/src/examples/text_layout.h"
#include "datasets/src/io/file_tree.h"
#include "datasets/src/io/strings.h"
#include "datasets/src/tagged/tagged_list.h"

namespace heed::datasets {
namespace detail {
namespace {

using TagNames = std::map<Index, std::string>;

constexpr std::size_t least_document_files = 10;

// For the parts of a JSON document or a workbook.
const ColumnRequest tagged_request{{"text", "`text_column`", {"text", "", ""}},
                                   {"tags", "`label_column`", {"tags entities spans", "", ""}}};

bool holds_tag_names(std::string_view path) {
  return is_one_of(stem_key(path), "labels label tags label2id id2label") &&
         is_one_of(extension_key(path), "txt json");
}

// One a line; or JSON: a list, or an object from names to numbers or from numbers to names.
TagNames read_tag_names(ByteStream& bytes, const std::string& encoding) {
  LineStream lines(bytes, encoding);
  TagNames names;
  if (extension_key(bytes.name()) != "json") {
    for (; lines.skip_blank_lines(); lines.drop())
      names.emplace(std::ssize(names), trimmed(*lines.peek()));
    return names;
  }
  const auto json =
      nlohmann::json::parse(lines.take_rest(max_record_bytes), nullptr, /*allow_exceptions=*/false);
  for (const auto& item : json.items()) {
    const std::optional<Index> number = whole_number(item.key());
    if (item.value().is_string() && number) names[*number] = item.value();
    if (item.value().is_number_unsigned()) names[item.value().get<Index>()] = item.key();
  }
  if (names.empty() || names.size() != json.size())
    throw Error("{}: not a list of tags, or an object that gives each its number", bytes.name());
  return names;
}

// How surely its extension marks a file as the data: 0 for not at all.
int tagged_file_rank(std::string_view path) {
  const std::string extension = extension_key(without_compression(path));
  if (is_note(path) || holds_tag_names(path) ||
      is_one_of(extension, "md py sh pl log pdf html xml yml yaml zip"))
    return 0;
  if (extension.starts_with("conll") || is_one_of(extension, "iob iob2 bio bioes bmes")) return 4;
  return is_surely_table(path) ? 3 : is_document_name(path) ? 2 : 1;
}

// Also of "wnut17train.conll".
Split tagged_split_named_in(std::string_view path) {
  std::string name(last_part(path));
  std::ranges::replace_if(
      name, [](char letter) { return letter >= '0' && letter <= '9'; }, '_');
  return split_named_in(name);
}

// The files of each split. All that a split's folder holds counts, and so do all CoNLL files where
// none names a split.
std::map<std::string, Split> tagged_files_in(const std::vector<std::string>& paths,
                                             const std::string& name) {
  refuse_workbook(paths, name);
  std::map<Split, std::map<int, std::vector<std::string>>> ranked;
  std::set<std::string> in_split_folders;
  for (const std::string& path : without_packed_copies(paths)) {
    const int rank = tagged_file_rank(path);
    if (rank == 0) continue;
    const std::string_view folder = std::string_view(path).substr(0, path.rfind('/') + 1);
    const Split by_folder = tagged_split_named_in(folder), own = tagged_split_named_in(path);
    const Split split = own != Split::none ? own : by_folder;
    if (split == by_folder && split != Split::none) in_split_folders.insert(path);
    // "test.txt" beats "test_predictions.txt".
    const bool is_exact = own != Split::none && split_named_in(stem_key(path)) == own;
    ranked[split][2 * rank + (is_exact ? 1 : 0)].push_back(path);
  }
  // Beside a file for each document, "train_crash.conll" is one more.
  if (ranked.size() == 2 && ranked.contains(Split::none) && ranked.contains(Split::train) &&
      in_split_folders.empty()) {
    auto& [rank, documents] = *ranked[Split::none].rbegin();
    if (documents.size() >= least_document_files && ranked[Split::train].rbegin()->first == rank) {
      std::ranges::copy(ranked[Split::train][rank], std::back_inserter(documents));
      ranked.erase(Split::train);
    }
  }
  if (ranked.size() > 1 && ranked.contains(Split::train)) ranked.erase(Split::none);
  if (ranked.empty()) {
    throw Error("{}: no file of tagged sentences (such as .conll or .jsonl); it holds {}", name,
                paths.empty() ? "no files" : excerpts(paths));
  }
  std::map<std::string, Split> files;
  for (const auto& [split, by_rank] : ranked) {
    const std::vector<std::string>& best = by_rank.rbegin()->second;
    const auto is_one_of_many = [&, is_alone = split == Split::none &&
                                               ranked.size() == 1](const std::string& path) {
      return in_split_folders.contains(path) ||
             (is_alone && (tagged_file_rank(path) == 4 || best.size() >= least_document_files));
    };
    if (best.size() > 1 && !std::ranges::all_of(best, is_one_of_many)) {
      throw Error(
          "{}: several files could be the data: {}; give one of them, or name them train, dev and "
          "test",
          name, excerpts(best));
    }
    for (const std::string& path : best) files[path] = split;
  }
  return files;
}

class TaggedReader {
 public:
  explicit TaggedReader(const TaggedReadOptions& options) : options_(options) {}

  TaggedSplits read_tree(const FileTree& tree) {
    const std::vector<std::string> paths = tree.list();
    const std::map<std::string, Split> files = tagged_files_in(paths, tree.name_of());
    std::map<std::string, std::vector<TaggedList>> by_path;  // An archive has any order.
    tree.visit([&](const std::string& path) { return files.contains(path); },
               [&](const std::string& path, ByteStream& bytes) {
                 by_path[path] = lists_in(bytes, tree.limit_for(bytes), files.at(path));
               });
    for (auto& [path, lists] : by_path) std::ranges::move(lists, std::back_inserter(lists_));
    const auto names = std::ranges::find_if(paths, holds_tag_names);
    if (needs_names() && names != paths.end()) {
      tree.visit([&](const std::string& path) { return path == *names; },
                 [&](const std::string&, ByteStream& bytes) { take_names(bytes); });
    }
    for (const std::string& path : paths) {
      if (!files.contains(path) && (names_.empty() || path != *names))
        lists_[0].skip("other file", {.file = path});
    }
    return joined();
  }

  TaggedSplits read_file(const std::filesystem::path& path, ByteStream& bytes, Index max_bytes) {
    lists_ = lists_in(bytes, max_bytes, Split::none);
    if (!needs_names()) return joined();
    std::set<std::filesystem::path> beside;
    std::error_code unreadable;
    for (const auto& entry :
         std::filesystem::directory_iterator(absolute(path).parent_path(), unreadable)) {
      if (holds_tag_names(entry.path().native())) beside.insert(entry.path());
    }
    if (!beside.empty()) {
      FileStream file(*beside.begin());
      take_names(file);
    }
    return joined();
  }

 private:
  std::vector<TaggedList> lists_in(ByteStream& bytes, Index max_bytes, Split split) const {
    const RecordFile file(bytes, max_bytes, options_.encoding, tagged_request);
    std::vector<TaggedList> lists;
    for (const RecordTable& table : file.tables_for(split)) lists.emplace_back(table, options_);
    return lists;
  }

  bool needs_names() const {
    return !options_.exact_labels && std::ranges::any_of(lists_, &TaggedList::has_numbered_tags);
  }

  void take_names(ByteStream& bytes) {
    names_ = read_tag_names(bytes, options_.encoding);
    names_file_ = bytes.name();
  }

  TaggedSplits joined() {
    TaggedSplits splits;
    Index document = 0;
    for (const Split split : {Split::none, Split::train, Split::validation, Split::test}) {
      for (TaggedList& list : lists_) {
        if (list.split != split) continue;
        list.settle_tags(names_, names_file_);
        TaggedDataset& data = split_of(splits, split);
        for (const Index own : list.data.documents) data.documents.push_back(document + own);
        document += list.last_document + 1;
        std::ranges::move(list.data.texts, std::back_inserter(data.texts));
        std::ranges::move(list.data.tokens, std::back_inserter(data.tokens));
        std::ranges::move(list.data.tags, std::back_inserter(data.tags));
        splits.read_reports.push_back(list.report());
      }
    }
    return splits;
  }

  const TaggedReadOptions& options_;
  std::vector<TaggedList> lists_;
  TagNames names_;
  std::string names_file_;
};

}  // namespace
}  // namespace detail

TaggedSplits read_tagged(const std::filesystem::path& path, const TaggedReadOptions& options) {
  using namespace detail;
  const CharsetDecoder known_encoding(options.encoding);  // Fails before any long read.
  TaggedReader reader(options);
  return read_input(
      path, [&](const FileTree& tree) { return reader.read_tree(tree); },
      [&](ByteStream& bytes, Index max_bytes) { return reader.read_file(path, bytes, max_bytes); });
}

}  // namespace heed::datasets
