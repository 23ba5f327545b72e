#include "core/kernels/rows.h"

#include <heed/core/runtime.h>

#include <algorithm>
#include <array>
#include <numeric>

#include "core/kernels/elementwise.h"
#include "core/kernels/instantiate.h"
#include "core/kernels/loop_nest.h"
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

template <class T, Indexing kind>
void index_lines(const char* op, const View& table, int axis, const View& indices,
                 const View& values) {
  using Steps = LoopNest<3>::Offsets;  // Through the table, the indices and the values.
  const bool is_list = indices.shape.rank() == 1;
  const Steps along{0, indices.strides[is_list ? 0 : axis], values.strides[axis]};
  LoopNest<3> lines;  // Each runs along the axis.
  bool is_last = false;
  for (int i = values.shape.rank() - 1; i >= 0; --i) {
    if (i == axis) is_last = lines.rank == 0;
    if (i != axis)
      lines.add_axis(values.shape[i],
                     {table.strides[i], is_list ? 0 : indices.strides[i], values.strides[i]});
  }
  const Index size = table.shape[axis], stride = table.strides[axis];
  const auto pair = [](T& cell, T& value) {
    kind == Indexing::take ? value = cell : cell += value;
  };
  const auto checked = [=, &table](Index k) {
    if (static_cast<std::uint64_t>(k) < static_cast<std::uint64_t>(size)) return k;
    throw Error("{}: index {} is outside axis {} of {}", op, +k, axis, table.shape);
  };
  const auto run = [=, &table](Steps at, Index rows, Steps down, Index count, Steps across) {
    const bool moves_rows = across == Steps{1, 0, 1};
    const bool is_dense = across == Steps{0, 1, 1} && stride == 1;
    for (Index i = 0; i < rows; ++i) {
      T* cells = reinterpret_cast<T*>(table.data) + at[0] + i * down[0];
      const Index* index = reinterpret_cast<Index*>(indices.data) + at[1] + i * down[1];
      T* value = reinterpret_cast<T*>(values.data) + at[2] + i * down[2];
      if (moves_rows) {
        T* row = cells + checked(*index) * stride;
#pragma omp simd
        for (Index j = 0; j < count; ++j) pair(row[j], value[j]);
      } else if (is_dense) {
#pragma GCC unroll 4
        for (Index j = 0; j < count; ++j) pair(cells[checked(index[j])], value[j]);
      } else {
        for (Index j = 0; j < count; ++j)
          pair(cells[j * across[0] + checked(index[j * across[1]]) * stride], value[j * across[2]]);
      }
    }
  };
  // A task adds along whole lines, so that each sum has one order however the lines are shared.
  const Index length = values.shape[axis], count = values.count / length;
  const Index fewest = is_last ? 1 : std::clamp<Index>(round_up(count / threads(), 16), 64, 2048);
  const Index span = std::min(count, std::max(fewest, items_per_grain(length)));
  const Index part = kind == Indexing::add ? length : items_per_grain(span);
  parallel_for(ceil_div(count, span) * ceil_div(length, part), [&](Index task) {
    const Index left = task / ceil_div(length, part) * span,
                top = task % ceil_div(length, part) * part;
    const Index right = std::min(count, left + span), rows = std::min(part, length - top);
    for (Index line = left, next = 0; line < right; line = next) {
      next = std::min(right, round_up(line + 1, lines.sizes[0]));
      Steps at = lines.locate(line);
      for (int k = 0; k < 3; ++k) at[k] += top * along[k];
      (is_last ? rows >= 4 : next - line < 4) ? run(at, next - line, lines.strides[0], rows, along)
                                              : run(at, rows, along, next - line, lines.strides[0]);
    }
  });
}

}  // namespace

void index_along(const char* op, Indexing kind, const View& table, int axis, const View& indices,
                 const View& values) {
  if (values.count == 0) return;
  with_element(table.dtype, [&]<class T>() {
    using U = std::conditional_t<std::same_as<T, Index>, std::uint64_t, Lane<T>>;  // It may wrap.
    kind == Indexing::take ? index_lines<U, Indexing::take>(op, table, axis, indices, values)
                           : index_lines<U, Indexing::add>(op, table, axis, indices, values);
  });
}

template <class T>
void gather_rows(Matrix<T> out, Matrix<const T> source, std::span<const Index> rows, T fill) {
  parallel_blocks(out.rows, items_per_grain(out.columns), [&](Index begin, Index end) {
    for (Index i = begin; i < end; ++i) {
      prefetch_row(source, rows, i + rows_ahead);
      if (rows[i] < 0) {
        std::fill_n(out.row(i), out.columns, fill);
      } else if (source.column_stride == 1) {
        std::copy_n(source.row(rows[i]), out.columns, out.row(i));
      } else {
        for (Index j = 0; j < out.columns; ++j) out(i, j) = source(rows[i], j);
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
    // Runs of 16 rows, so that two threads seldom write to one cache line.
    const auto owns = [=](Index row) { return row >= 0 && (row / 16) % owners == owner; };
    for (Index i = 0; i < source.rows; ++i) {
      if (const Index soon = (i + 2 * rows_ahead) * each;
          soon < std::ssize(rows) && owns(rows[soon]))
        prefetch_row(out, rows, soon);
      for (const Index row : rows.subspan(i * each, each)) {
        if (owns(row)) add_scaled<T>(out.row(row), source.row(i), 1, out.columns);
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
