#include "tests/support/numbers.h"

namespace {

// Calls visit(i, j, pixels) with what each tap of a window sees: [batch, rows, columns, channels].
template <class Visit>
void for_each_tap(const Tensor& x, Size2D size, Size2D stride, Size2D padding, Size2D dilation,
                  double fill, const Visit& visit) {
  const Tensor padded =
      pad(pad(x, 1, padding.height, padding.height, fill), 2, padding.width, padding.width, fill);
  for (Index i = 0; i < size.height; ++i) {
    const Tensor rows =
        slice(padded, 1, i * dilation.height,
              padded.size(1) - (size.height - 1 - i) * dilation.height, stride.height);
    for (Index j = 0; j < size.width; ++j) {
      visit(i, j,
            slice(rows, 2, j * dilation.width,
                  padded.size(2) - (size.width - 1 - j) * dilation.width, stride.width));
    }
  }
}

Tensor composed_conv2d(const Tensor& x, const Tensor& weight, const Tensor& bias,
                       const Convolution2DOptions& options) {
  const auto filters = split(weight, weight.size(0) / options.groups);
  Tensor y = bias;
  for_each_tap(x, {weight.size(2), weight.size(3)}, options.stride, options.padding.zeros,
               options.dilation, 0, [&](Index i, Index j, const Tensor& pixels) {
                 std::vector<Tensor> parts = split(pixels, weight.size(1), 3);
                 for (Index group = 0; group < options.groups; ++group)
                   parts[group] = linear(parts[group], select(select(filters[group], 3, j), 2, i));
                 y = y + cat(parts, 3);
               });
  return y;
}

// The result and gradients of `function`, and then those of a penalty on its gradients.
std::vector<Tensor> to_second_order(const std::function<Tensor()>& function,
                                    const std::vector<Tensor>& leaves) {
  std::vector<Tensor> found = result_and_gradients(function, leaves);
  Tape tape;
  const Tensor first =
      joined(tape.gradients(sum(sin(function() / 8)), leaves, {.create_graph = true}));
  for (const Tensor& second : tape.gradients(sum(first * first), leaves)) found.push_back(second);
  return found;
}

}  // namespace

TEST_CASE("Convolutions of random shapes match their twins, and transposes match gradients") {
  const ScopedThreads three(3);
  manual_seed(17);
  Generator random(17);
  const auto draw = [&](Index low, Index high) {
    return randint(low, high + 1, {}, random).item<Index>();
  };
  for (int trial = 0; trial < 90; ++trial) {
    const Index groups = trial % 3 == 0 ? 1 : draw(2, trial % 3 == 1 ? 3 : 20);
    const Index in = trial % 3 == 2 ? 1 : draw(1, 9), out = draw(1, trial % 3 == 2 ? 2 : 70);
    const Size2D size{draw(1, 3), draw(1, 4)}, dilation{draw(1, 3), draw(1, 2)};
    const Size2D stride{draw(1, 4), draw(1, 3)}, padding{draw(0, 3), draw(0, 2)};
    const Convolution2DOptions options{stride, {padding.height, padding.width}, dilation, groups};
    const Index rows =
        std::max<Index>(draw(0, 7), 1 + (size.height - 1) * dilation.height - 2 * padding.height);
    const Tensor x = randn({draw(1, 3), std::max<Index>(1, rows), draw(7, 9), groups * in})
                         .with_grad(),
                 weight = randn({groups * out, in, size.height, size.width}).with_grad(),
                 bias = randn({groups * out}).with_grad();
    CAPTURE(trial, x.shape(), weight.shape());
    const std::vector<Tensor> leaves{x, weight, bias};
    check_agree(to_second_order([&] { return conv2d(x, weight, bias, options); }, leaves),
                to_second_order([&] { return composed_conv2d(x, weight, bias, options); }, leaves),
                2e-5);

    Tape tape;
    const Tensor y = conv2d(x, weight, bias, options), grad = randn(y.shape());
    const Tensor shift = randn({x.size(3)});
    const auto left_over = [&](int axis, Index Size2D::*side) {
      return (x.size(axis) + 2 * padding.*side - (size.*side - 1) * dilation.*side - 1) %
             stride.*side;
    };
    const Size2D extra{left_over(1, &Size2D::height), left_over(2, &Size2D::width)};
    CHECK(difference(
              conv_transpose2d(grad, weight, shift, {stride, padding, extra, dilation, groups}),
              tape.gradients(sum(y * grad), {x})[0] + shift) < 1e-5);
  }
}

