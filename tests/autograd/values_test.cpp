#include "tests/support/numbers.h"

namespace {

Tensor gradient_at(const Tensor& point, const std::function<Tensor(const Tensor&)>& function) {
  const Tensor x = point.with_grad();
  Tape tape;
  tape.backward(sum(function(x)));
  return x.grad();
}

}  // namespace

TEST_CASE("Arithmetic broadcasts, and a number takes the tensor's dtype") {
  const Tensor column = tensor<float>({{1}, {2}});
  CHECK(values(column * tensor<float>({1, 10, 100}) - 1) == Values{0, 9, 99, 1, 19, 199});
  CHECK((arange(3) * 2).dtype() == DType::i64);
  CHECK(ids(arange(2) + ((Index{1} << 60) + 1)) == Ids{(Index{1} << 60) + 1, (Index{1} << 60) + 2});
  CHECK(ids(abs(arange(3) - 2)) == Ids{2, 1, 0});
  CHECK(ids(maximum(arange(3) - 2, -1)) == Ids{-1, -1, 0});
  CHECK(ids(ne(arange(3), 1)) == Ids{1, 0, 1});
  CHECK(sum(arange(5) >= 2).dtype() == DType::i64);
  CHECK(sum(arange(5) >= 2).item<int>() == 3);
  CHECK(ids(cast(tensor<float>({-1.9f, 1.9f, not_a_number}), DType::i64)) == Ids{-1, 1, 0});
  CHECK(values(clamp(tensor<float>({-2, 0, 2}), -1, inf)) == Values{-1, 0, 2});
}

TEST_CASE("Shaping and indexing put elements where NumPy does") {
  const Tensor x = reshape(arange(6), {2, 3});
  CHECK(ids(transpose(x)) == Ids{0, 3, 1, 4, 2, 5});
  CHECK(ids(flip(x, 1)) == Ids{2, 1, 0, 5, 4, 3});
  CHECK(ids(slice(x, 1, -2, 99)) == Ids{1, 2, 4, 5});
  CHECK(slice(x, 1, 2, 1).shape() == Shape{2, 0});
  CHECK(ids(pad(x[0], 0, 1, 2, 9)) == Ids{9, 0, 1, 2, 9, 9});
  CHECK(ids(unfold(arange(5), 0, 3, 2)) == Ids{0, 1, 2, 2, 3, 4});
  CHECK(ids(stack({x[0], x[1]}, 1)) == Ids{0, 3, 1, 4, 2, 5});
  CHECK(ids(gather(x, 1, tensor<Index>({{2, 2}, {0, 1}}))) == Ids{2, 2, 3, 4});
  CHECK(ids(scatter_add(arange(3), 0, tensor<Index>({2, 2}), tensor<Index>({10, 20}))) ==
        Ids{0, 1, 32});
  CHECK(values(one_hot(tensor<Index>({2, 0}), 3)) == Values{0, 0, 1, 1, 0, 0});
  CHECK(ids(cumsum(x, 0)) == Ids{0, 1, 2, 3, 5, 7});
  CHECK(ids(topk(tensor<float>({1, 7, not_a_number, 7, 3}), 4).indices) == Ids{2, 1, 3, 4});
  CHECK(argmax(x).item<int>() == 5);
  CHECK(var(tensor<float>({1, 2, 3, 4})).item<double>() == Approx(5.0 / 3));
}

TEST_CASE("Vector functions hold at the extremes, in the body and the tail alike") {
  using Function = Tensor (*)(const Tensor&);
  const std::vector<Function> functions{heed::sigmoid, heed::tanh,     heed::gelu, heed::exp,
                                        heed::silu,    heed::softplus, heed::log,  heed::relu};
  for (std::size_t f = 0; f < functions.size(); ++f) {
    for (const float x : {0.f, 1e-5f, .3f, 14.f, -14.f, 88.f, 89.f, -89.f, 3000.f, -3000.f, 1e30f,
                          inf, not_a_number}) {
      CAPTURE(f, x);
      const auto expected = functions[f](tensor<double>(x)).item<float>();
      const auto actual = functions[f](full({37}, x)).to_vector<float>();
      if (std::isnan(x)) CHECK(std::isnan(expected));
      for (const float value : actual) {
        if (std::isnan(expected)) {
          REQUIRE(std::isnan(value));
        } else {
          REQUIRE(value == actual[0]);
          // A denormal factor may have been flushed to 0. GELU's series has an absolute error.
          const double margin = f == 2 ? 1e-7 : 100 * std::numeric_limits<float>::min();
          REQUIRE(value == Approx(expected).epsilon(2e-6).margin(margin));
        }
      }
    }
  }
  CHECK(gelu(tensor(1.0)).item<double>() == Approx(0.8413447461));
  CHECK(softplus(tensor(0.0)).item<double>() == Approx(std::log(2)));
}

