// What the environment says about where data is kept, and whether it may be fetched.
#pragma once

#include <filesystem>
#include <string>

namespace heed::datasets::detail {

// Empty if it is not set.
std::string environment_variable(const char* name);
// Whether it is set to anything but a way of saying no.
bool is_switched_on(const char* name);

// $HEED_DATA; empty if it is not set.
std::filesystem::path data_folder();
// $XDG_CACHE_HOME, or else ~/.cache.
std::filesystem::path all_caches();

}  // namespace heed::datasets::detail
