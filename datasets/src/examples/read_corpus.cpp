#include <heed/datasets/corpus.h>
#include <heed/datasets/locate.h>

#include <algorithm>
#include <map>

#include "datasets/src/examples/conversations.h"
#include "datasets/src/examples/text_layout.h"
#include "datasets/src/io/file_tree.h"
#include "datasets/src/io/strings.h"

namespace heed::datasets {
namespace detail {
namespace {

// One split's texts, as they are read.
struct CorpusTexts {
  std::vector<std::string> texts;
  std::vector<Conversation> conversations;
  bool are_rows = false;

  void add_document(std::string text, const ReadLog& log, Place place) try {
    if (is_chatml(text)) return conversations.push_back(chatml_conversation(text));
    texts.push_back(std::move(text));
  } catch (const Error& error) {
    log.fail(error.what(), place);
  }

  Corpus corpus() && {
    if (!conversations.empty())
      return Corpus::of_conversations(std::move(conversations), std::move(texts));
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
    if (request_.columns.text.empty() && text_candidates(names, request_).empty())
      throw_no_choice(names, "no column has a usual name");
    return choose_text_columns(names, request_, where);
  }
  TableLayout find_layout(LineStream& lines) override { return find_text_layout(lines, request_); }
  void start(const std::vector<std::string>& names, const Columns& columns) override {
    report().text_column = column_titles(names, columns.texts());
    const bool is_asked =
        !request_.columns.text.empty() || request_.preferred == report().text_column;
    if (!is_asked && names.size() > 1 && is_prompt_name(names[columns.text]))
      throw_no_choice(names, excerpt(names[columns.text]) + " may be only half of each record");
    holds_messages_ = is_messages_name(names[columns.text]);
    note_unread_parts(names, columns.texts(), *this);
  }
  void add(const Record& record) override {
    if (is_blank(record.text)) return skip("no text", {record.line});
    if (record.may_be_total && record.is_last && report().examples > 0)
      return skip("total row", {record.line});
    std::string text = with_plain_line_ends(trimmed(record.text));
    into_.are_rows = true;
    ++report().examples;
    if (!holds_messages_ || !text.starts_with("[{"))
      return into_.add_document(std::move(text), *this, {record.line});
    try {
      into_.conversations.push_back(json_conversation(text));
    } catch (const Error& error) {
      fail(error.what(), {record.line});
    }
  }

  [[noreturn]] void throw_no_choice(const std::vector<std::string>& names,
                                    const std::string& problem) {
    throw ColumnError(
        "{}: {}; the columns are {}; choose documents with `text_column`, or prompts and their "
        "completions with `source` and `target`",
        report().name, problem, excerpts(names));
  }

  TextColumnRequest request_;
  CorpusTexts& into_;
  bool holds_messages_ = false;
};

bool is_corpus_table(const std::string& path) {
  return is_surely_table(path) || is_document_name(path);
}

bool is_prose_file(const std::string& path) {
  return is_one_of(extension_key(without_compression(path)), "txt text md rst");
}

bool is_source_file(const std::string& path) {
  return is_one_of(extension_key(without_compression(path)),
                   "py pyi ipynb c h cc cpp cxx hpp cu rs go java kt scala cs swift m js jsx mjs "
                   "ts tsx vue rb php pl lua r jl hs ml ex erl clj dart zig sh sql");
}

// By the first part of the path that names one. Among code, train.py and training.md are named for
// their subject.
Split split_of_path(const std::string& path, bool is_among_code) {
  std::vector<std::string> parts = split_at(path, "/");
  if (is_among_code && !is_corpus_table(path) && extension_key(without_compression(path)) != "txt")
    parts.pop_back();
  for (const std::string& part : parts) {
    if (const Split split = split_named_in(part); split != Split::none) return split;
  }
  return Split::none;
}

// Which files of a folder or an archive are the text, judged by their paths alone.
class CorpusLayout {
 public:
  CorpusLayout(const std::vector<std::string>& all, bool wants_tables, const std::string& name)
      : paths_(all), has_code_(std::ranges::any_of(all, is_source_file)) {
    std::erase_if(paths_, is_note);
    const auto are_most = [&](const auto& is_kind) {
      return !paths_.empty() && 2 * std::ranges::count_if(paths_, is_kind) >= std::ssize(paths_);
    };
    // Among code, JSON is mostly its settings.
    const auto is_data = [&](const std::string& path) {
      return is_corpus_table(path) &&
             (!has_code_ || extension_key(path) != "json" || named_split(path) != Split::none);
    };
    const bool of_prose = !has_code_ && are_most(is_prose_file);
    of_tables_ = wants_tables || (!of_prose && are_most(is_data));
    if (of_tables_) {
      paths_ = tables_among(paths_);
    } else if (of_prose) {
      std::erase_if(paths_, is_corpus_table);
      // A few strays among much prose are its indexes and the like.
      if (10 * std::ranges::count_if(paths_, is_prose_file) >= 9 * std::ssize(paths_))
        std::erase_if(paths_, std::not_fn(is_prose_file));
    }
    has_splits_ = names_give_splits();
    if (of_tables_ && has_code_ && !wants_tables && !has_splits_) {
      throw Error(
          "{}: it has both code and tables, such as {}; give the path of a table, or of a folder "
          "with only one kind",
          name, excerpt(paths_[0]));
    }
    // Beside a data set, a README is about the data. Elsewhere it is text like any other.
    if (!of_tables_ && !has_splits_) std::ranges::copy_if(all, std::back_inserter(paths_), is_note);
    std::ranges::sort(paths_);
  }

