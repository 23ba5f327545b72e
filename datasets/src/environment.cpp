#include "datasets/src/environment.h"

#include <heed/datasets/locate.h>
#include <pwd.h>
#include <unistd.h>

#include <array>
#include <cstdlib>

#include "datasets/src/spelling.h"

namespace heed::datasets::detail {
namespace {

std::filesystem::path home_folder() {
  if (const std::string home = environment_variable("HOME"); !home.empty()) return home;
  passwd account{};
  passwd* found = nullptr;
  std::array<char, 1 << 14> strings{};
  getpwuid_r(getuid(), &account, strings.data(), strings.size(), &found);
  if (found == nullptr) throw DataUnavailable("no cache folder: set HOME or XDG_CACHE_HOME");
  return account.pw_dir;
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

std::filesystem::path data_folder() { return environment_variable("HEED_DATA"); }

std::filesystem::path all_caches() {
  // The XDG specification says to ignore a relative path.
  const std::filesystem::path caches = environment_variable("XDG_CACHE_HOME");
  return caches.is_absolute() ? caches : home_folder() / ".cache";
}

}  // namespace heed::datasets::detail
