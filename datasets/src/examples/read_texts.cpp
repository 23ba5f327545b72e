#include <heed/datasets/read_texts.h>

#include <algorithm>
#include <unordered_map>

#include "datasets/src/corpora/published_sets.h"
#include "datasets/src/examples/class_files.h"
#include "datasets/src/examples/labelled_list.h"
#include "datasets/src/examples/text_layout.h"
#include "datasets/src/formats/wrong_task.h"
#include "datasets/src/io/file_names.h"
#include "datasets/src/io/file_tree.h"

namespace heed::datasets {
namespace detail {
namespace {

// Reads the sources of a folder or an archive, each into its own list.
class TreeReader {
 public:
  TreeReader(const FileTree& tree, const TextReadOptions& options)
      : tree_(tree), options_(options), paths_(tree.list()) {
    try {
      sources_ = find_sources(paths_, tree.name_of());
    } catch (const Error&) {
      refuse_other_tasks(tree, class_request(options), options.encoding, DataKind::labelled);
      throw;
    }
    for (const Source& source : sources_) {
      for (const std::string& path : source.class_files) class_files_[path] = std::ssize(lists_);
      if (source.is_table()) tables_[source.path] = std::ssize(lists_);
      std::string_view path = source.path;
      if (path.ends_with('/')) path.remove_suffix(1);
      lists_.emplace_back(tree.name_of(path), options, source.split);
    }
  }

  std::vector<LabelledList> read() && {
    if (!tables_.empty()) read_tables();
    if (!class_files_.empty()) read_class_folders();
    count_unused_files();
    return std::move(lists_);
  }

 private:
  void read_tables() {
    const auto is_table = [&](const std::string& path) { return tables_.contains(path); };
    const auto is_packed = [](const auto& table) {
      return without_compression(table.first) != table.first;
    };
    if (std::ranges::any_of(tables_, is_packed)) {
      tree_.visit(is_table, [&](const std::string&, ByteStream& bytes) {
        check_compression(bytes, tree_.limit_for(bytes));
      });
    }
    tree_.visit(is_table, [&](const std::string& path, ByteStream& bytes) {
      const Index source = tables_.at(path);
      try {
        const RecordFile file(bytes, tree_.limit_for(bytes), options_.encoding,
                              class_request(options_));
        if (sources_.size() > 1)
          return lists_[source].read(file.tables_for(sources_[source].split)[0]);
        lists_ = LabelledList::read_all(file, options_);
      } catch (const WrongTask&) {
        // The files around it may tell more.
        refuse_other_tasks(tree_, class_request(options_), options_.encoding, DataKind::labelled);
        throw;
      } catch (const ColumnError& error) {
        // Competitions publish their test split without labels.
        if (sources_[source].split != Split::test) throw;
        throw ColumnError("{}; or to do without this split, give the training file itself",
                          error.what());
      }
    });
  }

  void read_class_folders() {
    if (reads_pairs(options_)) {
      throw ColumnError(
          "{}: a folder for each class has one text a file; `pair_column` needs a table",
          tree_.name_of());
    }
    const auto list_of = [&](const std::string& path) -> std::optional<Index> {
      const auto found = class_files_.find(path);
      return found == class_files_.end() ? std::nullopt : std::optional(found->second);
    };
    for (ClassFile& file : read_class_files(tree_, list_of, options_.encoding)) {
      lists_[file.group].report().format = "folder for each class";
      const std::string text = std::move(file.text);  // Freed as soon as it is copied.
      lists_[file.group].add_example(text, std::vector{file.label}, {.file = file.path});
    }
  }

  // Each goes to the source whose folder holds it, or else to the first.
  void count_unused_files() {
    for (const std::string& path : paths_) {
      if (tables_.contains(path) || class_files_.contains(path)) continue;
      std::size_t nearest = sources_.size() - 1;
      while (nearest > 0 && !path.starts_with(sources_[nearest].path)) --nearest;
      lists_[nearest].skip(reason_unused(path, sources_[nearest]), {.file = path});
    }
  }

  const FileTree& tree_;
  const TextReadOptions& options_;
  std::vector<std::string> paths_;
  std::vector<Source> sources_;
  std::vector<LabelledList> lists_;  // One for each source.
  // From a path to its source's position.
  std::unordered_map<std::string, Index> tables_;
  std::unordered_map<std::string, Index> class_files_;
};

// A folder may hold IMDB's archive beside its unpacked copy. A table beside them is the user's own.
std::filesystem::path imdb_or(const std::filesystem::path& path) {
  std::error_code no_folder;
  for (const auto& entry : std::filesystem::directory_iterator(path, no_folder)) {
    if (is_surely_table(entry.path().native())) return path;
  }
  return find_imdb(path).value_or(path);
}

}  // namespace
}  // namespace detail

TextSplits read_texts(const std::filesystem::path& path, const TextReadOptions& options) {
  using namespace detail;
  if (options.numeric_labels && (options.multi_label || options.labels_are_classes))
    throw Error("`numeric_labels` excludes `multi_label` and `labels_are_classes`");
  if (options.no_labels && (!reads_pairs(options) || options.numeric_labels || options.multi_label))
    throw Error("`no_labels` needs `pair_column`, and excludes `numeric_labels` and `multi_label`");
  const CharsetDecoder known_encoding(options.encoding);  // Fails before any long read.
  std::vector<LabelledList> sources = read_input(
      imdb_or(path), [&](const FileTree& tree) { return TreeReader(tree, options).read(); },
      [&](ByteStream& bytes, Index max_bytes) {
        return LabelledList::read_all(
            RecordFile(bytes, max_bytes, options.encoding, class_request(options)), options);
      });
  // The first is the training split, if there is one. A small test split shows few labels twice.
  if (!options.labels_are_classes) sources.front().refuse_other_labels();
  return LabelledList::combine(std::move(sources));
}

}  // namespace heed::datasets