TEST_CASE("Large convolutions match their twins, with the same bits on any number of threads") {
  const Index groups = GENERATE(1, 2, 80);
  const Tensor x = randn({3, 23, 21, 80}).with_grad(), bias = randn({80}).with_grad(),
               weight = randn({80, 80 / groups, 3, 3}).with_grad();
  const Convolution2DOptions options{.padding = 1, .groups = groups};
  const auto run = [&](int threads) {
    const ScopedThreads scoped(threads);
    return result_and_gradients([&] { return conv2d(x, weight, bias, options); },
                                {x, weight, bias});
  };
  check_agree(run(1), run(3), 0);
  check_agree(run(3),
              result_and_gradients([&] { return composed_conv2d(x, weight, bias, options); },
                                   {x, weight, bias}),
              3e-6);
  CHECK(difference(conv2d(slice(x, 0, 2), weight, bias, options)[0], run(3)[0][2]) == 0);
}

TEST_CASE("A depthwise batch that goes in pieces matches its images one at a time") {
  const Tensor x = randn({3, 40, 40, 120}).with_grad(), weight = randn({120, 1, 2, 3}).with_grad();
  const auto convolve = [&](const Tensor& images) {
    return conv2d(images, weight, {}, {.stride = 3, .groups = 120});
  };
  const auto singly = [&] {
    std::vector<Tensor> parts = split(x, 1);
    for (Tensor& part : parts) part = convolve(part);
    return cat(parts);
  };
  check_agree(result_and_gradients([&] { return convolve(x); }, {x, weight}),
              result_and_gradients(singly, {x, weight}), 3e-6);
}

TEST_CASE("Pooling matches its twin") {
  const ScopedThreads three(3);
  const Tensor x = randn({3, 29, 31, 19}).with_grad();
  const Pool2DOptions options{.stride = {2, 1}, .padding = 1, .dilation = {1, 2}};
  const auto taps = [&](double fill) {
    std::vector<Tensor> all;
    for_each_tap(x, 3, options.stride, 1, options.dilation, fill,
                 [&](Index, Index, const Tensor& pixels) { all.push_back(pixels); });
    return stack(all);
  };
  check_agree(to_second_order([&] { return max_pool2d(x, 3, options); }, {x}),
              to_second_order([&] { return max(taps(-inf), 0); }, {x}), 1e-6);
  check_agree(to_second_order([&] { return avg_pool2d(x, 3, options); }, {x}),
              to_second_order([&] { return mean(taps(0), 0); }, {x}), 1e-6);
}

TEST_CASE("Image ops give the worked values") {
  const Tensor x = reshape(tensor<float>({1, 2, 3, 4, 5, 6}), {1, 2, 3, 1});
  Tensor filter = reshape(tensor<float>({1, 10}), {1, 1, 1, 2});
  CHECK(values(conv2d(x, filter)) == Values{21, 32, 54, 65});
  CHECK(values(conv2d(x, filter, {}, {.stride = 2, .padding = Padding::same})) == Values{21, 3});
  CHECK(values(conv2d(x, filter, {}, {.padding = Padding::causal})[0][0]) == Values{10, 21, 32});
  CHECK(values(conv_transpose2d(x, filter)[0][0]) == Values{1, 12, 23, 30});
  filter.assign(filter * 2);
  CHECK(values(conv2d(x, filter)) == Values{42, 64, 108, 130});
  CHECK(values(avg_pool2d(x, 2, {.ceil_mode = true})) == Values{3, 4.5});
  CHECK(values(upsample_nearest2d(x, {1, 2})[0][1]) == Values{4, 4, 5, 5, 6, 6});

  const Tensor hard =
      reshape(tensor<float>({1, not_a_number, 5, -inf, -inf, -inf, 2, 2, 2}), {1, 3, 3, 1})
          .with_grad();
  Tape tape;
  const Tensor pooled = max_pool2d(hard, {1, 3});
  CHECK(to_string(reshape(pooled, {3})) == "[nan, -inf, 2]");
  tape.backward(sum(pooled));
  CHECK(values(hard.grad()) == Values{0, 1, 0, 1, 0, 0, 1, 0, 0});
}

