#include "tests/support/at_once.h"
#include "tests/support/numbers.h"

namespace {

// Running mean, running variance and count.
Values statistics_in(const nn::Parameters& parameters) {
  return values(joined({parameters.at("running_mean"), parameters.at("running_var"),
                        cast(parameters.at("num_batches_tracked"), DType::f32)}));
}

Tensor one_channel(const std::vector<float>& numbers) {
  return tensor(numbers, {numbers.size(), 1});
}

}  // namespace

TEST_CASE("Batch and group norm match their twins, with the same bits on any number of threads") {
  const Tensor x = (randn({3, 37, 31, 42}) + 2).with_grad(), weight = randn({42}).with_grad(),
               bias = randn({42}).with_grad();
  const bool by_batch = GENERATE(true, false);
  const auto run = [&](int threads) {
    const ScopedThreads scoped(threads);
    return result_and_gradients(
        [&] {
          return by_batch ? batch_norm(x, {}, {}, weight, bias) : group_norm(x, 6, weight, bias);
        },
        {x, weight, bias});
  };
  const auto twin = [&] {
    const Tensor y = cast(reshape(x, {3, -1, 6, 7}), DType::f64);
    const Axes axes = by_batch ? Axes{0, 1} : Axes{1, 3};
    const Tensor spread = sqrt(var(y, axes, {.correction = 0, .keepdim = true}) + 1e-5);
    const Tensor normalized = (y - mean(y, axes, {.keepdim = true})) / spread;
    return cast(reshape(normalized, x.shape()), DType::f32) * weight + bias;
  };
  check_agree(run(1), run(3), 0);
  check_agree(run(3), result_and_gradients(twin, {x, weight, bias}), 3e-6);
}

TEST_CASE("Batch norm survives a large mean and a constant channel") {
  const Tensor x = tensor<float>({{40000, 7}, {40001, 7}, {40002, 7}, {40003, 7}});
  CHECK(difference(batch_norm(x, {}, {}), {-1.34164, 0, -0.44721, 0, 0.44721, 0, 1.34164, 0}) <
        1e-5);
}

TEST_CASE("BatchNorm's running statistics move in training passes, and serve all others") {
  nn::Parameters parameters;
  const nn::BatchNorm norm(parameters.root(), 1, {.eps = 0, .momentum = 0.5});
  const Tensor x = one_channel({1, 3}), normalized = one_channel({-1, 1});
  const auto train = [&](const Tensor& batch) {
    const Tape tape;
    return values(norm(batch));
  };
  CHECK(values(norm(x)) == values(x));
  CHECK_ERROR(train(one_channel({5})), "the batch [1, 1] has one value for each channel");
  CHECK(train(x) == values(normalized));
  const Values once{1, 1.5, 1};
  CHECK(statistics_in(parameters) == once);
  const Values by_running = values(norm(x));
  CHECK(difference(norm(x), {0, 2 / std::sqrt(1.5)}) < 1e-6);

  SECTION("Not under a tape that is paused, or that only takes gradients") {
    const Tape outer, inner({.record = GENERATE(true, false), .training = false});
    CHECK(values(norm(x)) == by_running);
  }
  SECTION("Not while it is frozen") {
    parameters.freeze();
    CHECK(train(x) == by_running);
  }
  SECTION("Not for one value, none, or one that is not finite") {
    CHECK(train(one_channel({3})) == Values{by_running[1]});
    CHECK(train(one_channel({})).empty());
    CHECK(std::isnan(train(one_channel({1, inf}))[0]));
  }
  CHECK(statistics_in(parameters) == once);
}

TEST_CASE("A frozen BatchNorm does not train on statistics that it never had") {
  nn::Parameters parameters;
  const nn::BatchNorm norm(parameters.root(), 1, {.eps = 0});
  parameters.freeze();
  const Tensor x = one_channel({1, 3});
  CHECK(values(norm(x)) == Values{1, 3});
  const Tape tape;
  CHECK_ERROR(norm(x), "never trained or loaded; set `freeze_running_stats` to false");
  parameters.at("running_var").assign(full({1}, 4));
  CHECK(values(norm(x)) == Values{0.5, 1.5});
}

