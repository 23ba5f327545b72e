#include <heed/core/detail/files.h>
#include <heed/datasets/row_writer.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <set>

#include "datasets/src/formats/columns.h"
#include "datasets/src/formats/documents/documents.h"
#include "datasets/src/io/charset_decoder.h"
#include "datasets/src/io/compression.h"
#include "datasets/src/io/file_names.h"
#include "datasets/src/io/spool.h"
#include "datasets/src/io/strings.h"

namespace heed::datasets {
namespace detail {
namespace {

using RowJson = nlohmann::ordered_json;

std::string one_line(const RowJson& json) {
  return json.dump(-1, ' ', false, RowJson::error_handler_t::replace);
}

struct OutputForm {
  enum class Kind { table, json_lines, json_array, workbook, parquet };

  bool has_json_values() const { return kind != Kind::table && kind != Kind::workbook; }

  Kind kind;
  char separator = ',';
};

// The file's name without that of its compression.
std::string unpacked_output_name(const std::filesystem::path& path) {
  const std::string name = path.filename();
  return extension_key(name) == "zip" ? path.stem().string()
                                      : std::string(without_compression(name));
}

OutputForm output_form(const std::filesystem::path& path, const RowReader& reader) {
  using enum OutputForm::Kind;
  const std::string name = unpacked_output_name(path), extension = extension_key(name);
  if (extension == "csv") return {table, reader.separator() == ';' ? ';' : ','};
  if (is_one_of(extension, "tsv tab")) return {table, '\t'};
  if (extension == "psv") return {table, '|'};
  if (is_one_of(extension, "jsonl ndjson")) return {json_lines};
  if (extension == "json") return {json_array};
  if (extension == "xlsx" && name == path.filename()) return {workbook};
  if (extension == "parquet" && name == path.filename()) {
    require_parquet(path);
    return {parquet};
  }
  if (path == "-" || !(extension.empty() || extension == "txt")) {
    throw Error(
        "cannot write {}: the name must end in .csv, .tsv, .jsonl, .json, .xlsx or .parquet",
        path.string());
  }
  if (reader.format() == RowFormat::json_lines) return {json_lines};
  return {table, reader.format() == RowFormat::table ? reader.separator() : '\t'};
}

// Such as -5, +1.5e3, -1.234,50 or -12%.
bool is_signed_figure(std::string_view cell) {
  if (cell.ends_with('%')) cell.remove_suffix(1);
  std::string digits(trimmed(cell));
  std::erase_if(digits, [](char letter) { return letter == ',' || letter == '.'; });
  return digits.size() > 1 && digits[1] >= '0' && digits[1] <= '9' && real_number(digits);
}

bool passes_for_formula(std::string_view cell) {
  if (cell.starts_with('\t') || cell.starts_with('\r')) return true;
  cell = trimmed(cell);
  if (cell.starts_with('=') || cell.starts_with('@')) return true;
  return (cell.starts_with('+') || cell.starts_with('-')) && cell.size() > 1 &&
         !is_signed_figure(cell);
}

std::string table_line(const std::vector<std::string>& cells, char separator) {
  // Between tabs most programs take a quote as it is, so it needs quoting only at a cell's start.
  const std::string_view special = separator == '\t' ? "\t\r\n" : "\t\r\n\",;|";
  std::string line;
  for (const std::string& given : cells) {
    const std::string cell = passes_for_formula(given) ? "'" + given : given;
    if (cell.find_first_of(special) == cell.npos && cell.find(separator) == cell.npos &&
        !trimmed(cell).starts_with('"')) {
      line += cell;
    } else {
      line += in_double_quotes(cell);
    }
    line += separator;
  }
  line.back() = '\n';
  return line;
}

// Four decimals, or four significant digits if that is more.
std::string decimal_text(double value) {
  return value == 0 || std::abs(value) >= 0.1 ? fmt::format("{:.4f}", value)
                                              : fmt::format("{:#.4g}", value);
}

// A list is written so that `read_texts` would read the same labels.
std::string answer_text(const RowJson& answer) {
  if (answer.is_string()) return answer;
  if (answer.is_number_integer()) return answer.dump();
  if (answer.is_number()) return decimal_text(answer);
  std::string joined;
  if (!answer.is_array()) return joined;
  for (const RowJson& item : answer) {
    const std::string text = answer_text(item);
    if (text.find_first_of(",;|") != text.npos) return one_line(answer);
    joined += (joined.empty() ? "" : "|") + text;
  }
  return joined;
}

// All under the first prefix that gives none of them the name of an old column.
std::vector<std::string> answer_names(const std::vector<std::string>& answers,
                                      const std::vector<std::string>& columns) {
  std::set<std::string> taken;
  for (const std::string& column : columns) taken.insert(name_key(column));
  std::vector<std::string> names(answers.size());
  for (Index round = 1;; ++round) {
    std::ranges::transform(answers, names.begin(), [&](const std::string& answer) {
      return fmt::format("predicted{}_{}", round == 1 ? "" : std::to_string(round), answer);
    });
    if (std::ranges::none_of(names,
                             [&](const auto& name) { return taken.contains(name_key(name)); }))
      return names;
  }
}

// A column without a name goes by its number, and one whose name is taken gets that added.
std::vector<std::string> distinct_keys(const std::vector<std::string>& columns) {
  std::vector<std::string> keys;
  std::set<std::string> taken;
  for (Index column = 0; column < std::ssize(columns); ++column) {
    std::string key = column_title(columns, column);
    while (!taken.insert(key).second) key += fmt::format("_{}", column + 1);
    keys.push_back(std::move(key));
  }
  return keys;
}

std::vector<std::string> with_columns(std::vector<std::string> first,
                                      const std::vector<std::string>& more) {
  first.insert(first.end(), more.begin(), more.end());
  return first;
}

// The object's own text stays as it is, with the members of `more` before its closing brace.
std::string extended_object(std::string_view object, const RowJson& more) {
  if (more.empty()) return std::string(object);
  const std::string_view open = trimmed(object.substr(0, object.size() - 1));
  return fmt::format("{}{}{}", open, open == "{" ? "" : ",", one_line(more).substr(1));
}

}  // namespace
}  // namespace detail

// The first line depends on the last row: JSON Lines may bring a new key at any time, and only a
// file that is not ASCII gets a byte-order mark. So rows wait in a spool.
struct RowWriter::State {
  // The next row's old cells or object, and its answers.
  bool unspool(detail::RowJson& entry) {
    if (rows == 0) return false;
    --rows;
    entry = detail::RowJson::parse(spool.read_line());
    return true;
  }

