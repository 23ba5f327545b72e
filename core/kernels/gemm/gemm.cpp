#include "core/kernels/gemm/gemm.h"

#include <cstdlib>
#include <vector>

#include "core/kernels/gemm/row_independence.h"
#include "core/kernels/instantiate.h"
#include "core/kernels/instruction_set.h"
#include "core/kernels/loop_nest.h"
#include "core/kernels/parallel.h"
#include "core/kernels/profiler.h"
#include "core/kernels/vector_math.h"

namespace heed::kernels {
namespace {

// With fewer rows or multiply-adds than these, OpenBLAS spends its time packing and dispatching.
constexpr Index fewest_large_rows = 65;
constexpr Index least_large_work = 1 << 20;

thread_local int independent_rows_alive = 0;

EngineChoice choose_engine() {
  if (const char* variable = std::getenv("HEED_GEMM"); variable != nullptr && *variable != '\0') {
    const std::string forced = variable;
    if (forced != "openblas" && forced != "packed") {
      throw Error("HEED_GEMM is '{}', not openblas or packed", forced);
    }
    return {forced == "packed" ? Engine::packed : Engine::openblas, "set by HEED_GEMM"};
  }
  const InstructionSet set = instruction_set();
  if (set == InstructionSet::avx512 || set == InstructionSet::avx2) {
    return {Engine::packed, fmt::format("heed's kernel is tuned for {}", to_string(set))};
  }
  return {Engine::openblas, fmt::format("OpenBLAS has kernels for {}", openblas_core())};
}

// A product with nothing to sum.
template <class T>
void write_base(const Product<T>& product) {
  for (Index i = 0; i < product.c.rows && !product.accumulate; ++i) {
    for (Index j = 0; j < product.c.columns; ++j) {
      product.c(i, j) = product.bias != nullptr ? product.bias[j] : 0;
    }
  }
}

// Whether b is used too little to repay packing, and lies as `multiply_unpacked` needs.
template <class T>
bool suits_unpacked(Product<T>& p) {
  const Index m = p.c.rows, n = p.c.columns, k = p.a.columns;
  const bool has_dots = p.a.column_stride == 1 && p.b.row_stride == 1 && k >= 8;
  if (n == 1) p.b.column_stride = has_dots ? k : 1;  // Any stride will do: it picks the form.
  if (p.b.column_stride != 1) return has_dots && (m <= 2 || n <= 2);
  return m <= 2 || k == 1 || m * k * ceil_div(n, 16) <= 64;
}

}  // namespace

IndependentRows::IndependentRows() { ++independent_rows_alive; }
IndependentRows::~IndependentRows() { --independent_rows_alive; }
bool IndependentRows::is_asked_for() { return independent_rows_alive > 0; }

const EngineChoice& large_f32_engine() {
  static const EngineChoice choice = choose_engine();
  return choice;
}

template <class T>
Engine engine_for(Index rows, Index columns, Index depth) {
  if (std::is_same_v<T, double>) return Engine::openblas;
  const bool large = rows >= fewest_large_rows && rows * columns * depth >= least_large_work;
  return large && independent_rows_alive == 0 ? large_f32_engine().engine : Engine::packed;
}

template <class T>
void gemm(std::span<const Product<T>> products) {
  std::vector<Product<T>> for_openblas, for_packed;
  for (const Product<T>& product : products) {
    if (product.c.rows == 0 || product.c.columns == 0 || product.a.columns == 0) {
      write_base(product);
    } else {
      const Engine engine = engine_for<T>(product.c.rows, product.c.columns, product.a.columns);
      (engine == Engine::packed ? for_packed : for_openblas).push_back(product);
    }
  }
  if (!for_openblas.empty()) gemm_openblas<T>(for_openblas);
  if (!for_packed.empty()) gemm_packed<T>(for_packed);
}

template <class T>
void gemm_batched(const View& c, const View& a, const View& b) {
  if (c.count == 0) return;
  // A column is computed as a row, b^T a^T, where that lets vectors run along a.
  const bool turns = c.shape[-1] == 1 && a.strides[-2] == 1;
  const View &left = turns ? b : a, &right = turns ? a : b;
  const auto matrix = [=](const View& x) {
    const Matrix<T> m{reinterpret_cast<T*>(x.data), x.shape[-2], x.shape[-1], x.strides[-2],
                      x.strides[-1]};
    return turns ? m.transposed() : m;
  };
  Product<T> first{matrix(c), matrix(left), matrix(right)};
  LoopNest<3> batch;
  for (int axis = c.shape.rank() - 3; axis >= 0; --axis)
    batch.add_axis(c.shape[axis], {c.strides[axis], left.strides[axis], right.strides[axis]});
  const auto aim = [&](Product<T>& p, Index entry) {
    const auto [in_c, in_a, in_b] = batch.locate(entry);
    p.c.data = first.c.data + in_c;
    p.a.data = first.a.data + in_a;
    p.b.data = first.b.data + in_b;
  };
  // A small product is not worth an engine's plan. f64 has no vector code, so only a tiny one.
  const Index area = c.shape[-2] * c.shape[-1], depth = a.shape[-1], count = c.count / area;
  const Index most_work = std::is_same_v<T, float> ? 1 << 17 : 512;
  if (depth == 0 || depth > deepest_unpacked || area * depth > most_work) {
    std::vector<Product<T>> products(count, first);
    for (Index i = 0; i < count; ++i) aim(products[i], i);
    return gemm<T>(products);
  }
  const Index width = suits_unpacked(first) ? 0 : panel_width<T>();
  if (width == 0) Profiler::count_product(count, area, depth);
  parallel_blocks(count, items_per_grain(32 + area * depth / 4), [&](Index begin, Index end) {
    const Scratch<T> panels(width == 0 ? 0 : depth * round_up(first.c.columns, width));
    Product<T> p = first;
    for (Index i = begin; i < end; ++i) {
      aim(p, i);
      if (width == 0) {
        multiply_unpacked(p.c, p.a, p.b);
        continue;
      }
      pack_panels(panels.data(), depth * width, p.b);
      multiply_panels<T>(
          {p.c, p.a, p.a.row_stride * tile_rows, {panels.data(), depth * width}, {}});
    }
  });
}

HEED_FOR_FLOATS(gemm_batched);
HEED_FOR_FLOATS(engine_for);
template void gemm(std::span<const Product<float>>);
template void gemm(std::span<const Product<double>>);

}  // namespace heed::kernels
