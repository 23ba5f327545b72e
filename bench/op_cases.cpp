// Plain ops, forward and backward together, with a ready gradient for the result.
#include <heed/autograd/arithmetic.h>
#include <heed/autograd/indexing.h>
#include <heed/autograd/math.h>
#include <heed/autograd/matrices.h>
#include <heed/autograd/norms.h>
#include <heed/autograd/products.h>
#include <heed/autograd/reductions.h>
#include <heed/autograd/repeating.h>
#include <heed/autograd/shaping.h>
#include <heed/autograd/tape.h>
#include <heed/core/creation.h>

#include <map>

#include "bench/workloads.h"

namespace heed::bench {
namespace {

using In = const std::vector<Tensor>&;
template <class Function>
using Named = std::vector<std::pair<std::string, Function*>>;

struct OpCases {
  // The inputs are leaves of these shapes, uniform in [0.1, 1.1).
  void add(const std::string& name, const std::vector<Shape>& shapes,
           const std::function<Tensor(In)>& op) {
    const auto prepare = [=]() -> Step {
      std::vector<Tensor> inputs;
      inputs.reserve(shapes.size());
      for (const Shape& shape : shapes) inputs.push_back((rand(shape) + 0.1).with_grad());
      const Tensor sample = op(inputs);
      if (inputs.empty() || !is_floating(sample.dtype())) return {[=] { op(inputs); }};
      return {[=, seed = rand_like(sample)] {
        Tape tape;
        tape.gradients(op(inputs), inputs, seed);
      }};
    };
    all.push_back({name, prepare});
  }

  void add_along(const std::string& op, const std::string& suffix, const Shape& shape, int axis) {
    static const std::map<std::string, Tensor (*)(const Tensor&, int)> ops{
        {"sum", [](const Tensor& x, int axis) { return sum(x, axis); }},
        {"mean", [](const Tensor& x, int axis) { return mean(x, axis); }},
        {"var", [](const Tensor& x, int axis) { return var(x, axis); }},
        {"amax", [](const Tensor& x, int axis) { return max(x, axis); }},
        {"argmax", [](const Tensor& x, int axis) { return argmax(x, axis); }},
        {"logsumexp", [](const Tensor& x, int axis) { return logsumexp(x, axis); }},
        {"softmax", [](const Tensor& x, int axis) { return softmax(x, axis); }},
        {"log_softmax", [](const Tensor& x, int axis) { return log_softmax(x, axis); }},
        {"cumsum", [](const Tensor& x, int axis) { return cumsum(x, axis); }},
        {"flip", [](const Tensor& x, int axis) { return flip(x, axis); }},
        {"topk8", [](const Tensor& x, int axis) { return topk(x, 8, axis).values; }}};
    add(op + suffix, {shape}, [axis, run = ops.at(op)](In x) { return run(x[0], axis); });
  }

  void add_products(const std::vector<Shape>& sizes) {
    for (const Shape& s : sizes) {
      add(fmt::format("matmul {}x{}x{}x{}", s[0], s[1], s[2], s[3]),
          {{s[0], s[1], s[2]}, {s[0], s[2], s[3]}}, [](In x) { return matmul(x[0], x[1]); });
    }
  }

