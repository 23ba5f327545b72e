// The time loop of a recurrent layer. Each direction, and each group of sequences within it, runs
// from start to end on one thread, so there is no barrier between steps.
// N is tokens, B sequences, H the width and G the gates. Rows are contiguous.
#pragma once

#include <span>

#include "core/kernels/gemm/gemm.h"
#include "nn/src/kernels/cells.h"

namespace heed::kernels {

template <class T>
struct Sweep {
  bool reverse;
  const Packed<T>* weight;  // W_hh transposed, [H, G H]
  const T* bias;            // [G H] or null
  Matrix<const T> inputs;   // [.., G H]: W_ih x + b_ih
  const Index* input_rows;  // [N] each token's row of `inputs`; null if it is the token's own
  Matrix<T> hidden;         // [B, H] the first state; becomes the last
  Matrix<T> memory;         // [B, H] likewise, for an LSTM
  Matrix<T> outputs;        // [N, H]
  Matrix<T> gates;          // [N, G H] saved for backward, or empty; may be `inputs`
  Matrix<T> extra;          // [N, H] likewise
};

template <class T>
void sweep_forward(Cell cell, std::span<const Index> offsets, std::span<const Sweep<T>> sweeps);

template <class T>
struct SweepGradient {
  bool reverse;
  const Packed<T>* weight;       // W_hh, [G H, H]
  Matrix<const T> first_hidden;  // [B, H]
  Matrix<const T> outputs;       // [N, H]
  Matrix<const T> d_outputs;     // [N, H]
  Matrix<T> gates;               // [N, G H] overwritten as by cell_backward
  Matrix<T> extra;               // [N, H] likewise
  Matrix<T> d_hidden;            // [B, H] of the last state; becomes that of the first
  Matrix<T> d_memory;            // [B, H] likewise, for an LSTM
  Matrix<T> previous;            // [N, H] receives the state before each token
  Matrix<T> bias_sums;           // [B, (G + 1) H] zeros; receives each sequence's sums
};

template <class T>
void sweep_backward(Cell cell, std::span<const Index> offsets,
                    std::span<const SweepGradient<T>> sweeps);

}  // namespace heed::kernels
