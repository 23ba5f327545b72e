#include "pair_stages.h"
#include "scores.h"
#include "stages.h"

namespace heed::cli {

namespace {

template <class Splits>
auto examples_to_score(Splits& data, const Arguments& arguments) {
  auto test = held_out_part(data);
  if (arguments.limit) test = sample(std::move(test), *arguments.limit, arguments.seed);
  return test;
}

template <class Scores>
void print_result(const std::string& model, const std::vector<datasets::SourceReport>& sources,
                  const Scores& scores, const Arguments& arguments) {
  if (!arguments.json) return print_scores(scores);
  print_json(result_json(model, {.test = scores.examples}, sources, scores_json(scores)));
}

}  // namespace

void eval(const Arguments& arguments) {
  const models::ModelInfo model = models::saved_model(arguments.folder);
  if (!is_classifier(model, arguments)) {
    const auto translator = models::Translator::load(arguments.folder);
    datasets::PairSplits data = read_pair_splits(arguments.data, model.name, arguments);
    const auto scores = test_translator(translator, examples_to_score(data, arguments), arguments);
    return print_result(model.name, data.sources, scores, arguments);
  }
  const auto classifier = models::TextClassifier::load(arguments.folder);
  Arguments reading = arguments;
  reading.multi_label |= classifier.is_multi_label();
  datasets::TextSplits data = read_splits(arguments.data, reading);
  const auto scores = test_classifier(classifier, examples_to_score(data, arguments));
  print_result(model.name, data.sources, scores, arguments);
}

}  // namespace heed::cli
