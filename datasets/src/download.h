#pragma once

#include <heed/datasets/locate.h>

#include <chrono>
#include <filesystem>
#include <string>

namespace heed::datasets::detail {

// A published file, and what it must turn out to be.
struct RemoteFile {
  std::string url;
  Index bytes = 0;
  std::string sha256;  // In lower-case hexadecimal.
};

struct Timeouts {
  std::chrono::milliseconds connect = std::chrono::seconds(15);
  std::chrono::milliseconds stall = std::chrono::seconds(30);  // With no byte received.
};

// Puts `remote` at `destination`, whole and verified, or else leaves no file and throws the
// DataUnavailable below. An exception from `on_download` passes through as it is.
void download(const RemoteFile& remote, const std::filesystem::path& destination,
              const LocateOptions& options = {}, const Timeouts& timeouts = {});

// Tells the user why `remote` was not downloaded, and how to do it by hand.
DataUnavailable not_downloaded(const RemoteFile& remote, const std::filesystem::path& destination,
                               std::string_view reason);

}  // namespace heed::datasets::detail
