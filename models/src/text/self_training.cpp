// A classifier's run: one training or, with unlabelled texts, a teacher's and then its student's.
#include <unordered_set>

#include "models/src/pipeline/rank_share.h"
#include "models/src/pipeline/training.h"
#include "models/src/text/fitting.h"

namespace heed::models {
namespace {

// A validation text that came back with the teacher's label would no longer be held out.
std::vector<std::string> unseen_texts(const std::vector<std::string>& unlabelled,
                                      const datasets::TextDataset& train,
                                      const datasets::TextDataset& validation, const Run& run) {
  std::unordered_set<std::string_view> seen(train.texts.begin(), train.texts.end());
  seen.insert(validation.texts.begin(), validation.texts.end());
  datasets::RowRecord held_out;
  if (!run.began_in_release_1())
    held_out.add(datasets::RowUse::validated, fingerprints(validation));
  const std::vector<datasets::Fingerprint> hashes = fingerprints(datasets::TextDataset{unlabelled});
  std::vector<std::string> texts;
  for (std::size_t i = 0; i < unlabelled.size(); ++i) {
    if (!held_out.has_seen(hashes[i]) && seen.insert(unlabelled[i]).second)
      texts.push_back(unlabelled[i]);
  }
  if (texts.empty()) throw Error("every unlabelled text is also among the labelled ones");
  return texts;
}

// `train`, followed by `texts` with the labels that `teacher` gives them.
datasets::TextDataset with_model_labels(const datasets::TextDataset& train,
                                        std::vector<std::string> texts,
                                        const TextClassifier::State& teacher,
                                        const TrainOptions& options) {
  const Share own(std::ssize(texts), true, [&] {
    Checksum checksum;
    for (const std::string& text : texts) checksum.add(text);
    return Metadata{{"the unlabelled data", checksum.text()}};
  });
  const auto poll = interrupt_poll(options);
  const auto answers = own.gather<std::vector<Index>>([&] {
    std::vector<std::vector<Index>> made;
    teacher.predict_each(texts, own.first(), own.size(), [&](Index, Prediction&& answer) {
      made.push_back(std::move(answer.chosen));
      own.report(poll, std::ssize(made));
      own.report(options.on_labelling, std::ssize(made));
    });
    return made;
  });
  datasets::TextDataset all = relabelled(train, teacher.config.labels);
  std::ranges::move(texts, std::back_inserter(all.texts));
  for (const std::vector<Index>& labels : answers)
    all.is_multi_label() ? all.label_sets.push_back(labels) : all.labels.push_back(labels[0]);
  return all;
}

std::shared_ptr<TextClassifier::State> trained_state(const datasets::TextDataset& train,
                                                     const datasets::TextDataset& validation,
                                                     const TrainOptions& options, const Run& run) {
  validate(train);
  StartingPoint start = starting_point(train, options, run);
  if (options.unlabelled.empty()) {
    fit_classifier(start, train, validation, options, run);
    return start.state;
  }
  std::vector<std::string> texts = unseen_texts(options.unlabelled, train, validation, run);
  fit_classifier(start, train, validation, options, run, Stage::teacher);
  const datasets::TextDataset all =
      with_model_labels(train, std::move(texts), *start.state, options);
  const TrainingReport teaching = std::exchange(start, {}).state->report;

  start = starting_point(all, options, run);
  TrainingReport& report = start.state->report;
  report.plan.model_labelled = all.size() - train.size();
  report.tokens = teaching.tokens;
  report.seconds = teaching.seconds;
  fit_classifier(start, all, validation, options, run, Stage::student);
  return start.state;
}

}  // namespace

TextClassifier TextClassifier::train(const datasets::TextDataset& train,
                                     const datasets::TextDataset& validation,
                                     const TrainOptions& options) {
  text_architecture(options.model);
  return run_training<TextClassifier>(options, [&](const Run& run) {
    return TextClassifier(trained_state(train, validation, options, run));
  });
}

}  // namespace heed::models
