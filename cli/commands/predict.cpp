#include <unistd.h>

#include <algorithm>
#include <set>

#include "commands/commands.h"
#include "terminal/narrator.h"

namespace heed::cli {
namespace {

using datasets::InputRow;
using datasets::RowContent;

bool is_sound_file(const std::filesystem::path& path) {
  std::string ending = path.extension();
  std::ranges::transform(ending, ending.begin(),
                         [](unsigned char letter) { return std::tolower(letter); });
  return std::set<std::string>{".wav", ".flac", ".ogg", ".opus", ".mp3", ".aiff", ".aif", ".au"}
      .contains(ending);
}

// Answers rows in their order, and says where a limit was first reached.
class Answerer {
 public:
  using Give = std::function<void(const InputRow&, const models::Answer&)>;

  Answerer(const models::Model& model, const Arguments& arguments)
      : model_(model), options_(answer_options(arguments)) {
    model.answer({}, options_);  // So that a fault in the options is not blamed on the first row.
  }

  // After a failure it goes one at a time, so that the rows before the bad one still get theirs.
  // `place` and a row's line name it in a message, as in "reviews.txt, line" 7.
  void answer(std::span<const InputRow> rows, const std::string& place, const Give& give) {
    for (std::size_t most = model_.inputs_at_once(); !rows.empty();) {
      std::vector<std::string> texts(std::min(most, rows.size()));
      for (std::size_t i = 0; i < texts.size(); ++i) texts[i] = rows[i].text;
      std::vector<models::Answer> answers;
      try {
        answers = model_.answer(texts, options_);
      } catch (const Error& error) {
        if (std::exchange(most, 1) == 1)
          throw Error("{} {}: {}", place, rows[0].line, error.what());
      }
      for (std::size_t i = 0; i < answers.size(); ++i, ++options_.first) {
        for (const models::Caveat& caveat : answers[i].caveats) {
          if (caveats_[caveat.of_many]++ == 0)
            note("{} {} {}", printable(place), rows[i].line, caveat.of_one);
        }
        give(rows[i], answers[i]);
      }
      rows = rows.subspan(answers.size());
    }
  }

  void answer(datasets::RowReader& reader, const Give& give) {
    for (auto rows = reader.next(); !rows.empty(); rows = reader.next())
      answer(rows, reader.name() + ", " + reader.unit(), give);
  }

  void finish() const {
    for (const auto& [what, count] : caveats_) {
      if (count > 1) note("{} {} in all", grouped(count), what);
    }
  }

 private:
  const models::Model& model_;
  models::AnswerOptions options_;
  std::map<std::string, Index> caveats_;
};

void print_answer(const models::Answer& answer, bool as_json) {
  if (as_json) return print_line("{}", answer.json);
  for (const std::vector<std::string>& fields : answer.lines) {
    std::string line;
    for (const std::string& field : fields)
      line += (&field == fields.data() ? "" : "\t") + printable(field);
    print_line("{}", line);
  }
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

void write_answers(Answerer& answerer, datasets::RowReader& reader,
                   std::vector<std::string> columns, const Arguments& arguments) {
  datasets::RowWriter file(arguments.output, reader, columns, {arguments.overwrite});
  ProgressBar progress("answering", "rows");
  Index rows = 0;
  answerer.answer(reader, [&](const InputRow& row, const models::Answer& answer) {
    file.write(row, answer.cells);
    progress.update(++rows, 0);
  });
  progress.clear();
  const DeferInterrupts until_whole;
  columns = file.commit();
  note("Wrote {} to {}, with the answers in {}", counted(rows, "row"), printable(arguments.output),
       columns[0]);
  if (arguments.json)
    print_json({{"output", arguments.output}, {"rows", rows}, {"columns", columns}});
}

}  // namespace

void predict(const Arguments& arguments) {
  const models::Model model = open_model(arguments);
  const bool listens = model.input_kind() == RowContent::recordings;
  Answerer answerer(model, arguments);
  const auto print = [&](const InputRow&, const models::Answer& answer) {
    print_answer(answer, arguments.json);
  };
  std::vector<InputRow> given;
  for (const std::string& text : arguments.texts) {
    if (!listens) refuse_file_as_text(text);
    given.push_back({text, std::ssize(given) + 1});
  }
  if (listens && arguments.input && is_sound_file(*arguments.input)) {
    if (!arguments.output.empty())
      throw UsageError("--output needs a table or a list of sound files, not one sound file");
    given.push_back({*arguments.input, 1});
  }
  if (!given.empty()) {
    answerer.answer(given, listens ? "recording" : "text", print);
  } else if (datasets::RowReader reader = open_rows(model, arguments); arguments.output.empty()) {
    answerer.answer(reader, print);
  } else {
    write_answers(answerer, reader, model.answer_columns(arguments.answering), arguments);
  }
  answerer.finish();
}

}  // namespace heed::cli
