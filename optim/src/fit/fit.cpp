// The training loop: batches into steps, and steps into epochs.
#include <heed/autograd/arithmetic.h>
#include <heed/autograd/tape.h>
#include <heed/optim/fit.h>
#include <heed/optim/ranks.h>

#include <chrono>
#include <cmath>

#include "core/kernels/parallel.h"
#include "optim/src/fit/best_epoch.h"
#include "optim/src/fit/fit_checks.h"
#include "optim/src/fit/fit_ranks.h"
#include "optim/src/fit/resumable_run.h"
#include "optim/src/optimizers/apply_update.h"
#include "optim/src/ranks/shared_buffers.h"

namespace heed::detail {
namespace {

using namespace optim;

constexpr Index most_skipped_in_a_row = 10;
constexpr Index curve_points = 200;
constexpr Index steps_per_point_without_a_size = 100;

double clock_seconds() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

void key_randomness(const Generator& common) {
  default_generator() = this_rank() == 0 ? common : common.fork("rank").fork(this_rank());
}

class Fitter {
 public:
  Fitter(nn::Parameters& parameters, const OptimizerList& optimizers, const BatchSource& train,
         const BatchSource& validation, const FitOptions& options)
      : parameters_(parameters),
        optimizers_(optimizers),
        train_(train),
        validation_(validation),
        options_(options),
        total_steps_(options.epochs * kernels::ceil_div(train.size, options.accumulate)) {
    state_.first_step = steps_applied();
    state_.first_train_epoch = train.next_epoch;
    state_.first_validation_epoch = validation.next_epoch;
  }

  History run() {
    optimizers_.discard();
    // The schedule comes before the optimiser's state, which is checked against it.
    const auto firsts = std::make_shared<std::vector<Index>>(optimizers_.size());
    for (std::size_t i = 0; options_.schedule && i < optimizers_.size(); ++i) {
      optimizers_[i].set_schedule([schedule = options_.schedule, firsts, i](Index step) {
        return schedule(step - (*firsts)[i]);
      });
    }
    const bool resumed = run_.resume();
    steps_begun_ = state_.step;
    // All have taken the same steps in this run.
    for (std::size_t i = 0; i < optimizers_.size(); ++i)
      (*firsts)[i] = optimizers_[i].steps() - (steps_applied() - state_.first_step);
    if (resumed && options_.checkpoint.on_resume) options_.checkpoint.on_resume(state_.step);
    while (!state_.finished) {
      train_epoch();
      close_epoch();
      save_checkpoint();
    }
    // A run that had finished before it was resumed has not moved its loaders.
    if (train_.seek) train_.seek(state_.first_train_epoch + epochs_done());
    if (validation_.seek) validation_.seek(state_.first_validation_epoch + epochs_done());
    return state_.history;
  }

 private:
  Index steps_applied() const { return optimizers_[0].steps(); }
  Index epochs_done() const { return std::ssize(state_.history.epochs); }

  // Only between steps, when no gradient is pending.
  void save_checkpoint() {
    if (!run_.has_folder()) return;
    check_weights_finite();
    run_.save();
    if (options_.checkpoint.on_save) options_.checkpoint.on_save(state_.history);
    saved_at_ = clock_seconds();
  }

  // What a callback draws must be the same on every rank.
  void key_callbacks() const {
    default_generator() =
        Generator(options_.seed).fork("callbacks").fork(steps_applied()).fork(epochs_done());
  }

  bool is_interrupted() const { return options_.should_interrupt && options_.should_interrupt(); }

  void check_weights_finite() const {
    for (const auto& [name, weights] : parameters_.all()) {
      if (!std::isfinite(sum_of_squares(weights))) diverge(fmt::format("'{}' is not finite", name));
    }
  }

  [[noreturn]] void diverge(const std::string& symptom) const {
    throw Diverged("training diverged at step {}: {}; try a lower learning rate", steps_begun_,
                   symptom);
  }

  WeightedBatch checked(const BatchSource::Compute& compute, const char* kind) const {
    WeightedBatch batch = weighted_batch(compute);
    // The limit is for whole steps, and not for one rank's share.
    if (const auto loss = batch.result.loss.item<double>(); batch.count > 0 && !std::isfinite(loss))
      check_loss(loss, kind);
    return batch;
  }

