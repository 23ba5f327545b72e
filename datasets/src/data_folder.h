#pragma once

#include <filesystem>

namespace heed::datasets::detail {

// $HEED_DATA; empty if it is not set.
std::filesystem::path data_folder();

}  // namespace heed::datasets::detail
