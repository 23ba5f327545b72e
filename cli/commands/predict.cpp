#include <heed/datasets/audio.h>

#include "commands/rows.h"
#include "terminal/interrupt.h"
#include "terminal/progress.h"

namespace heed::cli {
namespace {

using datasets::InputRow;
using datasets::RowContent;

void print_answer(const InputRow& row, const models::Answer& answer, bool as_json) {
  if (as_json && row.file.empty()) return print_line("{}", answer.json);
  if (as_json)
    return print_line("{{\"file\":{},{}", nlohmann::json(row.file).dump(), answer.json.substr(1));
  for (const std::vector<std::string>& fields : answer.lines) {
    std::string line = file_field(row);
    for (const std::string& field : fields)
      line += (&field == fields.data() ? "" : "\t") + printable(field);
    print_line("{}", line);
  }
}

void write_answers(Answerer<models::Answer>& answerer, datasets::RowReader& reader,
                   std::vector<std::string> columns, const Arguments& arguments) {
  datasets::RowWriter file(arguments.output, reader, columns, {arguments.overwrite});
  ProgressBar progress("answering", "rows");
  Index rows = 0;
  answerer.answer(reader, [&](const InputRow& row, const models::Answer& answer) {
    file.write(row, answer.cells);
    progress.update(++rows, 0);
  });
  progress.clear();
  constexpr Index slow_to_write = 100'000;
  if (rows >= slow_to_write) note("Writing {}", printable(arguments.output));
  const DeferInterrupts until_whole;
  columns = file.commit();
  note("Wrote {} to {}, with the answers in {}", counted(rows, "row"), printable(arguments.output),
       columns[0]);
  if (file.escaped_cells() > 0) {
    note(
        "An apostrophe now starts {} that a spreadsheet would run as a formula, and offsets do not "
        "count it. A .jsonl or .xlsx file keeps every text as it is",
        counted(file.escaped_cells(), "cell"));
  }
  if (arguments.json)
    print_json({{"output", arguments.output}, {"rows", rows}, {"columns", columns}});
}

}  // namespace

void predict(const Arguments& arguments) {
  const models::Model model = open_model(arguments);
  const bool listens = model.input_kind() == RowContent::recordings;
  models::AnswerOptions options = answer_options(arguments);
  const bool are_pairs = has_pairs(model, arguments);
  const auto answers = [&](std::span<const InputRow> rows) {
    return are_pairs ? model.answer_pairs(texts_of(rows), texts_of(rows, &InputRow::pair), options)
                     : model.answer(texts_of(rows), options);
  };
  answers({});  // So that a fault in the options is not blamed on the first row.
  Answerer<models::Answer> answerer(model, [&](std::span<const InputRow> rows, Index first) {
    options.first = first;
    return answers(rows);
  });
  const auto print = [&](const InputRow& row, const models::Answer& answer) {
    print_answer(row, answer, arguments.json);
  };
  std::vector<InputRow> given = given_rows(model, arguments);
  if (listens && arguments.input && datasets::is_sound_file(*arguments.input)) {
    if (!arguments.output.empty())
      throw UsageError("--output needs a table or a list of sound files, not one sound file");
    given.push_back({*arguments.input, 1});
  }
  if (!given.empty()) {
    answerer.answer(given, listens ? "recording" : "text", print);
  } else if (datasets::RowReader reader = open_rows(model, arguments); arguments.output.empty()) {
    answerer.answer(reader, print);
  } else {
    write_answers(answerer, reader,
                  are_pairs ? model.pair_columns(options) : model.answer_columns(options),
                  arguments);
  }
  answerer.finish();
}

}  // namespace heed::cli
