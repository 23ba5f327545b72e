#include "tests/support/numbers.h"

namespace {

void give_gradient(const Tensor& leaf, const Tensor& gradient) {
  Tape tape;
  tape.backward(sum(leaf * gradient));
}

using MakeOptimizer = std::function<optim::Optimizer(const NamedTensors&)>;

std::vector<MakeOptimizer> every_optimizer() {
  return {[](const auto& all) {
            return optim::SGD(all,
                              {.lr = 0.1, .momentum = 0.9, .nesterov = true, .weight_decay = 0.01});
          },
          [](const auto& all) { return optim::Adam(all, {.lr = 0.1, .weight_decay = 0.01}); },
          [](const auto& all) { return optim::AdamW(all, {.lr = 0.1}); },
          [](const auto& all) { return optim::RMSprop(all, {.momentum = 0.5}); },
          [](const auto& all) { return optim::Adadelta(all); }};
}

}  // namespace

TEST_CASE("Two steps of each optimiser, worked by hand") {
  // From a weight of 1, with gradients 0.5 and then -0.25.
  const auto after_two_steps = [](const MakeOptimizer& make) {
    const Tensor w = ones({19}).with_grad();
    optim::Optimizer optimizer = make({{"w", w}});
    for (const double gradient : {0.5, -0.25}) {
      give_gradient(w, full({19}, gradient));
      optimizer.step();
    }
    CHECK_FALSE(w.has_grad());
    CHECK(w.at<float>({0}) == w.at<float>({18}));
    return w.at<double>({0});
  };
  const double adam_second = (0.02 / 0.19) / std::sqrt((0.999 * 0.00025 + 0.0000625) / 0.001999);
  const double delta = 0.5 * std::sqrt(1e-6 / 0.025001);
  CHECK(after_two_steps([](auto& all) {
          return optim::SGD(all, {.lr = 0.1, .weight_decay = 1});
        }) == Approx(0.79));
  CHECK(after_two_steps([](auto& all) { return optim::SGD(all, {.lr = 0.1, .momentum = 0.5}); }) ==
        Approx(0.95));
  CHECK(after_two_steps([](auto& all) {
          return optim::SGD(all, {.lr = 0.1, .momentum = 0.5, .nesterov = true});
        }) == Approx(0.95));
  CHECK(after_two_steps([](auto& all) { return optim::Adam(all, {.lr = 0.1}); }) ==
        Approx(0.9 - 0.1 * adam_second));
  CHECK(after_two_steps([](auto& all) {
          return optim::AdamW(all, {.lr = 0.1, .weight_decay = 1});
        }) == Approx(0.72 - 0.1 * adam_second));
  CHECK(after_two_steps([](auto& all) { return optim::RMSprop(all); }) ==
        Approx(0.9 + 0.0025 / std::sqrt(0.0031)));
  CHECK(after_two_steps([](auto& all) { return optim::Adadelta(all); }) ==
        Approx(1 - delta + 0.25 * std::sqrt((0.1 * delta * delta + 1e-6) / 0.028751)));
}

TEST_CASE("Each parameter has its own step count, and a tied one takes one step") {
  NamedTensors three;
  for (const char* name : {"a", "b", "c"})
    give_gradient(three[name] = ones({}).with_grad(), tensor(0.5f));
  optim::Adam(three, {.lr = 0.1}).step();
  for (const Tensor& w : tensors_of(three)) CHECK(w.item<double>() == Approx(0.9));

  const Tensor w = ones({}).with_grad();
  optim::SGD sgd({{"w", w}, {"same", w}}, {.lr = 0.1});
  Tape tape;
  tape.backward(w + w);
  CHECK(sgd.clip_grad_norm(10) == 2);
  sgd.step();
  CHECK(w.item<double>() == Approx(0.8));
}

