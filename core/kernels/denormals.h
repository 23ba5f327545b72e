#pragma once

#include <cstdint>

#if defined(__x86_64__)
#include <xmmintrin.h>
#endif

namespace heed::kernels {

// Flushes denormals to zero for a scope, then restores the caller's mode. An operation on a
// denormal can cost a hundred cycles, and decaying gradients and moments are full of them.
class FlushDenormals {
 public:
  FlushDenormals() {
    if (changed()) set_mode(saved_ | flush_bits);
  }
  FlushDenormals(const FlushDenormals&) = delete;
  FlushDenormals& operator=(const FlushDenormals&) = delete;
  ~FlushDenormals() {
    if (changed()) set_mode(saved_);
  }

 private:
#if defined(__x86_64__)
  static constexpr std::uint64_t flush_bits = 0x8040;  // MXCSR: flush-to-zero, denormals-are-zero.
  static std::uint64_t mode() { return _mm_getcsr(); }
  static void set_mode(std::uint64_t bits) { _mm_setcsr(static_cast<unsigned>(bits)); }
#elif defined(__aarch64__)
  static constexpr std::uint64_t flush_bits = 1 << 24;  // FPCR.FZ
  static std::uint64_t mode() {
    std::uint64_t bits = 0;
    asm volatile("mrs %0, fpcr" : "=r"(bits));
    return bits;
  }
  static void set_mode(std::uint64_t bits) { asm volatile("msr fpcr, %0" : : "r"(bits)); }
#else
  static constexpr std::uint64_t flush_bits = 0;
  static std::uint64_t mode() { return 0; }
  static void set_mode(std::uint64_t) {}
#endif

  bool changed() const { return (saved_ & flush_bits) != flush_bits; }

  std::uint64_t saved_ = mode();
};

}  // namespace heed::kernels
