// The groups of flags that several commands take.
#include "flags/command_line.h"

namespace heed::cli {

void CommandLine::add_folder_option() {
  add_option("DIR", arguments_.folder, "A model's folder, or its name on huggingface.co")
      ->required();
}

void CommandLine::add_running_options() {
  add_folder_option();
  add_flag("--int8", arguments_.int8, "Multiply in int8: faster, in less memory, and less exact");
}

void CommandLine::add_encoding_option() {
  add_text("--encoding", "NAME", arguments_.data.encoding,
           "Such as gb18030 or cp1252 [a byte-order mark's, or UTF-8]");
}

CLI::Option* CommandLine::add_text_column_option() {
  return add_text("--text-column", "NAME|N", arguments_.data.text_column,
                  "The texts' column; repeat it to join several [found by its name]")
      ->join(',');
}

void CommandLine::add_input_options(CLI::Option* texts) {
  add_option("--input", arguments_.input,
             "A table, JSON Lines, one text a line, or a folder [standard input]")
      ->type_name("FILE")
      ->excludes(texts);
  CLI::Option* const column = add_text_column_option()->excludes(texts);
  CLI::Option* const lines = add_flag("--lines", arguments_.lines,
                                      "Each line is one text, even if it looks like a table's")
                                 ->excludes(column);
  add_flag("--no-header", arguments_.no_header, "The table's first row is no header")
      ->needs(column)
      ->excludes(lines);
}

CLI::Option* CommandLine::add_output_options(const char* description) {
  CLI::Option* const output = add_text("--output", "FILE", arguments_.output, description);
  add_flag("--overwrite", arguments_.overwrite, "Replace an existing --output")->needs(output);
  return output;
}

CLI::Option* CommandLine::add_pair_option(const char* description) {
  return add_option("--pair", arguments_.pairs, description)
      ->type_name("TEXT")
      ->allow_extra_args(false);
}

CLI::Option* CommandLine::add_paths(const char* name, std::string& first,
                                    std::vector<std::string>& others, const char* description) {
  const auto take = [name, &first, &others](const std::vector<std::string>& paths) {
    if (std::ranges::count(paths, "") > 0) throw CLI::ValidationError(name, "is empty");
    first = paths[0];
    others.assign(paths.begin() + 1, paths.end());
  };
  return latest_->add_option_function<std::vector<std::string>>(name, take, description)
      ->type_name("PATH")
      ->allow_extra_args(false);
}

void CommandLine::add_split_options() {
  add_text("--validation", "PATH", arguments_.data.validation,
           "Data to choose the best epoch on [the data's own, or a tenth of it]");
  add_paths("--test", arguments_.data.test, arguments_.data.more_test,
            "Data for the final score [the data's own, or a tenth of it]");
}

CLI::Option* CommandLine::add_data_option() {
  CLI::Option* const data =
      add_paths("--data", arguments_.data.data, arguments_.data.more_data,
                "imdb, dates, multi30k, cmudict, fsdd or tones; a table, .xlsx, JSON, Parquet, "
                "CoNLL, fastText lines, running text, a folder or an archive; or aligned files as "
                "SOURCES,TARGETS. Repeat it to join several")
          ->type_name("NAME|PATH");
  add_text_column_option();
  add_text("--pair-column", "NAME|N", arguments_.data.pair_column,
           "For pairs of texts: the second texts' column");
  add_text("--label-column", "NAME|N", arguments_.data.label_column,
           "The labels' column [found by its name]");
  add_text("--source", "NAME|N", arguments_.data.source,
           "Of pairs: the sources' or prompts' column, or their files' ending");
  add_text("--target", "NAME|N", arguments_.data.target, "Likewise the targets'");
  add_encoding_option();
  add_flag("--multi-label", arguments_.data.multi_label, "A text may have any number of labels");
  add_flag("--exact-labels", arguments_.data.exact_labels,
           "Keep labels such as 'Pos' and 'pos' apart");
  return data;
}

void CommandLine::add_beam_options() {
  add_number("--beam", arguments_.answering.beam,
             "Outputs kept in the search; 1 is greedy [the model's]", whole_number(1, 1000));
  add_option("--length-penalty", arguments_.answering.length_penalty,
             "More favours longer outputs [the model's]")
      ->type_name("X")
      ->check(number_within(0, 100));
}

void CommandLine::add_search_options() {
  add_beam_options();
  add_option("--temperature", arguments_.answering.temperature,
             "Draw outputs at random, from the logits over X")
      ->type_name("X")
      ->check(number_within(0, 1000))
      ->excludes("--beam");
  add_number("--top-k", arguments_.answering.top_k, "Draw only from the N likeliest tokens",
             whole_number(1))
      ->excludes("--beam");
  add_number("--seed", arguments_.seed, "The seed of those draws [0]", whole_number(0));
  add_text("--prefix", "TEXT", arguments_.answering.prefix, "Start every output with this");
}

void CommandLine::add_generation_options() {
  add_number("--max-tokens", arguments_.answering.max_tokens,
             "The most tokens that a language model writes [256]", whole_number(0));
  add_option("--top-p", arguments_.answering.top_p,
             "Draw only from the likeliest tokens that add up to P")
      ->type_name("P");
  add_flag("--chat", arguments_.answering.chat,
           "Wrap the prompt as a user's message, by the model's chat template");
  add_option("--stop", arguments_.answering.stop, "End the text before this; it may be repeated")
      ->type_name("TEXT")
      ->allow_extra_args(false);
}

void CommandLine::add_sampling_options() {
  add_number("--limit", arguments_.data.limit, "Use a sample of N examples from each split",
             whole_number(1));
  add_number("--seed", arguments_.seed, "The seed of everything random [0; compress: the model's]",
             whole_number(0));
}

CLI::Option* CommandLine::add_out_options(const char* description) {
  CLI::Option* const out = add_option("--out", arguments_.out, description)->type_name("DIR");
  add_flag("--overwrite", arguments_.overwrite, "Replace what --out already holds");
  return out;
}

void CommandLine::add_recipe_options() {
  add_number("--epochs", arguments_.epochs, "Passes over the training data [more for less data]",
             whole_number(0));
  add_sampling_options();
  add_option("--set", arguments_.settings, "Change settings; see 'heed models'")
      ->type_name("KEY=VALUE");
}

void CommandLine::add_training_options() {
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

}  // namespace heed::cli
