#include "datasets/src/fetch/download.h"

#include <heed/core/detail/files.h>

#ifdef HEED_HAS_DOWNLOADS
#include <openssl/evp.h>
#endif

#include <algorithm>
#include <array>
#include <memory>

#include "datasets/src/fetch/locked_file.h"

namespace heed::datasets {

#ifdef HEED_HAS_DOWNLOADS
bool can_download() { return true; }
#else
bool can_download() { return false; }
#endif

namespace detail {
namespace {

#ifdef HEED_HAS_DOWNLOADS

// Of `prefix` and then the file, in hexadecimal.
std::string digest_of(const EVP_MD* method, std::string_view prefix,
                      const heed::detail::InputFile& file) {
  const auto check = [](int status) {
    if (status != 1) throw Error("OpenSSL cannot compute a checksum");
  };
  const std::unique_ptr<EVP_MD_CTX, decltype(&EVP_MD_CTX_free)> context{EVP_MD_CTX_new(),
                                                                        EVP_MD_CTX_free};
  check(context ? EVP_DigestInit_ex(context.get(), method, nullptr) : 0);
  check(EVP_DigestUpdate(context.get(), prefix.data(), prefix.size()));
  std::string block(1 << 18, '\0');
  for (std::uint64_t at = 0; at < file.size(); at += block.size()) {
    const std::size_t count = std::min<std::uint64_t>(block.size(), file.size() - at);
    file.read(at, block.data(), count);
    check(EVP_DigestUpdate(context.get(), block.data(), count));
  }
  std::array<unsigned char, EVP_MAX_MD_SIZE> digest{};
  unsigned length = 0;
  check(EVP_DigestFinal_ex(context.get(), digest.data(), &length));
  std::string hexadecimal;
  for (unsigned i = 0; i < length; ++i) hexadecimal += fmt::format("{:02x}", digest[i]);
  return hexadecimal;
}

bool has_checksum(const std::filesystem::path& path, const std::string& checksum) {
  const heed::detail::InputFile file(path);
  if (checksum.size() == 64) return digest_of(EVP_sha256(), "", file) == checksum;
  const std::string git_header = fmt::format("blob {}", file.size()) + '\0';
  return digest_of(EVP_sha1(), git_header, file) == checksum ||
         digest_of(EVP_sha1(), "", file) == checksum;
}

#else

bool has_checksum(const std::filesystem::path&, const std::string&) { return false; }

#endif

bool is_copy_of(const RemoteFile& remote, const std::filesystem::path& path) {
  std::error_code absent;
  const auto size = static_cast<Index>(file_size(path, absent));
  return !absent && size == remote.bytes.value_or(size) &&
         (remote.checksum.empty() || has_checksum(path, remote.checksum));
}

struct Transfer {
  void run() {
    file.remove_if_empty();
    if (is_copy_of(remote, destination)) return file.clear();  // Another process was first.
    // The damage may lie in what an earlier run left, so there is a second try from the start.
    for (int tries = 0; tries < 2; ++tries) {
      receive_rest();
      if (is_copy_of(remote, file.path())) {
        report_progress(options, file.size(), file.size());
        return file.move_to(destination);
      }
      file.clear();
    }
    throw make_error(fmt::format("what the server sent lacks the checksum {}", remote.checksum));
  }

  void receive_rest() {
    Backoff backoff(retry_policy, [&] { report(); });
    for (Index furthest = file.size(); !remote.bytes || file.size() < *remote.bytes;) {
      const Index start = file.size();
      const HttpResponse response = request_from(start);
      if (response.is_ok()) return;
      if (start > 0 && (response.fault == HttpFault::cannot_resume || response.status == 416)) {
        file.clear();
        continue;
      }
      if (file.size() > furthest) backoff.reset();
      furthest = std::max(furthest, file.size());
      if (!backoff.waits_after(response)) throw make_error(response.failure());
    }
  }

  HttpResponse request_from(Index start) {
    const auto on_tick = [&](Index length) {
      if (!remote.bytes && length > 0) total = start + length;
      report();
    };
    HttpResponse response = send_request({.url = remote.url,
                                          .token = remote.token,
                                          .retry_policy = retry_policy,
                                          .first_byte = start,
                                          .on_bytes = [&](std::string_view bytes) { store(bytes); },
                                          .on_tick = on_tick});
    if (response.is_ok() && file.size() < total) {
      response.fault = HttpFault::cut;
      response.fault_text =
          fmt::format("{} sent {} of {} bytes", response.server, file.size(), total);
    }
    return response;
  }

  void store(std::string_view bytes) {
    if (remote.bytes && file.size() + std::ssize(bytes) > *remote.bytes) {
      file.clear();
      throw make_error(fmt::format("the server sent over {} bytes", *remote.bytes));
    }
    file.append(bytes);
  }

  void report() const { report_progress(options, std::min(file.size(), total), total); }

  const RemoteFile& remote;
  const std::filesystem::path& destination;
  const ErrorFactory& make_error;
  const LocateOptions& options;
  const RetryPolicy& retry_policy;
  Index total = remote.bytes.value_or(0);  // 0 while it is unknown.
  LockedFile file{partial_download(destination), [this] { report_progress(options, 0, total); }};
};

}  // namespace

void download(const RemoteFile& remote, const std::filesystem::path& destination,
              const ErrorFactory& make_error, const LocateOptions& options,
              const RetryPolicy& retry_policy) {
  try {
    Transfer{remote, destination, make_error, options, retry_policy}.run();
  } catch (const WriteFailure& failure) {
    throw make_error(failure.what());
  }
}

// Hugging Face's tools know a file that ends so for an unfinished one.
std::filesystem::path partial_download(const std::filesystem::path& destination) {
  return destination.string() + ".heed.incomplete";
}

void report_progress(const LocateOptions& options, Index received, Index total) {
  if (options.on_download) options.on_download(received, std::max<Index>(total, 1));
}

DataUnavailable not_downloaded(const RemoteFile& remote, const std::filesystem::path& destination,
                               std::string_view reason) {
  const std::filesystem::path folder = destination.parent_path();
  return {"{0}: not on this machine and not downloaded ({1}); fetch {2} into {3} or $HEED_DATA/{0}",
          folder.filename().string(), reason, remote.url, folder.string()};
}

}  // namespace detail
}  // namespace heed::datasets
