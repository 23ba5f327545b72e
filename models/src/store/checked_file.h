#pragma once

#include <heed/core/detail/files.h>

#include <memory>

namespace heed::models {

// As in "xxh3:2d06800538d394c2": the file's 64-bit XXH3 hash.
std::string file_checksum(const std::filesystem::path& path);

// A file that hashes its bytes as they are read, which must be in order and on one thread. The
// read that reaches its end throws unless they have `checksum`.
std::unique_ptr<detail::InputFile> open_checked(const std::filesystem::path& path,
                                                std::string checksum);

}  // namespace heed::models
