#include "optim/src/fit/resumable_run.h"

#include <heed/optim/ranks.h>

#include <algorithm>

#include "nn/internal/stored_state.h"
#include "optim/src/fit/fit_ranks.h"
#include "optim/src/ranks/shared_buffers.h"

namespace heed::detail {
namespace {

std::string optimizer_part(std::size_t position) {
  return position == 0 ? "optimizer" : fmt::format("optimizer{}", position + 1);
}

}  // namespace

ResumableRun::ResumableRun(nn::Parameters& parameters, const optim::OptimizerList& optimizers,
                           const optim::FitOptions& options, const BatchSource& train)
    : parameters_(parameters),
      optimizers_(optimizers),
      options_(options),
      identity_(parameters, options, train, optimizers.size()),
      base_(parameters, options) {
  if (options.plateau) plateau.emplace(optimizers, *options.plateau);
  if (options.average) average.emplace(averaged_tensors(parameters), *options.average);
  if (!options.checkpoint.folder.empty() && optim::this_rank() == 0)
    folder_.emplace(options.checkpoint);
}

bool ResumableRun::resume() {
  const std::optional<Checkpoint> saved = folder_ ? folder_->load(identity_) : std::nullopt;
  if (saved) restore(*saved, "cannot resume from " + folder_->file().string());
  if (optim::rank_count() > 1) {
    const StoredCheckpoint first = from_first_rank(identity_.store(checkpoint()));
    if (const std::string changed = identity_.changes_since(first.metadata); !changed.empty())
      throw Error("this run differs from rank 0's: {}", changed);
    restore(unpacked(first), "this model differs from rank 0's");
  }
  return on_any_rank(saved.has_value());
}

void ResumableRun::save() { folder_->save(identity_.store(checkpoint())); }

void ResumableRun::load_weights(const NamedTensors& weights) {
  parameters_.load_state(base_.in_place_of(weights));
}

Checkpoint ResumableRun::checkpoint() {
  state.random = default_generator().state();
  Checkpoint now{state,
                 {{"weights", base_.without(parameters_.state())},
                  {"best", base_.without(best_weights)},
                  {"plateau", plateau ? plateau->snapshot() : NamedTensors()},
                  {"average", average ? average->snapshot() : NamedTensors()}},
                 base_.signatures()};
  for (std::size_t i = 0; i < optimizers_.size(); ++i)
    now.parts[optimizer_part(i)] = optimizers_[i].snapshot();
  return now;
}

void ResumableRun::restore(Checkpoint checkpoint, const std::string& failure) {
  auto& parts = checkpoint.parts;
  try {
    const NamedTensors base = checked_base(parameters_, checkpoint.frozen);
    parts["weights"].insert(base.begin(), base.end());
    if (!parts["best"].empty()) parts["best"].merge(snapshot(base));
    parameters_.load_state(parts["weights"]);
    for (std::size_t i = 0; i < optimizers_.size(); ++i)
      optimizers_[i].load_state(parts[optimizer_part(i)]);
    if (plateau) plateau->load_state(parts["plateau"]);
    // A run of release 1.0 averaged no running statistics, and goes on without.
    const auto is_stored = [&](const auto& entry) {
      return parts["average"].contains(entry.first);
    };
    if (average && !std::ranges::all_of(averaged_tensors(parameters_), is_stored))
      average.emplace(parameters_.all(), *options_.average);
    if (average) average->load_state(parts["average"]);
  } catch (const Error& error) {
    throw Error("{}: {}", failure, error.what());
  }
  best_weights = parts["best"];
  state = checkpoint.state;
  default_generator() = Generator(state.random);
}

}  // namespace heed::detail
