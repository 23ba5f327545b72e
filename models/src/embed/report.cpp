// An embedder's test, in words and charts.
#include "models/src/embed/embedding_task.h"
#include "models/src/embed/scoring.h"
#include "models/src/pipeline/statistics.h"

namespace heed::models {
namespace {

constexpr Index cosines_plotted = 1000;
constexpr Index pairs_listed = 20;
constexpr std::size_t letters_of_a_listed_text = 400;
// Below this, even a poor encoder's correlation is hardly chance, if it is 3 standard errors.
constexpr double reversed_correlation = -0.2;

std::string embedding_score_text(const EmbeddingEvaluation& scores) {
  const std::string pairs = counted(scores.examples, "pair");
  if (scores.has_scores)
    return fmt::format("{:.4f} on {}; Pearson {:.4f}", scores.spearman, pairs, scores.pearson);
  return fmt::format("{} of {}, among {}; MRR {:.4f}", percent(scores.accuracy), pairs,
                     counted(scores.candidates, "candidate"), scores.mrr);
}

std::vector<Figure> embedding_figures(const EmbeddingEvaluation& scores, const char* when) {
  return mapped(pair_metrics(scores.has_scores), [&](const Metric& metric) {
    const double value = scores.metrics().at(metric.key);
    return Figure{metric.is_share ? percent(value) : fmt::format("{:.4f}", value),
                  fmt::format("test {}{}", metric.name, when)};
  });
}

// The pairs of the highest `badness`, with their `figures` in the column `heading`.
Table worst_pairs(const datasets::TextDataset& data, const EmbeddingEvaluation& scores,
                  const std::vector<double>& badness, const char* heading,
                  const std::vector<double>& figures) {
  std::vector<Index> worst = first_positions(data.size());
  std::erase_if(worst, [&](Index i) { return badness[i] <= 0; });
  std::ranges::stable_sort(worst, {}, [&](Index i) { return -badness[i]; });
  worst.resize(std::min(std::ssize(worst), pairs_listed));
  Table table{{{"text", "second text", heading, "cosine"}}, 2};
  for (const Index i : worst) {
    table.rows.push_back({shortened(data.texts[i], letters_of_a_listed_text),
                          shortened(data.pairs[i], letters_of_a_listed_text),
                          fmt::format("{}", figures[i]), fmt::format("{:.3f}", scores.cosines[i])});
  }
  return table;
}

std::vector<Section> similarity_sections(const datasets::TextDataset& data,
                                         const EmbeddingEvaluation& scores) {
  Series points{.name = "pairs", .line = false, .dots = true};
  for (Index i = 0; i < data.size(); i += 1 + data.size() / cosines_plotted)
    points.points.emplace_back(data.values[i], scores.cosines[i]);
  std::vector<double> gaps = ranks_of(data.values);
  std::ranges::transform(gaps, ranks_of(scores.cosines), gaps.begin(),
                         [](double a, double b) { return std::abs(a - b); });
  return {{"Cosines against the scores", std::vector<Chart>{{"cosine", "score", {points}}}},
          {"The pairs that are most out of order",
           worst_pairs(data, scores, gaps, "score", data.values)}};
}

std::vector<Section> retrieval_sections(const datasets::TextDataset& data,
                                        const EmbeddingEvaluation& scores) {
  const auto ranks = mapped(scores.ranks, [](Index rank) { return static_cast<double>(rank); });
  const Table table =
      worst_pairs(data, scores, mapped(ranks, [](double rank) { return rank - 1; }), "rank", ranks);
  if (table.rows.size() == 1) return {};
  return {{"The matches that were hardest to find", table}};
}

}  // namespace

TestResult test_embedder(Job& job, const EmbedModel& model, const datasets::TextDataset& data,
                         const EmbedOptions& options) {
  const EncodedPairs pairs(model, data, options, model.answers);
  if (pairs.statistics.too_long > 0) {
    job.note("Of the test, {} cut to max_length={}", counted(pairs.statistics.too_long, "text"),
             *model.architecture().max_length);
  }
  const auto scored = [&](const EmbedModel& one, const char* stage,
                          const datasets::RowRecord* record) {
    return score_pairs(one, data, pairs, {job.progress(stage, "texts"), 0, true}, record);
  };
  const auto scores = scored(model, "testing", &model.config.record.get());
  const EmbeddingEvaluation& all = scores.all;
  TestResult result =
      test_result(all.has_scores ? "Spearman" : "retrieval accuracy", scores, embedding_score_text);
  result.figures = embedding_figures(all, "");
  result.report = all.has_scores ? similarity_sections(data, all) : retrieval_sections(data, all);
  if (!all.has_scores) result.json["candidates"] = all.candidates;
  if (all.has_scores && is_constant(data.values)) {
    job.warn(
        "all the test's scores are {}, so they have no correlation; if every pair is a match, "
        "give none as `label_column`",
        data.values[0]);
  }

  const EmbeddingEvaluation before =
      model.untrained ? scored(*model.untrained, "testing the first model", nullptr).all : all;
  if (before.spearman < std::min(reversed_correlation, -3 / std::sqrt(data.size()))) {
    job.warn(
        "the scores are lower for texts that {} finds more alike; they should be higher, "
        "unlike distances or the class numbers of entailment",
        model.untrained ? "the first model" : "the model");
  }
  if (model.report.plan.epochs == 0) return result;
  result.json["before"] = before.metrics();
  result.text +=
      "; before training, " + metrics_text(before.metrics(), pair_metrics(all.has_scores));
  std::ranges::move(embedding_figures(before, " before training"),
                    std::back_inserter(result.figures));
  return result;
}

}  // namespace heed::models
