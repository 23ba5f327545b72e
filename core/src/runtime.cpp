#include <heed/core/runtime.h>

#include "core/kernels/gemm/gemm.h"
#include "core/kernels/instruction_set.h"

namespace heed {

RuntimeInfo runtime_info() {
  const kernels::EngineChoice& choice = kernels::large_f32_engine();
  return {.version = HEED_VERSION,
          .instruction_set = to_string(kernels::instruction_set()),
          .gemm_engine = choice.engine == kernels::Engine::packed ? "packed" : "openblas",
          .gemm_reason = choice.reason,
          .openblas = kernels::openblas_version(),
          .int8_dot = kernels::has_int8_dot()};
}

}  // namespace heed
