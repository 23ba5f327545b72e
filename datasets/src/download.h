#pragma once

#include <heed/datasets/locate.h>

#include <chrono>
#include <filesystem>
#include <map>
#include <string>

namespace heed::datasets::detail {

// A published file, and what it must turn out to be.
struct RemoteFile {
  std::string url;
  Index bytes = 0;
  std::string sha256 = {};  // In lower-case hexadecimal; empty if it is not known.
  std::string token = {};   // For a server that wants one. A redirect to another does not get it.
};

struct Timeouts {
  std::chrono::milliseconds connect = std::chrono::seconds(15);
  std::chrono::milliseconds stall = std::chrono::seconds(30);  // With no byte received.
};

// Makes the error to throw, from its reason.
using Complaint = std::function<DataUnavailable(std::string_view reason)>;

// Puts `remote` at `destination`, whole and verified, or else leaves no file and complains. An
// exception from `on_download` passes through as it is.
void download(const RemoteFile& remote, const std::filesystem::path& destination,
              const Complaint& complain, const LocateOptions& options = {},
              const Timeouts& timeouts = {});

struct ResponseHead {
  long status = 0;  // After any redirects.
  // By their names in lower case. Each is from the last response that had it.
  std::map<std::string, std::string> fields;
};

ResponseHead request_head(const RemoteFile& remote, const Complaint& complain,
                          const Timeouts& timeouts = {});

// Tells the user why `remote` was not downloaded, and how to do it by hand.
DataUnavailable not_downloaded(const RemoteFile& remote, const std::filesystem::path& destination,
                               std::string_view reason);

}  // namespace heed::datasets::detail
