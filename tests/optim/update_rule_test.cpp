#include "tests/support/numbers.h"
#include "tests/support/update_rules.h"

namespace {

void add_to_gradient(const Tensor& leaf, const Tensor& gradient) {
  Tape tape;
  tape.backward(sum(leaf * gradient));
}

optim::UpdateRule stateless_rule(std::function<void(optim::Update&)> update) {
  return {.name = "Mine", .update = std::move(update)};
}

}  // namespace

TEST_CASE("A user's rule gets groups, schedules and clipping, and skips what is not finite") {
  const Tensor a = zeros({2}).with_grad(), b = zeros({1}).with_grad();
  std::vector<std::string> seen;
  optim::Optimizer optimizer(
      {{"a", a}, {"b", b}}, stateless_rule([&](optim::Update& u) {
        CHECK_FALSE(is_recording());
        seen.push_back(fmt::format("{} {} {} {}", u.name, u.step, u.lr, u.weight_decay));
        u.weights -= u.lr * u.gradient();
      }),
      {.lr = 1, .weight_decay = 3, .allow_unused = true});
  optimizer.add_group({{"b", b}}, {.lr = 4, .weight_decay = 0});
  optimizer.set_schedule([](Index step) { return step == 0 ? 1 : 0.5; });
  const Tape outer;
  add_to_gradient(a, tensor<float>({6, 8}));
  CHECK(optimizer.clip_grad_norm(5) == 10);
  CHECK(optimizer.step());
  CHECK(values(a) == Values{-3, -4});

  add_to_gradient(a, tensor<float>({inf, 0}));
  optimizer.clip_grad_norm(5);
  CHECK_FALSE(optimizer.step());
  add_to_gradient(a, ones({2}));
  add_to_gradient(b, ones({1}));
  optimizer.step();
  CHECK(seen == std::vector<std::string>{"a 1 1 3", "a 2 0.5 3", "b 1 2 0"});
  CHECK(values(b) == Values{-2});
}

TEST_CASE("A user's state of any shape and dtype is saved, and goes on to the same bits") {
  const ScratchFolder folder;
  const Tensor gradients = randn({4, 3, 5});
  const Tensor straight = ones({3, 5}).with_grad(), resumed = ones({3, 5}).with_grad();
  optim::Optimizer whole({{"w", straight}}, factored_rule());
  for (Index step = 0; step < 4; ++step) {
    add_to_gradient(straight, gradients[step]);
    whole.step();
    optim::Optimizer brief({{"w", resumed}}, factored_rule());
    if (step > 0) brief.load(folder / "state");
    add_to_gradient(resumed, gradients[step]);
    brief.step();
    brief.save(folder / "state");
  }
  CHECK(values(resumed) == values(straight));
  const NamedTensors saved = load_safetensors(folder / "state");
  CHECK(saved.at("w:calls").item<Index>() == 4);
  CHECK(saved.at("w:columns").shape() == Shape{5});
  CHECK_ERROR(optim::Optimizer({{"w", resumed}}, factored_rule(0.5)).load(folder / "state"),
              "beta was 0.9 and is now 0.5");
  CHECK_ERROR(optim::Adam({{"w", resumed}}).load(folder / "state"), "does not fit");
}

TEST_CASE("A state that is set to the weights is a copy of them") {
  const Tensor w = ones({1}).with_grad();
  optim::Optimizer optimizer({{"w", w}}, {.name = "Mine",
                                          .initial_state =
                                              [](const Tensor& x) {
                                                return NamedTensors{{"first", x}, {"last", x}};
                                              },
                                          .update =
                                              [](optim::Update& u) {
                                                u.state["last"] = u.weights;
                                                u.weights += 1;
                                              }});
  for (int step = 0; step < 2; ++step) {
    add_to_gradient(w, ones({1}));
    optimizer.step();
  }
  const NamedTensors state = optimizer.snapshot();
  CHECK(values(cat({state.at("w:first"), state.at("w:last"), w})) == Values{1, 2, 3});
}

