#include "core/kernels/elementwise.h"

#include <array>
#include <cmath>
#include <cstring>
#include <functional>
#include <limits>

#include "core/kernels/denormals.h"
#include "core/kernels/loop_nest.h"
#include "core/kernels/parallel.h"
#include "core/kernels/vector_math.h"

namespace heed::kernels {
namespace {

constexpr int max_operands = 1 + max_elementwise_inputs;
constexpr Index staged_area = 2048;  // A tile that passes through buffers stays in the L1 cache.
constexpr Index shortest_run = 64;   // Shorter rows are joined, since each run costs a call.

using Block = Matrix<std::byte>;  // Its strides count elements.
using Tile = std::array<Block, max_operands>;

template <class T>
void copy_backwards(T* out, const T* last, Index count) {
#if defined(__x86_64__)
  const auto wide = [=]() __attribute__((target("avx2"))) {
#pragma omp simd
    for (Index j = 0; j < count; ++j) out[j] = last[-j];
  };
  if (instruction_set() != InstructionSet::portable) return wide();
#endif
  std::reverse_copy(last + 1 - count, last + 1, out);
}

void copy_block(Block to, Block from, DType dtype) {
  if (to.columns < 8 ? to.rows > to.columns : to.row_stride == 1 && to.rows >= 8) {
    to = to.transposed();
    from = from.transposed();
  }
  const Index count = to.columns, step = from.column_stride, to_step = to.column_stride;
  if (dtype == DType::f32 && to_step == 1 && step > 1 && from.row_stride == 1 &&
      std::min(to.rows, count) >= 16) {
    return copy_transposed<float>(
        {reinterpret_cast<float*>(to.data), to.rows, count, to.row_stride},
        reinterpret_cast<float*>(from.data), step);
  }
  with_element(dtype, [=]<class T>() {
    for (Index i = 0; i < to.rows; ++i) {
      auto* out = reinterpret_cast<Lane<T>*>(to.data) + i * to.row_stride;
      const auto* in = reinterpret_cast<Lane<T>*>(from.data) + i * from.row_stride;
      if (to_step != 1 || std::abs(step) > 1) {
#pragma GCC unroll 4
        for (Index j = 0; j < count; ++j) out[j * to_step] = in[j * step];
      } else if (step == 0) {
        map_run(out, count, [value = *in] { return value; });
      } else {
        step == 1 ? void(std::copy_n(in, count, out)) : copy_backwards(out, in, count);
      }
    }
  });
}

// Cuts the operands into tiles, whose rows lie along the innermost axis. Operand 0 is the result.
class Tiling {
 public:
  Tiling(const View& out, std::initializer_list<const View*> inputs) {
    views_[operands_++] = &out;
    for (const View* input : inputs) views_[operands_++] = input;
    for (int axis = -1; axis >= -out.shape.rank(); --axis) {
      Offsets steps{};
      for (int k = 0; k < operands_; ++k) {
        const View& view = *views_[k];
        if (-axis <= view.shape.rank() && view.shape[axis] != 1) steps[k] = view.strides[axis];
      }
      tiles_.add_axis(out.shape[axis], steps);
    }
    choose_tile();
  }

  // Calls `run` on every run, or without one copies the input.
  void for_each(const Run* run) const {
    Index count = 1;
    for (const Index size : tiles_.sizes) count *= size;
    parallel_blocks(count, items_per_grain(rows_ * columns_), [&](Index begin, Index end) {
      if (run != nullptr) return run_tiles(begin, end, *run);
      for (Index i = begin; i < end; ++i) {
        const Tile tile = blocks(i);
        copy_block(tile[0], tile[1], views_[0]->dtype);
      }
    });
  }

 private:
  // After the operands come a tile's first column and row, as if they were arrays too.
  static constexpr int left = max_operands, top = left + 1;
  using Offsets = LoopNest<top + 1>::Offsets;

  Index size(int k) const { return element_size(views_[k]->dtype); }
  bool is_staged(int k) const {
    return across_[k] != 1 || (width_ < shortest_run && height_ > 1 && down_[k] != width_);
  }

  // A tile goes down the axis along which a transposed operand lies, and else down the first that
  // is long enough.
  void choose_tile() {
    width_ = tiles_.sizes[0];
    across_ = tiles_.strides[0];
    int down = 1;
    bool transposes = false, stages = false;
    for (int axis = 1; axis < tiles_.rank && !transposes; ++axis) {
      for (int k = 0; k < operands_ && width_ * tiles_.sizes[axis] >= shortest_run; ++k)
        transposes = transposes || (std::abs(across_[k]) > 1 && tiles_.strides[axis][k] == 1);
      const bool is_small = width_ * tiles_.sizes[down] < shortest_run;
      if (transposes || (is_small && tiles_.sizes[axis] > tiles_.sizes[down])) down = axis;
    }
    height_ = tiles_.sizes[down];
    down_ = tiles_.strides[down];
    for (int k = 0; k < operands_; ++k) stages = stages || is_staged(k);
    const Index area = stages ? staged_area : parallel_grain;
    columns_ = std::min(width_, transposes ? std::max(shortest_run, area / height_) : area);
    rows_ = std::min(height_, area / columns_);
    tiles_.strides[0][left] = tiles_.strides[down][top] = 1;
    for (const auto& [axis, step] : {std::pair{0, columns_}, {down, rows_}}) {
      tiles_.sizes[axis] = ceil_div(tiles_.sizes[axis], step);
      for (Index& stride : tiles_.strides[axis]) stride *= step;
    }
  }

