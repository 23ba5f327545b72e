// The tape's public face, and the backward pass.
#include <heed/autograd/tape.h>
#include <heed/core/creation.h>

#include <algorithm>
#include <limits>

#include "autograd/src/op.h"

namespace heed::detail {
namespace {

// One walk down a tape. The gradients live here, so that a pass that fails changes no leaf.
class Pass {
 public:
  Pass(Recording& tape, bool last)
      : tape(tape),
        last(last),
        wanted(tape.values.size(), static_cast<char>(last)),
        kept(tape.values.size(), 0),
        gradients_(tape.values.size()) {}
  Pass(const Pass&) = delete;
  Pass& operator=(const Pass&) = delete;
  ~Pass() { running_ = outer_; }

  static Pass& running() { return *running_; }

  // Limits the pass to what lies between these values and the loss, and keeps their gradients.
  void aim_at(const std::vector<int>& targets) {
    for (const int target : targets) {
      if (target < 0) continue;
      wanted[target] = kept[target] = 1;
      earliest_target_ = std::min(earliest_target_, tape.values[target].leaf ? -1 : target);
    }
    for (const Entry& entry : tape.entries) {
      if (has_wanted_input(entry) || would_lose_gradient(entry))
        std::fill_n(&wanted[entry.first_result], entry.result_count, 1);
    }
  }

  void run(int loss) {
    gradient(loss).add(ones(tape.values[loss].shape, tape.values[loss].dtype));
    // What an inner tape's `gradients` goes through may yet be meant for the outer tape's loss.
    const bool spends = last || !tape.is_nested();
    std::vector<Tensor> grads;
    for (Entry* entry = tape.entries.data() + tape.entries.size(); entry != tape.entries.data();) {
      --entry;
      const kernels::Laps::Whole lap(entry->op, true);
      grads.clear();
      bool reached = false;
      for (int value = entry->first_result; std::ssize(grads) < entry->result_count; ++value) {
        reached = reached || has_gradient(value);
        grads.push_back(take_gradient(value));
        if (kept[value] != 0 && grads.back().defined()) gradient(value).add(Tensor(grads.back()));
      }
      if (reached && would_lose_gradient(*entry)) throw_severed(entry->op, entry->severed);
      if (reached && (last || has_wanted_input(*entry))) {
        op = entry->op;
        entry->spent = spends;
        entry->backward(grads);
        if (tape.checks_nan) check_for_nan(*entry);
      }
      if (last) entry->backward = nullptr;  // Frees what it saved.
    }
  }

  bool has_gradient(int value) const { return gradients_[value] != nullptr; }
  Gradient& gradient(int value) {
    if (has_gradient(value)) return *gradients_[value];
    if (spares_.empty()) spares_.push_back(std::make_unique<Gradient>());
    gradients_[value] = std::move(spares_.back());
    spares_.pop_back();
    return *gradients_[value];
  }

  Recording& tape;
  const bool last;
  std::vector<char> wanted;
  std::vector<char> kept;
  const char* op = "backward";

 private:
  Tensor take_gradient(int value) {
    if (!has_gradient(value)) return {};
    return spares_.emplace_back(std::move(gradients_[value]))->take();
  }

  // A severed input may depend on any leaf, and on any value before its entry.
  bool would_lose_gradient(const Entry& entry) const {
    return entry.severed != Severance::none && (last || earliest_target_ < entry.first_result);
  }

  bool has_wanted_input(const Entry& entry) const {
    const auto inputs = tape.inputs_of(entry);
    return std::any_of(inputs.begin(), inputs.end(), [&](int input) { return wanted[input]; });
  }

  void check_for_nan(const Entry& entry) {
    for (const int input : tape.inputs_of(entry)) {
      if (has_gradient(input) && has_nan(gradient(input).values())) {
        throw Error("{}: made a NaN in the backward pass (in the gradient of an input {})",
                    entry.op, tape.values[input].shape);
      }
    }
  }

