// The thread pool, and the kernels in use. Kernels flush denormal numbers to zero.
#pragma once

#include <string>

namespace heed {

/// Sizes the thread pool, from 1 to 1024. Results do not depend on it. A child of `fork` starts a
/// pool of its own.
void set_threads(int count);
/// By default, the CPUs that the affinity mask and the cgroup quota allow.
int threads();

struct RuntimeInfo {
  std::string version;
  std::string instruction_set;  ///< "avx512", "avx2", "neon" or "portable".
  std::string gemm_engine;      ///< For large f32 products: "openblas" or "packed".
  std::string gemm_reason;
  std::string openblas;   ///< Its version and build, in its own words.
  bool int8_dot = false;  ///< Whether int8 products use AVX-512 VNNI, or Arm's dot product.
};

RuntimeInfo runtime_info();

}  // namespace heed
