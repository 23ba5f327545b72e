// All in f64: a log-likelihood is a small difference of two sums that grow with the length.
#include <heed/autograd/math.h>
#include <heed/autograd/sequence_ops.h>
#include <heed/core/creation.h>
#include <heed/nn/functional/crf.h>

#include "autograd/internal/loss_support.h"
#include "autograd/internal/op.h"
#include "core/kernels/parallel.h"
#include "nn/src/functional/forward_algorithms.h"

namespace heed {
using namespace detail;

namespace {

struct Potentials {
  Sequences own;  // The emissions, with the start and end scores added to the outer tokens'.
  Tensor transitions;
};

Potentials potentials_of(const char* op, const Sequences& emissions, const CRFScores& scores) {
  const Tensor& given = emissions.values();
  check_floating(op, given);
  check_rank(op, "the emissions", given, 2);
  check_same_dtype(op, given, scores.transitions);
  const Index tags = given.size(1);
  check_positive(op, "the number of tags", tags);
  if (scores.transitions.shape() != Shape{tags, tags}) {
    throw Error("{}: the emissions {} do not fit the transitions {}", op, given.shape(),
                scores.transitions.shape());
  }
  Tensor own = cast(given, DType::f64);
  const auto add_at_edge = [&](const char* role, const Tensor& edge, Index is_last) {
    if (!edge.defined()) return;
    check_same_dtype(op, given, edge);
    check_shape(op, role, edge, {tags});
    std::vector<Index> rows(given.size(0), -1);
    for (Index i = 0; i < emissions.size(); ++i) {
      if (emissions.lengths()[i] > 0) rows[emissions.offsets()[i + is_last] - is_last] = 0;
    }
    own = own + pick_rows(op, cast(edge, DType::f64), std::move(rows), tags, given.shape());
  };
  add_at_edge("the start scores", scores.start, 0);
  add_at_edge("the end scores", scores.end, 1);
  return {emissions.with_values(own), cast(scores.transitions, DType::f64)};
}

Tensor log_partition_of(const Potentials& potentials) {
  const Tensor alpha =
      last(potentials.own) + last(crf_messages(potentials.own, potentials.transitions));
  return where(tensor(potentials.own.lengths()) > 0, log_total(alpha), 0);
}

// What each token adds to the score of a path: its own score, and the transition into it.
Sequences path_terms(const char* op, const Potentials& potentials, const Sequences& tags) {
  check_dtype(op, "the tags", tags.values(), DType::i64);
  check_rank(op, "the tags", tags.values(), 1);
  check_same_lengths(op, potentials.own, tags);
  const Index count = potentials.transitions.size(0);
  const std::vector<Index> path = tags.values().to_vector<Index>();
  std::vector<Index> states(path.size()), moves(path.size(), -1);
  for (Index i = 0; i < tags.size(); ++i) {
    for (Index t = tags.offsets()[i]; t < tags.offsets()[i + 1]; ++t) {
      if (path[t] < 0 || path[t] >= count)
        throw Error("{}: the tag {} in sequence {} is outside {} tags", op, path[t], i, count);
      states[t] = t * count + path[t];
      if (t > tags.offsets()[i]) moves[t] = path[t - 1] * count + path[t];
    }
  }
  return tags.with_values(
      pick_rows(op, potentials.own.values(), std::move(states), 1, {path.size()}) +
      pick_rows(op, potentials.transitions, std::move(moves), 1, {path.size()}));
}

void check_path_allowed(const Sequences& terms, const Sequences& tags) {
  const std::vector<double> values = terms.values().detach().to_vector<double>();
  for (Index i = 0; i < tags.size(); ++i) {
    for (Index t = 0; t < tags.lengths()[i]; ++t) {
      if (values[tags.offsets()[i] + t] != log_zero) continue;
      throw Error("crf_loss: at token {} of sequence {}, the tag {} is forbidden {}", t, i,
                  tags[i].at<Index>(t),
                  t == 0 ? "at the start"
                         : fmt::format("after the tag {}{}", tags[i].at<Index>(t - 1),
                                       t + 1 == tags.lengths()[i] ? ", or at the end" : ""));
    }
  }
}

// Turns `best` [length, tags] from own scores into those of the best path to each, and then follows
// the best of all back. Returns its score.
double viterbi(kernels::Matrix<double> best, kernels::Matrix<const double> transitions,
               Index* path) {
  const Index tags = best.columns;
  std::vector<double> scores(tags);
  for (Index t = 1; t < best.rows; ++t) {
    std::fill(scores.begin(), scores.end(), log_zero);
    for (Index i = 0; i < tags; ++i) {
      const double before = best(t - 1, i), *moves = transitions.row(i);
#pragma omp simd
      for (Index j = 0; j < tags; ++j)
        scores[j] = before + moves[j] > scores[j] ? before + moves[j] : scores[j];
    }
    for (Index j = 0; j < tags; ++j) best(t, j) += scores[j];
  }
  for (Index t = best.rows - 1; t >= 0; --t) {
    for (Index i = 0; i < tags; ++i)
      scores[i] = best(t, i) + (t + 1 < best.rows ? transitions(i, path[t + 1]) : 0);
    path[t] = std::max_element(scores.begin(), scores.end()) - scores.begin();
  }
  return best.rows > 0 ? best(best.rows - 1, path[best.rows - 1]) : 0;
}

}  // namespace

Tensor crf_log_partition(const Sequences& emissions, const CRFScores& scores) {
  return cast(log_partition_of(potentials_of("crf_log_partition", emissions, scores)),
              emissions.values().dtype());
}

Tensor crf_log_likelihood(const Sequences& emissions, const Sequences& tags,
                          const CRFScores& scores) {
  const Potentials potentials = potentials_of("crf_log_likelihood", emissions, scores);
  const Tensor score = sum(path_terms("crf_log_likelihood", potentials, tags));
  const Tensor forbidden = eq(score, log_zero);
  return cast(where(forbidden, log_zero, where(forbidden, 0, score) - log_partition_of(potentials)),
              emissions.values().dtype());
}

Tensor crf_loss(const Sequences& emissions, const Sequences& tags, const CRFScores& scores,
                const CRFLossOptions& options) {
  const Potentials potentials = potentials_of("crf_loss", emissions, scores);
  const Sequences terms = path_terms("crf_loss", potentials, tags);
  check_path_allowed(terms, tags);
  return reduce_losses(cast(log_partition_of(potentials) - sum(terms), emissions.values().dtype()),
                       options.reduction, tags.values().numel());
}

Sequences crf_marginals(const Sequences& emissions, const CRFScores& scores) {
  const auto [own, transitions] = potentials_of("crf_marginals", emissions, scores);
  const Sequences through =
      own + crf_messages(own, transitions) + flip(crf_messages(flip(own), transpose(transitions)));
  const Tensor impossible = eq(max(through.values().detach(), 1, {.keepdim = true}), log_zero);
  return cast(where(impossible, 0, softmax(where(impossible, 0, through), 1)),
              emissions.values().dtype());
}

Sequences crf_decode(const Sequences& emissions, const CRFScores& scores) {
  const Potentials potentials =
      potentials_of("crf_decode", detach(emissions),
                    {scores.transitions.detach(), scores.start.detach(), scores.end.detach()});
  const Tensor best = copied(potentials.own.values()), transitions = dense(potentials.transitions);
  if (has_nan(best) || has_nan(transitions)) throw Error("crf_decode: a score is NaN");
  const Tensor paths = empty({best.size(0)}, DType::i64);
  kernels::parallel_for(emissions.size(), [&](Index i) {
    const Index first = emissions.offsets()[i];
    const double score = viterbi(matrix<double>(best).row_range(first, emissions.lengths()[i]),
                                 matrix<double>(transitions), elements<Index>(paths) + first);
    if (!(score > log_zero)) throw Error("crf_decode: every path of sequence {} is forbidden", i);
  });
  return emissions.with_values(paths);
}

}  // namespace heed
