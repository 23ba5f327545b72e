#include <heed/autograd/reductions.h>

#include <cmath>

#include "models/src/pipeline/task.h"
#include "models/src/published/published_model.h"

namespace heed::models {

ModelState::ModelState(ModelConfig its_config, std::shared_ptr<const Architecture> architecture)
    : config(std::move(its_config)),
      task(*find_task(config.task)),
      architecture_(std::move(architecture)) {
  config.model = architecture_->name;
  config.settings = architecture_->settings();
}

Lines ModelState::export_files(const std::filesystem::path& /*folder*/) const {
  throw SettingError(
      "transformers has no model like {}, so it cannot be exported; pretrained and gpt can",
      config.model);
}

std::unique_ptr<Architecture> stored_architecture(const StoredModel& stored) {
  const ModelConfig& config = stored.config();
  std::unique_ptr<Architecture> architecture;
  stored.check_config([&] {
    const Task* const task = find_task(config.task);
    if (task == nullptr ||
        std::ranges::count(task->architectures, config.model, &BundledModel::name) == 0) {
      throw Error("{} is for {}, not '{}'", config.model, task_for(config.model, {}).id,
                  config.task);
    }
    architecture = bundled_model(config.model, task->name).make();
    architecture->restore(config.settings);
  });
  return architecture;
}

void check_task(const Model& model, const std::string& task, const char* type) {
  if (model.state().task.name != task) {
    throw SettingError("this {} model is for {}, so it is no {}; Model::load opens any",
                       model.model(), model.task(), type);
  }
}

void check_sound(double score) {
  if (!std::isfinite(score))
    throw Error("the model's scores are not finite; its weights are damaged");
}

void check_sound(const Tensor& scores) { check_sound(sum(scores).item<double>()); }

ModelInfo saved_model(const std::filesystem::path& folder) {
  if (is_published(folder)) {
    const Model model = Model::load(folder);
    return model_info(model.model(), model.state().task.name);
  }
  const StoredModel stored(folder);
  const std::string name = stored_architecture(stored)->name;
  return model_info(name, find_task(stored.config().task)->name);
}

Model Model::load(const std::filesystem::path& folder, const LoadOptions& options) {
  std::shared_ptr<ModelState> state;
  if (is_published(folder)) {
    state = open_published(folder, {options.on_download});
  } else {
    const StoredModel stored(folder);
    const Task* const task = find_task(stored.config().task);
    if (task == nullptr) stored_architecture(stored);  // Says what is wrong.
    state = task->load(stored);
    stored.check_config([&] { state->int8 = stored.json().value("int8", false); });
  }
  state->finish_loading(folder, options.int8);
  return Model(state);
}

void Model::save(const std::filesystem::path& folder, const SaveOptions& options) const {
  write_model_folder(folder, options, state().config, [&](const std::filesystem::path& staging) {
    parameters().save(staging / weights_file, {.int8 = is_quantized()});
    Json own = state().save_parts(staging);
    own["int8"] = is_quantized();
    return own;
  });
}

Lines Model::export_to(const std::filesystem::path& out, const SaveOptions& options) const {
  Lines notes;
  write_exported_folder(out, options, [&](const std::filesystem::path& staging) {
    notes = state().export_files(staging);
  });
  return notes;
}

std::vector<Answer> Model::answer(const std::vector<std::string>& inputs,
                                  const AnswerOptions& options) const {
  state().task.check_takes(given_options(options), model());
  return state().task.answer(*this, inputs, options);
}

std::vector<Answer> answer_together(const Model& model, const Lines& inputs,
                                    const std::vector<Draws>& draws, const AnswerOptions& options) {
  if (inputs.size() != draws.size())
    throw Error("answer_together: there are {} inputs, but {} draws", inputs.size(), draws.size());
  model.state().task.check_takes(given_options(options), model.model());
  return model.state().task.answer_with_draws(model, inputs, draws, options);
}

std::vector<Answer> Model::answer_pairs(const Lines& texts, const Lines& pairs,
                                        const AnswerOptions& options) const {
  if (texts.size() != pairs.size())
    throw Error("answer_pairs: there are {} texts, but {} second texts", texts.size(),
                pairs.size());
  state().task.check_takes(given_options(options), model());
  return state().task.answer_pairs(*this, texts, pairs, options);
}

ExplainedAnswer Model::explain_answer(const std::string& input,
                                      const AnswerOptions& options) const {
  state().task.check_takes(given_options(options), model());
  return state().task.explain(*this, input, options);
}

ExplainedAnswer Model::explain_pair(const std::string& text, const std::string& pair,
                                    const AnswerOptions& options) const {
  state().task.check_takes(given_options(options), model());
  return state().task.explain_pair(*this, text, pair, options);
}

std::vector<std::string> Model::answer_columns(const AnswerOptions& options) const {
  return state().task.answer_columns(*this, options);
}

std::vector<std::string> Model::pair_columns(const AnswerOptions& options) const {
  return state().task.pair_columns(*this, options);
}

const ModelState& Model::state() const {
  if (!state_) throw Error("Model: this object has been moved from");
  return *state_;
}

datasets::RowContent Model::input_kind() const {
  const Task& own = state().task;
  return own.needs_pairs(*this) ? datasets::RowContent::text_pairs : own.input_kind;
}

Settings Model::settings_in_effect() const {
  Settings all;
  for (const Setting& setting : state().architecture().list()) {
    if (setting.unmet_condition.empty()) all[setting.name] = setting.value;
  }
  return all;
}

Index Model::inputs_at_once() const { return state().task.inputs_at_once(*this); }
const std::string& Model::model() const { return state().config.model; }
const std::string& Model::task() const { return state().config.task; }
const Settings& Model::settings() const { return state().config.settings; }
std::uint64_t Model::seed() const { return state().config.seed; }
const Reading& Model::reading() const { return state().config.reading; }
const datasets::RowRecord& Model::record() const { return state().config.record.get(); }
const nn::Parameters& Model::parameters() const { return state().parameters; }
bool Model::is_quantized() const { return state().int8; }
const TrainingReport& Model::training_report() const { return state().report; }

}  // namespace heed::models
