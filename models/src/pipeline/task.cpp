// Which options apply to a task, and what tasks do by default.
#include "models/src/pipeline/task.h"

namespace heed::models {
namespace {

// What one task calls what another calls otherwise.
const std::multimap<std::string, std::string> counterparts{
    {"top", "n_best"},         {"n_best", "top"},          {"text_column", "source"},
    {"source", "text_column"}, {"label_column", "target"}, {"target", "label_column"}};

GivenOptions without_empty(GivenOptions all) {
  std::erase_if(all, [](const auto& option) { return option.second.empty(); });
  return all;
}

std::string on_if(bool is_given) { return is_given ? "on" : ""; }

}  // namespace

GivenOptions given_options(const TrainOptions& options) {
  return without_empty({{"vectors", options.vectors},
                        {"freeze", on_if(options.freeze)},
                        {"balance", on_if(options.balance)},
                        {"unlabelled", on_if(!options.unlabelled.empty())},
                        {"replace_labels", on_if(options.replace_labels)}});
}

GivenOptions given_options(const DataOptions& options) {
  return without_empty({{"text_column", options.text_column},
                        {"label_column", options.label_column},
                        {"pair_column", options.pair_column},
                        {"source", options.source},
                        {"target", options.target},
                        {"multi_label", on_if(options.multi_label)},
                        {"exact_labels", on_if(options.exact_labels)},
                        {"unlabelled", options.unlabelled}});
}

GivenOptions given_options(const AnswerOptions& options) {
  return without_empty({{"top", on_if(options.top.has_value())},
                        {"min_probability", on_if(options.min_probability.has_value())},
                        {"beam", on_if(options.beam.has_value())},
                        {"n_best", on_if(options.n_best.has_value())},
                        {"top_k", on_if(options.top_k.has_value())},
                        {"length_penalty", on_if(options.length_penalty.has_value())},
                        {"temperature", on_if(options.temperature.has_value())},
                        {"max_tokens", on_if(options.max_tokens.has_value())},
                        {"top_p", on_if(options.top_p.has_value())},
                        {"chat", on_if(options.chat)},
                        {"stop", on_if(!options.stop.empty())},
                        {"prefix", options.prefix}});
}

void Task::check_takes(const GivenOptions& given, const std::string& model) const {
  for (const auto& [option, value] : given) {
    if (options.contains(option)) continue;
    const auto other = counterparts.find(option);
    const bool has_other = other != counterparts.end() && options.contains(other->second);
    throw SettingError("`{}` does not apply to {}, which is for {}{}", option, model, id,
                       has_other ? "; it has `" + other->second + "`" : "");
  }
}

std::vector<Answer> Task::answer_with_draws(const Model& model, const Lines& inputs,
                                            const std::vector<Draws>& draws,
                                            const AnswerOptions& given) const {
  if (inputs.empty() || !(given.temperature > 0 || given.top_k))
    return answer(model, inputs, given);
  std::vector<Answer> all;
  AnswerOptions own = given;
  for (Index begin = 0, end = 0; begin < std::ssize(inputs); begin = end) {
    own.seed = draws[begin].seed;
    own.first = draws[begin].position;
    while (end < std::ssize(inputs) && draws[end].seed == own.seed &&
           draws[end].position == own.first + end - begin)
      ++end;
    std::ranges::move(answer(model, {inputs.begin() + begin, inputs.begin() + end}, own),
                      std::back_inserter(all));
  }
  return all;
}

std::vector<Answer> Task::answer_pairs(const Model& model, const Lines& /*texts*/,
                                       const Lines& /*pairs*/,
                                       const AnswerOptions& /*options*/) const {
  throw SettingError("{} is for {}, and takes no pairs of texts", model.model(), id);
}

ExplainedAnswer Task::explain_pair(const Model& model, const std::string& /*text*/,
                                   const std::string& /*pair*/,
                                   const AnswerOptions& /*options*/) const {
  throw SettingError("{} is for {}, and explains no pairs of texts", model.model(), id);
}

Caveat cut_caveat(Index max_length, const char* of_many, std::string_view unit) {
  return {fmt::format("is cut to the model's max_length of {} {}s", max_length, unit), of_many};
}

Lines cut_notes(const char* what, Index count, std::string_view unit) {
  if (count == 0) return {};
  return {fmt::format("The {} is cut to the model's max_length: {} not read", what,
                      detail::counted(count, unit))};
}

double least_probability(const AnswerOptions& options) {
  const double least = options.min_probability.value_or(0);
  if (!(least >= 0 && least <= 1))
    throw SettingError("`min_probability` must be from 0 to 1, not {}", least);
  return least;
}

std::vector<std::string> ranked_columns(std::string_view answer, std::string_view score,
                                        Index ranks) {
  std::vector<std::string> columns;
  for (Index rank = 1; rank <= ranks; ++rank) {
    for (const std::string_view name : {answer, score})
      columns.push_back(rank == 1 ? std::string(name) : fmt::format("{}_{}", name, rank));
  }
  return columns;
}

}  // namespace heed::models
