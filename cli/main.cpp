#include <dlfcn.h>
#include <heed/core/profile.h>
#include <heed/core/runtime.h>
#include <heed/models/catalog.h>
#include <heed/optim/errors.h>
#include <heed/optim/ranks.h>

#include <CLI/CLI.hpp>
#include <charconv>
#include <csignal>
#include <limits>
#include <sstream>

#include "commands/commands.h"
#include "program.h"
#include "terminal/interrupt.h"
#include "terminal/output.h"

namespace heed::cli {
namespace {

constexpr int exit_error = 1;
constexpr int exit_usage = 2;
constexpr int exit_reader_gone = 128 + SIGPIPE;  // As a shell reports it of any other filter.

// Decimal only: CLI11 by itself reads 010 as 8, and wraps -1 round to a huge seed.
CLI::Validator whole_number(std::int64_t least,
                            std::int64_t most = std::numeric_limits<std::int64_t>::max()) {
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

class CommandLine {
 public:
  CommandLine() {
    app_.set_version_flag("--version", [] { return "heed " + runtime_info().version; });
    app_.require_subcommand(0, 1);

    add("demo", "Train a small model and show it at work", demo);
    add_option("MODEL", arguments_.model, "A bundled model [bigru-attention]");
    add_flag("--pairs", arguments_.are_pairs, "On pairs of texts, with the model pretrained");
    add_training_options();

    add("train", "Train a model, test it and save it", train);
    add_option("MODEL", arguments_.model,
               "A bundled model; see 'heed models' [that of --init, the task's own, or auto]");
    add_data_option()->required();
    add_split_options();
    add_flag("--balance", arguments_.training.balance,
             "Make every class count the same, however rare");
    add_text("--unlabelled,--unlabeled", "PATH", arguments_.data.unlabelled,
             "Also learn from these texts, as a first model labels them");
    add_text("--vectors", "FILE", arguments_.vectors, "Start from GloVe or word2vec vectors");
    add_flag("--freeze", arguments_.training.freeze,
             "Keep the word vectors of --vectors or --init, or a pretrained encoder, unchanged");
    add_text("--init", "DIR", arguments_.init, "Go on from a trained model");
    add_flag("--replace-labels", arguments_.training.replace_labels,
             "With --init: drop the first model's classes that the data lacks")
        ->needs("--init");
    add_training_options();

    add("eval", "Score a saved model on rows that it has not seen, or on a test split", eval);
    add_running_options();
    add_data_option();
    add_text("--test", "PATH", arguments_.data.test,
             "In place of --data: score every row, even those that the model has seen");
    add_sampling_options();
    add_beam_options();

    add("predict", "Answer texts or sound files: those given, or each row of a file or a pipe",
        predict);
    add_running_options();
    CLI::Option* texts = add_option("TEXT", arguments_.texts, "Texts, or the paths of sound files");
    add_input_options(texts);
    add_output_options(
        "Write the rows with their answers as .csv, .tsv, .jsonl, .json, .xlsx or .parquet")
        ->excludes(texts);
    add_pair_option("A second text: give one, or one for each TEXT, or any number for one TEXT")
        ->needs(texts);
    add_text("--pair-column", "NAME|N", arguments_.data.pair_column,
             "The second texts' column [the model's, or found by its name]")
        ->excludes(texts, "--lines");
    add_flag("--pairs", arguments_.are_pairs,
             "Each row is a pair, such as two texts with a tab between them")
        ->excludes(texts, "--lines");
    add_encoding_option();
    add_number("--top", arguments_.answering.top, "Give the N likeliest labels", whole_number(1));
    add_option("--min-probability", arguments_.answering.min_probability,
               "Give no label that is less probable than this")
        ->type_name("P")
        ->check(CLI::Range(0.0, 1.0).description(""));
    add_number("--n-best", arguments_.answering.n_best, "Give the N best outputs",
               whole_number(1, 1000));
    add_search_options();
    add_generation_options();

    add("generate", "Continue a text with a language model", generate);
    add_running_options();
    add_option("PROMPT", arguments_.text, "The text to continue [all of a pipe, or else none]");
    add_generation_options();
    add_option("--temperature", arguments_.answering.temperature,
               "Draw tokens from the logits over X; 0 is greedy [0.8]")
        ->type_name("X")
        ->check(CLI::Range(0.0, 1000.0).description(""));
    add_number("--top-k", arguments_.answering.top_k,
               "Draw only from the N likeliest tokens; 0 for all", whole_number(0));
    add_number("--seed", arguments_.seed, "The seed of the draws [0]", whole_number(0));
    add_encoding_option();

    add("embed", "Give each text a vector: those given, or each row of a file or a pipe", embed);
    add_running_options();
    texts = add_option("TEXT", arguments_.texts, "Texts");
    add_input_options(texts);
    add_output_options("Write the vectors as .npy or .jsonl");
    add_encoding_option();
    add_option("--prefix", arguments_.prefix, "Put this before each text [the model's prompt]")
        ->type_name("TEXT");

    add("explain", "Show what a model attends to in a text, and which words decide", explain);
    add_running_options();
    texts =
        add_option("TEXT", arguments_.text, "The text, or a sound file [all of standard input]");
    add_option("--input", arguments_.input, "A file that holds the text")
        ->type_name("FILE")
        ->excludes(texts);
    add_encoding_option();
    add_pair_option("The second text of a pair");
    add_text("--html", "FILE", arguments_.html, "Also write a page");
    add_search_options();

    add("compress", "Write a smaller copy of a model, and compare the two", compress);
    add_folder_option();
    add_out_options("Where to save the copy")->required();
    add_flag("--int8", arguments_.int8,
             "Keep the weights in a quarter of the bytes, and multiply in int8");
    add_option("--prune", arguments_.prune,
               "Remove this share of the units, and then fine-tune on --data")
        ->type_name("FRACTION");
    add_data_option();
    add_split_options();
    add_recipe_options();

    add("export", "Write a model in the layout of the transformers library", export_model);
    add_folder_option();
    add_out_options("Where to write it")->required();

    add("models", "List the bundled models and their settings", list_models);
    CLI::Option* const only = add_option("MODEL", arguments_.model, "Only this one");
    add_text("--task", "NAME", arguments_.training.task, "Its settings for this task [its first]")
        ->needs(only);
    add("info", "Show how heed uses this machine", info);
  }

  int run(int argc, char** argv) {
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

 private:
  using Command = void (*)(const Arguments&);

  // Of the commands that ranks share, only rank 0 prints.
  bool speaks() const {
    if (!app_.got_subcommand("train") && !app_.got_subcommand("eval")) optim::work_alone();
    return optim::this_rank() == 0;
  }

  void run_command() const {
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

  // The options that are added next are this command's.
  void add(const std::string& name, const std::string& description, Command action) {
    names_ += (names_.empty() ? "" : ", ") + name;
    latest_ = app_.add_subcommand(name, description);
    latest_->callback([this, action] { command_ = action; });
    add_number("--threads", threads_, "Threads to use [every available CPU]",
               whole_number(1, 1024));
    add_flag("--json", arguments_.json, "Print results as JSON");
    if (action != list_models && action != info)
      add_flag("--profile", profiles_, "End with each op's time and GFLOP/s");
  }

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

  void add_folder_option() {
    add_option("DIR", arguments_.folder, "A model's folder, or its name on huggingface.co")
        ->required();
  }

  void add_running_options() {
    add_folder_option();
    add_flag("--int8", arguments_.int8, "Multiply in int8: faster, in less memory, and less exact");
  }

  CLI::Option* add_text(const char* name, const char* kind, std::string& value,
                        const char* description) {
    const auto not_empty = [](const std::string& text) { return text.empty() ? "is empty" : ""; };
    return add_option(name, value, description)->type_name(kind)->check(not_empty);
  }

  void add_encoding_option() {
    add_text("--encoding", "NAME", arguments_.data.encoding,
             "Such as gb18030 or cp1252 [a byte-order mark's, or UTF-8]");
  }

  void add_input_options(CLI::Option* texts) {
    add_option("--input", arguments_.input,
               "A table, JSON Lines or one text a line [standard input]")
        ->type_name("FILE")
        ->excludes(texts);
    CLI::Option* const column = add_text("--text-column", "NAME|N", arguments_.data.text_column,
                                         "The texts' column [found by its name]")
                                    ->excludes(texts);
    CLI::Option* const lines = add_flag("--lines", arguments_.lines,
                                        "Each line is one text, even if it looks like a table's")
                                   ->excludes(column);
    add_flag("--no-header", arguments_.no_header, "The table's first row is no header")
        ->needs(column)
        ->excludes(lines);
  }

  // Returns --output itself.
  CLI::Option* add_output_options(const char* description) {
    CLI::Option* const output = add_text("--output", "FILE", arguments_.output, description);
    add_flag("--overwrite", arguments_.overwrite, "Replace an existing --output")->needs(output);
    return output;
  }

  CLI::Option* add_pair_option(const char* description) {
    return add_option("--pair", arguments_.pairs, description)
        ->type_name("TEXT")
        ->allow_extra_args(false);
  }

  void add_split_options() {
    add_text("--validation", "PATH", arguments_.data.validation,
             "Data to choose the best epoch on [the data's own, or a tenth of it]");
    add_text("--test", "PATH", arguments_.data.test,
             "Data for the final score [the data's own, or a tenth of it]");
  }

  // Returns --data itself.
  CLI::Option* add_data_option() {
    CLI::Option* const data =
        add_text("--data", "NAME|PATH", arguments_.data.data,
                 "imdb, dates, multi30k, cmudict, fsdd or tones; a table, .xlsx, JSON, Parquet, "
                 "CoNLL, fastText lines, running text, a folder or an archive; or aligned files as "
                 "SOURCES,TARGETS");
    add_text("--text-column", "NAME|N", arguments_.data.text_column,
             "The texts' column [found by its name]");
    add_text("--pair-column", "NAME|N", arguments_.data.pair_column,
             "For pairs of texts: the second texts' column");
    add_text("--label-column", "NAME|N", arguments_.data.label_column,
             "The labels' column [found by its name]");
    add_text("--source", "NAME|N", arguments_.data.source,
             "Of pairs: the sources' column, or their files' ending");
    add_text("--target", "NAME|N", arguments_.data.target, "Likewise the targets'");
    add_encoding_option();
    add_flag("--multi-label", arguments_.data.multi_label, "A text may have any number of labels");
    add_flag("--exact-labels", arguments_.data.exact_labels,
             "Keep labels such as 'Pos' and 'pos' apart");
    return data;
  }

  void add_beam_options() {
    add_number("--beam", arguments_.answering.beam,
               "Outputs kept in the search; 1 is greedy [the model's]", whole_number(1, 1000));
    add_option("--length-penalty", arguments_.answering.length_penalty,
               "More favours longer outputs [the model's]")
        ->type_name("X")
        ->check(CLI::Range(0.0, 100.0).description(""));
  }

  void add_search_options() {
    add_beam_options();
    add_option("--temperature", arguments_.answering.temperature,
               "Draw outputs at random, from the logits over X")
        ->type_name("X")
        ->check(CLI::Range(0.0, 1000.0).description(""))
        ->excludes("--beam");
    add_number("--top-k", arguments_.answering.top_k, "Draw only from the N likeliest tokens",
               whole_number(1))
        ->excludes("--beam");
    add_number("--seed", arguments_.seed, "The seed of those draws [0]", whole_number(0));
    add_text("--prefix", "TEXT", arguments_.answering.prefix, "Start every output with this");
  }

  void add_generation_options() {
    add_number("--max-tokens", arguments_.answering.max_tokens,
               "The most tokens that a language model writes [256]", whole_number(0));
    add_option("--top-p", arguments_.answering.top_p,
               "Draw only from the likeliest tokens that add up to P")
        ->type_name("P");
    add_flag("--chat", arguments_.answering.chat,
             "Wrap the prompt as a user's message, by the model's chat template");
  }

  void add_sampling_options() {
    add_number("--limit", arguments_.data.limit, "Use a sample of N examples from each split",
               whole_number(1));
    add_number("--seed", arguments_.seed,
               "The seed of everything random [0; compress: the model's]", whole_number(0));
  }

  // Returns --out itself.
  CLI::Option* add_out_options(const char* description) {
    CLI::Option* const out = add_option("--out", arguments_.out, description)->type_name("DIR");
    add_flag("--overwrite", arguments_.overwrite, "Replace what --out already holds");
    return out;
  }

  void add_recipe_options() {
    add_number("--epochs", arguments_.epochs, "Passes over the training data [more for less data]",
               whole_number(0));
    add_sampling_options();
    add_option("--set", arguments_.settings, "Change settings; see 'heed models'")
        ->type_name("KEY=VALUE");
  }

  void add_training_options() {
    add_text("--task", "NAME", arguments_.training.task,
             "What to train for; see 'heed models' [that of --init, or the model's first]");
    add_out_options("Where to save the model [train: a new runs/MODEL-N]");
    add_flag("--resume", arguments_.training.run.resume,
             "Go on from the checkpoint in --out [the latest runs/MODEL-N, if unfinished]");
    add_number("--checkpoint-seconds", arguments_.training.run.checkpoint_seconds,
               "Time between checkpoints [60]", whole_number(0));
    add_number("--beam", arguments_.answering.beam, "The same as --set beam=N",
               whole_number(1, 1000));
    add_recipe_options();
  }

  CLI::App app_{"Sequence and attention models on CPUs.", "heed"};
  CLI::App* latest_ = nullptr;
  Arguments arguments_;
  std::optional<int> threads_;
  bool profiles_ = false;
  Command command_ = nullptr;
  std::string names_;
};

// OpenBLAS starts a pool as it loads, which heed never uses, and which takes every other core for
// the first tenth of a second. This is how OpenBLAS itself ends that pool before a fork.
void stop_openblas_pool() {
  if (void* const stop = dlsym(RTLD_DEFAULT, "blas_thread_shutdown_"))
    reinterpret_cast<int (*)()>(stop)();
}

int report_failure(std::string_view message, int code) {
  note("heed: {}", printable(with_flags(std::string(message))));
  return code;
}

}  // namespace

int run_program(int argc, char** argv) {
  try {
    stop_openblas_pool();
    guard_standard_streams();
    handle_interrupts();
    return CommandLine().run(argc, argv);
  } catch (const heed::optim::Interrupted&) {
    return report_failure("interrupted", interrupt_exit_code());
  } catch (const ReaderGone&) {
    return exit_reader_gone;
  } catch (const UsageError& error) {
    return report_failure(error.what(), exit_usage);
  } catch (const heed::models::SettingError& error) {
    return report_failure(error.what(), exit_usage);
  } catch (const std::bad_alloc&) {
    return report_failure("out of memory", exit_error);
  } catch (const std::exception& error) {
    return report_failure(error.what(), exit_error);
  }
}

}  // namespace heed::cli

int main(int argc, char** argv) { return heed::cli::run_program(argc, argv); }
