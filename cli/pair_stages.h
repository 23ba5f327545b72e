// The stages that train, demo and eval have in common for a model that writes text.
#pragma once

#include <heed/models/translator.h>

#include "narration.h"
#include "splits.h"
#include "test_results.h"

namespace heed::cli {

using PairData = Divided<datasets::PairSplits>;
using TranslatorScores = models::TestScores<models::TranslationEvaluation>;

// Where the arguments are silent, it reads as the `earlier` data was read.
Reader<datasets::PairSplits> pair_reader(const std::string& model, const Arguments& arguments,
                                         const models::Reading& earlier = {});

TranslatorScores test_translator(const models::Translator& translator,
                                 const datasets::PairDataset& test, const Arguments& arguments);

struct TrainedTranslator {
  models::Translator translator;
  TranslatorScores test;
};

// Trains and tests. A run folder gets the model, metrics.jsonl and report.html.
TrainedTranslator train_and_test(models::TrainOptions options, const PairData& data,
                                 const Arguments& arguments);

Json training_json(const TrainedTranslator& run, const PairData& data);

}  // namespace heed::cli
