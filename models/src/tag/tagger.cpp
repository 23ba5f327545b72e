// The typed face of tagging.
#include "models/src/jobs/task_on.h"
#include "models/src/tag/tag_model.h"
#include "models/src/tag/tagging.h"

namespace heed::models {

Tagger::Tagger(Model model) : Model(std::move(model)) {
  check_task(*this, tagging().name, "Tagger");
}

Tagger Tagger::train(const datasets::TaggedDataset& train,
                     const datasets::TaggedDataset& validation, const TrainOptions& options) {
  return Tagger(TaskOn<datasets::TaggedSplits>::train(tagging().name, train, validation, options));
}

const Lines& Tagger::labels() const { return TagModel::of(*this).tags.labels(); }

std::vector<Span> Tagger::predict(std::string_view text) const {
  return predict_all({std::string(text)}).front();
}

std::vector<std::vector<Span>> Tagger::predict_all(const Lines& texts) const {
  return TagModel::of(*this).predict(texts);
}

Lines Tagger::tag(const Lines& tokens) const {
  if (tokens.empty()) return {};
  datasets::TaggedDataset one;
  one.add(tokens, Lines(tokens.size(), "O"));
  validate(one);
  const TagModel& own = TagModel::of(*this);
  const WordRun words{one.texts[0], one.tokens[0]};
  const TokenSpans spans = own.tag({&words, 1})[0].spans;
  return own.tags.is_plain() ? mapped(spans, &datasets::TokenSpan::label)
                             : iob2_tags(spans, words.size());
}

TagEvaluation Tagger::evaluate(const datasets::TaggedDataset& data,
                               const EvaluationOptions& options) const {
  return TagModel::of(*this).evaluate(data, options).all;
}

TestScores<TagEvaluation> Tagger::test(const datasets::TaggedDataset& data,
                                       const EvaluationOptions& options) const {
  return TagModel::of(*this).evaluate(data, options, &record());
}

Tagger Tagger::quantized() const {
  const TagModel& own = TagModel::of(*this);
  const auto copy =
      std::make_shared<TagModel>(own.config, as<TagArchitecture>(own.architecture().clone()),
                                 own.tags, own.vocabulary, own.rules, own.parameters.state());
  copy->quantize();
  return Tagger(Model(copy));
}

}  // namespace heed::models
