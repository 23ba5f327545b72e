#pragma once

#include <heed/datasets/text_dataset.h>

namespace heed::cli {

// Signs that the data is not what its owner thinks, each a sentence. None stops a run.
std::vector<std::string> doubts_about(const datasets::TextSplits& data);

}  // namespace heed::cli
