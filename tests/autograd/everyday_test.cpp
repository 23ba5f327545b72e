// The edges of the everyday ops. tests/cases/everyday.cpp has their ordinary values and gradients.
#include <heed/autograd/detail/divisor_tracker.h>

#include <complex>

#include "tests/support/numbers.h"

namespace {

Values slopes_of(const std::function<Tensor(const Tensor&)>& function, const Tensor& at) {
  const Tensor x = at.with_grad();
  Tape tape({.check_nan = true});
  tape.backward(sum(function(x)));
  return values(x.grad());
}

}  // namespace

TEST_CASE("The standard library's functions of the same names still take numbers") {
  CHECK(floor(2.5) + ceil(2.5) + round(2.5) + trunc(2.5) + erf(0.0) + log1p(0.0) + expm1(0.0) ==
        10);
  CHECK(remainder(5.0, 3) + fmod(5, 3.0) == 1);
  CHECK(norm(std::complex<double>(3, 4)) == 25);
  std::vector<Tensor> list{ones({2}), ones({1})};
  sort(list.begin(), list.end(),
       [](const Tensor& a, const Tensor& b) { return a.numel() < b.numel(); });
  CHECK(list[0].numel() == 1);
}

TEST_CASE("digamma and its slope have their known values") {
  using std::numbers::egamma, std::numbers::ln2, std::numbers::pi;
  const Tensor x = tensor<double>({1, 0.5, -0.5, 1e300});
  const Values expected{-egamma, -egamma - 2 * ln2, 2 - egamma - 2 * ln2, 300 * std::log(10)};
  CHECK(difference(digamma(x), expected) < 1e-14);
  CHECK(slopes_of([](const Tensor& v) { return lgamma(v); }, x) == values(digamma(x)));
  CHECK(difference(tensor(slopes_of([](const Tensor& v) { return digamma(v); }, x)),
                   Values{pi * pi / 6, pi * pi / 2, pi * pi / 2 + 4, 0}) < 1e-14);
  CHECK(digamma(tensor(-1e-17)).item<double>() == Approx(1e17));
  const Tensor far = digamma(tensor<double>({-30.25, -29.25}));
  CHECK((far[1] - far[0]).item<double>() == Approx(1 / -30.25));
  CHECK(values(heed::lgamma(tensor({0.f, 1.f, -3.f}))) == Values{inf, 0, inf});
  CHECK(ids(isnan(digamma(tensor<double>({not_a_number, -inf, inf, 0.0})))) == Ids{1, 1, 0, 0});
}

TEST_CASE("erf, log1p, expm1 and tanh-GELU in f32 keep their precision from 0 to the extremes") {
  using Function = Tensor (*)(const Tensor&);
  const Tensor sizes = cat({pow(10, linspace(-30, 30, 241)), linspace(0, 6, 601), tensor({inf})});
  const Tensor x = cat({sizes, -sizes, tensor({not_a_number})});
  for (const Function function : std::vector<Function>{heed::erf, heed::log1p, heed::expm1}) {
    const Tensor exact = cast(function(cast(x, DType::f64)), DType::f32), found = function(x);
    CHECK(ids(isnan(found)) == ids(isnan(exact)));
    const Tensor error =
        where(logical_or(eq(found, exact), isnan(exact)), 0, abs(found / exact - 1));
    CHECK(max(error).item<double>() < 1e-6);
  }
  const auto gelu_tanh = [](const Tensor& v) {
    return gelu(v, {.approximate = Approximate::tanh});
  };
  const Tensor far = tensor({-1e30f, -50.f, 0.f, 50.f, 1e30f});
  CHECK(values(gelu_tanh(far)) == values(relu(far)));
  CHECK(slopes_of(gelu_tanh, far) == Values{0, 0, 0.5, 1, 1});
  CHECK(slopes_of([](const Tensor& v) { return elu(v, 2); }, tensor({-1e30f, 0.f, 1e30f})) ==
        Values{0, 2, 1});
  CHECK_ERROR(leaky_relu(far, not_a_number), "leaky_relu: the slope must be finite");
  CHECK_ERROR(rsqrt(arange(3)), "rsqrt: needs f32 or f64");
}

