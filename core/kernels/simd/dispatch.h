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

// The function `name<T>` for this CPU. f64 is for checking, and has only the fallback.
#define HEED_KERNEL(name, T)                                                         \
  [] {                                                                               \
    if constexpr (std::is_same_v<T, float>) {                                        \
      return choose_kernel(HWY_CHOOSE_AVX3(name<T>), HWY_CHOOSE_AVX2(name<T>),       \
                           HWY_CHOOSE_NEON(name<T>), &HWY_STATIC_DISPATCH(name<T>)); \
    } else {                                                                         \
      return &HWY_STATIC_DISPATCH(name<T>);                                          \
    }                                                                                \
  }()
