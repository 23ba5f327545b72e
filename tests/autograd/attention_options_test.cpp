// Masks, biases and grouped heads in the attention op, and the small ops that go with it.
#include <numeric>

#include "tests/support/numbers.h"

namespace {

Sequences trainable_tokens(const Ids& lengths, Index width, DType dtype) {
  return {randn({std::reduce(lengths.begin(), lengths.end()), width}, dtype).with_grad(), lengths};
}

// A pass that creates a graph goes through the composed twins, and any other through the kernels.
void check_against_twin(const std::function<Tensor()>& function, const std::vector<Tensor>& leaves,
                        double tolerance) {
  Tape tape;
  const Tensor y = function(), loss = sum(sin(y + randn(y.shape(), y.dtype())));
  check_agree(tape.gradients(loss, leaves), tape.gradients(loss, leaves, {.create_graph = true}),
              tolerance);
}

// The weights [queries, keys] of one head, when all its scores are 0 but for the biases.
Tensor weights_by_bias(Index length, const AttentionOptions& options) {
  const Tensor nothing = zeros({1, length, 1});
  return attention(nothing, nothing, unsqueeze(eye(length), 0), options).outputs[0];
}

}  // namespace

TEST_CASE("Attention matches its twin under any mix of options") {
  const ScopedThreads three(3);
  manual_seed(5);
  Generator random(6);
  const auto half = [&] { return random.below(2) == 0; };
  for (int trial = 0; trial < 40; ++trial) {
    CAPTURE(trial);
    const DType dtype = trial % 4 == 3 ? DType::f64 : DType::f32;
    const Index longest = trial < 6 ? 110 : 9, kv_heads = 1 + random.below(2);
    const Index wider = trial % 5 == 4 ? 32 : 0;  // A few queries then take another path.
    const Index heads = kv_heads * (1 + random.below(2)), width = wider + 1 + random.below(19);
    const Ids key_lengths{longest, random.below(longest), 1 + random.below(longest), 0};
    const Sequences q = trainable_tokens({longest - 3, random.below(9), 1, 2}, heads * width,
                                         dtype),
                    k = trainable_tokens(key_lengths, kv_heads * width, dtype),
                    v = trainable_tokens(key_lengths, kv_heads * (wider + 3), dtype);
    std::vector<Tensor> leaves{q.values(), k.values(), v.values()};
    const auto leaf = [&](const Shape& shape) {
      return leaves.emplace_back(randn(shape, dtype).with_grad());
    };
    const auto score_shape = [&] {
      Shape shape{4, heads, q.max_length(), longest};
      for (int axis = 0; axis < 4; ++axis) shape[axis] = half() ? 1 : shape[axis];
      return shape;
    };
    AttentionOptions options{.heads = heads,
                             .causal = half(),
                             .dropout = half() ? 0.3 : 0,
                             .weights = static_cast<AttentionWeights>(trial % 3),
                             .kv_heads = kv_heads};
    if (half()) options.window = random.below(longest / 2);
    if (half()) options.mask = rand(score_shape()) < 0.8;
    if (half()) options.bias = leaf(score_shape());
    if (half()) options.alibi_slopes = leaves.emplace_back((rand({heads}, dtype) / 8).with_grad());
    options.relative = {.max_distance = 7, .buckets = half() ? 8 : 0, .bidirectional = half()};
    if (half()) options.relative_bias = leaf({options.relative.rows(), heads});
    check_against_twin(
        [&] {
          const auto [outputs, weights] = attention(q, k, v, options);
          return joined(
              {outputs.values(), weights.defined() ? weights.values() : zeros({0}, dtype)});
        },
        leaves, dtype == DType::f32 ? 1e-4 : 1e-11);
  }
}

TEST_CASE("One query gets what it gets among others") {
  const Tensor q = randn({2, 4, 3, 19}), k = randn({2, 2, 37, 19}), v = randn({2, 2, 37, 21});
  const AttentionOptions options{.window = 30,
                                 .weights = AttentionWeights::all,
                                 .mask = rand({2, 1, 1, 37}) < 0.7,
                                 .bias = randn({4, 1, 37}),
                                 .alibi_slopes = alibi_slopes(4)};
  const auto alone = attention(slice(q, 2, 2), k, v, options), all = attention(q, k, v, options);
  CHECK(difference(alone.outputs, slice(all.outputs, 2, 2)) < 1e-5);
  CHECK(difference(alone.weights[1], all.weights[5]) < 1e-6);
}

