#include <numeric>

#include "tests/support/numbers.h"

namespace {

// The same attention from plain ops, a sequence and a head at a time: its outputs, and then what
// each key receives.
Tensor composed_attention(const Sequences& queries, const Sequences& keys, const Sequences& values,
                          const AttentionOptions& options) {
  std::vector<Tensor> outputs, received;
  for (Index i = 0; i < queries.size(); ++i) {
    const Index rows = queries.lengths()[i], columns = keys.lengths()[i];
    const auto by_head = [&](const Tensor& x) {
      return transpose(reshape(x, {x.size(0), options.heads, x.size(1) / options.heads}), 0, 1);
    };
    const Tensor q = by_head(queries[i]), k = by_head(keys[i]), v = by_head(values[i]);
    const Tensor ahead =
        unsqueeze(arange(columns), 0) - unsqueeze(arange(rows) + (columns - rows), 1);
    const Index window = options.window.value_or(1000);
    const Tensor seen = cast(ge(ahead, -window), q.dtype()) *
                        cast(le(ahead, options.causal ? 0 : window), q.dtype());
    const Tensor scores = matmul(q, transpose(k)) / std::sqrt(q.size(2));
    const Tensor weights =
        softmax(where(gt(seen, 0), scores, -1e4), -1) * seen;  // [heads, rows, columns]
    outputs.push_back(transpose(matmul(weights, v), 0, 1));
    received.push_back(transpose(sum(weights, 1)) / std::max<Index>(1, rows));
  }
  return joined({cat(outputs), cat(received)});
}

Sequences random_sequences(const Ids& lengths, Index width, DType dtype = DType::f32) {
  return {randn({std::reduce(lengths.begin(), lengths.end()), width}, dtype).with_grad(), lengths};
}

}  // namespace

TEST_CASE("Fused attention matches its twin, across blocks, panels and masks") {
  const ScopedThreads three(3);
  manual_seed(1);
  const Sequences queries = random_sequences({131, 0, 1, 50, 60, 3}, 3 * 20);
  const Ids key_lengths{131, 4, 70, 97, 5, 0};
  const Sequences keys = random_sequences(key_lengths, 3 * 20),
                  values = random_sequences(key_lengths, 3 * 7);
  const std::vector<Tensor> leaves{queries.values(), keys.values(), values.values()};
  for (const bool causal : {false, true}) {
    for (const std::optional<Index> window : {std::optional<Index>(), {0}, {8}, {60}}) {
      CAPTURE(causal, window.value_or(-1));
      const AttentionOptions options{
          .heads = 3, .causal = causal, .window = window, .weights = AttentionWeights::received};
      const auto fused = [&] {
        const auto [outputs, weights] = attention(queries, keys, values, options);
        return joined({outputs.values(), weights.values()});
      };
      check_agree(result_and_gradients(fused, leaves),
                  result_and_gradients(
                      [&] { return composed_attention(queries, keys, values, options); }, leaves),
                  1e-5);
    }
  }
}

TEST_CASE("Attention with dropout and all its weights passes a gradient check") {
  const Sequences x = random_sequences({51, 0, 2}, 2, DType::f64);
  CHECK_GRADIENTS(
      [&] {
        const auto [outputs, weights] = attention(x, tanh(x), x,
                                                  {.heads = 2,
                                                   .window = 2,
                                                   .dropout = 0.3,
                                                   .scale = 0.7,
                                                   .weights = AttentionWeights::all});
        return joined({outputs.values(), weights.values()});
      },
      {{"x", x.values()}});

  const Sequences ones_in_a_row(ones({400, 1}), {400});
  const auto dropped = [&] {
    return attention(ones_in_a_row, ones_in_a_row, ones_in_a_row, {.window = 1, .dropout = 0.5})
        .outputs.values();
  };
  CHECK(difference(dropped(), Values(400, 1)) < 1e-6);
  const Tape training;
  CHECK(mean(dropped()).item<double>() == Approx(1).margin(0.1));
  CHECK(min(dropped()).item<double>() == 0);
}

TEST_CASE("Each query's weights add up to 1 over its own keys") {
  const Sequences keys = random_sequences({5, 5}, 6);
  const Sequences weights = attention(random_sequences({4, 4}, 6), keys, keys,
                                      {.heads = 3, .weights = AttentionWeights::all})
                                .weights;
  CHECK(weights.lengths() == Ids(8, 5));
  CHECK(difference(sum(weights), ones({8, 3})) < 1e-6);
  CHECK(attention(keys, keys, keys, {.window = 1, .weights = AttentionWeights::all})
            .weights.lengths() == Ids{2, 3, 3, 3, 2, 2, 3, 3, 3, 2});
  CHECK_FALSE(attention(keys, keys, keys).weights.defined());
}

TEST_CASE("Causal attention a step at a time equals the full pass") {
  const Sequences equal_keys(ones({3, 1}), {3}), counted(tensor<float>({{1}, {2}, {3}}), {3});
  CHECK(attention(Sequences(ones({1, 1}), {1}), equal_keys, counted, {.causal = true})
            .outputs.values()
            .item<double>() == Approx(2));

  nn::Parameters parameters;
  const nn::MultiheadAttention attend(parameters.root(), 6, 2, {.input_width = 5, .causal = true});
  const Tensor x = randn({2, 7, 5}), whole = attend(x).outputs;
  CHECK(whole.shape() == Shape{2, 7, 6});
  for (Index t = 0; t < 7; ++t)
    CHECK(difference(attend(slice(x, 1, t, t + 1), slice(x, 1, 0, t + 1)).outputs,
                     slice(whole, 1, t, t + 1)) < 1e-6);
}