TEST_CASE("Rounding takes halves to even, and leaves integers alone") {
  for (const DType dtype : {DType::f32, DType::f64}) {
    const Tensor x =
        cast(tensor<float>({-2.5, -1.5, -0.25, 0.49999997, 0.5, 1.5, 8388609, inf}), dtype);
    CHECK(values(round(x)) == Values{-2, -2, 0, 0, 0, 2, 8388609, inf});
    CHECK(values(floor(x)) == Values{-3, -2, -1, 0, 0, 1, 8388609, inf});
    CHECK(values(ceil(x)) == Values{-2, -1, 0, 1, 1, 2, 8388609, inf});
    CHECK(values(trunc(x)) == Values{-2, -1, 0, 0, 0, 1, 8388609, inf});
    CHECK(slopes_of([](const Tensor& v) { return round(v); }, x) == Values(8, 0));
  }
  CHECK(ids(round(tensor({(Index{1} << 60) + 1}))) == Ids{(Index{1} << 60) + 1});
  CHECK(ids(sign(tensor({-7, 0, 3}))) == Ids{-1, 0, 1});
  const Tensor odd = tensor<float>({-inf, 0, not_a_number});
  CHECK(values(sign(odd)) == Values{-1, 0, 0});
  CHECK(ids(stack({isinf(odd), isfinite(odd), isnan(odd)})) == ids(eye(3)));
  CHECK(ids(cat({isfinite(tensor({3})), isnan(tensor({true}))})) == Ids{1, 0});
}

TEST_CASE("Whole division rounds down, and never raises a signal") {
  for (const DType dtype : {DType::i64, DType::f32}) {
    const Tensor a = cast(tensor({7, -7, 7, -7, 6}), dtype),
                 b = cast(tensor({2, 2, -2, -2, -3}), dtype);
    CHECK(ids(floor_divide(a, b)) == Ids{3, -4, -4, 3, -2});
    CHECK(ids(a % b) == Ids{1, 1, -1, -1, 0});
    CHECK(ids(fmod(a, b)) == Ids{1, -1, 1, -1, 0});
  }
  const Index least = std::numeric_limits<Index>::min();
  CHECK(ids(floor_divide(tensor({least}), -1)) == Ids{least});
  CHECK(ids(tensor({least}) % -1) == Ids{0});
  CHECK(ids((sequences({{5}, {-1, 3}}) % 3).values()) == Ids{2, 2, 0});
  CHECK(floor_divide(tensor(1.0), 0.1).item<double>() == 9);
  CHECK(values(floor_divide(tensor({1.f, -1.f}), 0)) == Values{inf, -inf});
  CHECK_ERROR(floor_divide(arange(3), 0), "floor_divide: integer division by zero, in [3] by []");
  CHECK_ERROR(5 % arange(3), "remainder: integer division by zero");
  CHECK_ERROR(arange(3) / 2, "use floor_divide");
}

