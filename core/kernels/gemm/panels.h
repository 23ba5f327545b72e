// The packed engine's vector code. The right operand of a product is copied into panels: strips
// of a few vectors' width, each contiguous down the depth, which the kernel streams from the L2
// cache while a tile of the result stays in registers.
#pragma once

#include <algorithm>
#include <array>
#include <span>

#include "core/kernels/view.h"

namespace heed::kernels {

inline constexpr Index tile_rows = 6;

template <class T>
Index panel_width();

// Some depth of consecutive panels.
template <class T>
struct Panels {
  const T* data;
  Index stride;  // From one panel to the next.
};

// Copies b [depth, columns] into panels, padding the last to whole vectors with zeros.
template <class T>
void pack_panels(T* panels, Index panel_stride, Matrix<const T> b);

// Copies a column-major a [rows, depth] into [ceil(rows / tile_rows), depth, tile_rows].
template <class T>
void pack_tiles(T* tiles, Matrix<const T> a);

// Memory that the caller will want next. The kernel asks for a line of it now and then, so that
// the wait for main memory hides behind the arithmetic.
class Prefetcher {
 public:
  void clear() { count_ = next_ = 0; }
  void add(const void* first, Index bytes) {
    const Index added = std::min((bytes + 63) / 64, capacity - count_);
    const char** lines = lines_.data() + count_;
    for (Index i = 0; i < added; ++i) lines[i] = static_cast<const char*>(first) + 64 * i;
    count_ += added;
  }
  template <class T>
  void add(Matrix<T> block) {
    if (block.column_stride != 1) block = block.transposed();
    if (block.column_stride != 1) return;
    for (Index i = 0; i < block.rows && count_ < capacity; ++i)
      add(block.row(i), block.columns * sizeof(T));
  }

  // The next lines, at most `count` of them.
  std::span<const char* const> take(Index count) {
    const Index first = next_;
    next_ = std::min(count_, next_ + count);
    return {lines_.data() + first, lines_.data() + next_};
  }

 private:
  static constexpr Index capacity = 6144;
  std::array<const char*, capacity> lines_;
  Index count_ = 0;
  Index next_ = 0;
};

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
