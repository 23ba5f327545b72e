#include "core/kernels/groups.h"

#include <heed/core/runtime.h>

#include <array>
#include <numeric>
#include <vector>

#include "core/kernels/elementwise.h"
#include "core/kernels/memory.h"
#include "core/kernels/parallel.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/kernels/simd/groups.cpp"
#include <hwy/foreach_target.h>

#include "core/kernels/simd/lanes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace heed::kernels::HWY_NAMESPACE {

inline constexpr Index widest_strip = 1024;  // Each column's running state stays in the L1 cache.

// Some columns of one group, whose rows are `width` apart.
struct Strip {
  Index rows, columns, width;

  // The rows in each part of a long strip that threads share. The shape alone fixes it.
  Index block() const { return std::max<Index>(256, parallel_grain / width); }
};

// A copy of `count` narrow groups, side by side: of an input if T is const, and else for an output.
template <class T>
struct SideBySide {
  SideBySide(T* array, Index count, const Groups& groups, Index stride)
      : array(array),
        shape{groups.length, count, groups.width},
        apart{groups.width, groups.length * groups.width, 1},
        together{stride, groups.width, 1},
        buffer(groups.length * stride) {
    if (std::is_const_v<T>)
      copy(view_of(buffer.data(), shape, together), view_of(array, shape, apart));
  }
  ~SideBySide() {
    if (!std::is_const_v<T>)
      copy(view_of(array, shape, apart), view_of(buffer.data(), shape, together));
  }

  T* array;
  Shape shape, apart, together;
  Scratch<std::remove_const_t<T>> buffer;
};

// Calls body(strip, its first result, its first element in each of `arrays`) for every strip.
// Short, narrow groups would leave most lanes idle, so many are laid side by side as one strip.
template <bool lays_out = true, class Body, class... T>
void for_each_strip(const Groups& groups, const Body& body, T*... arrays) {
  const Index width = groups.width, length = groups.length;
  if (groups.count == 0 || width == 0) return;
  const bool narrow = lays_out && !groups.offsets && width < 8 && length > 0 && length < 32 * width;
  const Index share = round_up(ceil_div(width, ceil_div(threads(), groups.count)), 16);
  const Index span = std::min(width, std::clamp<Index>(share, 128, widest_strip));
  const Index each = narrow ? std::clamp<Index>(4096 / length, 64, widest_strip) / width
                            : items_per_grain(groups.rows() * span / groups.count);
  const Index strips = ceil_div(width, span), tasks = ceil_div(groups.count, each) * strips;
  const auto run = [&](Index task) HWY_ATTR {
    const Index first = task / strips * each, count = std::min(each, groups.count - first);
    const Index stride = round_up(count * width, 16), left = task % strips * span;
    if (narrow) {
      return body(
          Strip{length, count * width, stride}, first * width,
          SideBySide(arrays + first * length * width, count, groups, stride).buffer.data()...);
    }
    for (Index i = first; i < first + count; ++i)
      body(Strip{groups.size(i), std::min(span, width - left), width}, i * width + left,
           arrays + groups.first(i) * width + left...);
  };
  const Index block =
      std::max<Index>(1, tasks / ceil_div(groups.rows() * width + 1, parallel_grain));
  parallel_blocks(tasks, block, [&](Index task, Index end) {
    while (task < end) run(task++);
  });
}

// A State of vectors for each column of a strip. Where the width is 1, a vector lies `along` the
// column, and its lanes are merged at the end. Elsewhere each lane has a column of its own.
template <class T, class State, bool along>
struct Sweep {
  HWY_INLINE Sweep(Strip strip, State start) : strip(strip) {
    each_result([&](State& state, auto) HEED_INLINED { state = start; });
  }

  // step(state, place, row), from the top down.
  template <class Step>
  HWY_INLINE void each_element(const Step& step) {
    if constexpr (along) {
      for_each_vector<T>(strip.rows, [&](auto at) HEED_INLINED { step(states[0], at, at.first); });
    } else {
      for (Index i = 0; i < strip.rows; ++i) {
        each_result([&](State& state, auto at) HEED_INLINED {
          step(state, decltype(at){at.first + i * strip.width, at.count}, i);
        });
      }
    }
  }

  template <class Step>
  HWY_INLINE void each_result(const Step& step) {
    if (along) return step(states[0], Place<T, true>{0, 1});
    for_each_vector<T>(strip.columns, [&](auto at) HEED_INLINED {
      step(states[std::size_t(at.first) / lanes<T>], at);
    });
  }

  Strip strip;
  union {  // So that no implicit constructor runs: GCC does not compile those for NEON's target.
    State states[along ? 1 : widest_strip / lanes<T>];
  };
};

