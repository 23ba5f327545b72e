#include "datasets/src/download.h"

#ifdef HEED_HAS_DOWNLOADS
#include <curl/curl.h>
#include <heed/core/files.h>
#include <openssl/evp.h>

#include <array>
#include <exception>
#include <memory>
#endif

namespace heed::datasets {

DataUnavailable detail::not_downloaded(const RemoteFile& remote,
                                       const std::filesystem::path& destination,
                                       std::string_view reason) {
  const std::filesystem::path folder = destination.parent_path();
  return {"{0}: not on this machine and not downloaded ({1}); fetch {2} into {3} or $HEED_DATA/{0}",
          folder.filename().string(), reason, remote.url, folder.string()};
}

#ifdef HEED_HAS_DOWNLOADS

namespace {

class Sha256 {
 public:
  Sha256() { check(context_ ? EVP_DigestInit_ex(context_.get(), EVP_sha256(), nullptr) : 0); }

  void add(std::string_view bytes) {
    check(EVP_DigestUpdate(context_.get(), bytes.data(), bytes.size()));
  }

  std::string finish() {
    std::array<unsigned char, 32> digest{};
    check(EVP_DigestFinal_ex(context_.get(), digest.data(), nullptr));
    std::string hexadecimal;
    for (const unsigned byte : digest) hexadecimal += fmt::format("{:02x}", byte);
    return hexadecimal;
  }

 private:
  static void check(int status) {
    if (status != 1) throw Error("OpenSSL cannot compute SHA-256");
  }

  std::unique_ptr<EVP_MD_CTX, decltype(&EVP_MD_CTX_free)> context_{EVP_MD_CTX_new(),
                                                                   EVP_MD_CTX_free};
};

// Carries an exception from the user's callback past the handler for the download's own errors.
struct Cancellation {
  std::exception_ptr cause;
};

class Transfer {
 public:
  Transfer(const detail::RemoteFile& remote, const std::filesystem::path& destination,
           const LocateOptions& options, const detail::Timeouts& timeouts)
      : remote_(remote), options_(options), timeouts_(timeouts), file_(destination) {}

  void run() {
    receive_all();
    if (received_ != remote_.bytes) {
      throw Error("the server sent {} of {} bytes", received_, remote_.bytes);
    }
    if (const std::string found = checksum_.finish(); found != remote_.sha256) {
      throw Error("its SHA-256 checksum is {}, not {}", found, remote_.sha256);
    }
    report();
    file_.commit();
  }

 private:
  using Clock = std::chrono::steady_clock;

  void receive_all() {
    static const CURLcode started = curl_global_init(CURL_GLOBAL_DEFAULT);
    const std::unique_ptr<CURL, decltype(&curl_easy_cleanup)> handle(
        started == CURLE_OK ? curl_easy_init() : nullptr, curl_easy_cleanup);
    if (!handle) throw Error("libcurl cannot start");

    CURL* curl = handle.get();
    std::array<char, CURL_ERROR_SIZE> message{};
    curl_easy_setopt(curl, CURLOPT_URL, remote_.url.c_str());
    curl_easy_setopt(curl, CURLOPT_USERAGENT, "heed");
    curl_easy_setopt(curl, CURLOPT_FOLLOWLOCATION, 1L);
    curl_easy_setopt(curl, CURLOPT_MAXREDIRS, 10L);
    curl_easy_setopt(curl, CURLOPT_FAILONERROR, 1L);
    curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT_MS, static_cast<long>(timeouts_.connect.count()));
    curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, message.data());
    curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, on_bytes);
    curl_easy_setopt(curl, CURLOPT_WRITEDATA, this);
    curl_easy_setopt(curl, CURLOPT_XFERINFOFUNCTION, on_tick);
    curl_easy_setopt(curl, CURLOPT_XFERINFODATA, this);
    curl_easy_setopt(curl, CURLOPT_NOPROGRESS, 0L);

    const CURLcode status = curl_easy_perform(curl);
    curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, nullptr);
    if (failure_) std::rethrow_exception(failure_);
    if (status != CURLE_OK) throw Error(message[0] ? message.data() : curl_easy_strerror(status));
  }

  void store(std::string_view bytes) {
    received_ += std::ssize(bytes);
    if (received_ > remote_.bytes) throw Error("the server sent over {} bytes", remote_.bytes);
    last_received_ = Clock::now();
    checksum_.add(bytes);
    file_.write(bytes);
  }

  void check_stall() const {
    if (Clock::now() - last_received_ > timeouts_.stall) {
      throw Error("the server sent nothing for {:g} seconds",
                  std::chrono::duration<double>(timeouts_.stall).count());
    }
  }

  void report() const {
    try {
      if (options_.on_download) options_.on_download(received_, remote_.bytes);
    } catch (...) {
      throw Cancellation{std::current_exception()};
    }
  }

  // Exceptions must not unwind through libcurl, so the first one waits in `failure_`.
  template <class Step>
  bool succeeds(const Step& step) noexcept {
    try {
      if (!failure_) step();
    } catch (...) {
      failure_ = std::current_exception();
    }
    return !failure_;
  }

  static std::size_t on_bytes(char* bytes, std::size_t, std::size_t count, void* self) {
    auto& transfer = *static_cast<Transfer*>(self);
    return transfer.succeeds([&] { transfer.store({bytes, count}); }) ? count : 0;
  }

  // libcurl calls this as bytes arrive, and once a second while none do.
  static int on_tick(void* self, curl_off_t, curl_off_t, curl_off_t, curl_off_t) {
    auto& transfer = *static_cast<Transfer*>(self);
    const auto tick = [&] {
      transfer.check_stall();
      transfer.report();
    };
    return transfer.succeeds(tick) ? 0 : 1;
  }

  const detail::RemoteFile& remote_;
  const LocateOptions& options_;
  const detail::Timeouts& timeouts_;
  heed::detail::AtomicFile file_;
  Sha256 checksum_;
  Index received_ = 0;
  Clock::time_point last_received_ = Clock::now();
  std::exception_ptr failure_;
};

}  // namespace

bool can_download() { return true; }

void detail::download(const RemoteFile& remote, const std::filesystem::path& destination,
                      const LocateOptions& options, const Timeouts& timeouts) {
  try {
    std::error_code failure;
    std::filesystem::create_directories(destination.parent_path(), failure);
    if (failure) throw Error("cannot make its folder: {}", failure.message());
    Transfer(remote, destination, options, timeouts).run();
  } catch (const Cancellation& cancellation) {
    std::rethrow_exception(cancellation.cause);
  } catch (const Error& error) {
    throw not_downloaded(remote, destination, error.what());
  }
}

#else

bool can_download() { return false; }

void detail::download(const RemoteFile& remote, const std::filesystem::path& destination,
                      const LocateOptions&, const Timeouts&) {
  throw not_downloaded(
      remote, destination,
      "for downloads, install libcurl4-openssl-dev and libssl-dev and rebuild heed");
}

#endif

}  // namespace heed::datasets
