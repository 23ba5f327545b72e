#include <heed/datasets/row_reader.h>

#include <exception>
#include <unordered_map>

#include "datasets/src/audio/manifest.h"
#include "datasets/src/formats/columns.h"
#include "datasets/src/formats/delimited/header.h"
#include "datasets/src/formats/json_record.h"
#include "datasets/src/formats/pair_columns.h"
#include "datasets/src/formats/records.h"
#include "datasets/src/io/archive_reader.h"
#include "datasets/src/io/file_names.h"
#include "datasets/src/io/file_stream.h"
#include "datasets/src/io/file_tree.h"
#include "datasets/src/io/line_stream.h"
#include "datasets/src/io/text_files.h"

namespace heed::datasets {
namespace detail {
namespace {

constexpr std::size_t most_rows_at_once = 4096;
constexpr std::size_t most_row_bytes_at_once = 1 << 20;
constexpr std::string_view lines_advice = "if each line is one text, give `lines`";

bool wants_pairs(const RowReaderOptions& options) {
  return options.content == RowContent::text_pairs || !options.pair_column.empty();
}

TextColumnRequest text_request(const RowReaderOptions& options) {
  if (wants_pairs(options)) {
    return {class_request({.text_column = options.text_column,
                           .pair_column = options.pair_column,
                           .no_labels = true,
                           .text_pairs = true}),
            options.preferred_column, options.no_header, options.preferred_pair_column};
  }
  ColumnRequest columns = class_request({});
  if (options.content != RowContent::texts) {
    const std::string_view texts = columns.text_role.usual[1];
    columns = pair_request({.speech = options.content == RowContent::recordings});
    // A source may also go by any name of a text.
    static const std::string last_rank =
        fmt::format("{} {}", pair_request({}).text_role.usual[2], texts);
    if (options.content == RowContent::sources) columns.text_role.usual[2] = last_rank;
  }
  columns.text = options.text_column;
  return {columns, options.preferred_column, options.no_header};
}

// Not so a sentence that starts with a brace.
bool starts_json_object(std::string_view line) {
  return opens_json(line, '{', "\"}") &&
         (trimmed(line) == "{" || line.find("\":") != line.npos || nlohmann::json::accept(line));
}

// As UTF-16 is without its byte-order mark.
bool is_full_of_nuls(std::string_view line) {
  return line.size() > 2 && 3 * std::count(line.begin(), line.end(), '\0') >= std::ssize(line);
}

bool is_folder(const std::filesystem::path& path) {
  std::error_code unreadable;
  return path != "-" && is_directory(path, unreadable);
}

// The file, the only one in an archive, or a folder's files as rows.
std::unique_ptr<ByteStream> open_rows(const std::filesystem::path& path,
                                      const RowReaderOptions& options) {
  if (is_folder(path))
    return std::make_unique<FolderRows>(path, options.encoding,
                                        options.content == RowContent::recordings);
  if (!is_archive_name(path.native())) return std::make_unique<FileStream>(path);
  const FileTree archive(path, any_unpacked_size);
  std::vector<std::string> paths = archive.list();
  std::erase_if(paths, is_note);
  if (paths.size() == 1) return archive.open_member(paths[0]);
  throw Error(
      "{}: cannot take rows from an archive unless it holds one file, and it holds {}; unpack it",
      path.string(), paths.empty() ? "none" : excerpts(paths));
}

}  // namespace

struct RowSource {
  RowSource(const std::filesystem::path& given, std::unique_ptr<ByteStream> bytes,
            const RowReaderOptions& options)
      : path(without_part(given)),
        file(std::move(bytes)),
        lines(open_lines(options)),
        content(options.content),
        is_verbatim(options.verbatim) {}

  LineStream& open_lines(const RowReaderOptions& options) {
    if (options.lines) {
      refuse_part(*file);
      return plain_lines.emplace(inflated.emplace(*file, any_unpacked_size), options.encoding);
    }
    try {
      return records
          .emplace(*file, any_unpacked_size, options.encoding, text_request(options).columns,
                   options.preferred_column)
          .only_table()
          .lines;
    } catch (const Error& error) {
      const std::string_view message = error.what();
      if (message.find(": not JSON") == message.npos || !options.text_column.empty() ||
          wants_pairs(options))
        throw;
      throw Error("{}; or {}", message, lines_advice);
    }
  }