// A sum that keeps its rounding errors aside, so that a long one stays accurate.
template <class T>
struct Compensated {
  HWY_INLINE void add(Vec<T> term) {
    const Vec<T> next = sum + term;
    error = error + ((sum - next) + term);
    sum = next;
  }
  HWY_INLINE Vec<T> total(bool along) const {
    const Vec<T> value = hn::IfThenElse(hn::IsNaN(error), sum, sum + error);
    return along ? hn::SumOfLanes(Tag<T>(), value) : value;
  }

  Vec<T> sum, error;
};

template <class T>
using Total = std::conditional_t<std::is_floating_point_v<T>, double, std::uint64_t>;

// totals += each column, row by row.
template <class T>
void add_rows(Total<T>* totals, const T* x, Index rows, Index columns, Index width) {
  for (; rows >= 4; rows -= 4, x += 4 * width) {
#pragma omp simd
    for (Index j = 0; j < columns; ++j)
      totals[j] = totals[j] + x[j] + x[width + j] + x[2 * width + j] + x[3 * width + j];
  }
  for (; rows > 0; --rows, x += width) {
#pragma omp simd
    for (Index j = 0; j < columns; ++j) totals[j] += x[j];
  }
}

// Sets `totals`. Threads share a long strip, and 16 narrow rows are read as a wide one.
template <class T>
void sum_strip(Total<T>* totals, const T* x, Strip strip) {
  const Index rows = strip.rows, columns = strip.columns, width = strip.width;
  if (rows > 256 && rows > strip.block()) {
    const Index block = strip.block(), count = ceil_div(rows, block);
    const Index stride = std::min(width, widest_strip);  // Not `columns`, which follow the threads.
    std::vector<Total<T>> parts(count * stride);
    parallel_blocks(rows, block, [&](Index top, Index end) {
      sum_strip(&parts[top / block * stride], x + top * width, {end - top, columns, width});
    });
    return sum_strip(totals, parts.data(), {count, columns, stride});
  }
  if constexpr (std::is_same_v<T, float>) {
    const auto wide = [&](Index i) HEED_INLINED {
      return hn::PromoteTo(Tag<double>(), hn::LoadU(hn::Rebind<T, Tag<double>>(), x + i));
    };
    if (width == 1) {
      Vec<double> sum = splat(0.0);
      Index i = 0;
      for (; i + 2 * lanes<double> <= rows; i += 2 * lanes<double>)
        sum = sum + (wide(i) + wide(i + lanes<double>));
      return void(*totals = std::accumulate(x + i, x + rows, 0.0) + sum_lanes(sum));
    }
  }
  std::fill_n(totals, columns, 0);
  if (width >= 16 || rows < 32) return add_rows(totals, x, rows, columns, width);
  std::array<Total<T>, 256> folded{};
  add_rows(folded.data(), x, rows / 16, 16 * width, 16 * width);
  add_rows(folded.data(), x + rows / 16 * 16 * width, 1, rows % 16 * width, 0);
  add_rows(totals, folded.data(), 16, width, width);
}

template <class T>
void sum_groups(Sum<T>* y, const T* x, const Groups& groups, Divide divide) {
  const auto body = [&](Strip strip, Index result, const T* in) HWY_ATTR {
    std::array<Total<T>, widest_strip> totals;
    sum_strip(totals.data(), in, strip);
    for (Index j = 0; j < strip.columns && divide == Divide::by_size; ++j)
      totals[j] /= std::max<Index>(1, strip.rows);
    for (Index j = 0; j < strip.columns; ++j) y[result + j] = static_cast<Sum<T>>(totals[j]);
  };
  for_each_strip(groups, body, x);
}

template <class T>
void accumulate_groups(T* y, const T* x, const Groups& groups, bool upwards) {
  const auto body = [&](Strip strip, Index, T* out, const T* in) HWY_ATTR {
    const Index step = upwards ? -strip.width : strip.width;
    Index at = upwards ? (strip.rows - 1) * strip.width : 0;
    for (Index j = at; j < at + strip.columns && strip.columns < 8; ++j) {
      Total<T> total = 0;
      for (Index i = 0; i < strip.rows; ++i)
        out[j + i * step] = static_cast<T>(total += in[j + i * step]);
    }
    if (strip.columns < 8) return;
    std::array<Total<T>, widest_strip> totals;
    std::fill_n(totals.begin(), strip.columns, 0);
    for (Index i = 0; i < strip.rows; ++i, at += step) {
#pragma omp simd
      for (Index j = 0; j < strip.columns; ++j)
        out[at + j] = static_cast<T>(totals[j] += in[at + j]);
    }
  };
  for_each_strip<false>(groups, body, y, x);
}

