// Copies of a storage's elements in one layout that a kernel wants, such as packed weights.
#pragma once

#include <heed/core/dtype.h>

#include <array>
#include <atomic>
#include <memory>
#include <mutex>
#include <thread>
#include <vector>

namespace heed::detail {

// Whatever tells apart the views of one storage: an offset, sizes and strides.
using ViewKey = std::array<Index, 5>;

template <class Value>
class CacheSlot {
 public:
  // What is kept for `view` from this `generation` of the elements, or else `make()`. It is safe
  // from any number of threads, and holds the lock only to look up or publish.
  template <class Make>
  std::shared_ptr<const Value> find_or_make(const ViewKey& view, Index generation,
                                            const Make& make) {
    if (auto known = find_or_keep({view, generation, nullptr})) return known;
    return find_or_keep({view, generation, std::make_shared<const Value>(make())});
  }
  // Only for a writer, which has the storage to itself.
  void clear() { entries_.clear(); }

 private:
  static constexpr std::size_t most_entries = 16;

  struct Entry {
    ViewKey view;
    Index generation;
    std::shared_ptr<const Value> value;
  };

  // It gives up, which costs only a copy: in a child of `fork`, the holder may no longer exist.
  struct Lock : std::atomic_flag {
    bool try_lock() {
      for (int tries = 0; tries < 100; ++tries, std::this_thread::yield()) {
        if (!test_and_set(std::memory_order_acquire)) return true;
      }
      return false;
    }
    void unlock() { clear(std::memory_order_release); }
  };

  std::shared_ptr<const Value> find_or_keep(const Entry& offered) {
    const std::unique_lock held(lock_, std::try_to_lock);
    if (!held) return offered.value;
    std::erase_if(entries_, [&](const Entry& old) { return old.generation != offered.generation; });
    for (const Entry& entry : entries_) {
      if (entry.view == offered.view) return entry.value;
    }
    if (offered.value) entries_.push_back(offered);
    if (entries_.size() > most_entries) entries_.erase(entries_.begin());
    return offered.value;
  }

  Lock lock_;
  std::vector<Entry> entries_;
};

}  // namespace heed::detail