  void open(const RowReaderOptions& options) {
    if (lines.peek() == nullptr || options.lines) return;
    is_fenced = is_fence(*lines.peek());
    if (is_fenced) lines.drop();
    if (lines.peek() == nullptr) return;
    const TextColumnRequest request = text_request(options);
    format = find_format(request);
    if (format == RowFormat::lines) {
      has_fasttext_labels =
          content == RowContent::texts && looks_like_fasttext(LineSample(lines, 1).lines());
      return;
    }
    if (!lines.skip_blank_lines()) return;
    try {
      format == RowFormat::table ? open_table(request) : open_json(request);
    } catch (const Error& error) {
      if (!options.text_column.empty() || wants_pairs(options) || lines.converted() != nullptr)
        throw;
      throw Error("{}; or {}", error.what(), lines_advice);
    }
  }

  RowFormat find_format(const TextColumnRequest& request) {
    if (lines.converted() != nullptr)
      return lines.converted()->is_table ? RowFormat::table : RowFormat::json_lines;
    const bool has_columns = is_surely_table(file->name()) || !request.columns.text.empty() ||
                             request.no_header || request.columns.pair;
    Index blanks = 0;  // In plain lines each is a text, which must not wait for those after it.
    while ((has_columns ? lines.peek(blanks) != nullptr : blanks < lines.ready()) &&
           is_blank(*lines.peek(blanks)))
      ++blanks;
    if (blanks == lines.ready()) return has_columns ? RowFormat::table : RowFormat::lines;

    const std::string& first = *lines.peek(blanks);
    if (is_full_of_nuls(first)) lines.fail(nul_message, blanks);
    if (starts_json_object(first) ||
        is_one_of(extension_key(without_compression(file->name())), "jsonl ndjson"))
      return RowFormat::json_lines;
    if (has_columns) return RowFormat::table;

    LineSample sample(lines, blanks + sampled_lines);
    sample.lines().peek(blanks);
    sample.lines().drop(blanks);
    if (looks_like_fasttext(sample.lines())) return RowFormat::lines;
    const LayoutGuess guess = guess_layout(sample.lines(), request);
    if (guess != LayoutGuess::unclear)
      return guess == LayoutGuess::table ? RowFormat::table : RowFormat::lines;
    lines.fail(
        fmt::format("cannot tell whether {} starts a table or is a text; for a table, choose "
                    "the column with `text_column`, by name or number from 1; {}",
                    excerpt(first), lines_advice),
        blanks);
  }

  void open_table(const TextColumnRequest& request) {
    layout = request.columns.pair ? find_text_pair_layout(lines, request)
                                  : find_text_layout(lines, request);
    if (layout.is_header_guessed && request.columns.pair) {
      lines.fail(
          fmt::format("cannot tell whether {} is a header; if so, give `text_column` and "
                      "`pair_column` the columns' names, and if not, their numbers and `no_header`",
                      excerpts(layout.names)),
          layout.title_lines);
    }
    if (layout.is_header_guessed) {
      lines.fail(fmt::format("cannot tell whether {} is a header; if so, give `text_column` the "
                             "column's name, and if not, add `no_header`",
                             excerpts(layout.names)),
                 layout.title_lines);
    }
    lines.drop(layout.title_lines + layout.header_lines);
    checker.emplace(layout);
  }

  void open_json(const TextColumnRequest& request) {
    // A pipe's first row is answered without waiting for more, if it has the key.
    std::vector<std::string> keys = sample_keys(lines, {}, std::min(sampled_lines, lines.ready()));
    const PreferredPair preferred{request.preferred, request.preferred_pair};
    const bool is_pair = request.columns.pair.has_value();
    const bool may_lack_some =
        request.columns.text.empty() && request.preferred.find(',') != std::string::npos &&
        candidate_columns(keys, request.columns.text_role, request.preferred).empty();
    if (is_pair ? !find_text_pair(keys, request.columns, preferred)
                : may_lack_some || text_candidates(keys, request).empty())
      keys = sample_keys(lines);
    layout.names.clear();
    for (const std::string& key : keys) column_for(key);
    layout.columns = is_pair ? choose_text_pair(keys, request.columns, lines.name(), preferred)
                             : choose_text_columns(keys, request, lines.name());
  }

