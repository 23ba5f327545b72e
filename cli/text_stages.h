// The stages that train, demo, eval and compress have in common for a classifier, each with its
// progress and messages.
#pragma once

#include <heed/models/text_classifier.h>

#include "narration.h"
#include "splits.h"
#include "test_results.h"

namespace heed::cli {

using TextData = Divided<datasets::TextSplits>;
using ClassifierScores = models::TestScores<models::Evaluation>;

std::string metrics_text(const optim::Metrics& metrics, bool with_f1);

// Where the arguments are silent, it reads as the training data of any `earlier` model was read.
Reader<datasets::TextSplits> text_reader(const Arguments& arguments,
                                         const models::TextClassifier* earlier = nullptr);

// Those of --unlabelled that `data` does not hold.
std::vector<std::string> unlabelled_texts(const datasets::TextSplits& data,
                                          const Arguments& arguments, datasets::SplitMethod method);

ClassifierScores test_classifier(const models::TextClassifier& classifier,
                                 const datasets::TextDataset& test);

struct TrainedRun {
  models::TextClassifier classifier;
  ClassifierScores test;
};

// Trains and tests. A run folder gets the model, metrics.jsonl and report.html.
TrainedRun train_and_test(models::TrainOptions options, const TextData& data,
                          const Arguments& arguments);

// What `train --json` prints, and `demo --json` adds to.
Json training_json(const TrainedRun& run, const TextData& data);

}  // namespace heed::cli
