#include "core/kernels/rows.h"

#include <heed/core/runtime.h>

#include <algorithm>
#include <array>
#include <numeric>

#include "core/kernels/instantiate.h"
#include "core/kernels/parallel.h"
#include "core/kernels/vector_math.h"

namespace heed::kernels {
namespace {

// The CPU cannot guess the next row, so it is asked for this many rows early.
constexpr Index rows_ahead = 4;

template <class T>
void prefetch_row(Matrix<T> matrix, std::span<const Index> rows, Index i) {
  if (i >= std::ssize(rows) || rows[i] < 0) return;
  const Index bytes = std::min<Index>(matrix.columns * sizeof(T), 1024);
  for (Index byte = 0; byte < bytes; byte += 64)
    __builtin_prefetch(reinterpret_cast<const char*>(matrix.row(rows[i])) + byte);
}

// Positions of `values`, which are not negative, in their order: a radix sort.
std::vector<Index> sorted_positions(std::span<const Index> values) {
  constexpr int digit_bits = 9, digits = 1 << digit_bits;
  std::vector<Index> order(values.size()), next(values.size());
  std::iota(order.begin(), order.end(), 0);
  const Index largest = values.empty() ? 0 : std::ranges::max(values);
  for (int shift = 0; shift < 63 && largest >> shift > 0; shift += digit_bits) {
    std::array<Index, digits> starts{};
    for (const Index value : values) ++starts[(value >> shift) % digits];
    std::exclusive_scan(starts.begin(), starts.end(), starts.begin(), Index{0});
    for (const Index i : order) next[starts[(values[i] >> shift) % digits]++] = i;
    order.swap(next);
  }
  return order;
}

}  // namespace

template <class T>
void gather_rows(Matrix<T> out, Matrix<const T> source, std::span<const Index> rows, T fill) {
  parallel_blocks(out.rows, items_per_grain(out.columns), [&](Index begin, Index end) {
    for (Index i = begin; i < end; ++i) {
      prefetch_row(source, rows, i + rows_ahead);
      if (rows[i] < 0) {
        std::fill_n(out.row(i), out.columns, fill);
      } else {
        std::copy_n(source.row(rows[i]), out.columns, out.row(i));
      }
    }
  });
}

template <class T>
void scatter_add_rows(Matrix<T> out, Matrix<const T> source, std::span<const Index> rows) {
  const Index each = std::ssize(rows) / std::max<Index>(1, source.rows);
  // Each destination row has one owner, so its sum has one order however many owners there are.
  const Index owners =
      std::clamp<Index>(source.rows * source.columns / parallel_grain, 1, threads());
  parallel_for(owners, [&](Index owner) {
    for (Index i = 0; i < source.rows; ++i) {
      for (const Index row : rows.subspan(i * each, each)) {
        if (row >= 0 && row % owners == owner)
          add_scaled<T>(out.row(row), source.row(i), 1, out.columns);
      }
    }
  });
}

template <class T>
void gather_sum_rows(Matrix<T> out, Matrix<const T> source, std::span<const Index> rows,
                     const T* start) {
  const Index each = std::ssize(rows) / std::max<Index>(1, out.rows);
  parallel_blocks(out.rows, items_per_grain(each * out.columns), [&](Index begin, Index end) {
    for (Index i = begin; i < end; ++i) {
      start != nullptr ? std::copy_n(start, out.columns, out.row(i))
                       : std::fill_n(out.row(i), out.columns, 0);
      for (const Index row : rows.subspan(i * each, each)) {
        if (row >= 0) add_scaled<T>(out.row(i), source.row(row), 1, out.columns);
      }
    }
  });
}

Distinct find_distinct(std::span<const Index> values) {
  Distinct distinct{{}, std::vector<Index>(values.size())};
  for (const Index original : sorted_positions(values)) {
    const Index value = values[original];
    if (distinct.values.empty() || distinct.values.back() != value) {
      distinct.values.push_back(value);
    }
    distinct.positions[original] = std::ssize(distinct.values) - 1;
  }
  return distinct;
}

HEED_FOR_FLOATS(gather_rows);
HEED_FOR_TYPE(gather_rows, Index);
HEED_FOR_TYPE(gather_rows, bool);
HEED_FOR_FLOATS(scatter_add_rows);
HEED_FOR_FLOATS(gather_sum_rows);

}  // namespace heed::kernels
