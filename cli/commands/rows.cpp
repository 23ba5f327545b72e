#include "commands/rows.h"

#include <unistd.h>

#include "terminal/narrator.h"

namespace heed::cli {

using datasets::InputRow;
using datasets::RowContent;

bool has_pairs(const models::Model& model, const Arguments& arguments) {
  return model.input_kind() == RowContent::text_pairs || arguments.are_pairs ||
         !arguments.pairs.empty() || !arguments.data.pair_column.empty();
}

std::vector<InputRow> given_rows(const models::Model& model, const Arguments& arguments) {
  std::vector<InputRow> rows;
  for (const std::string& text : arguments.texts) {
    if (model.input_kind() != RowContent::recordings) refuse_file_as_text(text);
    rows.push_back({text, std::ssize(rows) + 1});
  }
  if (rows.empty() || !has_pairs(model, arguments)) return rows;
  const std::vector<std::string>& pairs = arguments.pairs;
  if (pairs.empty())
    throw UsageError("this model takes pairs of texts; give the second with --pair");
  if (rows.size() == 1) rows.resize(pairs.size(), InputRow(rows[0]));
  if (pairs.size() != 1 && pairs.size() != rows.size()) {
    throw UsageError("there are {} texts and {} of --pair; give one --pair, or one for each text",
                     rows.size(), pairs.size());
  }
  for (std::size_t i = 0; i < rows.size(); ++i) {
    rows[i].line = static_cast<Index>(i) + 1;
    rows[i].pair = pairs[i % pairs.size()];
    refuse_file_as_text(rows[i].pair);
  }
  return rows;
}

datasets::RowReader open_rows(const models::Model& model, const Arguments& arguments) {
  const std::string& column = arguments.data.text_column;
  const bool is_typed = !arguments.input && isatty(STDIN_FILENO) == 1 && column.empty();
  const bool are_pairs = has_pairs(model, arguments);
  if (are_pairs && arguments.lines)
    throw UsageError("this model takes pairs of texts, and --lines gives single ones");
  if (is_typed && are_pairs) {
    note("Type two texts a line, with a tab between them; Ctrl-D ends.");
  } else if (is_typed) {
    note("Type one {} a line; Ctrl-D ends.",
         model.input_kind() == RowContent::recordings ? "sound file's path" : "text");
  }
  const std::string path = arguments.input.value_or("-");
  datasets::RowReader reader(
      path, input_options(model, path,
                          {.text_column = column,
                           .encoding = arguments.data.encoding,
                           .content = are_pairs ? RowContent::text_pairs : RowContent::texts,
                           .lines = arguments.lines || (is_typed && !are_pairs),
                           .no_header = arguments.no_header,
                           .pair_column = arguments.data.pair_column},
                          Narrator().observer));
  const auto title = [&](Index at) {
    return reader.has_header() ? "'" + printable(shortened(reader.columns()[at])) + "'"
                               : std::to_string(at + 1);
  };
  if (reader.unit() == "file") {
    if (const std::vector<std::string> others = reader.other_files(); !others.empty()) {
      note("Skipped {} in {}: {}", counted(std::ssize(others), "other file"),
           printable(reader.name()), printable(detail::listed(others, 5)));
    }
  } else if (reader.pair_column() >= 0) {
    if ((column.empty() || arguments.data.pair_column.empty()) &&
        (reader.has_header() || reader.columns().size() > 2)) {
      note("Answering the columns {} and {} of {}", title(reader.text_column()),
           title(reader.pair_column()), printable(reader.name()));
    }
  } else if (!are_pairs && reader.format() != datasets::RowFormat::lines && column.empty()) {
    // The reader gives the first of the columns that the model joins.
    const std::string& learnt = model.reading().input_column;
    const bool are_joined = datasets::label_key(learnt).starts_with(
        datasets::label_key(reader.columns()[reader.text_column()] + ","));
    note("Answering the column{} of {}",
         are_joined ? "s '" + printable(learnt) + "'" : " " + title(reader.text_column()),
         printable(reader.name()));
  }
  return reader;
}

std::string file_field(const InputRow& row) {
  return row.file.empty() ? "" : printable(row.file) + "\t";
}

std::vector<std::string> texts_of(std::span<const InputRow> rows, std::string InputRow::*field) {
  std::vector<std::string> texts;
  texts.reserve(rows.size());
  for (const InputRow& row : rows) texts.push_back(row.*field);
  return texts;
}

}  // namespace heed::cli
