#include "optim/src/fit/fit_state.h"

#include <charconv>

namespace heed::detail {
namespace {

// Walks the fields of a FitState, to write them into `metadata` or to read them from it.
class StateFields {
 public:
  enum class Mode { write, read };

  StateFields(Metadata& metadata, Mode mode) : metadata_(metadata), mode_(mode) {}

  void visit(FitState& state) {
    visit("first_step", state.first_step);
    visit("first_train_epoch", state.first_train_epoch);
    visit("first_validation_epoch", state.first_validation_epoch);
    visit("step", state.step);
    visit("skipped_in_a_row", state.skipped_in_a_row);
    visit("stopped", state.stopped);
    visit("finished", state.finished);
    visit("random.key", state.random.key);
    visit("random.counter", state.random.counter);
    visit("batches_done", state.batches_done);
    visit("epoch", state.epoch);
    visit("epoch_means", state.epoch_means);
    visit("curve_means", state.curve_means);
    visit("epochs", state.history.epochs);
    visit("curve", state.history.curve);
    visit("best_epoch", state.history.best_epoch);
    visit("best_cost", state.best_cost);
  }

 private:
  void visit(const std::string& key, optim::EpochReport& report) {
    visit(key + ".epoch", report.epoch);
    visit(key + ".train", report.train);
    visit(key + ".validation", report.validation);
    visit(key + ".train_seconds", report.train_seconds);
    visit(key + ".skipped_steps", report.skipped_steps);
    visit(key + ".train_tokens", report.train_tokens);
    visit(key + ".step", report.step);
  }

  void visit(const std::string& key, optim::StepReport& report) {
    visit(key + ".epoch", report.epoch);
    visit(key + ".step", report.step);
    visit(key + ".total_steps", report.total_steps);
    visit(key + ".loss", report.loss);
    visit(key + ".lr", report.lr);
    visit(key + ".grad_norm", report.grad_norm);
  }

  void visit(const std::string& key, MetricMeans& means) {
    visit(key + ".totals", means.totals);
    visit(key + ".counts", means.counts);
  }

  void visit(const std::string& key, optim::Metrics& metrics) {
    const std::string prefix = key + ":";
    for (auto entry = metadata_.lower_bound(prefix);
         entry != metadata_.end() && entry->first.starts_with(prefix); ++entry) {
      metrics.emplace(entry->first.substr(prefix.size()), 0);
    }
    for (auto& [name, value] : metrics) visit(prefix + name, value);
  }

  template <class T>
  void visit(const std::string& key, std::vector<T>& items) {
    std::size_t size = items.size();
    visit(key, size);
    for (std::size_t i = 0; i < size; ++i) {
      if (mode_ == Mode::read) items.emplace_back();
      visit(fmt::format("{}.{}", key, i), items[i]);
    }
  }

  void visit(const std::string& key, bool& flag) {
    int number = flag ? 1 : 0;
    visit(key, number);
    flag = number != 0;
  }

  template <class T>
  void visit(const std::string& key, T& number) {
    std::string& text = metadata_[key];
    if (mode_ == Mode::write) {
      text = fmt::format("{}", number);
      return;
    }
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
    if (error != std::errc() || end != text.data() + text.size() ||
        (std::is_integral_v<T> && text.starts_with('-'))) {
      throw Error("'{}' is missing or not a number", key);
    }
  }

  Metadata& metadata_;
  Mode mode_;
};

}  // namespace

Metadata to_metadata(FitState state) {
  Metadata metadata;
  StateFields(metadata, StateFields::Mode::write).visit(state);
  return metadata;
}

FitState fit_state_from(const Metadata& metadata) {
  Metadata fields = metadata;
  FitState state;
  StateFields(fields, StateFields::Mode::read).visit(state);
  const Index epochs = std::ssize(state.history.epochs);
  if (state.history.best_epoch > epochs || (epochs > 0 && state.history.best_epoch == 0) ||
      (state.finished && epochs == 0)) {
    throw Error("its counts of epochs disagree");
  }
  return state;
}

}  // namespace heed::detail