  void check_loss(double loss, const char* kind) const {
    if (!std::isfinite(loss) || loss > options_.max_loss) {
      diverge(fmt::format("the {} loss is {:.3g}", kind, loss));
    }
  }

  // From wherever the epoch stands.
  void train_epoch() {
    state_.epoch.epoch = epochs_done() + 1;
    timed_until_ = clock_seconds();
    if (!state_.stopped) {
      train_.for_each(state_.first_train_epoch + epochs_done(), state_.batches_done,
                      [&](const BatchSource::Compute& compute) {
                        add_batch(compute);
                        if (pending_.batches == options_.accumulate) finish_step();
                        return !state_.stopped;
                      });
    }
    if (pending_.batches > 0) finish_step();
    if (state_.epoch_means.totals.empty())
      throw Error("fit: epoch {} has no training examples", state_.epoch.epoch);
    check_weights_finite();
  }

  // Validates and judges the epoch, and readies the next.
  void close_epoch() {
    EpochReport report = state_.epoch;
    report.train = state_.epoch_means.means();
    report.step = state_.step;
    if (run_.average) run_.average->swap();
    try {
      together([&] { report.validation = validate(); });
    } catch (const Interrupted&) {
      if (run_.average) run_.average->swap();
      save_checkpoint();
      throw;
    }
    key_callbacks();
    const double cost = cost_of(report, options_);
    if (run_.plateau) run_.plateau->step(cost);
    update_best_epoch(state_, report, cost);
    state_.history.epochs.push_back(report);
    state_.epoch = {};
    state_.epoch_means = {};
    state_.batches_done = 0;
    if (options_.on_epoch) options_.on_epoch(report);

    const Index since_best = report.epoch - state_.history.best_epoch;
    state_.finished = is_finished(state_, options_);
    if (!state_.finished && since_best == 0 && !report.validation.empty() && options_.keep_best)
      run_.best_weights = parameters_.snapshot();
    NamedTensors last_weights =
        state_.finished && run_.average ? parameters_.snapshot() : NamedTensors();
    if (run_.average) run_.average->swap();
    if (!state_.finished) return;
    if (since_best > 0 && options_.keep_best) last_weights = run_.best_weights;
    if (!last_weights.empty()) run_.load_weights(last_weights);
    run_.best_weights.clear();
  }

  void add_batch(const BatchSource::Compute& compute) {
    if (pending_.batches == 0) {
      steps_begun_ = state_.step + 1;
      buffers_.watch();
    }
    ++state_.batches_done;
    key_randomness(
        Generator(options_.seed).fork("fit").fork(steps_applied()).fork(pending_.batches++));
    if (!compute) return;
    Tape tape;
    const WeightedBatch batch = checked(compute, "training");
    if (batch.count == 0) return;
    if (batch.is_sum && (options_.accumulate > 1 || rank_count() > 1)) {
      throw Error(
          "fit: the loss is a sum, but batches that are accumulated or shared among ranks are "
          "weighted as means; use Reduction::mean");
    }
    if (pending_.totals.count > 0) check_in_proportion(pending_.totals.first_terms, batch.terms);
    // Weights are relative to the step's first batch, so that a lone batch is not scaled at all.
    if (pending_.totals.count == 0) pending_.unit = batch.count;
    const Tensor& loss = batch.result.loss;
    tape.backward(batch.count == pending_.unit ? loss : loss * (batch.count / pending_.unit));
    pending_.totals.add(batch);
  }

  void finish_step() {
    take_step();
    const double now = clock_seconds();
    state_.epoch.train_seconds += now - timed_until_;
    const bool interrupted = on_any_rank(is_interrupted());
    if (interrupted || now - saved_at_ >= options_.checkpoint.every_seconds) save_checkpoint();
    if (interrupted) throw Interrupted();
    timed_until_ = clock_seconds();
  }

