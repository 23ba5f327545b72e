#pragma once

#include <filesystem>
#include <optional>

namespace heed::datasets::detail {

// The archive, or the folder of splits, that `path` is or holds.
std::optional<std::filesystem::path> find_imdb(const std::filesystem::path& path);

}  // namespace heed::datasets::detail
