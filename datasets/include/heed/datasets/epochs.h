// What all loaders share: which examples make each batch, and the iterator that walks them.
#pragma once

#include <heed/core/dtype.h>

#include <cstddef>
#include <cstdint>
#include <iterator>
#include <optional>
#include <span>
#include <utility>
#include <vector>

namespace heed::datasets::detail {

/// One pass over the examples.
struct Epoch {
  Index number = 0;
  Index batch_size = 1;
  std::vector<Index> order;
  Index first_batch = 0;

  /// The examples of one batch: fewer in the last, and none past it.
  std::span<const Index> batch(Index position) const;
};

/// Deals out epochs 0, 1, ..., whose order depends on the seed and the epoch's number alone.
class Epochs {
 public:
  Epochs(Index examples, Index batch_size, bool shuffle, std::uint64_t seed);

  Index examples() const { return examples_; }
  /// Per epoch.
  Index batches() const;
  Epoch next();
  Index next_number() const { return next_number_; }
  void seek(Index number, Index batch);

 private:
  Index examples_;
  Index batch_size_;
  bool shuffle_;
  std::uint64_t seed_;
  Index next_number_ = 0;
  Index first_batch_ = 0;
};

/// Walks one epoch, calling `loader.collate(examples, epoch_number)` for each batch.
template <class Loader, class Batch>
class BatchIterator {
 public:
  using iterator_concept = std::input_iterator_tag;
  using value_type = Batch;
  using difference_type = std::ptrdiff_t;

  BatchIterator(const Loader& loader, Epoch epoch)
      : loader_(&loader), epoch_(std::move(epoch)), position_(epoch_.first_batch) {
    load();
  }

  const Batch& operator*() const { return *batch_; }
  const Batch* operator->() const { return &*batch_; }
  /// The examples in this batch, by which `optim::fit` weights it.
  Index batch_size() const { return std::ssize(examples()); }
  BatchIterator& operator++() {
    ++position_;
    load();
    return *this;
  }
  void operator++(int) { ++*this; }
  bool operator==(std::default_sentinel_t) const { return examples().empty(); }

 private:
  std::span<const Index> examples() const { return epoch_.batch(position_); }
  void load() {
    if (!examples().empty()) batch_.emplace(loader_->collate(examples(), epoch_.number));
  }

  const Loader* loader_;
  Epoch epoch_;
  Index position_;
  std::optional<Batch> batch_;
};

/// What every loader offers beside `begin()`.
class LoaderBase {
 public:
  /// Batches per epoch. The last may be smaller.
  Index size() const { return epochs_.batches(); }
  Index examples() const { return epochs_.examples(); }
  std::default_sentinel_t end() const { return {}; }

  /// The epoch that the next `begin()` starts, from 0.
  Index next_epoch() const { return epochs_.next_number(); }
  /// Makes the next `begin()` start in that epoch, after `batch` batches.
  void seek(Index epoch, Index batch = 0) { epochs_.seek(epoch, batch); }

 protected:
  explicit LoaderBase(const Epochs& epochs) : epochs_(epochs) {}
  Epoch start_epoch() { return epochs_.next(); }

 private:
  Epochs epochs_;
};

}  // namespace heed::datasets::detail