  // The destination is checked again at the end, since it may have appeared meanwhile.
  bool next_values(detail::RowJson& row) {
    using namespace detail;
    RowJson entry;
    if (!unspool(entry)) {
      spool.check_destination();
      return false;
    }
    const std::vector<std::string>& columns = reader.columns();
    row = entry[0];
    if (row.is_string()) {
      RowJson object = RowJson::parse(entry[0].get<std::string>());
      row = RowJson::array();
      for (const std::string& key : columns) row.push_back(std::move(object[key]));
    }
    row.get_ref<RowJson::array_t&>().resize(columns.size());
    for (const RowJson& answer : entry[1])
      row.push_back(answer.is_array() && !form.has_json_values() ? RowJson(answer_text(answer))
                                                                 : answer);
    return true;
  }

  // A spreadsheet that uses semicolons would read 1.2345 as 12345.
  bool writes_decimal_commas() const {
    return form.separator == ';' && (has_decimal_commas || !has_decimal_points);
  }

  void note_decimal_separator(std::string number) {
    const std::size_t at = number.find_first_of(".,");
    if (at == number.npos) return;
    const bool is_comma = std::exchange(number[at], '.') == ',';
    if (detail::real_number(number)) (is_comma ? has_decimal_commas : has_decimal_points) = true;
  }

