#include "core/kernels/instruction_set.h"

#include <heed/core/error.h>
#include <hwy/detect_targets.h>
#include <sys/auxv.h>

#include <cstdlib>

namespace heed::kernels {
namespace {

// The compiler knows this as well as Highway's library does, which takes 4 ms to load.
bool cpu_has(InstructionSet set) {
#if defined(__x86_64__)
  __builtin_cpu_init();
  const bool avx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
                    __builtin_cpu_supports("bmi2");
  const bool avx512 = avx2 && __builtin_cpu_supports("avx512vl") &&
                      __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512bw");
  return set == InstructionSet::avx512 ? avx512 : set == InstructionSet::avx2 && avx2;
#else
  return set == InstructionSet::neon;
#endif
}

InstructionSet choose_instruction_set() {
  const char* variable = std::getenv("HEED_ISA");
  const std::string limit = variable != nullptr && *variable != '\0' ? variable : "avx512";

  bool allowed = false;
  for (const auto& [set, target] : {std::pair{InstructionSet::avx512, HWY_AVX3},
                                    {InstructionSet::avx2, HWY_AVX2},
                                    {InstructionSet::neon, HWY_NEON}}) {
    allowed = allowed || limit == to_string(set);
    if (allowed && (HWY_TARGETS & target) != 0 && cpu_has(set)) return set;
  }
  if (!allowed && limit != "portable") {
    throw Error("HEED_ISA is '{}', not avx512, avx2, neon or portable", limit);
  }
  return InstructionSet::portable;
}

}  // namespace

InstructionSet instruction_set() {
  static const InstructionSet chosen = choose_instruction_set();
  return chosen;
}

bool has_int8_dot() {
#if defined(__x86_64__)
  return instruction_set() == InstructionSet::avx512 && __builtin_cpu_supports("avx512vnni");
#elif defined(__aarch64__)
  return instruction_set() == InstructionSet::neon && (getauxval(AT_HWCAP) & HWCAP_ASIMDDP) != 0;
#else
  return false;
#endif
}

std::string to_string(InstructionSet set) {
  switch (set) {
    case InstructionSet::avx512: return "avx512";
    case InstructionSet::avx2: return "avx2";
    case InstructionSet::neon: return "neon";
    case InstructionSet::portable: break;
  }
  return "portable";
}

}  // namespace heed::kernels
