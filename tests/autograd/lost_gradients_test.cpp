// Whatever could lose a gradient either works or throws.
#include "tests/support/at_once.h"
#include "tests/support/numbers.h"

TEST_CASE("A result of gradients needs detach to enter a loss", "[gradients]") {
  const Tensor w = full({}, 3).with_grad(), x = ones({}).with_grad();
  const auto check_refused = [](const std::function<void()>& pass) {
    CHECK_THAT(error_of(pass), mentions("detach()") && mentions("create_graph"));
  };
  Tape tape;
  const Tensor g = tape.gradients(w * x, {x})[0];
  SECTION("on its own tape") {
    check_refused([&] { tape.gradients(g * g, {w}); });
    check_refused([&] { tape.gradients(w + x * g, {w}); });
    check_refused([&] { tape.backward(w * x + g * g); });
    CHECK_FALSE(w.has_grad());
  }
  SECTION("on an outer tape") {
    Tensor penalty;
    {
      Tape inner;
      penalty = pow(unsqueeze(inner.gradients(w * x, {x})[0], 0)[0] - 1, 2);
    }
    check_refused([&] { tape.backward(w * x + penalty); });
  }
  SECTION("but not to be read, stored, compared or detached") {
    Tensor average = zeros({});
    average.assign(0.5 * average + 0.5 * g);
    CHECK((g * w).item<double>() == 9);
    const Tensor moved = x + g;  // Its own gradient does not pass through g.
    CHECK(tape.gradients(w * moved, {moved})[0].item<double>() == 3);
    tape.backward(w * (g.detach() + average + where(g > 0, 1, -1)));
    CHECK(w.grad().item<double>() == 5.5);
  }
}

TEST_CASE("A view of a parameter made before the tape passes its gradient on", "[gradients]") {
  const Tensor w = tensor<float>({{3}}).with_grad();
  const Tensor wt = transpose(w);
  Tape tape;
  const Tensor loss = sum(w * wt);
  CHECK(values(tape.gradients(loss, {wt})[0]) == Values{3});
  tape.backward(loss);
  CHECK(values(w.grad()) == Values{6});
  CHECK_ERROR(wt.grad(), "ask that leaf");
}

TEST_CASE("Any chain of views has the same gradient, wherever it was made", "[gradients]") {
  const auto views_of = [](Tensor x, std::uint64_t seed) {
    Generator random(seed);
    x = reshape(x, {3, 4, 5});
    for (int link = 0; link < 4 && x.rank() > 0; ++link) {
      const Index axis = random.below(x.rank()), size = x.size(axis);
      switch (random.below(7)) {
        case 0: x = transpose(x, axis, 0); break;
        case 1: x = slice(x, axis, random.below(size), to_end, 1 + random.below(2)); break;
        case 2: x = select(x, axis, random.below(size)); break;
        case 3: x = x[random.below(x.size(0))]; break;
        case 4: x = expand(unsqueeze(x, axis), x.shape().with_inserted(axis, 2)); break;
        case 5: x = unfold(x, axis, 1 + random.below(size), 1 + random.below(2)); break;
        default: x = Sequences(x, {x.size(0) / 2, x.size(0) - x.size(0) / 2})[1];
      }
    }
    return x;
  };
  const Tensor w = randn({2, 60}, DType::f64)[1].with_grad();
  for (std::uint64_t seed = 0; seed < 100; ++seed) {
    CAPTURE(seed);
    Tensor from_a_tape;
    const auto expected =
        result_and_gradients([&] { return from_a_tape = views_of(w, seed); }, {w});
    for (const Tensor& view : {views_of(w, seed), from_a_tape})
      check_agree(result_and_gradients([&] { return view; }, {w}), expected, 1e-12);
  }
}

TEST_CASE("A view follows its parameter's freezing, and serves any thread",
          "[gradients][threads]") {
  nn::Parameters parameters;
  const Tensor w = parameters.root().parameter("w", {2, 2}, nn::constant(1));
  parameters.freeze();
  const Tensor row = w[1];
  CHECK_FALSE(row.requires_grad());
  parameters.unfreeze();
  at_once(3, [&](int) {
    Tape tape;
    tape.backward(sum(row));
    return 0;
  });
  CHECK(values(w.grad()) == Values{0, 0, 3, 3});
}

TEST_CASE("Part of a forward pass cannot be left to a thread with no tape",
          "[gradients][threads]") {
  const Tensor w = full({}, 3).with_grad(), teacher = full({}, 5).with_grad();
  const optim::SGD sgd({{"w", w}});
  const auto elsewhere = [](const Tensor& x) {
    return at_once(1, [&](int) { return relu(x * 2); })[0];
  };
  Tensor during_a_step;
  {
    Tape tape;
    during_a_step = elsewhere(w);
    CHECK_ERROR(tape.backward(w + during_a_step), "another thread computed");
  }
  Tape later;
  later.backward(w * (during_a_step + elsewhere(teacher) + elsewhere(w).detach()));
  CHECK(w.grad().item<double>() == 6 + 10 + 6);
}