TEST_CASE("BatchNorm follows its options") {
  nn::Parameters parameters;
  const nn::BatchNorm norm(parameters.root(), 1,
                           {.momentum = std::nullopt, .freeze_running_stats = false});
  parameters.freeze();
  const Tape unrecorded({.record = false, .training = true});
  norm(one_channel({1, 3}));
  norm(Sequences(one_channel({2, 4, 6}), {1, 0, 2}));
  CHECK(statistics_in(parameters) == Values{3, 3, 2});

  const Tensor running_mean = zeros({1}), running_var = ones({1});
  batch_norm(one_channel({1, 3}), running_mean, running_var, {}, {}, {.momentum = 1});
  CHECK(values(cat({running_mean, running_var})) == Values{2, 2});

  nn::Parameters none;
  const nn::BatchNorm bare(none.root(), 1,
                           {.eps = 0, .affine = false, .track_running_stats = false});
  CHECK(values(bare(one_channel({1, 3}))) == Values{-1, 1});
  CHECK(none.state().empty());
}

TEST_CASE("BatchNorm counts a forward pass once, however it is differentiated") {
  nn::Parameters parameters({.dtype = DType::f64});
  const nn::BatchNorm norm(parameters.root(), 3);
  const Tensor x = randn({5, 3}, DType::f64).with_grad();
  CHECK_GRADIENTS([&] { return norm(x); }, {x, norm.weight()});
  CHECK(gradgradcheck([&] { return norm(x); }, {x, norm.weight()}).passed);
  CHECK(parameters.at("num_batches_tracked").item<Index>() == 0);

  Tape tape;
  const Tensor slope = tape.gradients(sum(sin(checkpoint(norm, checkpoint(norm, x)))), {x},
                                      {.create_graph = true})[0];
  tape.backward(sum(slope * slope));
  CHECK(parameters.at("num_batches_tracked").item<Index>() == 2);
}

TEST_CASE("Threads that train one BatchNorm lose no update") {
  nn::Parameters parameters;
  const nn::BatchNorm norm(parameters.root(), 1, {.momentum = std::nullopt});
  at_once(4, [&](int) {
    for (int i = 0; i < 100; ++i) {
      norm(one_channel({0}));
      Tape tape;
      tape.backward(sum(norm(one_channel({1, 3}))));
    }
    return 0;
  });
  CHECK(statistics_in(parameters) == Values{2, 2, 400});
}

TEST_CASE("Batch and group norm refuse what does not fit") {
  nn::Parameters parameters;
  const nn::BatchNorm batch(parameters.root() / "batch", 3);
  const nn::GroupNorm group(parameters.root() / "group", 1, 3, {.affine = false});
  CHECK_ERROR(batch(ones({2, 3, 5, 5})),
              "BatchNorm: takes 3 channels on the last axis, not "
              "[2, 3, 5, 5]; if they come first, use permute");
  CHECK_ERROR(group(ones({2, 3, 5})), "use transpose(x, 1, 2)");
  CHECK_ERROR(batch(ones({3})), "takes [batch, ..., channels], not [3]");
  CHECK_ERROR(batch(ones({2, 3}, DType::f64)), "cannot mix f64 and f32");
  CHECK_ERROR(group_norm(ones({2, 3}), 2), "cannot divide 3 channels into 2 groups");
  CHECK_ERROR(batch_norm(ones({2, 3}), zeros({3}), {}), "or neither");
  CHECK_ERROR(batch_norm(ones({2, 3}), zeros({3}).with_grad(), ones({3})), "get no gradient");
  CHECK_ERROR(nn::BatchNorm(parameters.root(), 3, {.momentum = 2}), "between 0 and 1, not 2");
}
