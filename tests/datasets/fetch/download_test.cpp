#include "datasets/src/fetch/download.h"

#include <heed/core/detail/files.h>
#include <heed/core/random.h>

#include <algorithm>
#include <future>

#include "tests/datasets/fetch/mock_hub.h"

namespace heed::datasets {
namespace {

using Server = testing::LoopbackServer;
using testing::has_downloads;

// A million letters a, whose checksum is a test vector of FIPS 180-2.
const std::string million_letters(1'000'000, 'a');
constexpr const char* letters_sha256 =
    "cdc76e5c9914fb9281a1c7e284d73e67f1809a48a497200e046d39ccc7112cd0";

Server::Reply whole_letters(const Server::Request& request) {
  return Server::file(request, million_letters);
}

// Gives the replies in turn, and then the file.
Server::Handler after_replies(const std::vector<Server::Reply>& replies) {
  return [replies, next = std::size_t{0}](const Server::Request& request) mutable {
    return next < replies.size() ? replies[next++] : whole_letters(request);
  };
}

struct Downloader {
  void fetch_from(const std::string& url, const LocateOptions& options = {}) const {
    detail::RemoteFile named = remote;
    named.url = url + "/file";
    const auto make_error = [&](std::string_view reason) {
      return detail::not_downloaded(named, file, reason);
    };
    detail::download(named, file, make_error, options, retry_policy);
  }

  std::vector<Server::Request> fetch(const Server::Handler& handler,
                                     const LocateOptions& options = {}) const {
    const Server server(handler);
    fetch_from(server.url(), options);
    return server.requests();
  }

  void check_fails(const Server::Reply& reply, const std::string& cause, std::size_t tries) const {
    const Server server([&](const Server::Request&) { return reply; });
    CHECK_THROWS_WITH(fetch_from(server.url()), mentions(cause) && mentions(server.url()) &&
                                                    mentions(file.parent_path()) &&
                                                    !mentions("\n"));
    CHECK(server.requests().size() == tries);
    CHECK_FALSE(exists(file));
    remove(partial);
  }

  bool has_only(const std::string& bytes) const {
    return heed::detail::read_file(file) == bytes &&
           std::distance(std::filesystem::directory_iterator(file.parent_path()), {}) == 1;
  }

