#include "models/src/text/linear/solvers.h"

#include <bit>
#include <cmath>
#include <numeric>

#include "core/kernels/parallel.h"

namespace heed::models::sparse {
namespace {

constexpr int most_rounds = 20, hurried_rounds = 2, inner_sweeps = 10;
constexpr Index first_negatives = 1000;
constexpr float tolerance = 0.05;  // Root mean square of the support vectors' dual gradients.
constexpr int softmax_epochs = 20;
constexpr float softmax_rate = 3;
constexpr float softmax_keep = 0.25;
constexpr float softmax_scale = 0.25;  // Brings logits to about the size of an SVM's scores.

template <class Function>
Lanes each_lane(const Function& function) {
  Lanes result;
  for (int l = 0; l < lane_count; ++l) result[l] = function(l);
  return result;
}

// Written with vectors of four, which every target has: compilers leave the plain loops scalar.
using Quad = float __attribute__((vector_size(16)));
struct Packed {
  Quad low, high;
};

Packed pack(const Lanes& lanes) { return std::bit_cast<Packed>(lanes); }
Packed operator*(Packed a, float b) { return {a.low * b, a.high * b}; }
Packed operator*(Packed a, Packed b) { return {a.low * b.low, a.high * b.high}; }
Packed operator+(Packed a, Packed b) { return {a.low + b.low, a.high + b.high}; }
void operator+=(Lanes& to, Packed more) { to = std::bit_cast<Lanes>(pack(to) + more); }

struct DualRow {
  Lanes target, used;
  Lanes inverse_curvature = {}, alpha = {};
};

// Scaled so that the rows keep their mean squared norm, and the cost its meaning.
LaneWeights naive_bayes_variances(const Problem& problem, const std::vector<DualRow>& duals) {
  LaneWeights positive(problem.columns), negative(problem.columns);
  std::vector<float> energy(problem.columns);
  for (std::size_t i = 0; i < duals.size(); ++i) {
    const Lanes yes =
        each_lane([&](int l) { return duals[i].target[l] > 0 ? duals[i].used[l] : 0; });
    const Lanes no = each_lane([&](int l) { return duals[i].used[l] - yes[l]; });
    for (const Entry entry : problem.rows[i]) {
      positive[entry.index] += pack(yes);
      negative[entry.index] += pack(no);
      energy[entry.index] += entry.value * entry.value;
    }
  }
  std::array<double, lane_count> positives{}, negatives{}, after{};
  for (Index j = problem.first_ngram; j < problem.columns; ++j) {
    for (int l = 0; l < lane_count; ++l) {
      positives[l] += positive[j][l];
      negatives[l] += negative[j][l];
    }
  }
  // Smoothing in proportion to the two sides' sizes gives an unseen n-gram the ratio 0.
  const Lanes odds =
      each_lane([&](int l) { return static_cast<float>((positives[l] + 1) / (negatives[l] + 1)); });
  LaneWeights& variances = positive;
  double before = 0;
  for (Index j = problem.first_ngram; j < problem.columns; ++j) {
    before += energy[j];
    for (int l = 0; l < lane_count; ++l) {
      const float smoothing = std::max(1.0F, odds[l]);  // One text of the smaller side.
      const float ratio = (positive[j][l] + smoothing) / (negative[j][l] * odds[l] + smoothing);
      variances[j][l] = 0.05F + std::abs(std::log(ratio));
      after[l] += variances[j][l] * energy[j];
    }
  }
  for (Index j = 0; j < problem.columns; ++j) {
    variances[j] = each_lane([&](int l) {
      return j < problem.first_ngram ? 1 : variances[j][l] * static_cast<float>(before / after[l]);
    });
  }
  return std::move(variances);
}

// Empty if all are 1.
LaneWeights variances_of(Prior prior, const Problem& problem, const std::vector<DualRow>& duals) {
  if (prior == Prior::uniform) return {};
  if (prior == Prior::naive_bayes) return naive_bayes_variances(problem, duals);
  LaneWeights variances(problem.columns);
  for (Index j = 0; j < problem.first_ngram; ++j) variances[j].fill(1);
  return variances;
}

}  // namespace

Lanes dot(const SparseRow& row, const LaneWeights& weights) {
  Packed sum{};
  for (const Entry entry : row) sum = sum + pack(weights[entry.index]) * entry.value;
  return std::bit_cast<Lanes>(sum);
}

LaneWeights solve_dual(const Problem& problem, std::span<const Lane> lanes, Prior prior, float cost,
                       Generator random) {
  const Targets& targets = problem.targets;
  const bool ridge = targets.is_regression();
  Lanes positive_cost{};
  for (int l = 0; l < lane_count; ++l) {
    const bool is_weighted = l < std::ssize(lanes) && !targets.positive_weights.empty();
    positive_cost[l] = is_weighted ? cost * targets.positive_weights[lanes[l].unit] : cost;
  }
  // What the loss adds to the dual's Hessian.
  const auto diagonal = [positive = each_lane([&](int l) { return 0.5F / positive_cost[l]; }),
                         negative = 0.5F / cost](const DualRow& dual, int l) {
    return dual.target[l] > 0 ? positive[l] : negative;
  };
  std::vector<DualRow> duals(problem.rows.size());
  for (Index i = 0; i < std::ssize(duals); ++i) {
    for (int l = 0; l < std::ssize(lanes); ++l) {
      duals[i].target[l] = ridge ? targets.values[i] : targets.has(i, lanes[l].unit) ? 1 : -1;
      duals[i].used[l] = problem.fold_of[i] != lanes[l].held_out_fold;
    }
  }
  const LaneWeights variances = variances_of(prior, problem, duals);
  for (Index i = 0; i < std::ssize(duals); ++i) {
    Lanes norm{};
    if (variances.empty()) {
      norm.fill(problem.squared_norms[i]);
    } else {
      Packed sum{};
      for (const Entry entry : problem.rows[i])
        sum = sum + pack(variances[entry.index]) * (entry.value * entry.value);
      norm = std::bit_cast<Lanes>(sum);
    }
    duals[i].inverse_curvature =
        each_lane([&](int l) { return duals[i].used[l] / (norm[l] + diagonal(duals[i], l)); });
  }

  // weights = variances * sum(alpha * row). For an SVM, alpha has its target's sign.
  LaneWeights weights(problem.columns);
  // Returns whether every lane has converged on `order`.
  const auto sweep = [&](std::vector<Index>& order) {
    random.shuffle(order);
    Lanes squares{}, moved{};
    for (const Index i : order) {
      DualRow& dual = duals[i];
      const Lanes score = dot(problem.rows[i], weights);
      const Lanes step = each_lane([&](int l) {
        const float gradient = score[l] - dual.target[l] + diagonal(dual, l) * dual.alpha[l];
        const float free = -gradient * dual.inverse_curvature[l];
        return ridge || (dual.alpha[l] + free) * dual.target[l] > 0 ? free : -dual.alpha[l];
      });
      if (step == Lanes{}) continue;
      for (int l = 0; l < lane_count; ++l) {
        if (step[l] == 0) continue;
        dual.alpha[l] += step[l];
        const float gradient = step[l] / dual.inverse_curvature[l];
        squares[l] += gradient * gradient;
        ++moved[l];
      }
      const Packed steps = pack(step);
      if (variances.empty()) {
        for (const Entry entry : problem.rows[i]) weights[entry.index] += steps * entry.value;
      } else {
        for (const Entry entry : problem.rows[i])
          weights[entry.index] += steps * entry.value * pack(variances[entry.index]);
      }
    }
    for (int l = 0; l < lane_count; ++l) {
      if (squares[l] > tolerance * tolerance * moved[l]) return false;
    }
    return true;
  };
  // Shrinking: with many classes few rows are support vectors, and sweeps of those are cheap.
  const auto converge_on = [&](std::vector<Index> active) {
    for (int inner = 0; inner < inner_sweeps; ++inner) {
      std::erase_if(active, [&](Index i) { return duals[i].alpha == Lanes{}; });
      if (sweep(active)) break;
    }
  };
  std::vector<Index> all(duals.size());
  std::iota(all.begin(), all.end(), 0);
  if (problem.is_hurried) {
    // After the positives and a sample of the rest, a full sweep has only hard negatives to find.
    std::vector<Index> some = all;
    std::erase_if(some, [&](Index i) {
      return std::ranges::max(duals[i].target) <= 0 &&
             random.below(std::ssize(all)) >= first_negatives;
    });
    sweep(some);
    converge_on(some);
  }
  const int rounds = problem.is_hurried ? hurried_rounds : most_rounds;
  for (int round = 0; round < rounds && !sweep(all); ++round) converge_on(all);
  return weights;
}

std::vector<LaneWeights> solve_softmax(const Problem& problem, int held_out_fold,
                                       Generator random) {
  const Index classes = problem.targets.classes, blocks = kernels::ceil_div(classes, lane_count);
  std::vector<Index> order;
  for (Index i = 0; i < std::ssize(problem.rows); ++i) {
    if (problem.fold_of[i] != held_out_fold) order.push_back(i);
  }
  // [columns, blocks] while training, so that an n-gram's weights are contiguous.
  std::vector<Lanes> weights(problem.columns * blocks), scores(blocks);
  const auto score = [&](Index c) -> float& { return scores[c / lane_count][c % lane_count]; };
  const auto add_scaled = [&](Lanes* to, const Lanes* from, float scale) {
    for (Index b = 0; b < blocks; ++b) to[b] += pack(from[b]) * scale;
  };
  const auto steps = static_cast<float>(softmax_epochs * order.size());
  SparseRow kept;
  Index step = 0;
  for (int epoch = 0; epoch < softmax_epochs; ++epoch) {
    random.shuffle(order);
    for (const Index i : order) {
      const float rate = softmax_rate * (1 - static_cast<float>(step++) / steps);
      kept.resize(problem.rows[i].size());
      std::size_t count = 0;
      for (const Entry entry : problem.rows[i]) {
        // The constant is left out: at this rate its weights would be noise.
        kept[count] = {entry.index, entry.value / softmax_keep};
        count += entry.index > 0 && random.uniform() < softmax_keep;
      }
      kept.resize(count);
      std::ranges::fill(scores, Lanes{});
      for (const Entry entry : kept)
        add_scaled(scores.data(), &weights[entry.index * blocks], entry.value);
      float highest = score(0), total = 0;
      for (Index c = 0; c < classes; ++c) highest = std::max(highest, score(c));
      for (Index c = 0; c < classes; ++c) total += score(c) = std::exp(score(c) - highest);
      const Index label = problem.targets.labels[i][0];
      if (score(label) > 0.998F * total) continue;
      score(label) -= total;
      for (const Entry entry : kept)
        add_scaled(&weights[entry.index * blocks], scores.data(), -rate * entry.value / total);
    }
  }
  std::vector<LaneWeights> by_block(blocks, LaneWeights(problem.columns));
  for (Index j = 0; j < problem.columns; ++j) {
    for (Index b = 0; b < blocks; ++b)
      by_block[b][j] = each_lane([&](int l) { return weights[j * blocks + b][l] * softmax_scale; });
  }
  return by_block;
}

}  // namespace heed::models::sparse