TEST_CASE("The fused norms, gate and feed-forward network match their twins over many rows") {
  const ScopedThreads three(3);
  const auto leaf = [](const Shape& shape) { return randn(shape, DType::f64).with_grad(); };
  const Tensor x = leaf({500, 75}), weight = leaf({75}), bias = leaf({75}), w1 = leaf({9, 75}),
               b1 = leaf({9}), w2 = leaf({75, 9});
  check_against_twin([&] { return layer_norm(x, weight, bias); }, {x, weight, bias}, 1e-11);
  check_against_twin([&] { return swiglu(rms_norm(x, weight), x); }, {x, weight}, 1e-11);
  check_against_twin(
      [&] {
        return detail::relu_feed_forward(x, {w1, b1}, {w2, bias});
      },
      {x, w1, b1, w2, bias}, 1e-11);
  const Tensor y = randn({500, 75}), gains = randn({75});
  CHECK(difference(rms_norm(y, gains, 0.5),
                   y / sqrt(mean(y * y, -1, {.keepdim = true}) + 0.5) * gains) < 1e-6);
  CHECK(difference(swiglu(y, y + 1), silu(y) * (y + 1)) < 1e-6);
}

TEST_CASE("A query that sees nothing gives zeros, and passes no gradient") {
  const Tensor seen = tensor<bool>({{true, false}, {false, false}, {true, true}});
  const Tensor q = randn({1, 3, 4}).with_grad(), k = randn({1, 2, 4}).with_grad();
  for (const Tensor& mask : {seen, where(seen, 0, -inf)}) {
    const auto attend = [&] {
      return scaled_dot_product_attention(q, k, k, {.attn_mask = mask})[0];
    };
    CHECK(difference(attend()[0], k[0][0]) < 1e-6);
    for (const bool create_graph : {false, true}) {
      Tape tape;
      const Tensor row = attend()[1];
      CHECK(values(row) == Values(4, 0));
      CHECK(values(joined(tape.gradients(sum(row), {q, k}, {.create_graph = create_graph}))) ==
            Values(20, 0));
    }
  }
  CHECK(values(attention(slice(q, 1, 2), k, k, {.mask = tensor(false)}).outputs) == Values(4, 0));
  const double lowest = std::numeric_limits<float>::lowest();
  CHECK(difference(weights_by_bias(2, {.scale = 0.1, .bias = full({2}, lowest)}), Values(4, 0.5)) ==
        0);
  CHECK(std::isnan(weights_by_bias(1, {.bias = full({1}, not_a_number)}).item<double>()));
}

TEST_CASE("A row of NaN that the loss leaves out spoils no gradient of the new ops") {
  const Tensor x = tensor<float>({{1, 2}, {3, inf}, {0, 1}}).with_grad(),
               weight = ones({2}).with_grad(), keys = randn({2, 2}).with_grad();
  const Tensor bias = tensor<float>({{0, 1}, {0, 0}, {-inf, -inf}});
  const auto gradients = [&](bool with_bad_row) {
    const Tensor kept = tensor<Index>({0, 2});
    const auto rows = [&](const Tensor& all, bool now) {
      return now ? index_select(all, 0, kept) : all;
    };
    Tape tape;
    const Tensor y = rotary_at(rms_norm(rows(x, !with_bad_row), weight), tensor<Index>(1));
    const Tensor z = scaled_dot_product_attention(swiglu(y, y), keys, keys,
                                                  {.attn_mask = rows(bias, !with_bad_row)});
    return tape.gradients(sum(rows(z, with_bad_row)), {x, weight, keys});
  };
  check_agree(gradients(true), gradients(false), 1e-6);
}

TEST_CASE("Position biases have the published values") {
  CHECK(values(alibi_slopes(4)) == Values{0.25, 0.0625, 0x1p-6, 0x1p-8});
  CHECK(values(alibi_slopes(6)) == Values{0.25, 0.0625, 0x1p-6, 0x1p-8, 0.5, 0.125});
  CHECK(difference(weights_by_bias(3, {.causal = true, .alibi_slopes = full({1}, std::log(2))})[2],
                   {1. / 7, 2. / 7, 4. / 7}) < 1e-6);

  // Row r of the table is r / 8, so a weight's ratio to that at distance 0 tells its row.
  const auto rows_at = [](const RelativePositions& relative, const Ids& distances) {
    const Tensor table = unsqueeze(arange(relative.rows(), DType::f32), 1) / 8;
    const Tensor weights =
        weights_by_bias(301, {.relative_bias = table, .relative = relative})[150];
    return 8 * log(index_select(weights, 0, tensor(distances) + 150) / weights[150]);
  };
  CHECK(difference(rows_at({.buckets = 32}, {-150, -64, -63, -16, -15, -8, -7, 1, 11, 12, 32, 91}),
                   {15, 14, 13, 10, 9, 8, 7, 17, 24, 25, 28, 31}) < 1e-5);
  CHECK(difference(rows_at({.buckets = 32, .bidirectional = false}, {-150, -19, -18, -15, 5}),
                   {31, 17, 16, 15, 0}) < 1e-5);
  CHECK(difference(rows_at({.max_distance = 3}, {-9, -2, 1, 9}), {-3, -2, 1, 3}) < 1e-5);
}

