// A recurrent layer as one tape entry. The input's product is hoisted out of the time loop, and the
// weights' gradients are single products after it.
// N is tokens, B sequences, D directions, H the width and G the gates.
#include <heed/autograd/products.h>
#include <heed/autograd/reductions.h>
#include <heed/autograd/shaping.h>
#include <heed/core/creation.h>
#include <heed/nn/detail/fused.h>

#include "autograd/internal/products.h"
#include "autograd/internal/time_major.h"
#include "nn/src/functional/cells.h"
#include "nn/src/kernels/recurrence.h"

namespace heed::detail {
namespace {

using kernels::Cell;

// Direction d's columns of [N, D H], and its plane of [D, B, H].
template <class T>
kernels::Matrix<T> direction_columns(const Tensor& x, Index d, Index width) {
  return matrix<T>(x).column_range(d * width, width);
}

template <class T>
kernels::Matrix<T> direction_plane(const Tensor& state, Index d) {
  return state.defined() ? matrix<T>(selected(state, 0, d)) : kernels::Matrix<T>{};
}

Tensor copy_or_zeros(const Tensor& x, const Shape& shape, DType dtype) {
  return x.defined() ? copied(x) : zeros(shape, dtype);
}

// What the cells keep for the backward pass, per direction.
struct Activations {
  Tensor gates;  // [N, G H]
  Tensor extra;  // [N, H]
  bool inputs_finite = true;
};

struct SavedDirection {
  Saved weight_ih, weight_hh;
  Input bias_ih, bias_hh;
  Activations activations;
};

template <class T>
struct RecurrentBackward {
  Cell cell;
  std::vector<Index> offsets;
  SavedProjection projection;
  std::vector<SavedDirection> directions;
  Saved first_hidden;
  Input first_memory;
  Saved outputs;
  Shape state_shape;

  void operator()(std::span<const Tensor> grads) const {
    constexpr DType dtype = dtype_of<T>;
    const Index tokens = offsets.back(), batch = state_shape[1], width = state_shape[2];
    const Tensor d_outputs = grads[0].defined() ? dense(grads[0]) : zeros_like(outputs.value());
    const Tensor d_hidden = copy_or_zeros(grads[1], state_shape, dtype);
    const Tensor d_memory =
        cell == Cell::lstm ? copy_or_zeros(grads[2], state_shape, dtype) : Tensor();
    const Tensor start = copy_or_zeros(first_hidden.value(), state_shape, dtype);
    const Tensor bias_sums = zeros(state_shape.with(2, (gate_count(cell) + 1) * width), dtype);

    std::vector<Activations> work;
    std::vector<Tensor> previous;
    std::vector<std::shared_ptr<const kernels::Packed<T>>> weights;
    std::vector<kernels::SweepGradient<T>> sweeps;
    for (Index d = 0; d < state_shape[0]; ++d) {
      const Activations& kept = directions[d].activations;
      work.push_back({for_overwriting(kept.gates), for_overwriting(kept.extra)});
      previous.push_back(empty({tokens, width}, dtype));
      weights.push_back(packed_copy<T>(directions[d].weight_hh.value()));
      sweeps.push_back({.reverse = d == 1,
                        .weight = weights[d].get(),
                        .first_hidden = {elements<T>(start) + d * batch * width, batch, width},
                        .outputs = direction_columns<T>(outputs.value(), d, width),
                        .d_outputs = direction_columns<T>(d_outputs, d, width),
                        .gates = matrix<T>(work[d].gates),
                        .extra = matrix<T>(work[d].extra),
                        .d_hidden = direction_plane<T>(d_hidden, d),
                        .d_memory = direction_plane<T>(d_memory, d),
                        .previous = matrix<T>(previous[d]),
                        .bias_sums = direction_plane<T>(bias_sums, d)});
    }
    kernels::sweep_backward<T>(cell, offsets, sweeps);

    add_weight_gradients(work, previous);
    add_to_biases(sum(bias_sums, 1));
    first_hidden.add(d_hidden);
    first_memory.add(d_memory);
  }