  void write_text(const std::vector<std::string>& names) {
    using namespace detail;
    using enum OutputForm::Kind;
    constexpr std::size_t buffer_bytes = 1 << 16;
    const std::vector<std::string>& columns = reader.columns();
    const std::vector<std::string> keys = distinct_keys(columns);
    const std::string member = unpacked_output_name(path);
    PackedFile file(path, member == path.filename() ? "" : extension_key(path.native()));
    file.start_member(member);
    std::string buffer = form.kind == json_array ? "[\n" : "";
    if (form.kind == table) {
      if (reader.has_header()) buffer = table_line(with_columns(columns, names), form.separator);
      // Without the mark, Excel reads the file in the system's code page.
      if (!is_ascii || !detail::is_ascii(buffer)) buffer.insert(0, byte_order_mark);
    }
    for (RowJson entry; unspool(entry);) {
      const RowJson &old = entry[0], &added = entry[1];
      if (form.kind == table) {
        auto cells = old.get<std::vector<std::string>>();
        cells.resize(columns.size());
        for (const RowJson& answer : added) {
          std::string& cell = cells.emplace_back(answer_text(answer));
          const RowJson& first = answer.is_array() && !answer.empty() ? answer[0] : answer;
          if (first.is_number() && writes_decimal_commas()) std::ranges::replace(cell, '.', ',');
        }
        escaped_cells += std::ranges::count_if(cells, passes_for_formula);
        buffer += table_line(cells, form.separator);
      } else {
        RowJson object = RowJson::object();
        for (std::size_t i = 0; old.is_array() && i < std::min(old.size(), keys.size()); ++i)
          object[keys[i]] = old[i];
        for (std::size_t i = 0; i < names.size(); ++i) object[names[i]] = added[i];
        buffer += extended_object(old.is_string() ? old.get<std::string>() : "{}", object);
        buffer += form.kind == json_array && rows > 0 ? ",\n" : "\n";
      }
      if (buffer.size() >= buffer_bytes) file.write(std::exchange(buffer, {}));
    }
    file.write(form.kind == json_array ? buffer + "]\n" : buffer);
    spool.check_destination();
    file.commit();
  }

  std::filesystem::path path;
  const RowReader& reader;
  std::vector<std::string> answers;
  detail::OutputForm form;
  detail::Spool spool;  // A line for each row: [its cells or its object, its answers].
  Index rows = 0;
  Index escaped_cells = 0;
  bool is_ascii = true;
  bool has_decimal_commas = false, has_decimal_points = false;  // Among the input's cells.
};

RowWriter::RowWriter(const std::filesystem::path& path, const RowReader& reader,
                     std::vector<std::string> answers, const RowWriterOptions& options)
    : state_(std::make_unique<State>(
          State{path, reader, std::move(answers), detail::output_form(path, reader),
                detail::Spool(path, reader.path(), options.overwrite)})) {}

RowWriter::RowWriter(RowWriter&&) noexcept = default;
RowWriter& RowWriter::operator=(RowWriter&&) noexcept = default;
RowWriter::~RowWriter() = default;

void RowWriter::write(const InputRow& row, const std::vector<AnswerCell>& answers) {
  using detail::RowJson;
  State& state = *state_;
  state.spool.check_open("RowWriter");
  if (answers.size() != state.answers.size())
    throw Error("RowWriter: {} answers for {} new columns", answers.size(), state.answers.size());
  if (state.form.kind == detail::OutputForm::Kind::workbook)
    detail::check_sheet_row(state.path, state.rows + (state.reader.has_header() ? 2 : 1));
  if (state.form.separator == ';') {
    for (const std::string& cell : row.cells) state.note_decimal_separator(cell);
  }
  const bool keeps_object = state.form.has_json_values() && !row.json.empty();
  RowJson entry =
      RowJson::array({keeps_object ? RowJson(row.json) : RowJson(row.cells), RowJson::array()});
  if (state.form.kind == detail::OutputForm::Kind::workbook) {
    for (std::size_t i = 0; i < std::min(row.cells.size(), row.values.size()); ++i)
      entry[0][i] = detail::typed_cell(row.cells[i], row.values[i]);
  }
  for (const AnswerCell& answer : answers)
    entry[1].push_back(std::visit([](const auto& value) { return RowJson(value); }, answer));
  const std::string line = detail::one_line(entry);
  state.is_ascii = state.is_ascii && detail::is_ascii(line);
  state.spool.write(line + "\n");
  ++state.rows;
}

Index RowWriter::escaped_cells() const { return state_->escaped_cells; }

std::vector<std::string> RowWriter::commit() {
  using namespace detail;
  State& state = *state_;
  state.spool.check_open("RowWriter");
  state.spool.rewind();
  const std::vector<std::string>& columns = state.reader.columns();
  std::vector<std::string> names = answer_names(state.answers, columns);
  const NextRow next = [&](RowJson& row) { return state.next_values(row); };
  if (state.form.kind == OutputForm::Kind::workbook) {
    write_workbook(
        state.path,
        state.reader.has_header() ? with_columns(columns, names) : std::vector<std::string>(),
        next);
  } else if (state.form.kind == OutputForm::Kind::parquet) {
    write_parquet(state.path, with_columns(distinct_keys(columns), names), next);
  } else {
    state.write_text(names);
  }
  state.spool.close();
  return names;
}

}  // namespace heed::datasets
