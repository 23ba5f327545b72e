#include "stages.h"

namespace heed::cli {

void eval(const Arguments& arguments) {
  const auto classifier = models::TextClassifier::load(arguments.folder);
  datasets::TextDataset test = read_splits(arguments.data).test;
  if (arguments.limit) test = sample(std::move(test), *arguments.limit, arguments.seed);
  const models::Evaluation evaluation = test_classifier(classifier, test);

  if (!arguments.json) return print_line("Test accuracy: {}", accuracy_text(evaluation));
  print_json({{"model", classifier.model()},
              {"examples", {{"train", 0}, {"validation", 0}, {"test", evaluation.examples}}},
              {"seconds", rounded(seconds_since_start())},
              {"test", {{"accuracy", evaluation.accuracy}}}});
}

}  // namespace heed::cli
