// What a text model's training minimises.
#pragma once

#include "models/src/text/text_model.h"

namespace heed::models {

struct Objective {
  optim::BatchResult operator()(const datasets::TextBatch& batch) const;

  const TextModel& model;
  SideInput side_input;
  Tensor loss_weights = {};
  double noise = 0;
  // How far each text's word vectors are moved against the model, as a share of their own length
  // (Miyato et al. 2017). The metrics are still those of the text as it is.
  double adversarial = 0;
};

}  // namespace heed::models
