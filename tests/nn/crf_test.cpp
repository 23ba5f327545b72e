#include <heed/autograd/detail/divisor_tracker.h>

#include "nn/src/functional/forward_algorithms.h"
#include "tests/support/every_path.h"
#include "tests/support/numbers.h"

namespace {

Tensor crf_path_score(const Tensor& emissions, const Ids& path, const CRFScores& scores) {
  if (path.empty()) return zeros({}, DType::f64);
  Tensor score = scores.start[path.front()] + scores.end[path.back()];
  for (std::size_t t = 0; t < path.size(); ++t)
    score = score + emissions[t][path[t]] +
            (t > 0 ? scores.transitions[path[t - 1]][path[t]] : zeros_like(score));
  return score;
}

// Random scores of about the size `scale`, of which a share `forbidden` is -inf.
Tensor random_crf_scores(const Shape& shape, double scale, double forbidden, Generator& random) {
  return where(rand(shape, DType::f64, random) < forbidden, -inf,
               randn(shape, DType::f64, random) * scale);
}

}  // namespace

TEST_CASE("A CRF agrees with the enumeration of its paths, whatever is huge or forbidden") {
  Generator random(1);
  int impossible = 0;
  for (int trial = 0; trial < 60; ++trial) {
    CAPTURE(trial);
    const Index tags = 1 + random.below(3), length = random.below(5);
    const double scale = trial % 3 == 0 ? 1000 : 1, forbidden = trial % 2 == 0 ? 0 : 0.25;
    const auto draw = [&](const Shape& shape) {
      return random_crf_scores(shape, scale, forbidden, random);
    };
    const Tensor x = draw({length, tags});
    const CRFScores scores{draw({tags, tags}), draw({tags}), draw({tags})};
    const Sequences emissions(x, {length});

    const std::vector<Ids> paths = every_path(length, tags);
    std::vector<Tensor> each;
    each.reserve(paths.size());
    for (const Ids& path : paths) each.push_back(crf_path_score(x, path, scores));
    const Tensor totals = stack(each), log_z = logsumexp(totals);
    CHECK(difference(crf_log_partition(emissions, scores)[0], log_z) < 1e-12);
    const Tensor likelihoods =
        crf_log_likelihood(index_select(emissions, Ids(paths.size(), 0)), sequences(paths), scores);
    CHECK(difference(likelihoods, where(isinf(totals), totals, totals - log_z)) < 1e-10);

    const Tensor marginals = crf_marginals(emissions, scores).values();
    if (isinf(log_z).item<bool>()) {
      ++impossible;
      CHECK(difference(marginals, zeros_like(x)) == 0);
      CHECK_ERROR(crf_decode(emissions, scores), "every path of sequence 0 is forbidden");
      continue;
    }
    const Tensor visits = one_hot(tensor(paths), tags, DType::f64);
    CHECK(difference(marginals, einsum("p,ptk->tk", softmax(totals, 0), visits)) < 1e-10);
    CHECK(ids(crf_decode(emissions, scores).values()) == paths[argmax(totals).item<Index>()]);
  }
  CHECK(impossible > 0);
}

TEST_CASE("The CRF's fused forward algorithm matches its twin, at any thread count") {
  Generator random(2);
  for (const double scale : {1, 500}) {
    for (const double forbidden : {0.0, 0.6}) {
      CAPTURE(scale, forbidden);
      const Ids lengths = ids(randint(0, 12, {37}, random));
      const Tensor x =
          random_crf_scores({sum(tensor(lengths)).item<Index>(), 7}, scale, forbidden / 2, random)
              .with_grad();
      const Tensor table = random_crf_scores({7, 7}, scale, forbidden, random).with_grad();
      const auto run = [&](auto messages) {
        const auto possible = [&] {
          const Tensor y = messages(Sequences(x, lengths), table).values();
          return where(isinf(y), 0, y);
        };
        return result_and_gradients(possible, {x, table});
      };
      const ScopedThreads one(1);
      const auto alone = run(detail::crf_messages);
      check_agree(alone, run(detail::composed_crf_messages), 1e-10);
      const ScopedThreads three(3);
      check_agree(run(detail::crf_messages), alone, 0);
    }
  }
}

TEST_CASE("A CRF's marginals are its log-partition's gradient, however long the sequence") {
  const Tensor x = (randn({3000, 5}) * 4).with_grad();
  const CRFScores scores{randn({5, 5})};
  const Sequences emissions(x, {2999, 1});
  Tape tape;
  const Tensor gradient = tape.gradients(sum(crf_log_partition(emissions, scores)), {x})[0];
  CHECK(difference(gradient, crf_marginals(emissions, scores).values()) < 1e-6);
  // A sure path costs nothing, to well within the rounding of its score in f32.
  const Sequences path = argmax(emissions, -1);
  CHECK(crf_loss(one_hot(path, 5) * 100.3, path, scores, {Reduction::sum}).item<double>() ==
        Approx(0).margin(1e-6));
}

