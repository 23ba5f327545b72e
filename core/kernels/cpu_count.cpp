#include "core/kernels/cpu_count.h"

#include <sched.h>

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

}  // namespace

std::optional<int> cgroup_cpu_limit(const std::filesystem::path& filesystem_root) {
  std::optional<int> limit;
  const auto consider = [&](const std::filesystem::path& group) {
    if (const auto quota = quota_of(group)) limit = std::min(*quota, limit.value_or(*quota));
  };
  std::ifstream memberships(filesystem_root / "proc/self/cgroup");
  for (std::string id, controllers, name; std::getline(memberships, id, ':') &&
                                          std::getline(memberships, controllers, ':') &&
                                          std::getline(memberships, name);) {
    // A quota on any ancestor binds too.
    std::filesystem::path group = filesystem_root / "sys/fs/cgroup" / controllers;
    consider(group);
    for (const auto& part : std::filesystem::path(name).relative_path()) consider(group /= part);
  }
  return limit;
}

int available_cpus() {
  cpu_set_t allowed;
  const int cpus = sched_getaffinity(0, sizeof allowed, &allowed) == 0
                       ? CPU_COUNT(&allowed)
                       : static_cast<int>(std::thread::hardware_concurrency());
  return std::max(1, std::min(cpus, cgroup_cpu_limit("/").value_or(cpus)));
}

}  // namespace heed::kernels
