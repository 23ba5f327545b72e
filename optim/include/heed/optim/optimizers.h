// The optimisers, with PyTorch's equations and defaults.
//
// In all their options:
// - `allow_unused` skips a parameter that got no gradient, which is otherwise an error.
// - `sparse_rows` leaves alone the embedding rows that a batch did not use, running averages and
//   all. That is faster for a large table, but not the dense update's result.
#pragma once

#include <heed/optim/optimizer.h>

namespace heed::optim {

struct SGDOptions {
  double lr = 1e-3;
  double momentum = 0;
  bool nesterov = false;
  double weight_decay = 0;
  bool allow_unused = false;
  bool sparse_rows = false;
};

/// Stochastic gradient descent, with optional momentum.
class SGD : public Optimizer {
 public:
  explicit SGD(const NamedTensors& parameters, const SGDOptions& options = {});
};

struct AdamOptions {
  double lr = 1e-3;
  double beta1 = 0.9;
  double beta2 = 0.999;
  double eps = 1e-8;
  /// Added to the gradient, times the weight.
  double weight_decay = 0;
  bool allow_unused = false;
  bool sparse_rows = false;
};

/// Adam (Kingma and Ba 2015).
class Adam : public Optimizer {
 public:
  explicit Adam(const NamedTensors& parameters, const AdamOptions& options = {});
};

struct AdamWOptions {
  double lr = 1e-3;
  double beta1 = 0.9;
  double beta2 = 0.999;
  double eps = 1e-8;
  /// Each step shrinks the weights by this times the rate.
  double weight_decay = 0.01;
  bool allow_unused = false;
  bool sparse_rows = false;
};

/// Adam with decoupled weight decay (Loshchilov and Hutter 2019).
class AdamW : public Optimizer {
 public:
  explicit AdamW(const NamedTensors& parameters, const AdamWOptions& options = {});
};

struct RMSpropOptions {
  double lr = 1e-2;
  double alpha = 0.99;
  double eps = 1e-8;
  double momentum = 0;
  double weight_decay = 0;
  bool allow_unused = false;
  bool sparse_rows = false;
};

/// RMSprop (Tieleman and Hinton 2012).
class RMSprop : public Optimizer {
 public:
  explicit RMSprop(const NamedTensors& parameters, const RMSpropOptions& options = {});
};

struct AdadeltaOptions {
  double lr = 1;
  double rho = 0.9;
  double eps = 1e-6;
  double weight_decay = 0;
  bool allow_unused = false;
  bool sparse_rows = false;
};

/// Adadelta (Zeiler 2012).
class Adadelta : public Optimizer {
 public:
  explicit Adadelta(const NamedTensors& parameters, const AdadeltaOptions& options = {});
};

}  // namespace heed::optim
