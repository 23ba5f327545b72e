// Data sets in their makers' own layouts.
#pragma once

#include <optional>

#include "datasets/src/examples/pair_list.h"
#include "datasets/src/io/file_tree.h"

namespace heed::datasets::detail {

// Is given the tree's sorted paths, and gives nothing if its set is not among them.
using PublishedReader = std::optional<PairSplits>(const FileTree& tree,
                                                  const std::vector<std::string>& paths,
                                                  const PairReadOptions& options);

PublishedReader read_multi30k, read_cmudict, read_fsdd;

// Whether a file has the name of the dictionary or of one of its splits.
bool is_cmudict_file(std::string_view path);
PairSplits read_cmudict_file(ByteStream& bytes, Index max_bytes, const PairReadOptions& options);

// IMDB's archive, or the folder of splits, that `path` is or holds.
std::optional<std::filesystem::path> find_imdb(const std::filesystem::path& path);

}  // namespace heed::datasets::detail