  // The rows of W_hh whose products get the same gradient as W_ih's. The GRU's candidate differs,
  // because the reset gate scales it; its gradient is in `extra`.
  Index shared_rows() const { return (cell == Cell::gru ? 2 : 4) * state_shape[2]; }

  void add_weight_gradients(const std::vector<Activations>& work,
                            const std::vector<Tensor>& previous) const {
    Products<T> products;
    std::vector<Tensor> d_weight_hh(work.size());
    for (std::size_t d = 0; d < work.size(); ++d) {
      projection.backward(products, work[d].gates, directions[d].weight_ih);
    }
    for (std::size_t d = 0; d < work.size(); ++d) {
      if (!directions[d].weight_hh.wanted()) continue;
      d_weight_hh[d] = empty(directions[d].weight_hh.shape(), dtype_of<T>);
      products.set(d_weight_hh[d], transposed(narrowed(work[d].gates, 1, 0, shared_rows())),
                   previous[d], Right::activation);
    }
    for (std::size_t d = 0; d < work.size() && cell == Cell::gru; ++d) {
      if (!d_weight_hh[d].defined()) continue;
      products.set(slice(d_weight_hh[d], 0, shared_rows()), transposed(work[d].extra), previous[d],
                   Right::activation);
    }
    products.run();
    for (std::size_t d = 0; d < work.size(); ++d)
      directions[d].weight_hh.add(std::move(d_weight_hh[d]));
  }

