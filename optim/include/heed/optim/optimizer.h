// What every optimiser does: stepping, gradient clipping, parameter groups, schedules and saving.
// An optimiser belongs to one thread at a time.
//
// `backward` adds to every trainable parameter that the loss depends on, and `step` takes away only
// its own optimiser's gradients. So several optimisers may share a loss, and one may accumulate
// over several of another's steps.
//
// But a GAN's generator leaves a gradient in the discriminator too. So `step` throws if a pass that
// ended in another optimiser's step has been added to one that did not. Call `discard()` before the
// discriminator's own pass, or freeze it during the generator's. If the passes are meant to add up,
// call `keep_gradients()` before `step`.
#pragma once

#include <heed/core/tensor.h>
#include <heed/optim/schedules.h>
#include <heed/optim/update_rule.h>

#include <filesystem>
#include <memory>
#include <optional>

namespace heed::optim {

/// What a group of parameters does differently from the optimiser's own options.
struct GroupOptions {
  std::optional<double> lr = {};
  std::optional<double> weight_decay = {};
};

/// What an optimiser has, whatever its rule.
struct OptimizerOptions {
  double lr = 1e-3;
  double weight_decay = 0;
  /// Skips a parameter that got no gradient, which is otherwise an error.
  bool allow_unused = false;
};

/// Applies an UpdateRule to parameters. Any built-in optimiser can be moved into a plain Optimizer,
/// and stays itself.
class Optimizer {
 public:
  Optimizer(const NamedTensors& parameters, UpdateRule rule, const OptimizerOptions& options = {});
  Optimizer(Optimizer&&) noexcept;
  Optimizer& operator=(Optimizer&&) noexcept;
  virtual ~Optimizer();

  /// Applies the gradients and takes them away. A trainable parameter without one is an error. So
  /// is a gradient left over from another optimiser's step, as in a GAN's loop with no `discard`.
  /// Returns false, with no weight changed, if `clip_grad_norm` found them not finite.
  bool step();
  /// Takes the gradients away without applying them.
  void discard();
  /// Says that the gradients so far are all meant for the next step, whichever other optimisers
  /// have stepped between their passes.
  void keep_gradients();

  /// Scales the gradients down, if need be, to a joint norm of `max_norm`. Returns the norm before.
  double clip_grad_norm(double max_norm);
  void scale_gradients(double factor);

  /// Gives these parameters settings of their own, adding any that are new to the optimiser. An
  /// option that is not given stays as it was for each of them.
  ///
  ///     adam.add_group(parameters.all("embed"), {.lr = 1e-4, .weight_decay = 0});
  void add_group(const NamedTensors& parameters, const GroupOptions& options = {});

  NamedTensors parameters() const;

  /// Every group's rate is multiplied by the schedule's factor for `steps()`.
  void set_schedule(Schedule schedule);
  const Schedule& schedule() const;
  /// Multiplies every group's rate from now on.
  void scale_lr(double factor);
  /// The next step's rate, for parameters that are in no group.
  double lr() const;
  /// The number of steps applied.
  Index steps() const;

  /// A copy of the rule's state, step counts, options, groups and `scale_lr`'s factor. Loading
  /// it into an optimiser with other options is an error, and so is then stepping with another
  /// schedule, unless `set_schedule` comes after the load.
  NamedTensors snapshot() const;
  void load_state(const NamedTensors& state);
  void save(const std::filesystem::path& path) const;
  void load(const std::filesystem::path& path);

 private:
  friend class OptimizerList;
  detail::OptimizerCore& core() const;

  std::unique_ptr<detail::OptimizerCore> core_;
};

}  // namespace heed::optim
