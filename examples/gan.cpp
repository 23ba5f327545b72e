// A Wasserstein GAN with a gradient penalty (Gulrajani et al. 2017). The generator learns to turn
// noise into points like those of a tilted Gaussian cloud.
#include <fmt/format.h>
#include <heed/heed.h>

using namespace heed;

struct Network {
  Network(const nn::Scope& scope, Index outputs)
      : first(scope / "first", 2, 32),
        second(scope / "second", 32, 32),
        out(scope / "out", 32, outputs) {}

  Tensor operator()(const Tensor& x) const { return out(silu(second(silu(first(x))))); }

  nn::Linear first, second, out;
};

Tensor real_points(Index count) {
  return matmul(randn({count, 2}), tensor<float>({{0.6F, 0.3F}, {0, 0.3F}})) +
         tensor<float>({2, -1});
}

// The critic's slope should have a norm of at most 1, between real points and fake ones.
Tensor critic_loss(const Network& critic, const Tensor& real, const Tensor& fake) {
  const Tensor between = (real + rand({real.size(0), 1}, real.dtype()) * (fake - real)).with_grad();
  const Tensor slope = gradients(sum(critic(between)), {between}, {.create_graph = true})[0];
  const Tensor penalty = mean(pow(relu(sqrt(sum(slope * slope, 1)) - 1), 2));
  return mean(critic(fake)) - mean(critic(real)) + 10 * penalty;
}

GradcheckResult check_critic_loss() {
  nn::Parameters exact({.dtype = DType::f64});
  const Network critic(exact.root(), 1);
  Tensor(critic.out.weight()).assign(critic.out.weight() * 100);  // Steep enough for the penalty.
  const Tensor real = randn({4, 2}, DType::f64), fake = randn({4, 2}, DType::f64);
  return gradcheck([&] { return critic_loss(critic, real, fake); }, exact.all(),
                   {.max_elements = 8});
}

int main() {
  const GradcheckResult checked = check_critic_loss();
  fmt::print("{}\n", checked);

  constexpr Index batch = 128;
  nn::Parameters of_generator({.seed = 1}), of_critic({.seed = 2});
  const Network generator(of_generator.root(), 2), critic(of_critic.root(), 1);
  optim::Adam generator_adam(of_generator.all(), {.lr = 0.001, .beta1 = 0, .beta2 = 0.9});
  optim::Adam critic_adam(of_critic.all(), {.lr = 0.005, .beta1 = 0, .beta2 = 0.9});
  generator_adam.set_schedule(optim::linear_decay(500));  // Or it would circle its goal for ever.
  for (int step = 0; step < 500; ++step) {
    for (int turn = 0; turn < 4; ++turn) {
      const Tensor fake = generator(randn({batch, 2}));  // Before the tape, so a constant.
      Tape tape;
      tape.backward(critic_loss(critic, real_points(batch), fake));
      critic_adam.step();
    }
    Tape tape;
    tape.backward(-mean(critic(generator(randn({batch, 2})))));
    generator_adam.step();
    critic_adam.discard();  // That pass reached the critic too.
  }

  const auto moments = [](const Tensor& x) { return cat({mean(x, 0), sqrt(var(x, 0))}); };
  const Tensor real = moments(real_points(4000)), fake = moments(generator(randn({4000, 2})));
  fmt::print("means and standard deviations\n  real {}\n  fake {}\n", real, fake);
  return checked.passed && max(abs(real - fake)).item<double>() < 0.2 ? 0 : 1;
}
