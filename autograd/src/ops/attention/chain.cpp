// With two states, each message of the forward-backward algorithm is one number: a log-odds.
#include <heed/autograd/arithmetic.h>
#include <heed/autograd/attention.h>
#include <heed/autograd/reductions.h>
#include <heed/autograd/sequence_ops.h>
#include <heed/autograd/shaping.h>
#include <heed/core/creation.h>

#include "autograd/internal/op.h"
#include "autograd/internal/time_major.h"

namespace heed {
using namespace detail;

namespace {

// The paths into one state of the next position, given the log-odds of this position's state.
struct Arrival {
  Arrival(double odds, const std::vector<double>& table, int to) {
    const double from_0 = table[to], from_1 = odds + table[2 + to];
    log_total = std::max(from_0, from_1) + std::log1p(std::exp(-std::abs(from_0 - from_1)));
    share_from_1 = std::exp(from_1 - log_total);
  }

  double log_total, share_from_1;
};

std::vector<double> as_doubles(const Tensor& x) { return x.detach().to_vector<double>(); }

Tensor composed_messages(const std::vector<Index>& offsets, const Tensor& scores,
                         const Tensor& table) {
  const TimeMajor order(offsets);
  std::vector<Tensor> messages{zeros({0, 1}, table.dtype())};
  Tensor arriving = zeros({offsets.size() - 1, 1}, table.dtype());
  for (const Tensor& own : split(pick_rows("index_select", scores, order.tokens), order.active)) {
    messages.push_back(slice(arriving, 0, 0, own.size(0)));
    const Tensor states = pad(own + messages.back(), 1, 1, 0);                    // [active, from]
    const auto totals = split(logsumexp(unsqueeze(states, 2) + table, 1), 1, 1);  // By next state.
    arriving = totals[1] - totals[0];
  }
  return restored(cat(messages), order.tokens);
}

// What the earlier positions add to each position's log-odds.
Sequences chain_messages(const Sequences& scores, const Tensor& table) {
  const std::vector<double> own = as_doubles(scores.values()), moves = as_doubles(table);
  const std::vector<Index>& offsets = scores.offsets();
  std::vector<double> messages(own.size());
  for (Index i = 0; i < scores.size(); ++i) {
    for (Index t = offsets[i]; t + 1 < offsets[i + 1]; ++t) {
      const double odds = own[t] + messages[t];
      messages[t + 1] = Arrival(odds, moves, 1).log_total - Arrival(odds, moves, 0).log_total;
    }
  }
  Tensor y = copied(tensor(messages, scores.values().shape()), table.dtype());
  if (Op op{"chain_log_odds", scores.values(), table}) {
    op.fall_back_on(std::bind_front(composed_messages, offsets), scores.values(), table);
    op.record(y, [scores = op.input(scores.values()), table = op.input(table), own, moves, offsets,
                  messages](const Tensor& grad) {
      const std::vector<double> d_messages = as_doubles(grad);
      std::vector<double> d_odds(own.size()), d_moves(4);
      for (std::size_t i = 0; i + 1 < offsets.size(); ++i) {
        for (Index t = offsets[i + 1] - 2; t >= offsets[i]; --t) {
          for (const int to : {0, 1}) {
            const double d_total = (to == 1 ? 1 : -1) * (d_messages[t + 1] + d_odds[t + 1]);
            if (d_total == 0) continue;
            const double share = Arrival(own[t] + messages[t], moves, to).share_from_1;
            d_odds[t] += d_total * share;
            d_moves[2 + to] += d_total * share;
            d_moves[to] += d_total * (1 - share);
          }
        }
      }
      scores.add(copied(tensor(d_odds, grad.shape()), grad.dtype()));
      table.add(copied(tensor(d_moves, {2, 2}), grad.dtype()));
    });
  }
  return scores.with_values(y);
}

}  // namespace

Sequences chain_log_odds(const Sequences& scores, const Tensor& table) {
  check_floating("chain_log_odds", scores.values());
  check_same_dtype("chain_log_odds", scores.values(), table);
  check_shape("chain_log_odds", "the scores", scores.values(), {scores.offsets().back(), 1});
  check_shape("chain_log_odds", "the table", table, {2, 2});
  return scores + chain_messages(scores, table) +
         flip(chain_messages(flip(scores), transpose(table)));
}

}  // namespace heed
