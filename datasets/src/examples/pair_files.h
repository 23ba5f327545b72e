// Which files of a folder or an archive hold pairs, and how they are read.
#pragma once

#include "datasets/src/examples/pair_list.h"
#include "datasets/src/io/file_tree.h"

namespace heed::datasets::detail {

// A table, or two aligned files.
struct PairSource {
  Split split = Split::train;
  std::string path = {};         // The table, or the file of sources.
  std::string target_path = {};  // Empty for a table.
  bool is_direction_guessed = false;
};

// Judges by the paths alone. Gives at least one source, and at most one for each split, in the
// order train, validation, test. `name` starts an error's message.
std::vector<PairSource> find_pair_sources(const std::vector<std::string>& paths,
                                          const PairReadOptions& options, const std::string& name);

// The word by which an aligned file's name differs from its partner's: "de" of "train.de.gz", and
// "src" of "src-train.txt". Empty if there is none.
std::string side_of(std::string_view path);

PairSplits read_pair_sources(const FileTree& tree, const std::vector<PairSource>& sources,
                             const PairReadOptions& options);

// One of two aligned files.
struct AlignedFile {
  std::string name = {};
  std::vector<std::string> lines = {};
};

AlignedFile read_aligned_file(ByteStream& bytes, Index max_bytes, const std::string& encoding);
// Throws unless they have as many lines, but for blank ones at the end.
PairList pair_lines(const AlignedFile& sources, const AlignedFile& targets,
                    const PairReadOptions& options);

}  // namespace heed::datasets::detail
