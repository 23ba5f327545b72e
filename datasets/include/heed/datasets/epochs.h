// What all loaders share: which examples make each batch, and the iterator that walks them.
#pragma once

#include <heed/core/dtype.h>

#include <cstddef>
#include <cstdint>
#include <iterator>
#include <memory>
#include <optional>
#include <span>
#include <utility>
#include <vector>

namespace heed::datasets::detail {

/// One of several disjoint parts of every batch.
struct Shard {
  Index rank = 0;
  Index count = 1;
  /// The work in each example, which the parts divide evenly. Null if all are alike.
  std::shared_ptr<const std::vector<Index>> costs = {};
};

/// One pass over the examples.
struct Epoch {
  Index number = 0;
  Index batch_size = 1;
  std::vector<Index> order;
  Index first_batch = 0;
  Shard shard = {};

  /// The examples of one batch: fewer in the last, and none past it.
  std::span<const Index> batch(Index position) const;
  /// Those of them that are this shard's.
  std::vector<Index> share(Index position) const;
};

[[noreturn]] void refuse_empty_share();

/// Walks one epoch, calling `loader.collate(examples, epoch_number)` for each batch.
template <class Loader, class Batch>
class BatchIterator {
 public:
  using iterator_concept = std::input_iterator_tag;
  using value_type = Batch;
  using difference_type = std::ptrdiff_t;

  BatchIterator(const Loader& loader, Epoch epoch)
      : loader_(&loader),
        epoch_(std::move(epoch)),
        position_(epoch_.first_batch),
        examples_(epoch_.share(position_)) {
    load();
  }

  const Batch& operator*() const {
    if (!batch_) refuse_empty_share();
    return *batch_;
  }
  const Batch* operator->() const { return &**this; }
  /// The examples in this batch, by which `optim::fit` weights it. Only a shard's can be 0.
  Index batch_size() const { return std::ssize(examples_); }
  BatchIterator& operator++() {
    examples_ = epoch_.share(++position_);
    load();
    return *this;
  }
  void operator++(int) { ++*this; }
  bool operator==(std::default_sentinel_t) const { return epoch_.batch(position_).empty(); }

 private:
  void load() {
    batch_.reset();
    if (!examples_.empty()) batch_.emplace(loader_->collate(examples_, epoch_.number));
  }

  const Loader* loader_;
  Epoch epoch_;
  Index position_;
  std::vector<Index> examples_;
  std::optional<Batch> batch_;
};

}  // namespace heed::datasets::detail

namespace heed::datasets {

/// What every loader offers beside `begin()`. An epoch's order depends on the seed and the epoch's
/// number alone.
class LoaderBase {
 public:
  /// Batches per epoch. The last may be smaller.
  Index size() const { return examples_ == 0 ? 0 : (examples_ - 1) / batch_size_ + 1; }
  Index examples() const { return examples_; }
  Index batch_size() const { return batch_size_; }
  /// None if the loader does not shuffle.
  std::optional<std::uint64_t> shuffle_seed() const {
    return shuffle_ ? std::optional(seed_) : std::nullopt;
  }
  std::default_sentinel_t end() const { return {}; }

  /// The epoch that the next `begin()` starts, from 0.
  Index next_epoch() const { return next_epoch_; }
  /// Makes the next `begin()` start in that epoch, after `batch` batches.
  void seek(Index epoch, Index batch = 0);
  /// From the next `begin()` on, gives only one of `count` disjoint shares of each batch.
  void shard(Index rank, Index count);

 protected:
  LoaderBase(Index examples, Index batch_size, bool shuffle, std::uint64_t seed);
  detail::Epoch start_epoch();
  void set_costs(std::vector<Index> costs);

 private:
  Index examples_;
  Index batch_size_;
  bool shuffle_;
  std::uint64_t seed_;
  Index next_epoch_ = 0;
  Index first_batch_ = 0;
  detail::Shard shard_;
};

}  // namespace heed::datasets
