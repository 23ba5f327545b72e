#include "models/src/pipeline/run.h"

#include <heed/optim/ranks.h>

#include "models/src/pipeline/training.h"
#include "nn/internal/stored_state.h"

namespace heed::models {
namespace {

constexpr const char* checkpoint_folder = "checkpoint";
constexpr const char* teacher_folder = "teacher";
constexpr const char* metrics_file = "metrics.jsonl";

std::string json_line(const Json& json) { return json.dump() + "\n"; }

std::string metrics_lines(const optim::History& history) {
  std::string lines = json_line({{"event", "start"}, {"format", "heed-metrics"}, {"version", 1}});
  auto point = history.curve.begin();
  const auto add_steps_until = [&](Index last) {
    for (; point != history.curve.end() && point->step <= last; ++point) {
      lines += json_line({{"event", "step"},
                          {"epoch", point->epoch},
                          {"step", point->step},
                          {"loss", point->loss},
                          {"lr", point->lr},
                          {"grad_norm", point->grad_norm}});
    }
  };
  for (const optim::EpochReport& epoch : history.epochs) {
    add_steps_until(epoch.step);
    lines += json_line({{"event", "epoch"},
                        {"epoch", epoch.epoch},
                        {"step", epoch.step},
                        {"train", epoch.train},
                        {"validation", epoch.validation},
                        {"train_tokens", epoch.train_tokens},
                        {"train_seconds", epoch.train_seconds},
                        {"skipped_steps", epoch.skipped_steps}});
  }
  add_steps_until(std::numeric_limits<Index>::max());
  return lines;
}

std::filesystem::path checkpoint_of(const std::filesystem::path& folder, Stage stage) {
  return folder / checkpoint_folder / (stage == Stage::teacher ? teacher_folder : "") /
         optim::checkpoint_file;
}

void settle_checkpoints(const RunOptions& run, Stage first) {
  std::error_code error;
  if (!run.resume) {
    for (const Stage stage : {Stage::only, Stage::teacher}) {
      const std::filesystem::path file = checkpoint_of(run.folder, stage);
      if (!remove(file, error) && error)
        throw Error("cannot remove {}: {}", file.string(), error.message());
    }
  }
  const bool had_teacher = exists(checkpoint_of(run.folder, Stage::teacher), error);
  if (!has_checkpoint(run.folder) || first == (had_teacher ? Stage::teacher : Stage::only)) return;
  throw Error("{} holds a run {}; repeat its command, or start again (`overwrite`)",
              run.folder.string(),
              first == Stage::none ? "of more than 0 epochs"
              : had_teacher        ? "with `unlabelled`"
                                   : "without `unlabelled`");
}

void check_contents(const RunOptions& run) {
  std::error_code error;
  const bool resumable = has_checkpoint(run.folder);
  const bool may_replace = run.overwrite || (run.resume && resumable);
  if (!may_replace && resumable && !holds_config(run.folder)) {
    throw Error("{} holds an unfinished run; continue it (`resume`), or start again (`overwrite`)",
                run.folder.string());
  }
  check_model_folder(run.folder, {.overwrite = may_replace});
  for (const char* name : {metrics_file, report_file}) {
    if (!may_replace && exists(run.folder / name, error)) {
      throw Error("{} already holds a {}; choose another folder, or overwrite it (`overwrite`)",
                  run.folder.string(), name);
    }
  }
}

}  // namespace

bool has_checkpoint(const std::filesystem::path& folder) {
  std::error_code absent;
  return exists(checkpoint_of(folder, Stage::only), absent) ||
         exists(checkpoint_of(folder, Stage::teacher), absent);
}

Metadata checkpoint_identity(const std::filesystem::path& folder) {
  constexpr std::string_view prefix = "identity:";
  Metadata identity;
  for (const Stage stage : {Stage::teacher, Stage::only}) {
    if (std::error_code absent; !exists(checkpoint_of(folder, stage), absent)) continue;
    for (const auto& [key, value] : load_safetensors_metadata(checkpoint_of(folder, stage))) {
      if (key.starts_with(prefix)) identity[key.substr(prefix.size())] = value;
    }
    break;
  }
  return identity;
}

datasets::SplitMethod split_method_for(const RunOptions& run) {
  std::string is_old;
  if (run.resume && optim::this_rank() == 0) {
    const Metadata identity = checkpoint_identity(run.folder);
    if (!identity.empty() && !identity.contains(identity_keys::recipe)) is_old = "yes";
  }
  return optim::gather_from_ranks(is_old)[0].empty() ? datasets::SplitMethod::by_content
                                                     : datasets::SplitMethod::by_position;
}

void check_run_folder(const RunOptions& run) {
  std::optional<detail::FolderLock> lock;
  if (std::error_code absent; is_directory(run.folder, absent)) lock.emplace(run.folder);
  check_contents(run);
}

void log_test_metrics(const std::filesystem::path& folder, const optim::Metrics& metrics) {
  const std::filesystem::path path = folder / metrics_file;
  detail::write_file(path,
                     detail::read_file(path) + json_line({{"event", "test"}, {"test", metrics}}));
}

Run::Run(RunOptions options)
    : options_(std::move(options)),
      began_in_release_1_(split_method_for(options_) == datasets::SplitMethod::by_position) {
  if (optim::this_rank() != 0) return;
  const std::filesystem::path& folder = options_.folder;
  if (folder.empty() && options_.resume) throw Error("train: resume needs a run folder");
  if (folder.empty()) return;
  if (const std::error_code error = folders_.create(folder / checkpoint_folder)) {
    throw Error("cannot create {}: {}", (folder / checkpoint_folder).string(), error.message());
  }
  lock_.emplace(folder);
  check_contents(options_);
  remove_unfinished_saves(folder);
  for (const char* name : {metrics_file, report_file})
    detail::remove_unfinished_copies(folder / name);
}

optim::CheckpointOptions Run::checkpoints(Metadata identity, Stage stage) const {
  if (!lock_) return {.identity = std::move(identity)};
  if (stage != Stage::student) settle_checkpoints(options_, stage);
  return {.folder = checkpoint_of(options_.folder, stage).parent_path(),
          .resume = options_.resume,
          .overwrite = options_.overwrite,
          .every_seconds =
              options_.checkpoint_seconds.value_or(optim::CheckpointOptions().every_seconds),
          .identity = std::move(identity),
          .on_save = [this](const optim::History& history) { log(history); }};
}

void Run::note_identity(const Metadata& identity, Stage stage) const {
  const optim::CheckpointOptions where = checkpoints(identity, stage);
  if (!lock_) return;
  const std::filesystem::path file = where.folder / optim::checkpoint_file;
  Metadata metadata = detail::StoredFormat{"heed-checkpoint", 2}.metadata();
  const Metadata stored = exists(file) ? load_safetensors_metadata(file) : Metadata();
  for (const auto& [name, value] : identity) {
    const auto then = stored.find("identity:" + name);
    if (!stored.empty() && (then == stored.end() || then->second != value)) {
      throw Error("cannot resume from {}: {} was {}, and is now {}", where.folder.string(), name,
                  then == stored.end() ? "not set" : then->second, value);
    }
    metadata["identity:" + name] = value;
  }
  create_directories(where.folder);
  save_safetensors(file, {}, metadata);
}

void Run::log(const optim::History& history) const {
  if (lock_) detail::write_file(options_.folder / metrics_file, metrics_lines(history));
}

}  // namespace heed::models