TEST_CASE("What a CRF forbids is never decoded, and gives no NaN") {
  nn::Parameters parameters({.dtype = DType::f64});
  const nn::CRF crf(parameters.root(), 3,
                    {.allowed_transitions = tensor({{1, 1, 0}, {1, 1, 1}, {1, 1, 1}}) > 0,
                     .allowed_start = tensor({true, true, false}),
                     .allowed_end = tensor({true, false, true})});
  CHECK(parameters.state().size() == 3);
  const Tensor x = tensor<double>({{0, 2, 9}, {5, 0, 0}, {0, 3, 9}, {1, 5, 9}}).with_grad();
  const Sequences emissions(x, {3, 0, 1});
  CHECK(ids(crf.decode(emissions).values()) == Ids{1, 1, 2, 0});
  CHECK(values(crf.marginals(emissions)[2]) == Values{1, 0, 0});

  const Sequences bad = sequences({{1, 0, 2}, {}, {0}});
  CHECK_ERROR(crf.loss(emissions, bad),
              "at token 2 of sequence 0, the tag 2 is forbidden after the tag 0");
  Tape tape({.check_nan = true});
  const Tensor likelihoods = crf(emissions, bad);
  CHECK(difference(likelihoods, {-inf, 0, 0}) < 1e-12);
  tape.backward(sum(likelihoods));
  CHECK(difference(x.grad(), zeros_like(x)) < 1e-12);
  CHECK(difference(parameters.at("transitions").grad(), Values(9, 0)) == 0);
}

TEST_CASE("A CRF keeps a NaN within its sequence") {
  const Tensor x = tensor<float>({{1, 2}, {0, 1}, {not_a_number, 1}, {3, 1}}).with_grad();
  const Tensor table = randn({2, 2}).with_grad();
  Tape tape;
  const Tensor both = crf_log_partition({x, {2, 2}}, {table});
  CHECK(ids(isnan(both)) == Ids{0, 1});
  check_agree(tape.gradients(both[0], {x, table}),
              tape.gradients(crf_log_partition({slice(x, 0, 0, 2), {2}}, {table}), {x, table}), 0);
  CHECK_ERROR(crf_decode({x, {2, 2}}, {table}), "a score is NaN");
}

TEST_CASE("A CRF takes plain batches and empty ones, and tells fit its divisor") {
  nn::Parameters parameters;
  const nn::CRF crf(parameters.root(), 3);
  const Tensor x = randn({2, 4, 3}), tags = randint(0, 3, {2, 4});
  const Sequences emissions(flatten(x, 0, 1), {4, 4}), path(flatten(tags), {4, 4});
  CHECK(values(crf(x, tags)) == values(crf(emissions, path)));
  CHECK(difference(crf.marginals(x), crf.marginals(emissions).padded()) == 0);
  CHECK(difference(crf.decode(x), crf.decode(emissions).padded()) == 0);
  const detail::DivisorTracker divisors;
  for (const auto& [reduction, count] :
       {std::pair{Reduction::mean, 8}, {Reduction::batchmean, 2}}) {
    const Tensor loss = crf.loss(x, tags, {reduction});
    CHECK(difference(loss, -sum(crf(x, tags)) / count) < 1e-6);
    CHECK(divisors.origin_of(loss).terms.at(0).count == count);
  }
  for (const Ids& lengths : {Ids{}, Ids{0, 0}}) {
    const Sequences none(zeros({0, 3}), lengths);
    Tape tape;
    const Tensor loss = crf.loss(none, crf.decode(none));
    CHECK(loss.item<double>() == 0);
    CHECK(crf.marginals(none).lengths() == lengths);
    for (const bool create_graph : {false, true}) {
      const auto found =
          tape.gradients(loss, tensors_of(parameters.all()), {.create_graph = create_graph});
      CHECK(values(joined(found)) == Values(15, 0));
    }
  }
}

TEST_CASE("A CRF refuses bad input") {
  nn::Parameters parameters;
  const nn::CRF crf(parameters.root(), 3);
  const Sequences x(zeros({2, 3}), {2});
  CHECK_ERROR(crf(x, sequences({{0, 3}})), "the tag 3 in sequence 0 is outside 3 tags");
  CHECK_ERROR(crf(x, sequences({{0}})), "has the length 2 in one batch and 1 in another");
  CHECK_ERROR(crf(x, sequences({{0.f, 1.f}})), "the tags must be i64");
  CHECK_ERROR(crf.decode(zeros({1, 2, 4})),
              "the emissions [2, 4] do not fit the transitions [3, 3]");
  CHECK_ERROR(crf.marginals(cast(x, DType::f64)), "cannot mix f64 and f32");
  CHECK_ERROR(crf_decode(x, {eye(3), zeros({2})}), "the start scores must be [3], not [2]");
  CHECK_ERROR(nn::CRF(parameters.root() / "a", 2, {.allowed_end = ones({2})}),
              "allowed_end must be");
  CHECK_ERROR(nn::CRF(parameters.root() / "b", 0), "the number of tags must be at least 1");
}
