#include "datasets/src/fetch/http.h"

#ifdef HEED_HAS_DOWNLOADS
#include <curl/curl.h>
#include <dlfcn.h>
#endif

#include <algorithm>
#include <array>
#include <exception>
#include <memory>
#include <thread>

#include "datasets/src/fetch/environment.h"
#include "datasets/src/io/strings.h"

namespace heed::datasets::detail {
namespace {

constexpr std::chrono::minutes longest_wait{5};  // The window of huggingface.co's rate limits.

// From Retry-After, or from a header such as: RateLimit: "resolvers";r=0;t=55
std::chrono::seconds wait_asked_for(const HttpResponse& response) {
  const std::vector<std::string> parts = split_at(response.header("ratelimit"), "; ,");
  if (response.status != 429 || std::ranges::count(parts, "r=0") == 0) return response.retry_after;
  for (const std::string& part : parts) {
    if (part.starts_with("t="))
      return std::chrono::seconds(whole_number(part.substr(2)).value_or(0));
  }
  return response.retry_after;
}

}  // namespace

std::string HttpResponse::header(const std::string& lower_case_name) const {
  const auto found = headers.find(lower_case_name);
  return found == headers.end() ? "" : found->second;
}

std::string HttpResponse::failure() const {
  if (fault != HttpFault::none) return fault_text;
  std::string text = fmt::format("{} answered {}", server, status);
  if (const std::string said = header("x-error-message"); !said.empty())
    text += ": " + printable(said);
  const Index wait = wait_asked_for(*this).count();
  const std::string when = wait > 0 ? fmt::format("in {} seconds", wait) : "later";
  if (status == 429) return text + "; its rate limit is reached, so try again " + when;
  return status >= 500 ? text + "; the fault is the server's, so try again " + when : text;
}

bool Backoff::waits_after(const HttpResponse& response) {
  was_answered_ |= response.status != 0;
  const bool is_busy = response.status == 408 || response.status == 429 || response.status >= 500;
  // A machine without a network should hear so soon.
  const int retries = response.fault == HttpFault::unreachable && !was_answered_ ? 1
                      : response.fault == HttpFault::permanent                   ? 0
                      : response.fault != HttpFault::none || is_busy ? retry_policy_.retries
                                                                     : 0;
  const std::chrono::seconds asked = wait_asked_for(response);
  if (failures_ >= retries || asked > longest_wait) return false;
  const std::chrono::milliseconds usual =
      retry_policy_.first_wait * (1 << std::min(failures_++, 3));
  constexpr std::chrono::milliseconds slice{200};
  for (auto left = std::max<std::chrono::milliseconds>(usual, asked); left.count() > 0;
       left -= slice) {
    on_wait_();
    std::this_thread::sleep_for(std::min(left, slice));
  }
  return true;
}

#ifdef HEED_HAS_DOWNLOADS

namespace {

// Loaded on first use: libcurl brings 30 more libraries, which would delay every program's start.
struct Curl {
  template <class Function>
  Function* find(const char* name) const {
    return library != nullptr ? reinterpret_cast<Function*>(dlsym(library, name)) : nullptr;
  }

  // The system's knows where its certificates are, and gets its updates. The Python package brings
  // one for machines that have none.
  static void* load() {
    void* const own = dlopen("libcurl.so.4", RTLD_NOW);
    return own != nullptr ? own : dlopen("libheed-curl.so", RTLD_NOW);
  }

