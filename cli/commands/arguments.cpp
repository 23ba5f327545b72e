// From the arguments to the library's options.
#include "commands/commands.h"
#include "terminal/output.h"

namespace heed::cli {

void refuse_file_as_text(const std::string& text) {
  const std::filesystem::path path = text;
  std::error_code absent;
  // A word such as "docs" may be meant either way.
  if (is_directory(path, absent))
    note("Taking '{}' as a text; to read that folder, give it as --input", printable(text));
  if (!(path.has_extension() || path.has_parent_path()) || !is_regular_file(path, absent)) return;
  throw UsageError(
      "'{}' is a file; to read it, give it as --input, and to take its name as a text, send that "
      "through standard input",
      text);
}

std::string read_one_text(datasets::LineReader reader, bool keeps_last_line_end) {
  constexpr std::size_t most_bytes = 16 << 20;
  std::string text = reader.rest(most_bytes);
  if (!keeps_last_line_end && text.ends_with('\n')) text.pop_back();
  return text;
}

models::TrainOptions training_options(const Arguments& arguments) {
  models::TrainOptions options = arguments.training;
  models::Settings& settings = options.settings;
  for (const std::string& setting : arguments.settings) {
    const std::size_t equals = setting.find('=');
    if (equals == std::string::npos) throw UsageError("--set takes KEY=VALUE, not '{}'", setting);
    settings[setting.substr(0, equals)] = setting.substr(equals + 1);
  }
  for (const auto& [name, flag] :
       {std::pair{"epochs", arguments.epochs}, {"beam", arguments.answering.beam}}) {
    if (flag && !settings.emplace(name, std::to_string(*flag)).second)
      throw UsageError("give --{0} or --set {0}, not both", name);
  }
  if (arguments.out && arguments.out->empty()) throw UsageError("--out needs a folder's name");
  if (!arguments.model.empty()) options.model = arguments.model;
  options.seed = arguments.seed.value_or(0);
  options.run.folder = arguments.out.value_or("");
  options.run.overwrite = arguments.overwrite;
  options.init = arguments.init;
  options.vectors = arguments.vectors;
  return options;
}

models::AnswerOptions answer_options(const Arguments& arguments) {
  models::AnswerOptions options = arguments.answering;
  options.seed = arguments.seed.value_or(0);
  return options;
}

}  // namespace heed::cli
