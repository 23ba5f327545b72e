#include "datasets/src/fetch/environment.h"

#include <heed/datasets/locate.h>
#include <pwd.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>

#include "datasets/src/io/strings.h"

namespace heed::datasets::detail {
namespace {

// Of the named user, or else of this process's. Empty if there is no such account.
std::string account_home(const std::string& user) {
  passwd account{};
  passwd* found = nullptr;
  std::array<char, 1 << 14> strings{};
  user.empty() ? getpwuid_r(getuid(), &account, strings.data(), strings.size(), &found)
               : getpwnam_r(user.c_str(), &account, strings.data(), strings.size(), &found);
  return found == nullptr ? "" : account.pw_dir;
}

std::filesystem::path home_folder() {
  std::string home = environment_variable("HOME");
  if (home.empty()) home = account_home("");
  if (home.empty()) throw DataUnavailable("no cache folder: set HOME or XDG_CACHE_HOME");
  return home;
}

std::string with_home(std::string_view path) {
  if (!path.starts_with('~')) return std::string(path);
  const std::string user(path.substr(1, path.find('/') - 1));
  const std::string home = user.empty() ? home_folder().string() : account_home(user);
  return home.empty() ? std::string(path) : home + std::string(path.substr(1 + user.size()));
}

std::string with_variables(std::string text) {
  constexpr const char* name_letters =
      "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_";
  for (std::size_t at = text.find('$'); at != std::string::npos; at = text.find('$', at)) {
    const bool has_braces = text[at + 1] == '{';
    const std::size_t first = at + (has_braces ? 2 : 1);
    const std::size_t end = std::min(text.find_first_not_of(name_letters, first), text.size());
    const char* value = std::getenv(text.substr(first, end - first).c_str());
    if (value == nullptr || (has_braces && text[end] != '}')) {
      ++at;
      continue;
    }
    text.replace(at, end - at + (has_braces ? 1 : 0), value);
    at += std::string_view(value).size();
  }
  return text;
}

}  // namespace

std::string environment_variable(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

bool is_switched_on(const char* name) {
  const std::string value = environment_variable(name);
  return !value.empty() && !is_one_of(name_key(value), "0 false no off");
}

std::filesystem::path expanded_path(std::string_view path) {
  return with_variables(with_home(path));
}

std::filesystem::path data_folder() { return environment_variable("HEED_DATA"); }

std::filesystem::path all_caches() {
  // The XDG specification says to ignore a relative path.
  const std::filesystem::path caches = environment_variable("XDG_CACHE_HOME");
  return caches.is_absolute() ? caches : home_folder() / ".cache";
}

}  // namespace heed::datasets::detail
