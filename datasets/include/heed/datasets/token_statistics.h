// How long the texts of a loader are, and how many of their tokens are unknown.
#pragma once

#include <heed/core/dtype.h>

namespace heed::datasets {

/// Of whole texts, before any is cut.
struct TokenStatistics {
  Index tokens = 0;
  Index unknown_tokens = 0;
  Index median_length = 0;
  Index longest = 0;
  Index too_long = 0;  ///< Texts over the loader's limit.
};

}  // namespace heed::datasets
