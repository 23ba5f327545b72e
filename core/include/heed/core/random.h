// Counter-based random numbers: the same seed gives the same draws with any standard library and
// any number of threads.
#pragma once

#include <heed/core/tensor.h>

#include <cstdint>
#include <string_view>
#include <utility>
#include <vector>

namespace heed {

/// A stream whose n-th draw is a function of its key and n alone. Copy it to save its state.
class Generator {
 public:
  struct State {
    std::uint64_t key = 0;
    std::uint64_t counter = 0;
    bool operator==(const State&) const = default;
  };

  explicit Generator(std::uint64_t seed = 0) : state_{mix(seed + golden), 0} {}
  explicit Generator(State state) : state_(state) {}
  State state() const { return state_; }

  /// An independent stream for one purpose: `Generator(seed).fork("shuffle").fork(epoch)`.
  Generator fork(std::uint64_t purpose) const;
  Generator fork(std::string_view purpose) const;

  /// 64 random bits.
  std::uint64_t bits() { return mix(state_.key + golden * ++state_.counter); }
  /// Moves on as `count` calls of `bits` would.
  void skip(std::uint64_t count) { state_.counter += count; }
  /// In [0, 1).
  double uniform() { return static_cast<double>(bits() >> 11) * 0x1p-53; }
  /// Mean 0, variance 1.
  double normal();
  /// In [0, bound).
  Index below(Index bound);

  template <class T>
  void shuffle(std::vector<T>& items) {
    for (auto count = static_cast<Index>(items.size()); count > 1; --count) {
      std::swap(items[count - 1], items[below(count)]);
    }
  }

 private:
  // SplitMix64's increment and finaliser (Steele, Lea and Flood 2014).
  static constexpr std::uint64_t golden = 0x9e3779b97f4a7c15;
  static constexpr std::uint64_t mix(std::uint64_t x) {
    x = (x ^ (x >> 30)) * 0xbf58476d1ce4e5b9;
    x = (x ^ (x >> 27)) * 0x94d049bb133111eb;
    return x ^ (x >> 31);
  }

  State state_;
};

/// The stream that dropout and the random ops draw from. Each thread has its own, seeded 0.
Generator& default_generator();
void manual_seed(std::uint64_t seed);

/// Uniform in [0, 1).
Tensor rand(const Shape& shape, DType dtype = DType::f32, Generator& random = default_generator());
/// Standard normal.
Tensor randn(const Shape& shape, DType dtype = DType::f32, Generator& random = default_generator());
/// i64, uniform in [low, high).
Tensor randint(Index low, Index high, const Shape& shape, Generator& random = default_generator());
/// `rand` in the shape and dtype of `other`.
Tensor rand_like(const Tensor& other, Generator& random = default_generator());
Tensor randn_like(const Tensor& other, Generator& random = default_generator());
/// The numbers from 0 to `count` - 1 in a random order: i64.
Tensor randperm(WholeNumber count, Generator& random = default_generator());
/// 1 with each element's probability, and otherwise 0, in their dtype. It has no gradient.
Tensor bernoulli(const Tensor& probabilities, Generator& random = default_generator());

}  // namespace heed
