// Each command, with its flags.
#include "flags/command_line.h"

namespace heed::cli {

void CommandLine::add_training_commands() {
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
  add_paths("--test", arguments_.data.test, arguments_.data.more_test,
            "In place of --data: score every row, even those that the model has seen");
  add_sampling_options();
  add_beam_options();
}

void CommandLine::add_answering_commands() {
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
      ->check(number_within(0, 1));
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
      ->check(number_within(0, 1000));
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
  texts = add_option("TEXT", arguments_.text, "The text, or a sound file [all of standard input]");
  add_option("--input", arguments_.input, "A file that holds the text")
      ->type_name("FILE")
      ->excludes(texts);
  add_encoding_option();
  add_pair_option("The second text of a pair");
  add_text("--html", "FILE", arguments_.html, "Also write a page");
  add_search_options();
}

void CommandLine::add_serve_command() {
  server::ServerOptions& serving = arguments_.serving;
  add("serve", "Answer HTTP requests; set HEED_TOKEN to require a bearer token", serve);
  add_running_options();
  add_text("--host", "HOST", serving.host, "The address to listen on [127.0.0.1]");
  add_number("--port", serving.port, "The port; 0 for any free one [8000]", whole_number(0, 65535));
  add_flag("--allow-no-token", arguments_.allow_no_token,
           "Let other machines in without HEED_TOKEN");
  add_option("--allow-host", serving.allowed_hosts,
             "Another name by which clients call this server")
      ->type_name("NAME")
      ->allow_extra_args(false);
  add_option("--allow-origin", serving.allowed_origins, "A site whose pages may call this server")
      ->type_name("URL")
      ->allow_extra_args(false);
  add_flag("--log", arguments_.logs, "Print each request's status, route and time, but no text");
  const auto add_limit = [&](const char* name, Index& limit, const char* what, Index most) {
    add_number(name, limit, fmt::format("{} [{}]", what, limit).c_str(), whole_number(1, most));
  };
  server::Limits& limits = serving.limits;
  add_limit("--max-body-bytes", limits.body_bytes, "The most bytes in a request's body", 1 << 30);
  add_limit("--max-texts", limits.texts, "The most texts in a request", 1 << 30);
  add_limit("--max-text-bytes", limits.text_bytes, "The most bytes in one text", 1 << 30);
  add_limit("--max-tokens", limits.tokens, "The most tokens that a language model may be asked for",
            1 << 30);
  add_limit("--max-queue", limits.queue, "The most texts that wait for the model", 1 << 30);
  add_limit("--max-connections", limits.connections, "The most open connections", 20'000);
  add_limit("--timeout", limits.seconds, "Seconds to send a request, or to take a reply", 86'400);
}

void CommandLine::add_other_commands() {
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

}  // namespace heed::cli
