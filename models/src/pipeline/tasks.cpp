// The table of tasks, and the catalogue that follows from it.
#include "models/src/classify/classification.h"
#include "models/src/embed/embedding_task.h"
#include "models/src/generate/generation_task.h"
#include "models/src/regress/regression.h"
#include "models/src/tag/tagging.h"
#include "models/src/translate/translation_task.h"

namespace heed::models {

const std::vector<const Task*>& tasks() {
  // A model's default task is the first that has it.
  static const std::vector<const Task*> table{
      &classification(),     &regression(),     &tagging(),         &translation(),
      &speech_recognition(), &text_embedding(), &text_generation(),
  };
  return table;
}

namespace {

const BundledModel* model_in(const Task& task, const std::string& name) {
  const auto found = std::ranges::find(task.architectures, name, &BundledModel::name);
  return found == task.architectures.end() ? nullptr : &*found;
}

void add_once(std::vector<std::string>& names, const std::string& name) {
  if (std::ranges::count(names, name) == 0) names.push_back(name);
}

std::vector<std::string> task_names() {
  std::vector<std::string> names;
  for (const Task* task : tasks()) add_once(names, task->name);
  return names;
}

std::vector<std::string> model_names() {
  std::vector<std::string> names;
  for (const Task* task : tasks()) {
    for (const BundledModel& model : task->architectures) add_once(names, model.name);
  }
  return names;
}

}  // namespace

const Task* find_task(const std::string& id) {
  const auto found = std::ranges::find(tasks(), id, &Task::id);
  return found == tasks().end() ? nullptr : *found;
}

const Task& task_for(const std::string& model, const std::string& name) {
  const std::vector<std::string> all = task_names();
  std::vector<std::string> its_own;
  for (const Task* task : tasks()) {
    if (model_in(*task, model) == nullptr) continue;
    if (name.empty() || task->name == name) return *task;
    its_own.push_back(task->name);
  }
  if (its_own.empty())
    throw SettingError("there is no model '{}'; {}", model, suggestion(model, model_names()));
  if (std::ranges::count(all, name) == 0)
    throw SettingError("there is no task '{}'; {}", name, suggestion(name, all));
  std::vector<std::string> able;
  for (const Task* task : tasks()) {
    for (const BundledModel& other : task->architectures) {
      if (task->name == name) able.push_back(other.name);
    }
  }
  throw SettingError("{} cannot {}; its tasks are: {}. To {}, name one of: {}", model, name,
                     detail::listed(its_own), name, detail::listed(able));
}

const BundledModel& bundled_model(const std::string& name, const std::string& task) {
  return *model_in(task_for(name, task), name);
}

std::string default_model(const std::string& task) {
  const auto found = std::ranges::find(tasks(), task, &Task::name);
  if (found == tasks().end())
    throw SettingError("there is no task '{}'; {}", task, suggestion(task, task_names()));
  return (*found)->default_model.empty() ? (*found)->architectures[0].name
                                         : (*found)->default_model;
}

ModelInfo model_info(const std::string& model, const std::string& its_task) {
  const BundledModel& bundled = bundled_model(model, its_task);
  ModelInfo info{model, task_for(model, its_task).id, bundled.description, {}, {}, {}};
  const std::unique_ptr<Architecture> small = bundled.make();
  small->use_demo_sizes();
  info.demo_settings = small->settings();
  for (const Setting& setting : bundled.make()->list()) {
    info.settings.push_back({setting.name, setting.value, setting.description});
    if (info.demo_settings[setting.name] == setting.value) info.demo_settings.erase(setting.name);
  }
  for (const Task* task : tasks()) {
    if (model_in(*task, model) != nullptr) info.tasks.push_back(task->name);
  }
  return info;
}

std::vector<ModelInfo> bundled_models() {
  return mapped(model_names(), [](const std::string& name) { return model_info(name); });
}

Settings complete_settings(const std::string& model, const Settings& chosen) {
  const std::unique_ptr<Architecture> architecture = bundled_model(model).make();
  architecture->choose(chosen);
  architecture->check();
  return architecture->settings();
}

}  // namespace heed::models