template <bool along, class T>
void find_peaks(T* peaks, Index* positions, const T* x, Strip strip, Extreme extreme) {
  using Row = hwy::MakeSigned<T>;
  using Limits = std::numeric_limits<T>;
  struct Leader {
    Vec<T> value;
    Vec<Row> row;
  };
  // Flipping these bits reverses the order.
  const Vec<T> flip = splat<T>(extreme == Extreme::largest ? 0 : Limits::is_integer ? -1 : -0.0);
  const Vec<T> lowest = splat(Limits::is_integer ? Limits::lowest() : -Limits::infinity());
  const Tag<Row> rows;
  Sweep<T, Leader, along> sweep(strip, {lowest, splat<Row>(0)});
  sweep.each_element([&](Leader& best, auto at, Index row) HEED_INLINED {
    const Vec<T> value = at.or_else(hn::Xor(at.load(x), flip), lowest);
    const auto wins = hn::Or(value > best.value,
                             hn::AndNot(hn::Eq(value, value), hn::Eq(best.value, best.value)));
    best = {hn::IfThenElse(wins, value, best.value),
            hn::IfThenElse(hn::RebindMask(rows, wins), splat(static_cast<Row>(row)), best.row)};
  });
  sweep.each_result([&](Leader& best, auto at) HEED_INLINED {
    if constexpr (along) {
      const auto is_number = hn::Eq(best.value, best.value);
      // Highway's portable MaxOfLanes never gives less than the lowest finite number.
      const Vec<T> top = hn::AllTrue(Tag<T>(), best.value == lowest)
                             ? lowest
                             : hn::MaxOfLanes(Tag<T>(), best.value);
      const auto ties = hn::AllTrue(Tag<T>(), is_number) ? best.value == top : hn::Not(is_number);
      best.row = hn::MinOfLanes(
          rows, hn::IfThenElse(hn::RebindMask(rows, ties), best.row + hn::Iota(rows, 0),
                               splat(std::numeric_limits<Row>::max())));
    }
    HWY_ALIGN Row found[lanes<T>];
    hn::Store(best.row, rows, found);
    for (Index j = at.first; j < at.first + at.count; ++j) {
      positions[j] = strip.rows > 0 ? found[j - at.first] : -1;
      peaks[j] = strip.rows > 0 ? x[positions[j] * strip.width + j] : 0;
    }
  });
}

// Threads share a long strip, and then the winners of its parts meet.
template <class T>
void find_strip_peaks(T* peaks, Index* positions, const T* x, Strip strip, Extreme extreme) {
  const auto find = strip.width == 1 ? find_peaks<true, T> : find_peaks<false, T>;
  if (strip.rows <= 256 || strip.rows <= strip.block())
    return find(peaks, positions, x, strip, extreme);
  const Index block = strip.block(), count = ceil_div(strip.rows, block), columns = strip.columns;
  std::vector<T> winners(count * columns);
  std::vector<Index> rows(count * columns);
  parallel_blocks(strip.rows, block, [&](Index top, Index end) HWY_ATTR {
    find_strip_peaks(&winners[top / block * columns], &rows[top / block * columns],
                     x + top * strip.width, {end - top, columns, strip.width}, extreme);
  });
  find_strip_peaks(peaks, positions, winners.data(), {count, columns, columns}, extreme);
  for (Index j = 0; j < columns; ++j)
    positions[j] = positions[j] * block + rows[positions[j] * columns + j];
}

template <class T>
void find_extremes(T* y, Index* positions, const T* x, const Groups& groups, Extreme extreme) {
  const auto body = [&](Strip strip, Index result, const T* in) {
    find_strip_peaks(y + result, positions + result, in, strip, extreme);
  };
  for_each_strip(groups, body, x);
}