  // Each takes the first of `lines`, and gives nothing if that is no row.
  std::optional<InputRow> take_line() {
    const std::string& line = *lines.peek();
    InputRow row{
        has_fasttext_labels ? without_fasttext_labels(line) : line, lines.number(), {line}};
    const bool is_end = is_fenced && is_fence(line);
    lines.drop();
    return is_end ? std::nullopt : std::optional(std::move(row));
  }

  std::optional<InputRow> take_table_row() {
    const std::string& line = *lines.peek();
    Row row = checker->parse(lines);
    // In a single column, a comma is text and a blank line is an empty cell.
    const bool is_single = layout.names.size() == 1;
    if (is_single && row.lines == 1 && (row.width() > 1 || row.fault.starts_with("text follows")))
      row = {{line}};
    if (!row.fault.empty()) lines.fail(row.fault);
    std::optional<InputRow> taken;
    const bool is_filler = row.width() <= 1 && is_blank(line);
    const bool is_header =
        !is_fence(line) && !is_single && !is_filler && checker->is_header(row, lines);
    if (is_header) repeated_headers.push_back(lines.number());
    if (!is_fence(line) && (is_single || !(is_filler || is_header))) {
      checker->check_width(row, lines);
      const Index pair = layout.columns.pair;
      if (!layout.has_header && row.width() <= pair) lines.fail("the row has no second text");
      if (checker->other_widths().contains(row.width()))
        layout.names.resize(std::max(layout.names.size(), row.cells.size()));
      row.cells.resize(layout.names.size());
      const auto cell = [&](Index at) -> const std::string* { return &row.cells[at]; };
      taken = {text_in(text_of(layout.columns, cell, joined)), lines.number(),
               std::move(row.cells)};
      if (pair >= 0) taken->pair = text_in(taken->cells[pair]);
      if (lines.converted() != nullptr && lines.converted()->values) {
        taken->values = lines.converted()->values(taken->line);
        taken->values.resize(taken->cells.size());
      }
    }
    lines.drop(row.lines);
    return taken;
  }

  std::optional<InputRow> take_object() {
    std::optional<InputRow> row;
    if (const std::string_view line = trimmed(*lines.peek()); !line.empty() && !is_fence(line)) {
      const JsonRecord record(lines, 0);
      const auto cell = [&](Index at) { return record.find_plain(layout.names[at]); };
      row = {
          text_in(text_of(layout.columns, cell, joined)), lines.number(), {}, without_nans(line)};
      if (const Index column = layout.columns.pair; column >= 0) {
        if (const std::string* pair = cell(column)) row->pair = text_in(*pair);
      }
      nlohmann::ordered_json tree;
      for (const JsonField& field : record.fields()) {
        const Index column = column_for(field.key);
        row->cells.resize(std::max(std::ssize(row->cells), column + 1));
        if (field.kind != JsonField::Kind::plain) {
          if (tree.is_null()) tree = nlohmann::ordered_json::parse(row->json);
          row->cells[column] = tree[field.key].dump();
        } else if (!field.values.empty()) {
          row->cells[column] = field.digits.empty() ? field.values[0] : field.digits;
        }
      }
    }
    lines.drop();
    return row;
  }

  Index column_for(const std::string& key) {
    const auto [entry, is_new] = key_columns.try_emplace(key, std::ssize(layout.names));
    if (is_new) layout.names.push_back(key);
    return entry->second;
  }

  // Unless it is verbatim, as training reads the same cell.
  std::string text_in(std::string_view cell) const {
    std::string text = is_verbatim ? std::string(cell) : with_plain_line_ends(trimmed(cell));
    if (content != RowContent::recordings || text.empty()) return text;
    const bool has_folder = can_read_twice(path) && path != "/dev/stdin";
    return find_recording(has_folder ? path : "", text);
  }