TEST_CASE("Attention names what does not fit") {
  nn::Parameters parameters;
  const Sequences x = random_sequences({2, 3}, 6);
  CHECK_ERROR(nn::MultiheadAttention(parameters.root(), 6, 4), "4 heads do not divide the width 6");
  CHECK_ERROR(attention(x, x, random_sequences({3, 2}, 6)), "sequence 0 has the length 2");
  CHECK_ERROR(attention(random_sequences({5}, 6), x, x), "do not fit 2 sequences of keys [5, 6]");
  CHECK_ERROR(attention(x, x, x, {.window = -1}), "the window");
  CHECK_ERROR(nn::LearnedPositions(parameters.root(), 3, 6)(x, 1),
              "3 tokens from position 1 do not fit the 3 positions");
}

TEST_CASE("Positions count from the start of each sequence") {
  const Sequences placed = nn::SinusoidalPositions()(Sequences(zeros({3, 3}), {1, 2}), 1);
  const Values one{std::sin(1), std::cos(1), std::sin(std::pow(1e4, -2. / 3))};
  CHECK(difference(placed[0], one) < 1e-6);
  CHECK(difference(placed[1][0], one) < 1e-6);
  CHECK(placed[1].at<double>({1, 1}) == Approx(std::cos(2)));
}

TEST_CASE("Chain marginals match an enumeration of the paths") {
  const ScopedThreads three(3);
  for (const DType dtype : {DType::f32, DType::f64}) {
    const Sequences scores = random_sequences({5, 0, 1, 3}, 1, dtype);
    const Tensor table = (2 * randn({2, 2}, dtype)).with_grad();
    const auto enumerated = [&] {
      std::vector<Tensor> marginals;
      for (const Index i : {0, 2, 3}) {
        const Index length = scores.lengths()[i];
        Values states,
            moves(4 << length);  // For each path: its choices, and its count of each move.
        for (Index path = 0; path < 1 << length; ++path) {
          for (Index t = 0; t < length; ++t) states.push_back(static_cast<double>(path >> t & 1));
          for (Index t = 0; t + 1 < length; ++t)
            ++moves[4 * path + 2 * (path >> t & 1) + (path >> (t + 1) & 1)];
        }
        const Tensor z = cast(tensor(states, {1 << length, length}), dtype);
        const Tensor totals =
            matmul(z, scores[i]) +
            matmul(cast(tensor(moves, {1 << length, 4}), dtype), reshape(table, {4, 1}));
        marginals.push_back(matmul(transpose(z), softmax(totals, 0)));
      }
      return cat(marginals);
    };
    check_agree(
        result_and_gradients([&] { return sigmoid(chain_log_odds(scores, table)).values(); },
                             {scores.values(), table}),
        result_and_gradients(enumerated, {scores.values(), table}), 1e-5);
    CHECK(values(chain_log_odds(scores, zeros({2, 2}, dtype)).values()) == values(scores.values()));
  }
}

TEST_CASE("Chain weights add up to 2 even when every marginal is tiny") {
  nn::Parameters parameters;
  const nn::ChainAttentionPool pool(parameters.root(), 1);
  parameters.load_state({{"context.weight", ones({1, 1})}, {"transitions", zeros({2, 2})}});
  const auto [summary, weights] =
      pool(Sequences(tensor<float>({{-500}, {-500}, {0}, {100}}), {2, 0, 2}));
  CHECK(difference(weights.values(), {1, 1, 2. / 3, 4. / 3}) < 1e-6);
  CHECK(difference(summary, {-1000, 0, 400. / 3}) < 1e-6);
}

TEST_CASE("The hop penalty is 0 for hops that each take another token") {
  CHECK(nn::hop_penalty(Sequences(eye(2), {2, 0})).item<double>() == 0);
  CHECK(nn::hop_penalty(full({1, 2, 2}, 0.5)).item<double>() == 1);
}

TEST_CASE("A convolution over repeated tokens matches one over their copies") {
  const ScopedThreads three(3);
  const Tensor table = randn({40, 37}).with_grad(), weight = randn({70, 37, 3}).with_grad(),
               bias = randn({70}).with_grad();
  const Sequences tokens(randint(0, 40, {1500}), {700, 0, 1, 799});
  for (const Convolution1DOptions options :
       {Convolution1DOptions{.padding = Padding::same}, {.stride = 2, .dilation = 3}}) {
    const auto convolved = [&](const Tensor& words) {
      return conv1d(tokens.with_values(words), weight, bias, options).values();
    };
    check_agree(
        result_and_gradients([&] { return convolved(embedding(tokens.values(), table)); },
                             {table, weight, bias}),
        result_and_gradients([&] { return convolved(clone(embedding(tokens.values(), table))); },
                             {table, weight, bias}),
        1e-5);
    Tape tape;
    const Tensor words = embedding(tokens.values(), table), copies = clone(words);
    check_agree(tape.gradients(sum(sin(convolved(words) / 9)), {words, weight}),
                tape.gradients(sum(sin(convolved(copies) / 9)), {copies, weight}), 1e-5);
  }
}

TEST_CASE("Heads of their own width pass a gradient check") {
  nn::Parameters parameters({.dtype = DType::f64});
  const nn::MultiheadAttention attend(parameters.root(), 5, 2, {.head_width = 3});
  CHECK(parameters.at("in_proj_weight").shape() == Shape{18, 5});
  const Sequences x(randn({4, 5}, DType::f64), {3, 0, 1});
  CHECK_GRADIENTS([&] { return attend(x).outputs.values(); }, parameters.all());
}
