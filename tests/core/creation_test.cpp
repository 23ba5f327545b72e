#include "tests/support/numbers.h"

TEST_CASE("Literals and vectors of any integer type make i64 tensors") {
  for (const Tensor& x : {tensor({1, 2, 3}), tensor(std::vector{1, 2, 3}), tensor({1U, 2U, 3U}),
                          tensor(std::vector<std::uint8_t>{1, 2, 3}), tensor({1LL, 2LL, 3LL}, {3}),
                          tensor(std::vector<std::size_t>{1, 2, 3}, {3})}) {
    CHECK(x.dtype() == DType::i64);
    CHECK(difference(x, arange(1, 4)) == 0);
  }
  CHECK(tensor(7).shape() == Shape{});
  CHECK(tensor({7}).shape() == Shape{1});
  CHECK(tensor({{1}, {2}}).shape() == Shape{2, 1});
  CHECK(tensor({{{1, 2}}, {{3, 4}}}).shape() == Shape{2, 1, 2});
  CHECK(tensor({{{{1, 2}, {3, 4}}}}).shape() == Shape{1, 1, 2, 2});
  CHECK(tensor<float>({}).shape() == Shape{0});
  CHECK(tensor<float>({{}, {}}).shape() == Shape{2, 0});
  CHECK(ids(tensor(std::vector<std::vector<int>>{{1, 2}, {3, 4}})[1]) == Ids{3, 4});
  CHECK(tensor({1.f, 2.f}).dtype() == DType::f32);
  CHECK(tensor({{1.0}}).dtype() == DType::f64);
  CHECK(tensor({true, false}).dtype() == DType::boolean);
  CHECK(sequences({{7, 8}, {}, {3}}).lengths() == Ids{2, 0, 1});
  CHECK(sequences(std::vector<std::vector<int>>{{7}}).values().dtype() == DType::i64);
  CHECK_ERROR(tensor({{1, 2}, {3}}), "one row has 2 entries and another 1");
  CHECK_ERROR(tensor({~std::uint64_t{0}}), "18446744073709551615 is too large for i64");
}

TEST_CASE("linspace reaches both ends exactly") {
  CHECK(values(linspace(1, -1, 5)) == Values{1, 0.5, 0, -0.5, -1});
  CHECK(linspace(0.1, 0.7, 7, DType::f64).at<double>(-1) == 0.7);
  CHECK(values(linspace(3, 9, 1)) == Values{3});
  CHECK(linspace(3, 9, 0).shape() == Shape{0});
  CHECK_ERROR(linspace(0, 1, -1), "linspace: cannot space -1 values of f32 from 0 to 1");
  CHECK_ERROR(linspace(0, inf, 2), "from 0 to inf");
  CHECK_ERROR(full_like(arange(2), 0.5), "full_like: 0.5 is not a value of i64");
}

TEST_CASE("randperm and bernoulli are fair, and follow their generator") {
  Generator random(1), same = random;
  CHECK(ids(randperm(50, random)) == ids(randperm(50, same)));
  CHECK(ids(sort(randperm(50, random)).values) == ids(arange(50)));
  CHECK(randperm(0).shape() == Shape{0});
  std::map<Ids, int> orders;
  for (int i = 0; i < 1200; ++i) ++orders[ids(randperm(3, random))];
  CHECK(orders.size() == 6);
  for (const auto& order : orders) CHECK(std::abs(order.second - 200) < 50);

  const Tensor draws = bernoulli(expand(tensor({0.f, 0.3f, 1.f}), {5000, 3}), random);
  CHECK(difference(mean(draws, 0), {0, 0.3, 1}) < 0.02);
  CHECK(ids(any(draws, 0)) == Ids{0, 1, 1});
  same = random;
  const Tensor like = zeros({2, 3}, DType::f64);
  CHECK(difference(rand_like(like, random), rand({2, 3}, DType::f64, same)) == 0);
  CHECK(difference(randn_like(like, random), randn({2, 3}, DType::f64, same)) == 0);
  CHECK_ERROR(randperm(-1), "randperm");
  CHECK_ERROR(bernoulli(tensor(1.5)), "each probability must be between 0 and 1, not 1.5");
}
