#pragma once

#include <heed/models/text_classifier.h>

#include "models/src/model_files.h"
#include "models/src/text/architecture.h"

namespace heed::models {

struct TextClassifier::State {
  State(ModelConfig its_config, datasets::Vocabulary its_vocabulary, std::uint64_t seed)
      : config(std::move(its_config)),
        vocabulary(std::move(its_vocabulary)),
        parameters({.seed = seed}),
        network(text_architecture(config.model)
                    .build(parameters.root(), vocabulary.size(), std::ssize(config.labels),
                           config.settings)),
        max_length(whole(config.settings, "max_length")) {}

  // Never recorded, and without dropout, whatever tape the caller has.
  ClassScores infer(const std::vector<std::vector<Index>>& texts) const;

  ModelConfig config;
  datasets::Vocabulary vocabulary;
  nn::Parameters parameters;
  TextNetwork network;
  Index max_length;
  TrainingReport report;
};

// For each class of `data`, the position of that name in `labels`, or -1.
std::vector<Index> label_positions(const datasets::TextDataset& data,
                                   const std::vector<std::string>& labels);

}  // namespace heed::models