  std::vector<Workload> all;
};

}  // namespace

std::vector<Workload> op_cases() {
  const Shape big{64, 128, 512};
  OpCases cases;
  for (int axis = 0; axis < 3; ++axis) {
    const std::string suffix = fmt::format(" {}", axis);
    const Tensor each = randint(0, big[axis], big), some = randint(0, big[axis], {big[axis]});
    for (const char* op : {"sum", "mean", "var", "amax", "argmax", "logsumexp", "softmax",
                           "log_softmax", "cumsum", "flip", "topk8"})
      cases.add_along(op, suffix, big, axis);
    cases.add("cat" + suffix, {big, big}, [=](In x) { return cat(x, axis); });
    cases.add("gather" + suffix, {big}, [=](In x) { return gather(x[0], axis, each); });
    cases.add("scatter_add" + suffix, {big, big},
              [=](In x) { return scatter_add(x[0], axis, each, x[1]); });
    cases.add("index_select" + suffix, {big}, [=](In x) { return index_select(x[0], axis, some); });
  }
  const auto product = [](In x) { return x[0] * x[1]; };
  for (const Shape& shape : {big, Shape{512}, Shape{64, 128, 1}, Shape{64, 1, 512}, Shape{}})
    cases.add(fmt::format("mul {}", shape), {big, shape}, product);
  cases.add("mul narrow", {{1 << 21, 2}, {2}}, product);
  for (const double exponent : {2.0, 3.0, 0.5, -0.5, -1.0, 1.7})
    cases.add(fmt::format("pow {}", exponent), {big}, [=](In x) { return pow(x[0], exponent); });
  for (const auto& op : Named<Tensor(const Tensor&)>{{"exp", exp},
                                                     {"log", log},
                                                     {"sin", sin},
                                                     {"tanh", tanh},
                                                     {"gelu", gelu},
                                                     {"silu", silu}})
    cases.add(op.first, {big}, [=](In x) { return op.second(x[0]); });
  const Tensor mask = rand(big) < 0.5, part = rand(big.without(0)) < 0.5;
  cases.add("clamp", {big}, [](In x) { return clamp(x[0], 0.3, 0.9); });
  cases.add("where", {big, big}, [=](In x) { return where(part, x[0], x[1]); });
  cases.add("logical_and", {}, [=](In) { return logical_and(mask, part); });
  cases.add("randn", {}, [=](In) { return randn(big); });
  cases.add("sum 0,2", {big}, [](In x) { return sum(x[0], {0, 2}); });
  cases.add_along("sum", " of fours", {1 << 20, 4}, 1);
  cases.add("amax all", {big}, [](In x) { return max(x[0]); });
  cases.add("amax 2,4", {{64, 14, 2, 14, 2, 32}}, [](In x) { return max(x[0], {2, 4}); });
  for (const Axes& order : {Axes{0, 2, 1}, Axes{1, 0, 2}, Axes{2, 1, 0}}) {
    cases.add(fmt::format("permute {}", order), {big},
              [=](In x) { return contiguous(permute(x[0], order)); });
  }
  cases.add("rows of a view", {}, [rows = arange(16), table = rand({30'000, 512})](In) {
    return embedding(rows, slice(table, 1, 0, 256));
  });
  cases.add_products({{256, 128, 64, 128},
                      {4096, 16, 16, 16},
                      {65536, 4, 4, 4},
                      {65536, 3, 3, 1},
                      {8192, 1, 64, 1}});
  return cases.all;
}

std::vector<Workload> other_op_cases() {
  OpCases cases;
  for (const auto& [shape, axis] : std::vector<std::pair<Shape, int>>{{{100'000, 10}, 1},
                                                                      {{3000, 77}, 1},
                                                                      {{16, 50'257}, 1},
                                                                      {{5000, 40, 3}, 1},
                                                                      {{20'000, 50}, 0}}) {
    for (const char* op : {"sum", "var", "amax", "logsumexp", "softmax", "cumsum"})
      cases.add_along(op, fmt::format(" {} {}", shape, axis), shape, axis);
  }
  for (const auto& shapes : std::vector<std::vector<Shape>>{
           {{100'000, 3, 3}, {100'000, 1, 3}}, {{300'000, 3}, {300'000, 1}}, {{1000, 1}, {1000}}})
    cases.add(fmt::format("add {} {}", shapes[0], shapes[1]), shapes,
              [](In x) { return x[0] + x[1]; });
  const Shape small{200, 300}, image{32, 3, 100, 100}, square{1001, 1001};
  for (const auto& op : Named<Tensor(const Tensor&)>{{"relu", relu},
                                                     {"sigmoid", sigmoid},
                                                     {"cos", cos},
                                                     {"erf", erf},
                                                     {"rsqrt", rsqrt},
                                                     {"abs", abs},
                                                     {"softplus", softplus}})
    cases.add("small " + op.first, {small}, [=](In x) { return op.second(x[0]); });
  cases.add("small elu", {small}, [](In x) { return elu(x[0]); });
  for (const auto& op : Named<Tensor(const Operand&, const Operand&)>{
           {"mul", mul}, {"div", div}, {"maximum", maximum}, {"pow", pow}})
    cases.add("small " + op.first, {small, small}, [=](In x) { return op.second(x[0], x[1]); });
  cases.add("small mse", {small, small}, [](In x) { return mean(pow(x[0] - x[1], 2)); });
  cases.add("small masked_fill", {small}, [](In x) { return masked_fill(x[0], x[0] > 0.5, 0); });
  cases.add("add transposed", {square, square}, [](In x) { return x[0] + transpose(x[1]); });
  cases.add("sum transposed", {square}, [](In x) { return sum(transpose(x[0]), 1); });
  cases.add("channels last", {image}, [](In x) { return contiguous(permute(x[0], {0, 2, 3, 1})); });
  cases.add("channel means", {image}, [](In x) { return mean(x[0], {0, 2, 3}); });
  cases.add("every other", {square}, [](In x) { return slice(x[0], 1, 0, to_end, 2) * 2; });
  cases.add("stack last", {square, square}, [](In x) { return stack(x, -1); });
  cases.add("repeat_interleave", {square}, [](In x) { return repeat_interleave(x[0], 3, 1); });
  cases.add("tril", {square}, [](In x) { return tril(x[0]); });
  cases.add("normalize", {square}, [](In x) { return normalize(x[0]); });
  cases.add("std", {square}, [](In x) { return stddev(x[0], 1); });
  cases.add("prod", {{100'000, 10}}, [](In x) { return prod(x[0], 1); });
  cases.add("sort", {{500, 1001}}, [](In x) { return sort(x[0], 1).values; });
  cases.add("topk50", {{16, 50'257}}, [](In x) { return topk(x[0], 50, 1).values; });
  const Tensor mask = rand(square) < 0.5, labels = randint(0, 1001, {1001, 1});
  const Tensor edges = randint(0, 5000, {50'000}), text = randint(0, 100, {1'000'000});
  cases.add("any", {}, [=](In) { return any(logical_not(mask), 0); });
  cases.add("count", {}, [=](In) { return sum(mask, 1); });
  cases.add("cast", {}, [=](In) { return cast(mask, DType::f32); });
  cases.add("rand", {}, [=](In) { return rand(square); });
  cases.add("masked_select", {square}, [=](In x) { return masked_select(x[0], mask); });
  cases.add("gather labels", {square}, [=](In x) { return gather(x[0], 1, labels); });
  cases.add("select rows", {{5000, 24}}, [=](In x) { return index_select(x[0], 0, edges); });
  cases.add("add rows", {{5000, 24}, {50'000, 24}},
            [=](In x) { return index_add(x[0], 0, edges, x[1]); });
  cases.add("windows of a text", {}, [=, starts = arange(16) * 1000](In) {
    return index_select(unfold(text, 0, 128), 0, starts);
  });
  cases.add_products({{20'000, 2, 7, 5},
                      {2000, 9, 33, 9},
                      {512, 1, 64, 200},
                      {512, 200, 64, 1},
                      {96, 50, 32, 50}});
  cases.add("matrix by vector", {square, {1001}}, [](In x) { return matmul(x[0], x[1]); });
  return cases.all;
}

}  // namespace heed::bench
