#include <heed/autograd/custom_op.h>
#include <heed/core/random.h>

#include <algorithm>

#include "autograd/src/leaf_views.h"
#include "autograd/src/op.h"

namespace heed {
namespace {

// Sets this thread's random stream back to `start` for a scope, so that dropout draws the same
// masks.
class ReplayedDraws {
 public:
  explicit ReplayedDraws(const Generator& start)
      : outer_(std::exchange(default_generator(), start)) {}
  ReplayedDraws(const ReplayedDraws&) = delete;
  ReplayedDraws& operator=(const ReplayedDraws&) = delete;
  ~ReplayedDraws() { default_generator() = outer_; }

 private:
  Generator outer_;
};

// Refuses a tensor whose gradient would be lost if an op's `forward` read it.
class ListedInputs {
 public:
  ListedInputs(const std::string& name, const std::vector<Tensor>& inputs)
      : name_(name), inputs_(inputs) {}

  void operator()(const Tensor& x) const {
    if (!x.requires_grad() || is_listed(x)) return;
    // `forward` may have leaves and tapes of its own.
    if (const Tensor* leaf = detail::viewed_leaf(x)) {
      if (is_listed(*leaf) || detail::leaf_of(*leaf)->serial >= earlier_leaves_) return;
    } else if (!tape_->lies_within(*detail::TensorAccess::slot(x).tracker)) {
      return;
    }
    throw Error(
        "{}: forward reads a tensor {} that has a gradient but is not among the inputs; list it, "
        "or detach() it",
        name_, x.shape());
  }

 private:
  bool is_listed(const Tensor& x) const {
    return std::ranges::any_of(inputs_, [&](const Tensor& input) {
      return detail::TensorAccess::slot(input) == detail::TensorAccess::slot(x);
    });
  }

  const std::string& name_;
  const std::vector<Tensor>& inputs_;
  const detail::Recording* tape_ = detail::Recording::innermost();
  std::uint64_t earlier_leaves_ = detail::Leaf::count();
};

Tensor run_unrecorded(const std::string& name, const std::vector<Tensor>& inputs,
                      const std::function<Tensor()>& forward) {
  const ListedInputs check_listed(name, inputs);
  // Inside another custom op, that one's check goes on instead.
  const bool gradients_matter = is_recording();
  const Tape paused({.record = false, .training = is_training()});
  if (gradients_matter) detail::Recording::innermost()->on_read = std::cref(check_listed);
  const Tensor result = forward();
  if (!result.defined()) throw Error("{}: forward returned an undefined tensor", name);
  if (gradients_matter) check_listed(result);
  return result.detach();
}

void deliver_gradients(const char* name, const std::vector<detail::Saved>& inputs,
                       const std::vector<Tensor>& grads) {
  if (grads.size() != inputs.size()) {
    throw Error("{}: backward returned {} gradients for {} inputs", name, grads.size(),
                inputs.size());
  }
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    if (!inputs[i].wanted()) continue;
    const Tensor& input = inputs[i].value();
    if (!grads[i].defined()) throw Error("{}: backward gave no gradient for input {}", name, i);
    if (grads[i].shape() != input.shape() || grads[i].dtype() != input.dtype()) {
      throw Error("{}: backward gave {} {} for input {}, which is {} {}", name, grads[i].dtype(),
                  grads[i].shape(), i, input.dtype(), input.shape());
    }
    inputs[i].add(grads[i].detach());
  }
}

}  // namespace

Tensor custom_op(const std::string& name, const std::vector<Tensor>& inputs,
                 const std::function<Tensor()>& forward,
                 std::function<std::vector<Tensor>(const Tensor&)> backward) {
  detail::Recording* tape = detail::Recording::innermost();
  const char* label = is_recording() ? tape->custom_names.emplace_back(name).c_str() : name.c_str();
  detail::Op op(label);
  for (const Tensor& input : inputs) op.consider(input);
  const Generator start = default_generator();
  Tensor result = run_unrecorded(name, inputs, forward);
  if (!op || !is_floating(result.dtype())) return result;

  const bool drew = default_generator().state() != start.state();
  std::vector<detail::Saved> saved;
  saved.reserve(inputs.size());
  for (const Tensor& input : inputs) saved.push_back(op.save(input));
  op.record(result, [label, saved = std::move(saved), result = op.save(result),
                     backward = std::move(backward), training = is_training(), drew,
                     start](const Tensor& grad) {
    if (!backward) throw Error("{}: a gradient reached this op, which has no derivative", label);
    // The callback may have captured any of these, so none of them may have changed.
    for (const detail::Saved& input : saved) input.value();
    result.value();
    const Tape same_mode({.record = false, .training = training});
    std::optional<ReplayedDraws> replay;
    if (drew) replay.emplace(start);
    deliver_gradients(label, saved, backward(detail::copied(grad)));
  });
  return result;
}

}  // namespace heed
