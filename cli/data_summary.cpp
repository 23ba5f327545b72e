#include "data_summary.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "narration.h"

namespace heed::cli {
namespace {

constexpr Index most_names_listed = 12;

// As in "a, b, c and 7 more".
std::string listed(std::vector<std::string> items) {
  const Index rest = std::ssize(items) - most_names_listed;
  if (rest > 0) items.resize(most_names_listed);
  return fmt::format("{}{}", fmt::join(items, ", "),
                     rest > 0 ? " and " + grouped(rest) + " more" : "");
}

std::string unknown_share(const datasets::TokenStatistics& statistics) {
  return percent(static_cast<double>(statistics.unknown_tokens) /
                 static_cast<double>(std::max<Index>(1, statistics.tokens)));
}

}  // namespace

std::string read_reports_text(const std::vector<datasets::ReadReport>& reports, Examples kind) {
  std::vector<std::string> lines;
  for (const datasets::ReadReport& report : reports) {
    lines.push_back(fmt::format("Read {} from {}: {}", counted(report.examples, "example"),
                                printable(report.name), report.format));
    if (report.direction_assumed) lines.back() += " (direction assumed; set it with --source)";
    if (!report.text_column.empty()) {
      lines.back() += printable(fmt::format(
          ", {} in '{}', {} in '{}'", kind == Examples::pairs ? "sources" : "text",
          report.text_column, kind == Examples::pairs ? "targets" : "labels", report.label_column));
    }
    for (const datasets::Skipped& skipped : report.skipped) {
      lines.push_back(printable(fmt::format("  Skipped {}: {} (first: {})", grouped(skipped.count),
                                            skipped.reason, skipped.first)));
    }
  }
  return fmt::format("{}", fmt::join(lines, "\n"));
}

std::string splits_text(const Divided<datasets::TextSplits>& data) {
  const std::vector<Index> counts = class_counts(data.train);
  std::vector<std::pair<Index, std::string_view>> ranked;  // Negated, so the commonest sort first.
  for (std::size_t i = 0; i < counts.size(); ++i) {
    if (counts[i] > 0) ranked.emplace_back(-counts[i], data.train.classes[i]);
  }
  std::sort(ranked.begin(), ranked.end());
  std::vector<std::string> classes;
  classes.reserve(ranked.size());
  for (const auto& [count, name] : ranked)
    classes.push_back(fmt::format("'{}' {}", short_label(name), grouped(-count)));
  return fmt::format("{}\n{} in training: {}", sizes_text(data.sizes()),
                     counted(std::ssize(classes), "label"), listed(classes));
}

std::string plan_text(const models::TrainingPlan& plan) {
  const models::Settings& settings = plan.settings;
  const std::string unit = settings.contains("tokens") ? settings.at("tokens") : "tokens";
  std::string text = fmt::format("Length in {}: median {}, longest {}", unit,
                                 grouped(plan.train.median_length), grouped(plan.train.longest));
  if (plan.train.too_long > 0) {
    text += fmt::format("; {} cut to max_length={}", counted(plan.train.too_long, "text"),
                        plan.settings.at("max_length"));
  }
  text += fmt::format("\nVocabulary of {}; unknown {}: {} in training",
                      grouped(plan.vocabulary_size), unit, unknown_share(plan.train));
  if (plan.validation.tokens > 0)
    text += fmt::format(", {} in validation", unknown_share(plan.validation));
  if (plan.ngrams > 0) text += "\nRegression on " + counted(plan.ngrams, "n-gram");
  if (settings.contains("from") && settings.at("from") == "none")
    text +=
        "\nWith from=none, the encoder is not pretrained: it starts from random weights. Name one "
        "with --set from=NAME";
  std::vector<std::string> pairs;
  pairs.reserve(plan.published_labels.size());
  for (const auto& [ours, theirs] : plan.published_labels)
    pairs.push_back(fmt::format("'{}' is its '{}'", short_label(ours), short_label(theirs)));
  if (!pairs.empty()) text += "\nThe model keeps its own output layer: " + listed(pairs);
  if (plan.model_labelled > 0)
    text +=
        "\nA second model also learns from " + counted(plan.model_labelled, "model-labelled text");
  if (plan.vectors) {
    text += fmt::format(
        "\nVectors: {} of the file's {} are in the vocabulary, and cover {} of the "
        "training text; embedding={}",
        grouped(plan.vectors->words_found), grouped(plan.vectors->words_in_file),
        percent(plan.vectors->token_share), plan.vectors->width);
  }
  if (plan.new_tokens > 0 || !plan.new_labels.empty()) {
    std::vector<std::string> labels;
    labels.reserve(plan.new_labels.size());
    for (const std::string& label : plan.new_labels)
      labels.push_back("'" + short_label(label) + "'");
    text += fmt::format(
        "\nAdded to the first model: {} and {}{}{}",
        counted(plan.new_tokens, unit == "characters" ? "new character" : "new word"),
        counted(std::ssize(labels), "new label"), labels.empty() ? "" : ": ", listed(labels));
  }
  return text;
}

std::string pairs_plan_text(const models::TrainingPlan& plan) {
  const auto side = [](const char* name, const std::string& unit, Index vocabulary,
                       const datasets::TokenStatistics& train,
                       const datasets::TokenStatistics& validation) {
    std::string text = fmt::format("{} in {}: median {}, longest {}", name, unit,
                                   grouped(train.median_length), grouped(train.longest));
    if (vocabulary > 0) text += "; vocabulary of " + grouped(vocabulary);
    if (train.unknown_tokens > 0)
      text += fmt::format("; {} unknown in training", unknown_share(train));
    if (validation.unknown_tokens > 0)
      text += fmt::format("; {} unknown in validation", unknown_share(validation));
    return text;
  };
  const models::Settings& settings = plan.settings;
  const bool is_speech = settings.contains("sample_rate");
  std::string text = side("Sources",
                          is_speech ? fmt::format("frames at {} Hz", settings.at("sample_rate"))
                                    : settings.at("tokens"),
                          plan.vocabulary_size, plan.train, plan.validation) +
                     "\n" +
                     side("Targets", settings.at(is_speech ? "tokens" : "target_tokens"),
                          plan.target_vocabulary_size, plan.train_targets, plan.validation_targets);
  if (!is_speech && settings.at("reverse") == "on")
    text = "With reverse=on, the data's targets are the sources\n" + text;
  if (plan.pairs_left_out > 0) {
    text += fmt::format("\nLeft out of training: {} longer than max_length={}",
                        counted(plan.pairs_left_out, "pair"), settings.at("max_length"));
  }
  if (plan.new_tokens > 0)
    text += "\nAdded to the first model: " + counted(plan.new_tokens, "new token");
  return text;
}

Json read_reports_json(const std::vector<datasets::ReadReport>& reports, Examples kind) {
  const bool of_pairs = kind == Examples::pairs;
  Json list = Json::array();
  for (const datasets::ReadReport& report : reports) {
    Json skips = Json::array();
    for (const datasets::Skipped& skipped : report.skipped)
      skips.push_back(
          {{"reason", skipped.reason}, {"count", skipped.count}, {"first", skipped.first}});
    list.push_back({{"name", report.name},
                    {"format", report.format},
                    {of_pairs ? "source_column" : "text_column", report.text_column},
                    {of_pairs ? "target_column" : "label_column", report.label_column},
                    {"examples", report.examples},
                    {"skipped", skips}});
    if (of_pairs) list.back()["direction_assumed"] = report.direction_assumed;
  }
  return list;
}

}  // namespace heed::cli