TEST_CASE("An empty batch of images gives an empty result, and gradients of zero") {
  const Tensor x = ones({0, 4, 4, 6}).with_grad(), weight = ones({6, 6, 3, 3}).with_grad(),
               gains = ones({6}).with_grad();
  Tape tape;
  const Tensor y = group_norm(batch_norm(conv2d(x, weight), {}, {}, gains), 2, gains);
  const Tensor pooled = global_avg_pool2d(max_pool2d(conv_transpose2d(y, weight), 2));
  CHECK(pooled.shape() == Shape{0, 6});
  tape.backward(sum(pooled));
  CHECK(difference(weight.grad(), zeros_like(weight)) == 0);
  CHECK(values(gains.grad()) == Values(6, 0));
}

TEST_CASE("An image of NaN that the loss leaves out reaches no weight") {
  const Tensor good = randn({1, 5, 5, 6}), weight = randn({6, 2, 2, 2}).with_grad(),
               gains = randn({6}).with_grad();
  const auto run = [&](const Tensor& x) {
    const auto first_image = [&] {
      const Tensor y = group_norm(conv2d(x, weight, gains, {.groups = 3}), 2, gains);
      const Tensor z = batch_norm(y, zeros({6}), ones({6}), gains, {}, {.training = false});
      return max_pool2d(conv_transpose2d(z, weight, gains, {.groups = 3}), 2)[0];
    };
    return result_and_gradients(first_image, {weight, gains});
  };
  check_agree(run(cat({good, good * not_a_number})), run(good), 1e-6);
}

TEST_CASE("Grouped and repeated-token Conv1D match plain ones, to the second order") {
  const Padding padding = GENERATE(Padding::valid, Padding::same, Padding::causal);
  const Convolution1DOptions plain{GENERATE(1, 4), 2, padding};
  Convolution1DOptions grouped = plain;
  grouped.groups = 2;
  const Tensor table = randn({3, 4}).with_grad(), weight = randn({6, 2, 3}).with_grad(),
               bias = randn({6}).with_grad(), tokens = randint(0, 3, {300});
  const auto batch = [&] { return Sequences(embedding(tokens, table), {7, 0, 1, 4, 288}); };
  const auto block_diagonal = [&] {
    return cat({pad(slice(weight, 0, 0, 3), 1, 0, 2), pad(slice(weight, 0, 3), 1, 2, 0)});
  };
  CHECK(conv1d(batch(), weight, bias, grouped).lengths() ==
        conv1d(batch(), block_diagonal(), bias, plain).lengths());
  check_agree(
      to_second_order([&] { return conv1d(batch(), weight, bias, grouped).values(); },
                      {table, weight, bias}),
      to_second_order([&] { return conv1d(batch(), block_diagonal(), bias, plain).values(); },
                      {table, weight, bias}),
      2e-5);
  CHECK(conv1d(ones({2, 0, 4}), weight, bias, grouped).shape() == Shape{2, 0, 6});
}

