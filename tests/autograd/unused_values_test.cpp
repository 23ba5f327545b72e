// Where no gradient arrives, none leaves: values that the loss ignores may be NaN or infinite.
#include <heed/nn/detail/fused.h>

#include "tests/cases/cases.h"
#include "tests/support/higher_orders.h"

namespace {

Values gradient_at(const std::vector<float>& points,
                   const std::function<Tensor(const Tensor&)>& f) {
  const Tensor x = tensor(points).with_grad();
  Tape tape;
  tape.backward(sum(f(x)));
  return values(x.grad());
}

void set_element(const Tensor& x, Index position, double value) {
  reshape(x.detach(), {-1})[position].assign(full({}, value, x.dtype()));
}

// Puts NaN in one element of `input`. The results that stay finite do not depend on it, so their
// gradients must be what they were.
void check_ignores_nan(const std::function<Tensor()>& run, const std::vector<Tensor>& leaves,
                       const Tensor& input, Index position) {
  const auto before = reshape(input.detach(), {-1})[position].item<double>();
  const Tensor clean = clone(run());
  set_element(input, position, not_a_number);
  const Tensor unaffected = eq(run(), clean);
  const auto masked = [&] { return where(unaffected, run(), 0); };
  const auto slopes = [&] { return recorded_gradients(masked(), leaves); };
  const auto poisoned = result_and_gradients(masked, leaves);
  const auto poisoned_twice = result_and_gradients(slopes, leaves);
  set_element(input, position, before);
  check_agree(poisoned, result_and_gradients(masked, leaves), 1e-12);
  check_agree(poisoned_twice, result_and_gradients(slopes, leaves), 1e-11);
}

}  // namespace

TEST_CASE("A branch that was not taken sends back no NaN", "[gradients]") {
  CHECK(gradient_at({-1, 0, 4}, [](auto& x) { return where(x > 0, sqrt(x), 0); }) ==
        Values{0, 0, 0.25});
  CHECK(gradient_at({-1, 0, 4}, [](auto& x) { return masked_fill(log(x), x <= 0, 0); }) ==
        Values{0, 0, 0.25});
  CHECK(gradient_at({0, 2}, [](auto& x) { return where(x > 0, 1 / x + pow(x, -2), 0); }) ==
        Values{0, -0.5});
  CHECK(gradient_at({0, 4}, [](auto& x) { return clamp(log(x), -9, 9); }) == Values{0, 0.25});
  CHECK(gradient_at({0, 4}, [](auto& x) { return relu(log(x)) + maximum(log(x), 0); }) ==
        Values{0, 0.5});
  CHECK(gradient_at({0, 4}, [](auto& x) { return max(sqrt(x)) + sqrt(x)[1]; }) == Values{0, 0.5});
  CHECK(gradient_at({1000, 0}, [](auto& x) { return minimum(exp(x), 2); }) == Values{0, 1});
}

TEST_CASE("A mask stops an infinite gradient, and one that does arrive is not hidden",
          "[gradients]") {
  CHECK(gradient_at({9, 4}, [](auto& x) {
          return sqrt(x * tensor<float>({0, 1}));
        }) == Values{0, 0.25});
  CHECK(gradient_at({0, 4}, [](auto& x) {
          return sqrt(x) * tensor<float>({0, 1});
        }) == Values{0, 0.25});
  CHECK(gradient_at({4}, [](auto& x) { return sqrt(dropout(x, 1)); }) == Values{0});
  CHECK(gradient_at({0}, [](auto& x) { return sqrt(x); }) == Values{inf});
  CHECK(std::isnan(gradient_at({-1}, [](auto& x) { return sqrt(x); })[0]));
  CHECK(std::isnan(gradient_at({1}, [](auto& x) {
    return matmul(tensor<float>({{1}, {not_a_number}}), x);
  })[0]));
}

TEST_CASE("A softmax that is masked whole, and then ignored, sends back nothing", "[gradients]") {
  const auto ignoring_first_row = [](const Tensor& x) {
    const Tensor scores = reshape(x, {2, 2}) + tensor<float>({{-inf}, {0}});
    return softmax(scores, 1)[1][0] + log_softmax(scores, 1)[1][0] + logsumexp(scores, 1)[1];
  };
  CHECK(difference(tensor(gradient_at({1, 2, 0, 0}, ignoring_first_row)), {0, 0, 1.25, -0.25}) <
        1e-6);
}

TEST_CASE("No op's gradient depends on a NaN that the loss ignores", "[gradients]") {
  Generator random(1);
  for (const OpCase& op : op_cases()) {
    // These check their targets or weights, or choose by comparing, so that a NaN changes their
    // course.
    if (op.name == "binary_cross_entropy_with_logits" || op.name == "topk" || op.name == "argmax")
      continue;
    const Inputs inputs = inputs_for(op, DType::f64);
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      if (inputs[i].numel() == 0) continue;
      const Index position = random.below(inputs[i].numel());
      CAPTURE(op.name, i, position);
      check_ignores_nan([&] { return op.run(inputs); }, inputs, inputs[i], position);
    }
  }
}

TEST_CASE("No layer's gradient depends on a NaN that the loss ignores", "[gradients]") {
  Generator random(2);
  for (const LayerCase& layer : layer_cases()) {
    const LayerTrial trial(layer, DType::f64);
    for (std::size_t i = 0; i < trial.inputs.size(); ++i) {
      const Index position = random.below(trial.inputs[i].numel());
      CAPTURE(layer.name, i, position);
      check_ignores_nan(std::cref(trial), tensors_of(trial.leaves()), trial.inputs[i], position);
    }
  }
}

TEST_CASE("The paths for many rows and for repeated ones ignore a NaN too", "[gradients]") {
  const auto leaf = [](const Shape& shape) { return randn(shape, DType::f64).with_grad(); };
  const Tensor x = leaf({400, 3}), table = leaf({4, 3}), w = leaf({3, 3}), b = leaf({3}),
               filters = leaf({2, 3, 2});
  check_ignores_nan([&] { return linear(x, w, b); }, {x, w, b}, x, 700);
  check_ignores_nan(
      [&] {
        return detail::relu_feed_forward(x, {w, b}, {w, b});
      },
      {x, w, b}, x, 700);
  const Tensor tokens = tensor<Index>({{0, 1, 0, 1, 2, 3, 0, 1}});
  check_ignores_nan([&] { return linear(embedding(tokens, table), w); }, {table, w}, table, 10);
  check_ignores_nan([&] { return conv1d(embedding(tokens, table), filters); }, {table, filters},
                    table, 10);
}

TEST_CASE("Steps of padding may hold anything, if the loss leaves them out", "[gradients]") {
  nn::Parameters parameters;
  const nn::GRU gru(parameters.root() / "gru", 1, 3);
  const nn::LSTM lstm(parameters.root() / "lstm", 1, 3);
  const auto gradients_with = [&](float padding) {
    const Tensor x = tensor<float>({{{1}, {2}, {padding}}});
    return result_and_gradients([&] { return slice(gru(x).outputs + lstm(x).outputs, 1, 0, 2); },
                                tensors_of(parameters.all()));
  };
  for (const float padding : {inf, -inf, not_a_number})
    check_agree(gradients_with(padding), gradients_with(0), 0);
}