  bool is_of_tables() const { return of_tables_; }
  bool has_splits() const { return has_splits_; }
  bool has(const std::string& path) const { return std::ranges::binary_search(paths_, path); }
  Split split_for(const std::string& path) const {
    return has_splits_ ? named_split(path) : Split::none;
  }

 private:
  Split named_split(const std::string& path) const { return split_of_path(path, has_code_); }

  // A project may have folders called training and test, but then it has other files too.
  bool names_give_splits() const {
    bool has_train = false, names_code = false;
    Index unnamed = 0;
    for (const std::string& path : paths_) {
      const Split split = named_split(path);
      has_train = has_train || split == Split::train;
      names_code = names_code || (split != Split::none && is_source_file(path));
      unnamed += split == Split::none ? 1 : 0;
    }
    return has_train && (of_tables_ || 2 * unnamed <= (names_code ? 0 : std::ssize(paths_)));
  }

  std::vector<std::string> paths_;
  bool has_code_, of_tables_ = false, has_splits_ = false;
};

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
  explicit CorpusReader(const CorpusReadOptions& options)
      : options_(options),
        request_{class_request({options.text_column}),
                 options.preferred_target.empty() ? options.preferred_column : ""},
        wants_tables_(!(options.text_column + options.source + options.target).empty()) {}

  void read_file(ByteStream& bytes, Index max_bytes) {
    if (is_corpus_table(bytes.name()) || wants_tables_ || !bytes.part().empty())
      return read_tables(bytes, max_bytes, Split::none);
    std::string text = running_text(bytes, max_bytes, options_.encoding);
    if (is_blank(text)) throw Error("{}: the file is empty", bytes.name());
    refuse_chatml(text, bytes.name());
    splits_.train.texts.push_back(std::move(text));
    splits_.read_reports.push_back({printable(bytes.name()), "running text"});
  }

  void read_tree(const FileTree& tree) {
    const std::vector<std::string> all = without_packed_copies(tree.list());
    refuse_workbook(all, tree.name_of());
    const CorpusLayout layout(all, wants_tables_, tree.name_of());
    const bool of_tables = layout.is_of_tables();
    const auto is_wanted = [&](const std::string& path) { return layout.has(path); };

    ReadLog log(tree.name_of());
    log.report().format = layout.has_splits() ? "text files, split by their names" : "text files";
    for (const std::string& path : all) {
      if (!is_wanted(path)) log.skip("other file", {.file = path});
    }
    std::map<std::string, std::string> files;  // An archive's order does not count.
    tree.visit(is_wanted, [&](const std::string& path, ByteStream& bytes) {
      if (of_tables) return read_tables(bytes, tree.limit_for(bytes), layout.split_for(path));
      try {
        files[path] = running_text(bytes, tree.limit_for(bytes), options_.encoding);
      } catch (const Error&) {
        if (is_prose_file(path) && !is_note(path)) throw;
        log.skip("not text", {.file = path});
      }
    });
    for (auto& [path, text] : files) {
      if (is_blank(text)) {
        log.skip("no text", {.file = path});
        continue;
      }
      split_of(splits_, layout.split_for(path)).add_document(std::move(text), log, {.file = path});
      ++log.report().examples;
    }
    if (log.report().examples > 0) return splits_.read_reports.push_back(log.report());
    if (splits_.read_reports.empty())
      throw Error("{}: found no {}", tree.name_of(), of_tables ? "table" : "file with text");
    std::ranges::copy(log.report().skipped, std::back_inserter(splits_.read_reports[0].skipped));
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
      CorpusTexts& into = split_of(splits_, table.split);
      if (const auto report = read_conversations(table, options_, into.conversations)) {
        splits_.read_reports.push_back(*report);
        continue;
      }
      DocumentRows rows(bytes.name(), request_, into);
      rows.begin(table);
      find_format(table.lines, DataKind::unlabelled).read(table.lines, rows);
      rows.check_not_empty("text", "label");
      splits_.read_reports.push_back(rows.report());
    }
  }

  const CorpusReadOptions& options_;
  TextColumnRequest request_;
  bool wants_tables_;
  DataSplits<CorpusTexts> splits_;
};

}  // namespace
}  // namespace detail

CorpusSplits read_corpus(const std::string& name_or_path, const CorpusReadOptions& options) {
  if (!options.text_column.empty() && !options.source.empty())
    throw Error("give `text_column` for documents or `source` for prompts, and not both");
  if (is_named_set(name_or_path)) {
    if (!options.source.empty() || !options.target.empty())
      throw Error("{} has no columns for `source` or `target` to choose", name_or_path);
    TextSplits set = load_text_splits(name_or_path, {.text_column = options.text_column,
                                                     .encoding = options.encoding,
                                                     .on_download = options.on_download});
    return {Corpus::of_documents(std::move(set.train.texts)),
            Corpus::of_documents(std::move(set.validation.texts)),
            Corpus::of_documents(std::move(set.test.texts)), std::move(set.read_reports)};
  }
  detail::CorpusReader reader(options);
  detail::read_input(
      name_or_path, [&](const detail::FileTree& tree) { reader.read_tree(tree); },
      [&](detail::ByteStream& bytes, Index max_bytes) { reader.read_file(bytes, max_bytes); });
  return std::move(reader).finish();
}

}  // namespace heed::datasets
