#pragma once

#include "datasets/src/splits/fingerprints.h"

namespace heed::datasets::detail {

// For each text, the first of its cluster: the texts that are linked to it because one largely
// contains another. The time is about linear in the texts' total length.
std::vector<Index> near_copy_clusters(const std::vector<Signature>& texts);

}  // namespace heed::datasets::detail
