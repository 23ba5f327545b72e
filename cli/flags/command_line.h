// From the program's arguments to the command that they ask for.
#pragma once

#include <CLI/CLI.hpp>
#include <limits>

#include "commands/commands.h"

namespace heed::cli {

inline constexpr int exit_usage = 2;

// Decimal only: CLI11 by itself reads 010 as 8, and wraps -1 round to a huge seed.
CLI::Validator whole_number(std::int64_t least,
                            std::int64_t most = std::numeric_limits<std::int64_t>::max());
// CLI::Range would let NaN through.
CLI::Validator number_within(double least, double most);

class CommandLine {
 public:
  CommandLine();

  // Returns the exit code, or throws.
  int run(int argc, char** argv);

 private:
  using Command = void (*)(const Arguments&);

  std::string advice_on(const CLI::ParseError& error) const;
  // Of the commands that ranks share, only rank 0 prints.
  bool speaks() const;
  void run_command() const;

  // Each command with its flags, in commands.cpp.
  void add_training_commands();
  void add_answering_commands();
  void add_serve_command();
  void add_other_commands();

  // The options that are added next are this command's.
  void add(const std::string& name, const std::string& description, Command action);

  CLI::Option* add_flag(const char* name, bool& value, const char* description) {
    return latest_->add_flag(name, value, std::string(description));
  }

  CLI::Option* add_option(const char* name, auto& value, const char* description) {
    return latest_->add_option(name, value, description);
  }

  template <class T>
  CLI::Option* add_number(const char* name, T& value, const char* description,
                          const CLI::Validator& range) {
    return add_option(name, value, description)->type_name("N")->transform(range);
  }

  CLI::Option* add_text(const char* name, const char* kind, std::string& value,
                        const char* description) {
    const auto not_empty = [](const std::string& text) { return text.empty() ? "is empty" : ""; };
    return add_option(name, value, description)->type_name(kind)->check(not_empty);
  }

  // Flags that several commands share, in shared_flags.cpp.
  void add_folder_option();
  void add_running_options();
  void add_encoding_option();
  void add_input_options(CLI::Option* texts);
  CLI::Option* add_text_column_option();
  CLI::Option* add_output_options(const char* description);  // Returns --output itself.
  CLI::Option* add_pair_option(const char* description);
  // A flag that may be repeated.
  CLI::Option* add_paths(const char* name, std::string& first, std::vector<std::string>& others,
                         const char* description);
  void add_split_options();
  CLI::Option* add_data_option();  // Returns --data itself.
  void add_beam_options();
  void add_search_options();
  void add_generation_options();
  void add_sampling_options();
  CLI::Option* add_out_options(const char* description);  // Returns --out itself.
  void add_recipe_options();
  void add_training_options();

  CLI::App app_{"Sequence and attention models on CPUs.", "heed"};
  CLI::App* latest_ = nullptr;
  Arguments arguments_;
  std::optional<int> threads_;
  bool profiles_ = false;
  Command command_ = nullptr;
  std::string names_;
};

}  // namespace heed::cli
