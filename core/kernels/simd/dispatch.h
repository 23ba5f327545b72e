// Picks among the copies of a kernel that Highway compiled, one per instruction set.
#pragma once

#include <hwy/highway.h>

#include <type_traits>

#include "core/kernels/instantiate.h"
#include "core/kernels/instruction_set.h"

namespace heed::kernels {

template <class Function>
Function choose_kernel(std::type_identity_t<Function> avx512, std::type_identity_t<Function> avx2,
                       std::type_identity_t<Function> neon, Function portable) {
  switch (instruction_set()) {
    case InstructionSet::avx512: return avx512;
    case InstructionSet::avx2: return avx2;
    case InstructionSet::neon: return neon;
    case InstructionSet::portable: break;
  }
  return portable;
}

}  // namespace heed::kernels

// The function `name` for this CPU.
#define HEED_F32_KERNEL(name)                                                        \
  choose_kernel(HWY_CHOOSE_AVX3(name), HWY_CHOOSE_AVX2(name), HWY_CHOOSE_NEON(name), \
                &HWY_STATIC_DISPATCH(name))

// Likewise `name<T>`. f64 is for checking, and has only the fallback.
#define HEED_KERNEL(name, T)                  \
  [] {                                        \
    if constexpr (std::is_same_v<T, float>) { \
      return HEED_F32_KERNEL(name<T>);        \
    } else {                                  \
      return &HWY_STATIC_DISPATCH(name<T>);   \
    }                                         \
  }()
