#include "core/internal/tensor_access.h"
#include "tests/cases/cases.h"
#include "tests/support/higher_orders.h"

namespace {

// Runs `model(wrap)` with checkpoints and without, and expects the same bits from every kind of
// pass.
template <class Model>
void check_same_with_checkpoints(const Model& model, const std::vector<Tensor>& leaves) {
  const auto every_pass = [&](const auto& wrap) {
    Tape tape;
    manual_seed(1);
    const Tensor y = model(wrap);
    std::vector<Tensor> found = tape.gradients(sum(sin(y)), leaves);
    const Tensor slopes = recorded_gradients(y, leaves);
    tape.backward(sum(y) + sum(slopes * slopes));
    found.insert(found.end(), {y, slopes, rand({})});
    for (const Tensor& leaf : leaves) {
      found.push_back(leaf.grad());
      leaf.clear_grad();
    }
    return found;
  };
  check_agree(every_pass([](const auto& f, const auto&... x) { return checkpoint(f, x...); }),
              every_pass([](const auto& f, const auto&... x) { return f(x...); }), 0);
}

}  // namespace

TEST_CASE("Every op and layer gives the same gradients in a checkpoint", "[checkpointing]") {
  for (const OpCase& op : op_cases()) {
    CAPTURE(op.name);
    const Inputs inputs = inputs_for(op, DType::f32);
    check_same_with_checkpoints([&](const auto& wrap) { return wrap(op.run, inputs); }, inputs);
  }
  for (const LayerCase& layer : layer_cases()) {
    CAPTURE(layer.name);
    const LayerTrial trial(layer, DType::f32);
    check_same_with_checkpoints([&](const auto& wrap) { return wrap(trial); },
                                tensors_of(trial.leaves()));
  }
}

TEST_CASE("Checkpoints nest, keep dropout's masks and may read any recorded value",
          "[checkpointing]") {
  nn::Parameters parameters;
  const nn::GRU gru(parameters.root() / "gru", 4, 4, {.layers = 2, .dropout = 0.3});
  const Tensor w = parameters.root().parameter("w", {4, 4}, nn::uniform(-1, 1)),
               early = transpose(w);
  const auto model = [&](const auto& wrap) {
    const Tensor gain = sigmoid(w[0]);
    const auto inner = [&, gain](const Sequences& x) {
      return dropout(matmul(x, early) * gain, 0.5);
    };
    const auto middle = [&, inner](const Sequences& x) { return tanh(wrap(inner, inner(x))); };
    const auto outer = [&, middle](const Sequences& x, double scale) {
      return wrap(gru, wrap(middle, wrap(middle, x)) * scale);
    };
    const Sequences words = uneven(embedding(tensor<Index>({0, 1, 1, 0, 3, 1, 1, 0, 0}), w));
    const auto result = wrap(outer, wrap(gru, words).outputs, 2.0);
    return dropout(flat(result), 0.2);
  };
  check_same_with_checkpoints(model, tensors_of(parameters.all()));
}

TEST_CASE("A checkpoint frees what its function saves, and runs it once for each pass",
          "[checkpointing]") {
  const Tensor x = tensor<float>({0, 1}).with_grad();
  std::weak_ptr<detail::Storage> hidden;
  std::vector<bool> runs;
  const auto function = [&](const std::vector<Tensor>& in) {
    runs.push_back(is_recomputing());
    const Tensor inside = exp(in[0]);
    hidden = detail::TensorAccess::storage(inside);
    return inside * in[1];
  };
  Tape tape;
  const Tensor y = checkpoint(function, {x, x});
  CHECK(hidden.expired());
  tape.gradients(sum(y), {x});
  CHECK(hidden.expired());
  checkpoint(function, {y, y});  // The loss does not use this one.
  tape.backward(sum(y));
  CHECK(difference(x.grad(), exp(x) * (1 + x)) < 1e-6);
  checkpoint(function, {x, x});
  CHECK(runs == std::vector{false, true, false, true, false});
}

TEST_CASE("A value that leaves a checkpoint by a side door keeps its gradient", "[checkpointing]") {
  const Tensor x = full({}, 3).with_grad();
  Tensor extra;
  Tape tape;
  const Tensor y = checkpoint([&] { return 2 * (extra = x * x); });
  CHECK(tape.gradients(y * y, {extra})[0].item<double>() == 72);
  tape.backward(y + extra);
  CHECK(x.grad().item<double>() == 18);
}

TEST_CASE("A checkpoint refuses a function that it cannot repeat", "[checkpointing]") {
  const Tensor x = ones({1000}).with_grad();
  Tensor bias = zeros({1000});
  double scale = 1;
  Generator own;
  Tape tape;
  const auto check_refused = [&](const Tensor& y, const std::string& reason) {
    CHECK_THAT(error_of([&] { tape.gradients(sum(y), {x}); }),
               mentions("checkpoint:") && mentions(reason));
    CHECK_FALSE(is_recomputing());
  };
  const Tensor shifted = checkpoint([&] { return exp(x + bias); });
  const Tensor scaled = checkpoint([&] { return exp(x * scale); });
  bias[500].assign(ones({}));
  scale = 2;
  check_refused(shifted, "a tensor [1000] that the function reads was changed");
  check_refused(scaled, "did not do the same");
  check_refused(checkpoint([&] { return x * rand({1000}, DType::f32, own); }), "default_generator");
  check_refused(checkpoint([&] { return is_recomputing() ? x : exp(x); }), "at exp");
  check_refused(checkpoint([&] { return is_recomputing() ? sin(exp(x)) : exp(x); }), "at sin");
  CHECK_ERROR(checkpoint([&] { return gradients(sum(x), {x}); }), "outside checkpoint");
  tape.backward(sum(x));
  CHECK(values(x.grad()) == Values(1000, 1));
}
