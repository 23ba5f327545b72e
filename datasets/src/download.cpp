#include "datasets/src/download.h"

#ifdef HEED_HAS_DOWNLOADS
#include <curl/curl.h>
#include <dlfcn.h>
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

// Loaded on first use: libcurl brings 30 more libraries, which would delay every program's start.
struct Curl {
  Curl() {
    if (find<decltype(curl_global_init)>("curl_global_init")(CURL_GLOBAL_DEFAULT) != CURLE_OK)
      throw Error("libcurl cannot start");
  }

  template <class Function>
  Function* find(const char* name) const {
    void* function = library != nullptr ? dlsym(library, name) : nullptr;
    if (function == nullptr) throw Error("cannot load libcurl.so.4; install libcurl4");
    return reinterpret_cast<Function*>(function);
  }

  void* library = dlopen("libcurl.so.4", RTLD_NOW);
  decltype(&curl_easy_init) open = find<decltype(curl_easy_init)>("curl_easy_init");
  decltype(&curl_easy_cleanup) close = find<decltype(curl_easy_cleanup)>("curl_easy_cleanup");
  decltype(&curl_easy_setopt) set = find<decltype(curl_easy_setopt)>("curl_easy_setopt");
  decltype(&curl_easy_perform) perform = find<decltype(curl_easy_perform)>("curl_easy_perform");
  decltype(&curl_easy_strerror) describe = find<decltype(curl_easy_strerror)>("curl_easy_strerror");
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
    static const Curl library;
    const std::unique_ptr<CURL, decltype(library.close)> handle(library.open(), library.close);
    if (!handle) throw Error("libcurl cannot start");

    CURL* curl = handle.get();
    std::array<char, CURL_ERROR_SIZE> message{};
    library.set(curl, CURLOPT_URL, remote_.url.c_str());
    library.set(curl, CURLOPT_USERAGENT, "heed");
    library.set(curl, CURLOPT_FOLLOWLOCATION, 1L);
    library.set(curl, CURLOPT_MAXREDIRS, 10L);
    library.set(curl, CURLOPT_FAILONERROR, 1L);
    library.set(curl, CURLOPT_NOSIGNAL, 1L);
    library.set(curl, CURLOPT_CONNECTTIMEOUT_MS, static_cast<long>(timeouts_.connect.count()));
    library.set(curl, CURLOPT_ERRORBUFFER, message.data());
    library.set(curl, CURLOPT_WRITEFUNCTION, on_bytes);
    library.set(curl, CURLOPT_WRITEDATA, this);
    library.set(curl, CURLOPT_XFERINFOFUNCTION, on_tick);
    library.set(curl, CURLOPT_XFERINFODATA, this);
    library.set(curl, CURLOPT_NOPROGRESS, 0L);

    const CURLcode status = library.perform(curl);
    library.set(curl, CURLOPT_ERRORBUFFER, nullptr);
    if (failure_) std::rethrow_exception(failure_);
    if (status != CURLE_OK) throw Error(message[0] ? message.data() : library.describe(status));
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
