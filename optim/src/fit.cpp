#include <heed/autograd/arithmetic.h>
#include <heed/autograd/tape.h>
#include <heed/optim/fit.h>

#include <chrono>
#include <cmath>
#include <set>

#include "core/kernels/checks.h"
#include "core/kernels/parallel.h"
#include "optim/src/apply_update.h"

namespace heed::detail {
namespace {

using namespace optim;

constexpr Index most_skipped_in_a_row = 10;

// Means over batches, each weighted by its count.
class MetricMeans {
 public:
  void add(const BatchResult& result) {
    add("loss", result.loss.item<double>(), result.count);
    for (const auto& [name, value] : result.metrics) add(name, value, result.count);
  }

  Metrics means() const {
    Metrics result;
    for (const auto& [name, total] : totals_) result[name] = total / counts_.at(name);
    return result;
  }

 private:
  void add(const std::string& name, double value, double count) {
    totals_[name] += value * count;
    counts_[name] += count;
  }

  Metrics totals_, counts_;
};

void check_none_left_out(const nn::Parameters& parameters, const Optimizer& optimizer) {
  std::set<const Leaf*> members;
  for (const auto& [name, tensor] : optimizer.parameters()) members.insert(leaf_of(tensor));
  for (const auto& [name, tensor] : parameters.all()) {
    if (!members.contains(leaf_of(tensor))) {
      throw Error(
          "fit: '{}' is trainable, but the optimiser does not have it; freeze it or call add_group",
          name);
    }
  }
}

class Fitter {
 public:
  Fitter(nn::Parameters& parameters, Optimizer& optimizer, const FitOptions& options)
      : parameters_(parameters), optimizer_(optimizer), options_(options) {
    if (options.plateau) plateau_.emplace(optimizer, *options.plateau);
    if (options.average) average_.emplace(parameters.all(), *options.average);
  }

  History run(const BatchSource& train, const BatchSource& validation) {
    optimizer_.discard();
    if (options_.schedule) {
      optimizer_.set_schedule([schedule = options_.schedule, first = optimizer_.steps()](
                                  Index step) { return schedule(step - first); });
    }
    progress_.total_steps = options_.epochs * kernels::ceil_div(train.size, options_.accumulate);
    while (true) {
      ++progress_.epoch;
      EpochReport report = train_epoch(train);
      if (average_) average_->swap();
      report.validation = validate(validation);
      judge(report);
      history_.epochs.push_back(report);
      if (options_.on_epoch) options_.on_epoch(report);
      if (is_finished()) break;
      if (average_) average_->swap();
    }
    if (history_.best_epoch != progress_.epoch && options_.keep_best)
      parameters_.load_state(best_state_);
    return history_;
  }

 private:
  bool is_finished() const {
    const bool stale =
        options_.patience > 0 && progress_.epoch - history_.best_epoch >= options_.patience;
    return stopped_ || stale || progress_.epoch == options_.epochs;
  }

  [[noreturn]] void diverge(const std::string& symptom) const {
    throw Diverged("training diverged at step {}: {}; try a lower learning rate", steps_begun_,
                   symptom);
  }

  BatchResult checked(BatchResult result, const char* kind) const {
    check_floating("fit", result.loss);
    if (result.loss.numel() != 1) {
      throw Error("fit: the loss must have one element, not the shape {}", result.loss.shape());
    }
    check_not_negative("fit", "a batch's count", result.count);
    const auto loss = result.loss.item<double>();
    if (result.count > 0 && (!std::isfinite(loss) || loss > options_.max_loss)) {
      diverge(fmt::format("the {} loss is {:.3g}", kind, loss));
    }
    return result;
  }

  EpochReport train_epoch(const BatchSource& train) {
    const auto start = std::chrono::steady_clock::now();
    EpochReport report{.epoch = progress_.epoch, .train = {}, .validation = {}};
    MetricMeans epoch_means;
    train.for_each([&](const BatchSource::Compute& compute) {
      add_batch(compute, epoch_means);
      if (pending_.batches == options_.accumulate) take_step(report);
      return !stopped_;
    });
    if (pending_.batches > 0) take_step(report);
    report.train = epoch_means.means();
    if (report.train.empty())
      throw Error("fit: epoch {} has no training examples", progress_.epoch);
    report.train_seconds =
        std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();

    for (const auto& [name, weights] : parameters_.all()) {
      if (!std::isfinite(sum_of_squares(weights))) diverge(fmt::format("'{}' is not finite", name));
    }
    return report;
  }

