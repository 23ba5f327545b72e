#include "flags/command_line.h"

#include <heed/core/profile.h>
#include <heed/core/runtime.h>
#include <heed/optim/ranks.h>

#include <charconv>
#include <cstdlib>
#include <sstream>

#include "terminal/interrupt.h"
#include "terminal/output.h"

namespace heed::cli {
namespace {

// CLI11 reads [a,b] as a list of arguments, and ++ as the end of a command. Here either is a text
// or a path, so it has this character before it until an option takes it.
constexpr char shield = '\1';

// In reverse, as CLI11 takes them.
std::vector<std::string> shielded_arguments(int argc, char** argv) {
  std::vector<std::string> all;
  for (int i = argc - 1; i > 0; --i) {
    std::string& word = all.emplace_back(argv[i]);
    if (word.starts_with('[') || word == "++" || word.starts_with(shield))
      word.insert(word.begin(), shield);
  }
  return all;
}

std::string unshielded(const std::string& word) {
  return word.starts_with(shield) ? word.substr(1) : word;
}

}  // namespace

CLI::Validator whole_number(std::int64_t least, std::int64_t most) {
  const auto check = [=](std::string& text) -> std::string {
    std::int64_t value = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
    if (error != std::errc() || end != text.data() + text.size() || value < least || value > most) {
      const std::string range =
          value > most ? fmt::format("at most {}", most) : fmt::format("at least {}", least);
      return fmt::format("needs a whole number of {}, not '{}'", range, text);
    }
    text = std::to_string(value);
    return {};
  };
  return {check, ""};
}

CLI::Validator number_within(double least, double most) {
  const auto check = [=](const std::string& text) -> std::string {
    char* end = nullptr;
    const double value = std::strtod(text.c_str(), &end);
    if (!text.empty() && *end == '\0' && value >= least && value <= most) return {};
    return fmt::format("needs a number from {} to {}, not '{}'", least, most, text);
  };
  return {check, ""};
}

CommandLine::CommandLine() {
  app_.set_version_flag("--version", [] { return "heed " + runtime_info().version; });
  app_.require_subcommand(0, 1);
  add_training_commands();
  add_answering_commands();
  add_serve_command();
  add_other_commands();
  for (CLI::App* command : app_.get_subcommands({})) {
    for (CLI::Option* option : command->get_options()) option->transform(unshielded);
  }
}

void CommandLine::add(const std::string& name, const std::string& description, Command action) {
  names_ += (names_.empty() ? "" : ", ") + name;
  latest_ = app_.add_subcommand(name, description);
  latest_->callback([this, action] { command_ = action; });
  add_number("--threads", threads_, "Threads to use [every available CPU]", whole_number(1, 1024));
  add_flag("--json", arguments_.json, "Print results as JSON");
  if (action != list_models && action != info && action != serve)
    add_flag("--profile", profiles_, "End with each op's time and GFLOP/s");
}

int CommandLine::run(int argc, char** argv) {
  try {
    app_.parse(shielded_arguments(argc, argv));
  } catch (const CLI::Success& request) {
    std::ostringstream help;
    app_.exit(request, help);
    if (speaks()) write_result(help.str());
    return 0;
  } catch (const CLI::ParseError& error) {
    if (!speaks()) return 0;
    throw UsageError(advice_on(error));
  }
  if (command_ == nullptr) {
    write_message(app_.help());
    return exit_usage;
  }
  // --set takes every word that follows it, even a model's name.
  std::vector<std::string>& settings = arguments_.settings;
  if (command_ != compress && arguments_.model.empty() && settings.size() > 1 &&
      settings.back().find('=') == std::string::npos) {
    arguments_.model = settings.back();
    settings.pop_back();
  }
  if (!speaks()) fall_silent();
  try {
    optim::together([&] { run_command(); });
  } catch (const std::exception&) {
    if (speaks()) throw;  // It hears of every rank's failure, and sets the job's exit code.
  }
  return 0;
}

std::string CommandLine::advice_on(const CLI::ParseError& error) const {
  std::string cause = error.what();
  std::erase(cause, shield);
  const auto chosen = app_.get_subcommands();
  if (chosen.empty()) return fmt::format("{}; the commands are {}", cause, names_);
  const CLI::App& command = *chosen.front();
  if (error.get_name() ==
      "ExcludesError") {  // The value of a mistyped option was taken for a TEXT.
    for (const std::string& extra : command.remaining()) {
      if (extra.starts_with("--") && extra.size() > 2) cause = "there is no option " + extra;
    }
  }
  if (error.get_exit_code() == static_cast<int>(CLI::ExitCodes::ExtrasError) &&
      command.get_option_no_throw("--set") != nullptr) {
    cause +=
        "; a model's settings go as --set KEY=VALUE, and aligned files as --data SOURCES,TARGETS";
  }
  return fmt::format("{}; see 'heed {} --help'", cause, command.get_name());
}

bool CommandLine::speaks() const {
  if (!app_.got_subcommand("train") && !app_.got_subcommand("eval")) optim::work_alone();
  return optim::this_rank() == 0;
}

void CommandLine::run_command() const {
  if (threads_) set_threads(*threads_);
  runtime_info();  // Reports a bad HEED_ISA or HEED_GEMM before any work.
  std::optional<Profile> profile;
  if (profiles_) profile.emplace();
  const bool saves = command_ == train || arguments_.out || !arguments_.output.empty();
  if (saves) outlive_terminal();
  try {
    command_(arguments_);
  } catch (const ReaderGone& error) {
    if (!saves) throw;
    note("The work is saved, but heed {}", error.what());  // Results are printed last.
  }
  if (profile) note("\n{}", to_string(*profile));
}

}  // namespace heed::cli
