#include <heed/optim/optimizers.h>

#include <cmath>

#include "core/internal/checks.h"
#include "optim/src/optimizer_setup.h"

namespace heed::optim {
namespace {

using detail::OptimizerSetup;
using detail::UpdateRates;

template <class Options, class Rule>
OptimizerSetup setup_for(const char* name, const Options& o,
                         std::map<std::string, double> rule_options,
                         std::vector<std::string> averages, Rule rule) {
  return {name,
          o.lr,
          o.weight_decay,
          o.allow_unused,
          o.sparse_rows,
          std::move(rule_options),
          std::move(averages),
          rule};
}

void check_forgetting(const char* name, const char* role, double value) {
  if (!(value >= 0 && value < 1))
    throw Error("{}: {} must be in [0, 1), not {}", name, role, value);
}

// With 0, a weight whose gradients have all been 0 would become 0 / 0.
void check_eps(const char* name, double eps) { detail::check_above_zero(name, "eps", eps); }

OptimizerSetup sgd_setup(const SGDOptions& o) {
  check_forgetting("SGD", "momentum", o.momentum);
  if (o.nesterov && o.momentum == 0) throw Error("SGD: nesterov needs a momentum above 0");
  std::vector<std::string> averages;
  if (o.momentum > 0) averages.emplace_back("momentum_buffer");
  return setup_for(
      "SGD", o, {{"momentum", o.momentum}, {"nesterov", o.nesterov}}, averages,
      [o](const UpdateRates& rates) {
        return kernels::SgdRule{{.l2 = rates.weight_decay}, rates.lr, o.momentum, o.nesterov};
      });
}

template <class Options>
OptimizerSetup adam_setup(const char* name, const Options& o) {
  check_forgetting(name, "beta1", o.beta1);
  check_forgetting(name, "beta2", o.beta2);
  check_eps(name, o.eps);
  return setup_for(name, o, {{"beta1", o.beta1}, {"beta2", o.beta2}, {"eps", o.eps}},
                   {"exp_avg", "exp_avg_sq"}, [o](const UpdateRates& rates) {
                     const kernels::Decay decay =
                         std::is_same_v<Options, AdamWOptions>
                             ? kernels::Decay{.shrink = 1 - rates.lr * rates.weight_decay}
                             : kernels::Decay{.l2 = rates.weight_decay};
                     return kernels::AdamRule{decay,
                                              rates.lr,
                                              o.beta1,
                                              o.beta2,
                                              o.eps,
                                              1 - std::pow(o.beta1, rates.step),
                                              1 - std::pow(o.beta2, rates.step)};
                   });
}

OptimizerSetup rmsprop_setup(const RMSpropOptions& o) {
  check_forgetting("RMSprop", "alpha", o.alpha);
  check_forgetting("RMSprop", "momentum", o.momentum);
  check_eps("RMSprop", o.eps);
  std::vector<std::string> averages{"square_avg"};
  if (o.momentum > 0) averages.emplace_back("momentum_buffer");
  return setup_for("RMSprop", o, {{"alpha", o.alpha}, {"eps", o.eps}, {"momentum", o.momentum}},
                   averages, [o](const UpdateRates& rates) {
                     return kernels::RmspropRule{
                         {.l2 = rates.weight_decay}, rates.lr, o.alpha, o.eps, o.momentum};
                   });
}

OptimizerSetup adadelta_setup(const AdadeltaOptions& o) {
  check_forgetting("Adadelta", "rho", o.rho);
  check_eps("Adadelta", o.eps);
  return setup_for(
      "Adadelta", o, {{"rho", o.rho}, {"eps", o.eps}}, {"square_avg", "acc_delta"},
      [o](const UpdateRates& rates) {
        return kernels::AdadeltaRule{{.l2 = rates.weight_decay}, rates.lr, o.rho, o.eps};
      });
}

}  // namespace

SGD::SGD(const NamedTensors& parameters, const SGDOptions& options)
    : Optimizer(parameters, sgd_setup(options)) {}

Adam::Adam(const NamedTensors& parameters, const AdamOptions& options)
    : Optimizer(parameters, adam_setup("Adam", options)) {}

AdamW::AdamW(const NamedTensors& parameters, const AdamWOptions& options)
    : Optimizer(parameters, adam_setup("AdamW", options)) {}

RMSprop::RMSprop(const NamedTensors& parameters, const RMSpropOptions& options)
    : Optimizer(parameters, rmsprop_setup(options)) {}

Adadelta::Adadelta(const NamedTensors& parameters, const AdadeltaOptions& options)
    : Optimizer(parameters, adadelta_setup(options)) {}

}  // namespace heed::optim
