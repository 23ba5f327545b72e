#include "commands/rows.h"

#include <unistd.h>

#include "terminal/narrator.h"

namespace heed::cli {

using datasets::InputRow;
using datasets::RowContent;

std::vector<InputRow> given_rows(const models::Model& model, const Arguments& arguments) {
  std::vector<InputRow> rows;
  for (const std::string& text : arguments.texts) {
    if (model.input_kind() != RowContent::recordings) refuse_file_as_text(text);
    rows.push_back({text, std::ssize(rows) + 1});
  }
  return rows;
}

datasets::RowReader open_rows(const models::Model& model, const Arguments& arguments) {
  const std::string& column = arguments.data.text_column;
  const bool is_typed = !arguments.input && isatty(STDIN_FILENO) == 1 && column.empty();
  if (is_typed) {
    note("Type one {} a line; Ctrl-D ends.",
         model.input_kind() == RowContent::recordings ? "sound file's path" : "text");
  }
  const std::string path = arguments.input.value_or("-");
  datasets::RowReader reader(path, input_options(model, path,
                                                 {.text_column = column,
                                                  .encoding = arguments.data.encoding,
                                                  .lines = arguments.lines || is_typed,
                                                  .no_header = arguments.no_header},
                                                 Narrator().observer));
  if (reader.format() != datasets::RowFormat::lines && column.empty()) {
    note("Answering the column '{}' of {}",
         printable(shortened(reader.columns()[reader.text_column()])), printable(reader.name()));
  }
  return reader;
}

std::vector<std::string> texts_of(std::span<const InputRow> rows) {
  std::vector<std::string> texts;
  texts.reserve(rows.size());
  for (const InputRow& row : rows) texts.push_back(row.text);
  return texts;
}

}  // namespace heed::cli
