#include "tests/support/ported_loops.h"

#include "tests/support/numbers.h"

namespace {

// One step of SGD that takes its gradients straight from the tape, so that nothing can be left
// over.
void descend(const NamedTensors& parameters, const std::function<Tensor()>& loss) {
  std::vector<Tensor> weights = tensors_of(parameters), slopes;
  {
    Tape tape;
    slopes = tape.gradients(loss(), weights);
  }
  for (std::size_t i = 0; i < weights.size(); ++i) weights[i].assign(weights[i] - 0.5 * slopes[i]);
}

template <class Loop>
void check_same_weights(const Loop& actual, const Loop& expected) {
  check_agree(tensors_of(actual.parameters.state()), tensors_of(expected.parameters.state()), 1e-6);
  CHECK(difference(joined(tensors_of(actual.parameters.state())),
                   joined(tensors_of(Loop().parameters.state()))) > 0.01);
}

void run_backward(const std::function<Tensor()>& loss) {
  Tape tape;
  tape.backward(loss());
}

}  // namespace

TEST_CASE("A GAN's two optimisers each get their own gradient", "[gradients]") {
  const GanLoop expected;
  for (Index step = 0; step < ported_steps; ++step) {
    descend(expected.parameters.all("d"),
            [&] { return expected.critic_loss(step, expected.g(expected.noise[step])); });
    descend(expected.parameters.all("g"), [&] { return expected.generator_loss(step); });
  }
  GanLoop gan;
  gan.run(GENERATE(GanLoop::Style::discard, GanLoop::Style::freeze));
  check_same_weights(gan, expected);
}

TEST_CASE("A GAN's loop with no discard is refused before a wrong step", "[gradients]") {
  GanLoop gan;
  CHECK_THAT(error_of([&] { gan.run(GanLoop::Style::neither); }),
             mentions("'d.0.bias' includes a pass left over") && mentions("discard()"));
  CHECK(gan.d_optimizer.steps() == 1);

  GanLoop undetached;
  run_backward([&] { return undetached.critic_loss(0, undetached.g(undetached.noise[0])); });
  undetached.d_optimizer.step();
  run_backward([&] { return undetached.generator_loss(0); });
  CHECK_ERROR(undetached.g_optimizer.step(), "'g.0.bias' includes a pass left over");
}

TEST_CASE("A GAN's fakes cannot lose their gradient between two tapes", "[gradients]") {
  GanLoop gan;
  Tape first;
  const Tensor fake = gan.g(gan.noise[0]);
  first.backward(gan.critic_loss(0, fake.detach()));
  gan.d_optimizer.step();
  // The second term gives every parameter a gradient, so that the optimiser would see nothing
  // amiss.
  CHECK_ERROR(run_backward([&] { return mean(gan.d(fake)) + mean(gan.g(gan.noise[1])); }),
              "compute it on this tape, or detach()");
}

TEST_CASE("A student learns from its moving average, however that is kept off the tape",
          "[gradients]") {
  DistillationLoop expected;
  for (Index step = 0; step < ported_steps; ++step) {
    const Tensor p = expected.soft_targets(step);
    descend(expected.parameters.all("student"), [&] { return expected.loss(step, p); });
    expected.update_teacher();
  }
  using Teacher = DistillationLoop::Teacher;
  DistillationLoop loop;
  loop.run(GENERATE(Teacher::before_the_tape, Teacher::paused, Teacher::detached));
  check_same_weights(loop, expected);
  CHECK_FALSE(loop.teacher.first.weight().has_grad());
}

TEST_CASE("A model tied through views that it made once trains as if it made them each step",
          "[gradients]") {
  const TiedLoop expected;
  for (Index step = 0; step < ported_steps; ++step) {
    descend(expected.parameters.all(), [&] {
      return expected.loss(step, transpose(expected.embed.weight()),
                           expand(expected.h0, {1, 3, 4}));
    });
  }
  TiedLoop loop;
  loop.run();
  check_same_weights(loop, expected);
}

