// An optimiser that is not built in, for the tests of what the library gives one.
#pragma once

#include <heed/heed.h>

namespace heed::testing {

// In the manner of Adafactor: a matrix's mean squares by row and by column. The rest of its state
// has other dtypes, and changes in place.
inline optim::UpdateRule factored_rule(double beta = 0.9) {
  const auto matrix = [](const Tensor& x) { return reshape(x, {x.size(0), -1}); };
  return {.name = "Factored",
          .settings = {{"beta", beta}},
          .initial_state =
              [=](const Tensor& weights) {
                return NamedTensors{{"rows", zeros({weights.size(0), 1}, weights.dtype())},
                                    {"columns", zeros({matrix(weights).size(1)}, weights.dtype())},
                                    {"calls", zeros({}, DType::i64)},
                                    {"rose", zeros(weights.shape(), DType::boolean)}};
              },
          .update =
              [=](optim::Update& u) {
                const Tensor g = matrix(u.gradient()), squares = g * g + 1e-3;
                Tensor &rows = u.state.at("rows"), &columns = u.state.at("columns");
                rows = beta * rows + mean(squares, 1, {.keepdim = true});
                columns = beta * columns + mean(squares, 0);
                const Tensor direction =
                    reshape(g / sqrt(rows * columns / mean(rows)), u.weights.shape());
                u.state.at("calls").write<Index>([](std::span<Index> calls) { ++calls[0]; });
                u.weights -= u.lr * (where(u.state.at("rose"), direction * 0.99, direction) +
                                     u.weight_decay * u.weights);
                u.state.at("rose").assign(mean(squares) * ones_like(direction) > 2e-3);
              }};
}

}  // namespace heed::testing
