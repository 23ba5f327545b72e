// What huggingface.co, or a mirror of it, says about a model's files.
#pragma once

#include <optional>
#include <vector>

#include "datasets/src/fetch/download.h"

namespace heed::datasets::detail {

// $HF_HOME, or else the folder huggingface among the caches.
std::filesystem::path hub_home();

// The variable that forbids requests to the hub, or else null.
const char* hub_offline_switch();

bool is_hexadecimal(std::string_view text, std::size_t digits);

struct HubEntry {
  enum class State {
    found,
    absent,
    // A 404 without the hub's code for a missing file: a mirror's way to say so, or a mishap.
    doubtful,
    unreachable
  };
  State state;
  std::string commit;  // Never empty for a file that was found.
  RemoteFile remote = {};
  std::string failure = {};  // Why the hub is unreachable.
};

class HubClient {
 public:
  HubClient(std::string model, ErrorFactory make_error, const LocateOptions& options);

  // In `commit`, or if that is empty in the newest one. Any other answer is an error.
  HubEntry look_up(const std::string& file, const std::string& commit) const;
  // Every file of a commit, or nothing if the server does not say.
  std::optional<std::vector<std::string>> list_files(const std::string& commit) const;
  void fetch(const RemoteFile& remote, const std::filesystem::path& destination) const;

  const std::string& endpoint() const { return endpoint_; }

 private:
  struct Token {
    std::string text, source;
  };

  Token find_token() const;
  HttpResponse ask(HttpRequest request, const std::function<void()>& before_try) const;
  std::string refusal(const HttpResponse& response) const;

  std::string model_;
  ErrorFactory make_error_;
  const LocateOptions& options_;
  std::string endpoint_;
  Token token_;
};

}  // namespace heed::datasets::detail
