#include "data_summary.h"
#include "scores.h"
#include "stages.h"

namespace heed::cli {

void eval(const Arguments& arguments) {
  const auto classifier = models::TextClassifier::load(arguments.folder);
  Arguments reading = arguments;
  reading.multi_label |= classifier.is_multi_label();
  datasets::TextSplits data = read_splits(arguments.data, reading);
  datasets::TextDataset test = held_out_part(data);
  if (arguments.limit) test = sample(std::move(test), *arguments.limit, arguments.seed);
  const models::Evaluation evaluation = test_classifier(classifier, test);

  if (!arguments.json) return print_scores(evaluation);
  print_json({{"model", classifier.model()},
              {"examples", {{"train", 0}, {"validation", 0}, {"test", evaluation.examples}}},
              {"seconds", rounded(seconds_since_start())},
              {"sources", sources_json(data.sources)},
              {"test", scores_json(evaluation)}});
}

}  // namespace heed::cli
