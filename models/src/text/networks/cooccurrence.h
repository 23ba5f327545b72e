// Word vectors from which words stand near which: positive pointwise mutual information, reduced
// by a truncated singular value decomposition (Levy, Goldberg and Dagan 2015).
#pragma once

#include "models/src/text/ngrams/ngram_table.h"

namespace heed::models {

// [vocabulary_size, width]. Each row has a root mean square of 1, or is zeros where the texts have
// nothing to say. Low ids must be the common words.
Tensor cooccurrence_vectors(const std::vector<TokenIds>& texts, Index vocabulary_size, Index width,
                            std::uint64_t seed);

}  // namespace heed::models
