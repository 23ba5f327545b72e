#include <heed/autograd/detail/divisor_tracker.h>

#include "nn/src/functional/forward_algorithms.h"
#include "tests/support/every_path.h"
#include "tests/support/numbers.h"

namespace {

Ids collapsed_alignment(Ids alignment, Index blank) {
  alignment.erase(std::unique(alignment.begin(), alignment.end()), alignment.end());
  std::erase(alignment, blank);
  return alignment;
}

}  // namespace

TEST_CASE("CTC agrees with the enumeration of its alignments") {
  Generator random(1);
  for (int trial = 0; trial < 18; ++trial) {
    const Index frames = trial % 6, blank = random.below(3);
    CAPTURE(trial, blank);
    const Tensor logits = randn({frames, 3}, DType::f64, random) * (trial < 6 ? 500 : 1);
    const Tensor x = where(rand({frames, 3}, DType::f64, random) < (trial < 12 ? 0 : 0.2), -inf,
                           log_softmax(logits, 1));
    std::map<Ids, Values> alignments;
    for (const Ids& alignment : every_path(frames, 3)) {
      double total = 0;
      for (Index t = 0; t < frames; ++t) total += x.at<double>({t, alignment[t]});
      alignments[collapsed_alignment(alignment, blank)].push_back(total);
    }
    std::vector<Ids> targets;
    Values expected;
    for (Index length = 0; length <= 4; ++length) {
      for (Ids target : every_path(length, 2)) {
        for (Index& label : target) label += label >= blank ? 1 : 0;
        expected.push_back(-logsumexp(tensor(alignments[target])).item<double>());
        targets.push_back(target);
      }
    }
    const Sequences copies = index_select(Sequences(x, {frames}), Ids(targets.size(), 0));
    CHECK(difference(ctc_loss(copies, sequences(targets), {blank, Reduction::none}), expected) <
          1e-12);
    CHECK(difference(detail::composed_ctc_losses(copies, sequences(targets), blank), expected) <
          1e-12);
    CHECK(ids(ctc_greedy_decode(Sequences(x, {frames}), {blank}).values()) ==
          collapsed_alignment(ids(argmax(x, 1)), blank));
  }
}

TEST_CASE("Fused CTC matches its twin over many frames, at any thread count") {
  Generator random(2);
  const Ids frames{300, 41, 0, 20, 7, 90}, lengths{70, 20, 0, 19, 0, 3};
  const Tensor x = log_softmax(randn({458, 6}, DType::f32, random) * 3, 1).with_grad();
  const Sequences targets(randint(1, 6, {112}, random), lengths);
  const auto run = [&](auto losses) {
    return result_and_gradients([&] { return losses(Sequences(x, frames), targets, 0); }, {x});
  };
  const ScopedThreads one(1);
  const auto alone = run(detail::ctc_losses);
  CHECK(ids(isinf(alone[0])) == Ids{0, 0, 0, 1, 0, 0});
  check_agree(alone, run(detail::composed_ctc_losses), 3e-6);
  const ScopedThreads three(3);
  check_agree(run(detail::ctc_losses), alone, 0);
}

TEST_CASE("An impossible CTC alignment is an infinite loss, with no gradient") {
  const Tensor logits = randn({7, 3}).with_grad();
  const Sequences targets = sequences({{1, 1}, {2}, {1, 2}, {1, 2}});
  for (const bool create_graph : {false, true}) {
    Tape tape({.check_nan = true});
    const Sequences x = log_softmax(Sequences(logits, {2, 0, 1, 4}), -1);
    const Tensor loss = ctc_loss(x, targets),
                 zeroed = ctc_loss(x, targets, {.zero_infinity = true});
    CHECK(loss.item<float>() == inf);
    CHECK(difference(zeroed, ctc_loss(index_select(x, {3}), sequences({{1, 2}})) / 4) < 1e-6);
    const Tensor gradient = tape.gradients(loss, {logits}, {.create_graph = create_graph})[0];
    CHECK(values(slice(gradient, 0, 0, 3)) == Values(9, 0));
    CHECK(difference(gradient, tape.gradients(zeroed, {logits})[0]) < 1e-6);
  }
}

TEST_CASE("CTC takes empty batches, keeps a NaN within its sequence, and tells fit its divisor") {
  const Tensor none = zeros({0, 3}).with_grad();
  for (const Ids& lengths : {Ids{}, Ids{0, 0}}) {
    const Sequences x(none, lengths), targets = ctc_greedy_decode(x);
    CHECK(targets.lengths() == lengths);
    Tape tape;
    const Tensor loss = ctc_loss(x, targets);
    CHECK(loss.item<double>() == 0);
    CHECK(tape.gradients(loss, {none}, {.create_graph = true})[0].shape() == none.shape());
  }
  const Tensor x = tensor<float>({{-1, -2}, {not_a_number, not_a_number}}).with_grad();
  const Sequences frames(x, {1, 1}), targets = sequences({{1}, {1}});
  Tape tape;
  const Tensor losses =
      ctc_loss(frames, targets, {.reduction = Reduction::none, .zero_infinity = true});
  CHECK(ids(isnan(losses)) == Ids{0, 1});
  CHECK(values(tape.gradients(losses[0], {x})[0]) == Values{0, -1, 0, 0});
  const detail::DivisorTracker divisors;
  CHECK(divisors.origin_of(ctc_loss(frames, targets)).terms.at(0).count == 2);
  CHECK_ERROR(ctc_greedy_decode(frames), "a score is NaN");
}

TEST_CASE("CTC refuses bad input") {
  const Sequences x(zeros({4, 3}), {4});
  CHECK_ERROR(ctc_loss(x, sequences({{1, 0}})), "ctc_loss: a target holds the blank, 0");
  CHECK_ERROR(ctc_loss(x, sequences({{3}})), "the label 3 is outside 3 classes");
  CHECK_ERROR(ctc_loss(x, sequences({{1}, {2}})), "there are 1 sequences but 2 targets");
  CHECK_ERROR(ctc_loss(x, sequences({{1.f}})), "the targets must be i64");
  CHECK_ERROR(ctc_loss(x, {}), "undefined");
  CHECK_ERROR(ctc_greedy_decode(x, {.blank = 3}), "the blank 3 is outside the classes of [4, 3]");
}
