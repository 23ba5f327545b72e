// Telling whether a tensor's elements have changed.
#pragma once

#include <optional>

#include "core/internal/tensor_access.h"

namespace heed::detail {

// These hashes catch accidents, not forgeries. Files hold them, so they must never change.
std::uint64_t hash_bytes(const std::byte* bytes, std::size_t count);
// Of the elements in row-major order.
std::uint64_t hash_elements(const Tensor& x);

// The state of a tensor's elements at one time. Where only heed writes, that is their storage's
// version. Where others can, it is a hash too.
class Stamp {
 public:
  Stamp() = default;
  explicit Stamp(const Tensor& x) {
    if (!x.defined()) return;
    Storage& memory = storage(x);
    version_ = memory.version();
    memory.stamped_.store(true, std::memory_order_relaxed);
    if (memory.exposed_) hash_ = hash_elements(x);
  }

  // `x` is the tensor that was stamped.
  bool matches(const Tensor& x) const {
    if (!x.defined()) return true;
    return storage(x).version() == version_ && (!storage(x).exposed_ || has_same_hash(x));
  }

 private:
  bool has_same_hash(const Tensor& x) const;

  std::uint64_t version_ = 0;
  std::optional<std::uint64_t> hash_;
};

}  // namespace heed::detail