TEST_CASE("Products have exact derivatives at zeros, and norms the gradient 0 at 0") {
  const Tensor x = tensor<double>({{2, 0, 3}, {0, 5, 0}}).with_grad();
  CHECK(slopes_of([](const Tensor& v) { return prod(v, 1); }, x) == Values{0, 6, 0, 0, 0, 0});
  CHECK_SECOND_DERIVATIVES([&] { return prod(x, 1); }, {x});
  CHECK_SECOND_DERIVATIVES([&] { return cumprod(x, 1); }, {x});
  CHECK(ids(prod(zeros({2, 0}), 1)) == Ids{1, 1});
  CHECK(ids(cumprod(tensor({true, true, false, true}), 0)) == Ids{1, 1, 0, 0});
  CHECK(prod(arange(1, 21)).item<Index>() == 2432902008176640000);

  for (const double p : {0.0, 0.5, 1.0, 2.0, 3.0, double{inf}}) {
    CAPTURE(p);
    CHECK(slopes_of([p](const Tensor& v) { return norm(v, {.p = p}); }, zeros({2})) ==
          Values{0, 0});
  }
  CHECK(values(norm(tensor<float>({{3, 0}, {0, 4}}), {0, 1})) == Values{5});
  CHECK(values(norm(zeros({2, 0}), 1)) == Values{0, 0});
  CHECK(slopes_of([](const Tensor& v) { return stddev(v); }, ones({2})) == Values{0, 0});
  CHECK(values(normalize(zeros({2}))) == Values{0, 0});
  CHECK(values(cosine_similarity(zeros({2}), ones({2}))) == Values{0});
  CHECK_ERROR(norm(x, 2), "norm: axis 2 is outside the shape [2, 3]");
  CHECK_ERROR(cosine_similarity(ones({2}), ones({3})), "cosine_similarity: the shapes [2] and [3]");
  CHECK_ERROR(stddev(ones({1})), "stddev: the axes [0] of [1] have too few elements");
}

TEST_CASE("Sorting is stable, and puts NaN last") {
  const Tensor x = tensor<float>({0, not_a_number, -inf, -0.f, inf, -not_a_number, -1});
  CHECK(ids(argsort(x)) == Ids{2, 6, 0, 3, 4, 1, 5});
  CHECK(ids(sort(x, 0, {.descending = true}).indices) == Ids{1, 5, 4, 0, 3, 6, 2});
  CHECK(ids(argsort(tensor({true, false, true, false}))) == Ids{1, 3, 0, 2});
  CHECK(sort(zeros({3, 0})).values.shape() == Shape{3, 0});
  CHECK(argsort(zeros({0, 3})).shape() == Shape{0, 3});

  const ScopedThreads three(3);
  const Tensor many = randint(-20, 20, {300, 50}), order = argsort(many, 0, {.descending = true});
  const Tensor keys = gather(many, 0, order) * 1000 - order;
  CHECK(all(slice(keys, 0, 1) < slice(keys, 0, 0, -1)).item<bool>());
  CHECK(ids(topk(many, 9, 0).indices) == ids(slice(order, 0, 0, 9)));
}

