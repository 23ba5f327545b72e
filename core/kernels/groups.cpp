#include "core/kernels/groups.h"

#include <array>
#include <cmath>
#include <limits>
#include <vector>

#include "core/kernels/instantiate.h"
#include "core/kernels/parallel.h"
#include "core/kernels/streams.h"
#include "core/kernels/vector_math.h"

namespace heed::kernels {
namespace {

// Integers wrap around, as in NumPy.
template <class T>
using Total = std::conditional_t<std::is_floating_point_v<T>, double, std::uint64_t>;

// Calls body(begin, end) for ranges of groups.
template <class Body>
void split_groups(const Groups& groups, const Body& body) {
  if (groups.count == 0 || groups.width == 0) return;
  parallel_blocks(groups.count, items_per_grain(groups.rows() * groups.width / groups.count), body);
}

// totals [width] += each column of x [rows, width]
template <class T>
void add_columns(Total<T>* totals, const T* x, Index rows, Index width) {
  if (width == 1 && rows >= 16) {
    std::array<Total<T>, 64> chains;  // Independent chains hide the latency of addition.
    const Index count = rows < 1024 ? 8 : 64;
    std::fill_n(chains.begin(), count, 0);
    add_columns(chains.data(), x, rows / count, count);
    for (Index i = 0; i < count; ++i) *totals += chains[i];
    return add_columns(totals, x + rows / count * count, rows % count, 1);
  }
  if constexpr (std::is_floating_point_v<T>) {
    if (width >= 16) return add_rows(totals, x, rows, width);
  }
  for (Index i = 0; i < rows; ++i) {
    for (Index j = 0; j < width; ++j) totals[j] += static_cast<Total<T>>(x[i * width + j]);
  }
}

// The same, sharing a long run among threads on a grid that the shape alone fixes.
template <class T>
void add_long_columns(Total<T>* totals, const T* x, Index rows, Index width) {
  const Index block = std::max<Index>(64, items_per_grain(width));
  if (rows <= block) return add_columns(totals, x, rows, width);
  std::vector<Total<T>> parts(ceil_div(rows, block) * width);
  parallel_blocks(rows, block, [&](Index begin, Index end) {
    add_columns(&parts[begin / block * width], x + begin * width, end - begin, width);
  });
  add_columns(totals, parts.data(), ceil_div(rows, block), width);
}

// out [rows, width] = f(x, per_column [width])
template <class T, class F>
void combine_columns(T* out, const T* x, const T* per_column, Index rows, Index width, F f) {
  if (width == 1) {
    const T only = *per_column;
#pragma omp simd
    for (Index i = 0; i < rows; ++i) out[i] = f(x[i], only);
    return;
  }
  for (Index i = 0; i < rows * width; i += width) {
#pragma omp simd
    for (Index j = 0; j < width; ++j) out[i + j] = f(x[i + j], per_column[j]);
  }
}

// What to subtract from each column before exp: its maximum, or 0 where that is infinite.
template <class T>
void find_shifts(T* shifts, const T* x, Index rows, Index width) {
  for (Index j = 0; j < width; ++j) {
    T top = -std::numeric_limits<T>::infinity();
#pragma omp simd reduction(max : top)
    for (Index i = 0; i < rows; ++i) top = x[i * width + j] > top ? x[i * width + j] : top;
    shifts[j] = std::isinf(top) ? 0 : top;
  }
}

template <class T>
bool beats(T challenger, T best, Extreme extreme) {
  // NaN fails every comparison. `&` keeps the loop around this free of branches.
  const bool is_no_better = extreme == Extreme::largest ? challenger <= best : challenger >= best;
  return static_cast<bool>(static_cast<int>(!is_no_better) & static_cast<int>(!std::isnan(best)));
}

}  // namespace

template <class T>
void sum_groups(T* y, const T* x, const Groups& groups, Divide divide) {
  const Index width = groups.width;
  split_groups(groups, [&](Index begin, Index end) {
    std::vector<Total<T>> totals(width);
    for (Index group = begin; group < end; ++group) {
      std::fill(totals.begin(), totals.end(), 0);
      add_long_columns(totals.data(), x + groups.first(group) * width, groups.size(group), width);
      const auto size = static_cast<Total<T>>(std::max<Index>(1, groups.size(group)));
      for (Index j = 0; j < width; ++j) {
        y[group * width + j] = static_cast<T>(divide == Divide::no ? totals[j] : totals[j] / size);
      }
    }
  });
}

template <class T>
void spread_groups(T* y, const T* x, const Groups& groups, Divide divide) {
  const Index width = groups.width;
  split_groups(groups, [&](Index begin, Index end) {
    for (Index group = begin; group < end; ++group) {
      const T scale = divide == Divide::no ? 1 : 1 / static_cast<T>(groups.size(group));
      for (Index i = groups.first(group); i < groups.first(group + 1); ++i) {
        for (Index j = 0; j < width; ++j) y[i * width + j] = scale * x[group * width + j];
      }
    }
  });
}

template <class T>
void accumulate_groups(T* x, const Groups& groups) {
  const Index width = groups.width;
  split_groups(groups, [&](Index begin, Index end) {
    std::vector<Total<T>> totals(width);
    for (Index group = begin; group < end; ++group) {
      std::fill(totals.begin(), totals.end(), 0);
      for (Index i = groups.first(group); i < groups.first(group + 1); ++i) {
        add_columns(totals.data(), x + i * width, 1, width);
        for (Index j = 0; j < width; ++j) x[i * width + j] = static_cast<T>(totals[j]);
      }
    }
  });
}

template <class T>
void find_extremes(T* y, Index* positions, const T* x, const Groups& groups, Extreme extreme) {
  const Index width = groups.width;
  split_groups(groups, [&](Index begin, Index end) {
    for (Index group = begin; group < end; ++group) {
      const Index rows = groups.size(group);
      const T* in = x + groups.first(group) * width;
      T* best = y + group * width;
      Index* where = positions + group * width;
      if constexpr (std::is_floating_point_v<T>) {
        if (width >= 4 && rows > 0 && rows <= 1 << 24) {
          find_column_peaks<T>(best, where, in, rows, width, extreme == Extreme::largest ? 1 : -1);
          continue;
        }
      }
      rows > 0 ? std::copy_n(in, width, best) : std::fill_n(best, width, 0);
      std::fill_n(where, width, rows > 0 ? 0 : -1);
      for (Index i = 1; i < rows; ++i) {
        const T* row = in + i * width;
#pragma omp simd
        for (Index j = 0; j < width; ++j) {
          const bool wins = beats(row[j], best[j], extreme);
          best[j] = wins ? row[j] : best[j];
          where[j] = wins ? i : where[j];
        }
      }
    }
  });
}

template <class T>
void add_at_positions(T* x, const T* y, const Index* positions, const Groups& groups) {
  const Index width = groups.width;
  split_groups(groups, [&](Index begin, Index end) {
    for (Index group = begin; group < end; ++group) {
      T* rows = x + groups.first(group) * width;
      for (Index j = 0; j < (groups.size(group) > 0 ? width : 0); ++j)
        rows[positions[group * width + j] * width + j] += y[group * width + j];
    }
  });
}

template <class T>
void softmax_groups(T* y, T* logsumexp, const T* x, const Groups& groups, Softmax kind) {
  const Index width = groups.width;
  split_groups(groups, [&](Index begin, Index end) {
    std::vector<T> shifts(width), factors(width);
    std::vector<double> totals(width);
    for (Index group = begin; group < end; ++group) {
      const Index rows = groups.size(group);
      const T* in = x + groups.first(group) * width;
      T* out = y + groups.first(group) * width;
      find_shifts(shifts.data(), in, rows, width);
      combine_columns(out, in, shifts.data(), rows, width, std::minus<T>());
      apply<T>(Function::exp, out, out, rows * width);
      std::fill(totals.begin(), totals.end(), 0);
      add_columns(totals.data(), out, rows, width);

      for (Index j = 0; j < width; ++j) {
        factors[j] = static_cast<T>(kind == Softmax::log ? std::log(totals[j]) : 1 / totals[j]);
        if (logsumexp != nullptr) {
          logsumexp[group * width + j] = static_cast<T>(shifts[j] + std::log(totals[j]));
        }
      }
      if (kind == Softmax::log) {
        // In two steps: a large shift would swallow the logarithm.
        combine_columns(out, in, shifts.data(), rows, width, std::minus<T>());
        combine_columns(out, out, factors.data(), rows, width, std::minus<T>());
      } else {
        combine_columns(out, out, factors.data(), rows, width, std::multiplies<T>());
      }
    }
  });
}

HEED_FOR_FLOATS(sum_groups);
HEED_FOR_TYPE(sum_groups, Index);
HEED_FOR_FLOATS(spread_groups);
HEED_FOR_FLOATS(accumulate_groups);
HEED_FOR_TYPE(accumulate_groups, Index);
HEED_FOR_FLOATS(find_extremes);
HEED_FOR_TYPE(find_extremes, Index);
HEED_FOR_FLOATS(add_at_positions);
HEED_FOR_FLOATS(softmax_groups);

}  // namespace heed::kernels
