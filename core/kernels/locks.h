// Every lock that threads wait for, in one place so that `fork` can take them all. A child has
// only the thread that forked, and would wait for ever for a lock that another had held.
#pragma once

#include <mutex>

namespace heed::kernels {

// In the order in which they may nest.

// For the gradient of the leaf at this address.
std::mutex& gradient_lock(const void* leaf);
// For making what the deferred elements at this address stand for.
std::mutex& source_lock(const void* owner);
std::mutex& memory_lock();
// One of 32 turns: OpenBLAS keeps buffers for as many callers as it was built for (64 in Debian).
std::unique_lock<std::mutex> take_blas_turn();
std::mutex& blas_threads_lock();

}  // namespace heed::kernels
