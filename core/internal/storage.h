#pragma once

#include <array>
#include <atomic>
#include <memory>
#include <vector>

#include "core/kernels/function_ref.h"
#include "core/kernels/memory.h"

namespace heed::detail {

// The elements that tensors share, and whatever was derived from their current version.
class Storage {
 public:
  explicit Storage(std::size_t bytes) : bytes_(bytes) {
    if (bytes > sizeof small_) large_ = kernels::Buffer(bytes);
    data_ = bytes > sizeof small_ ? large_.data() : small_.data();
  }
  // Another's memory, which `owner` keeps alive.
  Storage(std::byte* data, std::size_t bytes, std::shared_ptr<const void> owner, bool read_only)
      : data_(data),
        bytes_(bytes),
        owner_(std::move(owner)),
        borrowed_(true),
        read_only_(read_only) {}

  std::byte* data() { return data_; }
  bool is_borrowed() const { return borrowed_; }
  bool is_read_only() const { return read_only_; }

  // Counts heed's own writes. A Stamp sees other people's too.
  std::uint64_t version() const { return version_; }
  void raise_version() {
    ++version_;
    derived_.reset();
    exposed_.store(has_outside_writer(), std::memory_order_relaxed);
    stamped_.store(false, std::memory_order_relaxed);
  }

  // Between these two, code outside heed may write at any time, so nothing derived is kept.
  void add_outside_writer();
  void remove_outside_writer() { --outside_writers_; }
  bool has_outside_writer() const { return outside_writers_ > 0; }

  // One of these kinds, then whatever tells views of the elements apart.
  static constexpr Index packed_matrix = 1, repeated_rows = 2, arranged_filters = 3;
  using Key = std::array<Index, 6>;
  using Derived = std::shared_ptr<const void>;

  // What is kept under `key`, or null. These two are safe from any number of threads.
  Derived find(const Key& key);
  Derived find_or_make(const Key& key, kernels::FunctionRef<Derived()> make);

 private:
  friend class Stamp;

  alignas(16) std::array<std::byte, 64> small_;  // Saves tiny tensors a second allocation.
  kernels::Buffer large_;
  std::byte* data_;
  std::size_t bytes_;
  std::shared_ptr<const void> owner_;
  std::uint64_t version_ = 0;
  std::unique_ptr<std::vector<std::pair<Key, Derived>>> derived_;

  std::uint64_t hash_before_exposure_ = 0;  // If it was stamped by then.
  std::atomic<int> outside_writers_ = 0;
  // Whether this version has had an outside writer, and whether it has a Stamp.
  std::atomic<bool> exposed_ = false, stamped_ = false;
  const bool borrowed_ = false, read_only_ = false;
};

}  // namespace heed::detail
