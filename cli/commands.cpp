#include "commands.h"

#include <filesystem>

namespace heed::cli {

bool is_classifier(const models::ModelInfo& model, const Arguments& arguments) {
  using Flags = std::vector<std::pair<const char*, bool>>;
  const Flags for_classifiers{{"--text-column", !arguments.text_column.empty()},
                              {"--label-column", !arguments.label_column.empty()},
                              {"--multi-label", arguments.multi_label},
                              {"--unlabelled", !arguments.unlabelled.empty()},
                              {"--top", arguments.top.has_value()}};
  const Flags for_translators{{"--source", !arguments.source.empty()},
                              {"--target", !arguments.target.empty()},
                              {"--beam", arguments.beam.has_value()},
                              {"--n-best", arguments.n_best.has_value()},
                              {"--length-penalty", arguments.length_penalty.has_value()},
                              {"--temperature", arguments.temperature.has_value()},
                              {"--top-k", arguments.top_k.has_value()},
                              {"--prefix", !arguments.prefix.empty()}};
  const bool classifies = model.task == models::text_task;
  for (const auto& [flag, is_given] : classifies ? for_translators : for_classifiers) {
    if (!is_given) continue;
    const std::string_view given = flag;
    throw UsageError("{} does not apply to {}, which is for {}{}", flag, model.name, model.task,
                     given == "--top"             ? "; it has --n-best"
                     : given.ends_with("-column") ? "; it has --source and --target"
                                                  : "");
  }
  return classifies;
}

void refuse_file_as_text(const std::string& text) {
  const std::filesystem::path path = text;
  std::error_code absent;
  if (!(path.has_extension() || path.has_parent_path()) || !is_regular_file(path, absent)) return;
  throw UsageError(
      "'{}' is a file; to read it, give it as --input, and to take its name as a text, send that "
      "through standard input",
      text);
}

models::TrainOptions training_options(const Arguments& arguments) {
  models::Settings settings;
  for (const std::string& setting : arguments.settings) {
    const std::size_t equals = setting.find('=');
    if (equals == std::string::npos) throw UsageError("--set takes KEY=VALUE, not '{}'", setting);
    settings[setting.substr(0, equals)] = setting.substr(equals + 1);
  }
  for (const auto& [name, flag] :
       {std::pair{"epochs", arguments.epochs}, {"beam", arguments.beam}}) {
    if (flag && !settings.emplace(name, std::to_string(*flag)).second)
      throw UsageError("give --{0} or --set {0}, not both", name);
  }
  if (arguments.out && arguments.out->empty()) throw UsageError("--out needs a folder's name");
  return {.model = arguments.model,
          .settings = settings,
          .seed = arguments.seed,
          .run = {.folder = arguments.out.value_or(""),
                  .resume = arguments.resume,
                  .overwrite = arguments.overwrite,
                  .checkpoint_seconds = static_cast<double>(arguments.checkpoint_seconds)},
          .init = arguments.init,
          .vectors = arguments.vectors,
          .freeze = arguments.freeze,
          .balance = arguments.balance};
}

}  // namespace heed::cli
