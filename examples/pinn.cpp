// A physics-informed network. It solves u'' = -u with u(0) = 0 and u'(0) = 1 from the equation
// alone, so it should find sin(x). The loss holds second derivatives, and its gradient third ones.
#include <fmt/format.h>
#include <heed/heed.h>

#include <numbers>

using namespace heed;

struct Solution {
  explicit Solution(const nn::Scope& scope)
      : first(scope / "first", 1, 16),
        second(scope / "second", 16, 16),
        out(scope / "out", 16, 1) {}

  Tensor operator()(const Tensor& x) const { return out(tanh(second(tanh(first(x))))); }

  nn::Linear first, second, out;
};

// `points` is [n, 1], and the first is 0. Each u depends on its own x alone, so the gradient
// of their sum is du/dx at every point.
Tensor physics_loss(const Solution& u, const Tensor& points) {
  const Tensor x = points.with_grad(), y = u(x);
  const Tensor slope = gradients(sum(y), {x}, {.create_graph = true})[0];
  const Tensor bend = gradients(sum(slope), {x}, {.create_graph = true})[0];
  return mean(pow(bend + y, 2)) + sum(pow(y[0], 2) + pow(slope[0] - 1, 2));
}

Tensor random_points(Index count, DType dtype = DType::f32) {
  return pad(rand({count - 1, 1}, dtype) * std::numbers::pi, 0, 1, 0);
}

int main() {
  nn::Parameters exact({.dtype = DType::f64});
  const Solution trial(exact.root());
  const Tensor some = random_points(4, DType::f64);
  const auto checked =
      gradcheck([&] { return physics_loss(trial, some); }, exact.all(), {.max_elements = 8});
  fmt::print("{}\n", checked);

  nn::Parameters parameters({.seed = 1});
  const Solution u(parameters.root());
  optim::Adam adam(parameters.all(), {.lr = 0.005});
  for (int step = 0; step < 2000; ++step) {
    Tape tape;
    const Tensor loss = physics_loss(u, random_points(64));
    if (step % 500 == 0) fmt::print("step {}: loss {:.6f}\n", step, loss.item<double>());
    tape.backward(loss);
    adam.step();
  }

  const Tensor x = random_points(200);
  const auto error = max(abs(u(x) - sin(x))).item<double>();
  fmt::print("largest difference from sin(x): {:.4f}\n", error);
  return checked.passed && error < 0.05 ? 0 : 1;
}
