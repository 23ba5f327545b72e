#include "tests/support/numbers.h"

TEST_CASE("A one-sided clamp keeps NaN, integers and the gradient at its bound") {
  const Tensor x = tensor<float>({-1, 0, 1}).with_grad();
  Tape tape;
  tape.backward(sum(clamp_min(x, 0) + 2 * clamp_max(x, zeros({3}))));
  CHECK(values(x.grad()) == Values{2, 3, 1});
  CHECK(to_string(clamp(tensor<float>({not_a_number, 1, 9}), tensor<float>({0, not_a_number, 0}),
                        2)) == "[nan, nan, 2]");
  const Sequences tokens = sequences({{1, 5}, {9}});
  CHECK(ids(clamp_max(tokens, 4).values()) == Ids{1, 4, 4});
  CHECK(ids(clamp(tokens, tensor(2), 6).values()) == Ids{2, 5, 6});
}

TEST_CASE("Padding reflects, replicates or wraps around") {
  const Tensor x = tensor({1, 2, 3});
  CHECK(ids(pad(x, 0, 2, 2, PadMode::reflect)) == Ids{3, 2, 1, 2, 3, 2, 1});
  CHECK(ids(pad(x, 0, 2, 2, PadMode::replicate)) == Ids{1, 1, 1, 2, 3, 3, 3});
  CHECK(ids(pad(x, 0, 4, 1, PadMode::circular)) == Ids{3, 1, 2, 3, 1, 2, 3, 1});
  CHECK(ids(pad(Sequences(unsqueeze(x, 0), {1}), -1, 1, 0, PadMode::reflect).values()) ==
        Ids{2, 1, 2, 3});
  CHECK_ERROR(pad(x, 0, 0, 3, PadMode::reflect), "axis 0 of [3] is too short to give 3 elements");
  CHECK_ERROR(pad(zeros({0}), 0, 1, 1, PadMode::circular), "too short");
  CHECK_ERROR(pad(x, 0, -1, 0, PadMode::replicate), "pad: the amount must be from 0");
}

TEST_CASE("Binary cross-entropy stays finite at 0 and 1, and refuses logits") {
  const Tensor p = tensor<float>({0, 1, 0, 1}).with_grad(), targets = tensor<float>({0, 1, 1, 0});
  Tape tape;
  const Tensor losses = binary_cross_entropy(p, targets, {.reduction = Reduction::none});
  tape.backward(sum(losses));
  CHECK(values(losses) == Values{0, 0, 100, 100});
  CHECK(values(p.grad()) == Values{1, -1, 0, 0});
  CHECK_ERROR(binary_cross_entropy(p * 2, targets), "use binary_cross_entropy_with_logits");
  CHECK_ERROR(binary_cross_entropy(p, targets * 2), "each target must be between 0 and 1");
}

TEST_CASE("The smooth L1 loss has a slope of 1 beyond beta") {
  const Sequences errors = sequences<float>({{1}, {-5}}), none = zeros_like(errors);
  CHECK(values(smooth_l1_loss(errors, none, {2, Reduction::none})) == Values{0.25, 4});
  CHECK(smooth_l1_loss(errors, none, {.beta = 0}).item<double>() == 3);
}

TEST_CASE("A transposed convolution lengthens each sequence alone") {
  const Sequences x(tensor<float>({{1}, {2}, {3}}), {2, 0, 1});
  const Tensor filter = tensor<float>({{{1, 10, 100}}});
  const Sequences y = conv_transpose1d(x, filter, {}, {.stride = 2});
  CHECK(y.lengths() == Ids{5, 0, 3});
  CHECK(values(y.values()) == Values{1, 10, 102, 20, 200, 3, 30, 300});
  CHECK(conv_transpose1d(x, filter, {}, {.stride = 2, .padding = 2}).lengths() == Ids{1, 0, 0});
  CHECK(conv_transpose1d(Sequences(zeros({0, 1}), {0}), filter).lengths() == Ids{0});
  CHECK_ERROR(conv_transpose1d(ones({2, 1, 9}), filter), "use transpose(x, 1, 2)");
}
