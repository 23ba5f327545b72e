// Between a head's outputs and examples, and the units and targets of the linear solvers.
#pragma once

#include "models/src/text/head.h"
#include "models/src/text/linear/calibration.h"

namespace heed::models {

// `examples` are numbered as by the head.
sparse::Targets sparse_targets(const TextHead& head, const datasets::TextDataset& examples);

// Two classes under a softmax share one unit z, as the logits [0, z].
inline bool shares_one_unit(const TextHead& head) {
  return head.is_softmax() && head.outputs() == 2;
}
// From [rows, outputs] to [rows, units], and back.
Tensor as_units(const TextHead& head, const Tensor& outputs);
Tensor as_outputs(const TextHead& head, const Tensor& units);

// Appends those rows of `data` that the head has outputs for, numbered as by it.
void append_known(const TextHead& head, const datasets::TextDataset& data,
                  datasets::TextDataset& examples);

// f64 [examples, outputs]. Ranks share the work.
Tensor outputs_for(const TextModel& model, const datasets::TextDataset& examples,
                   const TrainOptions& options);

// Gives a model that was just trained a head that is calibrated on `validation`.
void calibrate(TextModel& model, const datasets::TextDataset& validation,
               const TrainOptions& options);

}  // namespace heed::models
