#include "tests/support/higher_orders.h"

namespace {

Tensor product_with_slope(const Tensor& a, const Tensor& b, const Tensor& slope) {
  return custom_op(
      "product", {a, b}, [&] { return a * b; },
      [=](const Tensor& grad) {
        return std::vector{grad * b, grad * a * slope};
      });
}

}  // namespace

TEST_CASE("gradcheck passes a right derivative and points at a wrong one") {
  const Tensor a = tensor<double>({{1, 2}, {3, 4}}).with_grad();
  const Tensor b = randn({2, 2}, DType::f64).with_grad();
  const Values before = values(b);
  CHECK_GRADIENTS([&] { return product_with_slope(a, b, ones_like(a)); }, {a, b});

  const Tensor wrong = tensor<double>({{1, 1}, {2, 1}});
  const auto result = gradcheck([&] { return sum(product_with_slope(a, b, wrong)); },
                                NamedTensors{{"a", a}, {"b", b}});
  CHECK_FALSE(result.passed);
  CHECK(result.input == "b");
  CHECK(result.position == Shape{1, 0});
  CHECK(result.analytic == 6);
  CHECK(result.numeric == Approx(3));
  CHECK_THAT(to_string(result), mentions("FAILED") && mentions("b at [1, 0]: analytic 6"));
  CHECK(values(b) == before);
  CHECK_FALSE(b.has_grad());

  CHECK_FALSE(
      gradcheck([&] { return product_with_slope(a, b, wrong * not_a_number); }, {a, b}).passed);
  CHECK_FALSE(gradcheck([&] { return a * b.detach(); }, {a, b}).passed);
}

TEST_CASE("gradcheck refuses what it cannot check") {
  const Tensor single = ones({2}).with_grad();
  const Tensor constant = ones({2}, DType::f64);
  CHECK_ERROR(gradcheck([&] { return single * 2; }, {single}), "input 0 is f32");
  CHECK_ERROR(gradcheck([&] { return constant * 2; }, {constant}), "call with_grad()");
  CHECK_ERROR(gradcheck([&] { return constant * 2; }, {constant.with_grad()}), "does not depend");
}

TEST_CASE("A custom op cannot lose a gradient quietly") {
  Tensor x = ones({2}).with_grad();
  const Tensor hidden = ones({2}).with_grad();
  const auto backward_error = [&](const std::function<std::vector<Tensor>(const Tensor&)>& backward,
                                  bool change = false) {
    Tape tape;
    const Tensor y = custom_op(
        std::string("mine"), {x}, [&] { return x * 2; }, backward);
    if (change) x.assign(ones({2}));
    return error_of([&] { tape.backward(sum(y)); });
  };
  const auto returning = [](const std::vector<Tensor>& grads) {
    return [=](const Tensor&) { return grads; };
  };
  CHECK_THAT(backward_error({}),
             mentions("mine: a gradient reached this op, which has no derivative"));
  CHECK_THAT(backward_error(returning({})), mentions("0 gradients for 1 inputs"));
  CHECK_THAT(backward_error(returning({Tensor()})), mentions("no gradient for input 0"));
  CHECK_THAT(backward_error(returning({ones({1, 2})})),
             mentions("f32 [1, 2] for input 0, which is f32 [2]"));
  CHECK_THAT(backward_error(returning({ones({2})}), true), mentions("mine: a tensor [2]"));

  const Tape tape;
  const auto inner = [&] { return custom_op("inner", {x}, [&] { return x * hidden; }); };
  CHECK_ERROR(custom_op("outer", {x}, inner), "outer: forward reads a tensor");
  CHECK_ERROR(custom_op("mine", {x}, [&] { return x * hidden; }), "not among the inputs");
  CHECK_ERROR(custom_op("mine", {x}, [&] { return Tensor(hidden); }), "not among the inputs");
  CHECK_ERROR(custom_op("mine", {x}, [&] { return x * hidden.at<float>({0}); }),
              "not among the inputs");
  CHECK_ERROR(custom_op("mine", {x}, [&] { return x * hidden.data<float>()[0]; }),
              "not among the inputs");
  CHECK(values(custom_op("mine", {x}, [&] { return dropout(x, 1) + hidden.detach(); })) ==
        Values{1, 1});
}

