#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>

namespace heed::kernels {

// As many of `cpus` as the tightest cgroup quota on this process pays for in whole, but at least 1.
int cpus_within_quota(int cpus, const std::filesystem::path& filesystem_root);

// The CPUs that the affinity mask and the cgroup quota leave to this process.
int available_cpus();

// One core's L2 cache, in bytes, up to the 1 MB beyond which larger blocks are untried. It may
// decide how work is divided, but never the order of a sum.
std::int64_t level2_cache_bytes();

// The tightest cgroup limit on this process, in bytes, if there is one.
std::optional<std::int64_t> cgroup_memory_limit(const std::filesystem::path& filesystem_root);

// The machine's memory, or less where a cgroup or `ulimit -v` says so.
std::int64_t available_memory();

}  // namespace heed::kernels
