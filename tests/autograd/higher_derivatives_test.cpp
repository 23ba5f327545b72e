#include "tests/support/higher_orders.h"

namespace {

Tensor slope_of(const Tensor& y, const Tensor& x) {
  return gradients(sum(y), {x}, {.create_graph = true})[0];
}

Tensor f64_leaf(const Shape& shape) { return randn(shape, DType::f64).with_grad(); }

}  // namespace

TEST_CASE("Derivatives go to any order, and end in zeros", "[derivatives]") {
  const Tensor x = tensor<double>({0, 2, -1}).with_grad();
  Tape tape;
  Tensor y = pow(x, 3), wave = sin(x);
  for (const Values& expected : {Values{0, 12, 3}, {0, 12, -6}, {6, 6, 6}, {0, 0, 0}, {0, 0, 0}}) {
    y = slope_of(y, x);
    CHECK(values(y) == expected);
  }
  for (int order = 0; order < 8; ++order) wave = slope_of(wave, x);
  CHECK(difference(wave, sin(x)) < 1e-15);
}

TEST_CASE("The second derivative of a linear function is zero", "[derivatives]") {
  const Tensor x = ones({2}).with_grad(), bias = ones({2}).with_grad(),
               other = ones({2}).with_grad();
  Tape tape;
  const Tensor slope = slope_of(3 * x + bias, x);
  CHECK(values(tape.gradients(sum(slope), {x})[0]) == Values{0, 0});
  CHECK_ERROR(tape.gradients(sum(slope), {other}), "does not depend on tensor 0");
  const Tensor unused =
      tape.gradients(sum(x), {other}, {.allow_unused = true, .create_graph = true})[0];
  tape.backward(sum(slope * slope + unused));
  CHECK(values(x.grad()) == Values{0, 0});
  CHECK(values(bias.grad()) == Values{0, 0});
  CHECK_FALSE(other.has_grad());
}

TEST_CASE("A result of any shape can be given its gradient", "[derivatives]") {
  const Tensor x = tensor<float>({1, 2}).with_grad(), v = tensor<float>({10, 100});
  Tape tape;
  const Tensor y = x * x;
  CHECK(values(tape.gradients(y, {x}, v)[0]) == Values{20, 400});
  CHECK(values(tape.gradients(sum(y), {x}, {})[0]) == Values{2, 4});
  CHECK_ERROR(tape.backward(y), "or give its gradient");
  CHECK_ERROR(tape.backward(y, ones({3})), "the gradient");
  CHECK_ERROR(tape.backward(y, ones({2}, DType::f64)), "f64");
  CHECK_THROWS_AS(tape.backward(y, Tensor()), Error);
  tape.backward(y + x, v);
  CHECK(values(x.grad()) == Values{30, 500});
  CHECK(values(v) == Values{10, 100});
  CHECK_ERROR(gradients(x, {x}), "no tape is recording");
}

TEST_CASE("An upstream gradient of zero still has its derivative", "[derivatives]") {
  const Tensor x = f64_leaf({2, 3}), w = f64_leaf({3, 3}), v = randn({2, 3}, DType::f64);
  const auto f = [&](const Tensor& x) { return log_softmax(gelu(matmul(x * x, w)) / exp(x), 1); };
  const Tensor expected = (f(x + 1e-6 * v) - f(x - 1e-6 * v)) / 2e-6;
  Tape tape;
  const Tensor u = zeros({2, 3}, DType::f64).with_grad();
  const Tensor pulled = tape.gradients(f(x), {x}, u, {.create_graph = true})[0];
  CHECK(difference(tape.gradients(pulled, {u}, v)[0], expected) < 1e-7);
  CHECK(difference(jvp(f, x, v).product, expected) < 1e-7);
}

TEST_CASE("A branch that was not taken spoils no higher derivative", "[derivatives]") {
  const Tensor x = tensor<double>({{-1}, {0}, {4}}).with_grad(),
               w = ones({1, 1}, DType::f64).with_grad();
  Tape tape;
  const Tensor slope = slope_of(where(x > 0, linear(sqrt(x), w), 0), x);
  CHECK(values(slope) == Values{0, 0, 0.25});
  CHECK(values(slope_of(slope, x)) == Values{0, 0, -1.0 / 32});
  CHECK(values(slope_of(slope, w)) == Values{0.25});
  CHECK(values(slope_of(slope_of(slope, x), x)) == Values{0, 0, 3.0 / 256});
}

