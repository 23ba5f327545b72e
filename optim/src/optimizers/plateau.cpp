#include <heed/core/creation.h>
#include <heed/optim/plateau.h>

#include <cmath>

#include "core/internal/checks.h"
#include "nn/internal/stored_state.h"

namespace heed::optim {

Plateau::Plateau(OptimizerList optimizers, const PlateauOptions& options)
    : optimizers_(std::move(optimizers)), options_(options) {
  detail::check_fraction("Plateau", "factor", options.factor);
  detail::check_fraction("Plateau", "threshold", options.threshold);
  detail::check_not_negative("Plateau", "patience", static_cast<double>(options.patience));
}

bool Plateau::step(double loss) {
  const double margin = std::isinf(best_) ? 0 : options_.threshold * std::abs(best_);
  if (loss < best_ - margin) {
    best_ = loss;
    stale_ = 0;
    return false;
  }
  if (++stale_ <= options_.patience) return false;
  stale_ = 0;
  optimizers_.scale_lr(options_.factor);
  return true;
}

NamedTensors Plateau::snapshot() const {
  return {{"best", tensor(best_)}, {"stale", tensor(stale_)}};
}

void Plateau::load_state(const NamedTensors& state) {
  const NamedTensors loaded = snapshot();
  detail::restore(loaded, state, "load_state: the plateau's state");
  best_ = loaded.at("best").item<double>();
  stale_ = loaded.at("stale").item<Index>();
}

}  // namespace heed::optim
