// The packed engine's vector code. The right operand of a product is copied into panels: strips
// of a few vectors' width, each contiguous down the depth, which the kernel streams from the L2
// cache while a tile of the result stays in registers.
#pragma once

#include "core/kernels/prefetcher.h"

namespace heed::kernels {

inline constexpr Index tile_rows = 6;

template <class T>
Index panel_width();

// Some depth of consecutive panels.
template <class T>
struct Panels {
  const T* data;
  Index stride;    // From one panel to the next.
  Index step = 0;  // From one row to the next, if that is not the panel's width.
};

// A matrix as panels, where it lies. Its rows are contiguous, and are read in whole vectors.
template <class T>
Panels<T> unpacked(Matrix<const T> b) {
  return {b.data, panel_width<T>(), b.row_stride};
}

// Copies b [depth, columns] into panels, padding the last to whole vectors with zeros.
template <class T>
void pack_panels(T* panels, Index panel_stride, Matrix<const T> b);

// Copies a column-major a [rows, depth] into [ceil(rows / tile_rows), depth, tile_rows].
template <class T>
void pack_tiles(T* tiles, Matrix<const T> a);

template <class T>
struct PanelProduct {
  Matrix<T> c;          // Rows are contiguous.
  Matrix<const T> a;    // Its strides hold within each group of tile_rows rows.
  Index a_tile_stride;  // From one such group to the next.
  Panels<T> b;
  Matrix<const T> base;  // Added to the product: c itself, a bias row, or nothing.
  Prefetcher* upcoming = nullptr;
  // For a few rows against a b that is not in the L2 cache: all take one panel at a time, and
  // meanwhile ask for the next.
  bool streams_b = false;
};

// c = base + a b. Every element is summed in the same order wherever its tile falls.
template <class T>
void multiply_panels(const PanelProduct<T>& product);

// Runs independent multiply-adds on registers alone, and returns how many operations that was.
template <class T>
double burn_multiply_adds(Index rounds);

}  // namespace heed::kernels
