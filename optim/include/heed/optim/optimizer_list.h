// Several optimisers that step as one.
#pragma once

#include <heed/optim/optimizer.h>

#include <functional>
#include <initializer_list>
#include <vector>

namespace heed::optim {

/// Optimisers that divide a model among them, and step as one. It refers to them, so they must
/// outlive it. A parameter that is in two of them is an error.
///
///     optim::fit(parameters, {muon, adamw}, train, loss, {.clip_norm = 1});
class OptimizerList {
 public:
  OptimizerList(Optimizer& only);
  OptimizerList(std::initializer_list<std::reference_wrapper<Optimizer>> optimizers);
  OptimizerList(std::vector<Optimizer>& optimizers);

  /// As Optimizer's, with one norm over all gradients. Either all take the step or none does. Some
  /// may have only frozen parameters.
  bool step() const;
  void discard() const;
  double clip_grad_norm(double max_norm) const;
  void scale_gradients(double factor) const;
  void scale_lr(double factor) const;

  std::size_t size() const { return optimizers_.size(); }
  Optimizer& operator[](std::size_t position) const;
  auto begin() const { return optimizers_.begin(); }
  auto end() const { return optimizers_.end(); }

 private:
  void check_disjoint() const;

  std::vector<std::reference_wrapper<Optimizer>> optimizers_;
};

}  // namespace heed::optim
