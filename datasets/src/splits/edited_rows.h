// Recognising a recorded row after its text was edited.
#pragma once

#include "datasets/src/splits/fingerprints.h"

namespace heed::datasets::detail {

// Adds the texts and their parts.
void record_texts(RowRecord& record, RowUse use, std::span<const std::string> texts);
// Each row's fingerprint or, if it seems to be an edit of a recorded row, that row's.
std::vector<Fingerprint> recorded_fingerprints_of(const Inputs& inputs, const RowRecord& record);

}  // namespace heed::datasets::detail
