#include "tests/cases/cases.h"
#include "tests/support/higher_orders.h"

TEST_CASE("Every layer passes a gradient check, and agrees with itself in f32") {
  const ScopedThreads three(3);
  for (const LayerCase& layer : layer_cases()) {
    CAPTURE(layer.name);
    const LayerTrial exact(layer, DType::f64), single(layer, DType::f32);
    CHECK_GRADIENTS(std::cref(exact), exact.leaves());
    check_agree(result_and_gradients(std::cref(single), tensors_of(single.leaves())),
                result_and_gradients(std::cref(exact), tensors_of(exact.leaves())), 3e-6);
  }
}

TEST_CASE("Every layer's higher derivatives match finite differences") {
  for (const LayerCase& layer : layer_cases()) {
    CAPTURE(layer.name);
    const LayerTrial trial(layer, DType::f64);
    CHECK_NOTHROW(check_higher_orders(std::cref(trial), tensors_of(trial.leaves())));
  }
}

TEST_CASE("Every layer gives the same on strided input") {
  for (const LayerCase& layer : layer_cases()) {
    CAPTURE(layer.name);
    LayerTrial trial(layer, DType::f32);
    const auto run = [&] {
      return result_and_gradients(std::cref(trial), tensors_of(trial.leaves()));
    };
    const auto expected = run();
    for (Tensor& x : trial.inputs)
      x = select(stack({x.detach(), x.detach()}, -1), -1, 1).with_grad();
    check_agree(run(), expected, 3e-6);
  }
}

TEST_CASE("A sequence gets the same from every sliding or per-token layer alone as in a batch") {
  nn::Parameters parameters;
  const nn::Conv1D same(parameters.root() / "same", 3, 4, 4, {.padding = Padding::same});
  const nn::Conv1D causal(parameters.root() / "causal", 4, 5, 2,
                          {.dilation = 2, .padding = Padding::causal});
  const nn::Conv1D valid(parameters.root() / "valid", 5, 6, 2, {.stride = 2});
  const nn::LayerNorm norm(parameters.root() / "norm", 6);
  const nn::LSTM lstm(parameters.root() / "lstm", 6, 2, {.bidirectional = true});
  const nn::LearnedPositions place(parameters.root() / "place", 13, 3);
  const nn::Linear mix(parameters.root() / "mix", 3, 3);
  const auto model = [&](const auto& given) {
    const auto x = mix(nn::SinusoidalPositions()(place(given)));
    const auto pooled =
        avg_pool1d(max_pool1d(causal(same(x)), 2, {.ceil_mode = true}), 2, {.stride = 1});
    return lstm(norm(valid(pooled))).outputs;
  };
  const Tensor x = randn({30, 3}).with_grad();
  const Sequences batch(x, {7, 0, 1, 13, 9});
  auto leaves = tensors_of(parameters.all());
  leaves.push_back(x);
  CHECK(model(batch).lengths() == Ids{1, 0, 0, 3, 2});
  for (const Index i : {0, 3, 4}) {
    check_agree(result_and_gradients([&] { return model(batch)[i]; }, leaves),
                result_and_gradients([&] { return model(unsqueeze(batch[i], 0))[0]; }, leaves),
                1e-5);
  }
}