template <bool along, class T>
void softmax_strip(T* y, T* logsumexp, const T* x, Strip strip, bool is_log) {
  struct State {
    Vec<T> shift, factor;
    Compensated<T> terms;
  };
  const Vec<T> zero = splat<T>(0), lowest = splat<T>(-INFINITY);
  Sweep<T, State, along> sweep(strip, {lowest, zero, {zero, zero}});
  sweep.each_element([&](State& s, auto at, Index) HEED_INLINED {
    s.shift = hn::Max(s.shift, at.or_else(at.load(x), lowest));
  });
  sweep.each_result([&](State& s, auto) HEED_INLINED {
    const Vec<T> top = along ? hn::MaxOfLanes(Tag<T>(), s.shift) : s.shift;
    s.shift = hn::IfThenZeroElse(hn::IsInf(top), top);
  });
  sweep.each_element([&](State& s, auto at, Index) HEED_INLINED {
    s.terms.add(at.or_else(quick_exp_of(at.load(x) - s.shift), zero));
  });
  sweep.each_result([&](State& s, auto at) HEED_INLINED {
    const Vec<T> total = s.terms.total(along);
    if (is_log || logsumexp != nullptr) s.factor = log_of(total);
    if (logsumexp != nullptr) at.store(logsumexp, s.shift + s.factor);
    if (!is_log) s.factor = splat<T>(1) / total;
  });
  sweep.each_element([&](State& s, auto at, Index) HEED_INLINED {
    const Vec<T> shifted = at.load(x) - s.shift;  // First: a large shift would swallow a logarithm.
    at.store(y, is_log ? shifted - s.factor : quick_exp_of(shifted) * s.factor);
  });
}

template <class T>
void softmax_groups(T* y, T* logsumexp, const T* x, const Groups& groups, Softmax kind) {
  const auto body = [&](Strip strip, Index result, T* out, const T* in) {
    const auto run = strip.width == 1 ? softmax_strip<true, T> : softmax_strip<false, T>;
    run(out, logsumexp != nullptr ? logsumexp + result : nullptr, in, strip, kind == Softmax::log);
  };
  for_each_strip(groups, body, y, x);
}

// u - p * sum(u), where u is the gradient of log p. A factor of 0 stops even a NaN.
template <bool along, class T>
void softmax_gradient(T* dx, const T* grad, const T* y, Strip strip, bool is_log) {
  const Vec<T> zero = splat<T>(0);
  const auto u = [&](auto at) HEED_INLINED {
    const Vec<T> g = at.load(grad);
    return is_log ? g : hn::IfThenZeroElse(g == zero, g * at.load(y));
  };
  Sweep<T, Compensated<T>, along> sweep(strip, {zero, zero});
  sweep.each_element([&](Compensated<T>& s, auto at, Index) HEED_INLINED { s.add(u(at)); });
  sweep.each_result([&](Compensated<T>& s, auto) HEED_INLINED { s.sum = s.total(along); });
  sweep.each_element([&](Compensated<T>& s, auto at, Index) HEED_INLINED {
    const Vec<T> p = is_log ? quick_exp_of(at.load(y)) : at.load(y);
    at.store(dx, u(at) - hn::IfThenZeroElse(hn::Or(p == zero, s.sum == zero), p * s.sum));
  });
}

template <class T>
void softmax_groups_backward(T* dx, const T* grad, const T* y, const Groups& groups, Softmax kind) {
  const auto body = [&](Strip strip, Index, T* out, const T* g, const T* in) {
    const auto run = strip.width == 1 ? softmax_gradient<true, T> : softmax_gradient<false, T>;
    run(out, g, in, strip, kind == Softmax::log);
  };
  for_each_strip(groups, body, dx, grad, y);
}

}  // namespace heed::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace heed::kernels {

template <class T>
void add_at_positions(T* x, const T* y, const Index* positions, const Groups& groups) {
  const Index width = groups.width;
  parallel_blocks(groups.count, items_per_grain(8 * width), [&](Index begin, Index end) {
    for (Index i = begin; i < end; ++i) {
      for (Index j = 0, top = groups.first(i); j < width && groups.size(i) > 0; ++j)
        x[(top + positions[i * width + j]) * width + j] += y[i * width + j];
    }
  });
}

HEED_DISPATCHED(void, sum_groups, (Sum<T> * y, const T* x, const Groups& groups, Divide divide),
                (y, x, groups, divide));
HEED_DISPATCHED(void, accumulate_groups, (T * y, const T* x, const Groups& groups, bool upwards),
                (y, x, groups, upwards));
HEED_DISPATCHED(void, find_extremes,
                (T * y, Index* positions, const T* x, const Groups& groups, Extreme extreme),
                (y, positions, x, groups, extreme));
HEED_DISPATCHED(void, softmax_groups,
                (T * y, T* logsumexp, const T* x, const Groups& groups, Softmax kind),
                (y, logsumexp, x, groups, kind));
HEED_DISPATCHED(void, softmax_groups_backward,
                (T * dx, const T* grad, const T* y, const Groups& groups, Softmax kind),
                (dx, grad, y, groups, kind));
HEED_FOR_FLOATS(add_at_positions);
HEED_FOR_TYPE(sum_groups, Index);
HEED_FOR_TYPE(sum_groups, bool);
HEED_FOR_TYPE(accumulate_groups, Index);
HEED_FOR_TYPE(find_extremes, Index);

}  // namespace heed::kernels
#endif