  // `totals` is [D, (G + 1) H].
  void add_to_biases(const Tensor& totals) const {
    for (Index d = 0; d < state_shape[0]; ++d)
      add_bias_gradients(cell, totals[d], directions[d].bias_ih, directions[d].bias_hh);
  }
};

// Fills in `result`, whose states start as the first ones.
template <class T>
std::vector<Activations> sweep_layer(Cell cell, const Sequences& x, const ProjectionInput& input,
                                     const std::vector<RecurrentWeights>& directions,
                                     const RecurrentValues& result, bool saving) {
  const Index tokens = x.values().size(0), width = result.hidden.size(2);
  const Index gates = gate_count(cell) * width;
  Products<T> products;
  std::vector<Tensor> projected, biases;
  std::vector<std::shared_ptr<const kernels::Packed<T>>> weights;
  std::vector<Activations> kept(directions.size());
  std::vector<kernels::Sweep<T>> sweeps;
  for (Index d = 0; d < std::ssize(directions); ++d) {
    const RecurrentWeights& w = directions[d];
    projected.push_back(empty({input.rows.size(0), gates}, dtype_of<T>));
    products.set(projected[d], input.rows, transposed(w.weight_ih), Right::weight, w.bias_ih);
    weights.push_back(packed_copy<T>(transposed(w.weight_hh)));
    biases.push_back(w.bias_hh.defined() ? dense(w.bias_hh) : Tensor());
    if (saving) {
      kept[d] = {input.repeats ? empty({tokens, gates}, dtype_of<T>) : projected[d],
                 empty({tokens, width}, dtype_of<T>)};
    }
    sweeps.push_back({.reverse = d == 1,
                      .weight = weights[d].get(),
                      .bias = elements<T>(biases[d]),
                      .inputs = matrix<T>(projected[d]),
                      .input_rows = input.repeats ? input.repeats->index.data() : nullptr,
                      .hidden = direction_plane<T>(result.hidden, d),
                      .memory = direction_plane<T>(result.memory, d),
                      .outputs = direction_columns<T>(result.outputs, d, width),
                      .gates = matrix<T>(kept[d].gates),
                      .extra = matrix<T>(kept[d].extra)});
  }
  products.run();
  for (std::size_t d = 0; saving && d < kept.size(); ++d)
    kept[d].inputs_finite = product_looks_finite(projected[d]);
  kernels::sweep_forward<T>(cell, x.offsets(), sweeps);
  return kept;
}

// The layer from plain ops. `inputs` are x, the two first states and each direction's four weights.
std::vector<Tensor> composed_layer(Cell cell, const std::vector<Index>& offsets,
                                   const std::vector<Tensor>& inputs) {
  const Index batch = std::ssize(offsets) - 1, width = inputs[4].size(1);
  const bool has_memory = cell == Cell::lstm;
  std::vector<Tensor> outputs, hiddens, memories;
  for (Index d = 0; 3 + 4 * d < std::ssize(inputs); ++d) {
    const Tensor* weights = &inputs[3 + 4 * d];
    const TimeMajor order(offsets, d == 1);
    const auto first = [&](const Tensor& state) {
      return state.defined() ? pick_rows("index_select", state[d], order.sequences)
                             : zeros({batch, width}, inputs[0].dtype());
    };
    CellValues state{first(inputs[1]), has_memory ? first(inputs[2]) : Tensor()};
    std::vector<Tensor> steps{zeros({0, width}, inputs[0].dtype())};
    const Tensor projected =
        linear(pick_rows("index_select", inputs[0], order.tokens), weights[0], weights[2]);
    for (const Tensor& step : split(projected, order.active)) {
      const auto active = [&](const Tensor& x) { return slice(x, 0, 0, step.size(0)); };
      const CellValues next =
          composed_cell(cell, step, weights[1], weights[3],
                        {active(state.hidden), has_memory ? active(state.memory) : Tensor()});
      steps.push_back(next.hidden);
      state.hidden = cat({next.hidden, slice(state.hidden, 0, step.size(0))});
      if (has_memory) state.memory = cat({next.memory, slice(state.memory, 0, step.size(0))});
    }
    outputs.push_back(restored(cat(steps), order.tokens));
    hiddens.push_back(restored(state.hidden, order.sequences));
    if (has_memory) memories.push_back(restored(state.memory, order.sequences));
  }
  return {cat(outputs, 1), stack(hiddens), has_memory ? stack(memories) : Tensor()};
}

}  // namespace

RecurrentValues recurrent_layer(CellKind kind, const Sequences& x,
                                const std::vector<RecurrentWeights>& directions,
                                const Tensor& first_hidden, const Tensor& first_memory) {
  const Cell cell = kernel_cell(kind);
  const DType dtype = x.values().dtype();
  const Shape state{directions.size(), x.size(), directions[0].weight_hh.size(1)};
  Op op(cell == Cell::gru ? "GRU" : "LSTM", x.values(), first_hidden, first_memory);
  for (const RecurrentWeights& w : directions) {
    for (const Tensor* tensor : {&w.weight_ih, &w.weight_hh, &w.bias_ih, &w.bias_hh})
      op.consider(*tensor);
  }

  RecurrentValues result{empty({x.values().size(0), state[0] * state[2]}, dtype),
                         copy_or_zeros(first_hidden, state, dtype),
                         cell == Cell::lstm ? copy_or_zeros(first_memory, state, dtype) : Tensor()};
  const ProjectionInput input(x.values());
  kernels::with_float(dtype, [&]<class T>() {
    const auto kept = sweep_layer<T>(cell, x, input, directions, result, static_cast<bool>(op));
    if (!op) return;
    // A NaN in any state lasts to the end of its sequence.
    op.guard_nans_unless(kept.front().inputs_finite && kept.back().inputs_finite &&
                         looks_finite(result.hidden));
    std::vector<SavedDirection> saved;
    std::vector<Tensor> inputs{x.values(), first_hidden, first_memory};
    for (std::size_t d = 0; d < directions.size(); ++d) {
      const RecurrentWeights& w = directions[d];
      saved.push_back({op.save(w.weight_ih), op.save(w.weight_hh), op.input(w.bias_ih),
                       op.input(w.bias_hh), kept[d]});
      inputs.insert(inputs.end(), {w.weight_ih, w.weight_hh, w.bias_ih, w.bias_hh});
    }
    op.fall_back_on_all(std::bind_front(composed_layer, cell, x.offsets()), inputs);
    op.record_all({&result.outputs, &result.hidden, &result.memory},
                  RecurrentBackward<T>{cell,
                                       x.offsets(),
                                       {op, x.values(), input},
                                       std::move(saved),
                                       op.save(first_hidden),
                                       op.input(first_memory),
                                       op.save(result.outputs),
                                       state});
  });
  return result;
}

}  // namespace heed::detail
