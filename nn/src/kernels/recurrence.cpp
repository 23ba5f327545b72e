#include "nn/src/kernels/recurrence.h"

#include <heed/core/runtime.h>

#include <numeric>
#include <vector>

#include "core/kernels/instantiate.h"
#include "core/kernels/machine_limits.h"
#include "core/kernels/parallel.h"

namespace heed::kernels {
namespace {

// Some of a batch's sequences, longest first, so that those still running are always a prefix.
class Shard {
 public:
  Shard(std::span<const Index> offsets, std::vector<Index> members, bool reverse)
      : offsets_(offsets), members_(std::move(members)), reverse_(reverse) {}

  Index size() const { return std::ssize(members_); }
  Index steps() const { return length(0); }
  Index sequence(Index row) const { return members_[row]; }
  Index running(Index step) const {
    Index count = 0;
    while (step >= 0 && count < size() && length(count) > step) ++count;
    return count;
  }
  Index token(Index row, Index step) const {
    return reverse_ ? offsets_[members_[row] + 1] - 1 - step : offsets_[members_[row]] + step;
  }

 private:
  Index length(Index row) const { return offsets_[members_[row] + 1] - offsets_[members_[row]]; }

  std::span<const Index> offsets_;
  std::vector<Index> members_;
  bool reverse_;
};

// A shard's rows of a [B, H] state, side by side while it runs.
template <class T>
class ShardState {
 public:
  ShardState(const Shard& shard, Matrix<T> home)
      : shard_(shard), home_(home), buffer_(shard.size() * home.columns) {
    for (Index i = 0; i < shard_.size(); ++i) {
      std::copy_n(home_.row(shard_.sequence(i)), home_.columns, row(i));
    }
  }
  ShardState(const ShardState&) = delete;
  ShardState& operator=(const ShardState&) = delete;
  ~ShardState() {
    for (Index i = 0; i < shard_.size(); ++i) {
      std::copy_n(row(i), home_.columns, home_.row(shard_.sequence(i)));
    }
  }

  T* row(Index i) const { return buffer_.data() + i * home_.columns; }
  Matrix<T> top(Index rows) const { return {buffer_.data(), rows, home_.columns}; }

