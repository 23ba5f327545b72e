#include "pair_stages.h"
#include "result_json.h"
#include "text_stages.h"

namespace heed::cli {
namespace {

template <class Data, class Scores>
void print_result(const std::string& model, const Data& data,
                  const models::TestScores<Scores>& scores, const Arguments& arguments) {
  if (!arguments.json) return print_scores(scores);
  print_json(result_json(model, data.sizes(), data.read_reports, test_json(scores)));
}

}  // namespace

void eval(const Arguments& arguments) {
  if (arguments.data.empty() == arguments.test.empty())
    throw UsageError("eval needs --data, or else --test");
  if (!is_classifier(models::saved_model(arguments.folder), arguments)) {
    const auto translator = models::Translator::load(arguments.folder);
    const EarlierModel model = earlier_model(arguments.folder, translator);
    if (translator.is_reversed())
      note("With the model's reverse=on, the data's targets are the sources");
    const PairData data =
        scoring_split(arguments, pair_reader(translator.model(), arguments, translator.reading()),
                      {&model, translator.is_reversed()});
    return print_result(translator.model(), data, test_translator(translator, data.test, arguments),
                        arguments);
  }
  const auto classifier = models::TextClassifier::load(arguments.folder);
  const EarlierModel model = earlier_model(arguments.folder, classifier);
  const TextData data = scoring_split(arguments, text_reader(arguments, &classifier), {&model});
  print_result(classifier.model(), data, test_classifier(classifier, data.test), arguments);
}

}  // namespace heed::cli
