#include <thread>

#include "core/kernels/memory.h"
#include "tests/support/numbers.h"

TEST_CASE("backward accumulates into leaves and ends the tape") {
  const Tensor w = tensor<float>({1, 2}).with_grad();
  CHECK_ERROR(w.grad(), "grad: this leaf has none");
  Tensor carried;
  for (int pass = 1; pass <= 2; ++pass) {
    Tape tape;
    carried = pass == 1 ? w * w : carried * w;  // The first tape's tensor is by now a constant.
    CHECK(carried.requires_grad());
    tape.backward(sum(carried));
    CHECK_FALSE(carried.requires_grad());
    CHECK_FALSE(is_recording());
    CHECK_FALSE(is_training());
    CHECK_ERROR(tape.backward(sum(w)), "already run backward");
  }
  CHECK(values(w.grad()) == Values{2 + 1, 4 + 4});
  CHECK_ERROR(carried.grad(), "only leaves");
  CHECK_ERROR(ones({1}).grad(), "constant");
}

TEST_CASE("Leaves do not share a gradient's elements") {
  const Tensor a = ones({3}).with_grad(), b = ones({3}).with_grad();
  Tape tape;
  tape.backward(sum(a + b));
  a.grad().assign(zeros({3}));
  CHECK(values(a.grad()) == Values{0, 0, 0});
  CHECK(values(b.grad()) == Values{1, 1, 1});
}

TEST_CASE("The innermost tape decides") {
  const Tensor w = ones({2}).with_grad();
  Tape outer;
  const Tensor y = w * 3;
  {
    const Tape paused({.record = false});
    CHECK_FALSE((y * w).requires_grad());
    CHECK_FALSE(is_training());
    const Tape sampling({.record = false, .training = true});
    CHECK(is_training());
  }
  {
    Tape inner({.training = false});
    CHECK_FALSE(is_training());
    CHECK_ERROR(y * w, "mul: an input [2] belongs to another live tape");
    CHECK_ERROR(inner.backward(sum(y.detach())), "not on this tape");
    inner.backward(sum(y.detach() * w));
    CHECK(is_training());
  }
  std::string from_another_thread;
  std::thread([&] { from_another_thread = error_of([&] { exp(y); }); }).join();
  CHECK_THAT(from_another_thread, mentions("another live tape"));
  CHECK_ERROR(outer.backward(y), "must have one element, not the shape [2]");
  outer.backward(sum(y));
  CHECK(values(w.grad()) == Values{6, 6});
}

TEST_CASE("gradients reaches intermediate values, keeps the tape and touches no leaf") {
  const Tensor table = tensor<float>({{1, 2}, {3, 4}}).with_grad();
  const Tensor unused = ones({1}).with_grad();
  Tape tape;
  const Tensor embedded = embedding(tensor<Index>({1, 1, 1, 0}), table);
  const Tensor loss =
      sum(linear(embedded, tensor<float>({{10, 20}})) * tensor<float>({{1}, {2}, {3}, {4}}));
  const auto found = tape.gradients(loss, {embedded, table, loss});
  CHECK(values(found[0]) == Values{10, 20, 20, 40, 30, 60, 40, 80});
  CHECK(values(found[1]) == Values{40, 80, 60, 120});
  CHECK(values(found[2]) == Values{1});
  CHECK_FALSE(table.has_grad());
  CHECK_ERROR(tape.gradients(loss, {table, unused}), "does not depend on tensor 1");
  CHECK(values(tape.gradients(loss, {unused}, {.allow_unused = true})[0]) == Values{0});
  tape.backward(loss);
  CHECK(values(table.grad()) == values(found[1]));
}

TEST_CASE("The short cut over repeated rows is taken only for the embedding's own value") {
  const Tensor table = tensor<float>({{1, 2}}).with_grad();
  const Tensor weight = tensor<float>({{1, 1}});
  Tape tape;
  Tensor embedded = embedding(zeros({3}, DType::i64), table);
  const Tensor leaf = embedded.with_grad();
  tape.backward(sum(linear(leaf, weight)) + sum(linear(embedded.detach(), weight)));
  CHECK_FALSE(table.has_grad());
  CHECK(values(leaf.grad()) == Values(6, 1));
  embedded[1].assign(zeros({2}));
  CHECK(values(linear(embedded, weight)) == Values{3, 0, 3});
}

