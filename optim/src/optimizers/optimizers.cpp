#include <heed/core/creation.h>
#include <heed/optim/optimizers.h>

#include <cmath>

#include "core/internal/checks.h"
#include "optim/src/optimizers/apply_update.h"

namespace heed::optim {
namespace {

// A rule that is one fused kernel, `kernel_for(update)`, over one or two running `averages`.
template <class KernelFor>
UpdateRule fused_rule(const char* name, std::map<std::string, double> settings, bool sparse_rows,
                      const std::vector<std::string>& averages, KernelFor kernel_for) {
  settings["sparse_rows"] = sparse_rows;
  return {name, std::move(settings),
          [averages](const Tensor& weights) {
            NamedTensors state;
            for (const std::string& average : averages) state[average] = zeros_like(weights);
            return state;
          },
          [=](Update& u) { detail::apply_update(kernel_for(u), u, averages, sparse_rows); }};
}

template <class Options>
OptimizerOptions common_options(const Options& o) {
  return {o.lr, o.weight_decay, o.allow_unused};
}

void check_forgetting(const char* name, const char* role, double value) {
  if (!(value >= 0 && value < 1))
    throw Error("{}: {} must be in [0, 1), not {}", name, role, value);
}

// With 0, a weight whose gradients have all been 0 would become 0 / 0.
void check_eps(const char* name, double eps) { detail::check_above_zero(name, "eps", eps); }

UpdateRule sgd_rule(const SGDOptions& o) {
  check_forgetting("SGD", "momentum", o.momentum);
  if (o.nesterov && o.momentum == 0) throw Error("SGD: `nesterov` needs a `momentum` above 0");
  std::vector<std::string> averages;
  if (o.momentum > 0) averages.emplace_back("momentum_buffer");
  return fused_rule("SGD", {{"momentum", o.momentum}, {"nesterov", o.nesterov}}, o.sparse_rows,
                    averages, [o](const Update& u) {
                      return kernels::SgdRule{{.l2 = u.weight_decay}, u.lr, o.momentum, o.nesterov};
                    });
}

template <class Options>
UpdateRule adam_rule(const char* name, const Options& o) {
  check_forgetting(name, "beta1", o.beta1);
  check_forgetting(name, "beta2", o.beta2);
  check_eps(name, o.eps);
  return fused_rule(name, {{"beta1", o.beta1}, {"beta2", o.beta2}, {"eps", o.eps}}, o.sparse_rows,
                    {"exp_avg", "exp_avg_sq"}, [o](const Update& u) {
                      const kernels::Decay decay =
                          std::is_same_v<Options, AdamWOptions>
                              ? kernels::Decay{.shrink = 1 - u.lr * u.weight_decay}
                              : kernels::Decay{.l2 = u.weight_decay};
                      return kernels::AdamRule{decay,
                                               u.lr,
                                               o.beta1,
                                               o.beta2,
                                               o.eps,
                                               1 - std::pow(o.beta1, u.step),
                                               1 - std::pow(o.beta2, u.step)};
                    });
}

UpdateRule rmsprop_rule(const RMSpropOptions& o) {
  check_forgetting("RMSprop", "alpha", o.alpha);
  check_forgetting("RMSprop", "momentum", o.momentum);
  check_eps("RMSprop", o.eps);
  std::vector<std::string> averages{"square_avg"};
  if (o.momentum > 0) averages.emplace_back("momentum_buffer");
  return fused_rule(
      "RMSprop", {{"alpha", o.alpha}, {"eps", o.eps}, {"momentum", o.momentum}}, o.sparse_rows,
      averages, [o](const Update& u) {
        return kernels::RmspropRule{{.l2 = u.weight_decay}, u.lr, o.alpha, o.eps, o.momentum};
      });
}

UpdateRule adadelta_rule(const AdadeltaOptions& o) {
  check_forgetting("Adadelta", "rho", o.rho);
  check_eps("Adadelta", o.eps);
  return fused_rule("Adadelta", {{"rho", o.rho}, {"eps", o.eps}}, o.sparse_rows,
                    {"square_avg", "acc_delta"}, [o](const Update& u) {
                      return kernels::AdadeltaRule{{.l2 = u.weight_decay}, u.lr, o.rho, o.eps};
                    });
}

}  // namespace

SGD::SGD(const NamedTensors& parameters, const SGDOptions& options)
    : Optimizer(parameters, sgd_rule(options), common_options(options)) {}

Adam::Adam(const NamedTensors& parameters, const AdamOptions& options)
    : Optimizer(parameters, adam_rule("Adam", options), common_options(options)) {}

AdamW::AdamW(const NamedTensors& parameters, const AdamWOptions& options)
    : Optimizer(parameters, adam_rule("AdamW", options), common_options(options)) {}

RMSprop::RMSprop(const NamedTensors& parameters, const RMSpropOptions& options)
    : Optimizer(parameters, rmsprop_rule(options), common_options(options)) {}

Adadelta::Adadelta(const NamedTensors& parameters, const AdadeltaOptions& options)
    : Optimizer(parameters, adadelta_rule(options), common_options(options)) {}

}  // namespace heed::optim