TEST_CASE("A custom op cannot read an unlisted weight by copying it") {
  const Tensor x = ones({2}).with_grad(), w = ones({2}).with_grad();
  const auto forward = [&] {
    Tensor copy = zeros({2});
    copy.assign(w);
    return x * copy;
  };
  const Tape tape;
  CHECK_THROWS_AS(custom_op("scaled", {x}, forward), Error);
  CHECK_NOTHROW(custom_op("scaled", {x, w}, forward));
}

TEST_CASE("A custom op whose backward is made of ops differentiates again") {
  const Tensor x = randn({2, 3}, DType::f64).with_grad(), scale = randn({2, 3}, DType::f64);
  const auto raw_square = [](const Tensor& x) {
    const auto forward = [&] {
      Values squares = values(x);
      for (double& value : squares) value *= value;
      return tensor(squares, x.shape());
    };
    return custom_op("square", {x}, forward,
                     [x](const Tensor& grad) { return std::vector{2 * x * grad}; });
  };
  const auto scaled_cube = [&] {
    return custom_op(
        "cube", {x}, [&] { return dropout(x * x * x * scale, 0.5); },
        [=](const Tensor& grad) {
          return std::vector{dropout(3 * raw_square(x) * scale * grad, 0.5)};
        });
  };
  const auto from_its_result = [&] {
    return custom_op(
        "exp", {x}, [&] { return exp(x); },
        [](const Tensor& grad, const Tensor& y) { return std::vector{grad * y}; });
  };
  check_higher_orders([&] { return raw_square(sin(x)); }, {x});
  check_higher_orders(scaled_cube, {x});
  check_higher_orders(from_its_result, {x});

  const auto reversed = [](const Tensor& x) {
    return custom_op(
        "reverse", {x}, [&] { return x; }, [x](const Tensor& grad) { return std::vector{-grad}; });
  };
  CHECK(values(jvp(reversed, x, scale).product) == values(-scale));
}

TEST_CASE("gradgradcheck catches a derivative that is right only once") {
  const Tensor x = randn({3}, DType::f64).with_grad();
  const auto square = [&] {
    return custom_op(
        "square", {x}, [&] { return x * x; },
        [x](const Tensor& grad) { return std::vector{2 * x.detach() * grad}; });
  };
  CHECK_GRADIENTS(square, {x});
  CHECK_FALSE(gradgradcheck(square, {x}).passed);
  CHECK_ERROR(gradgradcheck(square, {ones({1}).with_grad()}), "gradgradcheck: input 0 is f32");
}

TEST_CASE("A custom op cannot lose a second derivative quietly") {
  const Tensor x = randn({3}, DType::f64).with_grad();
  const auto check_refused = [&](const std::function<Tensor()>& forward,
                                 const std::function<Tensor(const Tensor&)>& slope,
                                 const std::string& reason) {
    Tape tape;
    const Tensor y = custom_op("mine", {x}, forward,
                               [slope](const Tensor& grad) { return std::vector{slope(grad)}; });
    CHECK(difference(tape.gradients(sum(y), {x})[0], exp(x)) < 1e-15);
    CHECK_THAT(error_of([&] { tape.gradients(sum(y), {x}, {.create_graph = true}); }),
               mentions("mine: create_graph") && mentions(reason));
  };
  Tensor kept = zeros_like(x);
  const auto from_kept = [&](const Tensor& grad) { return grad * kept; };
  const auto plain = [&] { return exp(x); };
  check_refused([&] { return kept.assign(exp(x)), exp(x); }, from_kept, "is kept");
  check_refused([&] { return kept = exp(x); }, from_kept, "is kept");
  check_refused([&] { return 1 * (kept = exp(x.detach())); }, from_kept, "is kept");
  check_refused([&] { return kept; }, [kept](const Tensor& grad) { return grad * kept; },
                "is kept");

  Values numbers;
  check_refused([&] { return tensor(numbers = values(exp(x))); },
                [&](const Tensor& grad) { return grad * tensor(numbers); }, "elements itself");
  check_refused(
      plain, [&](const Tensor& grad) { return grad.at<double>({0}) * exp(x); }, "elements itself");
  check_refused(
      plain, [&](const Tensor& grad) { return (grad * exp(x)).detach(); }, "off the tape");
}
