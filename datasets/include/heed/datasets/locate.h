// Data sets by name.
#pragma once

#include <heed/core/error.h>
#include <heed/datasets/read_texts.h>

#include <filesystem>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace heed::datasets {

/// A known data set is not on this machine and cannot be downloaded. The message says why, where
/// its makers publish it and where to put it.
class DataUnavailable : public Error {
 public:
  using Error::Error;
};

struct LocateOptions {
  /// Told the bytes so far during a download, about once a second at least. An exception from it
  /// ends the download and reaches the caller unchanged.
  std::function<void(Index received, Index total)> on_download = {};
};

/// The names that `locate` knows.
std::vector<std::string> text_dataset_names();

/// Where downloads are kept: `$XDG_CACHE_HOME/heed`, or else `~/.cache/heed`.
std::filesystem::path cache_folder();

/// Whether heed was built with libcurl and OpenSSL.
bool can_download();

/// The folder that holds a named data set: `$HEED_DATA/NAME`, or else `cache_folder()/NAME`. If
/// neither does, the data is downloaded into the second, unless `HEED_OFFLINE=1` is set.
std::filesystem::path locate(std::string_view name, const LocateOptions& options = {});

/// Whether this stands for one of the named data sets, of any task. Your own file or folder of that
/// name comes first, unless it is a program, or a folder that is empty or holds a run.
bool is_named_set(const std::string& name_or_path);

/// Whether the last part of a path calls it a test or validation split, as "sst2/dev.tsv" does.
bool is_named_as_held_out(const std::string& path);

/// Reads a named data set, or else your own files as `read_texts` does.
TextSplits load_text_splits(const std::string& name_or_path, const TextReadOptions& options = {});

}  // namespace heed::datasets