TEST_CASE("After rotary, a product depends only on the distance") {
  const Tensor q = expand(randn({8}), {5, 8}), k = expand(randn({8}), {5, 8});
  for (const bool interleaved : {false, true}) {
    const auto scores = [&](Index offset) {
      const RotaryOptions options{.interleaved = interleaved, .width = 6, .offset = offset};
      return matmul(rotary(q, options), transpose(rotary(k, options)));
    };
    CHECK(difference(scores(1'000'000), scores(0)) < 1e-5);
    CHECK(difference(scores(0)[0], scores(0)[1]) > 1e-3);
  }
  const Tensor x = randn({5, 2, 4});
  CHECK(values(rotary(Sequences(x, {2, 3}))[1]) ==
        values(rotary(reshape(slice(x, 0, 2), {3, 8}), {.heads = 2})));
}

TEST_CASE("Attention and its neighbours take empty tensors") {
  CHECK(attention(ones({0, 3, 4}), ones({0, 5, 4}), ones({0, 5, 2}), {.mask = ones({3, 5}) > 0})
            .outputs.shape() == Shape{0, 3, 2});
  CHECK(scaled_dot_product_attention(ones({2, 0, 4}), ones({2, 5, 4}), ones({2, 5, 3})).shape() ==
        Shape{2, 0, 3});
  CHECK(values(attention(ones({1, 2, 4}), ones({1, 0, 4}), ones({1, 0, 1}),
                         {.alibi_slopes = ones({1})})
                   .outputs) == Values{0, 0});
  const Tensor none = ones({0, 5, 8}), bias = ones({5, 5}).with_grad();
  CHECK(scaled_dot_product_attention(none, none, none).shape() == none.shape());
  nn::Parameters parameters;
  const nn::TransformerEncoderLayer layer(parameters.root(), 8, 2);
  Tape tape;
  const Tensor outputs = layer(none, {.mask = bias > 0, .bias = bias}).outputs;
  CHECK(outputs.shape() == none.shape());
  CHECK(tape.gradients(sum(outputs), parameters.list(), {.allow_unused = true}).size() ==
        parameters.all().size());
  CHECK(values(tape.gradients(sum(outputs), {bias})[0]) == Values(25, 0));
  CHECK(swiglu(rms_norm(rotary(ones({2, 0, 4})))).shape() == Shape{2, 0, 2});
}

TEST_CASE("Attention and its neighbours name what is wrong with their options") {
  const Tensor x = ones({2, 3, 8});
  const auto attend = [&](const AttentionOptions& options) { attention(x, x, x, options); };
  CHECK_ERROR(attend({.heads = 4, .kv_heads = 3}), "3 key-value heads do not divide the 4 heads");
  CHECK_ERROR(attend({.heads = 4, .kv_heads = 2}), "keys [6, 8], with 4 heads and 2 key-value");
  CHECK_ERROR(attend({.mask = ones({3, 3})}), "floats go in .bias");
  CHECK_ERROR(attend({.heads = 2, .mask = ones({2, 3, 3}) > 0}),
              "for each sequence or for each head");
  CHECK_ERROR(
      attend({.bias = ones({2, 3, 3})}),
      "the bias [2, 3, 3] does not broadcast to [batch, heads, queries, keys] = [2, 1, 3, 3]");
  CHECK_ERROR(attend({.heads = 2, .alibi_slopes = ones({3})}), "alibi_slopes must be [2], not [3]");
  CHECK_ERROR(attend({.relative_bias = ones({32, 1})}), "must be [257, 1], not [32, 1]");
  CHECK_ERROR((RelativePositions{.max_distance = 8, .buckets = 32}.rows()),
              "32 buckets do not suit");
  CHECK_ERROR(attention(x, x, ones({2, 4, 8})), "values [2, 4, 8] do not fit together");
  CHECK_ERROR(scaled_dot_product_attention(ones({4, 3, 8}), x, x), "need enable_gqa");
  CHECK_ERROR(rotary(x, {.heads = 3}), "3 heads do not divide the last axis of [2, 3, 8]");
  CHECK_ERROR(rotary(x, {.width = 3}), "cannot turn 3 features of heads of width 8");
  CHECK_ERROR(rotary_at(x, arange(2)), "rotary: the shapes [2, 3] and [2] do not broadcast");
  CHECK_ERROR(rms_norm(x, ones({3})), "rms_norm: the input [2, 3, 8] does not fit");
  CHECK_ERROR(swiglu(x, ones({8})), "must be [2, 3, 8], not [8]");
  CHECK_ERROR(swiglu(ones({3})), "[3] has no equal halves");
}