TEST_CASE("Higher derivatives keep dropout's mask, and follow views and sparse rows",
          "[derivatives]") {
  const Tensor w = f64_leaf({4, 3}), early = transpose(w), overlapping = unfold(w, 0, 2);
  check_higher_orders([&] { return tanh(dropout(w, 0.5)); }, {w});
  check_higher_orders([&] { return matmul(early, w) * early[1][2]; }, {w});
  check_higher_orders([&] { return exp(overlapping); }, {w});

  const Tensor tokens = tensor<Index>({1, 0, 1, 1, 3, 0});
  check_higher_orders([&] { return linear(embedding(tokens, w), w); }, {w});
  Tape tape;
  const Tensor rows = pow(embedding(tokens, w, 0), 2);
  CHECK(values(select(slope_of(slope_of(rows, w), w), 1, 0)) == Values{0, 6, 0, 2});
}

TEST_CASE("A loss can be differentiated through steps of gradient descent", "[derivatives]") {
  const Tensor w = f64_leaf({2, 3}), rate = full({}, 0.1, DType::f64).with_grad();
  const Tensor x = randn({5, 3}, DType::f64), labels = tensor<Index>({0, 1, 1, 0, 1});
  const auto adapted_loss = [&] {
    Tensor fast = w;
    for (int step = 0; step < 3; ++step) {
      const Tensor loss = cross_entropy(linear(x, fast), labels);
      fast = fast - rate * gradients(loss, {fast}, {.create_graph = true})[0];
    }
    return cross_entropy(linear(-x, fast), labels);
  };
  CHECK_GRADIENTS(adapted_loss, {w, rate});
  CHECK_SECOND_DERIVATIVES(adapted_loss, {w, rate});
}

TEST_CASE("A recorded gradient belongs to the tape that was asked", "[derivatives]") {
  Tensor x = full({}, 3).with_grad();
  Tape tape({.check_nan = true});
  const Tensor y = x * x * x;
  SECTION("even under a paused one") {
    Tensor slope;
    {
      const Tape paused({.record = false});
      slope = tape.gradients(y, {x}, {.create_graph = true})[0];
      CHECK_FALSE(is_recording());
    }
    tape.backward(slope);
    CHECK(x.grad().item<double>() == 18);
  }
  SECTION("so an inner tape's is refused") {
    Tensor slope;
    {
      const Tape inner;
      slope = slope_of(x * x, x);
    }
    CHECK_ERROR(tape.backward(y + slope), "a tape that ended");
  }
  SECTION("and it notices changes and NaNs") {
    CHECK_ERROR(slope_of(sqrt(x - x), x), "made a NaN in the backward pass");
    const Tensor slope = slope_of(y, x);
    x.assign(ones({}));
    CHECK_ERROR(tape.backward(slope), "was changed");
  }
}

