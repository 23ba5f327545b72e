// One step of a recurrent cell as one tape entry. B is rows, H the width and G the gates.
#include <heed/autograd/arithmetic.h>
#include <heed/autograd/math.h>
#include <heed/autograd/products.h>
#include <heed/autograd/shaping.h>
#include <heed/nn/detail/fused.h>

#include "autograd/internal/products.h"
#include "core/kernels/parallel.h"
#include "nn/src/functional/cells.h"

namespace heed::detail {
namespace {

constexpr Index cell_rows_per_task = 8;

template <class T>
T* row_of(const Tensor& x, Index i) {
  return x.defined() ? elements<T>(x) + i * x.size(1) : nullptr;
}

template <class T>
struct CellBackward {
  kernels::Cell cell;
  Saved x, hidden, weight_ih, weight_hh;
  Input memory, bias_ih, bias_hh;
  Tensor kept_gates, kept_extra;  // [B, G H] and [B, H]

  void operator()(std::span<const Tensor> grads) const {
    const Tensor previous = dense(hidden.value());
    const Index rows = previous.size(0), width = previous.size(1);
    const Tensor gates = for_overwriting(kept_gates);
    const Tensor extra = for_overwriting(kept_extra);
    const Tensor d_output = grads[0].defined() ? dense(grads[0]) : zeros_like(previous);
    Tensor d_hidden = zeros_like(previous);
    Tensor d_memory = grads[1].defined() ? copied(grads[1]) : zeros_like(previous);
    // An LSTM's two products have the same gradient.
    const Tensor d_from_hidden = cell == kernels::Cell::gru ? empty_like(gates) : gates;
    const Tensor sums =
        zeros({kernels::ceil_div(rows, cell_rows_per_task), gates.size(1) + width}, dtype_of<T>);
    kernels::parallel_blocks(rows, cell_rows_per_task, [&](Index begin, Index end) {
      for (Index i = begin; i < end; ++i) {
        kernels::cell_backward<T>(
            cell, width,
            {row_of<T>(gates, i), row_of<T>(extra, i), row_of<T>(previous, i),
             row_of<T>(d_output, i), row_of<T>(d_hidden, i), row_of<T>(d_memory, i),
             row_of<T>(d_from_hidden, i), row_of<T>(sums, begin / cell_rows_per_task)});
      }
    });

    if (cell == kernels::Cell::gru) hidden.add(std::move(d_hidden));
    memory.add(std::move(d_memory));
    Products<T> products;
    products.add_to(x, gates, weight_ih.value(), Right::weight);
    products.add_to(hidden, d_from_hidden, weight_hh.value(), Right::weight);
    products.run();
    weight_ih.add(Gradient::Outer{gates, x.value()});
    weight_hh.add(Gradient::Outer{d_from_hidden, previous});
    add_bias_gradients(cell, sum_to(sums, {sums.size(1)}), bias_ih, bias_hh);
  }
};

}  // namespace

CellValues composed_cell(kernels::Cell cell, const Tensor& from_input, const Tensor& weight_hh,
                         const Tensor& bias_hh, const CellValues& before) {
  const Index width = weight_hh.size(1);
  const Tensor from_hidden = linear(before.hidden, weight_hh, bias_hh);
  if (cell == kernels::Cell::gru) {
    const auto x = split(from_input, width, 1), h = split(from_hidden, width, 1);
    const Tensor reset = sigmoid(x[0] + h[0]), update = sigmoid(x[1] + h[1]);
    const Tensor candidate = tanh(x[2] + reset * h[2]);
    return {candidate + update * (before.hidden - candidate), {}};
  }
  const auto gates = split(from_input + from_hidden, width, 1);
  Tensor memory = sigmoid(gates[0]) * tanh(gates[2]);
  if (before.memory.defined()) memory = memory + sigmoid(gates[1]) * before.memory;
  return {sigmoid(gates[3]) * tanh(memory), memory};
}

CellValues cell_step(CellKind kind, const Tensor& x, const RecurrentWeights& w,
                     const CellValues& before) {
  const kernels::Cell cell = kernel_cell(kind);
  const Index rows = x.size(0), width = w.weight_hh.size(1);
  const auto or_zeros = [&](const Tensor& state) {
    return state.defined() ? state : zeros({rows, width}, x.dtype());
  };
  const Tensor previous = or_zeros(before.hidden);
  CellValues after{copied(previous),
                   kind == CellKind::lstm ? copied(or_zeros(before.memory)) : Tensor()};
  const Tensor gates = empty({rows, w.weight_hh.size(0)}, x.dtype());
  const Tensor from_hidden = empty_like(gates), extra = empty_like(previous);
  kernels::with_float(x.dtype(), [&]<class T>() {
    Products<T> products;
    products.set(gates, x, transposed(w.weight_ih), Right::weight, w.bias_ih);
    products.set(from_hidden, previous, transposed(w.weight_hh), Right::weight, w.bias_hh);
    products.run();
    const bool inputs_finite = !is_recording() || product_looks_finite(gates);
    kernels::parallel_blocks(rows, cell_rows_per_task, [&](Index begin, Index end) {
      for (Index i = begin; i < end; ++i) {
        T* hidden = row_of<T>(after.hidden, i);
        kernels::cell_forward<T>(
            cell, width,
            {row_of<T>(gates, i), row_of<T>(from_hidden, i), hidden, row_of<T>(after.memory, i),
             hidden, row_of<T>(gates, i), row_of<T>(extra, i)});
      }
    });
    if (Op op{kind == CellKind::gru ? "GRUCell" : "LSTMCell", x, previous, before.memory,
              w.weight_ih, w.weight_hh, w.bias_ih, w.bias_hh}) {
      op.guard_nans_unless(inputs_finite && looks_finite(after.hidden));
      op.fall_back_on(
          [cell](const Tensor& x, const Tensor& hidden, const Tensor& memory, const Tensor& w_ih,
                 const Tensor& w_hh, const Tensor& b_ih, const Tensor& b_hh) {
            const CellValues next =
                composed_cell(cell, linear(x, w_ih, b_ih), w_hh, b_hh, {hidden, memory});
            return std::vector{next.hidden, next.memory};
          },
          x, previous, before.memory, w.weight_ih, w.weight_hh, w.bias_ih, w.bias_hh);
      op.record_all({&after.hidden, &after.memory},
                    CellBackward<T>{cell, op.save(x), op.save(previous), op.save(w.weight_ih),
                                    op.save(w.weight_hh), op.input(before.memory),
                                    op.input(w.bias_ih), op.input(w.bias_hh), gates, extra});
    }
  });
  return after;
}

}  // namespace heed::detail
