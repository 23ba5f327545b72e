#include "core/kernels/locks.h"

#include <pthread.h>

#include <array>
#include <atomic>
#include <cstdint>

namespace heed::kernels {
namespace {

// A cache line each, so that threads with different locks do not slow each other.
struct alignas(64) SpacedMutex : std::mutex {};

constexpr std::size_t stripes = 13, blas_turns = 32;
constexpr std::size_t memory_place = 2 * stripes, first_blas_turn = memory_place + 1,
                      blas_threads_place = first_blas_turn + blas_turns;

constinit std::array<SpacedMutex, blas_threads_place + 1> all_locks;

void lock_all() {
  for (std::mutex& mutex : all_locks) mutex.lock();
}

void unlock_all() {
  for (std::mutex& mutex : all_locks) mutex.unlock();
}

[[maybe_unused]] const int locks_follow_fork = pthread_atfork(lock_all, unlock_all, unlock_all);

}  // namespace

std::mutex& gradient_lock(const void* leaf) {
  return all_locks[reinterpret_cast<std::uintptr_t>(leaf) % stripes];
}

std::mutex& source_lock(const void* owner) {
  return all_locks[stripes + reinterpret_cast<std::uintptr_t>(owner) % stripes];
}

std::mutex& memory_lock() { return all_locks[memory_place]; }
std::mutex& blas_threads_lock() { return all_locks[blas_threads_place]; }

// Any free turn, or else the thread's own when that comes free.
std::unique_lock<std::mutex> take_blas_turn() {
  static std::atomic<std::size_t> callers = 0;
  thread_local const std::size_t own = callers++ % blas_turns;
  for (std::size_t i = 0; i < blas_turns; ++i) {
    std::mutex& turn = all_locks[first_blas_turn + (own + i) % blas_turns];
    if (turn.try_lock()) return {turn, std::adopt_lock};
  }
  return std::unique_lock<std::mutex>(all_locks[first_blas_turn + own]);
}

}  // namespace heed::kernels
