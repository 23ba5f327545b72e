// What a classifier takes over from the one that it goes on from.
#pragma once

#include "models/src/text/text_model.h"

namespace heed::models {

// Throws if training on `train` would forget classes of `earlier`, for lack of examples. The
// message ends in `other_remedy`.
void check_keeps_classes(const ModelConfig& earlier, const datasets::TextDataset& train,
                         std::string_view other_remedy = {});

// The labels of `earlier` that `train` has examples of, in their order.
std::vector<std::string> labels_kept(const ModelConfig& earlier,
                                     const datasets::TextDataset& train);

// How the new training data stands to that of the earlier model.
enum class Update {
  new_rows,
  some_old_rows,
  all_old_rows,  // Or nearly all, so whatever was learnt from them can be learnt again.
};

Update kind_of_update(const datasets::RowRecord& earlier, const datasets::TextDataset& train);

// `state` has the tokens of `earlier` first, and then those of its labels that it keeps.
void inherit_weights(TextClassifier::State& state, const TextClassifier::State& earlier);

// Whether the training is long and free enough to learn the old rows again, and they are all that
// the network knows.
bool can_relearn(const TextClassifier::State& state, const TextClassifier::State& earlier,
                 const TrainOptions& options);

// Moves the weights most of the way back to `fresh` ones. A network that goes on from rows which it
// has already fitted generalises worse than a new one, and this closes the gap (Ash and Adams
// 2020).
void shrink_and_perturb(const nn::Parameters& parameters, const NamedTensors& fresh);

}  // namespace heed::models
