#include <heed/models/language_model.h>
#include <unistd.h>

#include "commands/commands.h"
#include "terminal/output.h"

namespace heed::cli {
namespace {

std::string prompt_of(const Arguments& arguments) {
  if (arguments.text || isatty(STDIN_FILENO) == 1) return arguments.text.value_or("");
  // A line break at the end decides how a text goes on, but is no part of a message.
  return read_one_text(datasets::LineReader("-", {arguments.data.encoding}),
                       !arguments.answering.chat);
}

// Of all control characters, only line breaks and tabs stay as they are.
void write_running_text(std::string_view text) {
  std::string shown;
  for (std::size_t at = 0; (at = text.find_first_of("\n\t")) != text.npos;
       text.remove_prefix(at + 1))
    shown += printable(text.substr(0, at)) + text[at];
  write_result(shown + printable(text));
}

}  // namespace

void generate(const Arguments& arguments) {
  const models::Model opened = open_model(arguments);
  if (opened.model() != "gpt") {
    throw UsageError("{} is for {}, and generate needs a language model; use predict",
                     arguments.folder, opened.task());
  }
  const models::LanguageModel model(opened);
  models::GenerateOptions options = generate_options(answer_options(arguments));
  model.generate_all({}, options);  // Checks the options before it waits for a prompt.
  const std::string prompt = prompt_of(arguments);
  const Index cut = std::ssize(model.encode_prompt(prompt, options.chat)) - model.max_positions();
  if (cut > 0) {
    note("The prompt is cut to the model's {} positions: its first {} not read",
         grouped(model.max_positions()), counted(cut, "token") + (cut == 1 ? " is" : " are"));
  }
  if (!options.chat && model.can_chat())
    note("This continues the prompt as running text; to have it answered as a message, add --chat");
  if (arguments.json) return print_line("{}", model.generate(prompt, options).json());
  if (isatty(STDOUT_FILENO) == 1 && !options.chat) write_running_text(prompt);
  options.on_text = write_running_text;
  model.generate(prompt, options);
  print_line("");
}

}  // namespace heed::cli
