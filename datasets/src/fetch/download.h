// Fetching a file whole, through failures and across runs.
#pragma once

#include <heed/datasets/locate.h>

#include <filesystem>
#include <optional>
#include <string>

#include "datasets/src/fetch/http.h"

namespace heed::datasets::detail {

// A published file, and what it must turn out to be.
struct RemoteFile {
  std::string url;
  std::optional<Index> bytes = {};
  // In lower-case hexadecimal: a SHA-256, or a SHA-1 that is plain or git's. Empty if unknown.
  std::string checksum = {};
  std::string token = {};
};

// Makes the error to throw, from its reason.
using ErrorFactory = std::function<DataUnavailable(std::string_view reason)>;

// Puts `remote` at `destination`, whole and verified, or else throws. What has arrived waits in
// `partial_download(destination)`, and the next call goes on from there. Of several processes, one
// downloads and the others wait. An exception from `on_download` passes through as it is.
void download(const RemoteFile& remote, const std::filesystem::path& destination,
              const ErrorFactory& make_error, const LocateOptions& options = {},
              const RetryPolicy& retry_policy = {});

std::filesystem::path partial_download(const std::filesystem::path& destination);

// Tells `on_download` how far a download is. The total is 1 while it is unknown, never 0.
void report_progress(const LocateOptions& options, Index received, Index total);

// Tells the user why `remote` was not downloaded, and how to do it by hand.
DataUnavailable not_downloaded(const RemoteFile& remote, const std::filesystem::path& destination,
                               std::string_view reason);

}  // namespace heed::datasets::detail