TEST_CASE("A rule can take an embedding's gradient by rows, and write in place") {
  const Tensor table = zeros({4, 1}).with_grad();
  optim::Optimizer optimizer({{"table", table}}, stateless_rule([](optim::Update& u) {
                               const auto sparse = u.sparse_gradient();
                               REQUIRE(sparse.has_value());
                               for (Index i = 0; i < std::ssize(sparse->rows); ++i)
                                 u.weights[sparse->rows[i]].assign(sparse->values[i]);
                               CHECK(values(u.gradient()) == values(u.weights));
                             }));
  Tape tape;
  tape.backward(sum(embedding(tensor<Index>({3, 1, 3}), table)));
  optimizer.step();
  CHECK(values(table) == Values{0, 1, 0, 2});
}

TEST_CASE("A faulty rule is an error") {
  const Tensor w = ones({2}).with_grad();
  const auto step_with = [&](const optim::UpdateRule& rule) {
    optim::Optimizer optimizer({{"w", w}}, rule);
    add_to_gradient(w, ones({2}));
    optimizer.step();
  };
  const auto nothing = [](optim::Update&) {};
  const auto starting_with = [&](const NamedTensors& state) {
    return optim::UpdateRule{"Mine", {}, [=](const Tensor&) { return state; }, nothing};
  };
  CHECK_ERROR(step_with({.name = "Mine"}), "needs a name and an update");
  CHECK_ERROR(step_with({"Mine", {{"lr", 1}}, {}, nothing}), "'lr' is the optimiser's own");
  CHECK_ERROR(step_with({"Mine", {{"beta", not_a_number}}, {}, nothing}), "'beta' is NaN");
  CHECK_ERROR(step_with(starting_with({{"steps", ones({})}})), "'steps' is the optimiser's own");
  CHECK_ERROR(step_with(starting_with({{"m", Tensor()}})), "'m' of 'w' is undefined");
  CHECK_ERROR(step_with(stateless_rule([](optim::Update& u) { u.state["m"] = u.gradient(); })),
              "began as {}, and became {m f32 [2]}");
  CHECK_ERROR(step_with(stateless_rule([](optim::Update& u) { u.weights = sum(u.weights); })),
              "the new weights of 'w' are f32 [], not f32 [2]");
  CHECK(values(w) == Values{1, 1});
}

TEST_CASE("Muon moves each singular value by the quintic, for any shape") {
  const auto quintic = [](double x) {
    for (int i = 0; i < 5; ++i) x = 3.4445 * x - 4.775 * std::pow(x, 3) + 2.0315 * std::pow(x, 5);
    return x;
  };
  const Tensor gradient = tensor<double>({{3, 0, 0, 0}, {0, 0, -4, 0}});
  const Tensor orthogonal = tensor<double>({{quintic(0.6), 0, 0, 0}, {0, 0, -quintic(0.8), 0}});
  const auto move = [](const Tensor& g, optim::MuonOptions options) {
    const Tensor w = ones_like(g).with_grad();
    options.lr = 2;
    optim::Muon muon({{"w", w}}, options);
    add_to_gradient(w, g);
    muon.step();
    return (0.8 - w) / 2;
  };
  CHECK(difference(move(gradient, {}), orthogonal) < 1e-12);
  CHECK(difference(move(reshape(gradient, {2, 1, 2, 2}), {.nesterov = false}), values(orthogonal)) <
        1e-12);
  CHECK(difference(move(transpose(gradient), {}), transpose(orthogonal) * std::sqrt(2)) < 1e-12);
  CHECK(difference(move(gradient, {.adjust_lr_fn = optim::MuonAdjustment::match_rms_adamw}),
                   orthogonal * 0.4) < 1e-12);
  CHECK(difference(move(gradient * 0, {}), gradient * 0) < 1e-12);
  CHECK(move(zeros({0, 3}), {}).numel() == 0);

  CHECK_ERROR(move(ones({3}), {}), "Muon: cannot train 'w': [3] is not a matrix");
  CHECK_ERROR(move(gradient, {.momentum = 1}), "momentum must be in [0, 1), not 1");
  CHECK_ERROR(move(gradient, {.ns_coefficients = {1, inf, 0}}), "finite, not inf");
  CHECK_ERROR(move(gradient, {.eps = 0}), "eps");
  CHECK_ERROR(move(gradient, {.ns_steps = -1}), "ns_steps");
}
