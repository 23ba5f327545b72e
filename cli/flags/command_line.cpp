#include "flags/command_line.h"

#include <heed/core/profile.h>
#include <heed/core/runtime.h>
#include <heed/optim/ranks.h>

#include <charconv>
#include <sstream>

#include "terminal/interrupt.h"
#include "terminal/output.h"

namespace heed::cli {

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

CommandLine::CommandLine() {
  app_.set_version_flag("--version", [] { return "heed " + runtime_info().version; });
  app_.require_subcommand(0, 1);
  add_training_commands();
  add_answering_commands();
  add_serve_command();
  add_other_commands();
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
    app_.parse(argc, argv);
  } catch (const CLI::Success& request) {
    std::ostringstream help;
    app_.exit(request, help);
    if (speaks()) write_result(help.str());
    return 0;
  } catch (const CLI::ParseError& error) {
    if (!speaks()) return 0;
    const auto chosen = app_.get_subcommands();
    if (chosen.empty()) throw UsageError("{}; the commands are {}", error.what(), names_);
    for (const std::string& extra : chosen.front()->remaining()) {
      if (extra.starts_with("--") && extra.size() > 2 && error.get_name() == "ExcludesError")
        throw UsageError("there is no option {}; see 'heed {} --help'", extra,
                         chosen.front()->get_name());
    }
    const bool takes_settings = chosen.front()->get_option_no_throw("--set") != nullptr;
    const bool is_extra = error.get_exit_code() == static_cast<int>(CLI::ExitCodes::ExtrasError);
    throw UsageError("{}; {}see 'heed {} --help'", error.what(),
                     takes_settings && is_extra ? "a model's settings go as --set KEY=VALUE, and "
                                                  "aligned files as --data SOURCES,TARGETS; "
                                                : "",
                     chosen.front()->get_name());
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
