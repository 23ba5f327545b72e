#include "autograd/src/recording.h"

#include "autograd/src/op.h"

namespace heed::detail {

void Recording::begin() {
  outer_ = std::exchange(innermost_, this);
  if (outer_ != nullptr && !records) on_read = outer_->on_read;
  live_ = true;
}

void Recording::end() {
  live_ = false;
  Recording** link = &innermost_;
  while (*link != nullptr && *link != this) link = &(*link)->outer_;
  if (*link == this) *link = outer_;
}

bool Recording::is_on_this_thread() const {
  const Recording* tape = innermost_;
  while (tape != nullptr && tape != this) tape = tape->outer_;
  return tape == this;
}

// A tensor that outlives the tape keeps this object alive, so it must hold on to nothing.
void Recording::clear() {
  entries = std::vector<Entry>();
  inputs = std::vector<int>();
  values = std::vector<Value>();
  leaf_values_ = std::unordered_map<const Tracker*, int>();
}

Tensor Recording::grad() const {
  throw Error("grad: only leaves keep a gradient; ask tape.gradients for an intermediate value's");
}

void Recording::record_rows(const char* op, const Tensor& source, Tensor& result,
                            std::vector<Index> rows, Index width) const {
  record_picked_rows(op, source, result, std::move(rows), width);
}

int Recording::find(const Tensor& x) const {
  const Slot& slot = TensorAccess::slot(x);
  if (slot.tracker.get() == this) return slot.value;
  const auto known = leaf_values_.find(slot.tracker.get());
  return known == leaf_values_.end() ? -1 : known->second;
}

int Recording::enter(const Tensor& x) {
  const Slot& slot = TensorAccess::slot(x);
  if (slot.tracker.get() == this) return slot.value;
  const auto [place, is_new] = leaf_values_.try_emplace(slot.tracker.get(), values.size());
  if (is_new)
    values.push_back({x.shape(), x.dtype(), std::static_pointer_cast<Leaf>(slot.tracker)});
  return place->second;
}

}  // namespace heed::detail
