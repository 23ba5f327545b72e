#include "core/kernels/memory.h"

#include <sys/mman.h>

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <map>
#include <vector>

#include "core/kernels/locks.h"

#if defined(__SANITIZE_ADDRESS__)
#include <sanitizer/asan_interface.h>
#else
#define ASAN_POISON_MEMORY_REGION(address, size) ((void)(address), (void)(size))
#define ASAN_UNPOISON_MEMORY_REGION(address, size) ((void)(address), (void)(size))
#endif

namespace heed::kernels {
namespace {

constexpr std::size_t cache_line = 64;
constexpr std::size_t smallest_cached = 16 << 10;  // Below this, malloc reuses memory well.
constexpr std::size_t huge_page = 2 << 20;
constexpr std::size_t always_allowed = 64 << 20;
constexpr std::size_t most_cached = std::size_t{2} << 30;

// Four sizes to each doubling, so that batches of nearly the same size share buffers.
std::size_t size_class(std::size_t bytes) {
  const std::size_t step = std::bit_floor(bytes) / 4;
  return (bytes + step - 1) / step * step;
}

[[noreturn]] void throw_out_of_memory(std::size_t bytes) {
  throw Error("out of memory: cannot allocate {:.1f} MB", static_cast<double>(bytes) / 1e6);
}

// Straight from the kernel: unlike malloc's heap, an evicted block really goes back.
std::byte* map_pages(std::size_t bytes) {
  const std::size_t slack = bytes >= huge_page ? huge_page : 0;
  void* mapped =
      mmap(nullptr, bytes + slack, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapped == MAP_FAILED) throw_out_of_memory(bytes);
  auto* first = static_cast<std::byte*>(mapped);
  if (slack == 0) return first;

  // Huge pages spare the TLB, but only an aligned block gets them.
  const std::size_t lead = -reinterpret_cast<std::uintptr_t>(first) % huge_page;
  if (lead > 0) munmap(first, lead);
  munmap(first + lead + bytes, slack - lead);
  madvise(first + lead, bytes, MADV_HUGEPAGE);
  return first + lead;
}

class BlockCache {
 public:
  // Never destroyed: static tensors may outlive any other object.
  static BlockCache& instance() {
    static BlockCache& cache = *new BlockCache;
    return cache;
  }

  // Returns a block of at least `capacity` bytes, and sets `capacity` to its size.
  std::byte* take(std::size_t& capacity) {
    const std::lock_guard lock(memory_lock());
    std::byte* block = nullptr;
    if (const auto fit = free_.lower_bound(capacity);
        fit != free_.end() && fit->first <= 2 * capacity) {
      capacity = fit->first;
      block = fit->second.back().data;
      remove(fit, fit->second.end() - 1);
    } else {
      // Live and cached bytes together stay within a quarter above the most ever live.
      const std::size_t live = use_.live_bytes + capacity;
      shrink_to(std::max(always_allowed, std::max(most_live_, live) / 4 * 5) - live);
      block = map_pages(capacity);
      ++use_.system_allocations;
    }
    use_.live_bytes += capacity;
    most_live_ = std::max(most_live_, use_.live_bytes);
    return block;
  }

  void give(std::byte* block, std::size_t capacity) {
    const std::lock_guard lock(memory_lock());
    free_[capacity].push_back({block, ++clock_});
    use_.live_bytes -= capacity;
    use_.cached_bytes += capacity;
    shrink_to(most_cached);
  }

  MemoryUse use() {
    const std::lock_guard lock(memory_lock());
    return use_;
  }

 private:
  struct Block {
    std::byte* data;
    std::uint64_t freed_at;
  };
  using FreeLists = std::map<std::size_t, std::vector<Block>>;  // By size; each oldest first.

  void remove(FreeLists::iterator list, std::vector<Block>::iterator block) {
    use_.cached_bytes -= list->first;
    list->second.erase(block);
    if (list->second.empty()) free_.erase(list);
  }

  void shrink_to(std::size_t bytes) {
    while (use_.cached_bytes > bytes) {
      const auto oldest = std::min_element(free_.begin(), free_.end(), [](auto& a, auto& b) {
        return a.second.front().freed_at < b.second.front().freed_at;
      });
      ASAN_UNPOISON_MEMORY_REGION(oldest->second.front().data, oldest->first);
      munmap(oldest->second.front().data, oldest->first);
      remove(oldest, oldest->second.begin());
    }
  }

  FreeLists free_;
  MemoryUse use_;
  std::size_t most_live_ = 0;
  std::uint64_t clock_ = 0;
};

}  // namespace

Buffer::Buffer(std::size_t bytes) : capacity_(bytes) {
  if (bytes == 0) return;
  if (bytes < smallest_cached) {
    data_ = static_cast<std::byte*>(::operator new (bytes, std::align_val_t{cache_line}));
    return;
  }
  capacity_ = size_class(bytes);
  data_ = BlockCache::instance().take(capacity_);
  ASAN_POISON_MEMORY_REGION(data_, capacity_);
  ASAN_UNPOISON_MEMORY_REGION(data_, bytes);
}

void Buffer::release() {
  if (capacity_ < smallest_cached) return ::operator delete (data_, std::align_val_t{cache_line});
  ASAN_POISON_MEMORY_REGION(data_, capacity_);
  BlockCache::instance().give(data_, capacity_);
}

void Buffer::discard_contents() {
  if (capacity_ >= smallest_cached) madvise(data_, capacity_, MADV_DONTNEED);
}

MemoryUse memory_use() { return BlockCache::instance().use(); }

}  // namespace heed::kernels