TEST_CASE("A row-sparse gradient gives the dense update, unless told otherwise") {
  const ScopedThreads three(3);
  const auto train = [](const MakeOptimizer& make, bool sparse) {
    manual_seed(1);
    Tensor table = randn({900, 75}).with_grad();
    optim::Optimizer optimizer = make({{"table", table}});
    for (int step = 0; step < 3; ++step) {
      const Tensor rows = randint(0, 900, {2, 40});
      const auto look_up = [&](Index i) {
        return sparse ? embedding(rows[i], table) : index_select(table, 0, rows[i]);
      };
      Tape tape;
      tape.backward(sum(look_up(0) * look_up(1)));
      optimizer.clip_grad_norm(20);
      optimizer.step();
    }
    return table;
  };
  for (const MakeOptimizer& make : every_optimizer())
    CHECK(difference(train(make, true), train(make, false)) < 1e-6);

  const Tensor table = ones({2, 1}).with_grad();
  optim::Adam lazy({{"table", table}}, {.lr = 0.1, .sparse_rows = true});
  for (const Index row : {0, 1}) {
    Tape tape;
    tape.backward(sum(embedding(tensor(row), table)));
    CHECK(table.grad().at<float>({row, 0}) == 1);  // Reading it changes nothing.
    lazy.step();
  }
  CHECK(table.at<double>({0, 0}) == Approx(0.9));
  CHECK(table.at<double>({1, 0}) < 0.95);
}

TEST_CASE("Clipping survives huge gradients, and skips the step for infinite ones") {
  const Tensor w = zeros({128}).with_grad();
  optim::Adam adam({{"w", w}});
  give_gradient(w, full({128}, 1e19));
  CHECK(adam.clip_grad_norm(2) == Approx(1e19 * std::sqrt(128)));
  CHECK(difference(w.grad(), Values(128, 0.176777)) < 1e-6);
  CHECK(adam.step());

  const Values before = values(w);
  const NamedTensors state = adam.snapshot();
  give_gradient(w, where(eq(arange(128), 0), inf, 1));
  CHECK_FALSE(std::isfinite(adam.clip_grad_norm(2)));
  CHECK_FALSE(adam.step());
  CHECK(values(w) == before);
  CHECK_FALSE(w.has_grad());
  check_agree(tensors_of(adam.snapshot()), tensors_of(state), 0);
}

TEST_CASE("Decaying moments never become denormal") {
  const Tensor w = ones({1}).with_grad();
  optim::Adam adam({{"w", w}});
  for (int step = 0; step <= 2000; ++step) {
    give_gradient(w, full({1}, step == 0 ? 1e-18 : 0));
    adam.step();
    if (step % 20 != 0) continue;
    const NamedTensors state = adam.snapshot();
    for (const char* name : {"w:exp_avg", "w:exp_avg_sq"})
      REQUIRE(std::fpclassify(state.at(name).data<float>()[0]) != FP_SUBNORMAL);
  }
}

TEST_CASE("An optimiser refuses what cannot be right, and changes nothing") {
  const Tensor a = ones({1}).with_grad(), b = ones({1}).with_grad();
  CHECK_ERROR(optim::Adam(NamedTensors{}), "Adam: there are no parameters");
  CHECK_ERROR(optim::Adam({{"x", ones({1})}}), "'x' is not a parameter");
  CHECK_ERROR(optim::Adam({{"a", a}}, {.lr = -1}), "lr must be finite and not negative, not -1");
  CHECK_ERROR(optim::Adam({{"a", a}}, {.beta2 = 1}), "beta2 must be in [0, 1)");
  CHECK_ERROR(optim::SGD({{"a", a}}, {.nesterov = true}), "`nesterov` needs a `momentum`");

  optim::SGD sgd({{"a", a}, {"b", b}}, {.lr = 1});
  CHECK_ERROR(sgd.clip_grad_norm(1), "there are no gradients");
  give_gradient(a, ones({1}));
  CHECK_ERROR(sgd.step(), "SGD: 'b' got no gradient");
  CHECK(a.item<float>() == 1);
  optim::SGD({{"a", a}, {"b", b}}, {.lr = 1, .allow_unused = true}).step();
  CHECK(a.item<float>() == 0);

  Tape tape;
  const Tensor loss = sum(a * b);
  give_gradient(a, ones({1}));
  give_gradient(b, ones({1}));
  sgd.step();
  CHECK_ERROR(tape.backward(loss), "mul: a tensor [1] that its backward pass needs was changed");
}

