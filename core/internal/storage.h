#pragma once

#include <span>
#include <tuple>

#include "core/internal/cache_slot.h"
#include "core/kernels/memory.h"

namespace heed::kernels {
template <class T>
class Packed;
}

namespace heed::detail {

struct ArrangedFilters;
class ElementSource;
struct RepeatedRows;

// An optimiser's writes to a table, which wait until their rows are read.
class PostponedWrites {
 public:
  virtual ~PostponedWrites() = default;
  virtual void finish_rows(std::span<const Index> rows) = 0;  // Which are distinct.
  virtual void finish() = 0;
  Index row_width = 0;
};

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
  std::size_t size() const { return bytes_; }
  bool is_borrowed() const { return borrowed_; }
  bool is_read_only() const { return read_only_; }

  // From now until the next write, the elements are those of `source`. See element_source.h.
  void defer(std::shared_ptr<const ElementSource> source);
  const std::shared_ptr<const ElementSource>& source() const { return source_; }
  bool is_exposed() const { return exposed_; }  // If so, the elements may have left their source.
  bool is_deferred() const { return is_incomplete_.load(std::memory_order_acquire) && source_; }
  void materialize() {
    if (is_incomplete_.load(std::memory_order_acquire)) [[unlikely]]
      complete();
  }

  // A write, of which `writes` has the rest. Not where a pointer to the elements may be held.
  void postpone(std::shared_ptr<PostponedWrites> writes);
  bool may_postpone() const { return !borrowed_ && !has_outside_writer() && !has_outside_reader_; }
  void note_outside_reader() { has_outside_reader_.store(true, std::memory_order_relaxed); }
  // Those since the last other write, finished or not.
  const std::shared_ptr<PostponedWrites>& postponed() const { return postponed_; }
  // Brings only these rows up to date, unless the postponed ones have another width.
  void materialize_rows(std::span<const Index> rows, Index width);

  // Counts heed's own writes. A Stamp sees other people's too.
  std::uint64_t version() const { return version_; }
  void raise_version() {
    materialize();
    source_.reset();
    postponed_.reset();
    ++version_;
    was_rebound.store(false, std::memory_order_relaxed);
    repeated_rows_.reset();
    std::apply([](auto&... slots) { (slots.clear(), ...); }, caches_);
    exposed_.store(has_outside_writer(), std::memory_order_relaxed);
    stamped_.store(false, std::memory_order_relaxed);
  }

  // Between these two, code outside heed may write at any time, so nothing derived is used.
  void add_outside_writer();
  void remove_outside_writer() { --outside_writers_; }
  bool has_outside_writer() const { return outside_writers_ > 0; }

  // `make()`, kept until the elements change. Each type of Value has its slot in `caches_`.
  template <class Value, class Make>
  std::shared_ptr<const Value> cached(const ViewKey& view, const Make& make) {
    const Index generation = loans_;  // Read first, so that a loan that starts now outdates it.
    if (has_outside_writer()) return std::make_shared<const Value>(make());
    return std::get<CacheSlot<Value>>(caches_).find_or_make(view, generation, make);
  }

  // Set by the op that makes the elements, before any other thread can see them.
  void set_repeated_rows(std::shared_ptr<const RepeatedRows> rows) {
    repeated_rows_ = std::move(rows);
  }
  std::shared_ptr<const RepeatedRows> repeated_rows() const {
    return exposed_ ? nullptr : repeated_rows_;
  }

  bool is_buffer = false;                 // Of a model, which saves these very elements.
  std::atomic<bool> was_rebound = false;  // Whether `+=` or the like has left this version behind.

 private:
  friend class Stamp;
  void complete();

  alignas(16) std::array<std::byte, 64> small_;  // Saves tiny tensors a second allocation.
  kernels::Buffer large_;
  std::byte* data_;
  std::size_t bytes_;
  std::shared_ptr<const void> owner_;
  std::shared_ptr<const ElementSource> source_;
  std::shared_ptr<PostponedWrites> postponed_;
  std::uint64_t version_ = 0;
  std::shared_ptr<const RepeatedRows> repeated_rows_;
  std::tuple<CacheSlot<kernels::Packed<float>>, CacheSlot<kernels::Packed<double>>,
             CacheSlot<ArrangedFilters>>
      caches_;

  std::atomic<std::uint64_t> hash_before_exposure_ = 0;  // If it was stamped by then.
  std::atomic<Index> outside_writers_ = 0, loans_ = 0;   // Now, and ever.
  // Whether this version has had an outside writer, and whether it has a Stamp.
  std::atomic<bool> exposed_ = false, stamped_ = false;
  std::atomic<bool> is_incomplete_ = false, has_outside_reader_ = false;
  const bool borrowed_ = false, read_only_ = false;
};

}  // namespace heed::detail
