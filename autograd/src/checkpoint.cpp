#include <heed/autograd/checkpoint.h>

#include <algorithm>
#include <string_view>

#include "autograd/src/scoped_value.h"
#include "autograd/src/segment.h"

namespace heed::detail {
namespace {

// A hash of some elements from all over each result. A second run gives the same bits.
std::uint64_t sampled_hash(std::initializer_list<Tensor*> results) {
  constexpr Index samples = 64;
  std::uint64_t hash = 0;
  for (const Tensor* x : results) {
    const Index size = element_size(x->dtype());
    Generator random;
    for (Index i = 0; i < std::min(samples, x->numel()); ++i) {
      Index rest = x->numel() <= samples ? i : random.below(x->numel()), offset = 0;
      for (int axis = x->rank() - 1; axis >= 0; rest /= x->size(axis--))
        offset += rest % x->size(axis) * strides(*x)[axis];
      hash = hash * 31 + hash_bytes(TensorAccess::first(*x) + offset * size, size);
    }
  }
  return hash;
}

[[noreturn]] void throw_unrepeatable(std::string_view where) {
  throw Error(
      "checkpoint: the function did not do the same when it ran again, at {}; nothing that it "
      "reads may change before the backward pass (a cache, running statistics in use, which "
      "parameters are frozen), it may draw only from default_generator(), and a side effect must "
      "compute from detached tensors",
      where);
}

}  // namespace

void Segment::run_first(const std::function<void()>& first) {
  const ScopedValue inside(tape_.segment, this);
  first();
  // What nothing else refers to was the function's own.
  std::erase_if(inputs_, [](const auto& input) {
    return TensorAccess::storage(input.second.first).use_count() == 1;
  });
}

void Segment::run_again() {
  for (const auto& [storage, input] : inputs_) {
    if (input.second.matches(input.first)) continue;
    throw Error(
        "checkpoint: a tensor {} that the function reads was changed after the forward pass, as by "
        "an optimiser's step, a load or a write",
        input.first.shape());
  }
  const Recording::Resumed resumed(tape_);
  const ScopedValue inside(tape_.segment, this);
  const ScopedValue same_dropout(default_generator(), random_);
  const ScopedValue recomputing(Recording::recomputing, true);
  cursor_ = 0;
  function_();
  if (*cursor_ < steps_.size()) throw_unrepeatable(tape_.entries[steps_[*cursor_].entry].op);
}

void Segment::release(bool for_good) {
  for (const Step& step : steps_)
    for_good ? tape_.entries[step.entry].forget() : empty_out(step.entry);
}

void Segment::empty_out(std::size_t entry) {
  tape_.entries[entry].forget();
  tape_.entries[entry].segment = shared_from_this();
}

void Segment::stamp_input(const Tensor& x) {
  const int value = TensorAccess::slot(x).value;
  const bool is_own =
      x.requires_grad() && value >= 0 && std::cmp_greater_equal(value, earlier_values_);
  if (x.defined() && !is_own && !is_repeating() && outer_ == nullptr)
    inputs_.try_emplace(&storage(x), x.detach(), Stamp(x));
}

std::size_t Segment::record(Entry entry, std::initializer_list<Tensor*> results) {
  if (is_repeating()) return repeat(std::move(entry), results);
  const std::size_t at = outer_ != nullptr ? outer_->repeat(std::move(entry), results)
                                           : tape_.append(std::move(entry), results);
  steps_.push_back({at, sampled_hash(results)});
  empty_out(at);
  return at;
}

std::size_t Segment::repeat(Entry entry, std::initializer_list<Tensor*> results) {
  if (*cursor_ == steps_.size()) throw_unrepeatable(entry.op);
  const Step& step = steps_[(*cursor_)++];
  Entry& old = tape_.entries[step.entry];
  const auto values = std::span(tape_.values).subspan(old.first_result, old.result_count);
  const auto is_alike = [](const Tensor* x, const Value& value) {
    return x->shape() == value.shape && x->dtype() == value.dtype;
  };
  if (std::string_view(entry.op) != old.op ||
      !std::ranges::equal(tape_.inputs_of(entry), tape_.inputs_of(old)) ||
      !std::ranges::equal(results, values, is_alike) || sampled_hash(results) != step.fingerprint)
    throw_unrepeatable(entry.op);
  tape_.inputs.resize(entry.first_input);
  old.backward = std::move(entry.backward);
  old.twin = std::move(entry.twin);
  old.segment = nullptr;
  return step.entry;
}

void run_checkpointed(const std::function<void()>& first, std::function<void()> again) {
  Recording* tape = Recording::innermost();
  // In another checkpoint's first run, nothing is kept anyway.
  if (!is_recording() || (tape->segment != nullptr && !tape->segment->is_repeating()))
    return first();
  std::make_shared<Segment>(*tape, std::move(again))->run_first(first);
}

}  // namespace heed::detail
