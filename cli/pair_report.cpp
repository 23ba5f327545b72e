#include "pair_report.h"

#include <heed/models/text_metrics.h>

#include <algorithm>
#include <numeric>

#include "data_summary.h"
#include "heat_map.h"
#include "report_parts.h"

namespace heed::cli {
namespace {

constexpr std::size_t outputs_on_page = 15;
constexpr std::size_t letters_of_an_output = 400;

// Those examples whose outputs have the most wrong characters for their length, and none that is
// right.
std::vector<Index> worst_examples(const std::vector<std::string>& outputs,
                                  const std::vector<std::string>& targets,
                                  const std::vector<std::vector<std::string>>& alternatives) {
  std::vector<std::pair<double, Index>> ranked;
  for (Index i = 0; i < std::ssize(outputs); ++i) {
    std::vector<std::string> right =
        alternatives.empty() ? std::vector<std::string>() : alternatives[i];
    right.push_back(targets[i]);
    if (const double rate = models::character_error_rate({outputs[i]}, {right}); rate > 0)
      ranked.emplace_back(-rate, i);
  }
  std::sort(ranked.begin(), ranked.end());
  std::vector<Index> worst(std::min(ranked.size(), outputs_on_page));
  for (std::size_t i = 0; i < worst.size(); ++i) worst[i] = ranked[i].second;
  return worst;
}

Charted charted_for(const std::string& metric) {
  if (metric == "bleu") return {"bleu", "BLEU, greedy", 1};
  if (metric == "wer") return {"wer", "Word errors, %, greedy", 100};
  return {"accuracy", "Exactly right, %, greedy", 100};
}

}  // namespace

void write_report(const std::filesystem::path& folder, const models::Translator& translator,
                  const PairData& data, const TranslatorScores& scores,
                  const Arguments& arguments) {
  const models::TranslationEvaluation& test = scores.all;
  const models::TrainingReport& report = translator.training_report();
  const bool reverses = translator.is_reversed();
  const auto& sources = reverses ? data.test.targets : data.test.sources;
  const auto& targets = reverses ? data.test.sources : data.test.targets;
  const auto outputs_section = [&](const char* title, const std::vector<Index>& examples) {
    Table rows{{"source", "target", "output"}};
    for (const Index i : examples) {
      rows.push_back({shortened(sources[i], letters_of_an_output),
                      shortened(targets[i], letters_of_an_output),
                      shortened(test.outputs[i], letters_of_an_output)});
    }
    return html("<h2>{}</h2>\n{}", title,
                examples.empty() ? html("<p>None on the test examples.</p>\n") : table_of(rows, 3));
  };
  std::vector<Index> first(std::min(test.outputs.size(), outputs_on_page));
  std::iota(first.begin(), first.end(), 0);

  Html body = headline(
      report,
      {{percent(test.accuracy), "exactly right, of " + counted(test.examples, "test example")},
       {fmt::format("{:.2f}", test.bleu), "BLEU"},
       {percent(test.wer), "word errors"},
       {percent(test.cer), "character errors"}},
      overlap_text(scores));
  body += learning_curves(report.history, charted_for(report.chosen_by));
  body += outputs_section("The first outputs", first);
  body += outputs_section("The worst mistakes",
                          worst_examples(test.outputs, targets,
                                         reverses ? models::References() : data.test.alternatives));
  body += html("<h2>The first output's alignment</h2>\n{}",
               heat_map_page(translator.takes_speech() ? translator.explain(data.test.recordings[0])
                                                       : translator.explain(sources[0])));
  body += settings_section(translator.settings(), arguments);
  body += data_section({read_reports_text(data.read_reports, Examples::pairs),
                        sizes_text(data.sizes()), pairs_plan_text(report.plan)});
  write_report_page(folder, arguments, body);
}

}  // namespace heed::cli
