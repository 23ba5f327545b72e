// Memory that a thread will want next. The product's kernel asks for a line of it now and then, so
// that the wait for main memory hides behind the arithmetic.
#pragma once

#include <algorithm>
#include <array>

#include "core/kernels/view.h"

namespace heed::kernels {

class Prefetcher {
 public:
  static constexpr Index line_bytes = 64;

  // `later` takes over whenever this has nothing left.
  explicit Prefetcher(Prefetcher* later = nullptr) : later_(later) {}

  void clear() { count_ = next_ = taken_ = 0; }
  template <class T>
  void add(const T* first, Index count) {
    add(Matrix<const T>{first, 1, count});
  }
  template <class T>
  void add(Matrix<T> x) {
    if (x.column_stride != 1) x = x.transposed();
    if (x.row_stride == x.columns && x.column_stride == 1) x = {x.data, 1, x.rows * x.columns};
    if (x.column_stride != 1 || x.rows * x.columns == 0 || count_ == std::ssize(blocks_)) return;
    constexpr Index size = sizeof(T);
    blocks_[count_++] = {reinterpret_cast<const char*>(x.data), x.rows,
                         (x.columns * size + line_bytes - 1) / line_bytes, x.row_stride * size};
  }

  // In place of whatever is left.
  template <class... T>
  Prefetcher& want(Matrix<T>... blocks) {
    clear();
    (add(blocks), ...);
    return *this;
  }

  struct Lines {
    const char* first;
    Index count;
  };
  // The next consecutive lines, at most `most` of them.
  [[gnu::always_inline]] Lines take(Index most) {
    Prefetcher* from = this;
    while (from != nullptr && from->next_ == from->count_) from = from->later_;
    if (from == nullptr) return {};
    Block& block = from->blocks_[from->next_];
    const Lines lines{block.row + from->taken_ * line_bytes,
                      std::min(most, block.lines - from->taken_)};
    if ((from->taken_ += lines.count) == block.lines) {
      from->taken_ = 0;
      if (--block.rows > 0) block.row += block.stride;
      if (block.rows == 0) ++from->next_;
    }
    return lines;
  }

 private:
  struct Block {
    const char* row;
    Index rows, lines, stride;
  };

  Prefetcher* later_;
  Index count_ = 0, next_ = 0, taken_ = 0;
  std::array<Block, 256> blocks_;
};

}  // namespace heed::kernels
