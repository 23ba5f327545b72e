#include <heed/datasets/row_writer.h>
#include <unistd.h>

#include "answer_in_order.h"
#include "commands.h"
#include "interrupt.h"
#include "labeller.h"
#include "progress.h"
#include "writer.h"

namespace heed::cli {
namespace {

using datasets::InputRow;
using datasets::RowContent;

template <class Answerer>
void answer_arguments(Answerer& answerer, const Arguments& arguments, RowContent content) {
  std::vector<InputRow> rows;
  for (const std::string& text : arguments.texts) {
    if (content != RowContent::recordings) refuse_file_as_text(text);
    rows.push_back({text, std::ssize(rows) + 1});
  }
  answer_in_order(answerer, rows, content == RowContent::recordings ? "recording" : "text",
                  [&](const InputRow&, const auto& answer) { answerer.print(answer); });
}

datasets::RowReader open_rows(const Arguments& arguments, RowContent content) {
  const bool is_typed =
      !arguments.input && isatty(STDIN_FILENO) == 1 && arguments.text_column.empty();
  if (is_typed) {
    note("Type one {} a line; Ctrl-D ends.",
         content == RowContent::recordings ? "sound file's path" : "text");
  }
  datasets::RowReader reader(arguments.input.value_or("-"), {.text_column = arguments.text_column,
                                                             .encoding = arguments.encoding,
                                                             .content = content,
                                                             .lines = arguments.lines || is_typed,
                                                             .no_header = arguments.no_header});
  if (reader.format() != datasets::RowFormat::lines && arguments.text_column.empty()) {
    note("Answering the column '{}' of {}", short_label(reader.columns()[reader.text_column()]),
         printable(reader.name()));
  }
  return reader;
}

template <class Answerer, class Give>
void answer_rows(Answerer& answerer, datasets::RowReader& reader, const Give& give) {
  for (auto rows = reader.next(); !rows.empty(); rows = reader.next())
    answer_in_order(answerer, rows, reader.name() + ", line", give);
}

template <class Answerer>
void write_answers(Answerer& answerer, datasets::RowReader& reader, const Arguments& arguments) {
  datasets::RowWriter file(arguments.output, reader, answerer.columns(), {arguments.overwrite});
  Progress progress("answering", "rows");
  Index rows = 0;
  answer_rows(answerer, reader, [&](const InputRow& row, const auto& answer) {
    file.write(row, answerer.cells(answer));
    progress.update(++rows, 0);
  });
  progress.clear();
  const DeferInterrupts until_whole;
  const std::vector<std::string> columns = file.commit();
  note("Wrote {} to {}, with the answers in {}", counted(rows, "row"), printable(arguments.output),
       columns[0]);
  if (arguments.json)
    print_json({{"output", arguments.output}, {"rows", rows}, {"columns", columns}});
}

template <class Answerer>
void answer_all(Answerer answerer, const Arguments& arguments, RowContent content) {
  if (!arguments.texts.empty()) {
    answer_arguments(answerer, arguments, content);
  } else if (datasets::RowReader reader = open_rows(arguments, content); arguments.output.empty()) {
    answer_rows(answerer, reader,
                [&](const InputRow&, const auto& answer) { answerer.print(answer); });
  } else {
    write_answers(answerer, reader, arguments);
  }
  answerer.finish();
}

}  // namespace

void predict(const Arguments& arguments) {
  Arguments for_model = arguments;
  for_model.text_column.clear();  // Here every kind of model takes it.
  if (is_classifier(models::saved_model(arguments.folder), for_model)) {
    const auto classifier = models::TextClassifier::load(arguments.folder);
    return answer_all(Labeller(classifier, arguments), arguments, RowContent::texts);
  }
  const auto translator = models::Translator::load(arguments.folder);
  Arguments given = arguments;
  if (translator.takes_speech() && given.input && is_sound_file(*given.input)) {
    if (!given.output.empty())
      throw UsageError("--output needs a table or a list of sound files, not one sound file");
    given.texts = {*std::exchange(given.input, {})};
  }
  answer_all(Writer(translator, given), given,
             translator.takes_speech() ? RowContent::recordings : RowContent::sources);
}

}  // namespace heed::cli
