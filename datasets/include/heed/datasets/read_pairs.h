// Pairs of texts, and transcribed speech, from named sets or your own files.
#pragma once

#include <heed/datasets/pair_dataset.h>

#include <filesystem>

namespace heed::datasets {

struct PairReadOptions {
  /// A table's column, by its name or its number from 1; or, of aligned files, the name's ending,
  /// such as "de". Left empty, they are found by their usual names, or else by their order.
  std::string source = {};
  std::string target = {};
  /// Exchanges the sources and the targets.
  bool reverse = false;
  /// The sources are the paths of sound files, from the table's folder.
  bool speech = false;
  std::string encoding = {};
};

/// Reads a table, JSON Lines, or aligned files in a folder or an archive; also Multi30k, CMUdict
/// and the spoken digits as their makers publish them. Texts are trimmed and in NFC.
PairSplits read_pairs(const std::filesystem::path& path, const PairReadOptions& options = {});

/// Line i of one file goes with line i of the other. All is in `train`.
PairSplits read_aligned(const std::filesystem::path& sources, const std::filesystem::path& targets,
                        const PairReadOptions& options = {});

/// The names that `load_pair_splits` knows.
std::vector<std::string> pair_dataset_names();

/// `dates`, `multi30k`, `cmudict`, `fsdd` or `tones`; two aligned files as "SOURCES,TARGETS"; or
/// whatever `read_pairs` takes. A named set that is not on this machine throws `DataUnavailable`.
PairSplits load_pair_splits(const std::string& name_or_path, const PairReadOptions& options = {});

}  // namespace heed::datasets