TEST_CASE("Maxima keep NaN, and give a tie to the first") {
  CHECK(std::isnan(max(tensor<float>({1, not_a_number, 5})).item<float>()));
  CHECK(std::isnan(maximum(tensor(1.f), not_a_number).item<float>()));
  CHECK(max(tensor<float>({-inf, -inf})).item<float>() == -inf);
  CHECK(argmax(tensor<float>({-inf, -inf})).item<int>() == 0);
  CHECK(values(gradient_at(tensor<float>({2, 2}), [](const Tensor& x) { return max(x); })) ==
        Values{1, 0});
  CHECK(logsumexp(tensor<float>({-inf, -inf})).item<float>() == -inf);
}

TEST_CASE("Long sums do not lose their small terms") {
  CHECK(mean(ones({20'000'000})).item<float>() == 1);
  CHECK(values(mean(ones({20'000'000, 2}), 0)) == Values{1, 1});
}

TEST_CASE("A product never reads its own fresh memory") {
  for (const DType dtype : {DType::f32, DType::f64}) {
    full({5, 7}, not_a_number, dtype);
    CHECK(values(matmul(ones({5, 3}, dtype), ones({3, 7}, dtype))) == Values(35, 3));
    full({2, 3}, not_a_number, dtype);
    CHECK(values(matmul(ones({2, 0}, dtype), ones({0, 3}, dtype))) == Values(6, 0));
  }
}

TEST_CASE("Binary cross-entropy is exact for confident logits") {
  const auto loss = [](float target) {
    return [=](const Tensor& x) { return binary_cross_entropy_with_logits(x, tensor(target)); };
  };
  CHECK(loss(1)(tensor(-50.f)).item<float>() == 50);
  CHECK(gradient_at(tensor(-50.f), loss(1)).item<float>() == -1);
  CHECK(loss(0)(tensor(0.f)).item<float>() == Approx(0.693147));
  CHECK(gradient_at(tensor(0.f), loss(0)).item<float>() == 0.5);
}

TEST_CASE("Cross-entropy copes with huge logits, masked classes and ignored targets") {
  const auto loss = [](Index target) {
    return [=](const Tensor& x) { return cross_entropy(x, tensor(target)); };
  };
  CHECK(loss(0)(tensor<float>({1e8, 1e8})).item<float>() == Approx(0.693147));
  const Tensor masked = tensor<float>({0, -inf, 0});
  CHECK(loss(0)(masked).item<float>() == Approx(0.693147));
  CHECK(difference(gradient_at(masked, loss(0)), {-0.5, 0, 0.5}) < 1e-6);
  CHECK(loss(-100)(masked).item<float>() == 0);
  CHECK(values(gradient_at(masked, loss(-100))) == Values{0, 0, 0});
  CHECK_ERROR(loss(3)(masked), "cross_entropy: the target 3 is outside 3 classes");
}

