// What an Optimizer holds.
#pragma once

#include <heed/autograd/detail/leaf.h>
#include <heed/core/creation.h>
#include <heed/optim/optimizer.h>

#include <cmath>

namespace heed::detail {

class OptimizerCore {
 public:
  struct StateLayout {
    std::string name;
    Shape shape;
    DType dtype;
  };

  struct Member {
    Tensor weights;
    optim::GroupOptions group;
    NamedTensors state;
    std::vector<StateLayout> layout;  // What the state began with.
    Tensor steps = zeros({}, DType::i64);

    Leaf& leaf() const { return *leaf_of(weights); }
    Gradient& gradient() const { return leaf().gradient(); }
    bool has_gradient() const { return weights.requires_grad() && !gradient().empty(); }
  };

  OptimizerCore(optim::UpdateRule rule, const optim::OptimizerOptions& options)
      : rule(std::move(rule)), options(options) {}
  OptimizerCore(const OptimizerCore&) = delete;
  OptimizerCore& operator=(const OptimizerCore&) = delete;
  ~OptimizerCore() { interval->state = StepInterval::State::discarded; }

  void check_rule() const;
  void check_rates(const optim::GroupOptions& rates) const;
  // An error if `g *= 2` on a `grad()` has made a new tensor, and left the gradient as it was.
  void check_not_rebound() const;
  // An error for anything that would make the next step another than the one that was meant.
  void check_step() const;
  bool has_trainable() const;
  double schedule_factor(Index step) const;
  void start_state(const std::string& name, Member& member) const;
  // `scheduled` is the schedule's factor for this step.
  void apply_gradients(double scheduled);
  // Takes the gradients away.
  void end_interval(StepInterval::State outcome);

  // What is saved, all as tensors. Some share their elements with the optimiser's own.
  NamedTensors state() const;
  // Changes nothing if `given` does not fit. The error then starts with `source`.
  void restore_state(NamedTensors given, const std::string& source);

  const optim::UpdateRule rule;
  const optim::OptimizerOptions options;
  std::map<std::string, Member> members;
  optim::Schedule schedule;
  Tensor steps = zeros({}, DType::i64);
  Tensor lr_scale = ones({}, DType::f64);
  bool skips_next_step = false;

  // A schedule is code, and cannot be saved. Its factor at the last step can, and shows whether a
  // loaded state has the schedule that it had.
  std::optional<double> last_factor;
  bool schedule_is_unchecked = false;

  std::shared_ptr<StepInterval> interval = std::make_shared<StepInterval>();
  // The tensors of the members' models that were frozen when those were added.
  NamedTensors left_out;

 private:
  std::string key(std::string_view name) const { return fmt::format("{}:{}", rule.name, name); }
  NamedTensors running_state() const;
  std::map<std::string, double> settings() const;
  void run_rule(const std::string& name, Member& member, double factor) const;
};

// Allows for another maths library's last bits.
inline bool is_same_setting(double a, double b) {
  return a == b || (std::isfinite(a) && std::abs(a - b) <= 1e-9 * std::abs(a));
}

}  // namespace heed::detail
