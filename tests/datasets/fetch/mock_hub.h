// A hub on the loopback interface with the one model us/tiny, and an environment that points to it.
#pragma once

#include <heed/datasets/locate.h>

#include <deque>
#include <list>
#include <map>

#include "tests/datasets/fetch/loopback_server.h"
#include "tests/support/catch.h"
#include "tests/support/scratch.h"

namespace heed::testing {

inline bool has_downloads() {
  if (!datasets::can_download()) WARN("skipped: built without libcurl");
  return datasets::can_download();
}

class MockHub {
 public:
  using Request = LoopbackServer::Request;
  using Reply = LoopbackServer::Reply;
  struct File {
    std::string bytes;
    std::string checksum = {};  // With a SHA-256, the file is behind a signed URL on `storage`.
  };

  MockHub() {
    for (const char* name :
         {"HEED_OFFLINE", "HF_HUB_OFFLINE", "TRANSFORMERS_OFFLINE", "HF_HUB_CACHE",
          "HUGGINGFACE_HUB_CACHE", "HF_TOKEN", "HUGGING_FACE_HUB_TOKEN", "HF_TOKEN_PATH",
          "HF_HUB_DISABLE_IMPLICIT_TOKEN", "HF_HUB_DISABLE_SYMLINKS"})
      set(name, std::nullopt);
    set("HF_ENDPOINT", server.url());
    set("HF_HOME", home.path());
    set("no_proxy", "*");
  }

  void set(const char* name, const std::optional<std::string>& value) {
    variables_.emplace_front(name, value);  // So the last change is the first to be undone.
  }
  // `edit` may change what follows, up to `mishaps`.
  template <class Edit>
  void change(const Edit& edit) {
    const std::lock_guard lock(mutex_);
    edit();
  }
  void add(const std::string& name, const File& file) {
    change([&] { files[name] = file; });
  }
  // The next request that has `part` in its first line gets `reply`.
  void fail_once(const std::string& part, const Reply& reply) {
    change([&] { mishaps.emplace_back(part, reply); });
  }

  std::map<std::string, File> files;
  std::string commit = std::string(40, 'c');  // Of the branch main.
  bool is_mirror = false;                     // Then a missing file is a bare 404.
  std::deque<std::pair<std::string, Reply>> mishaps;

  ScratchFolder home;
  std::filesystem::path cached = home / "hub/models--us--tiny";

 private:
  Reply answer(const Request& request, bool is_storage) {
    const std::lock_guard lock(mutex_);
    const std::string path = request.path();
    if (!mishaps.empty() &&
        (request.method() + " " + path).find(mishaps[0].first) != std::string::npos) {
      Reply reply = mishaps[0].second;
      mishaps.pop_front();
      return reply;
    }
    if (is_storage) {
      if (request.method() != "GET") return {"403 Forbidden"};
      return LoopbackServer::file(request, files.at(request.between("/signed/", "?")).bytes);
    }
    if (path == "/api/models/us/tiny") return LoopbackServer::file(request, listing());
    const std::string revision = request.between("/us/tiny/resolve/", "/");
    if (revision.empty()) return {"401 Unauthorized\r\nX-Error-Code: RepoNotFound"};
    const std::string name = request.between(revision + "/", " ");
    const std::string of_commit = "\r\nX-Repo-Commit: " + (revision == "main" ? commit : revision);
    if (!files.contains(name))
      return {"404 Not Found" + (is_mirror ? "" : "\r\nX-Error-Code: EntryNotFound" + of_commit)};
    const File& file = files.at(name);
    if (file.checksum.size() != 64) {
      return LoopbackServer::file(request, file.bytes,
                                  fmt::format("{}\r\nETag: W/\"{}\"", of_commit, file.checksum));
    }
    return {fmt::format(
        "302 Found{}\r\nLocation: {}/signed/{}?secret\r\nX-Linked-Size: {}\r\nX-Linked-ETag: "
        "\"{}\"\r\nContent-Length: 0",
        of_commit, storage.url(), name, file.bytes.size(), file.checksum)};
  }

  std::string listing() const {
    std::string entries;
    for (const auto& file : files)
      entries += fmt::format(R"({}{{"rfilename": "{}"}})", entries.empty() ? "" : ",", file.first);
    return fmt::format(R"({{"sha": "{}", "siblings": [{}]}})", commit, entries);
  }

  std::mutex mutex_;
  std::list<ScopedEnvironment> variables_;

 public:
  // Last, so that their threads end first.
  LoopbackServer storage{[this](const Request& request) { return answer(request, true); }};
  LoopbackServer server{[this](const Request& request) { return answer(request, false); }};
};

}  // namespace heed::testing
