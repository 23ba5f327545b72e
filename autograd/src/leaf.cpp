#include <heed/autograd/detail/leaf.h>

#include <algorithm>

#include "autograd/internal/op.h"
#include "core/kernels/locks.h"

namespace heed::detail {
namespace {

bool any_stepped(const StepIntervals& intervals) {
  return std::ranges::any_of(intervals, [](const auto& interval) {
    return interval->state == StepInterval::State::stepped;
  });
}

void drop_closed(StepIntervals& intervals) {
  std::erase_if(intervals,
                [](const auto& interval) { return interval->state != StepInterval::State::open; });
}

void add_open(StepIntervals& intervals, const StepIntervals& more) {
  for (const auto& interval : more) {
    if (interval->state == StepInterval::State::open &&
        std::ranges::count(intervals, interval) == 0)
      intervals.push_back(interval);
  }
}

}  // namespace

bool Leaf::is_followed() const { return trainable && is_recording(); }

bool Leaf::has_grad() const {
  const std::lock_guard lock(kernels::gradient_lock(this));
  return trainable && !gradient_.empty();
}

Tensor Leaf::grad() const {
  const std::lock_guard lock(kernels::gradient_lock(this));
  if (!trainable || gradient_.empty()) {
    throw Error("grad: this leaf has none; {}",
                trainable ? "no backward pass has reached it since the last step" : "it is frozen");
  }
  return gradient_.share();
}

void Leaf::accumulate(Gradient term, const StepIntervals& reached) {
  const std::lock_guard lock(kernels::gradient_lock(this));
  carried_over_ = carried_over_ || any_stepped(sharing_intervals_);
  drop_closed(sharing_intervals_);
  add_open(sharing_intervals_, reached);
  gradient_.add(std::move(term));
  gradient_.values();  // Merges the terms, in elements that no other leaf shares.
}

void Leaf::clear_grad() {
  const std::lock_guard lock(kernels::gradient_lock(this));
  gradient_ = {};
  sharing_intervals_.clear();
  carried_over_ = false;
}

void Leaf::join(std::shared_ptr<const StepInterval> interval) {
  const std::lock_guard lock(kernels::gradient_lock(this));
  drop_closed(own_intervals_);
  own_intervals_.push_back(std::move(interval));
}

bool Leaf::has_optimizer() const {
  StepIntervals open;
  list_intervals(open);
  return !open.empty();
}

void Leaf::list_intervals(StepIntervals& intervals) const {
  const std::lock_guard lock(kernels::gradient_lock(this));
  add_open(intervals, own_intervals_);
}

bool Leaf::has_leftovers() const {
  const std::lock_guard lock(kernels::gradient_lock(this));
  return carried_over_ && !any_stepped(sharing_intervals_);
}

void Leaf::keep_leftovers() {
  const std::lock_guard lock(kernels::gradient_lock(this));
  sharing_intervals_.clear();
  carried_over_ = false;
}

Leaf* leaf_of(const Tensor& tensor) {
  const Slot& slot = TensorAccess::slot(tensor);
  return slot.value == Slot::leaf ? static_cast<Leaf*>(slot.tracker.get()) : nullptr;
}

}  // namespace heed::detail

namespace heed {

void Tensor::clear_grad() const {
  detail::Leaf* leaf = detail::leaf_of(*this);
  if (leaf == nullptr) throw Error("clear_grad: only leaves keep a gradient");
  leaf->clear_grad();
}

Tensor Tensor::with_grad() const {
  detail::check_floating("with_grad", *this);
  Tensor leaf = *this;
  leaf.slot_ = {std::make_shared<detail::Leaf>(), detail::Slot::leaf};
  return leaf;
}

}  // namespace heed