TEST_CASE("Groups have their own rates, under one schedule") {
  const Tensor a = zeros({}).with_grad(), b = zeros({}).with_grad(), c = zeros({}).with_grad();
  optim::SGD sgd({{"a", a}, {"b", b}}, {.lr = 1});
  sgd.add_group({{"b", b}, {"c", c}}, {.lr = 10});
  sgd.set_schedule(optim::warm_up(4));
  for (int step = 0; step < 2; ++step) {
    Tape tape;
    tape.backward(a + b + c);
    sgd.step();
  }
  CHECK(values(stack({a, b, c})) == Values{-0.75, -7.5, -7.5});
  CHECK(sgd.lr() == 0.75);
}

TEST_CASE("A later group changes only the options that it names") {
  const Tensor a = ones({}).with_grad(), b = ones({}).with_grad();
  optim::SGD sgd({{"a", a}, {"b", b}}, {.lr = 1, .weight_decay = 0.5});
  sgd.add_group({{"b", b}}, {.weight_decay = 0});
  sgd.add_group(sgd.parameters(), {.lr = 0.5});
  sgd.add_group(sgd.parameters());
  Tape tape;
  tape.backward(a + b);
  sgd.step();
  CHECK(values(stack({a, b})) == Values{0.25, 0.5});
}

TEST_CASE("Step, exponential and one-cycle schedules turn at the right steps") {
  const auto factors = [](const optim::Schedule& schedule) {
    Values found;
    for (Index step = 0; step < 6; ++step) found.push_back(schedule(step));
    return tensor(found);
  };
  CHECK(values(factors(optim::step_lr(2, 0.5))) == Values{1, 1, 0.5, 0.5, 0.25, 0.25});
  CHECK(values(factors(optim::multi_step_lr({4, 1}, 0.5))) == Values{1, 0.5, 0.5, 0.5, 0.25, 0.25});
  CHECK(difference(factors(optim::exponential_lr(2, 4)), {1, 2, 4, 8, 16, 32}) < 1e-12);
  CHECK(difference(factors(optim::one_cycle_lr(5, {0.6, 2, 5})), {0.5, 0.75, 1, 0.55, 0.1, 0.1}) <
        1e-12);
  CHECK(optim::one_cycle_lr(10, {.pct_start = 0.1})(0) == 1);
  CHECK_ERROR(optim::step_lr(0), "step_lr: the number of steps must be at least 1");
  CHECK_ERROR(optim::one_cycle_lr(9, {.pct_start = 30}), "`pct_start` must be between 0 and 1");
}

TEST_CASE("Schedules, plateaus and weight averages follow their formulas") {
  const optim::Schedule schedule = optim::warm_up(2, optim::linear_decay(4, 0.2));
  CHECK(Values{schedule(0), schedule(1), schedule(2), schedule(99)} == Values{0.5, 1, 1, 0.2});
  CHECK(schedule(4) == Approx(0.6));
  CHECK(optim::cosine_decay(3)(1) == Approx(0.75));

  Tensor w = zeros({}).with_grad();
  optim::SGD sgd({{"w", w}}, {.lr = 1});
  optim::Plateau plateau(sgd, {.factor = 0.5, .patience = 1});
  Values rates;
  for (const double loss : {3., 2., 2., 2., 2., 1.}) {
    plateau.step(loss);
    rates.push_back(sgd.lr());
  }
  CHECK(rates == Values{1, 1, 1, 0.5, 0.5, 0.5});

  optim::WeightAverage average({{"w", w}}, {.decay = 0.5, .every = 2});
  for (const float value : {100.f, 3.f, 100.f, 6.f}) {
    w.assign(tensor(value));
    average.update();
  }
  average.swap();
  CHECK(w.item<double>() == Approx(5));
  CHECK_ERROR(average.update(), "swap back");
  average.swap();
  CHECK(w.item<double>() == 6);
}

