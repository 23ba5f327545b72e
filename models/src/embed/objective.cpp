#include "models/src/embed/objective.h"

#include <heed/autograd/arithmetic.h>
#include <heed/autograd/losses.h>
#include <heed/autograd/math.h>
#include <heed/autograd/products.h>
#include <heed/autograd/reductions.h>
#include <heed/autograd/shaping.h>
#include <heed/core/creation.h>
#include <heed/optim/ranks.h>

#include <cmath>

namespace heed::models {
namespace {

// Every rank's rows, in order. Only `own` [rows, width] can carry a gradient.
Tensor with_rows_of_other_ranks(const Tensor& own) {
  if (optim::rank_count() == 1) return own;
  std::vector<float> numbers = own.detach().to_vector<float>();
  std::vector<Tensor> parts;
  for (const std::string& bytes : optim::gather_from_ranks(
           {reinterpret_cast<const char*>(numbers.data()), numbers.size() * sizeof(float)})) {
    numbers.resize(bytes.size() / sizeof(float));
    bytes.copy(reinterpret_cast<char*>(numbers.data()), bytes.size());
    parts.push_back(reshape(tensor(numbers), {std::ssize(numbers) / own.size(1), own.size(1)}));
  }
  parts[optim::this_rank()] = own;
  return cat(parts);
}

}  // namespace

PairObjective::PairObjective(const EmbedModel& model, const EncodedPairs& pairs)
    : model_(model), pairs_(pairs) {
  if (pairs.scores.empty()) return;
  lowest_ = std::ranges::min(pairs.scores);
  highest_ = std::ranges::max(pairs.scores);
}

optim::BatchResult PairObjective::operator()(const std::vector<Index>& batch) const {
  const Index size = std::ssize(batch), width = model_.network->width();
  const Index first = size * optim::this_rank() / optim::rank_count();
  const Index own = size * (optim::this_rank() + 1) / optim::rank_count() - first;
  std::vector<std::vector<Index>> texts;
  Index tokens = 0;
  for (const Index pair : std::span(batch).subspan(first, own)) {
    for (const Index text : {pairs_.firsts[pair], pairs_.seconds[pair]})
      tokens += std::ssize(texts.emplace_back(pairs_.texts[text]));
  }
  const Tensor encoded = own > 0 ? (*model_.network)(sequences(texts)) : zeros({0, width});
  const Tensor vectors = reshape(with_rows_of_other_ranks(encoded), {size, 2, width});
  const Tensor a = select(vectors, 1, 0), b = select(vectors, 1, 1);
  Tensor loss = model_.architecture().loss == PairLoss::in_batch
                    ? in_batch_loss(a, b, batch)
                    : score_loss(sum(a * b, -1), batch);
  // The ranks' gradients are parts of one sum, but `fit` takes their mean, weighted by `own`.
  if (own > 0 && own < size) {
    loss = loss.detach() +
           (loss - loss.detach()) * (static_cast<double>(size) / static_cast<double>(own));
  }
  return {loss, static_cast<double>(own), {}, tokens};
}

// Each text picks its own second text among those of the batch (Henderson et al. 2017).
Tensor PairObjective::in_batch_loss(const Tensor& a, const Tensor& b,
                                    const std::vector<Index>& batch) const {
  const Index size = std::ssize(batch);
  std::vector<float> bias(size * size);
  for (Index i = 0; i < size; ++i) {
    for (Index j = 0; j < size; ++j) {
      if (i != j && pairs_.are_related(pairs_.firsts[batch[i]], pairs_.seconds[batch[j]]))
        bias[i * size + j] = -INFINITY;
    }
  }
  return cross_entropy(
      model_.architecture().scale * matmul(a, transpose(b)) + reshape(tensor(bias), {size, size}),
      arange(size));
}

Tensor PairObjective::score_loss(const Tensor& cosines, const std::vector<Index>& batch) const {
  const Tensor scores = tensor(mapped(batch, [&](Index pair) {
    return static_cast<float>((pairs_.scores[pair] - lowest_) / (highest_ - lowest_));
  }));
  if (model_.architecture().loss == PairLoss::mse) return mse_loss(cosines, scores);
  // CoSENT (Su 2022): log(1 + the sum of exp(scale * (cos_i - cos_j)) where score_i < score_j).
  const Tensor gaps = model_.architecture().scale * (unsqueeze(cosines, 1) - cosines);
  const Tensor terms = where(unsqueeze(scores, 1) < scores, gaps, -INFINITY);
  return logsumexp(cat({zeros({1}), flatten(terms)}), 0);
}

}  // namespace heed::models