TEST_CASE("Image ops refuse what does not fit") {
  const Tensor x = ones({2, 5, 5, 3}), weight = ones({4, 3, 3, 3});
  CHECK_ERROR(conv2d(ones({2, 3, 5, 5}), weight),
              "conv2d: takes 3 channels on the last axis, not [2, 3, 5, 5]; if they come first, "
              "use permute(x, {0, 2, 3, 1})");
  CHECK_ERROR(conv2d(x[0], weight), "takes images [batch, height, width, channels], not [5, 5, 3]");
  CHECK_ERROR(conv2d(x, cast(weight, DType::f64)), "cannot mix f32 and f64");
  CHECK_ERROR(conv2d(x, weight, ones({3})), "the bias must be [4], not [3]");
  CHECK_ERROR(conv2d(x, weight, {}, {.stride = {1, 0}}),
              "the stride must be from 1 to 2^30, not 0");
  CHECK_ERROR(conv2d(x, weight, {}, {.padding = -1}), "the padding must be from 0");
  CHECK_ERROR(conv2d(x, weight, {}, {.padding = 1 << 30}), "conv2d");
  CHECK_ERROR(conv2d(x, weight, {}, {.dilation = 3}), "by a window that spans 7 x 7");
  CHECK_ERROR(conv2d(x, weight, {}, {.groups = 3}), "cannot divide 4 filters into 3 groups");
  CHECK_ERROR(conv1d(x[0], weight[0], {}, {.groups = 2}), "cannot divide 3 filters into 2 groups");
  CHECK_ERROR(conv_transpose2d(x, slice(weight, 0, 1), {}, {.output_padding = 1}),
              "output padding");
  CHECK_ERROR(max_pool2d(x, 6), "max_pool2d: nothing is left of [2, 5, 5, 3]");
  CHECK_ERROR(avg_pool2d(x, 3, {.padding = 2}), "the padding 2 is over half a window");
  CHECK_ERROR(adaptive_avg_pool2d(x, 0), "the output size must be from 1");
  CHECK_ERROR(global_max_pool2d(ones({1, 0, 2, 2})), "global_max_pool2d: takes images");
  CHECK_ERROR(upsample_nearest2d(x, 0), "the scale must be from 1");
  nn::Parameters parameters;
  CHECK_ERROR(nn::Conv2D(parameters.root(), 3, 4, 3, {.groups = 2}), "Conv2D: cannot divide 3");
  CHECK_ERROR(nn::Conv1D(parameters.root(), 3, 4, 3, {.groups = 0}), "into 0 groups");
}

TEST_CASE("A wide 1 x 1 convolution, which is a linear layer, matches its twin") {
  const std::vector<Tensor> leaves{randn({2, 3, 4, 33}).with_grad(),
                                   randn({40, 33, 1, 1}).with_grad(), randn({40}).with_grad()};
  check_agree(result_and_gradients([&] { return conv2d(leaves[0], leaves[1], leaves[2]); }, leaves),
              result_and_gradients(
                  [&] { return composed_conv2d(leaves[0], leaves[1], leaves[2], {}); }, leaves),
              1e-5);
}

TEST_CASE("interpolate keeps an image of the same size, and says what it cannot do") {
  const Tensor x = randn({2, 3, 5, 2});
  for (const auto mode :
       {Interpolation::nearest, Interpolation::bilinear, Interpolation::bicubic}) {
    CHECK(values(interpolate(x, {3, 5}, {mode})) == values(x));
    CHECK(difference(interpolate(ones({1, 1, 1, 2}), 3, {mode}), ones({1, 3, 3, 2})) < 1e-6);
  }
  CHECK(values(interpolate(x, {6, 15})) == values(upsample_nearest2d(x, {2, 3})));
  CHECK_ERROR(interpolate(x[0], 4), "interpolate: takes images [batch, height, width, channels]");
  CHECK_ERROR(interpolate(x, {0, 4}), "interpolate: the size must be from 1");
  CHECK_ERROR(interpolate(x, 4, {.align_corners = true}), "`align_corners` needs the `mode`");
}

TEST_CASE("1-D padding leaves an empty sequence empty, and is checked") {
  const Sequences x(ones({3, 1}), {3, 0});
  CHECK(conv1d(x, ones({1, 1, 1}), {}, {.padding = 2}).lengths() == Ids{7, 0});
  CHECK(max_pool1d(x, 2, {.stride = 1, .padding = 1}).lengths() == Ids{4, 0});
  CHECK_ERROR(conv1d(x, ones({1, 1, 1}), {}, {.padding = -1}), "the padding must be from 0");
  CHECK_ERROR(avg_pool1d(x, 3, {.padding = 2}), "the padding must be from 0 to 1, not 2");
}
