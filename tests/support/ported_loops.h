// Training loops ported from PyTorch. tests/pytorch/loops.py has the originals.
#pragma once

#include <heed/heed.h>

namespace heed::testing {

inline constexpr Index ported_steps = 4;

inline Tensor seeded(const char* name, const Shape& shape) {
  Generator random = Generator().fork(name);
  return randn(shape, DType::f32, random);
}

struct TwoLayers {
  TwoLayers(const nn::Scope& scope, Index in, Index out)
      : first(scope / 0, in, 5), second(scope / 2, 5, out) {}
  Tensor operator()(const Tensor& x) const { return second(tanh(first(x))); }

  nn::Linear first, second;
};

struct GanLoop {
  // How each optimiser is kept from the other's pass.
  enum class Style { discard, freeze, neither };

  static Tensor judged(const Tensor& logits, double label) {
    return binary_cross_entropy_with_logits(logits, full(logits.shape(), label));
  }
  Tensor critic_loss(Index step, const Tensor& fake) const {
    return judged(d(real[step]), 1) + judged(d(fake), 0);
  }
  Tensor generator_loss(Index step) const { return judged(d(g(noise[step])), 1); }

  void run(Style style) {
    for (Index step = 0; step < ported_steps; ++step) {
      if (style == Style::discard) d_optimizer.discard();
      Tape critic_tape;
      critic_tape.backward(critic_loss(step, g(noise[step]).detach()));
      d_optimizer.step();

      if (style == Style::freeze) parameters.freeze("d");
      Tape generator_tape;
      generator_tape.backward(generator_loss(step));
      g_optimizer.step();
      parameters.unfreeze();
    }
  }
  NamedTensors data() const { return {{"real", real}, {"noise", noise}}; }

  nn::Parameters parameters;
  TwoLayers g{parameters.root() / "g", 2, 3}, d{parameters.root() / "d", 3, 1};
  optim::SGD g_optimizer{parameters.all("g"), {.lr = 0.5}},
      d_optimizer{parameters.all("d"), {.lr = 0.5}};
  Tensor real = seeded("real", {ported_steps, 6, 3}), noise = seeded("noise", {ported_steps, 6, 2});
};

// The teacher is a moving average of the student. Some of its probabilities are exactly 0.
struct DistillationLoop {
  enum class Teacher { before_the_tape, paused, detached };

  Tensor soft_targets(Index step) const {
    return softmax(masked_fill(teacher(x[step]) / 2, eq(arange(4), 3), -INFINITY), -1);
  }
  Tensor loss(Index step, const Tensor& p) const {
    const Tensor log_q = log_softmax(student(x[step]) / 2, -1);
    return sum(where(p > 0, p * (log(p) - log_q), 0)) / p.size(0) * 4;
  }
  void update_teacher() {
    for (const auto& [name, weight] : parameters.all("student")) {
      Tensor average = parameters.at("teacher" + name.substr(name.find('.')));
      average.assign(0.75 * average + 0.25 * weight);
    }
  }

  void run(Teacher how) {
    for (Index step = 0; step < ported_steps; ++step) {
      Tensor p = soft_targets(step);
      Tape tape;
      if (how == Teacher::paused) {
        const Tape paused({.record = false});
        p = soft_targets(step);
      }
      if (how == Teacher::detached) p = soft_targets(step).detach();
      tape.backward(loss(step, p));
      optimizer.step();
      update_teacher();
    }
  }
  NamedTensors data() const { return {{"x", x}}; }

  nn::Parameters parameters;
  TwoLayers student{parameters.root() / "student", 3, 4},
      teacher{parameters.root() / "teacher", 3, 4};
  optim::SGD optimizer{parameters.all("student"), {.lr = 0.5}};
  Tensor x = seeded("x", {ported_steps, 6, 3});
};

// The output weight and the first state are views of parameters, made once with the model.
struct TiedLoop {
  Tensor loss(Index step, const Tensor& output_weight, const Tensor& first_state) const {
    const Tensor states = gru(embed(slice(tokens[step], 1, 0, -1)), first_state).outputs;
    return cross_entropy(matmul(states, output_weight), slice(tokens[step], 1, 1));
  }

  void run() {
    for (Index step = 0; step < ported_steps; ++step) {
      Tape tape;
      tape.backward(loss(step, decoder, start));
      optimizer.step();
    }
  }
  NamedTensors data() const { return {{"tokens", tokens}}; }

  nn::Parameters parameters;
  nn::Embedding embed{parameters.root() / "embed", 7, 4};
  nn::GRU gru{parameters.root() / "gru", 4, 4};
  Tensor h0 = parameters.root().parameter("h0", {4}, nn::normal());
  Tensor decoder = transpose(embed.weight()), start = expand(h0, {1, 3, 4});
  optim::SGD optimizer{parameters.all(), {.lr = 0.5}};
  Generator random{1};
  Tensor tokens = randint(0, 7, {ported_steps, 3, 6}, random);
};

}  // namespace heed::testing