TEST_CASE("What is computed outside a tape, or under a paused one, is a constant", "[gradients]") {
  const Tensor w = full({1, 2}, 3).with_grad();
  const Tensor doubled = w * 2, snapshot = clone(w), detached = w.detach()[0];
  Tape tape;
  const Tensor paused_view = [&] {
    const Tape paused({.record = false});
    return w[0];
  }();
  tape.backward(sum(w * (doubled + snapshot + detached + paused_view)));
  CHECK(values(w.grad()) == Values{15, 15});
}

TEST_CASE("A view that cannot pass its gradient on is refused", "[gradients]") {
  const Tensor w = ones({2, 3}).with_grad(), strided = transpose(ones({2, 3})).with_grad();
  const Tensor row = strided[0];
  for (const Tensor& copy : {reshape(transpose(w), {6}), contiguous(transpose(w))}) {
    Tape tape;
    CHECK_ERROR(tape.backward(sum(w) + sum(copy)), "make it on the tape");
  }
  const Tape tape;
  CHECK_ERROR(sum(row), "make the view on the tape");
}

TEST_CASE("Only what a backward pass has been through outlives its tape as a constant",
          "[gradients]") {
  const Tensor w = full({}, 3).with_grad();
  const auto gradient_with = [&](const Tensor& other) {
    w.clear_grad();
    Tape tape;
    tape.backward(w * other);
    return w.grad().item<double>();
  };
  Tensor carried, aside, dropped;
  {
    Tape tape;
    const Tensor hidden = w * 2;
    carried = hidden + 1;
    aside = w * 5;
    tape.backward(hidden);
  }
  CHECK(gradient_with(carried) == 7);
  CHECK_ERROR(gradient_with(aside), "a tape that ended without differentiating it");
  CHECK(gradient_with(aside.detach()) == 15);

  Tape outer;
  {
    Tape without_dropout({.training = false});
    dropped = w * 2;
    without_dropout.gradients(dropped, {w});
  }
  CHECK_ERROR(outer.backward(w * exp(dropped)), "a tape that ended without differentiating it");
}

TEST_CASE("A custom op runs in its caller's training mode", "[gradients]") {
  const Tensor x = ones({200}).with_grad();
  const auto dropped = [&] {
    return custom_op(
        "dropped", {x}, [&] { return dropout(x, 0.5); },
        [](const Tensor& grad) { return std::vector{dropout(grad, 0.5)}; });
  };
  CHECK(values(dropped()) == values(x));
  const auto expected =
      result_and_gradients([&] { return dropout(x, 0.5) * dropout(x, 0.5); }, {x});
  const Generator after = default_generator();
  CHECK(min(abs(expected[0])).item<double>() == 0);
  check_agree(result_and_gradients([&] { return dropped() * dropped(); }, {x}), expected, 0);
  CHECK(default_generator().state() == after.state());
  const Tape evaluating({.training = false});
  CHECK(values(dropped()) == values(x));
}

TEST_CASE("A custom op may compute its forward pass again for its derivative", "[gradients]") {
  const Tensor x = randn({50}).with_grad();
  const auto block = [](const Tensor& input) { return tanh(dropout(input, 0.5)); };
  const auto checkpointed = [&] {
    return custom_op(
        "checkpoint", {x}, [&] { return block(x); },
        [=](const Tensor& grad) {
          Tape tape({.training = is_training()});
          return tape.gradients(sum(block(x) * grad), {x});
        });
  };
  check_agree(result_and_gradients(checkpointed, {x}),
              result_and_gradients([&] { return block(x); }, {x}), 0);
}

TEST_CASE("A custom op cannot read an unlisted weight through a view", "[gradients]") {
  const Tensor x = ones({2}).with_grad(), row = ones({2, 2}).with_grad()[0];
  const Tape tape;
  CHECK_ERROR(custom_op("mine", {x}, [&] { return x * row; }), "list it, or detach() it");
}

TEST_CASE("A custom op's own tape cannot hide an unlisted weight", "[gradients]") {
  const Tensor x = ones({2}).with_grad(), w = full({2}, 3).with_grad();
  const auto force = [&] {
    const Tensor position = x.detach().with_grad();
    Tape own;
    const Tensor energy = sum(position * w[0]);
    CHECK(energy.item<double>() == 6);
    return own.gradients(energy, {position})[0];
  };
  const Tape tape;
  CHECK_ERROR(custom_op("force", {x}, force), "not among the inputs");
  CHECK(values(custom_op("force", {x, w}, force)) == Values{3, 3});
  const Tensor recorded = w * 2;
  CHECK_ERROR(custom_op("scaled", {x, w}, [&] { return x * recorded; }), "not among the inputs");
}
