#include <sstream>

#include "tests/support/numbers.h"

TEST_CASE("Tensors are made from literals, vectors and sizes of any integer type") {
  const Tensor x = tensor<float>({{1, 2, 3}, {4, 5, 6}});
  CHECK(x.shape() == Shape{std::size_t{2}, short{3}});
  CHECK(x.at<int>({-1, 0}) == 4);
  CHECK(tensor<Index>({{{1, 2}}, {{3, 4}}}).shape() == Shape{2, 1, 2});
  CHECK(tensor<float>({5}).shape() == Shape{1});
  CHECK(tensor<float>({{5}, {6}}).shape() == Shape{2, 1});
  CHECK(tensor(2.5).shape() == Shape{});
  CHECK(tensor<bool>({true, false}).to_vector<bool>() == std::vector{true, false});
  CHECK(values(eye(2)) == Values{1, 0, 0, 1});
  CHECK(ids(arange(5, 0, -2)) == Ids{5, 3, 1});
  CHECK(values(arange(0, 1, 0.25)) == Values{0, 0.25, 0.5, 0.75});
  CHECK(values(arange(2.5)) == Values{0, 1, 2});
  CHECK(tensor(0.5f).item<bool>());
  CHECK(arange(3, DType::f64).dtype() == DType::f64);

  CHECK_ERROR(tensor<float>({{1, 2}, {3, 4, 5}}), "one row has 2 entries and another 3");
  CHECK_ERROR(tensor(Values{1, 2, 3}, {2, 2}), "3 values do not fill the shape [2, 2]");
  CHECK_ERROR(zeros({2, -1}), "zeros: the shape [2, -1] has a negative size");
  CHECK_ERROR(zeros({Index{1} << 40, Index{1} << 40}), "too large");
  CHECK_ERROR(zeros({1, 1, 1, 1, 1, 1, 1, 1, 1}), "at most 8 axes");
  CHECK_ERROR(arange(0, 5, 0), "arange");
  CHECK_ERROR(x.item<float>(), "item: needs one element, but the shape is [2, 3]");
  CHECK_ERROR(x.at<float>({2, 0}), "[2, 0] is not a position in the shape [2, 3]");
  CHECK_ERROR(x.data<double>(), "holds f32, not f64");
}

TEST_CASE("Writes reach every view, and overlapping assignment is safe") {
  Tensor x = reshape(arange(4), {2, 2});
  const Tensor row = x[1];
  x.assign(transpose(x));
  CHECK(ids(x) == Ids{0, 2, 1, 3});
  CHECK(ids(row) == Ids{1, 3});
  CHECK_ERROR(transpose(x).write<Index>([](std::span<Index>) {}), "not contiguous");
  CHECK_ERROR(expand(row, {2, 2}).assign(x), "is expanded");
  CHECK_ERROR(x.assign(row), "the source must be [2, 2], not [2]");
}

TEST_CASE("Elementwise ops match a plain loop on random strided, broadcast shapes") {
  Generator random(11);
  const ScopedThreads three(3);
  for (int trial = 0; trial < 60; ++trial) {
    const Shape shape{1 + random.below(4), 1 + random.below(9),
                      trial % 10 == 0 ? 3000 : 1 + random.below(9)};
    const auto operand = [&] {
      Shape own = shape;
      if (random.below(2) == 0) own[static_cast<int>(random.below(3))] = 1;
      const int axis = static_cast<int>(random.below(3));
      std::swap(own[axis], own[2]);
      return transpose(randint(-9, 9, own, random), axis, 2);
    };
    const Tensor a = operand(), b = operand();
    const Tensor result = a * b;
    for (int probe = 0; probe < 20; ++probe) {
      const Shape at{random.below(result.size(0)), random.below(result.size(1)),
                     random.below(result.size(2))};
      const auto of = [&](const Tensor& x) {
        return x.at<int>({at[0] % x.size(0), at[1] % x.size(1), at[2] % x.size(2)});
      };
      REQUIRE(of(result) == of(a) * of(b));
    }
  }
}

TEST_CASE("Tensors and sequences print readably") {
  CHECK(fmt::format("{}", tensor<float>({{1, -2.5}, {30, 4}})) == "[[   1, -2.5],\n [  30,    4]]");
  CHECK(to_string(arange(1000)) == "[0, 1, 2, ..., 997, 998, 999] (i64 [1000])");
  CHECK(to_string(zeros({0, 3})) == "[] (f32 [0, 3])");
  std::ostringstream stream;
  stream << tensor(true) << ' ' << Sequences(arange(3), {1, 0, 2});
  CHECK(stream.str() == "true {[0],\n [],\n [1, 2]}");
}

TEST_CASE("Sequences convert to and from padded batches") {
  const Sequences batch(tensor<Index>({7, 8, 3, 4, 5}), {2, 0, 3});
  CHECK(ids(batch.padded(-1)) == Ids{7, 8, -1, -1, -1, -1, 3, 4, 5});
  CHECK(ids(batch[-1]) == Ids{3, 4, 5});
  CHECK(batch[1].shape() == Shape{0});
  CHECK(ids(Sequences::from_padded(batch.padded(), batch.lengths()).values()) ==
        ids(batch.values()));
  CHECK_ERROR(Sequences(arange(4), {2, 3}), "the lengths add up to 5, but the values are [4]");
  CHECK_ERROR(Sequences(arange(1), {2, -1}), "sequence 1 has the length -1");
  CHECK_ERROR(Sequences::from_padded(ones({1, 2}), {3}), "the length 3 does not fit");
  CHECK_ERROR(batch[3], "position 3 is outside a batch of 3");
}

TEST_CASE("Random draws have the right moments, and depend on the seed alone") {
  const auto draw = [](int thread_count) {
    const ScopedThreads scope(thread_count);
    manual_seed(5);
    return randn({100'000});
  };
  const Tensor normal = draw(1);
  CHECK(values(draw(3)) == values(normal));
  CHECK(mean(normal).item<double>() == Approx(0).margin(0.01));
  CHECK(var(normal).item<double>() == Approx(1).margin(0.02));
  CHECK(mean(rand({100'000})).item<double>() == Approx(0.5).margin(0.005));
  CHECK(difference(mean(one_hot(randint(2, 5, {30'000}), 5), 0), {0, 0, 1. / 3, 1. / 3, 1. / 3}) <
        0.01);

  const Generator::State saved = default_generator().state();
  const Values next = values(rand({3}));
  default_generator() = Generator(saved);
  CHECK(values(rand({3})) == next);
  CHECK(Generator().fork("ab").bits() != Generator().fork("ba").bits());
  // SplitMix64's published first output from the state 0.
  CHECK(Generator(Generator::State{}).bits() == 0xe220a8397b1dcdaf);
}
