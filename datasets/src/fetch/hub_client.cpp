// The variables, headers and error codes are those of the huggingface_hub library.
#include "datasets/src/fetch/hub_client.h"

#include <heed/core/detail/files.h>
#include <unistd.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "datasets/src/fetch/environment.h"
#include "datasets/src/io/strings.h"

namespace heed::datasets::detail {
namespace {

constexpr std::size_t longest_file_list = 1 << 26;

std::string hub_endpoint() {
  std::string url = environment_variable("HF_ENDPOINT");
  while (url.ends_with('/')) url.pop_back();
  return url.empty() ? "https://huggingface.co" : url;
}

RetryPolicy retry_policy_from(const char* variable) {
  constexpr Index a_day = 86'400;
  RetryPolicy retry_policy;
  if (const Index seconds = whole_number(environment_variable(variable)).value_or(0); seconds > 0)
    retry_policy.stall = std::chrono::seconds(std::min(seconds, a_day));
  return retry_policy;
}

// A line break would end the header that carries the token.
std::string token_in(std::string text) {
  std::erase_if(text, [](char c) { return c == '\r' || c == '\n'; });
  return std::string(trimmed(text));
}

// A large file is behind a redirect, which gives the file's size and checksum beside its own.
RemoteFile described_by(const HttpResponse& head) {
  RemoteFile remote{"", whole_number(head.header("x-linked-size"))};
  if (!remote.bytes && head.status == 200)
    remote.bytes = whole_number(head.header("content-length"));
  std::string tag = head.header(head.headers.contains("x-linked-etag") ? "x-linked-etag" : "etag");
  if (tag.starts_with("W/")) tag.erase(0, 2);
  std::erase(tag, '"');
  if (is_hexadecimal(tag, 64) || is_hexadecimal(tag, 40)) remote.checksum = tag;
  return remote;
}

bool can_be_verified(const RemoteFile& remote) { return remote.bytes || !remote.checksum.empty(); }

}  // namespace

std::filesystem::path hub_home() {
  const std::string home = environment_variable("HF_HOME");
  if (!home.empty()) return expanded_path(home);
  const std::string caches = environment_variable("XDG_CACHE_HOME");
  return (caches.empty() ? all_caches() : expanded_path(caches)) / "huggingface";
}

const char* hub_offline_switch() {
  if (is_switched_on("HEED_OFFLINE")) return "HEED_OFFLINE";
  const char* name =
      environment_variable("HF_HUB_OFFLINE").empty() ? "TRANSFORMERS_OFFLINE" : "HF_HUB_OFFLINE";
  return is_switched_on(name) ? name : nullptr;
}

bool is_hexadecimal(std::string_view text, std::size_t digits) {
  return text.size() == digits && text.find_first_not_of("0123456789abcdef") == std::string::npos;
}

HubClient::HubClient(std::string model, ErrorFactory make_error, const LocateOptions& options)
    : model_(std::move(model)),
      make_error_(std::move(make_error)),
      options_(options),
      endpoint_(hub_endpoint()),
      token_(find_token()) {}

HubClient::Token HubClient::find_token() const {
  if (is_switched_on("HF_HUB_DISABLE_IMPLICIT_TOKEN")) return {};
  for (const char* name : {"HF_TOKEN", "HUGGING_FACE_HUB_TOKEN"}) {
    if (std::string text = token_in(environment_variable(name)); !text.empty())
      return {std::move(text), name};
  }
  const std::string named = environment_variable("HF_TOKEN_PATH");
  const std::filesystem::path file = named.empty() ? hub_home() / "token" : expanded_path(named);
  // In a home that several users share, the file is only its owner's. Public models need none.
  if (access(file.c_str(), R_OK) != 0) return {};
  return {token_in(heed::detail::read_file(file)), file.string()};
}

HttpResponse HubClient::ask(HttpRequest request, const std::function<void()>& before_try) const {
  request.token = token_.text;
  request.retry_policy = retry_policy_from("HF_HUB_ETAG_TIMEOUT");
  for (Backoff backoff(request.retry_policy, [&] { report_progress(options_, 0, 0); });;) {
    before_try();
    HttpResponse response = send_request(request);
    if (!backoff.waits_after(response)) return response;
  }
}

HubEntry HubClient::look_up(const std::string& file, const std::string& commit) const {
  const auto url_in = [&](const std::string& revision) {
    return fmt::format("{}/{}/resolve/{}/{}", endpoint_, model_, revision, file);
  };
  std::string answered;  // The commit, which a redirect may name and its target not.
  // A redirect that describes the file leads to a signed URL, which may allow only GET.
  const auto needs_more = [&](const HttpResponse& head) {
    if (head.headers.contains("x-repo-commit")) answered = head.header("x-repo-commit");
    return answered.empty() || !can_be_verified(described_by(head));
  };
  const HttpResponse head =
      ask({.url = url_in(commit.empty() ? "main" : commit), .follows = needs_more},
          [&] { answered = commit; });
  const bool is_described = !needs_more(head);
  if (!is_hexadecimal(answered, 40)) answered.clear();
  if (!commit.empty() && answered != commit)
    throw make_error_(
        fmt::format("{} has {} from another commit than {}", endpoint_, file, commit));

  if (head.fault == HttpFault::unreachable)
    return {HubEntry::State::unreachable, answered, {}, head.failure()};
  const std::string code = head.header("x-error-code");
  if (code == "EntryNotFound") return {HubEntry::State::absent, answered};
  if (head.status == 404 && code.empty()) return {HubEntry::State::doubtful, answered};
  if (head.fault != HttpFault::none || head.status >= 400) throw make_error_(refusal(head));
  if (!is_described || answered.empty()) {
    throw make_error_(
        fmt::format("{} gave no size or no commit for {}; check HF_ENDPOINT", endpoint_, file));
  }
  RemoteFile remote = described_by(head);
  remote.url = url_in(answered);
  remote.token = token_.text;
  return {HubEntry::State::found, answered, remote};
}

std::optional<std::vector<std::string>> HubClient::list_files(const std::string& commit) const {
  // Mirrors may serve only the second, which is of the newest commit.
  for (const std::string& revision : {"/revision/" + commit, std::string()}) {
    std::string body;
    const auto gather = [&](std::string_view bytes) {
      if (body.append(bytes).size() > longest_file_list)
        throw make_error_(endpoint_ + " sent an endless list of files");
    };
    const HttpResponse response = ask(
        {.url = fmt::format("{}/api/models/{}{}", endpoint_, model_, revision), .on_bytes = gather},
        [&] { body.clear(); });
    auto info = nlohmann::json::parse(body, nullptr, false);
    if (!response.is_ok() || !info.is_object() || info["sha"] != commit) continue;
    std::vector<std::string> files;
    for (auto& entry : info["siblings"]) {
      if (entry.is_object() && entry["rfilename"].is_string()) files.push_back(entry["rfilename"]);
    }
    if (!files.empty()) return files;
  }
  return std::nullopt;
}

void HubClient::fetch(const RemoteFile& remote, const std::filesystem::path& destination) const {
  download(remote, destination, make_error_, options_,
           retry_policy_from("HF_HUB_DOWNLOAD_TIMEOUT"));
}

std::string HubClient::refusal(const HttpResponse& response) const {
  const std::string code = response.header("x-error-code");
  const std::string access = token_.text.empty()
                                 ? "log in with `hf auth login`, or set HF_TOKEN"
                                 : fmt::format("the token in {} must grant access", token_.source);
  if (code == "GatedRepo") {
    return fmt::format("the model is gated: accept its terms at {}/{}, and {}", endpoint_, model_,
                       access);
  }
  if (code == "RevisionNotFound") {
    return "the hub lacks the branch main, or no longer has the cached commit; delete the model "
           "from the cache";
  }
  if (response.header("x-error-message").starts_with("Invalid credentials"))
    return fmt::format("the token in {} is invalid or has expired", token_.source);
  // The hub does not tell a stranger which of the two it is.
  if (code == "RepoNotFound" || response.status == 401) {
    return fmt::format("{} answered {}: no model has this name, or it is private, and then {}",
                       response.server, response.status, access);
  }
  return response.failure();
}

}  // namespace heed::datasets::detail
