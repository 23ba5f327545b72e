#include "models/src/text/linear/linear_model.h"

#include <fmt/format.h>

#include <atomic>
#include <cmath>
#include <numeric>
#include <thread>

#include "core/kernels/parallel.h"
#include "models/src/text/linear/folds.h"
#include "models/src/text/linear/solvers.h"

namespace heed::models::sparse {
namespace {

constexpr Index most_held_out_scores = 20'000'000;
constexpr Index most_softmax_weights = 32'000'000;
constexpr double least_blend_weight = 1;
constexpr Index units_for_a_hurry = 256;
constexpr Index rows_to_choose_cost = 4000;
constexpr Index weight_budget = 4'000'000, least_weights_per_unit = 1500;
// Work is counted in non-zero entries times blocks of lanes: a sweep of every unit's solver.
constexpr double most_work_for_all_folds = 1.5e8, most_work_for_blend = 6e8;

struct Member {
  const char* name;
  Prior prior = Prior::uniform;
  bool is_softmax = false;
};

class Trainer {
 public:
  Trainer(const Problem& problem, const LinearOptions& options)
      : problem_(problem), options_(options), units_(problem.targets.units()) {}

  // Those of the first `folds` folds.
  std::vector<Index> held_out_rows(int folds) const {
    std::vector<Index> rows;
    for (Index i = 0; i < std::ssize(problem_.rows); ++i) {
      if (problem_.fold_of[i] < folds) rows.push_back(i);
    }
    return rows;
  }

  Scores cross_validate(const Member& member, float cost, int folds) const {
    const std::vector<Index> rows = held_out_rows(folds);
    Scores scores(rows.size() * units_);
    const auto record = [&](std::span<const Lane> lanes, const LaneWeights& weights) {
      for (Index r = 0; r < std::ssize(rows); ++r) {
        const int fold = problem_.fold_of[rows[r]];
        if (std::ranges::find(lanes, fold, &Lane::held_out_fold) == lanes.end()) continue;
        const Lanes score = dot(problem_.rows[rows[r]], weights);
        for (Index l = 0; l < std::ssize(lanes); ++l) {
          if (lanes[l].held_out_fold == fold) scores[r * units_ + lanes[l].unit] = score[l];
        }
      }
    };
    const std::string stage = fmt::format("cross-validating {}", member.name);
    if (member.is_softmax) {
      run(stage, folds, [&](Index task) {
        const int fold = static_cast<int>(task);
        const auto weights = solve_softmax(problem_, fold, random("softmax", fold));
        const std::vector<Lane> lanes = lanes_for(fold, fold + 1);
        for (Index b = 0; b < std::ssize(weights); ++b) record(block(lanes, b), weights[b]);
      });
    } else {
      const std::vector<Lane> lanes = lanes_for(0, folds);
      run(stage, kernels::ceil_div(std::ssize(lanes), lane_count), [&](Index b) {
        record(block(lanes, b),
               solve_dual(problem_, block(lanes, b), member.prior, cost, random("folds", b)));
      });
    }
    return scores;
  }

  Blend blend(std::span<const Scores> members, int folds) const {
    return fit_blend(members, problem_.targets, held_out_rows(folds),
                     problem_.targets.is_regression() ? 1 : 4);
  }

  // Walks from 1 by factors of 3, while the calibrated held-out loss falls by over 0.2%.
  float choose_cost(const Member& member, int most_folds) const {
    int folds = 1;
    while (folds < most_folds && std::ssize(held_out_rows(folds)) < rows_to_choose_cost) ++folds;
    // Spare lanes cost nothing.
    if (units_ == 1) folds = most_folds;
    const auto loss_at = [&](float cost) {
      const Scores scores = cross_validate(member, cost, folds);
      return blend({&scores, 1}, folds).loss;
    };
    float best = 1;
    double least = loss_at(best);
    for (const float factor : {1 / 3.0F, 3.0F}) {
      for (int step = 0; step < (factor < 1 ? 3 : 2); ++step) {
        const double loss = loss_at(best * factor);
        if (loss >= 0.998 * least) break;
        least = loss;
        best *= factor;
      }
      if (best != 1) break;
    }
    return best;
  }

