#include "core/kernels/elementwise.h"

#include <array>
#include <cmath>
#include <cstring>
#include <limits>

#include "core/kernels/denormals.h"
#include "core/kernels/parallel.h"

namespace heed::kernels {
namespace {

constexpr int max_operands = 1 + max_elementwise_inputs;
constexpr Index staged_run = 512;  // Strided runs pass through buffers that stay in the L1 cache.

template <class Word>
void copy_words(std::byte* to, Index to_stride, const std::byte* from, Index from_stride,
                Index count) {
  for (Index i = 0; i < count; ++i) {
    std::memcpy(to + i * to_stride, from + i * from_stride, sizeof(Word));
  }
}

// Strides are in bytes.
void copy_strided(std::byte* to, Index to_stride, const std::byte* from, Index from_stride,
                  Index count, Index size) {
  if (size == 4) return copy_words<std::uint32_t>(to, to_stride, from, from_stride, count);
  if (size == 8) return copy_words<std::uint64_t>(to, to_stride, from, from_stride, count);
  copy_words<std::uint8_t>(to, to_stride, from, from_stride, count);
}

// The operands' shared index space, innermost axis first, with as few axes as strides allow.
class LoopNest {
 public:
  LoopNest(const View& out, std::initializer_list<const View*> inputs) {
    views_[operands_++] = &out;
    for (const View* input : inputs) views_[operands_++] = input;
    for (int axis = -1; axis >= -out.shape.rank(); --axis) {
      if (out.shape[axis] != 1) add_axis(axis, out.shape[axis]);
    }
    if (rank_ == 0) sizes_[rank_++] = 1;
  }

  // Runs the elements [begin, end) in row-major order.
  void run_range(Index begin, Index end, Run run) const {
    alignas(64) std::array<std::array<std::byte, staged_run * 8>, max_operands> staging;
    std::array<std::byte*, max_operands> places{};
    std::array<const void*, max_operands> sources{};
    while (begin < end) {
      const Index count = std::min({end - begin, sizes_[0] - begin % sizes_[0], staged_run});
      locate(begin, places);
      for (int k = 1; k < operands_; ++k) {
        sources[k] = is_staged(k) ? staging[k].data() : places[k];
        if (is_staged(k)) {
          copy_strided(staging[k].data(), size(k), places[k], strides_[0][k], count, size(k));
        }
      }
      run(is_staged(0) ? staging[0].data() : places[0], &sources[1], count);
      if (is_staged(0)) {
        copy_strided(places[0], strides_[0][0], staging[0].data(), size(0), count, size(0));
      }
      begin += count;
    }
  }

 private:
  Index size(int operand) const { return element_size(views_[operand]->dtype); }
  bool is_staged(int operand) const { return strides_[0][operand] != size(operand); }

  void add_axis(int axis, Index length) {
    bool continues_last = rank_ > 0;
    for (int k = 0; k < operands_; ++k) {
      const View& view = *views_[k];
      const bool broadcast = -axis > view.shape.rank() || view.shape[axis] == 1;
      strides_[rank_][k] = broadcast ? 0 : view.strides[axis] * size(k);
      continues_last =
          continues_last && strides_[rank_][k] == strides_[rank_ - 1][k] * sizes_[rank_ - 1];
    }
    if (continues_last) {
      sizes_[rank_ - 1] *= length;
    } else {
      sizes_[rank_++] = length;
    }
  }

  void locate(Index element, std::array<std::byte*, max_operands>& places) const {
    for (int k = 0; k < operands_; ++k) places[k] = views_[k]->data;
    for (int axis = 0; element > 0; element /= sizes_[axis++]) {
      const Index position = element % sizes_[axis];
      for (int k = 0; k < operands_; ++k) places[k] += position * strides_[axis][k];
    }
  }

  std::array<const View*, max_operands> views_{};
  int operands_ = 0;
  int rank_ = 0;
  std::array<Index, Shape::max_rank> sizes_{};
  std::array<std::array<Index, max_operands>, Shape::max_rank> strides_{};  // In bytes.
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
  if (!flat) {
    const LoopNest nest(out, inputs);
    return parallel_blocks(out.count, parallel_grain,
                           [&](Index begin, Index end) { nest.run_range(begin, end, run); });
  }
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
  if (to.dtype == from.dtype) {
    return elementwise(to, {&from}, [&](void* out, const void* const* in, Index count) {
      std::memmove(out, in[0], count * element_size(to.dtype));
    });
  }
  with_element(to.dtype, [&]<class To>() {
    with_element(from.dtype, [&]<class From>() {
      map<To, From>(
          to, [](From value) { return convert<To>(value); }, from);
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
  with_float(to.dtype, [&]<class T>() {
    map<T, T, T>(
        to, [](T a, T b) { return a + b; }, to, from);
  });
}

}  // namespace heed::kernels