TEST_CASE("A saved tensor that changes before backward is an error, and no leaf changes") {
  Tensor w = ones({2, 2}).with_grad();
  const Tensor x = ones({2}).with_grad(), later = ones({2}).with_grad();
  Tape tape;
  const Tensor loss = sum(linear(x, w) + later);
  w.write<float>([](std::span<float> elements) { elements[0] = 5; });
  CHECK_ERROR(tape.backward(loss),
              "linear: a tensor [2, 2] that its backward pass needs was changed");
  CHECK_FALSE(later.has_grad());
  CHECK(values(linear(x, w)) == Values{6, 2});  // Not from a stale packed copy.
}

TEST_CASE("200,000 chained ops need no deep stack") {
  const Tensor w = ones({}).with_grad();
  for (const bool run_backward : {false, true}) {
    Tape tape;
    Tensor x = w;
    for (int i = 0; i < 200'000; ++i) x = x + w;
    if (run_backward) tape.backward(x);
  }
  CHECK(w.grad().item<float>() == 200'001);
}

TEST_CASE("Many slices share one gradient buffer") {
  const Tensor x = ones({512, 1024}).with_grad();
  const std::size_t before = kernels::memory_use().live_bytes;
  std::size_t most = 0;
  Tape tape;
  Tensor total = zeros({});
  for (Index t = 0; t < 512; ++t) {
    Tensor row = t % 2 == 0 ? x[t] : select(x, 0, t);
    total = total + sum(custom_op(
                        "spy", {row}, [&] { return row; },
                        [&](const Tensor& grad) {
                          most = std::max(most, kernels::memory_use().live_bytes - before);
                          return std::vector{grad};
                        }));
  }
  tape.backward(total);
  CHECK(min(x.grad()).item<float>() == 1);
  CHECK(most <= 2 * x.numel() * sizeof(float));
}

TEST_CASE("Tapes on several threads add to one leaf", "[threads]") {
  const Tensor w = ones({100}).with_grad();
  std::vector<std::thread> workers(4);
  for (std::thread& worker : workers) {
    worker = std::thread([&] {
      for (int i = 0; i < 50; ++i) {
        Tape tape;
        tape.backward(sum(w * 2));
      }
    });
  }
  for (std::thread& worker : workers) worker.join();
  CHECK(values(w.grad()) == Values(100, 400));
}

TEST_CASE("check_nan names the first op to make a NaN") {
  const Tensor x = tensor<float>({0, 1}).with_grad();
  Tape tape({.check_nan = true});
  CHECK_ERROR(exp(log(x - 1)), "log: made a NaN in the forward pass");
  CHECK_ERROR(zeros({2}) / zeros({2}), "div: made a NaN");
  CHECK_ERROR(x + full({2}, not_a_number), "add: was given a NaN");
  CHECK_ERROR(tape.backward(sum(sqrt(x) - sqrt(x))), "sqrt: made a NaN in the backward pass");
}

static_assert(!std::is_assignable_v<Tensor, Tensor> && std::is_assignable_v<Tensor&, Tensor>);

TEST_CASE("A write that would lose a gradient is an error") {
  Tensor x = ones({2}).with_grad(), out = zeros({2});
  Tape tape;
  Tensor y = x * 2;
  CHECK_ERROR(y[0].assign(zeros({})), "cannot write into a tensor [] on a live tape");
  CHECK_ERROR(y.write<float>([](std::span<float>) {}), "on a live tape");
  CHECK_ERROR(out.assign(y), "assign: the source's gradient would be lost");
  CHECK_ERROR(out.assign(x), "would be lost");
  out.assign(y.detach());
  y += x;
  tape.backward(sum(y));

  CHECK_ERROR(x -= x.grad(), "-=: this would replace a trainable leaf");
  x.assign(x - 0.5 * x.grad());  // An optimiser of one's own.
  x.clear_grad();
  CHECK(values(x) == Values{-0.5, -0.5});
  CHECK_FALSE(x.has_grad());
}