 private:
  const Shard& shard_;
  Matrix<T> home_;
  Scratch<T> buffer_;
};

// Runs every direction on as many shards as keep the threads busy. A row's arithmetic does not
// depend on its neighbours, so neither do the results.
template <class Direction, class Run>
void run_shards(std::span<const Index> offsets, std::span<const Direction> sweeps, Index width,
                const Run& run) {
  constexpr Index most_rows = 48;  // Beyond this, a step's rows crowd the weights out of the cache.
  constexpr Index least_shared_work = 1 << 16;
  const Index batch = std::ssize(offsets) - 1;
  if (batch == 0) return;
  std::vector<Index> order(batch);
  std::iota(order.begin(), order.end(), 0);
  std::stable_sort(order.begin(), order.end(), [&](Index a, Index b) {
    return offsets[a + 1] - offsets[a] > offsets[b + 1] - offsets[b];
  });

  const bool shared = offsets.back() * width * width >= least_shared_work;
  const Index per_round = shared ? ceil_div(threads(), std::ssize(sweeps)) : 1;
  const Index shards = std::min(batch, round_up(ceil_div(batch, most_rows), per_round));
  const Index tasks = shards * std::ssize(sweeps);
  parallel_blocks(tasks, shared ? 1 : tasks, [&](Index begin, Index end) {
    for (Index task = begin; task < end; ++task) {
      std::vector<Index> members;
      for (Index i = task / std::ssize(sweeps); i < batch; i += shards) members.push_back(order[i]);
      const Direction& sweep = sweeps[task % std::ssize(sweeps)];
      run(sweep, Shard(offsets, std::move(members), sweep.reverse));
    }
  });
}

// Whether W_hh is too large to stay in the L2 cache from one step to the next.
bool outgrows_cache(Index gates, Index width) {
  return gates * width * Index{sizeof(float)} > level2_cache_bytes() * 5 / 8;
}

template <class T>
void run_forward(Cell cell, const Sweep<T>& s, const Shard& shard) {
  const Index width = s.hidden.columns;
  const Index gates = gate_count(cell) * width;
  const bool saving = s.gates.data != nullptr;
  const ShardState<T> hidden(shard, s.hidden), memory(shard, s.memory);
  const Scratch<T> products(shard.size() * gates), unsaved(gates + width);
  const auto input_of = [&](Index token) {
    return s.inputs.row(s.input_rows != nullptr ? s.input_rows[token] : token);
  };
  Prefetcher upcoming;

  for (Index step = 0; step < shard.steps(); ++step) {
    const Index rows = shard.running(step);
    upcoming.clear();
    for (Index i = 0; i < rows; ++i) {
      const Index token = shard.token(i, step);
      upcoming.add(input_of(token), gates);
      upcoming.add(s.outputs.row(token), width);
      if (saving) upcoming.add(s.extra.row(token), width);
      if (saving && s.input_rows != nullptr) upcoming.add(s.gates.row(token), gates);
    }
    const Matrix<T> from_hidden{products.data(), rows, gates};
    multiply_panels<T>({from_hidden,
                        hidden.top(rows),
                        width * tile_rows,
                        s.weight->panels(),
                        {s.bias, rows, gates, 0},
                        &upcoming,
                        outgrows_cache(gates, width)});
    for (Index i = 0; i < rows; ++i) {
      const Index token = shard.token(i, step);
      cell_forward<T>(cell, width,
                      {input_of(token), from_hidden.row(i), hidden.row(i), memory.row(i),
                       s.outputs.row(token), saving ? s.gates.row(token) : unsaved.data(),
                       saving ? s.extra.row(token) : unsaved.data() + gates});
    }
  }
}

template <class T>
void run_backward(Cell cell, const SweepGradient<T>& s, const Shard& shard) {
  const Index width = s.d_hidden.columns;
  const Index gates = gate_count(cell) * width;
  const ShardState<T> d_hidden(shard, s.d_hidden), d_memory(shard, s.d_memory);
  const Scratch<T> d_products(shard.size() * gates);
  const auto previous_of = [&](Index i, Index step) {
    return step > 0 ? s.outputs.row(shard.token(i, step - 1))
                    : s.first_hidden.row(shard.sequence(i));
  };
  Prefetcher upcoming;

  for (Index step = shard.steps() - 1; step >= 0; --step) {
    const Index rows = shard.running(step);
    const Matrix<T> d_from_hidden{d_products.data(), rows, gates};
    for (Index i = 0; i < rows; ++i) {
      const Index token = shard.token(i, step);
      cell_backward<T>(cell, width,
                       {s.gates.row(token), s.extra.row(token), previous_of(i, step),
                        s.d_outputs.row(token), d_hidden.row(i), d_memory.row(i),
                        d_from_hidden.row(i), s.bias_sums.row(shard.sequence(i))});
      std::copy_n(previous_of(i, step), width, s.previous.row(token));
    }
    upcoming.clear();
    for (Index i = 0, next_rows = shard.running(step - 1); i < next_rows; ++i) {
      const Index token = shard.token(i, step - 1);
      upcoming.add(s.gates.row(token), gates);
      for (const T* row :
           std::initializer_list<const T*>{s.d_outputs.row(token), s.extra.row(token),
                                           previous_of(i, step - 1), s.previous.row(token)})
        upcoming.add(row, width);
    }
    multiply_panels<T>({d_hidden.top(rows), d_from_hidden, gates * tile_rows, s.weight->panels(),
                        d_hidden.top(rows), &upcoming, outgrows_cache(gates, width)});
  }
}

}  // namespace

template <class T>
void sweep_forward(Cell cell, std::span<const Index> offsets, std::span<const Sweep<T>> sweeps) {
  run_shards(offsets, sweeps, sweeps[0].hidden.columns,
             [&](const Sweep<T>& sweep, const Shard& shard) { run_forward(cell, sweep, shard); });
}

template <class T>
void sweep_backward(Cell cell, std::span<const Index> offsets,
                    std::span<const SweepGradient<T>> sweeps) {
  run_shards(
      offsets, sweeps, sweeps[0].d_hidden.columns,
      [&](const SweepGradient<T>& sweep, const Shard& shard) { run_backward(cell, sweep, shard); });
}

HEED_FOR_FLOATS(sweep_forward);
HEED_FOR_FLOATS(sweep_backward);

}  // namespace heed::kernels
