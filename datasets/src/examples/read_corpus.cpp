#include <heed/datasets/corpus.h>
#include <heed/datasets/locate.h>

#include <algorithm>
#include <map>

#include "datasets/src/examples/text_layout.h"
#include "datasets/src/formats/records.h"
#include "datasets/src/io/file_tree.h"
#include "datasets/src/io/strings.h"

namespace heed::datasets {
namespace detail {
namespace {

// One split's texts, as they are read.
struct CorpusTexts {
  std::vector<std::string> texts;
  bool are_rows = false;

  Corpus corpus() && {
    if (texts.size() == 1 && !are_rows) return Corpus::of_text(texts[0]);
    return Corpus::of_documents(std::move(texts));
  }
};

class DocumentRows : public RecordSink {
 public:
  DocumentRows(const std::string& name, TextColumnRequest request, CorpusTexts& into)
      : RecordSink(name), request_(std::move(request)), into_(into) {}

 private:
  DataKind kind() const override { return DataKind::unlabelled; }
  Columns choose(const std::vector<std::string>& names, const std::string& where) override {
    return choose_text_columns(names, request_, where);
  }
  TableLayout find_layout(LineStream& lines) override { return find_text_layout(lines, request_); }
  void start(const std::vector<std::string>& names, const Columns& columns) override {
    report().text_column = column_titles(names, columns.texts());
  }
  void add(const Record& record) override {
    if (is_blank(record.text)) return skip("no text", {record.line});
    if (record.may_be_total && record.is_last && report().examples > 0)
      return skip("total row", {record.line});
    into_.texts.push_back(with_plain_line_ends(trimmed(record.text)));
    into_.are_rows = true;
    ++report().examples;
  }

  TextColumnRequest request_;
  CorpusTexts& into_;
};

bool is_corpus_table(const std::string& path) {
  return is_surely_table(path) || is_document_name(path);
}

bool is_prose_file(const std::string& path) {
  return is_one_of(extension_key(without_compression(path)), "txt text md rst");
}

// By the first part of the path that names one.
Split split_of_path(const std::string& path) {
  for (const std::string& part : split_at(path, "/")) {
    if (const Split split = split_named_in(part); split != Split::none) return split;
  }
  return Split::none;
}

std::string running_text(ByteStream& packed, Index max_bytes, const std::string& encoding) {
  InflatedStream bytes(packed, max_bytes);
  refuse_part(packed);
  LineStream lines(bytes, encoding);
  std::string text = with_plain_line_ends(lines.take_rest(any_unpacked_size));
  if (const std::size_t nul = text.find('\0'); nul != text.npos)
    lines.fail(nul_message, std::ranges::count(text.substr(0, nul), '\n'));
  return text;
}

class CorpusReader {
 public:
  CorpusReader(const TextReadOptions& options, const std::string& preferred_column)
      : options_(options), request_{class_request(options), preferred_column} {}

  void read_file(ByteStream& bytes, Index max_bytes) {
    if (is_corpus_table(bytes.name()) || !options_.text_column.empty() || !bytes.part().empty())
      return read_tables(bytes, max_bytes, Split::none);
    std::string text = running_text(bytes, max_bytes, options_.encoding);
    if (is_blank(text)) throw Error("{}: the file is empty", bytes.name());
    splits_.train.texts.push_back(std::move(text));
    splits_.read_reports.push_back({printable(bytes.name()), "running text"});
  }

  // Its prose or its tables, if they are at least half of the files; or else all that is text.
  void read_tree(const FileTree& tree) {
    const std::vector<std::string> all = without_packed_copies(tree.list());
    refuse_workbook(all, tree.name_of());
    std::vector<std::string> paths = all;
    std::erase_if(paths, is_note);
    const auto are_most = [&](const auto& is_kind) {
      return 2 * std::ranges::count_if(paths, is_kind) >= std::ssize(paths);
    };
    const bool of_prose = options_.text_column.empty() && are_most(is_prose_file);
    const bool of_tables =
        !of_prose && (!options_.text_column.empty() || are_most(is_corpus_table));
    if (of_prose) std::erase_if(paths, std::not_fn(is_prose_file));
    if (of_tables) paths = tables_among(paths);
    const bool has_splits = std::ranges::count(paths, Split::train, split_of_path) > 0;
    const auto split_for = [&](const std::string& path) {
      return has_splits ? split_of_path(path) : Split::none;
    };
    const auto is_wanted = [&](const std::string& path) {
      return std::ranges::binary_search(paths, path);
    };

    ReadLog log(tree.name_of());
    log.report().format = "text files";
    for (const std::string& path : all) {
      if (!is_wanted(path)) log.skip("another kind of file", {.file = path});
    }
    std::map<std::string, std::string> files;  // An archive's order does not count.
    tree.visit(is_wanted, [&](const std::string& path, ByteStream& bytes) {
      if (of_tables) return read_tables(bytes, tree.limit_for(bytes), split_for(path));
      try {
        files[path] = running_text(bytes, tree.limit_for(bytes), options_.encoding);
      } catch (const Error&) {
        if (is_prose_file(path)) throw;
        log.skip("not text", {.file = path});
      }
    });
    for (auto& [path, text] : files) {
      if (is_blank(text)) {
        log.skip("no text", {.file = path});
        continue;
      }
      split_of(splits_, split_for(path)).texts.push_back(std::move(text));
      ++log.report().examples;
    }
    if (!of_tables) splits_.read_reports.push_back(log.report());
    if (log.report().examples == 0 && (!of_tables || paths.empty()))
      throw Error("{}: found no {}", tree.name_of(), of_tables ? "table" : "file with text");
  }

  CorpusSplits finish() && {
    CorpusSplits data{std::move(splits_.train).corpus(), std::move(splits_.validation).corpus(),
                      std::move(splits_.test).corpus(), std::move(splits_.read_reports)};
    if (data.read_reports[0].examples == 0) data.read_reports[0].examples = data.train.size();
    return data;
  }

 private:
  void read_tables(ByteStream& bytes, Index max_bytes, Split split) {
    const RecordFile file(bytes, max_bytes, options_.encoding, request_.columns);
    for (const RecordTable& table : file.tables_for(split)) {
      DocumentRows rows(bytes.name(), request_, split_of(splits_, table.split));
      rows.begin(table);
      find_format(table.lines, DataKind::unlabelled).read(table.lines, rows);
      rows.check_not_empty("text", "label");
      splits_.read_reports.push_back(rows.report());
    }
  }

  const TextReadOptions& options_;
  TextColumnRequest request_;
  DataSplits<CorpusTexts> splits_;
};

}  // namespace
}  // namespace detail

CorpusSplits read_corpus(const std::string& name_or_path, const TextReadOptions& options,
                         const std::string& preferred_column) {
  if (is_named_set(name_or_path)) {
    TextSplits set = load_text_splits(name_or_path, options);
    return {Corpus::of_documents(std::move(set.train.texts)),
            Corpus::of_documents(std::move(set.validation.texts)),
            Corpus::of_documents(std::move(set.test.texts)), std::move(set.read_reports)};
  }
  detail::CorpusReader reader(options, preferred_column);
  detail::read_input(
      name_or_path, [&](const detail::FileTree& tree) { reader.read_tree(tree); },
      [&](detail::ByteStream& bytes, Index max_bytes) { reader.read_file(bytes, max_bytes); });
  return std::move(reader).finish();
}

}  // namespace heed::datasets
