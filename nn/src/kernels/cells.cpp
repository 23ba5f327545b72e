#include "nn/src/kernels/cells.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "nn/src/kernels/cells.cpp"
#include <hwy/foreach_target.h>

#include "core/kernels/simd/lanes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace heed::kernels::HWY_NAMESPACE {

// The derivatives of the activations, from their outputs.
template <class V>
HWY_INLINE V sigmoid_slope(V y) {
  return hn::NegMulAdd(y, y, y);
}

template <class V>
HWY_INLINE V tanh_slope(V y) {
  return hn::NegMulAdd(y, y, splat<hn::TFromV<V>>(1));
}

template <class T, class At>
HWY_INLINE Vec<T> gate_sum(const CellStep<T>& s, At at, Index first) {
  return at.load(s.from_input + first) + at.load(s.from_hidden + first);
}

// n = tanh(W_in x + r * (W_hn h));  h' = (1 - z) * n + z * h
template <class T>
void gru_forward(Index width, const CellStep<T> s) {
  for_each_vector<T>(width, [&](auto at) HWY_ATTR {
    const Vec<T> r = sigmoid_of(gate_sum(s, at, 0));
    const Vec<T> z = sigmoid_of(gate_sum(s, at, width));
    const Vec<T> recurrent = at.load(s.from_hidden + 2 * width);
    const Vec<T> n = tanh_of(hn::MulAdd(r, recurrent, at.load(s.from_input + 2 * width)));
    const Vec<T> h = hn::MulAdd(z, at.load(s.hidden) - n, n);
    at.store(s.gates, r);
    at.store(s.gates + width, z);
    at.store(s.gates + 2 * width, n);
    at.store(s.extra, recurrent);
    at.store(s.hidden, h);
    at.store(s.output, h);
  });
}

// c' = f * c + i * g;  h' = o * tanh(c')
template <class T>
void lstm_forward(Index width, const CellStep<T> s) {
  for_each_vector<T>(width, [&](auto at) HWY_ATTR {
    const Vec<T> i = sigmoid_of(gate_sum(s, at, 0));
    const Vec<T> f = sigmoid_of(gate_sum(s, at, width));
    const Vec<T> g = tanh_of(gate_sum(s, at, 2 * width));
    const Vec<T> o = sigmoid_of(gate_sum(s, at, 3 * width));
    const Vec<T> old = at.load(s.memory);
    const Vec<T> c = hn::MulAdd(f, old, i * g);
    const Vec<T> h = o * tanh_of(c);
    at.store(s.gates, i);
    at.store(s.gates + width, f);
    at.store(s.gates + 2 * width, g);
    at.store(s.gates + 3 * width, o);
    at.store(s.extra, old);
    at.store(s.memory, c);
    at.store(s.hidden, h);
    at.store(s.output, h);
  });
}

template <class T, class At>
HWY_INLINE void store_gate_gradient(const CellStepGradient<T>& s, At at, Index first, Vec<T> d) {
  at.store(s.gates + first, d);
  at.store(s.d_from_hidden + first, d);
  at.add(s.bias_sums + first, d);
}

template <class T>
void gru_backward(Index width, const CellStepGradient<T> s) {
  for_each_vector<T>(width, [&](auto at) HWY_ATTR {
    const Vec<T> r = at.load(s.gates);
    const Vec<T> z = at.load(s.gates + width);
    const Vec<T> n = at.load(s.gates + 2 * width);
    const Vec<T> dh = at.load(s.d_hidden) + at.load(s.d_output);
    const Vec<T> dn = hn::NegMulAdd(dh, z, dh) * tanh_slope(n);
    store_gate_gradient(s, at, 0, dn * at.load(s.extra) * sigmoid_slope(r));
    store_gate_gradient(s, at, width, dh * (at.load(s.previous) - n) * sigmoid_slope(z));
    at.store(s.gates + 2 * width, dn);
    at.add(s.bias_sums + 2 * width, dn);
    at.store(s.d_from_hidden + 2 * width, dn * r);
    at.store(s.extra, dn * r);
    at.add(s.bias_sums + 3 * width, dn * r);
    at.store(s.d_hidden, dh * z);
  });
}

template <class T>
void lstm_backward(Index width, const CellStepGradient<T> s) {
  for_each_vector<T>(width, [&](auto at) HWY_ATTR {
    const Vec<T> i = at.load(s.gates);
    const Vec<T> f = at.load(s.gates + width);
    const Vec<T> g = at.load(s.gates + 2 * width);
    const Vec<T> o = at.load(s.gates + 3 * width);
    const Vec<T> old = at.load(s.extra);
    const Vec<T> squashed = tanh_of(hn::MulAdd(f, old, i * g));
    const Vec<T> dh = at.load(s.d_hidden) + at.load(s.d_output);
    const Vec<T> dc = hn::MulAdd(dh * o, tanh_slope(squashed), at.load(s.d_memory));
    store_gate_gradient(s, at, 0, dc * g * sigmoid_slope(i));
    store_gate_gradient(s, at, width, dc * old * sigmoid_slope(f));
    store_gate_gradient(s, at, 2 * width, dc * i * tanh_slope(g));
    store_gate_gradient(s, at, 3 * width, dh * squashed * sigmoid_slope(o));
    at.store(s.d_memory, dc * f);
    at.store(s.d_hidden, splat<T>(0));
  });
}

}  // namespace heed::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace heed::kernels {

template <class T>
void cell_forward(Cell cell, Index width, const CellStep<T>& step) {
  (cell == Cell::gru ? HEED_KERNEL(gru_forward, T) : HEED_KERNEL(lstm_forward, T))(width, step);
}

template <class T>
void cell_backward(Cell cell, Index width, const CellStepGradient<T>& step) {
  (cell == Cell::gru ? HEED_KERNEL(gru_backward, T) : HEED_KERNEL(lstm_backward, T))(width, step);
}

HEED_FOR_FLOATS(cell_forward);
HEED_FOR_FLOATS(cell_backward);

}  // namespace heed::kernels
#endif
