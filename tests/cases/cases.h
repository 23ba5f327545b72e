// The tables of every differentiable op and every layer. Each source in this folder adds a family's
// rows, and tests/pytorch/cases has rows of the same names.
#pragma once

#include <heed/heed.h>

#include <functional>
#include <memory>
#include <string>
#include <vector>

namespace heed::testing {

using Inputs = std::vector<Tensor>;

struct OpCase {
  std::string name;
  std::vector<Shape> shapes;
  Tensor (*run)(const Inputs&);
};

// Seeded values that f32 holds exactly, so that both dtypes get the same ones.
inline Inputs inputs_for(const OpCase& op, DType dtype) {
  Generator random = Generator().fork(op.name);
  Inputs inputs;
  for (const Shape& shape : op.shapes)
    inputs.push_back(cast(randn(shape, DType::f32, random), dtype).with_grad());
  return inputs;
}

// Nine rows as sequences, one of them empty.
inline Sequences uneven(const Tensor& rows) { return {rows, {2, 0, 3, 4}}; }
inline Tensor positive(const Tensor& x) { return x * x + 0.5; }
inline Tensor i64s(const std::vector<Index>& values, const Shape& shape) {
  return tensor(values, shape);
}

#define OP(expression) [](const Inputs& x) -> Tensor { return expression; }

using Forward = std::function<Tensor(const Inputs&)>;

struct LayerCase {
  std::string name;
  std::vector<Shape> shapes;
  Forward (*build)(const nn::Scope&);
};

// A layer with random parameters, and the inputs to run it on.
struct LayerTrial {
  LayerTrial(const LayerCase& layer, DType dtype)
      : parameters({.dtype = dtype}),
        forward(layer.build(parameters.root())),
        inputs(inputs_for({layer.name, layer.shapes, nullptr}, dtype)) {
    Generator random;
    for (const auto& [name, weight] : parameters.all()) {
      Tensor(weight).assign(cast(randn(weight.shape(), DType::f32, random) / 4, dtype));
    }
  }

  Tensor operator()() const { return forward(inputs); }

  NamedTensors leaves() const {
    NamedTensors all = parameters.all();
    for (std::size_t i = 0; i < inputs.size(); ++i) all[fmt::format("input{}", i)] = inputs[i];
    return all;
  }

  nn::Parameters parameters;
  Forward forward;
  Inputs inputs;
};

// Several results as one.
inline Tensor flat(const Tensor& x) { return reshape(x, {-1}); }
inline Tensor flat(const Sequences& x) { return flat(x.values()); }
inline Tensor flat(const nn::LSTMState& x) { return cat({flat(x.hidden), flat(x.cell)}); }

template <class Outputs, class State>
Tensor flat(const nn::RecurrentResult<Outputs, State>& x) {
  return cat({flat(x.outputs), flat(x.state)});
}

template <class PerToken>
Tensor flat(const nn::Pooled<PerToken>& x) {
  return cat({flat(x.summary), flat(x.weights)});
}

#define LAYER(construction, call)                                              \
  []([[maybe_unused]] const nn::Scope& s) -> Forward {                         \
    return [held = std::shared_ptr<decltype(construction)>(new construction)]( \
               [[maybe_unused]] const Inputs& x) {                             \
      const auto& layer = *held;                                               \
      return flat(call);                                                       \
    };                                                                         \
  }

template <class Case>
std::vector<Case>& table_of() {
  static std::vector<Case> cases;
  return cases;
}

inline const std::vector<OpCase>& op_cases() { return table_of<OpCase>(); }
inline const std::vector<LayerCase>& layer_cases() { return table_of<LayerCase>(); }

// A global one of these adds its rows to a table.
template <class Case>
struct Family {
  Family(std::initializer_list<Case> rows) {
    table_of<Case>().insert(table_of<Case>().end(), rows);
  }
};

}  // namespace heed::testing
