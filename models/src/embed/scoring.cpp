#include "models/src/embed/scoring.h"

#include <heed/autograd/arithmetic.h>
#include <heed/autograd/indexing.h>
#include <heed/autograd/products.h>
#include <heed/autograd/reductions.h>
#include <heed/autograd/shaping.h>
#include <heed/autograd/tape.h>
#include <heed/core/creation.h>

#include "models/src/pipeline/overlap.h"
#include "models/src/pipeline/rank_share.h"
#include "models/src/pipeline/statistics.h"

namespace heed::models {
namespace {

constexpr Index queries_ranked_at_once = 128;

// [texts, width]
Tensor vectors_of_texts(const EmbedModel& model, const datasets::TextDataset& data,
                        const EncodedPairs& pairs, const EvaluationOptions& options) {
  const Index count = std::ssize(pairs.texts);
  const RankShare own = scoring_share(model, data, count, options.across_ranks);
  const std::vector<float> all = own.gather<float>([&] {
    std::vector<float> numbers;
    model.embed(
        own.size(), [&](Index i) { return EmbedInput{pairs.texts[own.first() + i]}; },
        [&](const TextVector& one) {
          numbers.insert(numbers.end(), one.vector.begin(), one.vector.end());
          own.report(options.on_progress, std::ssize(numbers) / std::ssize(one.vector));
        });
    return numbers;
  });
  return reshape(tensor(all), {count, model.network->width()});
}

// For each pair, 1 + the unrelated candidates that are at least as near as its own second text.
std::vector<Index> retrieval_ranks(const Tensor& vectors, const EncodedPairs& pairs,
                                   const EvaluationOptions& options) {
  const std::vector<Index>& candidates = pairs.candidates;
  const Tensor keys = index_select(vectors, 0, tensor(candidates));
  const Tensor queries = index_select(vectors, 0, tensor(pairs.firsts));
  const Index count = std::ssize(candidates);
  std::vector<Index> ranks(pairs.size(), 1);
  for (Index first = 0; first < pairs.size(); first += queries_ranked_at_once) {
    const Index end = std::min(first + queries_ranked_at_once, pairs.size());
    const Tensor block = linear(slice(queries, 0, first, end), keys);
    for (Index i = first; i < end; ++i) {
      const std::span<const float> cosines = block.data<float>().subspan((i - first) * count);
      const float own =
          cosines[std::ranges::lower_bound(candidates, pairs.seconds[i]) - candidates.begin()];
      for (Index j = 0; j < count; ++j) {
        if (cosines[j] >= own && !pairs.are_related(pairs.firsts[i], candidates[j])) ++ranks[i];
      }
    }
    if (options.on_progress) options.on_progress(std::ssize(pairs.texts), std::ssize(pairs.texts));
  }
  return ranks;
}

}  // namespace

std::vector<Metric> pair_metrics(bool has_scores) {
  if (has_scores) return {{"pearson", "Pearson"}, {"spearman", "Spearman"}};
  return {{"accuracy", "accuracy", true}, {"mrr", "MRR"}};
}

TestScores<EmbeddingEvaluation> score_pairs(const EmbedModel& model,
                                            const datasets::TextDataset& data,
                                            const EncodedPairs& pairs,
                                            const EvaluationOptions& options,
                                            const datasets::RowRecord* record) {
  const Tape inference({.record = false});
  const Tensor vectors = vectors_of_texts(model, data, pairs, options);
  const auto cosines = sum(index_select(vectors, 0, tensor(pairs.firsts)) *
                               index_select(vectors, 0, tensor(pairs.seconds)),
                           -1)
                           .to_vector<double>();
  std::vector<Index> ranks;
  if (!data.has_values()) ranks = retrieval_ranks(vectors, pairs, options);

  return scores_with_overlap(data, record, [&](const std::vector<Index>& rows) {
    const auto among_rows = [&](const auto& all) {
      return mapped(rows, [&](Index row) { return all[row]; });
    };
    EmbeddingEvaluation scores;
    scores.examples = std::ssize(rows);
    scores.has_scores = data.has_values();
    scores.candidates = std::ssize(pairs.candidates);
    scores.cosines = among_rows(cosines);
    if (scores.has_scores) {
      scores.pearson = pearson_correlation(scores.cosines, among_rows(data.values));
      scores.spearman = spearman_correlation(scores.cosines, among_rows(data.values));
    } else {
      scores.ranks = among_rows(ranks);
      scores.accuracy = mean_of(mapped(scores.ranks, [](Index n) { return n == 1 ? 1.0 : 0.0; }));
      scores.mrr =
          mean_of(mapped(scores.ranks, [](Index n) { return 1 / static_cast<double>(n); }));
    }
    return scores;
  });
}

}  // namespace heed::models
