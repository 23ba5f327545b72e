#include <unistd.h>

#include "commands/commands.h"
#include "terminal/narrator.h"
#include "terminal/sections.h"

namespace heed::cli {
namespace {

// The one given, or else all of the file or of standard input.
std::string input_to_explain(const models::Model& model, const Arguments& arguments) {
  if (model.input_kind() == datasets::RowContent::recordings) {
    if (const auto sound = arguments.text ? arguments.text : arguments.input) return *sound;
    throw UsageError("explain needs a sound file for {}", model.model());
  }
  if (arguments.text) {
    refuse_file_as_text(*arguments.text);
    return *arguments.text;
  }
  const std::string path = arguments.input.value_or("-");
  if (const auto kind = std::filesystem::path(path).extension();
      kind == ".csv" || kind == ".tsv" || kind == ".jsonl") {
    throw UsageError(
        "explain takes one text, but {} holds rows; give one of its texts, or use predict", path);
  }
  if (!arguments.input && isatty(STDIN_FILENO) == 1) note("Type the text; Ctrl-D ends it.");
  const datasets::RowReaderOptions how =
      input_options(model, path, {.encoding = arguments.data.encoding}, Narrator().observer);
  return read_one_text(datasets::LineReader(path, {how.encoding}));
}

}  // namespace

void explain(const Arguments& arguments) {
  const std::filesystem::path file = arguments.html;
  if (std::error_code absent;
      equivalent(file, arguments.input.value_or(""), absent) ||
      (exists(file, absent) && file.extension() != ".html" && file.extension() != ".htm")) {
    throw Error("--html would replace {}; choose another name", arguments.html);
  }
  const auto model = open_model(arguments);
  model.answer({}, answer_options(arguments));  // Checks the options before any text is typed.
  if (arguments.pairs.size() > 1) throw UsageError("explain takes one --pair");
  if (arguments.pairs.empty() && model.input_kind() == datasets::RowContent::text_pairs)
    throw UsageError("this model takes pairs of texts; give the second with --pair");
  for (const std::string& pair : arguments.pairs) refuse_file_as_text(pair);
  const std::string input = input_to_explain(model, arguments);
  const models::ExplainedAnswer answer =
      arguments.pairs.empty()
          ? model.explain_answer(input, answer_options(arguments))
          : model.explain_pair(input, arguments.pairs[0], answer_options(arguments));
  for (const std::string& line : answer.notes) note("{}", printable(line));
  const models::Page& page = answer.page;
  if (!file.empty()) {
    write_page(file, {model.model() + ": " + shortened(page.title, 200), page.sections});
    note("Wrote {}", printable(arguments.html));
  }
  if (arguments.json) return print_line("{}", answer.json);
  print_line("{}{}", printable(page.title), page.sections.empty() ? "" : "\n");
  print_sections(page.sections);
  if (detail::has_highlights(page) && !shows_colour())
    print_line(
        "\nThe strongest are marked: *attended to, surprising, or for the answer* and ~against "
        "it~.");
}

}  // namespace heed::cli
