#include "core/internal/element_source.h"

#include "core/kernels/locks.h"
#include "core/kernels/parallel.h"

namespace heed::detail {
namespace {

struct SourceFrom final : ElementSource {
  explicit SourceFrom(const Tensor& x) : whole(storage(x).source()), start(element_offset(x)) {}
  void read(Index first, Index count, float* to) const override {
    whole->read(start + first, count, to);
  }

  std::shared_ptr<const ElementSource> whole;
  Index start;
};

}  // namespace

void Storage::defer(std::shared_ptr<const ElementSource> source) {
  if (postponed_) materialize();  // They write to an optimiser's state too.
  is_incomplete_ = false;
  raise_version();
  large_.discard_contents();
  source_ = std::move(source);
  is_incomplete_ = true;
}

void Storage::postpone(std::shared_ptr<PostponedWrites> writes) {
  if (writes == postponed_) is_incomplete_ = false;
  raise_version();
  postponed_ = std::move(writes);
  is_incomplete_ = true;
}

void Storage::complete() {
  const std::lock_guard lock(kernels::source_lock(this));
  if (is_deferred()) {
    source_->read(0, static_cast<Index>(bytes_ / 4), reinterpret_cast<float*>(data_));
  } else if (is_incomplete_) {
    postponed_->finish();
  }
  is_incomplete_ = false;
}

void Storage::materialize_rows(std::span<const Index> rows, Index width) {
  if (!is_incomplete_ || !postponed_ || postponed_->row_width != width) return materialize();
  const std::lock_guard lock(kernels::source_lock(this));
  postponed_->finish_rows(rows);
}

Tensor deferred(const Shape& shape, std::shared_ptr<const ElementSource> source) {
  Tensor x = empty(shape, DType::f32);
  storage(x).defer(std::move(source));
  return x;
}

Tensor deferred_copy(const Tensor& x) {
  if (!storage(x).is_deferred() || !x.is_contiguous()) return copied(x);
  return deferred(x.shape(), std::make_shared<SourceFrom>(x));
}

void read_elements(const Tensor& x, Index first, Index count, float* to) {
  if (storage(x).is_deferred())
    return storage(x).source()->read(element_offset(x) + first, count, to);
  std::copy_n(elements<float>(x) + first, count, to);
}

void read_deferred(const NamedTensors& tensors) {
  std::vector<Storage*> all;
  for (const auto& [name, x] : tensors) {
    if (storage(x).source() && quantized_source(x) == nullptr) all.push_back(&storage(x));
  }
  kernels::parallel_for(std::ssize(all), [&](Index i) { all[i]->materialize(); });
  for (Storage* memory : all) memory->raise_version();
}

}  // namespace heed::detail
