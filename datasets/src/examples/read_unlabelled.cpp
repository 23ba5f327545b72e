#include <heed/datasets/read_texts.h>

#include <algorithm>
#include <map>
#include <set>

#include "datasets/src/examples/text_layout.h"
#include "datasets/src/formats/delimited/header.h"
#include "datasets/src/formats/records.h"
#include "datasets/src/io/file_names.h"
#include "datasets/src/io/file_tree.h"
#include "datasets/src/io/limits.h"
#include "datasets/src/io/strings.h"

namespace heed::datasets {
namespace detail {
namespace {

void add_unless_blank(std::vector<std::string>& texts, std::string_view text) {
  if (!is_blank(text)) texts.push_back(with_plain_line_ends(trimmed(text)));
}

// The texts of a table or of JSON Lines, or else a text on each line.
class UnlabelledList : public RecordSink {
 public:
  UnlabelledList(const std::string& name, const TextReadOptions& options)
      : RecordSink(name), options_(options), request_{class_request(options)} {}

  // Of a file with splits, all but the test.
  std::vector<std::string> read(ByteStream& bytes, Index max_bytes) && {
    const RecordFile file(bytes, max_bytes, options_.encoding, request_.columns);
    for (const RecordTable& table : file.tables()) {
      if (table.split == Split::test) continue;
      begin(table);
      read_lines(table.lines);
    }
    return std::move(texts_);
  }

 private:
  void read_lines(LineStream& lines) {
    const Format& format = find_format(lines, kind());
    if (format.rows != RowFormat::table || lines.converted() != nullptr ||
        is_surely_table(lines.name()))
      return format.read(lines, *this);
    if (looks_like_fasttext(lines)) return read_fasttext(lines, *this);
    if (is_table(lines)) return format.read(lines, *this);
    for (; next_record(lines, *this); lines.drop()) add_unless_blank(texts_, *lines.peek());
  }

  // The column may be meant for the labelled data alone, so it does not make this a table.
  bool is_table(LineStream& lines) {
    request_.preferred = std::exchange(request_.columns.text, "");
    lines.peek(sampled_lines);
    const LayoutGuess guess = guess_layout(lines, request_);
    if (!is_numbers(options_.text_column)) return guess == LayoutGuess::table;
    request_.columns.text = options_.text_column;
    return guess != LayoutGuess::lines;
  }

  DataKind kind() const override { return DataKind::unlabelled; }
  Columns choose(const std::vector<std::string>& names, const std::string& where) override {
    return choose_text_columns(names, request_.columns.text_role, request_.columns.text, where);
  }
  TableLayout find_layout(LineStream& lines) override { return find_text_layout(lines, request_); }
  void start(const std::vector<std::string>&, const Columns&) override {}
  void add(const Record& record) override {
    if (!record.may_be_total || !record.is_last || texts_.empty())
      add_unless_blank(texts_, record.text);
  }

  const TextReadOptions& options_;
  TextColumnRequest request_;
  std::vector<std::string> texts_;
};

std::vector<std::string> whole_text(ByteStream& packed, Index max_bytes,
                                    const std::string& encoding) {
  InflatedStream bytes(packed, max_bytes);
  std::string text;
  for (LineStream lines(bytes, encoding); lines.peek() != nullptr; lines.drop()) {
    if (std::ssize(text.append(*lines.peek()).append("\n")) > max_record_bytes)
      lines.fail(fmt::format("a file of one text is at most {} MB", max_record_bytes >> 20));
  }
  std::vector<std::string> texts;
  add_unless_blank(texts, text);
  return texts;
}

std::set<std::string> unlabelled_files(std::vector<std::string> paths) {
  const bool has_unsup = std::ranges::any_of(paths, is_unlabelled);
  const auto is_txt = [](const std::string& path) {
    return !is_note(path) && extension_key(without_compression(path)) == "txt";
  };
  paths = without_packed_copies(paths);
  // Beside texts, JSON is more likely a note about them.
  std::vector<std::string> tables = tables_among(paths);
  if (std::ranges::any_of(paths, is_txt))
    std::erase_if(tables, [](const auto& path) {
      return extension_key(without_compression(path)) == "json";
    });
  std::erase_if(paths, [&](const std::string& path) {
    const auto names_test = [](const std::string& part) {
      return split_named_in(part) == Split::test;
    };
    if (has_unsup) return !is_unlabelled(path);
    return is_note(path) || (!std::ranges::binary_search(tables, path) && !is_txt(path)) ||
           std::ranges::any_of(split_at(path, "/"), names_test);
  });
  return {paths.begin(), paths.end()};
}

std::vector<std::string> texts_in_tree(const FileTree& tree, const TextReadOptions& options) {
  const std::vector<std::string> paths = tree.list();
  refuse_workbook(paths, tree.name_of());
  const std::set<std::string> wanted = unlabelled_files(paths);
  std::map<std::string, std::vector<std::string>> by_path;  // An archive's order does not count.
  tree.visit([&](const std::string& path) { return wanted.contains(path); },
             [&](const std::string& path, ByteStream& bytes) {
               const Index max_bytes = tree.limit_for(bytes);
               by_path[path] = wanted.size() == 1 || is_surely_table(path) || is_document_name(path)
                                   ? UnlabelledList(bytes.name(), options).read(bytes, max_bytes)
                                   : whole_text(bytes, max_bytes, options.encoding);
             });
  std::vector<std::string> texts;
  for (auto& [path, some] : by_path) std::ranges::move(some, std::back_inserter(texts));
  if (texts.empty())
    throw Error("{}: no texts found in .txt files or tables, outside any test split",
                tree.name_of());
  return texts;
}

}  // namespace
}  // namespace detail

std::vector<std::string> read_unlabelled(const std::filesystem::path& path,
                                         const TextReadOptions& options) {
  return detail::read_input(
      path, [&](const detail::FileTree& tree) { return detail::texts_in_tree(tree, options); },
      [&](detail::ByteStream& bytes, Index max_bytes) {
        std::vector<std::string> texts =
            detail::UnlabelledList(bytes.name(), options).read(bytes, max_bytes);
        if (texts.empty())
          throw Error("{}: no texts found; every row is blank, or there is none", bytes.name());
        return texts;
      });
}

}  // namespace heed::datasets
