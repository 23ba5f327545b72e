#include "optim/src/fit/batch_weights.h"

#include <heed/autograd/detail/divisor_tracker.h>

#include <algorithm>
#include <cmath>

#include "core/internal/checks.h"

namespace heed::detail {
namespace {

// The term that weights the batch: the first loss function's, rather than a penalty's.
const MeanTerm& leading_term(const std::vector<MeanTerm>& terms) {
  const auto loss = std::ranges::find_if(terms, &MeanTerm::is_loss);
  return loss != terms.end() ? *loss : terms.front();
}

// The shares of `terms`, but for those that `others` has too: a penalty on the weights is the same
// in every batch of a step, however they are weighted.
std::vector<double> shares_beside(const std::vector<CountedTerm>& terms,
                                  const std::vector<CountedTerm>& others) {
  if (terms.empty()) return {1};
  std::vector<double> shares;
  for (const CountedTerm& term : terms) {
    const auto is_twin = [&](const CountedTerm& other) {
      return other.value == term.value && (!term.is_known_mean || other.count == term.count);
    };
    if (std::ranges::none_of(others, is_twin)) shares.push_back(term.share);
  }
  return shares;
}

bool has_all_shares(const std::vector<double>& shares, const std::vector<double>& wanted) {
  return std::ranges::all_of(wanted, [&](double one) {
    return std::ranges::any_of(shares,
                               [&](double other) { return std::abs(one - other) <= 1e-5 * one; });
  });
}

}  // namespace

WeightedBatch weighted_batch(const BatchSource::Compute& compute) {
  const DivisorTracker divisors;
  const ComputedBatch computed = compute();
  const optim::BatchResult& result = computed.result;
  check_floating("fit", result.loss);
  if (result.loss.numel() != 1)
    throw Error("fit: the loss must have one element, not the shape {}", result.loss.shape());
  const double given = result.count.value_or(computed.examples);
  check_not_negative("fit", "a batch's count", given);
  WeightedBatch batch{result, given, given};
  if (result.count) return batch;

  const DivisorTracker::Origin origin = divisors.origin_of(result.loss);
  batch.is_sum = origin.kind == DivisorTracker::Kind::summed_loss;
  if (origin.terms.empty()) return batch;
  // A batch whose leading term is empty still has its other terms to train on.
  const MeanTerm& leading = leading_term(origin.terms);
  if (leading.count && (*leading.count > 0 || origin.terms.size() == 1)) {
    batch.count = *leading.count;
    batch.metrics_count = leading.items;
  }
  for (const MeanTerm& term : origin.terms) {
    const double count = term.count.value_or(computed.examples);
    batch.terms.push_back({count, term.value, count / batch.count, term.count.has_value()});
  }
  return batch;
}

void BatchTotals::add(const WeightedBatch& batch) {
  if (count == 0) first_terms = batch.terms;
  const auto mean_loss = batch.result.loss.item<double>();
  count += batch.count;
  loss += batch.count * mean_loss;
  tokens += batch.result.tokens;
  means.add("loss", mean_loss, batch.count);
  for (const auto& [name, value] : batch.result.metrics)
    means.add(name, value, batch.metrics_count);
}

void check_in_proportion(const std::vector<CountedTerm>& first,
                         const std::vector<CountedTerm>& second) {
  const std::vector<double> a = shares_beside(first, second), b = shares_beside(second, first);
  if (has_all_shares(a, b) && has_all_shares(b, a)) return;
  throw Error(
      "fit: the loss adds up means over different counts, such as tokens and examples, so batches "
      "that are accumulated or shared among ranks would not give the full batch's gradient; divide "
      "every term by the same count, or return a BatchResult whose count says how to weight the "
      "batch");
}

}  // namespace heed::detail
