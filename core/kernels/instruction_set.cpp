#include "core/kernels/instruction_set.h"

#include <heed/core/error.h>
#include <hwy/targets.h>

#include <cstdlib>

namespace heed::kernels {
namespace {

InstructionSet choose_instruction_set() {
  const char* variable = std::getenv("HEED_ISA");
  const std::string limit = variable != nullptr && *variable != '\0' ? variable : "avx512";
  const auto usable = hwy::SupportedTargets() & HWY_TARGETS;
  bool allowed = false;
  for (const auto& [set, target] : {std::pair{InstructionSet::avx512, HWY_AVX3},
                                    {InstructionSet::avx2, HWY_AVX2},
                                    {InstructionSet::neon, HWY_NEON}}) {
    allowed = allowed || limit == to_string(set);
    if (allowed && (usable & target) != 0) return set;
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
