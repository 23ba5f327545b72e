// A translator's scores as text and tables.
#include <heed/models/text_metrics.h>

#include "models/src/translate/translation_task.h"

namespace heed::models {
namespace {

constexpr Index outputs_on_page = 15;
constexpr std::size_t letters_of_an_output = 400;

// Those examples whose outputs have the most wrong characters for their length, and none that is
// right.
std::vector<Index> worst_examples(const Lines& outputs, const datasets::PairDataset& data) {
  std::vector<std::pair<double, Index>> ranked;
  for (Index i = 0; i < data.size(); ++i) {
    Lines right = data.alternatives.empty() ? Lines() : data.alternatives[i];
    right.push_back(data.targets[i]);
    if (const double rate = character_error_rate({outputs[i]}, {right}); rate > 0)
      ranked.emplace_back(-rate, i);
  }
  std::ranges::sort(ranked);
  ranked.resize(std::min(std::ssize(ranked), outputs_on_page));
  return mapped(ranked, &std::pair<double, Index>::second);
}

std::string translator_scores_text(const TranslationEvaluation& scores,
                                   const std::vector<Metric>& metrics) {
  optim::Metrics errors = scores.metrics();
  errors.erase("accuracy");
  return fmt::format("{} of {} exactly right; {}", percent(scores.accuracy),
                     counted(scores.examples, "example"), metrics_text(errors, metrics));
}

}  // namespace

std::vector<Metric> translation_metrics(const Lines& targets) {
  std::vector<Metric> metrics{{"accuracy", "accuracy", true},
                              {.key = "bleu", .name = "BLEU", .decimals = 2},
                              {"wer", "WER", true, true},
                              {"cer", "CER", true, true}};
  const BleuTokenizer tokenizer = bleu_tokenizer_for(targets);
  const auto can_score = [&](const std::string& text) {
    return bleu({text}, {{text}}, tokenizer) > 0;
  };
  if (std::ranges::none_of(targets, can_score)) metrics.erase(metrics.begin() + 1);
  return metrics;
}

HeatMap heat_map_of(const Alignment& alignment) {
  return {alignment.output_tokens, alignment.source_tokens, alignment.spectrogram,
          alignment.weights};
}

Alignment first_alignment(const Translator& translator, const datasets::PairDataset& data) {
  return data.is_speech() ? translator.explain(data.recordings[0])
                          : translator.explain(data.sources[0]);
}

TestResult translator_result(const Translator& translator,
                             const TestScores<TranslationEvaluation>& scores,
                             const datasets::PairDataset& data,
                             const std::optional<TranslationEvaluation>& before) {
  const TranslationEvaluation& all = scores.all;
  const auto outputs_section = [&](const char* title,
                                   const std::vector<Index>& examples) -> Section {
    if (examples.empty()) return {title, Lines{"None on the test examples."}};
    Table table{{{"source", "target", "output"}}, 3};
    for (const Index i : examples) {
      table.rows.push_back({data.sources[i], data.targets[i], all.outputs[i]});
      for (std::string& cell : table.rows.back()) cell = shortened(cell, letters_of_an_output);
    }
    return {title, table};
  };
  const std::string tokenizer = name_of(bleu_tokenizer_for(data.targets));
  std::vector<Metric> metrics = translation_metrics(data.targets);
  const auto shown_bleu = std::ranges::find(metrics, "bleu", &Metric::key);
  if (shown_bleu != metrics.end()) shown_bleu->name = fmt::format("BLEU ({})", tokenizer);
  TestResult result = test_result("accuracy", scores, [&](const TranslationEvaluation& some) {
    return translator_scores_text(some, metrics);
  });
  result.json["bleu_tokenizer"] = shown_bleu != metrics.end() ? Json(tokenizer) : Json();
  result.figures = {
      {percent(all.accuracy), "exactly right, of " + counted(all.examples, "test example")},
      {percent(all.wer), "word errors"},
      {percent(all.cer), "character errors"}};
  if (shown_bleu != metrics.end())
    result.figures.insert(result.figures.begin() + 1,
                          {fmt::format("{:.2f}", all.bleu), shown_bleu->name});
  if (before) {
    result.json["before"] = before->metrics();
    result.text += "; before training, " + metrics_text(before->metrics(), metrics);
  }
  result.report = {
      outputs_section("The first outputs", first_positions(std::min(data.size(), outputs_on_page))),
      outputs_section("The worst mistakes", worst_examples(all.outputs, data)),
      {"The first output's alignment", heat_map_of(first_alignment(translator, data))}};
  return result;
}

}  // namespace heed::models