  void* library = load();
  decltype(&curl_global_init) start = find<decltype(curl_global_init)>("curl_global_init");
  decltype(&curl_easy_init) open = find<decltype(curl_easy_init)>("curl_easy_init");
  decltype(&curl_easy_cleanup) close = find<decltype(curl_easy_cleanup)>("curl_easy_cleanup");
  decltype(&curl_easy_setopt) set = find<decltype(curl_easy_setopt)>("curl_easy_setopt");
  decltype(&curl_easy_perform) perform = find<decltype(curl_easy_perform)>("curl_easy_perform");
  decltype(&curl_easy_strerror) describe = find<decltype(curl_easy_strerror)>("curl_easy_strerror");
  decltype(&curl_easy_getinfo) get = find<decltype(curl_easy_getinfo)>("curl_easy_getinfo");
  bool is_ready = start != nullptr && start(CURL_GLOBAL_DEFAULT) == CURLE_OK;
};

// The scheme, host and port. The rest of a URL may hold a password or a signature.
std::string origin_of(std::string_view url) {
  const std::size_t slashes = url.find("//");
  const std::size_t start = slashes == std::string_view::npos ? 0 : slashes + 2;
  const std::string_view host = url.substr(start, url.find_first_of("/?#", start) - start);
  return printable(fmt::format("{}{}", url.substr(0, start), host.substr(host.rfind('@') + 1)));
}

class Exchange {
 public:
  Exchange(const Curl& curl, const HttpRequest& request)
      : curl_(curl), request_(request), handle_(curl.open(), curl.close) {
    set(CURLOPT_URL, request.url.c_str());
    set(CURLOPT_USERAGENT, "heed");
    set(CURLOPT_NOBODY, request.on_bytes ? 0L : 1L);
    set(CURLOPT_RESUME_FROM_LARGE, static_cast<curl_off_t>(request.first_byte));
    set(CURLOPT_FOLLOWLOCATION, 1L);
    set(CURLOPT_MAXREDIRS, 10L);
    set(CURLOPT_FAILONERROR, 1L);
    set(CURLOPT_NOSIGNAL, 1L);
    set(CURLOPT_SUPPRESS_CONNECT_HEADERS, 1L);
    set(CURLOPT_CONNECTTIMEOUT, static_cast<long>(request.retry_policy.connect.count()));
    set(CURLOPT_LOW_SPEED_LIMIT, 1L);
    set(CURLOPT_LOW_SPEED_TIME, static_cast<long>(request.retry_policy.stall.count()));
    set(CURLOPT_ERRORBUFFER, message_.data());
    set(CURLOPT_HEADERFUNCTION, on_header);
    set(CURLOPT_HEADERDATA, this);
    set(CURLOPT_WRITEFUNCTION, on_bytes);
    set(CURLOPT_WRITEDATA, this);
    set(CURLOPT_XFERINFOFUNCTION, on_tick);
    set(CURLOPT_XFERINFODATA, this);
    set(CURLOPT_NOPROGRESS, 0L);
    trust_named_certificates();
    if (request.token.empty()) return;
    set(CURLOPT_HTTPAUTH, CURLAUTH_BEARER);
    set(CURLOPT_XOAUTH2_BEARER, request.token.c_str());
  }

  HttpResponse run() {
    const CURLcode code = curl_.perform(handle_.get());
    if (thrown_) std::rethrow_exception(thrown_);
    const char* url = get<char*>(CURLINFO_EFFECTIVE_URL);
    response_.server = origin_of(url != nullptr ? url : request_.url);
    response_.retry_after = std::chrono::seconds(get<curl_off_t>(CURLINFO_RETRY_AFTER));
    if (code != CURLE_OK && code != CURLE_HTTP_RETURNED_ERROR && !has_stopped_) note_fault(code);
    return response_;
  }

 private:
  template <class Value>
  void set(CURLoption option, Value value) {
    curl_.set(handle_.get(), option, value);
  }
  template <class Value>
  Value get(CURLINFO info) const {
    Value value{};
    curl_.get(handle_.get(), info, &value);
    return value;
  }

  // OpenSSL, Python's requests and the curl program each have a variable. libcurl reads none.
  void trust_named_certificates() {
    for (const char* name :
         {"CURL_CA_BUNDLE", "REQUESTS_CA_BUNDLE", "SSL_CERT_DIR", "SSL_CERT_FILE"}) {
      const std::string path = environment_variable(name);
      if (path.empty()) continue;
      std::error_code absent;
      const bool is_folder =
          std::string_view(name).ends_with("DIR") || std::filesystem::is_directory(path, absent);
      set(is_folder ? CURLOPT_CAPATH : CURLOPT_CAINFO, path.c_str());
      set(is_folder ? CURLOPT_PROXY_CAPATH : CURLOPT_PROXY_CAINFO, path.c_str());
      trust_advice_ = fmt::format("{} is {}", name, printable(path));
    }
  }

