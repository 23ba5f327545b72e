// Removing the units that a text model needs least.
#pragma once

#include "models/src/text/text_model.h"

namespace heed::models {

// Not yet fine-tuned. `architecture` still has the model's sizes, and `examples` are numbered as by
// its head.
std::shared_ptr<TextModel> without_weakest_units(const TextModel& model,
                                                 std::unique_ptr<TextArchitecture> architecture,
                                                 double fraction,
                                                 const datasets::TextDataset& examples,
                                                 std::uint64_t seed);

}  // namespace heed::models