  static inline thread_local Pass* running_ = nullptr;
  std::vector<std::unique_ptr<Gradient>> gradients_;  // Few exist at any one time.
  std::vector<std::unique_ptr<Gradient>> spares_;
  int earliest_target_ = std::numeric_limits<int>::max();
  Pass* outer_ = std::exchange(running_, this);
  Tape paused_{{.record = false}};
};

// Returns the loss's position on the tape.
int checked_loss(const char* op, Recording& tape, const Tensor& loss) {
  if (!tape.requires_grad())
    throw Error("{}: this tape has already run backward; make a new Tape for each step", op);
  if (!tape.is_on_this_thread()) throw Error("{}: this tape belongs to another thread", op);
  if (!tape.records) throw Error("{}: this tape was told not to record", op);
  check_floating(op, loss);
  if (loss.numel() != 1) {
    throw Error("{}: the loss must have one element, not the shape {}; take its sum or mean", op,
                loss.shape());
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
  Rounds reached;
  int position = 0;
  for (const Value& value : pass.tape.values) {
    if (value.leaf && value.leaf->trainable && pass.has_gradient(position)) {
      leaves.emplace_back(value.leaf.get(), position);
      value.leaf->list_rounds(reached);
    }
    ++position;
  }
  for (const auto& [leaf, value] : leaves)
    leaf->accumulate(std::move(pass.gradient(value)), reached);
}

}  // namespace

bool is_last_pass() { return Pass::running().last; }

bool Input::wanted() const { return value_ >= 0 && Pass::running().wanted[value_] != 0; }

const Shape& Input::shape() const { return Pass::running().tape.values[value_].shape; }

void Input::add(Tensor term) const {
  if (!wanted()) return;
  if (term.shape() != shape()) term = sum_to(term, shape());
  Pass::running().gradient(value_).add(std::move(term));
}

void Input::add(Gradient::Rows term) const {
  Pass::running().gradient(value_).add(std::move(term));
}

void Input::add(Gradient::Outer term) const {
  if (wanted()) Pass::running().gradient(value_).add(std::move(term));
}

bool Input::is_untouched() const { return !Pass::running().has_gradient(value_); }

const Tensor& Input::destination() const {
  if (is_untouched()) add(zeros(shape(), Pass::running().tape.values[value_].dtype));
  return Pass::running().gradient(value_).dense();
}

const Tensor& Saved::value() const {
  if (tensor_.defined() && storage(tensor_).version() != version_) {
    throw Error(
        "{}: a tensor {} that its backward pass needs was changed after the forward pass, "
        "as by an optimiser's step, a load or a write",
        Pass::running().op, tensor_.shape());
  }
  return Shield::applied_to(tensor_);
}

}  // namespace heed::detail

namespace heed {

Tape::Tape(const TapeOptions& options) : recording_(std::make_shared<detail::Recording>(options)) {
  kernels::Laps::end(kernels::outside_ops);
  recording_->self = recording_;
  recording_->begin();
}

Tape::~Tape() {
  recording_->end();
  recording_->clear();
}

void Tape::backward(const Tensor& loss) {
  const int start = detail::checked_loss("backward", *recording_, loss);
  recording_->end();
  detail::Pass pass(*recording_, true);
  pass.run(start);
  const kernels::Laps::Whole lap("parameters", true);
  detail::add_to_leaves(pass);
  recording_->clear();
}

std::vector<Tensor> Tape::gradients(const Tensor& loss, const std::vector<Tensor>& tensors,
                                    const GradientsOptions& options) {
  const int start = detail::checked_loss("gradients", *recording_, loss);
  std::vector<int> targets;
  for (const Tensor& tensor : tensors) {
    if (!tensor.requires_grad()) {
      throw Error("gradients: tensor {} is a constant, and has no gradient", targets.size());
    }
    targets.push_back(recording_->find(tensor));
  }
  detail::Pass pass(*recording_, false);
  pass.aim_at(targets);
  pass.run(start);

  std::vector<Tensor> results;
  for (const int target : targets) {
    const bool reached = target >= 0 && pass.has_gradient(target);
    if (!reached && !options.allow_unused) {
      throw Error("gradients: the loss does not depend on tensor {}", results.size());
    }
    results.push_back(reached ? pass.gradient(target).dense()
                              : zeros_like(tensors[results.size()]));
    if (reached) detail::sever(results.back(), detail::Severance::gradient);
  }
  return results;
}

bool is_recording() {
  const auto* tape = detail::Recording::innermost();
  return tape != nullptr && tape->records;
}

bool is_training() {
  const auto* tape = detail::Recording::innermost();
  return tape != nullptr && tape->training;
}

}  // namespace heed