  void take_step() {
    const Pending own = std::exchange(pending_, {});
    const BatchTotals step = step_over_ranks(own.totals);
    buffers_.merge(own.totals.count);
    ++state_.step;
    key_callbacks();
    if (step.count == 0) return;
    check_loss(step.loss / step.count, "training");
    state_.epoch_means.add(step.means);
    state_.epoch.train_tokens += step.tokens;
    if (step.count != own.unit) optimizers_.scale_gradients(own.unit / step.count);
    for (const Optimizer& optimizer : optimizers_) {
      if (rank_count() > 1) sum_gradients(optimizer.parameters());
    }
    // Even with no limit, this finds gradients that are not finite.
    const double norm =
        optimizers_.clip_grad_norm(options_.clip_norm > 0 ? options_.clip_norm : INFINITY);
    const StepReport report{state_.epoch.epoch,     state_.step,         total_steps_,
                            step.loss / step.count, optimizers_[0].lr(), norm};
    if (optimizers_.step()) {
      state_.skipped_in_a_row = 0;
      buffers_.update_statistics();
    } else {
      ++state_.epoch.skipped_steps;
      if (++state_.skipped_in_a_row == most_skipped_in_a_row) {
        diverge(fmt::format("{} gradients in a row were not finite", most_skipped_in_a_row));
      }
    }
    if (run_.average) run_.average->update();
    extend_curve(report, step.count);
    if (options_.on_step) options_.on_step(report);
    state_.stopped = on_any_rank(options_.should_stop && options_.should_stop());
  }

  void extend_curve(StepReport report, double count) {
    state_.curve_means.add("loss", report.loss, count);
    const Index spacing = total_steps_ > 0 ? kernels::ceil_div(total_steps_, curve_points)
                                           : steps_per_point_without_a_size;
    if (report.step % spacing != 0 && report.step != total_steps_) return;
    report.loss = std::exchange(state_.curve_means, {}).means().at("loss");
    state_.history.curve.push_back(report);
  }

  Metrics validate() {
    const Tape evaluating({.record = false});
    key_randomness(Generator(options_.seed).fork("validation"));
    Metrics metrics;
    if (validation_.for_each) {
      BatchTotals totals;
      const auto add = [&](const BatchSource::Compute& compute) {
        if (!compute) return true;
        if (const WeightedBatch batch = checked(compute, "validation"); batch.count > 0)
          totals.add(batch);
        if (is_interrupted()) throw Interrupted();
        return true;
      };
      buffers_.watch();
      validation_.for_each(state_.first_validation_epoch + epochs_done(), 0, add);
      buffers_.merge(totals.count);
      metrics = summed_over_ranks(totals).means.means();
      if (metrics.empty()) throw Error("fit: there are no validation examples");
    }
    if (options_.evaluate) {
      for (const auto& [name, value] : from_first_rank(options_.evaluate())) metrics[name] = value;
    }
    if (metrics.contains("loss")) check_loss(metrics.at("loss"), "validation");
    return metrics;
  }

  // The batches whose gradients await a step.
  struct Pending {
    Index batches = 0;
    double unit = 0;
    BatchTotals totals;
  };

  nn::Parameters& parameters_;
  const OptimizerList& optimizers_;
  const BatchSource& train_;
  const BatchSource& validation_;
  const FitOptions& options_;
  const Index total_steps_;
  SharedBuffers buffers_{parameters_};
  ResumableRun run_{parameters_, optimizers_, options_, train_};
  FitState& state_ = run_.state;

  Pending pending_;
  Index steps_begun_ = 0;
  double timed_until_ = 0;
  double saved_at_ = clock_seconds();
};

}  // namespace

History run_fit(nn::Parameters& parameters, const OptimizerList& optimizers,
                const BatchSource& train, const BatchSource& validation,
                const FitOptions& options) {
  const auto shard = [&](Index rank, Index count) {
    for (const BatchSource* source : {&train, &validation}) {
      if (rank_count() > 1 && source->shard) source->shard(rank, count);
    }
  };
  std::vector<Schedule> schedules;
  for (const Optimizer& optimizer : optimizers) schedules.push_back(optimizer.schedule());
  // However it ends, no half-summed gradient stays behind, and what was the caller's is back.
  const auto tidy = [&, generator = default_generator()] {
    optimizers.discard();
    for (std::size_t i = 0; options.schedule && i < optimizers.size(); ++i)
      optimizers[i].set_schedule(schedules[i]);
    default_generator() = generator;
    shard(0, 1);
  };
  History history;
  try {
    together([&] {
      check_fit_options(train, validation, options);
      check_none_left_out(parameters, optimizers);
      shard(this_rank(), rank_count());
      history = Fitter(parameters, optimizers, train, validation, options).run();
    });
  } catch (...) {
    tidy();
    throw;
  }
  tidy();
  return history;
}

}  // namespace heed::detail
