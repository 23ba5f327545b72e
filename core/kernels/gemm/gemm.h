// Matrix products, by one of two engines: OpenBLAS, or heed's packed kernel. Either gives the same
// bits at any thread count.
#pragma once

#include <span>
#include <string>

#include "core/kernels/gemm/panels.h"
#include "core/kernels/memory.h"

namespace heed::kernels {

// A right operand [depth, columns] in the packed kernel's layout, for use in many products.
template <class T>
class Packed {
 public:
  explicit Packed(Matrix<const T> b);

  // From row `top` and column `left`, which starts a panel.
  Panels<T> panels(Index top = 0, Index left = 0) const {
    return {buffer_.data() + left * depth_ + top * width_, depth_ * width_};
  }
  // The memory of those, for some rows and columns.
  Matrix<const T> block(Index top, Index rows, Index left, Index columns) const {
    return {panels(top, left).data, (columns + width_ - 1) / width_, rows * width_,
            depth_ * width_};
  }

 private:
  Index depth_;
  Index width_;
  Scratch<T> buffer_;
};

// c = a b, plus c itself or a bias. The rows of c are contiguous; a and b have any strides.
template <class T>
struct Product {
  Matrix<T> c;
  Matrix<const T> a;
  Matrix<const T> b;
  bool accumulate = false;
  const T* bias = nullptr;              // [columns]; not with `accumulate`.
  const Packed<T>* packed_b = nullptr;  // Saves the packed engine from packing b again.
  Prefetcher* later = nullptr;          // What the calling thread will want after this product.
};

enum class Engine { openblas, packed };

struct EngineChoice {
  Engine engine;
  std::string reason;
};

// Who does the large f32 products: a rule about this machine, or what HEED_GEMM says.
const EngineChoice& large_f32_engine();

template <class T>
Engine engine_for(Index rows, Index columns, Index depth);

// Several products, with separate results, share out better among threads than one at a time.
template <class T>
void gemm(std::span<const Product<T>> products);

template <class T>
void gemm(const Product<T>& product) {
  gemm<T>({&product, 1});
}

// c [batch..., m, n] = a [batch..., m, k] b [batch..., k, n], where c is contiguous.
template <class T>
void gemm_batched(const View& c, const View& a, const View& b);

// The engines themselves. No size is 0.
template <class T>
void gemm_packed(std::span<const Product<T>> products);
template <class T>
void gemm_openblas(std::span<const Product<T>> products);

std::string openblas_version();
// Which CPU's kernels OpenBLAS runs, as in "Haswell".
std::string openblas_core();

}  // namespace heed::kernels
