#include "commands.h"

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

}  // namespace heed::cli
