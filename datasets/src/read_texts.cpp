#include <heed/datasets/read_texts.h>

#include <algorithm>
#include <unordered_map>

#include "datasets/src/class_files.h"
#include "datasets/src/file_stream.h"
#include "datasets/src/imdb_layout.h"
#include "datasets/src/records.h"
#include "datasets/src/tree_layout.h"

namespace heed::datasets {
namespace detail {
namespace {

// Reads the sources of a folder or an archive, each into its own list.
class TreeReader {
 public:
  TreeReader(const FileTree& tree, const ReadOptions& options)
      : tree_(tree), options_(options), paths_(tree.list()) {
    sources_ = find_sources(paths_, tree.name_of());
    for (const Source& source : sources_) {
      for (const std::string& path : source.class_files) class_files_[path] = std::ssize(lists_);
      if (source.is_table()) tables_[source.path] = std::ssize(lists_);
      std::string_view path = source.path;
      if (path.ends_with('/')) path.remove_suffix(1);
      lists_.emplace_back(tree.name_of(path), options.multi_label, source.split);
    }
  }

  std::vector<ExampleList> read() && {
    if (!tables_.empty()) read_tables();
    if (!class_files_.empty()) read_class_folders();
    count_unused_files();
    return std::move(lists_);
  }

 private:
  void read_tables() {
    ExampleList* list = nullptr;
    const auto is_table = [&](const std::string& path) {
      if (!tables_.contains(path)) return false;
      list = &lists_[tables_.at(path)];
      return true;
    };
    const auto is_gzipped = [](const auto& table) { return table.first.ends_with(".gz"); };
    if (std::any_of(tables_.begin(), tables_.end(), is_gzipped)) {
      tree_.visit(is_table, [&](ByteStream& bytes) { check_gzip(bytes, tree_.limit_for(bytes)); });
    }
    tree_.visit(is_table, [&](ByteStream& bytes) {
      if (!list->report().format.empty()) throw Error("{} occurs twice", bytes.name());
      try {
        read_records(bytes, tree_.limit_for(bytes), options_, *list);
      } catch (const Error& error) {
        // Competitions publish their test split without labels.
        if (sources_[list - lists_.data()].split != &TextSplits::test) throw;
        throw Error("{}; or to do without this split, give the training file itself", error.what());
      }
    });
  }

  void read_class_folders() {
    const auto list_of = [&](const std::string& path) -> std::optional<Index> {
      const auto found = class_files_.find(path);
      return found == class_files_.end() ? std::nullopt : std::optional(found->second);
    };
    for (ClassFile& file : read_class_files(tree_, list_of, options_.encoding)) {
      lists_[file.group].report().format = "folder for each class";
      const std::string text = std::move(file.text);  // Freed as soon as it is copied.
      lists_[file.group].add(text, std::vector{file.label}, {.file = file.path});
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
  const ReadOptions& options_;
  std::vector<std::string> paths_;
  std::vector<Source> sources_;
  std::vector<ExampleList> lists_;  // One for each source.
  // From a path to its source's position.
  std::unordered_map<std::string, Index> tables_;
  std::unordered_map<std::string, Index> class_files_;
};

std::vector<ExampleList> read_sources(const std::filesystem::path& path,
                                      const ReadOptions& options) {
  const Index max_bytes = unpacked_limit(path);
  FileStream file(path);
  InflatedStream bytes(file, max_bytes);
  if (is_tree(path, bytes)) {
    const FileTree tree(path, max_bytes);
    return TreeReader(tree, options).read();
  }
  if (can_read_twice(path)) {
    FileStream again(path);
    check_gzip(again, max_bytes);
  }
  std::vector<ExampleList> lists;
  read_records(bytes, max_bytes, options, lists.emplace_back(file.name(), options.multi_label));
  return lists;
}

}  // namespace
}  // namespace detail

TextSplits read_texts(const std::filesystem::path& path, const ReadOptions& options) {
  const detail::Decoder known_encoding(options.encoding);  // Fails before any long read.
  // A folder may hold IMDB's archive beside its unpacked copy.
  const std::filesystem::path source = detail::find_imdb(path).value_or(path);
  return detail::ExampleList::combine(detail::read_sources(source, options));
}

}  // namespace heed::datasets