  void note_fault(CURLcode code) {
    const auto note = [&](HttpFault fault, const char* what, const std::string& advice = {}) {
      response_.fault = fault;
      response_.fault_text =
          fmt::format("{} {}: {}{}{}", what, response_.server,
                      printable(message_[0] != 0 ? message_.data() : curl_.describe(code)),
                      advice.empty() ? "" : "; ", advice);
    };
    const bool was_connected = get<curl_off_t>(CURLINFO_PRETRANSFER_TIME_T) > 0;
    switch (code) {
      case CURLE_OPERATION_TIMEDOUT:
        if (was_connected) return note(HttpFault::cut, "the transfer stalled from");
        [[fallthrough]];
      case CURLE_COULDNT_RESOLVE_PROXY:
      case CURLE_COULDNT_RESOLVE_HOST:
      case CURLE_COULDNT_CONNECT:
        return note(HttpFault::unreachable, "cannot reach", "check the network and any proxy");
      case CURLE_SSL_CONNECT_ERROR: return note(HttpFault::unreachable, "no TLS connection to");
      case CURLE_PEER_FAILED_VERIFICATION:
      case CURLE_SSL_CACERT_BADFILE:
        return note(HttpFault::permanent, "cannot verify the TLS certificate of", trust_advice_);
      case CURLE_PARTIAL_FILE:
      case CURLE_GOT_NOTHING:
      case CURLE_SEND_ERROR:
      case CURLE_RECV_ERROR:
      case CURLE_HTTP2:
      case CURLE_HTTP2_STREAM: return note(HttpFault::cut, "the transfer was cut off from");
      case CURLE_RANGE_ERROR: return note(HttpFault::cannot_resume, "cannot resume from");
      default: return note(HttpFault::permanent, "cannot fetch from");
    }
  }

  void read_header(std::string_view line) {
    if (line.starts_with("HTTP/")) {
      response_.headers.clear();
    } else if (const auto colon = line.find(':'); colon != std::string_view::npos) {
      std::string name(line.substr(0, colon));
      for (char& c : name) c = c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
      response_.headers[name] = trimmed(line.substr(colon + 1));
    }
    response_.status = get<long>(CURLINFO_RESPONSE_CODE);
    if (is_blank(line) && response_.status / 100 == 3 && request_.follows)
      has_stopped_ = !request_.follows(response_);
  }

  // Exceptions must not unwind through libcurl, so the first one waits in `thrown_`.
  template <class Step>
  static bool goes_on(void* self, const Step& step) noexcept {
    auto& exchange = *static_cast<Exchange*>(self);
    try {
      if (!exchange.thrown_) step(exchange);
    } catch (...) {
      exchange.thrown_ = std::current_exception();
    }
    return !exchange.thrown_ && !exchange.has_stopped_;
  }

  static std::size_t on_header(char* bytes, std::size_t, std::size_t count, void* self) {
    const auto read = [&](Exchange& exchange) { exchange.read_header({bytes, count}); };
    return goes_on(self, read) ? count : 0;
  }

  static std::size_t on_bytes(char* bytes, std::size_t, std::size_t count, void* self) {
    const auto store = [&](Exchange& exchange) {
      if (exchange.response_.is_ok()) exchange.request_.on_bytes({bytes, count});
    };
    return goes_on(self, store) ? count : 0;
  }

  static int on_tick(void* self, curl_off_t length, curl_off_t, curl_off_t, curl_off_t) {
    const auto tick = [&](Exchange& exchange) {
      if (exchange.request_.on_tick)
        exchange.request_.on_tick(exchange.response_.is_ok() ? length : 0);
    };
    return goes_on(self, tick) ? 0 : 1;
  }

  const Curl& curl_;
  const HttpRequest& request_;
  HttpResponse response_;
  std::string trust_advice_ = "to trust another authority, set SSL_CERT_FILE";
  bool has_stopped_ = false;  // At a redirect.
  std::exception_ptr thrown_;
  std::array<char, CURL_ERROR_SIZE> message_{};  // It must outlive the handle.
  std::unique_ptr<CURL, decltype(Curl::close)> handle_;
};

}  // namespace

HttpResponse send_request(const HttpRequest& request) {
  static const Curl curl;
  if (!curl.is_ready)
    return {.fault = HttpFault::permanent,
            .fault_text = "cannot load libcurl.so.4; install libcurl4"};
  return Exchange(curl, request).run();
}

#else

HttpResponse send_request(const HttpRequest&) {
  return {
      .fault = HttpFault::permanent,
      .fault_text = "for downloads, install libcurl4-openssl-dev and libssl-dev and rebuild heed"};
}

#endif

}  // namespace heed::datasets::detail
