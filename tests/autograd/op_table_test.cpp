#include "core/internal/tensor_access.h"
#include "tests/cases/cases.h"
#include "tests/support/higher_orders.h"

namespace {

// The same values, in every other element of a transposed buffer.
Tensor scattered_copy(const Tensor& x) {
  if (x.rank() == 0) return x;
  const Tensor flipped = transpose(x.detach(), 0, -1);
  return transpose(select(stack({flipped, flipped}, -1), -1, 1), 0, -1).with_grad();
}

std::vector<Tensor> run_case(const OpCase& op, const Inputs& inputs) {
  return result_and_gradients([&] { return op.run(inputs); }, inputs);
}

}  // namespace

TEST_CASE("Every op's gradient matches finite differences") {
  for (const OpCase& op : op_cases()) {
    CAPTURE(op.name);
    const Inputs inputs = inputs_for(op, DType::f64);
    CHECK_GRADIENTS([&] { return op.run(inputs); }, inputs,
                    {.max_elements = op.shapes[0].numel() > 1000 ? 8 : 0});
  }
}

TEST_CASE("Every op's higher derivatives match finite differences") {
  for (const OpCase& op : op_cases()) {
    CAPTURE(op.name);
    const Inputs inputs = inputs_for(op, DType::f64);
    CHECK_NOTHROW(check_higher_orders([&] { return op.run(inputs); }, inputs));
  }
}

TEST_CASE("Every op in f32 agrees with itself in f64, on any strides") {
  const ScopedThreads three(3);
  for (const OpCase& op : op_cases()) {
    CAPTURE(op.name);
    const auto expected = run_case(op, inputs_for(op, DType::f64));
    Inputs inputs = inputs_for(op, DType::f32);
    check_agree(run_case(op, inputs), expected, 3e-6);
    for (Tensor& input : inputs) input = scattered_copy(input);
    check_agree(run_case(op, inputs), expected, 3e-6);
  }
}

TEST_CASE("Every op gives the same result unrecorded, and the same gradients to either request") {
  for (const OpCase& op : op_cases()) {
    CAPTURE(op.name);
    const Inputs inputs = inputs_for(op, DType::f64);
    const Tensor unrecorded = op.run(inputs);
    const bool is_view = &detail::storage(unrecorded) == &detail::storage(inputs[0]);
    CHECK(unrecorded.requires_grad() == is_view);
    Tape tape({.check_nan = true});
    const Tensor result = op.run(inputs);
    CHECK(difference(result, unrecorded) == 0);
    const Tensor loss = sum(result * result);
    const auto asked = tape.gradients(loss, inputs);
    tape.backward(loss);
    for (std::size_t i = 0; i < inputs.size(); ++i)
      CHECK(difference(inputs[i].grad(), asked[i]) < 1e-12);
  }
}

TEST_CASE("Every op refuses an undefined tensor") {
  for (const OpCase& op : op_cases()) {
    for (std::size_t i = 0; i < op.shapes.size(); ++i) {
      CAPTURE(op.name, i);
      Inputs inputs = inputs_for(op, DType::f32);
      inputs[i] = {};
      const bool is_optional = (op.name.starts_with("linear") && i > 0 && op.shapes[i].rank() == 1);
      if (!is_optional) CHECK_THROWS_AS(op.run(inputs), Error);
    }
  }
}
