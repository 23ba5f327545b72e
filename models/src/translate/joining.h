// One answer from those for the passages of a source.
#pragma once

#include <heed/models/translation.h>

namespace heed::models {

// Candidates are joined rank by rank, and their scores add up.
void append(Translation& whole, const Translation& next);
// The weights become block-diagonal.
void append(Alignment& whole, const Alignment& next);

}  // namespace heed::models