  // Trains the members on all rows, and gives `model` their blended and pruned weights.
  void refit(std::span<const Member> members, const Blend& blend, float cost,
             LinearModel& model) const {
    std::vector<LaneWeights> softmax;
    for (std::size_t m = 0; m < members.size(); ++m) {
      if (members[m].is_softmax && blend.weights[m] > 0) {
        run("refitting softmax", 1,
            [&](Index) { softmax = solve_softmax(problem_, no_fold, random("softmax", no_fold)); });
      }
    }
    const std::vector<Moments> moments = column_moments();
    const std::vector<Lane> lanes = lanes_for(no_fold, no_fold + 1);
    std::vector<SparseRow> by_unit(units_);
    model.bias.assign(blend.intercepts.begin(), blend.intercepts.end());
    run("refitting", kernels::ceil_div(units_, lane_count), [&](Index b) {
      LaneWeights sum(problem_.columns);
      for (std::size_t m = 0; m < members.size(); ++m) {
        const auto share = static_cast<float>(blend.weights[m]);
        if (share == 0) continue;
        const LaneWeights weights =
            members[m].is_softmax
                ? std::move(softmax[b])
                : solve_dual(problem_, block(lanes, b), members[m].prior, cost, random("refit", b));
        for (Index j = 0; j < problem_.columns; ++j) {
          for (int l = 0; l < lane_count; ++l) sum[j][l] += share * weights[j][l];
        }
      }
      for (const Lane lane : block(lanes, b))
        by_unit[lane.unit] = prune(sum, lane.unit % lane_count, moments, model.bias[lane.unit]);
    });
    model.starts.assign(problem_.columns + 1, 0);
    for (const SparseRow& unit : by_unit) {
      for (const Entry entry : unit) ++model.starts[entry.index + 1];
    }
    std::partial_sum(model.starts.begin(), model.starts.end(), model.starts.begin());
    model.weights.resize(model.starts.back());
    model.units.resize(model.starts.back());
    std::vector<Index> next = model.starts;
    for (std::int32_t unit = 0; unit < units_; ++unit) {
      for (const Entry entry : by_unit[unit]) {
        model.units[next[entry.index]] = unit;
        model.weights[next[entry.index]++] = entry.value;
      }
    }
  }

 private:
  struct Moments {
    double mean = 0, mean_square = 0;
  };

  std::vector<Moments> column_moments() const {
    std::vector<Moments> moments(problem_.columns);
    const double share = 1 / static_cast<double>(problem_.rows.size());
    for (const SparseRow& row : problem_.rows) {
      for (const Entry entry : row) {
        moments[entry.index].mean += share * entry.value;
        moments[entry.index].mean_square += share * entry.value * entry.value;
      }
    }
    return moments;
  }

  // Keeps the weights that move the scores most. The mean effect of the rest goes to the bias.
  SparseRow prune(const LaneWeights& weights, Index lane, const std::vector<Moments>& moments,
                  float& bias) const {
    SparseRow kept;
    for (std::int32_t j = 0; j < problem_.columns; ++j) {
      if (weights[j][lane] != 0) kept.push_back({j, weights[j][lane]});
    }
    const Index most =
        std::max(least_weights_per_unit + problem_.first_ngram, weight_budget / units_);
    if (std::ssize(kept) <= most) return kept;
    const auto end = kept.begin() + most;
    std::ranges::nth_element(kept, end, std::greater(), [&](Entry entry) {
      return std::pair(entry.value * entry.value * moments[entry.index].mean_square, entry.index);
    });
    double dropped = 0;
    for (const Entry entry : std::span(end, kept.end()))
      dropped += entry.value * moments[entry.index].mean;
    bias += static_cast<float>(dropped);
    return {kept.begin(), end};
  }

  // A unit's folds are neighbours, as they have much the same support vectors.
  std::vector<Lane> lanes_for(int first_fold, int end_fold) const {
    std::vector<Lane> lanes;
    for (Index unit = 0; unit < units_; ++unit) {
      for (int fold = first_fold; fold < end_fold; ++fold) lanes.push_back({unit, fold});
    }
    return lanes;
  }

  static std::span<const Lane> block(std::span<const Lane> lanes, Index b) {
    return lanes.subspan(b * lane_count,
                         std::min<Index>(lane_count, std::ssize(lanes) - b * lane_count));
  }

  Generator random(std::string_view purpose, Index task) const {
    return Generator(options_.seed).fork(purpose).fork(static_cast<std::uint64_t>(task));
  }

  void run(std::string_view stage, Index tasks, const std::function<void(Index)>& task) const {
    std::atomic<Index> done = 0;
    std::atomic<bool> has_failed = false;
    const std::thread::id caller = std::this_thread::get_id();
    if (options_.on_progress) options_.on_progress(stage, 0, tasks);
    kernels::parallel_for(tasks, [&](Index i) {
      if (has_failed) return;
      try {
        task(i);
        ++done;
        if (options_.on_progress && std::this_thread::get_id() == caller)
          options_.on_progress(stage, done, tasks);
      } catch (...) {
        has_failed = true;  // So that an interrupt need not wait for the other tasks.
        throw;
      }
    });
  }