TEST_CASE("jacobian, hessian and their products give the worked values", "[derivatives]") {
  const Tensor x = tensor<double>({2, 3}), v = tensor<double>({1, 10});
  const auto f = [](const Tensor& x) { return stack({x[0] * x[1], x[1] * x[1], x[0]}); };
  const auto g = [](const Tensor& x) { return x[0] * x[0] * x[1]; };
  std::optional<Tape> tape;
  if (GENERATE(false, true)) tape.emplace();

  CHECK(difference(jacobian(f, x), tensor<double>({{3, 2}, {0, 6}, {1, 0}})) == 0);
  CHECK(difference(hessian(g, x), tensor<double>({{6, 4}, {4, 0}})) == 0);
  CHECK(values(vjp(f, x, tensor<double>({1, 10, 100})).product) == Values{103, 62});
  CHECK(values(jvp(f, x, v).product) == Values{23, 60, 1});
  const auto [value, product] = hvp(g, x, v);
  CHECK(values(value) == Values{12});
  CHECK(values(product) == Values{46, 4});

  const auto constant = [&](const Tensor&) { return sum(v); };
  CHECK(values(hessian([](const Tensor& x) { return sum(x); }, x)) == Values(4, 0));
  CHECK(values(jacobian(constant, x)) == Values{0, 0});
  CHECK(values(jvp(constant, x, v).product) == Values{0});
  CHECK(values(hvp(constant, x, v).product) == Values{0, 0});
  CHECK(jacobian([](const Tensor& x) { return slice(x, 0, 0, 0); }, x).shape() == Shape{0, 2});
  CHECK(jacobian([](const Tensor& x) { return transpose(x); }, ones({2, 3})).shape() ==
        Shape{3, 2, 2, 3});

  CHECK_ERROR(hessian(f, x), "hessian: the result must have one element, not the shape [3]");
  CHECK_ERROR(vjp(f, x, v), "vjp: the vector");
  CHECK_ERROR(jvp(f, x, ones({2})), "jvp");
  CHECK_ERROR(jacobian(f, tensor<Index>({1, 2})), "jacobian");
  CHECK_ERROR(jacobian([&] { return f(x); }, {x}), "input 0 is a constant");
}

TEST_CASE("Derivatives by several tensors that a function reads agree with each other",
          "[derivatives]") {
  const Tensor w = f64_leaf({2, 3}), b = randn({2}).with_grad(), x = randn({4, 3}, DType::f64);
  const std::vector<Tensor> v{randn({2, 3}, DType::f64), randn({2})};
  const auto model = [&] { return tanh(linear(x, w, cast(b, DType::f64))); };
  const auto loss = [&] { return sum(model()); };
  const auto applied = [&](const std::vector<Tensor>& blocks) {
    return sum(cast(blocks[0], DType::f64) * v[0], {-2, -1}) +
           cast(sum(blocks[1] * v[1], -1), DType::f64);
  };
  CHECK(difference(jvp(model, {w, b}, v).product, applied(jacobian(model, {w, b}))) < 1e-6);
  const auto blocks = hessian(loss, {w, b});
  const auto products = hvp(loss, {w, b}, v).product;
  for (const int i : {0, 1}) CHECK(difference(products[i], applied(blocks[i])) < 1e-6);
  CHECK(difference(vjp(model, {w, b}, ones({4, 2}, DType::f64)).product[0],
                   jacobian(loss, {w})[0]) == 0);
  CHECK_FALSE(w.has_grad());
  CHECK_ERROR(hvp(loss, {w, b}, {v[0]}), "1 vectors for 2 inputs");
}

TEST_CASE("A derivative of a function enters a loss only with create_graph", "[derivatives]") {
  const Tensor x = f64_leaf({3}), w = f64_leaf({3, 3}), v = f64_leaf({3});
  const DerivativeOptions kept{.create_graph = true};
  const auto all_five = [&] {
    const Tensor scaled = w * x;  // On the tape, and not an argument.
    const auto f = [&](const Tensor& z) { return tanh(matmul(scaled, z)); };
    const auto g = [&](const Tensor& z) { return sum(f(z)); };
    return joined({jacobian(f, x, kept), hessian(g, x, kept), vjp(f, x, v, kept).product,
                   jvp(f, x, v, kept).product, hvp(g, x, x * v, kept).product, jvp(f, x, v).value});
  };
  CHECK_GRADIENTS(all_five, {x, w, v});

  const auto cube = [](const Tensor& z) { return sum(z * z * z); };
  CHECK(difference(jacobian([&](const Tensor& z) { return jacobian(cube, z, kept); }, x),
                   hessian(cube, x)) == 0);
  CHECK_ERROR(jacobian([&](const Tensor& z) { return jacobian(cube, z); }, x), "create_graph");
  Tape tape;
  const Tensor slope = jacobian(cube, x);
  CHECK(difference(hvp(cube, x, slope).product, 6 * x * slope) < 1e-12);
  CHECK_ERROR(tape.backward(sum(slope * w)), "create_graph");
}
