#include <heed/autograd/custom_op.h>

#include <algorithm>

#include "autograd/src/op.h"

namespace heed {
namespace {

Tensor run_unrecorded(const std::string& name, const std::vector<Tensor>& inputs,
                      const std::function<Tensor()>& forward) {
  const auto check_listed = [&](const Tensor& x) {
    const auto is_x = [&](const Tensor& input) {
      return detail::TensorAccess::slot(input) == detail::TensorAccess::slot(x);
    };
    if (x.requires_grad() && std::none_of(inputs.begin(), inputs.end(), is_x)) {
      throw Error("{}: forward reads a tensor {} that has a gradient but is not among the inputs",
                  name, x.shape());
    }
  };
  // Inside another custom op, that one's check goes on instead.
  const bool gradients_matter = is_recording();
  const Tape paused({.record = false});
  if (gradients_matter) detail::Recording::innermost()->on_read = check_listed;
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
  Tensor result = run_unrecorded(name, inputs, forward);
  if (!op || !is_floating(result.dtype())) return result;

  std::vector<detail::Saved> saved;
  saved.reserve(inputs.size());
  for (const Tensor& input : inputs) saved.push_back(op.save(input));
  op.record(result, [label, saved = std::move(saved), result = op.save(result),
                     backward = std::move(backward)](const Tensor& grad) {
    if (!backward) throw Error("{}: a gradient reached this op, which has no derivative", label);
    // The callback may have captured any of these, so none of them may have changed.
    for (const detail::Saved& input : saved) input.value();
    result.value();
    deliver_gradients(label, saved, backward(detail::copied(grad)));
  });
  return result;
}

}  // namespace heed
