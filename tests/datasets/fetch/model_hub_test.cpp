#include <heed/core/detail/files.h>
#include <heed/datasets/model_hub.h>

#include "datasets/src/fetch/environment.h"
#include "datasets/src/fetch/locked_file.h"
#include "tests/datasets/fetch/mock_hub.h"

namespace heed::datasets {
namespace {

// Of "{}" as git hashes it, and of "abc" (FIPS 180-2).
constexpr const char* braces_sha1 = "9e26dfeeb6e641a33dae4961196235bdb965b21b";
constexpr const char* abc_sha256 =
    "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad";

struct TinyHub : testing::MockHub {
  TinyHub() {
    add("config.json", {"{}", braces_sha1});
    add("pool/config.json", {"{}", braces_sha1});
    add("weights", {"abc", abc_sha256});
    add("vocab.txt", {"no checksum"});
  }

  static std::string bytes_of(const std::string& file) {
    return heed::detail::read_file(locate_model_file("us/tiny", file).value());
  }
  // Of the next look-up.
  std::string token_sent() const {
    remove_all(cached);
    bytes_of("config.json");
    return server.requests().back().header("Authorization");
  }
};

TEST_CASE_METHOD(TinyHub, "A model's files are downloaded once, into the usual layout", "[hub]") {
  if (!testing::has_downloads()) return;
  const std::filesystem::path snapshot = cached / "snapshots" / commit;
  for (const char* offline : {"0", "1"}) {
    set("HEED_OFFLINE", offline);
    CHECK(locate_model_file("us/tiny", "config.json") == snapshot / "config.json");
    CHECK(bytes_of("pool/config.json") == "{}");
    CHECK(bytes_of("weights") == "abc");
    CHECK(bytes_of("vocab.txt") == "no checksum");
    CHECK_FALSE(locate_model_file("us/tiny", "pool/absent.json"));
    CHECK(server.requests().size() == 8);  // The second "{}" is a blob that is there already.
  }
  CHECK(heed::detail::read_file(cached / "refs/main") == commit);
  CHECK(read_symlink(snapshot / "weights") == std::string("../../blobs/") + abc_sha256);
  CHECK(read_symlink(snapshot / "pool/config.json") ==
        std::string("../../../blobs/") + braces_sha1);
  CHECK(exists(cached / ".no_exist" / commit / "pool/absent.json"));
  CHECK(std::distance(std::filesystem::directory_iterator(cached / "blobs"), {}) == 3);

  CHECK_THROWS_WITH(locate_model_file("us/other", "config.json"), mentions("HEED_OFFLINE is set"));
  CHECK_THROWS_WITH(bytes_of("unasked"), mentions("unasked is not in") && mentions("HEED_OFFLINE"));
  CHECK_FALSE(ModelFiles("us/tiny").find_optional("unasked"));

  set("HEED_OFFLINE", "0");
  remove(cached / "blobs" / abc_sha256);
  CHECK(bytes_of("weights") == "abc");
  remove(snapshot / "weights");
  set("HF_HUB_DISABLE_SYMLINKS", "1");
  CHECK(bytes_of("weights") == "abc");
  CHECK_FALSE(is_symlink(snapshot / "weights"));
}

TEST_CASE_METHOD(TinyHub, "A model's files are of one commit", "[hub]") {
  if (!testing::has_downloads()) return;
  ModelFiles model("us/tiny");
  const std::filesystem::path snapshot = model.find("config.json")->parent_path();
  change([&] { commit = std::string(40, 'd'); });
  CHECK(locate_model_file("us/tiny", "vocab.txt") == snapshot / "vocab.txt");
  heed::detail::write_file(cached / "refs/main", commit);  // Another program updates the model.
  CHECK(model.find("weights") == snapshot / "weights");
  CHECK(heed::detail::read_file(cached / "refs/main") == commit);
  fail_once("HEAD", {"200 OK\r\nContent-Length: 2\r\nX-Repo-Commit: " + commit});
  CHECK_THROWS_WITH(model.find("pool/config.json"), mentions("from another commit"));
}

TEST_CASE_METHOD(TinyHub, "A bare 404 never marks a file as missing", "[hub]") {
  if (!testing::has_downloads()) return;
  bytes_of("config.json");
  fail_once("vocab.txt", {"404 Not Found"});
  CHECK_THROWS_WITH(bytes_of("vocab.txt"), mentions("404 for a file that it lists"));
  fail_once("vocab.txt", {"404 Not Found\r\nX-Repo-Commit: " + commit});
  fail_once("/api/models/us/tiny", {"404 Not Found"});
  fail_once("/api/models/us/tiny", {"404 Not Found"});
  CHECK_THROWS_WITH(ModelFiles("us/tiny").find_optional("vocab.txt"),
                    mentions("404 without saying"));

  change([&] { is_mirror = true; });  // Then its list of files settles the doubt.
  CHECK_FALSE(locate_model_file("us/tiny", "absent.json"));
  CHECK(bytes_of("vocab.txt") == "no checksum");
  set("HEED_OFFLINE", "1");
  CHECK_FALSE(locate_model_file("us/tiny", "absent.json"));
  CHECK_FALSE(exists(cached / ".no_exist"));
}

TEST_CASE_METHOD(TinyHub, "One 429, 503 or cut is retried, and a signed URL gets only a GET",
                 "[hub]") {
  if (!testing::has_downloads()) return;
  set("HF_TOKEN", "hf_secret");
  SECTION("429") { fail_once("HEAD", {"429 Slow\r\nRetry-After: 1"}); }
  SECTION("503") { fail_once("GET", {"503 Busy"}); }
  SECTION("cut") { fail_once("/signed", {"200 OK\r\nContent-Length: 3", "a"}); }
  CHECK(bytes_of("weights") == "abc");
  for (const Request& request : server.requests())
    CHECK(request.header("Authorization") == "Bearer hf_secret");
  REQUIRE_FALSE(storage.requests().empty());
  for (const Request& request : storage.requests())
    CHECK_THAT(request.head, mentions("GET /signed") && !mentions("hf_secret"));
}

TEST_CASE_METHOD(TinyHub, "A renamed model, and a redirect without a size, are followed", "[hub]") {
  if (!testing::has_downloads()) return;
  const Reply renamed{"307 Moved\r\nLocation: /us/tiny/resolve/main/config.json"};
  fail_once("HEAD /us/old", renamed);
  fail_once("HEAD /us/tiny",
            {fmt::format("307 Moved\r\nLocation: /cache\r\nContent-Length: 99\r\nX-Repo-Commit: "
                         "{}\r\nX-Linked-ETag: \"{}\"",
                         commit, braces_sha1)});
  fail_once("GET /us/old", renamed);
  CHECK(heed::detail::read_file(locate_model_file("us/old", "config.json").value()) == "{}");
}

TEST_CASE_METHOD(TinyHub, "A model that cannot be had says why, and leaves no file", "[hub]") {
  if (!testing::has_downloads()) return;
  const auto check_refused = [&](const std::string& reply, const std::string& cause) {
    fail_once("HEAD", {reply});
    CHECK_THROWS_WITH(bytes_of("config.json"), mentions(cause) && !mentions("hf_secret"));
  };
  CHECK_THROWS_WITH(
      locate_model_file("us/other", "config.json"),
      mentions("no model has this name, or it is private") && mentions("hf auth login"));
  set("HF_TOKEN", "hf_secret");
  check_refused("403 Forbidden\r\nX-Error-Code: GatedRepo", "gated: accept its terms at");
  check_refused("404 Not Found\r\nX-Error-Code: RepoNotFound", "the token in HF_TOKEN must grant");
  check_refused("401 No\r\nX-Error-Message: Invalid credentials in Authorization header",
                "the token in HF_TOKEN is invalid");
  check_refused("403 Forbidden\r\nX-Error-Message: Access to this resource is disabled.",
                "disabled");
  check_refused("404 Not Found\r\nX-Error-Code: RevisionNotFound", "lacks the branch main");
  check_refused("404 Not Found", "no such model, or no config.json");
  check_refused("429 Slow\r\nRetry-After: 3600", "rate limit");
  check_refused("200 OK\r\nContent-Length: 2\r\nX-Repo-Commit: ../up", "no commit");
  add("config.json", {"[]", braces_sha1});
  CHECK_THROWS_WITH(bytes_of("config.json"), mentions("lacks the checksum"));
  fail_once("/signed", {"403 Forbidden"});
  CHECK_THROWS_WITH(bytes_of("weights"),
                    mentions(storage.url() + " answered 403") && !mentions("secret"));

  for (const char* name : {"../up", "a/b/c", "a b", "", "us--tiny", "us-/-tiny"})
    CHECK_THROWS_WITH(locate_model_file(name, "config.json"), mentions("neither a folder nor"));
  for (const char* file : {"../up", "/abs", "a//b", ""})
    CHECK_THROWS_WITH(bytes_of(file), mentions("not a plain file name"));
  for (const auto& entry : std::filesystem::recursive_directory_iterator(cached))
    CHECK(entry.is_directory());
}

TEST_CASE_METHOD(TinyHub, "Without a network, the cache serves as it does offline", "[hub]") {
  if (!testing::has_downloads()) return;
  bytes_of("config.json");
  server.stop();
  ModelFiles model("us/tiny");
  CHECK_FALSE(model.find_optional("unasked"));
  CHECK(model.find("config.json"));
  CHECK_THROWS_WITH(model.find("weights"), mentions("cannot reach " + server.url()));
  CHECK_FALSE(exists(cached / ".no_exist"));
}

TEST_CASE_METHOD(TinyHub, "A download waits for huggingface_hub's lock on the blob", "[hub]") {
  if (!testing::has_downloads()) return;
  std::optional<detail::LockedFile> lock;
  lock.emplace(home / fmt::format("hub/.locks/models--us--tiny/{}.lock", abc_sha256), [] {});
  const auto finish_meanwhile = [&](Index, Index) {
    home.write(fmt::format("hub/models--us--tiny/blobs/{}", abc_sha256), "abc");
    lock.reset();
  };
  CHECK(locate_model_file("us/tiny", "weights", {finish_meanwhile}));
  CHECK(storage.requests().empty());
}

TEST_CASE_METHOD(TinyHub, "The token is found where huggingface_hub finds it", "[hub]") {
  if (!testing::has_downloads()) return;
  CHECK(token_sent().empty());
  home.write("token", "hf_login\n");
  CHECK(token_sent() == "Bearer hf_login");
  set("HF_TOKEN_PATH", home.write("elsewhere", " hf_moved\r\n"));
  CHECK(token_sent() == "Bearer hf_moved");
  set("HUGGING_FACE_HUB_TOKEN", "hf_older");
  CHECK(token_sent() == "Bearer hf_older");
  set("HF_TOKEN", "hf_a\r\nX-Other: b");
  CHECK(token_sent() == "Bearer hf_aX-Other: b");
  set("HF_HUB_DISABLE_IMPLICIT_TOKEN", "1");
  CHECK(token_sent().empty());
}

TEST_CASE_METHOD(TinyHub, "The cache's place and the offline switches are huggingface_hub's",
                 "[hub]") {
  if (!testing::has_downloads()) return;
  set("TRANSFORMERS_OFFLINE", "1");
  CHECK_THROWS_WITH(bytes_of("config.json"), mentions("TRANSFORMERS_OFFLINE is set"));
  CHECK(server.requests().empty());
  set("HF_HUB_OFFLINE", "0");
  set("HOME", home.path());
  set("PLACE", "here");
  const auto check_cache = [&](const char* variable, const char* value, const char* folder) {
    set(variable, value);
    CHECK(locate_model_file("us/tiny", "config.json") ==
          home / folder / "models--us--tiny/snapshots" / commit / "config.json");
  };
  check_cache("HF_HOME", "~/hf", "hf/hub");
  check_cache("HUGGINGFACE_HUB_CACHE", "$HOME/${PLACE}s", "heres");
  check_cache("HF_HUB_CACHE", "~/$PLACE", "here");
  for (const char* path : {"a/~", "$", "${PLACE", "${}", "$NOT_SET_ANYWHERE/a", "~no-such-user/a"})
    CHECK(detail::expanded_path(path) == path);
}

}  // namespace
}  // namespace heed::datasets
