#pragma once

#include <filesystem>
#include <optional>

namespace heed::kernels {

// The whole CPUs, at least 1, in the tightest cgroup quota on this process, if there is one.
std::optional<int> cgroup_cpu_limit(const std::filesystem::path& filesystem_root);

// The CPUs that the affinity mask and the cgroup quota leave to this process.
int available_cpus();

}  // namespace heed::kernels
