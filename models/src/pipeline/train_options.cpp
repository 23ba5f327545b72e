#include <heed/models/train_options.h>
#include <heed/optim/ranks.h>

#include "models/src/pipeline/training.h"
#include "models/src/text/networks/pretrained.h"
#include "models/src/text/starting_point.h"

namespace heed::models {

void check_training(const TrainOptions& options) {
  const bool classifies = model_info(options.model).task == text_task;
  if (!classifies && (options.freeze || options.balance || !options.vectors.empty() ||
                      !options.unlabelled.empty())) {
    throw SettingError(
        "--vectors, --freeze, --balance and --unlabelled are for classifiers, not {}",
        options.model);
  }
  if (options.replace_labels && (!classifies || options.init.empty()))
    throw SettingError("--replace-labels is for a classifier with --init");
  std::error_code error;
  if (equivalent(options.init, options.run.folder, error)) {
    throw SettingError("a run needs its first model until it ends, so --out cannot be --init's {}",
                       options.init.string());
  }
  const Settings settings = settings_before_vectors(options, chosen_settings(options));
  check_changes_count(options.model, options.settings, settings);
  if (options.freeze && options.vectors.empty() && options.init.empty() &&
      !has_published_model(settings)) {
    throw SettingError("freeze needs word vectors to keep: give --vectors or --init");
  }
  if (!options.vectors.empty() && text_architecture(options.model).is_pretrained)
    throw SettingError("{} has word vectors of its own, so it takes no --vectors", options.model);
  if (!options.vectors.empty() && !exists(status(options.vectors, error))) {
    throw Error("cannot read {}: {}", options.vectors.string(), error.message());
  }
  if (!options.run.folder.empty() && optim::this_rank() == 0) check_run_folder(options.run);
}

}  // namespace heed::models