TEST_CASE("Masks and rearrangements take every dtype, and empty tensors") {
  const Tensor x = tensor({{0, 5, 0}, {7, 0, 8}});
  CHECK(to_string(nonzero(x)) == to_string(tensor({{0, 1}, {1, 0}, {1, 2}})));
  CHECK(nonzero(tensor(1.f)).shape() == Shape{1, 0});
  CHECK(nonzero(zeros({2, 0})).shape() == Shape{0, 2});
  CHECK(ids(masked_select(x, tensor({true, false, true}))) == Ids{0, 0, 7, 8});
  CHECK(masked_select(x, x > 9).shape() == Shape{0});
  CHECK(ids(stack({any(x), all(x), any(zeros({0})), all(zeros({0})), all(tensor(not_a_number))})) ==
        Ids{1, 0, 0, 1, 1});
  CHECK(ids(triu(ones({2, 2}, DType::boolean), 1)) == Ids{0, 1, 0, 0});
  CHECK(values(tril(full({2, 2}, not_a_number), -5)) == Values(4, 0));
  for (const Index offset : {-9, -2, 3, 9}) CHECK(diagonal(x, offset).shape() == Shape{0});
  CHECK(diagonal(zeros({0, 3}), 1).shape() == Shape{0});
  CHECK(repeat(x, {0, 2}).shape() == Shape{0, 6});
  CHECK(ids(repeat(tensor(4), 3)) == Ids{4, 4, 4});
  CHECK(ids(repeat_interleave(x[1], tensor({2}))) == Ids{7, 7, 0, 0, 8, 8});
  CHECK(roll(zeros({0, 2}), 3, 0).shape() == Shape{0, 2});
  CHECK(flatten(zeros({2, 0, 3}), 1).shape() == Shape{2, 0});
  CHECK(flatten(tensor(1)).shape() == Shape{1});
  CHECK(chunk(arange(6), 4).size() == 3);
  CHECK(chunk(zeros({0}), 2).size() == 2);

  repeat(x, {1, 1}).assign(zeros_like(x));
  repeat_interleave(x, 1, 0).assign(zeros_like(x));
  CHECK(sum(x).item<int>() == 20);

  CHECK_ERROR(masked_select(x, x), "masked_select: the mask must be");
  CHECK_ERROR(tril(x[0]), "tril: needs at least 2 axes, not the shape [3]");
  CHECK_ERROR(diagonal(x, 0, 1, -1), "diagonal: the axes [1, -1] name axis 1 twice");
  CHECK_ERROR(outer(x, x[0]), "outer: each argument must have 1 axis");
  CHECK_ERROR(repeat(x, 2), "repeat: the counts [2] are fewer than the axes of [2, 3]");
  CHECK_ERROR(repeat(x, {1, -1}), "repeat: the count -1 is negative");
  CHECK_ERROR(repeat(x, {1, to_end}), "repeat:");
  CHECK_ERROR(repeat_interleave(x, tensor({1, 2}), 1), "the counts must be [3], not [2]");
  CHECK_ERROR(repeat_interleave(x, tensor({1, -2}), 0), "the count -2 is negative");
  CHECK_ERROR(roll(x, {1, 2}, 0), "roll: the shifts [1, 2] do not match the axes [0]");
  CHECK_ERROR(flatten(x, 1, 0), "flatten: axis 1 of [2, 3] comes after axis 0");
  CHECK_ERROR(chunk(x, 0), "chunk: the number of pieces must be at least 1");
}

TEST_CASE("A soft target of 0 costs nothing, even where the logit is -inf") {
  const Tensor logits = tensor<float>({{1, -inf, 2}, {0, 3, -inf}}), classes = tensor({2, 0});
  const Tensor soft = one_hot(classes, 3), leaf = logits.with_grad();
  const auto of = [&](const std::function<Tensor()>& loss) {
    return result_and_gradients(loss, {leaf});
  };
  const auto hard = of([&] { return cross_entropy(leaf, classes); });
  check_agree(of([&] { return cross_entropy(leaf, soft); }), hard, 1e-6);
  check_agree(of([&] { return nll_loss(log_softmax(leaf, 1), classes); }), hard, 1e-6);
  check_agree(of([&] { return kl_div(log_softmax(leaf, 1), soft, {Reduction::batchmean}); }), hard,
              1e-6);
  check_agree(of([&] {
                return kl_div(log_softmax(leaf, 1), log(soft), {Reduction::batchmean, true});
              }),
              hard, 1e-6);
  CHECK(cross_entropy(logits, full({2, 3}, 1. / 3)).item<float>() == inf);
  CHECK(slopes_of([](const Tensor& p) { return kl_div(zeros({2}), p, {Reduction::sum}); },
                  tensor({0.f, 1.f})) == Values{0, 1});

  CHECK_ERROR(cross_entropy(logits, logits),
              "the targets [2, 3] are probabilities, but one is -inf");
  CHECK_ERROR(kl_div(logits, -soft), "kl_div: the targets [2, 3] are probabilities, but one is -1");
  CHECK_ERROR(cross_entropy(logits, soft, {.ignore_index = 0}), "the targets are soft");
  CHECK_ERROR(cross_entropy(logits, ones({2, 2})), "differ in shape");
  CHECK_ERROR(nll_loss(logits, tensor({0, 3})), "nll_loss: the target 3 is outside 3 classes");
  CHECK_ERROR(l1_loss(ones({2, 1}), ones({2})),
              "l1_loss: the predictions [2, 1] and the targets [2]");
}

