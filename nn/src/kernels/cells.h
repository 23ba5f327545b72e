// One step of one sequence through a recurrent cell, after its products. H is the width, and G the
// gates in PyTorch's order: reset, update, candidate; or input, forget, candidate, output.
#pragma once

#include <heed/core/dtype.h>

namespace heed::kernels {

enum class Cell { gru, lstm };

constexpr Index gate_count(Cell cell) { return cell == Cell::gru ? 3 : 4; }

template <class T>
struct CellStep {
  const T* from_input;   // [G H] W_ih x + b_ih
  const T* from_hidden;  // [G H] W_hh h + b_hh
  T* hidden;             // [H] updated
  T* memory;             // [H] updated; the LSTM's c
  T* output;             // [H]
  T* gates;              // [G H] saved; may be `from_input`
  T* extra;              // [H] saved: the GRU's candidate part of `from_hidden`, the LSTM's old c
};

template <class T>
void cell_forward(Cell cell, Index width, const CellStep<T>& step);

template <class T>
struct CellStepGradient {
  T* gates;           // [G H] as saved; becomes the gradient of `from_input`
  T* extra;           // [H] as saved; the GRU's becomes its own gradient
  const T* previous;  // [H] the hidden state before the step
  const T* d_output;  // [H]
  T* d_hidden;        // [H] after the step; becomes that before it, less the path through W_hh
  T* d_memory;        // [H] likewise
  T* d_from_hidden;   // [G H]
  T* bias_sums;       // [(G + 1) H] gains the new `gates` and `extra`
};

template <class T>
void cell_backward(Cell cell, Index width, const CellStepGradient<T>& step);

}  // namespace heed::kernels