  void add_segment(InputRow& row) const {
    if (content != RowContent::recordings || row.text.empty()) return;
    try {
      row.text += SegmentColumns(layout.names).fragment([&](Index at) {
        return at < std::ssize(row.cells) ? std::string_view(row.cells[at]) : "";
      });
    } catch (const Error& error) {
      throw Error("{}, {} {}: {}", lines.name(), lines.unit(), row.line, error.what());
    }
  }

  std::filesystem::path path;
  std::unique_ptr<ByteStream> file;
  const FolderRows* folder = dynamic_cast<const FolderRows*>(file.get());
  std::optional<RecordFile> records;  // Or, for plain lines, the next two.
  std::optional<InflatedStream> inflated;
  std::optional<LineStream> plain_lines;
  LineStream& lines;
  RowContent content;
  bool is_verbatim;
  std::vector<Index> repeated_headers = {};
  RowFormat format = RowFormat::lines;
  TableLayout layout{.names = {"text"}};
  std::optional<RowChecker> checker;
  std::unordered_map<std::string, Index> key_columns;
  std::string joined;
  bool is_fenced = false;
  bool has_fasttext_labels = false;
  std::exception_ptr failure;
};

}  // namespace detail

RowReader::RowReader(const std::filesystem::path& path, const RowReaderOptions& options) {
  if (options.lines && (!options.text_column.empty() || options.no_header))
    throw Error("RowReader: `lines` excludes `text_column` and `no_header`");
  if (options.lines && detail::wants_pairs(options))
    throw Error("RowReader: `lines` gives single texts, so it cannot read pairs");
  RowReaderOptions own = options;
  if (detail::is_folder(path)) {
    if (options.lines || options.no_header || !options.text_column.empty() ||
        detail::wants_pairs(options))
      throw Error(
          "{}: each file of a folder is one input, so it has no lines, columns or pairs to choose",
          path.string());
    own = {.text_column = options.content == RowContent::recordings ? "file" : "text",
           .content = options.content,
           .verbatim = options.verbatim};
  }
  state_ = std::make_unique<detail::RowSource>(path, detail::open_rows(path, options), own);
  state_->open(own);
}

RowReader::RowReader(RowReader&&) noexcept = default;
RowReader& RowReader::operator=(RowReader&&) noexcept = default;
RowReader::~RowReader() = default;

std::vector<InputRow> RowReader::next() {
  detail::RowSource& state = *state_;
  if (state.failure) std::rethrow_exception(state.failure);
  std::vector<InputRow> rows;
  std::size_t bytes = 0;
  try {
    while (rows.size() < detail::most_rows_at_once && bytes < detail::most_row_bytes_at_once &&
           (rows.empty() ? state.lines.peek() != nullptr : state.lines.ready() > 0)) {
      std::optional<InputRow> row = state.format == RowFormat::lines   ? state.take_line()
                                    : state.format == RowFormat::table ? state.take_table_row()
                                                                       : state.take_object();
      if (!row) continue;
      state.add_segment(*row);
      if (state.folder != nullptr) row->file = row->cells[0];
      for (const std::string& cell : row->cells) bytes += sizeof(std::string) + cell.size();
      rows.push_back(std::move(*row));
    }
  } catch (const Error&) {
    state.failure = std::current_exception();
    if (rows.empty()) throw;
  }
  return rows;
}

const std::filesystem::path& RowReader::path() const { return state_->path; }
const std::string& RowReader::name() const { return state_->lines.name(); }
std::string RowReader::unit() const {
  return state_->folder != nullptr ? "file" : std::string(state_->lines.unit());
}
RowFormat RowReader::format() const { return state_->format; }
char RowReader::separator() const { return state_->layout.separator; }
bool RowReader::has_header() const { return state_->layout.has_header; }
const std::vector<std::string>& RowReader::columns() const { return state_->layout.names; }
Index RowReader::text_column() const { return state_->layout.columns.text; }
Index RowReader::pair_column() const { return state_->layout.columns.pair; }
const std::vector<Index>& RowReader::repeated_headers() const { return state_->repeated_headers; }

std::vector<std::string> RowReader::other_files() const {
  return state_->folder != nullptr ? state_->folder->other_files() : std::vector<std::string>();
}

}  // namespace heed::datasets
