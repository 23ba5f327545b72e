#include <heed/autograd/custom_op.h>
#include <heed/autograd/reductions.h>
#include <heed/core/random.h>

#include <algorithm>

#include "autograd/internal/op.h"
#include "autograd/src/leaf_views.h"
#include "autograd/src/scoped_value.h"
#include "core/internal/tensor_watch.h"

namespace heed {
namespace {

using CustomBackward = std::function<std::vector<Tensor>(const Tensor&, const Tensor&)>;

// The floats that `forward` makes or writes. Any that outlive it are constants to the tape, though
// they may depend on the inputs.
class ForwardTensors final : public detail::TensorWatch {
 public:
  // Call while `result` is the caller's only handle to its elements.
  bool any_outlives(const Tensor& result) const {
    return std::ranges::any_of(seen_, [&](const std::weak_ptr<detail::Storage>& storage) {
      const long handles = storage.use_count();
      return handles > (storage.lock() == detail::TensorAccess::storage(result) ? 1 : 0);
    });
  }

 private:
  void see(const Tensor& x, Event /*event*/) override {
    if (seen_.size() == seen_.capacity())
      std::erase_if(seen_, [](const auto& storage) { return storage.expired(); });
    if (is_floating(x.dtype())) seen_.push_back(detail::TensorAccess::storage(x));
  }

  std::vector<std::weak_ptr<detail::Storage>> seen_;
};

// Whether `backward` works on elements itself. An op that it calls may, under its own paused tape.
class RawAccess final : public detail::TensorWatch {
 public:
  bool happened() const { return wrote_ || tape_->number_reads != earlier_reads_; }

 private:
  void see(const Tensor& x, Event event) override {
    wrote_ |= event == Event::written && is_floating(x.dtype()) &&
              detail::Recording::innermost() == tape_;
  }

  const detail::Recording* tape_ = detail::Recording::innermost();
  std::uint64_t earlier_reads_ = tape_->number_reads;
  bool wrote_ = false;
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

[[noreturn]] void throw_first_order_only(const char* name, const std::string& reason) {
  throw Error(
      "{}: create_graph cannot go through this custom op, because {}; compute backward with ops, "
      "from grad and the inputs, or take the result as its second argument",
      name, reason);
}

// Whether `backward` holds the elements of `result` other than as an input: a copy would too.
bool has_captured(const CustomBackward& backward, const Tensor& result,
                  const std::vector<detail::Saved>& inputs) {
  const auto& elements = detail::TensorAccess::storage(result);
  for (const detail::Saved& input : inputs) {
    if (detail::TensorAccess::storage(input.value()) == elements) return false;
  }
  const long handles = elements.use_count();
  const std::vector<CustomBackward> copy{backward};
  return elements.use_count() > handles;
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
    if (!detail::creates_graph()) {
      inputs[i].add(grads[i].detach());
      continue;
    }
    // A gradient is linear in `grad`, which is on the tape.
    if (!grads[i].requires_grad() && any(grads[i]).item<bool>())
      throw_first_order_only(name, fmt::format("its gradient for input {} is off the tape", i));
    inputs[i].add(grads[i]);
  }
}

struct CustomDerivative {
  void operator()(const Tensor& grad) const {
    if (!backward) throw Error("{}: a gradient reached this op, which has no derivative", name);
    // The callback may have captured any of these, so none of them may have changed.
    for (const detail::Saved& input : inputs) input.value();
    const Tensor& y = result.value();
    std::optional<detail::ScopedValue<Generator>> replay;
    if (draws) replay.emplace(default_generator(), *draws);
    if (!detail::creates_graph()) {
      const Tape same_mode({.record = false, .training = training});
      return deliver_gradients(name, inputs, backward(detail::copied(grad), y));
    }
    if (left_tensors || has_captured(backward, y, inputs))
      throw_first_order_only(name, "a tensor that forward computed is kept, as a constant");
    RawAccess raw;
    const std::vector<Tensor> grads = backward(detail::recorded_gradient(grad, y), y);
    if (raw.happened()) throw_first_order_only(name, "backward reads or writes elements itself");
    deliver_gradients(name, inputs, grads);
  }

  const char* name;
  std::vector<detail::Saved> inputs;
  detail::Saved result;
  CustomBackward backward;
  std::optional<Generator> draws;  // Where forward's began, if it made any.
  bool training, left_tensors;
};

}  // namespace

Tensor custom_op(const std::string& name, const std::vector<Tensor>& inputs,
                 const std::function<Tensor()>& forward,
                 std::function<std::vector<Tensor>(const Tensor&)> backward) {
  if (!backward) return detail::record_custom(name, inputs, forward, {});
  return detail::record_custom(name, inputs, forward,
                               [backward = std::move(backward)](const Tensor& grad, const Tensor&) {
                                 return backward(grad);
                               });
}

Tensor detail::record_custom(const std::string& name, const std::vector<Tensor>& inputs,
                             const std::function<Tensor()>& forward, CustomBackward backward) {
  detail::Recording* tape = detail::Recording::innermost();
  const char* label = is_recording() ? tape->custom_names.emplace_back(name).c_str() : name.c_str();
  detail::Op op(label);
  for (const Tensor& input : inputs) op.consider(input);
  const Generator start = default_generator();
  ForwardTensors made;
  Tensor result = run_unrecorded(name, inputs, forward);
  if (!op || !is_floating(result.dtype())) return result;

  const bool left_tensors = made.any_outlives(result);
  const bool drew = default_generator().state() != start.state();
  std::vector<detail::Saved> saved;
  saved.reserve(inputs.size());
  for (const Tensor& input : inputs) saved.push_back(op.save(input));
  op.record_formula(
      result,
      CustomDerivative{label, std::move(saved), op.save_result(result), std::move(backward),
                       drew ? std::optional(start) : std::nullopt, is_training(), left_tensors});
  return result;
}

}  // namespace heed
