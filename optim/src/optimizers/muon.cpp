#include <heed/autograd/arithmetic.h>
#include <heed/autograd/products.h>
#include <heed/autograd/shaping.h>
#include <heed/core/creation.h>
#include <heed/optim/muon.h>

#include "core/internal/checks.h"
#include "core/internal/tensor_access.h"
#include "optim/src/optimizers/apply_update.h"

namespace heed::optim {
namespace {

// Brings the singular values of a contiguous matrix near 1.
Tensor newton_schulz(const Tensor& matrix, const MuonOptions& options) {
  const auto [a, b, c] = options.ns_coefficients;
  Tensor x = matrix / std::max(std::sqrt(detail::sum_of_squares(matrix)), options.eps);
  const bool is_tall = x.size(0) > x.size(1);  // The smaller Gram matrix is cheaper.
  if (is_tall) x = contiguous(transpose(x));
  for (Index i = 0; i < options.ns_steps; ++i) {
    const Tensor gram = matmul(x, transpose(x));
    x = a * x + matmul(b * gram + c * matmul(gram, gram), x);
  }
  return is_tall ? transpose(x) : x;
}

void muon_update(Update& u, const MuonOptions& options) {
  if (u.weights.numel() == 0) return;
  const double beta = options.momentum;
  Tensor& momentum = u.state.at("momentum_buffer");
  momentum = beta * momentum + (1 - beta) * u.gradient();
  const Tensor direction =
      options.nesterov ? beta * momentum + (1 - beta) * u.gradient() : momentum;

  const Index rows = u.weights.size(0), columns = u.weights.numel() / rows;
  const double adjustment = options.adjust_lr_fn == MuonAdjustment::original
                                ? std::sqrt(std::max(1.0, static_cast<double>(rows) / columns))
                                : 0.2 * std::sqrt(std::max(rows, columns));
  const Tensor orthogonal =
      newton_schulz(detail::dense(reshape(direction, {rows, columns})), options);
  u.weights = (1 - u.lr * u.weight_decay) * u.weights -
              u.lr * adjustment * reshape(orthogonal, u.weights.shape());
}

UpdateRule muon_rule(const MuonOptions& o) {
  if (!(o.momentum >= 0 && o.momentum < 1))
    throw Error("Muon: momentum must be in [0, 1), not {}", o.momentum);
  detail::check_above_zero("Muon", "eps", o.eps);
  if (o.ns_steps < 0 || o.ns_steps > 99)
    throw Error("Muon: ns_steps must be from 0 to 99, not {}", o.ns_steps);
  for (const double coefficient : o.ns_coefficients) {
    if (!std::isfinite(coefficient))
      throw Error("Muon: ns_coefficients must be finite, not {}", coefficient);
  }
  return {"Muon",
          {{"momentum", o.momentum},
           {"nesterov", o.nesterov},
           {"ns_a", o.ns_coefficients[0]},
           {"ns_b", o.ns_coefficients[1]},
           {"ns_c", o.ns_coefficients[2]},
           {"eps", o.eps},
           {"ns_steps", o.ns_steps},
           {"match_rms_adamw", o.adjust_lr_fn == MuonAdjustment::match_rms_adamw}},
          [](const Tensor& weights) {
            if (weights.rank() < 2)
              throw Error("{} is not a matrix; give it to another optimiser, such as AdamW",
                          weights.shape());
            return NamedTensors{{"momentum_buffer", zeros_like(weights)}};
          },
          [o](Update& update) { muon_update(update, o); }};
}

}  // namespace

Muon::Muon(const NamedTensors& parameters, const MuonOptions& options)
    : Optimizer(parameters, muon_rule(options),
                {options.lr, options.weight_decay, options.allow_unused}) {}

MuonSplit split_for_muon(const nn::Parameters& parameters,
                         const std::vector<std::string>& excluded) {
  MuonSplit split;
  for (const std::string& prefix : excluded) split.rest.merge(parameters.all(prefix));
  for (const auto& [name, tensor] : parameters.all()) {
    if (!split.rest.contains(name))
      (tensor.rank() < 2 ? split.rest : split.matrices)[name] = tensor;
  }
  return split;
}

}  // namespace heed::optim
