#include "core/kernels/machine_limits.h"

#include <sched.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <cstdint>
#include <fstream>
#include <string>
#include <thread>

namespace heed::kernels {
namespace {

// The quota set on one cgroup folder, in version 2's file or version 1's two.
std::optional<int> quota_of(const std::filesystem::path& group) {
  std::int64_t quota = 0;
  std::int64_t period = 0;
  if (!(std::ifstream(group / "cpu.max") >> quota >> period)) {
    std::ifstream(group / "cpu.cfs_quota_us") >> quota;
    std::ifstream(group / "cpu.cfs_period_us") >> period;
  }
  if (quota <= 0 || period <= 0) return std::nullopt;
  return static_cast<int>(std::clamp<std::int64_t>(quota / period, 1, 1 << 20));
}

std::optional<std::int64_t> memory_limit_of(const std::filesystem::path& group) {
  for (const char* name : {"memory.max", "memory.limit_in_bytes"}) {
    if (std::int64_t bytes = 0; std::ifstream(group / name) >> bytes) return bytes;
  }
  return std::nullopt;
}

// The least that `limit_of` gives for any of this process's cgroups.
template <class T>
std::optional<T> tightest_limit(const std::filesystem::path& filesystem_root,
                                std::optional<T> (*limit_of)(const std::filesystem::path&)) {
  std::optional<T> limit;
  const auto consider = [&](const std::filesystem::path& group) {
    if (const auto own = limit_of(group)) limit = std::min(*own, limit.value_or(*own));
  };
  std::ifstream memberships(filesystem_root / "proc/self/cgroup");
  for (std::string id, controllers, name; std::getline(memberships, id, ':') &&
                                          std::getline(memberships, controllers, ':') &&
                                          std::getline(memberships, name);) {
    // A limit on any ancestor binds too.
    std::filesystem::path group = filesystem_root / "sys/fs/cgroup" / controllers;
    consider(group);
    for (const auto& part : std::filesystem::path(name).relative_path()) consider(group /= part);
  }
  return limit;
}

}  // namespace

int cpus_within_quota(int cpus, const std::filesystem::path& filesystem_root) {
  return std::max(1, std::min(cpus, tightest_limit(filesystem_root, quota_of).value_or(cpus)));
}

std::optional<std::int64_t> cgroup_memory_limit(const std::filesystem::path& filesystem_root) {
  return tightest_limit(filesystem_root, memory_limit_of);
}

std::int64_t level2_cache_bytes() {
  static const std::int64_t reported = sysconf(_SC_LEVEL2_CACHE_SIZE);  // Arm reports 0.
  return reported > 0 ? std::clamp<std::int64_t>(reported, 256 << 10, 1 << 20) : 1 << 20;
}

std::int64_t available_memory() {
  std::int64_t bytes = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGE_SIZE);
  if (rlimit space{}; getrlimit(RLIMIT_AS, &space) == 0) {
    bytes = static_cast<std::int64_t>(std::min<rlim_t>(bytes, space.rlim_cur));
  }
  return std::min(bytes, cgroup_memory_limit("/").value_or(bytes));
}

int available_cpus() {
  cpu_set_t allowed;
  const int cpus = sched_getaffinity(0, sizeof allowed, &allowed) == 0
                       ? CPU_COUNT(&allowed)
                       : static_cast<int>(std::thread::hardware_concurrency());
  return cpus_within_quota(cpus, "/");
}

}  // namespace heed::kernels