TEST_CASE("Convolution and pooling give the worked values") {
  const Sequences x(tensor<float>({{1}, {2}, {3}, {4}, {100}}), {4, 1});
  const Tensor filter = tensor<float>({{{1, 10}}});
  CHECK(values(conv1d(x, filter, {}, {.padding = Padding::same}).values()) ==
        Values{21, 32, 43, 4, 100});
  CHECK(values(conv1d(x, filter, {}, {.padding = Padding::causal}).values()) ==
        Values{10, 21, 32, 43, 1000});
  CHECK(values(conv1d(x, filter, {}, {.dilation = 2}).values()) == Values{31, 42});
  CHECK(values(max_pool1d(x, 3).values()) == Values{3});
  CHECK(values(avg_pool1d(x, 3, {.ceil_mode = true}).values()) == Values{2, 4, 100});

  const Tensor hard =
      reshape(tensor<float>({1, not_a_number, 5, -inf, -inf, -inf, 2, 2, 2}), {1, 9, 1})
          .with_grad();
  Tape tape;
  const Tensor pooled = max_pool1d(hard, 3);
  CHECK(to_string(flat(pooled)) == "[nan, -inf, 2]");
  tape.backward(sum(pooled));
  CHECK(values(hard.grad()) == Values{0, 1, 0, 1, 0, 0, 1, 0, 0});

  CHECK(conv1d(ones({0, 5, 1}), filter).shape() == Shape{0, 4, 1});
  CHECK_ERROR(conv1d(ones({2, 1, 9}), filter),
              "takes tokens of width 1, not [2, 1, 9]; channels go on the last axis");
  CHECK_ERROR(max_pool1d(x, 0), "max_pool1d: the size must be from 1");
}

TEST_CASE("Layer norm survives a large mean and a constant row") {
  CHECK(difference(layer_norm(tensor<float>({40000, 40001, 40002, 40003})),
                   {-1.34164, -0.44721, 0.44721, 1.34164}) < 1e-5);
  const Tensor sevens = full({4}, 7).with_grad();
  Tape tape;
  const Tensor y = layer_norm(sevens);
  CHECK(values(y) == Values(4, 0));
  tape.backward(y[0]);
  CHECK(difference(sevens.grad(), {237.171, -79.057, -79.057, -79.057}) < 1e-5);
  CHECK_ERROR(layer_norm(ones({2, 3}), ones({2})),
              "layer_norm: the input [2, 3] does not fit a weight or bias [2]");
}

TEST_CASE("Fused layer norm matches its twin") {
  const ScopedThreads three(3);
  const Tensor x = randn({1000, 75}).with_grad(), weight = randn({75}).with_grad(),
               bias = randn({75}).with_grad();
  const auto twin = [&] {
    const Tensor spread = sqrt(var(x, -1, {.correction = 0, .keepdim = true}) + 1e-5);
    return (x - mean(x, -1, {.keepdim = true})) / spread * weight + bias;
  };
  check_agree(result_and_gradients([&] { return layer_norm(x, weight, bias); }, {x, weight, bias}),
              result_and_gradients(twin, {x, weight, bias}), 3e-6);
}

TEST_CASE("Linear and feed-forward layers over many rows match their twins") {
  const ScopedThreads three(3);
  for (const DType dtype : {DType::f32, DType::f64}) {
    // Eighths keep the first product exact, so that both ReLUs cut at the same places.
    const auto eighths = [&](const Shape& shape) {
      return (cast(randint(-8, 9, shape), dtype) / 8).with_grad();
    };
    const Tensor x = eighths({2101, 21}), w1 = eighths({70, 21}), b1 = eighths({70}),
                 w2 = eighths({21, 70}), b2 = eighths({21});
    const std::vector<Tensor> leaves{x, w1, b1, w2, b2};
    const auto twin = [&] {
      return x + matmul(relu(matmul(x, transpose(w1)) + b1), transpose(w2)) + b2;
    };
    const auto fused = [&] { return x + detail::relu_feed_forward(x, {w1, b1}, {w2, b2}); };
    const auto blocked = [&] { return x + linear(relu(linear(x, w1, b1)), w2, b2); };
    check_agree(result_and_gradients(fused, leaves), result_and_gradients(twin, leaves), 3e-6);
    check_agree(result_and_gradients(blocked, leaves), result_and_gradients(twin, leaves), 3e-6);
    CHECK(values(fused()) == values(twin()));
    Tape tape;
    check_agree(tape.gradients(sum(fused()), {b1}), tape.gradients(sum(twin()), {b1}), 3e-6);
  }
}
