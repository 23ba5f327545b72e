#include <cblas.h>
#include <dlfcn.h>

#include <climits>
#include <vector>

#include "core/kernels/gemm/gemm.h"
#include "core/kernels/instantiate.h"
#include "core/kernels/locks.h"
#include "core/kernels/parallel.h"
#include "core/kernels/profiler.h"

namespace heed::kernels {
namespace {

// OpenBLAS may round an element differently depending on where it falls in a call, so the grid of
// calls is fixed and never follows the thread count.
constexpr Index blas_tile_rows = 384;
constexpr Index blas_tile_columns = 512;

// An OpenMP build of OpenBLAS may follow the calling thread's OpenMP count rather than its own.
// Sets that count, if the process has OpenMP, and returns the old one.
int exchange_openmp_threads(int count) {
  static const auto get = reinterpret_cast<int (*)()>(dlsym(RTLD_DEFAULT, "omp_get_max_threads"));
  static const auto set =
      reinterpret_cast<void (*)(int)>(dlsym(RTLD_DEFAULT, "omp_set_num_threads"));
  if (get == nullptr || set == nullptr) return count;
  const int old = get();
  set(count);
  return old;
}

// Holds OpenBLAS to one thread for a call. Its count is process-wide, so the first of heed's
// callers to come takes the host program's away, and the last to leave gives it back.
class BlasTurn {
 public:
  BlasTurn() {
    const std::lock_guard lock(blas_threads_lock());
    if (callers_++ > 0) return;
    hosts_threads_ = openblas_get_num_threads();
    if (hosts_threads_ != 1) openblas_set_num_threads(1);
  }
  BlasTurn(const BlasTurn&) = delete;
  BlasTurn& operator=(const BlasTurn&) = delete;
  ~BlasTurn() {
    const std::lock_guard lock(blas_threads_lock());
    // Any count but 1 is one that the host has set meanwhile.
    if (--callers_ == 0 && hosts_threads_ != 1 && openblas_get_num_threads() == 1)
      openblas_set_num_threads(hosts_threads_);
    exchange_openmp_threads(callers_openmp_threads_);
  }

 private:
  static inline int callers_ = 0, hosts_threads_ = 1;
  const std::unique_lock<std::mutex> turn_ = take_blas_turn();
  const int callers_openmp_threads_ = exchange_openmp_threads(1);
};

// A matrix as BLAS can describe it: copied, if neither its rows nor its columns are contiguous.
template <class T>
struct BlasOperand {
  explicit BlasOperand(Matrix<const T> m) : data(m.data) {
    const auto fits = [](Index stride, Index least) {
      return stride >= least && stride <= INT_MAX;
    };
    if (m.column_stride == 1 && fits(m.row_stride, m.columns)) {
      leading = static_cast<int>(m.row_stride);
    } else if (m.row_stride == 1 && fits(m.column_stride, m.rows)) {
      transpose = CblasTrans;
      leading = static_cast<int>(m.column_stride);
    } else {
      copy = Scratch<T>(m.rows * m.columns);
      for (Index i = 0; i < m.rows; ++i) {
        for (Index j = 0; j < m.columns; ++j) copy.data()[i * m.columns + j] = m(i, j);
      }
      data = copy.data();
      leading = static_cast<int>(m.columns);
    }
  }

  const T* data;
  CBLAS_TRANSPOSE transpose = CblasNoTrans;
  int leading = 0;
  Scratch<T> copy;
};

template <class T>
void call_openblas(const Product<T>& tile) {
  const Matrix<T>& c = tile.c;
  for (Index i = 0; i < c.rows && tile.bias != nullptr; ++i) {
    std::copy_n(tile.bias, c.columns, c.row(i));
  }
  Profiler::count_product(c.rows, c.columns, tile.a.columns);
  const T beta = tile.accumulate || tile.bias != nullptr ? 1 : 0;
  const BlasOperand<T> a(tile.a), b(tile.b);
  const auto call = [&](auto blas_gemm) {
    const BlasTurn turn;
    blas_gemm(CblasRowMajor, a.transpose, b.transpose, c.rows, c.columns, tile.a.columns, 1, a.data,
              a.leading, b.data, b.leading, beta, c.data, std::max(c.row_stride, c.columns));
  };
  if constexpr (std::is_same_v<T, float>) {
    call(cblas_sgemm);
  } else {
    call(cblas_dgemm);
  }
}

}  // namespace

template <class T>
void gemm_openblas(std::span<const Product<T>> products) {
  std::vector<Product<T>> tiles;
  for (const Product<T>& p : products) {
    if (std::max(p.a.columns, p.c.row_stride) > INT_MAX) {
      throw Error("matmul: OpenBLAS takes sizes below 2^31, not {}",
                  std::max(p.a.columns, p.c.row_stride));
    }
    for (Index top = 0; top < p.c.rows; top += blas_tile_rows) {
      for (Index left = 0; left < p.c.columns; left += blas_tile_columns) {
        const Index rows = std::min(blas_tile_rows, p.c.rows - top);
        const Index columns = std::min(blas_tile_columns, p.c.columns - left);
        tiles.push_back({p.c.row_range(top, rows).column_range(left, columns),
                         p.a.row_range(top, rows), p.b.column_range(left, columns), p.accumulate,
                         p.bias != nullptr ? p.bias + left : nullptr});
      }
    }
  }
  parallel_for(std::ssize(tiles), [&](Index tile) { call_openblas(tiles[tile]); });
}

HEED_FOR_FLOATS(gemm_openblas);

std::string openblas_version() { return openblas_get_config(); }
std::string openblas_core() { return openblas_get_corename(); }

}  // namespace heed::kernels
