#include <heed/autograd/detail/divisor_tracker.h>

#include "tests/support/numbers.h"

TEST_CASE("The fused output loss matches its twin over several chunks") {
  const Reduction reduction = GENERATE(Reduction::batchmean, Reduction::none);
  const Tensor x = randn({2, 259, 3}).with_grad(), weight = randn({4099, 3}).with_grad();
  const Tensor bias = randn({4099}).with_grad();
  const Tensor targets = where(rand({2, 259}) < 0.1, -100, randint(0, 4099, {2, 259}));
  const auto fused = [&] {
    return linear_cross_entropy(x, weight, targets,
                                {.bias = bias, .label_smoothing = 0.1, .reduction = reduction});
  };
  const auto twin = [&] {
    return cross_entropy(linear(x, weight, bias), targets,
                         {.label_smoothing = 0.1, .reduction = reduction});
  };
  check_agree(result_and_gradients(fused, {x, weight, bias}),
              result_and_gradients(twin, {x, weight, bias}), 2e-5);
}

TEST_CASE("The fused output loss leaves out ignored targets, even those of NaN") {
  const Tensor weight = randn({7, 2}).with_grad(), kept = randn({3, 2});
  const auto on = [&](const Tensor& x, const Ids& targets) {
    return result_and_gradients([&] { return linear_cross_entropy(x, weight, tensor(targets)); },
                                {weight});
  };
  check_agree(on(cat({kept, full({1, 2}, not_a_number)}), {1, 6, 0, -100}), on(kept, {1, 6, 0}),
              1e-6);
  check_agree(on(kept, {-100, -100, -100}), {zeros({}), zeros({7, 2})}, 0);
  const auto checkpointed = [&] {
    return checkpoint(
        [&](const Tensor& x) {
          return linear_cross_entropy(x, weight, tensor({1, 6, 0}));
        },
        kept);
  };
  check_agree(result_and_gradients(checkpointed, {weight}), on(kept, {1, 6, 0}), 0);
  check_agree(on(zeros({0, 2}), {}), {zeros({}), zeros({7, 2})}, 0);

  const detail::DivisorTracker divisors;
  const Tensor loss = linear_cross_entropy(randn({3, 2}), weight, tensor<Index>({1, -100, 6}));
  CHECK(divisors.origin_of(loss).terms.at(0).count == 2);
}

TEST_CASE("On Sequences, the fused output loss takes each token as an example") {
  const Sequences x(randn({5, 2}), {3, 0, 2}), targets(tensor({1, 6, 0, 2, 2}), {3, 0, 2});
  const Tensor weight = randn({7, 2});
  CHECK(difference(linear_cross_entropy(x, weight, targets),
                   cross_entropy(linear(x, weight), targets)) < 1e-6);
  CHECK_ERROR(linear_cross_entropy(x, weight, Sequences(targets.values(), {2, 1, 2})),
              "linear_cross_entropy");
}

TEST_CASE("The fused output loss names what is wrong with its arguments") {
  const Tensor x = zeros({2, 3}), weight = zeros({5, 3});
  CHECK_ERROR(linear_cross_entropy(x, weight, tensor<Index>({0, 5})), "5 is outside 5 classes");
  CHECK_ERROR(linear_cross_entropy(x, weight, tensor<Index>({0})), "the input");
  CHECK_ERROR(linear_cross_entropy(x, weight, tensor<Index>({0, 1}), {.bias = zeros({3})}),
              "the bias");
}
