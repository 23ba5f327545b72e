#include "autograd/internal/op.h"

#include <algorithm>
#include <cmath>

#include "autograd/src/leaf_views.h"
#include "autograd/src/segment.h"

namespace heed::detail {
namespace {

void check_not_adapted(const char* op, const Tensor& input) {
  const Tensor* leaf = viewed_leaf(input);
  if (leaf == nullptr || leaf_of(*leaf)->adapters.empty()) return;
  throw Error(
      "{}: an input {} is the weight of '{}', whose LoRA adapter this would bypass; call the layer "
      "or its effective_weight(), or detach() the weight if the base alone is meant",
      op, input.shape(), leaf_of(*leaf)->adapters.front().name);
}

}  // namespace

void Op::consider_tracked(const Tensor& input) {
  const Slot& slot = TensorAccess::slot(input);
  if (slot.tracker.get() == tape_) {
    tracked_ = true;
    return;
  }
  if (!input.requires_grad()) {
    check_not_adapted(name_, input);
    if (severed_ == Severance::none && (tape_ == nullptr || tape_->records))
      severed_ = severance_of(input);
    return;
  }
  Recording::report_read(input);
  if (tape_ != nullptr && !tape_->records) return;
  if (slot.value >= 0) {
    throw Error(
        "{}: an input {} belongs to another live tape, so its gradient would be lost; "
        "detach() it if that is meant",
        name_, input.shape());
  }
  tracked_ = tape_ != nullptr;
  if (tracked_ && slot.value == Slot::view_of_leaf) enter_view(name_, input);
  if (!tracked_ && Recording::any_is_live() && leaf_of(*viewed_leaf(input))->has_optimizer())
    severed_ = Severance::other_thread;
}

Input Op::input(const Tensor& x) {
  const Slot& slot = TensorAccess::slot(x);
  const bool is_own = slot.tracker.get() == tape_;
  if (tracked_ && tape_->segment != nullptr) tape_->segment->stamp_input(x);
  if (!tracked_ || !(is_own || x.requires_grad())) return {};
  tape_->inputs.push_back(is_own ? slot.value : tape_->enter(x));
  ++input_count_;
  return Input(tape_->inputs.back());
}

void Op::fall_back_on_all(std::function<std::vector<Tensor>(const std::vector<Tensor>&)> twin,
                          const std::vector<Tensor>& inputs) {
  std::vector<Saved> saved;
  saved.reserve(inputs.size());
  for (const Tensor& input : inputs) saved.push_back(save(input));
  twin_ = [twin = std::move(twin), saved = std::move(saved)](std::span<const Tensor> grads) {
    std::vector<Tensor> values;
    values.reserve(saved.size());
    for (const Saved& input : saved) values.push_back(input.value());
    Input::seed(twin(values), grads);
  };
}

void Op::record_all(std::initializer_list<Tensor*> results, BackwardFunction backward) {
  for (const Tensor* result : results) {
    if (tape_ != nullptr && tape_->checks_nan && has_nan(*result)) {
      throw Error("{}: {} in the forward pass (its result is {})", name_,
                  given_nan_ ? "was given a NaN" : "made a NaN", result->shape());
    }
  }
  if (!tracked_) {
    for (Tensor* result : results) {
      if (severed_ != Severance::none && result->defined()) sever(*result, severed_);
    }
    return;
  }
  if (guards_nans_) backward = NanGuard::around(std::move(backward), results);
  if (guards_nans_ && twin_) twin_ = NanGuard::around(std::move(twin_), results);
  const auto fill = [&](Entry& entry) {
    entry.op = name_;
    entry.first_input = static_cast<int>(tape_->inputs.size()) - input_count_;
    entry.input_count = input_count_;
    entry.first_result = static_cast<int>(tape_->values.size());
    entry.result_count = static_cast<int>(results.size());
    entry.backward.swap(backward);
    if (twin_) entry.twin.swap(twin_);
    entry.is_formula = is_formula_;
    entry.severed = severed_;
  };
  int value = static_cast<int>(tape_->values.size());
  if (tape_->segment == nullptr) {
    fill(tape_->entries.emplace_back());  // In place, which a tape of small ops notices.
    for (const Tensor* result : results)
      tape_->values.push_back({result->shape(), result->dtype(), nullptr});
  } else {
    Entry entry{};
    fill(entry);
    const std::size_t at = tape_->segment->record(std::move(entry), results);
    value = tape_->entries[at].first_result;
  }
  for (Tensor* result : results) {
    if (result->defined()) {
      Slot& slot = TensorAccess::slot(*result);
      slot.tracker = tape_->self;
      slot.value = value;
    }
    ++value;
  }
}

Tensor recorded_gradient(const Tensor& gradient, const Tensor& of) {
  Tensor copy = copied(gradient);
  if (Op op{"gradients", gradient, of}) {
    op.input(of);
    op.record_formula(copy, [x = op.input(gradient)](const Tensor& grad) { x.add(grad); });
  }
  return copy;
}

bool has_nan(const Tensor& x) {
  if (!x.defined() || !is_floating(x.dtype())) return false;
  const Tensor values = dense(x);
  return kernels::with_float(x.dtype(), [&]<class T>() {
    const T* first = elements<T>(values);
    return std::any_of(first, first + x.numel(), [](T value) { return std::isnan(value); });
  });
}

void Input::add_rows(const char* op, const Tensor& grad, const std::vector<Index>& rows,
                     Index width) const {
  if (!creates_graph()) return add_to_rows(destination(), grad, rows, width);
  add_recorded({grad, [=](const Tensor& to, const Tensor& g) { add_to_rows(to, g, rows, width); },
                [=, shape = grad.shape()](const Tensor& whole) {
                  return pick_rows(op, whole, rows, width, shape);
                }});
}

void record_row_sources(const char* name, const Tensor& source, Tensor& result,
                        std::vector<Index> rows, Index width) {
  if (Op op{name, source}) {
    op.record_formula(result,
                      [=, source = op.input(source), rows = std::move(rows)](const Tensor& grad) {
                        source.add_rows(name, grad, rows, width);
                      });
  }
}

void TrackerBase::on_elements_read(const Tensor& x) const {
  if (Recording::innermost() != nullptr && x.requires_grad())
    ++Recording::innermost()->number_reads;
  Recording::report_read(x);
}

void TrackerBase::record_rows(const char* name, const Tensor& source, Tensor& result,
                              std::vector<Index> rows, Index width) const {
  record_row_sources(name, source, result, std::move(rows), width);
  track_view(source, result);
}

}  // namespace heed::detail
