#include "core/kernels/gemm/gemm.h"

#include <cstdlib>
#include <vector>

#include "core/kernels/gemm/row_independence.h"
#include "core/kernels/instantiate.h"
#include "core/kernels/instruction_set.h"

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

}  // namespace

IndependentRows::IndependentRows() { ++independent_rows_alive; }
IndependentRows::~IndependentRows() { --independent_rows_alive; }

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

HEED_FOR_FLOATS(engine_for);
template void gemm(std::span<const Product<float>>);
template void gemm(std::span<const Product<double>>);

}  // namespace heed::kernels