TEST_CASE("Optimisers may share a loss, accumulate, and step at different rates", "[gradients]") {
  const Tensor a = zeros({}).with_grad(), b = zeros({}).with_grad();
  optim::SGD fast({{"a", a}}, {.lr = 1}), slow({{"b", b}}, {.lr = 1});
  const auto both = [&] { run_backward([&] { return a + b; }); };
  const Index fast_every = GENERATE(1, 2, 4);
  for (Index pass = 1; pass <= 8; ++pass) {
    both();
    if (pass % fast_every == 0) fast.step();
    if (pass % 4 == 0) slow.step();
  }
  CHECK(values(stack({a, b})) == Values{-8, -8});

  both();
  run_backward([&] { return b * 2; });
  fast.step();
  slow.step();
  CHECK(b.item<double>() == -11);

  both();
  fast.step();
  run_backward([&] { return b * 2; });
  CHECK_ERROR(slow.step(), "keep_gradients()");
  slow.keep_gradients();
  slow.step();
  CHECK(b.item<double>() == -14);
}

TEST_CASE("Optimisers of two tasks may both have the trunk", "[gradients]") {
  const Tensor trunk = zeros({}).with_grad(), a = zeros({}).with_grad(), b = zeros({}).with_grad();
  optim::SGD first({{"trunk", trunk}, {"a", a}}, {.lr = 1}),
      second({{"trunk", trunk}, {"b", b}}, {.lr = 1});
  for (int round = 0; round < 3; ++round) {
    run_backward([&] { return trunk + a; });
    first.step();
    run_backward([&] { return trunk + b; });
    second.step();
  }
  CHECK(values(stack({trunk, a, b})) == Values{-6, -3, -3});
}

TEST_CASE("A new optimiser refuses what piled up while another trained", "[gradients]") {
  const Tensor body = zeros({}).with_grad(), head = zeros({}).with_grad();
  optim::SGD warm_up({{"head", head}});
  run_backward([&] { return body + head; });
  warm_up.step();
  optim::SGD whole({{"body", body}, {"head", head}});
  run_backward([&] { return body + head; });
  CHECK_ERROR(whole.step(), "'body' includes a pass left over");
}

TEST_CASE("Freezing and unfreezing lose no gradient", "[gradients]") {
  nn::Parameters parameters;
  const Tensor a = parameters.root().parameter("a", {}, nn::constant(0));
  const Tensor b = parameters.root().parameter("b", {}, nn::constant(0));
  parameters.freeze("b");
  optim::SGD sgd(parameters.all(), {.lr = 1});
  parameters.unfreeze();
  run_backward([&] { return a + b; });
  CHECK_ERROR(sgd.step(), "'b' was frozen when this optimiser was built");
  sgd.add_group(parameters.all("b"));

  parameters.freeze("b");
  CHECK_FALSE(b.has_grad());
  CHECK(sgd.clip_grad_norm(9) == 1);
  run_backward([&] { return a + b; });
  parameters.unfreeze();
  run_backward([&] {
    Tensor loss = a + b;
    parameters.freeze("a");  // Too late for the forward pass, but not for the backward one.
    return loss;
  });
  parameters.unfreeze();
  sgd.step();
  CHECK(values(stack({a, b})) == Values{-2, -2});
}

