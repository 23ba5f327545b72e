#include <heed/core/creation.h>
#include <heed/core/random.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>

#include "core/internal/checks.h"
#include "core/internal/tensor_access.h"
#include "core/kernels/parallel.h"
#include "core/kernels/profiler.h"
#include "core/kernels/vector_math.h"

namespace heed {
namespace {

constexpr Index drawn_run = 256;

// Element i takes draws [i * draws, (i + 1) * draws), so threads can start anywhere in the stream.
// `draw(generator, values, count)` fills a run of at most `drawn_run`.
template <class T, class Draw>
Tensor drawn(const char* op, const Shape& shape, Generator& random, int draws, const Draw& draw) {
  const kernels::Profiler::Scope timed(op);
  detail::check_sizes(op, shape);
  Tensor result = detail::empty(shape, dtype_of<T>);
  T* values = detail::elements<T>(result);
  kernels::parallel_blocks(result.numel(), kernels::parallel_grain, [&](Index begin, Index end) {
    Generator local = random;
    local.skip(begin * draws);
    for (Index i = begin; i < end; i += drawn_run)
      draw(local, values + i, std::min(drawn_run, end - i));
  });
  random.skip(result.numel() * draws);
  return result;
}

void check_random_dtype(const char* op, DType dtype) {
  if (!is_floating(dtype)) throw Error("{}: makes f32 or f64, not {}; see randint", op, dtype);
}

}  // namespace

Generator Generator::fork(std::uint64_t purpose) const {
  return Generator(State{mix(state_.key ^ mix(purpose + golden)) + state_.counter, 0});
}

Generator Generator::fork(std::string_view purpose) const {
  Generator result = fork(purpose.size());
  for (const char letter : purpose) result = result.fork(static_cast<unsigned char>(letter));
  return result;
}

// Box and Muller's transform, which always takes two draws.
double Generator::normal() {
  const double radius = std::sqrt(-2 * std::log(1 - uniform()));
  return radius * std::cos(2 * std::numbers::pi * uniform());
}

// The high half of a 128-bit product: one draw, with a bias below bound / 2^64.
Index Generator::below(Index bound) {
  detail::check_positive("below", "the bound", bound);
  return static_cast<Index>((static_cast<__uint128_t>(bits()) * bound) >> 64);
}

Generator& default_generator() {
  thread_local Generator generator;
  return generator;
}

void manual_seed(std::uint64_t seed) { default_generator() = Generator(seed); }

Tensor rand(const Shape& shape, DType dtype, Generator& random) {
  check_random_dtype("rand", dtype);
  return kernels::with_float(dtype, [&]<class T>() {
    // Rounding to f32 could otherwise reach 1.
    constexpr double largest = 1 - std::numeric_limits<T>::epsilon() / 2;
    return drawn<T>("rand", shape, random, 1, [&](Generator& from, T* y, Index count) {
      for (Index i = 0; i < count; ++i) y[i] = static_cast<T>(std::min(from.uniform(), largest));
    });
  });
}

Tensor randn(const Shape& shape, DType dtype, Generator& random) {
  check_random_dtype("randn", dtype);
  return kernels::with_float(dtype, [&]<class T>() {
    return drawn<T>("randn", shape, random, 2, [](Generator& from, T* y, Index count) {
      if (std::same_as<T, double>)
        return std::generate(y, y + count, [&] { return from.normal(); });
      std::array<double, drawn_run> u, v;
      for (Index i = 0; i < count; ++i) u[i] = from.uniform(), v[i] = from.uniform();
      kernels::box_muller(y, u.data(), v.data(), count);
    });
  });
}

Tensor randint(Index low, Index high, const Shape& shape, Generator& random) {
  Index span = 0;
  if (low >= high || __builtin_sub_overflow(high, low, &span)) {
    throw Error("randint: cannot draw from [{}, {})", low, high);
  }
  return drawn<Index>("randint", shape, random, 1, [&](Generator& from, Index* y, Index count) {
    for (Index i = 0; i < count; ++i) y[i] = low + from.below(span);
  });
}

Tensor rand_like(const Tensor& other, Generator& random) {
  detail::check_floating("rand_like", other);
  return rand(other.shape(), other.dtype(), random);
}

Tensor randn_like(const Tensor& other, Generator& random) {
  detail::check_floating("randn_like", other);
  return randn(other.shape(), other.dtype(), random);
}

Tensor randperm(WholeNumber count, Generator& random) {
  detail::check_sizes("randperm", Index{count});
  std::vector<Index> order = arange(Index{count}).to_vector<Index>();
  random.shuffle(order);
  return tensor(order);
}

Tensor bernoulli(const Tensor& probabilities, Generator& random) {
  detail::check_floating("bernoulli", probabilities);
  std::vector<double> values = probabilities.detach().to_vector<double>();
  for (const double value : values) detail::check_fraction("bernoulli", "each probability", value);
  for (double& value : values) value = random.uniform() < value ? 1 : 0;
  return detail::copied(tensor(values, probabilities.shape()), probabilities.dtype());
}

}  // namespace heed
