// What the environment says about where data is kept, and whether it may be fetched.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace heed::datasets::detail {

// Empty if it is not set.
std::string environment_variable(const char* name);
// Whether it is set to anything but a way of saying no.
bool is_switched_on(const char* name);

// With a leading ~ or ~USER, and each $NAME or ${NAME} that is set, replaced as a shell would.
std::filesystem::path expanded_path(std::string_view path);

// $HEED_DATA; empty if it is not set.
std::filesystem::path data_folder();
// $XDG_CACHE_HOME, or else ~/.cache.
std::filesystem::path all_caches();

}  // namespace heed::datasets::detail
