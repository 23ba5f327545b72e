// The tape's public face.
#include <heed/autograd/tape.h>
#include <heed/core/creation.h>

#include "autograd/src/pass.h"

namespace heed::detail {
namespace {

// Returns the loss's position on the tape. `gradient` may be null.
int checked_loss(const char* op, Recording& tape, const Tensor& loss, const Tensor* gradient) {
  if (!tape.requires_grad())
    throw Error(
        "{}: this tape has already run backward; make a new Tape for each step, and add up losses "
        "that share a forward pass",
        op);
  if (!tape.is_on_this_thread()) throw Error("{}: this tape belongs to another thread", op);
  if (!tape.records) throw Error("{}: this tape was told not to record", op);
  if (tape.segment != nullptr) {
    throw Error(
        "{}: a checkpointed function cannot differentiate the tape that it runs on; call this "
        "outside checkpoint",
        op);
  }
  check_floating(op, loss);
  if (gradient != nullptr) {
    check_same_dtype(op, loss, *gradient);
    check_shape(op, "the gradient", *gradient, loss.shape());
  } else if (loss.numel() != 1) {
    throw Error(
        "{}: the loss must have one element, not the shape {}; take its sum or mean, or give its "
        "gradient",
        op, loss.shape());
  }
  if (!loss.requires_grad() && severance_of(loss) == Severance::gradient)
    throw_severed(op, Severance::gradient);
  if (!loss.requires_grad() || (leaf_of(loss) == nullptr && tape.find(loss) < 0)) {
    throw Error(
        "{}: the loss is not on this tape; compute it after the tape is made, from trainable "
        "parameters or with_grad() tensors",
        op);
  }
  return tape.enter(loss);
}

// A leaf that was frozen after the forward pass gets nothing.
void add_to_leaves(Pass& pass) {
  std::vector<std::pair<Leaf*, int>> leaves;
  StepIntervals reached;
  int position = 0;
  for (const Value& value : pass.tape.values) {
    if (value.leaf && value.leaf->trainable && pass.has_gradient(position)) {
      leaves.emplace_back(value.leaf.get(), position);
      value.leaf->list_intervals(reached);
    }
    ++position;
  }
  for (const auto& [leaf, value] : leaves)
    leaf->accumulate(std::move(pass.gradient(value)), reached);
}

void run_backward(Recording& tape, const Tensor& y, const Tensor* gradient) {
  const int start = checked_loss("backward", tape, y, gradient);
  tape.end();
  Pass pass(tape, Pass::Kind::last);
  pass.run(start, gradient != nullptr ? *gradient : ones_like(y));
  const kernels::Profiler::Scope timed("parameters", true);
  add_to_leaves(pass);
  tape.clear();
}

std::vector<Tensor> find_gradients(Recording& tape, const Tensor& y,
                                   const std::vector<Tensor>& tensors, const Tensor* gradient,
                                   const GradientsOptions& options) {
  const int start = checked_loss("gradients", tape, y, gradient);
  std::vector<int> targets;
  for (const Tensor& tensor : tensors) {
    if (!tensor.requires_grad() && severance_of(tensor) == Severance::gradient)
      throw_severed("gradients", Severance::gradient);
    if (!tensor.requires_grad())
      throw Error("gradients: tensor {} is a constant, and has no gradient", targets.size());
    targets.push_back(tape.find(tensor));
  }
  Pass pass(tape, options.create_graph ? Pass::Kind::recorded : Pass::Kind::repeatable);
  pass.aim_at(targets);
  pass.run(start, gradient != nullptr ? *gradient : ones_like(y));

  const kernels::Profiler::Scope timed("gradients", true);
  std::vector<Tensor> results;
  for (const int target : targets) {
    const bool reached = target >= 0 && pass.has_gradient(target);
    if (!reached && !options.allow_unused)
      throw Error("gradients: the loss does not depend on tensor {}", results.size());
    Tensor result = !reached               ? zeros_like(tensors[results.size()])
                    : options.create_graph ? pass.take_gradient(target)
                                           : pass.gradient(target).dense();
    if (options.create_graph) {
      result = recorded_gradient(result, y);
      tape.holds_gradients = true;
    } else if (reached) {
      sever(result, Severance::gradient);
    }
    results.push_back(std::move(result));
  }
  return results;
}

Recording& recording_tape() {
  if (!is_recording())
    throw Error("gradients: no tape is recording; make a Tape before computing the loss");
  return *Recording::innermost();
}

}  // namespace

std::vector<Tensor> weighted_gradients(Recording* tape, const Tensor& y,
                                       const std::vector<Tensor>& tensors, const Tensor& gradient,
                                       const GradientsOptions& options) {
  return find_gradients(tape != nullptr ? *tape : recording_tape(), y, tensors, &gradient, options);
}

}  // namespace heed::detail

namespace heed {

Tape::Tape(const TapeOptions& options) : recording_(std::make_shared<detail::Recording>(options)) {
  kernels::Profiler::charge(kernels::outside_ops);
  recording_->self = recording_;
  recording_->begin();
}

Tape::~Tape() {
  recording_->end();
  recording_->clear();
}

void Tape::backward(const Tensor& loss) { detail::run_backward(*recording_, loss, nullptr); }

void Tape::backward(const Tensor& y, const Tensor& gradient) {
  detail::run_backward(*recording_, y, &gradient);
}

std::vector<Tensor> Tape::gradients(const Tensor& loss, const std::vector<Tensor>& tensors,
                                    const GradientsOptions& options) {
  return detail::find_gradients(*recording_, loss, tensors, nullptr, options);
}

std::vector<Tensor> gradients(const Tensor& loss, const std::vector<Tensor>& tensors,
                              const GradientsOptions& options) {
  return detail::find_gradients(detail::recording_tape(), loss, tensors, nullptr, options);
}

bool is_recomputing() { return detail::Recording::recomputing; }

bool is_recording() {
  const auto* tape = detail::Recording::innermost();
  return tape != nullptr && tape->records;
}

bool is_training() {
  const auto* tape = detail::Recording::innermost();
  return tape != nullptr && tape->training;
}

}  // namespace heed
