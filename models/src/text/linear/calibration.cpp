#include "models/src/text/linear/calibration.h"

#include <cmath>

namespace heed::models::sparse {
namespace {

constexpr double prior_precision = 0.05;

using Vector = std::vector<double>;

double sigmoid(double z) { return 1 / (1 + std::exp(-z)); }

// The loss with its derivatives. No two intercepts interact, so their Hessian is diagonal.
struct Expansion {
  double loss = 0, penalty = 0;
  Vector gradient, intercept_gradient, intercept_curvature;
  std::vector<Vector> hessian, cross;  // [members][members], [units][members]
};

Expansion expand(const Blend& blend, std::span<const Scores> members, const Targets& targets,
                 std::span<const Index> rows, double usual_weight) {
  const Index count = std::ssize(members), units = targets.units();
  Expansion e{.gradient = Vector(count),
              .intercept_gradient = Vector(units),
              .intercept_curvature = Vector(units, prior_precision),
              .hessian = std::vector(count, Vector(count)),
              .cross = std::vector(units, Vector(count))};
  const Scores outputs = blend.apply(members);
  Vector exponentials(units), mean(count);
  for (Index r = 0; r < std::ssize(rows); ++r) {
    const auto z = std::span(outputs).subspan(r * units, units);
    double total = 0;
    if (targets.is_multiclass()) {
      const double highest = std::ranges::max(z);
      for (Index u = 0; u < units; ++u) total += exponentials[u] = std::exp(z[u] - highest);
      e.loss += std::log(total) + highest - z[targets.labels[rows[r]][0]];
    }
    std::ranges::fill(mean, 0);
    for (Index u = 0; u < units; ++u) {
      double error = 0, curvature = 1;
      if (targets.is_regression()) {
        error = z[u] - targets.values[rows[r]];
        e.loss += error * error / 2;
      } else if (targets.is_multiclass()) {
        curvature = exponentials[u] / total;
        error = curvature - targets.has(rows[r], u);
      } else {
        const bool has = targets.has(rows[r], u);
        const double p = sigmoid(z[u]), margin = has ? z[u] : -z[u];
        error = p - has;
        curvature = p * (1 - p);
        e.loss += std::max(0.0, -margin) - std::log(std::max(p, 1 - p));
      }
      for (Index m = 0; m < count; ++m) {
        const double score = members[m][r * units + u];
        e.gradient[m] += error * score;
        (targets.is_multiclass() ? mean[m] : e.cross[u][m]) += curvature * score;
        for (Index n = 0; n < count; ++n)
          e.hessian[m][n] += curvature * score * members[n][r * units + u];
      }
      if (targets.is_multiclass()) continue;
      e.intercept_gradient[u] += error;
      e.intercept_curvature[u] += curvature;
    }
    for (Index m = 0; m < count; ++m) {
      for (Index n = 0; n < count; ++n) e.hessian[m][n] -= mean[m] * mean[n];
    }
  }
  const auto penalise = [&](double offset, double& gradient) {
    e.penalty += prior_precision * offset * offset / 2;
    gradient += prior_precision * offset;
  };
  for (Index m = 0; m < count; ++m) {
    penalise(blend.weights[m] - usual_weight, e.gradient[m]);
    e.hessian[m][m] += prior_precision;
  }
  for (Index u = 0; u < units; ++u) penalise(blend.intercepts[u], e.intercept_gradient[u]);
  return e;
}

// The minimum of the quadratic model with no weight negative. The intercepts are eliminated (a
// Schur complement), and projected Gauss-Seidel solves for the few weights.
Blend newton_step(const Blend& from, Expansion e) {
  const Index count = std::ssize(from.weights), units = std::ssize(from.intercepts);
  for (Index u = 0; u < units; ++u) {
    for (Index m = 0; m < count; ++m) {
      const double share = e.cross[u][m] / e.intercept_curvature[u];
      e.gradient[m] -= share * e.intercept_gradient[u];
      for (Index n = 0; n < count; ++n) e.hessian[m][n] -= share * e.cross[u][n];
    }
  }
  Blend to = from;
  const auto moved = [&](double gradient, const Vector& slopes) {
    for (Index m = 0; m < count; ++m) gradient += slopes[m] * (to.weights[m] - from.weights[m]);
    return gradient;
  };
  for (int sweep = 0; sweep < 2000; ++sweep) {
    for (Index m = 0; m < count; ++m) {
      const double step = moved(e.gradient[m], e.hessian[m]) / e.hessian[m][m];
      to.weights[m] = std::max(0.0, to.weights[m] - step);
    }
  }
  for (Index u = 0; u < units; ++u)
    to.intercepts[u] -= moved(e.intercept_gradient[u], e.cross[u]) / e.intercept_curvature[u];
  return to;
}

void move_halfway(Vector& values, const Vector& towards) {
  for (std::size_t i = 0; i < values.size(); ++i) values[i] = (values[i] + towards[i]) / 2;
}

}  // namespace

Scores Blend::apply(std::span<const Scores> members) const {
  Scores outputs(members[0].size());
  for (std::size_t first = 0; first < outputs.size(); first += intercepts.size()) {
    for (std::size_t u = 0; u < intercepts.size(); ++u) {
      double sum = intercepts[u];
      for (std::size_t m = 0; m < members.size(); ++m) sum += weights[m] * members[m][first + u];
      outputs[first + u] = static_cast<float>(sum);
    }
  }
  return outputs;
}

Blend fit_blend(std::span<const Scores> members, const Targets& targets,
                std::span<const Index> rows, double usual_scale) {
  const double usual_weight = usual_scale / static_cast<double>(members.size());
  Blend blend{Vector(members.size(), usual_weight), Vector(targets.units())};
  Expansion here = expand(blend, members, targets, rows, usual_weight);
  Blend trial = newton_step(blend, here);
  for (int iteration = 0; iteration < 50; ++iteration) {
    Expansion there = expand(trial, members, targets, rows, usual_weight);
    const double gain = here.loss + here.penalty - there.loss - there.penalty;
    if (std::abs(gain) <= 1e-5 * here.loss) break;
    if (gain > 0) {
      blend = trial;
      here = std::move(there);
      trial = newton_step(blend, here);
    } else {
      move_halfway(trial.weights, blend.weights);
      move_halfway(trial.intercepts, blend.intercepts);
    }
  }
  blend.loss = here.loss / static_cast<double>(std::max<std::size_t>(1, rows.size()));
  return blend;
}

std::vector<float> fit_thresholds(const Scores& logits, const Targets& targets,
                                  std::span<const Index> rows) {
  const Index units = targets.units();
  std::vector<float> thresholds(units, 0.5);
  for (Index u = 0; u < units; ++u) {
    std::vector<float> positives, negatives;
    for (Index r = 0; r < std::ssize(rows); ++r)
      (targets.has(rows[r], u) ? positives : negatives).push_back(logits[r * units + u]);
    double best = 0;
    // For calibrated probabilities the best threshold is half the best F1, so at most 0.5.
    for (int tenths = 0; tenths >= -40 && !positives.empty(); --tenths) {
      const double cut = tenths / 10.0;
      const auto above = [&](const std::vector<float>& some) {
        double sum = 0;
        for (const float z : some) sum += std::clamp(z - cut + 0.5, 0.0, 1.0);
        return sum;
      };
      const double hits = above(positives);
      const double f1 =
          2 * hits / (hits + above(negatives) + static_cast<double>(positives.size()));
      if (f1 <= best) continue;
      best = f1;
      thresholds[u] = static_cast<float>(sigmoid(cut));
    }
  }
  return thresholds;
}

}  // namespace heed::models::sparse
