#include "optim/src/fit/fit_checks.h"

#include <heed/autograd/detail/leaf.h>
#include <heed/optim/ranks.h>

#include <set>

#include "core/internal/checks.h"

namespace heed::detail {

void check_fit_options(const BatchSource& train, const BatchSource& validation,
                       const optim::FitOptions& options) {
  check_positive("fit", "epochs", options.epochs);
  check_positive("fit", "accumulate", options.accumulate);
  check_not_negative("fit", "clip_norm", options.clip_norm);
  check_not_negative("fit", "patience", static_cast<double>(options.patience));
  if (!validation.for_each && !options.evaluate &&
      (options.patience > 0 || !options.maximize.empty() || options.minimize != "loss")) {
    throw Error(
        "fit: `minimize`, `patience` and `maximize` need validation batches or an `evaluate` "
        "callback");
  }
  check_not_negative("fit", "every_seconds", options.checkpoint.every_seconds);
  if (options.checkpoint.folder.empty() && options.checkpoint.resume) {
    throw Error("fit: `resume` needs a checkpoint folder");
  }
  if (!options.checkpoint.folder.empty() && !(train.repeatable && validation.repeatable)) {
    throw Error(
        "fit: checkpoints need batches that can be found again: a loader, a container, or a range "
        "with next_epoch() and seek(epoch, batch)");
  }
  if (optim::rank_count() > 1 && (!train.shard || (validation.for_each && !validation.shard))) {
    throw Error(
        "fit: several ranks need batches that they can share: a loader, or a range with "
        "shard(rank, count)");
  }
}

void check_none_left_out(const nn::Parameters& parameters, const optim::OptimizerList& optimizers) {
  std::set<const Leaf*> members;
  for (const optim::Optimizer& optimizer : optimizers) {
    for (const auto& [name, tensor] : optimizer.parameters()) members.insert(leaf_of(tensor));
  }
  for (const auto& [name, tensor] : parameters.all()) {
    if (!members.contains(leaf_of(tensor))) {
      throw Error(
          "fit: '{}' is trainable, but {}; freeze it or call add_group", name,
          optimizers.size() == 1 ? "the optimiser does not have it" : "no optimiser has it");
    }
  }
}

}  // namespace heed::detail
