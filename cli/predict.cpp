#include <heed/models/text_classifier.h>
#include <unistd.h>

#include "commands.h"
#include "line_reader.h"
#include "output.h"

namespace heed::cli {
namespace {

void print_prediction(const models::Prediction& prediction, bool json) {
  if (json)
    return print_json({{"label", prediction.label}, {"probability", prediction.probability}});
  print_line("{}\t{:.4f}", printable(prediction.label), prediction.probability);
}

// `place` and `first` name a text in an error, as in "reviews.txt, line" 7.
void answer(const models::TextClassifier& classifier, const std::vector<std::string>& texts,
            const std::string& place, Index first, bool json) {
  std::vector<models::Prediction> predictions;
  try {
    predictions = classifier.predict_all(texts);
  } catch (const Error&) {
    // One at a time instead, so that the texts before the bad one still get their answers.
  }
  for (Index i = 0; i < std::ssize(texts); ++i) {
    try {
      if (i == std::ssize(predictions)) predictions.push_back(classifier.predict(texts[i]));
    } catch (const Error& error) {
      throw Error("{} {}: {}", place, first + i, error.what());
    }
    print_prediction(predictions[i], json);
  }
}

}  // namespace

void predict(const Arguments& arguments) {
  const auto classifier = models::TextClassifier::load(arguments.folder);
  if (!arguments.texts.empty())
    return answer(classifier, arguments.texts, "text", 1, arguments.json);

  LineReader reader(arguments.input);
  if (!arguments.input && isatty(STDIN_FILENO) == 1) note("Type one text a line; Ctrl-D ends.");
  Index line = 1;
  for (auto texts = reader.next(); !texts.empty(); texts = reader.next()) {
    answer(classifier, texts, reader.name() + ", line", line, arguments.json);
    line += std::ssize(texts);
  }
}

}  // namespace heed::cli