TEST_CASE("An optimiser refuses a gradient that `*=` only seemed to change", "[gradients]") {
  const Tensor w = zeros({2, 1}).with_grad();
  optim::SGD sgd({{"w", w}}, {.lr = 1});
  const bool is_sparse = GENERATE(false, true);
  const auto pass = [&] {
    run_backward([&] { return sum(is_sparse ? embedding(tensor({0, 1}), w) : w); });
  };
  pass();
  Tensor g = w.grad();
  g *= 3;
  CHECK_ERROR(sgd.clip_grad_norm(1), "use w.grad().assign(g)");
  CHECK_ERROR(sgd.scale_gradients(2), "use w.grad().assign(g)");
  CHECK_ERROR(sgd.step(), "the grad() of 'w' made a new tensor");
  w.grad().assign(g);
  sgd.step();
  CHECK(values(w) == Values{-3, -3});

  Tensor total;  // It starts as one step's gradient, which is gone by the time of `+=`.
  for (int step = 0; step < 3; ++step) {
    pass();
    if (step == 0) total = w.grad();
    if (step > 0) total += w.grad();
    sgd.step();
  }
  CHECK(values(total) == Values{3, 3});
}

TEST_CASE("Twin critics start apart, and their targets follow them") {
  nn::Parameters parameters;
  const nn::Scope critic = parameters.root() / "critic", target = parameters.root() / "old" / "q";
  const nn::Linear q1(critic / 1, 3, 2), q2(critic / 2, 3, 2), t1(target / 1, 3, 2),
      t2(target / 2, 3, 2);
  const auto weights = [&](const char* scope) { return joined(parameters.list(scope)); };
  CHECK(values(q1.weight()) != values(q2.weight()));

  const Tensor expected = 0.75 * weights("old") + 0.25 * weights("critic");
  {
    const Tape tape;
    optim::polyak_update(parameters.all("critic"), parameters.all("old"), 0.25);
  }
  CHECK(difference(weights("old"), expected) < 1e-6);
  optim::polyak_update(parameters.all("critic"), parameters.all("old"), 1);
  CHECK(values(weights("old")) == values(weights("critic")));

  const Tensor count = tensor(0), x = zeros({2});
  optim::polyak_update({{"steps", tensor(7)}}, {{"old_steps", count}}, 0.25);
  CHECK(count.item<Index>() == 7);

  CHECK_ERROR(optim::polyak_update({{"a", x}, {"b", x}}, {{"a", x}, {"c", x}}, 1),
              "'c' has no source");
  CHECK_ERROR(optim::polyak_update({{"a", ones({3})}}, {{"a", x}}, 0.5), "a must be [3], not [2]");
  parameters.freeze("old");
  CHECK_ERROR(optim::polyak_update(parameters.all("critic"), parameters.all("old"), 0.5),
              "4 sources and 0 targets; all() leaves out what is frozen");
}

TEST_CASE("A target network that follows the state has the source's running statistics") {
  nn::Parameters parameters;
  const nn::BatchNorm source(parameters.root() / "source", 1), old(parameters.root() / "old", 1);
  const Tensor x = tensor<float>({{9}, {11}});
  {
    const Tape training({.record = false, .training = true});
    source(x);
  }
  REQUIRE(difference(old(x), source(x)) > 0.1);
  optim::polyak_update(parameters.state("source"), parameters.state("old"), 1);
  CHECK(difference(old(x), source(x)) == 0);
}

TEST_CASE("Descent by -= on a parameter is refused while the gradient's tape is alive") {
  nn::Parameters parameters;
  const nn::Linear layer(parameters.root(), 2, 1);
  Tensor weight = layer.weight(), x = ones({1, 2}).with_grad();
  Tape tape;
  const std::vector<Tensor> slopes = tape.gradients(sum(layer(x)), {weight, x});
  CHECK_ERROR(weight -= 0.1 * slopes[0], "-=: this would replace a trainable leaf");
  x += slopes[1];
  CHECK(difference(x, 1 + layer.weight().detach()) == 0);
}

// libtorch's way to leave a bound out would mean 0.
template <class T>
concept TakesEmptyBound = requires(T x) {
  clamp(x, {}, 5);
}
|| requires(T x) { clamp(x, -5., {}); }
|| requires(T x) { slice(x, 1, 1, {}); };
static_assert(!TakesEmptyBound<Tensor> && !TakesEmptyBound<Sequences>);
