#include "core/internal/storage.h"

#include "core/internal/stamp.h"
#include "core/kernels/locks.h"

namespace heed::detail {
namespace {

constexpr std::size_t most_derived = 16;

}  // namespace

void Storage::add_outside_writer() {
  const std::uint64_t hash = stamped_ && !exposed_ ? hash_bytes(data_, bytes_) : 0;
  decltype(derived_) stale;  // Freed after the lock.
  const std::lock_guard lock(kernels::derived_lock());
  if (!exposed_) hash_before_exposure_ = hash;
  exposed_ = true;
  ++outside_writers_;
  stale.swap(derived_);
}

// The lock is held only to look up or publish, never while making, so one serves every storage.
Storage::Derived Storage::find(const Key& key) {
  const std::lock_guard lock(kernels::derived_lock());
  if (!derived_) return nullptr;
  for (const auto& [its_key, derived] : *derived_) {
    if (its_key == key) return derived;
  }
  return nullptr;
}

Storage::Derived Storage::find_or_make(const Key& key, kernels::FunctionRef<Derived()> make) {
  if (Derived known = find(key)) return known;
  Derived made = make();
  const std::lock_guard lock(kernels::derived_lock());
  if (has_outside_writer()) return made;
  if (!derived_) derived_ = std::make_unique<std::vector<std::pair<Key, Derived>>>();
  for (const auto& [its_key, derived] : *derived_) {
    if (its_key == key) return derived;  // Another thread was quicker.
  }
  if (derived_->size() == most_derived) derived_->erase(derived_->begin());
  derived_->emplace_back(key, made);
  return made;
}

}  // namespace heed::detail