TEST_CASE("Dropout acts only on a training tape, and keeps the mean") {
  const Tensor x = ones({100'001});
  CHECK(difference(dropout(x, 0.5), x) == 0);
  CHECK_ERROR(dropout(x, -0.1), "dropout: the rate must be between 0 and 1, not -0.1");
  const Tape tape;
  manual_seed(1);
  const Tensor dropped = dropout(x, 0.25);
  CHECK(mean(dropped).item<double>() == Approx(1).margin(0.01));
  CHECK(sum(eq(dropped, 0)).item<double>() == Approx(25'000).margin(500));
  CHECK(difference(dropout(x, 0.25), dropped) > 0);
  const Tensor kept = cast(dropout(ones({400'000}), 0.5) > 0, DType::f32);
  for (const Index lag :
       {1, 2, 16, 128, 1 << 15})  // Neighbours are independent, across blocks too.
    CHECK(mean(slice(kept, 0, lag) * slice(kept, 0, 0, -lag)).item<double>() ==
          Approx(0.25).margin(0.004));
  CHECK(max(dropout(x, 1)).item<float>() == 0);
  const Tensor leaf = randn({3, 7}, DType::f64).with_grad();
  CHECK_GRADIENTS([&] { return dropout(transpose(leaf), 0.4); }, {leaf});
}

TEST_CASE("Reductions over sequences see only their own tokens") {
  const Sequences x(tensor<float>({-3, -1, 5, 6, 7}), {2, 0, 3});
  CHECK(values(max(x)) == Values{-1, 0, 7});
  CHECK(values(mean(x)) == Values{-2, 0, 6});
  CHECK(values(last(x)) == Values{-1, 0, 7});
  CHECK(values(flip(x).values()) == Values{-1, -3, 7, 6, 5});
  CHECK(difference(sum(softmax(x)), {1, 0, 1}) < 1e-6);
  CHECK(values((x - broadcast(first(x), x)).values()) == Values{0, 2, 0, 1, 2});
}

TEST_CASE("multinomial draws in proportion, and without replacement never twice") {
  manual_seed(0);
  const Tensor weights = tensor<float>({1, 0, 3});
  const Tensor counts = mean(one_hot(multinomial(weights, 20'000, {.replacement = true}), 3), 0);
  CHECK(difference(counts, {0.25, 0, 0.75}) < 0.01);
  CHECK(ids(sum(multinomial(expand(weights, {50, 3}), 2), 1)) == Ids(50, 2));
  CHECK_ERROR(multinomial(weights, 3), "too few positive weights");
  CHECK_ERROR(multinomial(-weights), "not negative, not -1");
}

TEST_CASE("multinomial inverts the cumulative weights, and can draw a whole large population") {
  const Tensor weights = rand({37}, DType::f64) * cast(arange(37) % 3, DType::f64);
  Generator random(5), same(5);
  const Tensor drawn = multinomial(weights, 200, {.replacement = true}, random);
  const Tensor points = rand({200, 1}, DType::f64, same) * sum(weights);
  CHECK(ids(drawn) == ids(sum(cumsum(weights, 0) <= points, 1)));

  const Index count = 100'000;
  CHECK(all(eq(sort(multinomial(rand({count}) + 1e-6, count)).values, arange(count))).item<bool>());
}

TEST_CASE("Bad arguments name the op and the values, and leave the tape usable") {
  const Tensor x = ones({2, 3}).with_grad();
  const Sequences tokens(ones({3}), {1, 2});
  Tape tape;
  const Tensor loss = sum(x * 2);
  CHECK_ERROR(x + ones({2}), "add: the shapes [2, 3] and [2] do not broadcast");
  CHECK_ERROR(x * ones({3}, DType::f64), "mul: cannot mix f32 and f64");
  CHECK_ERROR(arange(3) * 0.5, "mul: 0.5 is not a value of i64");
  CHECK_ERROR(arange(3) / 2, "div: needs f32 or f64, not i64");
  CHECK_ERROR((x > 0) + (x > 0), "add: needs numbers");
  CHECK_ERROR(where(x, 1, 2), "where: the condition must be boolean, not f32");
  CHECK_ERROR(sum(x, 2), "sum: axis 2 is outside the shape [2, 3]");
  CHECK_ERROR(sum(x, {1, -1}), "twice");
  CHECK_ERROR(max(ones({0, 2}), 0), "max: there are no elements");
  CHECK_ERROR(reshape(x, {4, -1}), "reshape: cannot turn the shape [2, 3] into [4, -1]");
  CHECK_ERROR(reshape(x, {-1, -1}), "reshape: cannot");
  CHECK_ERROR(permute(x, {0, 0}), "permute: [0, 0] is not an order");
  CHECK_ERROR(squeeze(x, 0), "squeeze: axis 0 of [2, 3]");
  CHECK_ERROR(expand(x, {4, 3}), "expand: the shape [2, 3] does not broadcast to [4, 3]");
  CHECK_ERROR(select(x, 1, 3), "select: position 3 is outside axis 1 of [2, 3]");
  CHECK_ERROR(cat({x, ones({3, 2})}), "cat: cannot join [2, 3] and [3, 2]");
  CHECK_ERROR(split(x, {1, 1}, 1), "split: the sizes add up to 2");
  CHECK_ERROR(matmul(x, x), "matmul: cannot multiply [2, 3] by [2, 3]");
  CHECK_ERROR(gather(x, 1, tensor<Index>({{0, 3}})), "gather: index 3 is outside axis 1 of [2, 3]");
  CHECK_ERROR(topk(x, 4), "topk: cannot take 4");
  CHECK_ERROR(embedding(tensor<Index>({10432}), ones({10000, 2})),
              "embedding: token id 10432 is outside a table of 10000 rows");
  CHECK_ERROR(mse_loss(ones({4, 1}), ones({4})),
              "mse_loss: the predictions [4, 1] and the targets [4]");
  CHECK_ERROR(huber_loss(ones({4, 1}), ones({4})), "differ in shape");
  CHECK_ERROR(binary_cross_entropy_with_logits(ones({4, 1}), ones({4})), "differ in shape");
  CHECK_ERROR(binary_cross_entropy_with_logits(ones({2}), -ones({2})), "between 0 and 1, not -1");
  CHECK_ERROR(tokens + Sequences(ones({3}), {2, 1}),
              "add: sequence 0 has the length 1 in one batch and 2");
  CHECK_ERROR(tokens * tokens.with_values(ones({3, 3})), "across their tokens");
  CHECK_ERROR(cat({tokens, tokens}), "token axis");
  CHECK_ERROR(layer_norm(tokens), "layer_norm: works within each token");
  CHECK_ERROR(linear(tokens, ones({3, 3})), "token axis");
  CHECK_ERROR(softmax(tokens, -1), "token axis");
  tape.backward(loss);
  CHECK(values(x.grad()) == Values(6, 2));
}

TEST_CASE("Losses on sequences pass a gradient check") {
  const Tensor x = randn({5, 2}, DType::f64).with_grad();
  const Sequences a(x, {2, 0, 3}), b = a.with_values(sigmoid(randn({5, 2}, DType::f64)));
  CHECK_GRADIENTS(
      [&] { return mse_loss(a, b) + huber_loss(a, b) + binary_cross_entropy_with_logits(a, b); },
      {x});
}

TEST_CASE("arange refuses whole numbers that it cannot count exactly") {
  const Index large = Index{1} << 53;
  CHECK(ids(arange(large - 3, large - 1)) == Ids{large - 3, large - 2});
  CHECK_ERROR(arange(large + 1, large + 4), "only below 2^53");
}