  testing::ScopedEnvironment no_proxy{"no_proxy", "*"};
  testing::ScratchFolder scratch;
  std::filesystem::path file = scratch / "cache/letters/file";
  std::filesystem::path partial = detail::partial_download(file);
  detail::RemoteFile remote{"", std::ssize(million_letters), letters_sha256};
  detail::RetryPolicy retry_policy{.first_wait = std::chrono::milliseconds(1), .retries = 2};
};

TEST_CASE_METHOD(Downloader, "a download follows a redirect and reports its progress", "[hub]") {
  if (!has_downloads()) return;
  if (GENERATE(false, true)) remote.bytes.reset();
  std::vector<Index> reports;
  const auto on_download = [&](Index received, Index total) {
    REQUIRE(total > 0);
    if (total == 1'000'000 && !exists(file)) reports.push_back(received);
  };
  fetch(after_replies({{"302 Found\r\nLocation: /moved\r\nContent-Length: 5", "moved"}}),
        {on_download});
  CHECK(has_only(million_letters));
  REQUIRE(reports.size() > 1);
  CHECK(std::is_sorted(reports.begin(), reports.end()));
  CHECK(reports.back() == 1'000'000);
}

TEST_CASE_METHOD(Downloader, "a failed download says why, after the tries that may help", "[hub]") {
  if (!has_downloads()) return;
  check_fails({"200 OK", std::string(1'000'000, 'b')}, "lacks the checksum", 2);
  check_fails({"200 OK", million_letters + 'a'}, "sent over 1000000 bytes", 1);
  check_fails({"200 OK", "aaa"}, "sent 3 of 1000000 bytes", 5);
  check_fails({"404 Not Found", "gone"}, "answered 404", 1);
  check_fails({"304 Not Modified"}, "answered 304", 1);
  check_fails({"503 Busy"}, "the fault is the server's", 3);
  check_fails({"429 Slow"}, "rate limit", 3);
  check_fails({"429 Slow\r\nRetry-After: 3600"}, "try again in 3600 seconds", 1);
  check_fails({"429 Slow\r\nRateLimit: \"resolvers\";r=0;t=999"}, "in 999 seconds", 1);
  check_fails({""}, "cut off", 3);
  retry_policy = {.stall = std::chrono::seconds(1), .retries = 0};
  check_fails({"200 OK", "", true}, "stalled", 1);

  Server server(whole_letters);
  CHECK_THROWS_WITH(fetch_from(server.url("https")), mentions("TLS"));
  server.stop();
  CHECK_THROWS_WITH(fetch_from(server.url()), mentions("cannot reach " + server.url()));
  CHECK(is_empty(file.parent_path()));
}

TEST_CASE_METHOD(Downloader, "a download waits as long as a busy server asks", "[hub]") {
  if (!has_downloads()) return;
  const auto start = std::chrono::steady_clock::now();
  fetch(after_replies({{"429 Slow\r\nRetry-After: 1", "wait"}, {"503 Busy", "sorry"}}));
  CHECK(std::chrono::steady_clock::now() - start >= std::chrono::seconds(1));
  CHECK(has_only(million_letters));
}

TEST_CASE_METHOD(Downloader, "a download survives any cuts that leave it some progress", "[hub]") {
  if (!has_downloads()) return;
  Generator random(GENERATE(1, 2, 3));
  std::string bytes(20'000, ' ');
  for (char& byte : bytes) byte = static_cast<char>(random.below(256));
  remote = {"", std::ssize(bytes)};
  bool was_busy = false;
  const auto requests = fetch([&](const Server::Request& request) {
    was_busy = !was_busy && random.below(3) == 0;
    return was_busy ? Server::Reply{"502 Bad Gateway", "a page of text"}
                    : Server::file(request, bytes, "", 1 + random.below(3000));
  });
  CHECK(has_only(bytes));
  CHECK(requests.size() > 6);
}

TEST_CASE_METHOD(Downloader, "an interrupted download goes on in the next run", "[hub]") {
  if (!has_downloads()) return;
  const auto cancel = [](Index received, Index) {
    if (received == 1000) throw Error("interrupted");
  };
  CHECK_THROWS_WITH(fetch(after_replies({{"200 OK", std::string(1000, 'a'), true}}), {cancel}),
                    "interrupted");
  CHECK_FALSE(exists(file));
  SECTION("from where it was") {
    const auto requests = fetch(whole_letters);
    REQUIRE(requests.size() == 1);
    CHECK(requests[0].header("Range") == "bytes=1000-");
  }
  SECTION("from the start, if the server cannot resume") {
    fetch([](const Server::Request&) { return whole_letters({}); });
  }
  SECTION("from the start, if what is there is damaged or too long") {
    heed::detail::write_file(partial, std::string(GENERATE(1000, 1'000'000, 1'000'001), 'b'));
    if (GENERATE(false, true)) remote.bytes.reset();
    fetch(whole_letters);
  }
  CHECK(has_only(million_letters));
}

TEST_CASE_METHOD(Downloader, "of several downloads of one file, one fetches it", "[hub]") {
  if (!has_downloads()) return;
  const Server server(whole_letters);
  std::vector<std::future<void>> all(4);
  for (auto& one : all) one = std::async(std::launch::async, [&] { fetch_from(server.url()); });
  for (auto& one : all) one.get();
  CHECK(server.requests().size() == 1);
  CHECK(has_only(million_letters));
}

TEST_CASE_METHOD(Downloader, "a download into a folder that cannot be made is unavailable",
                 "[hub]") {
  scratch.write("cache", "a file in the way");
  CHECK_THROWS_AS(fetch(whole_letters), DataUnavailable);
}

TEST_CASE_METHOD(Downloader, "without libcurl, a download names the packages to install") {
  if (can_download()) {
    WARN("skipped: built with libcurl");
    return;
  }
  check_fails({}, "libcurl4-openssl-dev and libssl-dev", 0);
}

}  // namespace
}  // namespace heed::datasets