TEST_CASE("Soft, KL, L1 and NLL losses on sequences tell fit their divisors") {
  const detail::DivisorTracker divisors;
  const auto divisor = [&](const Tensor& loss) {
    return divisors.origin_of(loss).terms.at(0).count;
  };
  const Sequences x(randn({5, 3}), {2, 0, 3}), p = softmax(x, -1);
  CHECK(divisor(cross_entropy(x, p)) == 5);
  CHECK(divisor(cross_entropy(x, p, {.example_weights = full({5}, 0.5)})) == 2.5);
  CHECK(divisor(4 * kl_div(x, p, {.reduction = Reduction::batchmean})) == 5);
  CHECK(divisor(kl_div(x, p)) == 15);
  CHECK(divisor(l1_loss(x, p)) == 15);
  CHECK(divisor(nll_loss(x, sequences({{0, -100}, {}, {1, 1, 2}}))) == 4);
  const Tensor summed = l1_loss(x, p, {Reduction::sum});
  CHECK(divisors.origin_of(summed).kind == detail::DivisorTracker::Kind::summed_loss);
  const Tensor none = zeros({0, 3});
  CHECK(values(stack({cross_entropy(none, none), kl_div(none, none, {Reduction::batchmean}),
                      l1_loss(none, none)})) == Values(3, 0));
}

TEST_CASE("scatter keeps the last element for a place, and scatter_reduce the first best") {
  const Tensor x = zeros({3}), at = tensor({2, 2, 0, 2}), source = tensor<float>({7, 7, -1, 5});
  const auto written = [&](const Tensor& v) { return scatter(x, 0, at, v); };
  const auto largest = [&](const Tensor& v) {
    return scatter_reduce(x, 0, at, v, ScatterReduction::max);
  };
  CHECK(values(written(source)) == Values{-1, 0, 5});
  CHECK(slopes_of(written, source) == Values{0, 0, 1, 1});
  CHECK(values(largest(source)) == Values{0, 0, 7});
  CHECK(slopes_of(largest, source) == Values{1, 0, 0, 0});
  CHECK(ids(isnan(largest(tensor<float>({1, not_a_number, 0, inf})))) == Ids{0, 0, 1});
  CHECK(ids(scatter(zeros({3}, DType::boolean), 0, at, true)) == Ids{1, 0, 1});
  CHECK(ids(scatter_reduce(arange(3), 0, at, arange(4) + 1, ScatterReduction::min)) ==
        Ids{0, 1, 1});
  CHECK(values(scatter(x, 0, arange(0), zeros({0}))) == values(x));

  CHECK_ERROR((void)scatter(x, 0, tensor({3}), 1), "scatter: index 3 is outside axis 0 of [3]");
  CHECK_ERROR((void)scatter(arange(3), 0, at, 0.5), "scatter: 0.5 is not a value of i64");
  CHECK_ERROR((void)scatter_reduce(arange(3), 0, at, at, ScatterReduction::mean),
              "needs f32 or f64");
  CHECK_ERROR(one_hot(at, 2), "one_hot: index 2 is outside axis 1 of [4, 2]");
  CHECK_ERROR(index_select(x, 0, tensor({-1})), "index_select: index -1 is outside axis 0 of [3]");
}

TEST_CASE("A mask in brackets picks along the leading axes, and never broadcasts") {
  const Tensor x = tensor<float>({{1}, {2}, {30}}), mask = tensor({true, true, false});
  CHECK(difference(x[mask], tensor<float>({{1}, {2}})) == 0);
  CHECK(values(x[x > 1]) == Values{2, 30});
  CHECK(x[x > 99].shape() == Shape{0});
  CHECK(difference(x[argmax(x)], x[2]) == 0);
  CHECK_ERROR(transpose(x)[mask], "operator[]: boolean [3] does not fit the first axes of [1, 3]");
  CHECK_ERROR(x[tensor({3})], "operator[]: index 3 is outside axis 0 of [3, 1]");
  CHECK_ERROR(x[x], "operator[]: the indices must be i64, not f32");
}