TEST_CASE("Five steps, a save and five more equal ten") {
  for (const MakeOptimizer& make : every_optimizer()) {
    const ScratchFolder folder;
    const auto train = [&](int steps, bool resume) {
      nn::Parameters parameters;
      const nn::Linear layer(parameters.root(), 7, 3);
      optim::Optimizer optimizer = make(parameters.all());
      optimizer.set_schedule(optim::cosine_decay(10));
      if (resume) {
        parameters.load(folder / "weights");
        optimizer.load(folder / "optimizer");
      }
      for (int step = 0; step < steps; ++step) {
        manual_seed(optimizer.steps());
        Tape tape;
        tape.backward(mse_loss(layer(dropout(randn({5, 7}), 0.3)), ones({5, 3})));
        optimizer.step();
        optimizer.scale_lr(0.9);
      }
      parameters.save(folder / "weights");
      optimizer.save(folder / "optimizer");
      return values(layer.weight());
    };
    const Values unbroken = train(10, false);
    CHECK(train(5, false) != unbroken);
    CHECK(train(5, true) == unbroken);
  }
  const NamedTensors one{{"w", ones({1}).with_grad()}};
  CHECK_ERROR(optim::Adam(one).load_state(optim::RMSprop(one).snapshot()),
              "missing: Adam:lr_scale");
}

TEST_CASE("A write to an embedding's gradient counts, whichever rows it touches") {
  const Tensor table = zeros({3, 1}).with_grad();
  optim::SGD sgd({{"table", table}}, {.lr = 1, .sparse_rows = true});
  Tape tape;
  tape.backward(sum(embedding(tensor<Index>({0}), table)));
  table.grad()[2].assign(tensor<float>({5}));
  sgd.step();
  CHECK(values(table) == Values{-1, 0, -5});
}

TEST_CASE("A saved optimiser goes on only with the options that it had") {
  const Tensor w = zeros({}).with_grad();
  const NamedTensors all{{"w", w}};
  optim::Adam first(all, {.lr = 0.1, .beta2 = 0.9});
  first.add_group(all, {.lr = 0.5});
  first.set_schedule(optim::warm_up(4));
  give_gradient(w, ones({}));
  first.step();
  const ScratchFolder folder;
  first.save(folder / "state");

  const auto file =
      GENERATE(as<std::string>(), "", HEED_SOURCE_DIR "/tests/samples/optimizer-v2.safetensors");
  const std::filesystem::path path = file.empty() ? folder / "state" : std::filesystem::path(file);
  CHECK_ERROR(optim::Adam(all, {.beta2 = 0.9}).load(path), "lr was 0.1 and is now 0.001");
  CHECK_ERROR(optim::Adam(all, {.lr = 0.1}).load(path), "beta2 was 0.9 and is now 0.999");
  optim::Adam regrouped(all, {.lr = 0.1, .beta2 = 0.9});
  regrouped.add_group(all, {.lr = 0.25});
  CHECK_ERROR(regrouped.load(path), "the lr of 'w' was 0.5 and is now 0.25");
  CHECK(regrouped.steps() == 0);

  optim::Adam second(all, {.lr = 0.1, .beta2 = 0.9});
  second.load(path);
  give_gradient(w, ones({}));
  CHECK_ERROR(second.step(), "factor at step 0 was 0.25, and it is now 1");
  second.set_schedule(optim::warm_up(4));
  second.step();
  CHECK(w.item<double>() == Approx(-0.5 * (0.25 + 0.5)));  // At its group's rate.
}