  const Problem& problem_;
  const LinearOptions& options_;
  Index units_;
};

// With one fold, the rows that must be held out are all of it.
void apply_held_out(const std::vector<HeldOut>& wishes, int folds, std::vector<int>& fold_of) {
  const bool is_given = folds == 1 && std::ranges::count(wishes, HeldOut::always) > 0;
  for (std::size_t i = 0; i < wishes.size(); ++i) {
    if (wishes[i] == HeldOut::always) {
      fold_of[i] %= folds;
    } else if (is_given || wishes[i] == HeldOut::never) {
      fold_of[i] = folds;
    }
  }
}

}  // namespace

LinearFit fit_linear(const TokenSource& tokens_of, const Targets& targets,
                     const LinearOptions& options) {
  const Index texts = targets.rows(), units = targets.units();
  const Generator random(options.seed);
  // A pass over long texts takes many seconds, so it tells its progress, and can be interrupted.
  const auto in_stage = [&, caller = std::this_thread::get_id()](const char* stage) {
    return [&, caller, stage](Index i) {
      if (options.on_progress && std::this_thread::get_id() == caller)
        options.on_progress(stage, i, texts);
      return tokens_of(i);
    };
  };
  FeatureOptions features = choose_features(texts, tokens_of, targets.is_multiclass());
  const Index size = features.vector_size = std::ssize(options.vectors) / texts;
  LinearFit fit{{Vectorizer::fit(texts, in_stage("counting n-grams"), features)}};
  const Vectorizer& vectorizer = fit.model.vectorizer;

  // Folds are fifths, or smaller if a fifth's scores would not fit in memory.
  const Index parts = std::max<Index>(5, kernels::ceil_div(texts * units, most_held_out_scores));
  Problem problem{std::vector<SparseRow>(texts), vectorizer.columns(), vectorizer.first_ngram(),
                  targets,
                  assign_folds(tokens_of, targets, static_cast<int>(parts), random.fork("split"))};
  const auto tokens_to_weigh = in_stage("weighting n-grams");
  kernels::parallel_blocks(texts, 64, [&](Index begin, Index end) {
    for (Index i = begin; i < end; ++i)
      problem.rows[i] = vectorizer.row(tokens_to_weigh(i), options.vectors.subspan(i * size, size));
  });

  for (const SparseRow& row : problem.rows) {
    float& norm = problem.squared_norms.emplace_back();
    for (const Entry entry : row) norm += entry.value * entry.value;
  }

  double work = 0;
  for (const SparseRow& row : problem.rows)
    work += static_cast<double>(std::ssize(row) * kernels::ceil_div(units, lane_count));
  const bool blends = work <= most_work_for_blend;
  problem.is_hurried = !blends && units >= units_for_a_hurry;
  fit.folds = work <= most_work_for_all_folds && texts * units <= most_held_out_scores ? 5 : 1;
  std::vector<Member> members{{targets.is_regression() ? "ridge" : "SVM"}};
  if (blends && size > 0) members.push_back({"sentence vectors", Prior::vectors_only});
  if (blends && !targets.is_regression()) members.push_back({"NB-SVM", Prior::naive_bayes});
  if (blends && targets.is_multiclass() && problem.columns * units <= most_softmax_weights)
    members.push_back({.name = "softmax", .is_softmax = true});

  apply_held_out(options.held_out, fit.folds, problem.fold_of);
  const Trainer trainer(problem, options);
  fit.cost = options.cost ? static_cast<float>(*options.cost)
             : blends     ? trainer.choose_cost(members[0], fit.folds)
                          : 1;
  std::vector<Scores> scores;
  scores.reserve(members.size());
  for (const Member& member : members)
    scores.push_back(trainer.cross_validate(member, fit.cost, fit.folds));
  Blend blend = trainer.blend(scores, fit.folds);
  // A few unrelated rows a class predict nothing of each other, yet must still be learnt.
  const double lacking =
      least_blend_weight - std::reduce(blend.weights.begin(), blend.weights.end());
  if (lacking > 0 && !targets.is_regression()) {
    for (double& weight : blend.weights) weight += lacking / static_cast<double>(members.size());
  }
  for (std::size_t m = 0; m < members.size(); ++m)
    fit.members.push_back({members[m].name, blend.weights[m]});
  fit.held_out_rows = trainer.held_out_rows(fit.folds);
  fit.held_out_outputs = blend.apply(scores);
  scores.clear();
  trainer.refit(members, blend, fit.cost, fit.model);
  return fit;
}

}  // namespace heed::models::sparse
