#include "core/internal/tensor_access.h"
#include "tests/support/at_once.h"
#include "tests/support/numbers.h"

namespace {

// One table gets row-sparse gradients. Its twin gets the same ones dense, and so never waits.
struct TwinTables {
  explicit TwinTables(const optim::AdamWOptions& options, DType dtype = DType::f32)
      : lazy(randn({7200, 37}, dtype).with_grad()),
        eager(clone(lazy.detach()).with_grad()),
        lazy_adam({{"table", lazy}}, options),
        eager_adam({{"table", eager}}, options) {}

  void step() {
    const Tensor tokens = tensor({random.below(3), 3 + random.below(40), 50 + random.below(7150)});
    Tape tape;
    const Tensor rows = embedding(tokens, lazy), twins = index_select(eager, 0, tokens);
    rows_agree = rows_agree && difference(rows, twins) == 0;
    tape.backward(sum(rows * rows) + sum(twins * twins));
    optim::OptimizerList({lazy_adam, eager_adam}).step();
  }
  void steps(int count) {
    for (int i = 0; i < count; ++i) step();
  }
  bool waits() const { return detail::storage(lazy).postponed() != nullptr; }
  bool agree() const { return rows_agree && max(abs(lazy - eager)).item<double>() == 0; }

  Tensor lazy, eager;
  optim::AdamW lazy_adam, eager_adam;
  Generator random{5};
  bool rows_agree = true;
};

}  // namespace

TEST_CASE("Rows that Adam updates late get the bits of a dense update") {
  const bool decays = GENERATE(false, true);
  // With this beta1, a row's momentum stops mattering within the test.
  TwinTables tables({.lr = 0.01, .beta1 = 0.4, .weight_decay = decays ? 0.1 : 0},
                    decays ? DType::f32 : DType::f64);
  for (optim::AdamW* adam : {&tables.lazy_adam, &tables.eager_adam})
    adam->set_schedule([](Index step) { return 1 + step % 3; });
  tables.steps(decays ? 30 : 45);
  REQUIRE(tables.waits());
  const NamedTensors state = tables.lazy_adam.snapshot();
  for (const auto& [name, expected] : tables.eager_adam.snapshot()) {
    CAPTURE(name);
    CHECK(max(abs(state.at(name) - expected)).item<double>() == 0);
  }
  CHECK(tables.agree());
}

TEST_CASE("Whatever reads or writes a table sees the steps that Adam has postponed") {
  TwinTables tables({.lr = 0.01});
  const NamedTensors first_state = tables.lazy_adam.snapshot();
  tables.steps(3);
  REQUIRE(tables.waits());
  SECTION("A look-up in part of it") {
    const auto part = [](const Tensor& x) { return embedding(arange(40), slice(x, 0, 2, 100)); };
    CHECK(difference(part(tables.lazy), part(tables.eager)) == 0);
  }
  SECTION("A look-up in narrower rows") {
    const auto thin = [](const Tensor& x) { return embedding(arange(900), reshape(x, {-1, 4})); };
    CHECK(difference(thin(tables.lazy), thin(tables.eager)) == 0);
  }
  SECTION("A write to some rows") {
    for (const Tensor* x : {&tables.lazy, &tables.eager}) slice(*x, 0, 0, 2).assign(ones({2, 37}));
  }
  SECTION("Loading an earlier state") {
    tables.lazy_adam.load_state(first_state);
    tables.eager_adam.load_state(first_state);
  }
  SECTION("A new optimiser") {
    tables.lazy_adam = optim::AdamW({{"table", tables.lazy}}, {.beta1 = 0.5});
    tables.eager_adam = optim::AdamW({{"table", tables.eager}}, {.beta1 = 0.5});
  }
  SECTION("A read-only loan, as to DLPack") {
    const detail::Loan loan = detail::lend("lend", tables.lazy.detach(), true);
    tables.steps(3);
    CHECK(std::ranges::equal(std::span(static_cast<const float*>(loan.data), tables.lazy.numel()),
                             tables.eager.data<float>()));
  }
  SECTION("A span that was taken before later steps") {
    const std::span<const float> held = tables.lazy.data<float>();
    tables.steps(3);
    CHECK(std::ranges::equal(held, tables.eager.data<float>()));
  }
  tables.steps(2);
  CHECK(tables.agree());
}

TEST_CASE("Several threads may read a table whose steps are postponed", "[threads]") {
  TwinTables tables({.lr = 0.01});
  tables.steps(4);
  REQUIRE(tables.waits());
  const auto agreements = at_once(4, [&](int thread) {
    const auto read = [&](const Tensor& table) {
      return thread == 0 ? sum(table, 0) : embedding(arange(50), table);
    };
    return static_cast<int>(difference(read(tables.lazy), read(tables.eager)) == 0);
  });
  CHECK(agreements == std::vector{1, 1, 1, 1});
}