  void add_batch(const BatchSource::Compute& compute, MetricMeans& epoch_means) {
    if (pending_.batches == 0) steps_begun_ = progress_.step + 1;
    default_generator() =
        Generator(options_.seed).fork("fit").fork(optimizer_.steps()).fork(pending_.batches++);
    Tape tape;
    const BatchResult result = checked(compute(), "training");
    if (result.count == 0) return;
    // Weights are relative to the step's first batch, so that a lone batch is not scaled at all.
    if (pending_.count == 0) pending_.unit = result.count;
    tape.backward(result.count == pending_.unit ? result.loss
                                                : result.loss * (result.count / pending_.unit));
    pending_.count += result.count;
    pending_.loss += result.count * result.loss.item<double>();
    epoch_means.add(result);
  }

  void take_step(EpochReport& report) {
    const Pending step = std::exchange(pending_, {});
    ++progress_.step;
    if (step.count == 0) return;
    if (step.count != step.unit) optimizer_.scale_gradients(step.unit / step.count);
    // Even with no limit, this finds gradients that are not finite.
    optimizer_.clip_grad_norm(options_.clip_norm > 0 ? options_.clip_norm : INFINITY);
    progress_.loss = step.loss / step.count;
    progress_.lr = optimizer_.lr();
    if (optimizer_.step()) {
      skipped_in_a_row_ = 0;
      if (average_) average_->update();
    } else {
      ++report.skipped_steps;
      if (++skipped_in_a_row_ == most_skipped_in_a_row) {
        diverge(fmt::format("{} gradients in a row were not finite", most_skipped_in_a_row));
      }
    }
    if (options_.on_step) options_.on_step(progress_);
    stopped_ = options_.should_stop && options_.should_stop();
  }

  Metrics validate(const BatchSource& validation) const {
    const Tape evaluating({.record = false});
    default_generator() = Generator(options_.seed).fork("validation");
    Metrics metrics;
    if (validation.for_each) {
      MetricMeans means;
      validation.for_each([&](const BatchSource::Compute& compute) {
        if (const BatchResult result = checked(compute(), "validation"); result.count > 0)
          means.add(result);
        return true;
      });
      metrics = means.means();
      if (metrics.empty()) throw Error("fit: there are no validation examples");
    }
    if (options_.evaluate) {
      for (const auto& [name, value] : options_.evaluate()) metrics[name] = value;
    }
    return metrics;
  }

  // The chosen metric, with its sign such that lower is better.
  double cost(const Metrics& metrics) const {
    const std::string& name = options_.maximize.empty() ? options_.minimize : options_.maximize;
    if (!metrics.contains(name)) {
      std::string known;
      for (const auto& metric : metrics) known += (known.empty() ? "" : ", ") + metric.first;
      throw Error("fit: validation has no metric '{}', only: {}", name, known);
    }
    return options_.maximize.empty() ? metrics.at(name) : -metrics.at(name);
  }

  void judge(const EpochReport& report) {
    const bool validated = !report.validation.empty();
    const double value = validated ? cost(report.validation) : report.train.at("loss");
    if (plateau_) plateau_->step(value);
    if (validated && history_.best_epoch > 0 && !(value < best_cost_) && !std::isnan(best_cost_))
      return;
    history_.best_epoch = report.epoch;
    best_cost_ = value;
    if (validated && options_.keep_best && !is_finished()) best_state_ = parameters_.snapshot();
  }

  // The batches whose gradients await a step.
  struct Pending {
    Index batches = 0;
    double count = 0;
    double unit = 0;
    double loss = 0;
  };

  nn::Parameters& parameters_;
  Optimizer& optimizer_;
  const FitOptions& options_;
  std::optional<Plateau> plateau_;
  std::optional<WeightAverage> average_;

  Pending pending_;
  StepReport progress_;
  Index steps_begun_ = 0;
  Index skipped_in_a_row_ = 0;
  bool stopped_ = false;
  History history_;
  double best_cost_ = 0;
  NamedTensors best_state_;
};

}  // namespace

History run_fit(nn::Parameters& parameters, Optimizer& optimizer, const BatchSource& train,
                const BatchSource& validation, const FitOptions& options) {
  check_positive("fit", "epochs", options.epochs);
  check_positive("fit", "accumulate", options.accumulate);
  check_not_negative("fit", "clip_norm", options.clip_norm);
  check_not_negative("fit", "patience", static_cast<double>(options.patience));
  if (!validation.for_each && !options.evaluate &&
      (options.patience > 0 || !options.maximize.empty())) {
    throw Error("fit: patience and maximize need validation batches or an evaluate callback");
  }
  check_none_left_out(parameters, optimizer);

  // However it ends, no half-summed gradient stays behind, and what was the caller's is back.
  const auto tidy = [&, schedule = optimizer.schedule(), generator = default_generator()] {
    optimizer.discard();
    optimizer.set_schedule(schedule);
    default_generator() = generator;
  };
  try {
    History history = Fitter(parameters, optimizer, options).run(train, validation);
    tidy();
    return history;
  } catch (...) {
    tidy();
    throw;
  }
}

}  // namespace heed::detail