  Tile blocks(Index number) const {
    const Offsets at = tiles_.locate(number);
    Tile tile;
    for (int k = 0; k < operands_; ++k) {
      tile[k] = {views_[k]->data + at[k] * size(k), std::min(rows_, height_ - at[top]),
                 std::min(columns_, width_ - at[left]), down_[k], across_[k]};
    }
    return tile;
  }

  void run_tiles(Index begin, Index end, Run run) const {
    alignas(64) std::array<std::array<std::byte, staged_area * 8>, max_operands> buffers;
    Tile held{};  // What each has, so that a broadcast is copied once.
    for (Index number = begin; number < end; ++number) {
      const Tile tile = blocks(number);
      Tile packed = tile;
      for (int k = 0; k < operands_; ++k) {
        if (!is_staged(k)) continue;
        packed[k] = {buffers[k].data(), tile[k].rows, tile[k].columns, columns_};
        const Block last = std::exchange(held[k], tile[k]);
        if (k > 0 && (last.data != tile[k].data || last.rows < tile[k].rows ||
                      last.columns < tile[k].columns))
          copy_block(packed[k], tile[k], views_[k]->dtype);
      }
      const Index joined = width_ < shortest_run ? tile[0].rows : 1;
      for (Index i = 0; i < tile[0].rows; i += joined) {
        std::array<void*, max_operands> rows{};
        for (int k = 0; k < operands_; ++k)
          rows[k] = packed[k].data + i * packed[k].row_stride * size(k);
        run(rows[0], &rows[1], joined * tile[0].columns);
      }
      if (is_staged(0)) copy_block(tile[0], packed[0], views_[0]->dtype);
    }
  }

  std::array<const View*, max_operands> views_{};
  int operands_ = 0;
  LoopNest<top + 1> tiles_;
  Index height_, width_, rows_, columns_;  // Of the two axes, and of a whole tile.
  Offsets down_, across_;
};

template <class To, class From>
To convert(From value) {
  if constexpr (std::same_as<To, Index> && std::is_floating_point_v<From>) {
    if (std::isnan(value)) return 0;
    if (value >= From(0x1p63)) return std::numeric_limits<Index>::max();
    if (value <= From(-0x1p63)) return std::numeric_limits<Index>::min();
  }
  return static_cast<To>(value);
}

}  // namespace

void elementwise(const View& out, std::initializer_list<const View*> inputs, Run run) {
  if (out.count == 0) return;
  bool flat = out.contiguous;
  for (const View* input : inputs) flat = flat && input->contiguous && input->count == out.count;
  if (!flat) return Tiling(out, inputs).for_each(&run);
  const auto run_flat = [&](Index begin, Index end) {
    std::array<const void*, max_elementwise_inputs> sources{};
    auto* source = sources.begin();
    for (const View* input : inputs) *source++ = input->data + begin * element_size(input->dtype);
    run(out.data + begin * element_size(out.dtype), sources.data(), end - begin);
  };
  if (out.count > parallel_grain) return parallel_blocks(out.count, parallel_grain, run_flat);
  const FlushDenormals flush;
  run_flat(0, out.count);
}

void copy(const View& to, const View& from) {
  if (to.count == 0) return;
  if (to.dtype == from.dtype && to.contiguous && from.contiguous && to.count == from.count &&
      to.count <= parallel_grain)
    return void(std::memmove(to.data, from.data, to.count * element_size(to.dtype)));
  if (to.dtype == from.dtype) return Tiling(to, {&from}).for_each(nullptr);
  with_element(to.dtype, [&]<class To>() {
    with_element(from.dtype, [&]<class From>() {
      [[maybe_unused]] const auto converted = [](Lane<From> value) { return convert<To>(value); };
      if constexpr (!std::same_as<To, From>) map<To, From>(to, converted, from);
    });
  });
}

void fill(const View& to, double value) {
  with_element(to.dtype, [&]<class T>() {
    elementwise(to, {}, [element = convert<T>(value)](void* out, const void* const*, Index count) {
      std::fill_n(static_cast<T*>(out), count, element);
    });
  });
}

void add_to(const View& to, const View& from) {
  with_float(to.dtype, [&]<class T>() { map<T, T, T>(to, std::plus(), to, from); });
}

}  // namespace heed::kernels
