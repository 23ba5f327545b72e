#include <heed/datasets/line_reader.h>
#include <heed/models/text_classifier.h>
#include <unistd.h>

#include <algorithm>

#include "commands.h"
#include "heat_map.h"
#include "highlights.h"
#include "report_parts.h"
#include "scores.h"
#include "writer.h"

namespace heed::cli {
namespace {

constexpr std::size_t longest_text_explained = 16 << 20;
constexpr std::size_t ngrams_shown = 12;

struct View {
  std::string title;
  Highlights highlights;
};

// The main views first, and then each head where there are several.
std::vector<View> views_of(std::string_view text, const models::Explanation& explanation) {
  std::vector<View> views;
  const bool several = explanation.heads.size() > 1;
  if (!explanation.heads.empty())
    views.push_back({several ? "Attention, the mean of all heads" : "Attention",
                     attention_highlights(text, explanation)});
  views.push_back(
      {fmt::format("Saliency, for and against '{}'", short_label(explanation.prediction.label)),
       saliency_highlights(text, explanation)});
  if (!explanation.sentences.empty())
    views.push_back({"Attention to sentences", sentence_highlights(text, explanation)});
  for (const models::AttentionHead& head : explanation.heads) {
    if (several)
      views.push_back(
          {"Attention of " + head.name, attention_highlights(text, explanation, head.weights)});
  }
  return views;
}

std::string verdict(const models::TextClassifier& classifier,
                    const models::Prediction& prediction) {
  std::string text;
  for (const Index label : prediction.top(std::max<Index>(1, std::ssize(prediction.chosen)))) {
    text +=
        fmt::format("{}{} {}", text.empty() ? "" : ", ", short_label(classifier.labels()[label]),
                    percent(prediction.probabilities[label]));
  }
  return prediction.chosen.empty() ? "No label; the likeliest is " + text : text;
}

// With no rows at all for a model without n-grams.
Table ngram_table(std::string_view text, const models::Explanation& explanation) {
  Table table;
  for (const auto& [first, end, weight] : explanation.ngrams) {
    if (table.empty())
      table.push_back({"n-gram", "for '" + short_label(explanation.prediction.label) + "'"});
    if (table.size() > ngrams_shown) break;
    const Index begin = explanation.tokens[first].begin;
    table.push_back({short_label(text.substr(begin, explanation.tokens[end - 1].end - begin)),
                     fmt::format("{:+.3f}", weight)});
  }
  return table;
}

void write_explanation_page(const std::string& path, const std::string& title,
                            const std::vector<View>& views, const Table& ngrams) {
  Html body = html(
      "<p class=\"note\">Orange marks attention above an even share, and words that speak for the "
      "label. "
      "Blue marks words that speak against it, and a dotted line those that the model does not "
      "know. "
      "A word's saliency is what the label's log-odds lose when it is deleted. "
      "Point at a word for its number.</p>\n<div class=\"views\">\n");
  for (const View& view : views)
    body += html("<section><h2>{}</h2>\n{}</section>\n", view.title, for_page(view.highlights));
  if (!ngrams.empty())
    body += html("<section><h2>The n-grams that counted most</h2>\n{}</section>\n",
                 table_of(ngrams, 1));
  write_page(path, title, body += html("</div>\n"));
}

// The one given, or else all of the file or of standard input.
std::string text_to_explain(const Arguments& arguments) {
  if (arguments.text) {
    refuse_file_as_text(*arguments.text);
    return *arguments.text;
  }
  if (const auto kind = std::filesystem::path(arguments.input.value_or("")).extension();
      kind == ".csv" || kind == ".tsv" || kind == ".jsonl")
    throw UsageError(
        "explain takes one text, but {} holds rows; give one of its texts, or use predict",
        *arguments.input);
  if (!arguments.input && isatty(STDIN_FILENO) == 1) note("Type the text; Ctrl-D ends it.");
  datasets::LineReader reader(arguments.input.value_or("-"), {arguments.encoding});
  std::string text;
  for (auto lines = reader.next(); !lines.empty(); lines = reader.next()) {
    for (const std::string& line : lines) text += line + "\n";
    if (text.size() > longest_text_explained)
      throw Error("{}: a text is at most 16 MB", reader.name());
  }
  if (!text.empty()) text.pop_back();
  return text;
}

void explain_alignment(const Arguments& arguments) {
  const auto translator = models::Translator::load(arguments.folder);
  const models::DecodeOptions options = decode_options(arguments);
  const std::optional<std::string> sound = arguments.text ? arguments.text : arguments.input;
  if (translator.takes_speech() && !sound)
    throw UsageError("explain needs a sound file for {}", translator.model());
  const models::Alignment alignment =
      translator.takes_speech() ? translator.explain(datasets::read_audio(*sound), options)
                                : translator.explain(text_to_explain(arguments), options);
  if (const Index cut = alignment.translation.tokens_cut; cut > 0)
    note("The source is cut to the model's max_length: {} not read",
         counted(cut, translator.takes_speech() ? "frame" : "token"));
  if (!arguments.html.empty()) {
    write_page(arguments.html,
               translator.model() + ": " + shortened(alignment.translation.text, 200),
               heat_map_page(alignment));
    note("Wrote {}", printable(arguments.html));
  }
  if (arguments.json) return print_json(alignment_json(alignment));
  print_line("{}\n\n{}", printable(alignment.translation.text), heat_map_text(alignment));
}

}  // namespace

void explain(const Arguments& arguments) {
  const std::filesystem::path page = arguments.html;
  if (std::error_code absent;
      equivalent(page, arguments.input.value_or(""), absent) ||
      (exists(page, absent) && page.extension() != ".html" && page.extension() != ".htm")) {
    throw Error("--html would replace {}; choose another name", arguments.html);
  }
  if (!is_classifier(models::saved_model(arguments.folder), arguments))
    return explain_alignment(arguments);
  const auto classifier = models::TextClassifier::load(arguments.folder);
  const std::string text = text_to_explain(arguments);
  const models::Explanation explanation = classifier.explain(text);
  if (explanation.prediction.tokens_cut > 0) {
    note("The text is cut to the model's max_length: {} not read",
         counted(explanation.prediction.tokens_cut, "token"));
  }
  if (const auto unknown =
          std::ranges::count(explanation.tokens, false, &models::ExplainedToken::known);
      unknown > 0) {
    note("The model does not know {} of the {}", grouped(unknown),
         counted(std::ssize(explanation.tokens), "token"));
  }
  const std::vector<View> views = views_of(text, explanation);
  const Table ngrams = ngram_table(text, explanation);
  if (!arguments.html.empty()) {
    write_explanation_page(arguments.html,
                           classifier.model() + ": " + verdict(classifier, explanation.prediction),
                           views, ngrams);
    note("Wrote {}", printable(arguments.html));
  }
  if (arguments.json) return print_json(explanation_json(text, classifier, explanation));

  print_line("{}", verdict(classifier, explanation.prediction));
  if (explanation.tokens.empty()) return;
  for (const View& view : views)
    print_line("\n{}:\n  {}", view.title, for_terminal(view.highlights, shows_colour()));
  if (!ngrams.empty()) {
    print_line("");
    print_table(ngrams);
  }
  if (!shows_colour())
    print_line("\nThe strongest are marked: *attended to, or for the label* and ~against it~.");
}

}  // namespace heed::cli
