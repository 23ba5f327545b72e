// Large buffers come from a bounded cache, so that a steady training step takes no page faults.
#pragma once

#include <heed/core/dtype.h>

#include <cstddef>
#include <utility>

namespace heed::kernels {

// Uninitialised bytes, aligned to a cache line.
class Buffer {
 public:
  Buffer() = default;
  explicit Buffer(std::size_t bytes);
  Buffer(Buffer&& other) noexcept { *this = std::move(other); }
  Buffer& operator=(Buffer&& other) noexcept {
    std::swap(data_, other.data_);
    std::swap(capacity_, other.capacity_);
    return *this;
  }
  ~Buffer() {
    if (data_ != nullptr) release();
  }

  std::byte* data() const { return data_; }
  // A large buffer then takes no memory until it is written again.
  void discard_contents();

 private:
  void release();

  std::byte* data_ = nullptr;
  std::size_t capacity_ = 0;
};

// Uninitialised working space for `count` numbers.
template <class T>
class Scratch {
 public:
  explicit Scratch(Index count = 0) : buffer_(count * sizeof(T)) {}
  T* data() const { return reinterpret_cast<T*>(buffer_.data()); }

 private:
  Buffer buffer_;
};

struct MemoryUse {
  std::size_t live_bytes = 0;
  std::size_t cached_bytes = 0;
  std::size_t system_allocations = 0;
};

// Counts only the buffers that are large enough to be cached.
MemoryUse memory_use();

}  // namespace heed::kernels
