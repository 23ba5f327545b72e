// What a recurrent layer and a single step share. H is the width and G the gates.
#pragma once

#include <heed/autograd/shaping.h>
#include <heed/nn/detail/fused.h>

#include "autograd/internal/op.h"
#include "nn/src/kernels/cells.h"

namespace heed::detail {

inline kernels::Cell kernel_cell(CellKind kind) {
  return kind == CellKind::gru ? kernels::Cell::gru : kernels::Cell::lstm;
}

// One step from plain ops, given x W_ih^T + b_ih: [B, G H].
CellValues composed_cell(kernels::Cell cell, const Tensor& from_input, const Tensor& weight_hh,
                         const Tensor& bias_hh, const CellValues& before);

// `totals` is [(G + 1) H]. The last part is the GRU candidate's, behind its reset gate.
inline void add_bias_gradients(kernels::Cell cell, const Tensor& totals, const Input& bias_ih,
                               const Input& bias_hh) {
  const Index width = totals.size(0) / (gate_count(cell) + 1);
  const Tensor gates = slice(totals, 0, 0, -width);
  bias_ih.add(gates);
  bias_hh.add(cell == kernels::Cell::lstm
                  ? gates
                  : cat({slice(gates, 0, 0, -width), slice(totals, 0, -width)}));
}

// Activations that the forward pass kept, for a backward kernel that works in place.
inline Tensor for_overwriting(const Tensor& kept) {
  const Tensor& values = NanGuard::applied_to(kept);
  return is_last_pass() ? values : copied(values);
}

}  // namespace heed::detail
