#include <heed/datasets/generated_reviews.h>
#include <heed/datasets/locate.h>

#include <algorithm>
#include <array>
#include <cstdlib>

#include "scores.h"
#include "stages.h"

namespace heed::cli {
namespace {

constexpr Index generated_per_split = 25'000;

constexpr std::array new_sentences{
    "A wonderful film with a brilliant cast.",
    "I did not enjoy this film.",
    "The acting was good, but the story was awful.",
    "The plot is slow, but the ending is brilliant.",
};

// Shades of orange on a colour terminal. Elsewhere, *stars* round the most attended words.
std::string highlighted(std::string_view text, const std::vector<models::AttendedToken>& tokens,
                        bool colour) {
  constexpr std::array shades{230, 222, 214, 208};  // Of the 256-colour palette.
  double top = 0;
  for (const models::AttendedToken& token : tokens) top = std::max(top, token.weight);
  const double even = 1 / static_cast<double>(tokens.size());
  std::string result;
  Index written = 0;
  for (const models::AttendedToken& token : tokens) {
    result += text.substr(written, token.begin - written);
    const std::string_view word = text.substr(token.begin, token.end - token.begin);
    // Only attention above an even share counts, since a short text gives every word a good deal.
    const double strength = token.weight > even ? (token.weight - even) / (top - even) : 0;
    const auto level = static_cast<std::size_t>(strength * shades.size());
    if (colour && level > 0) {
      result += fmt::format("\x1b[30;48;5;{}m{}\x1b[0m", shades[level - 1], word);
    } else {
      result += level >= 2 ? fmt::format("*{}*", word) : std::string(word);
    }
    written = token.end;
  }
  return result.append(text.substr(written));
}

void show_sentences(const models::TextClassifier& classifier) {
  const bool colour = is_terminal(stdout) && std::getenv("NO_COLOR") == nullptr;
  print_line("\nNew sentences, with the words that it attended to {}:",
             colour ? "shaded" : "in *stars*");
  for (const char* sentence : new_sentences) {
    const models::Prediction prediction = classifier.predict(sentence);
    print_line("  {} {:3.0f}%  {}", prediction.label, 100 * prediction.probability,
               highlighted(sentence, classifier.attention(sentence), colour));
  }
}

Json sentences_json(const models::TextClassifier& classifier) {
  Json list = Json::array();
  for (const std::string_view sentence : new_sentences) {
    Json attention = Json::array();
    for (const models::AttendedToken& token : classifier.attention(sentence)) {
      attention.push_back({{"token", sentence.substr(token.begin, token.end - token.begin)},
                           {"weight", token.weight}});
    }
    const models::Prediction prediction = classifier.predict(sentence);
    list.push_back({{"text", sentence},
                    {"label", prediction.label},
                    {"probability", prediction.probability},
                    {"attention", attention}});
  }
  return list;
}

}  // namespace

void demo(const Arguments& given) {
  Arguments arguments = given;
  if (arguments.model.empty()) arguments.model = models::TrainOptions().model;
  if (arguments.resume && !arguments.out) throw UsageError("the demo's --resume needs --out");
  const models::TrainOptions options =
      training_options(models::model_info(arguments.model).demo_settings, arguments);
  models::check_training(options);

  datasets::TextSplits data;
  bool is_imdb = true;
  try {
    data = read_splits("imdb", arguments);
  } catch (const datasets::DataUnavailable& error) {
    note("Using generated reviews instead of {}", printable(error.what()));
    data = datasets::generate_reviews(generated_per_split, arguments.seed);
    is_imdb = false;
  }
  arguments.data = is_imdb ? "IMDB" : "generated reviews";
  data = prepare_splits(std::move(data),
                        {.seed = arguments.seed, .limit = arguments.limit.value_or(0)});
  const TrainedRun run = train_and_test(options, data, arguments);

  if (arguments.json) {
    Json result = training_json(run, data);
    result["data"] = is_imdb ? "imdb" : "generated";
    result["predictions"] = sentences_json(run.classifier);
    return print_json(result);
  }
  print_line("Test accuracy of a small {} on {}: {}", arguments.model, arguments.data,
             accuracy_text(run.test));
  if (arguments.out) print_line("Model folder: {}", printable(*arguments.out));
  show_sentences(run.classifier);
}

}  // namespace heed::cli
