#include "tests/support/numbers.h"

namespace {

// A GRU or an LSTM behind one face. States are {hidden} or {hidden, cell}.
struct RecurrentCase {
  bool is_lstm;
  Index in, hidden;
  nn::RecurrentOptions options;
  nn::Parameters parameters;
  std::optional<nn::GRU> gru;
  std::optional<nn::LSTM> lstm;

  RecurrentCase(bool is_lstm, Index in, Index hidden, const nn::RecurrentOptions& options,
                DType dtype)
      : is_lstm(is_lstm),
        in(in),
        hidden(hidden),
        options(options),
        parameters({.seed = 1, .dtype = dtype}) {
    if (is_lstm) {
      lstm.emplace(parameters.root(), in, hidden, options);
    } else {
      gru.emplace(parameters.root(), in, hidden, options);
    }
  }

  Index directions() const { return options.bidirectional ? 2 : 1; }

  std::vector<Tensor> random_state(Index batch) {
    std::vector<Tensor> state(is_lstm ? 2 : 1);
    for (Tensor& part : state)
      part = randn({options.layers * directions(), batch, hidden}, parameters.root().dtype())
                 .with_grad();
    return state;
  }

  std::vector<Tensor> leaves(std::vector<Tensor> others) const {
    for (const Tensor& weight : tensors_of(parameters.all())) others.push_back(weight);
    return others;
  }

  Tensor fused(const Sequences& x, const std::vector<Tensor>& state) const {
    if (is_lstm) {
      const auto result = (*lstm)(x, {state[0], state[1]});
      return joined({result.outputs.values(), result.state.hidden, result.state.cell});
    }
    const auto result = (*gru)(x, state[0]);
    return joined({result.outputs.values(), result.state});
  }

  // The twin: the same layer from plain ops, one sequence and one step at a time.
  Tensor composed(const Sequences& x, const std::vector<Tensor>& state) const {
    Sequences inputs = x;
    std::vector<std::vector<Tensor>> last_states(state.size());
    for (Index layer = 0; layer < options.layers; ++layer) {
      std::vector<Sequences> outputs;
      for (Index d = 0; d < directions(); ++d) {
        const Sequences ordered = d == 0 ? inputs : flip(inputs);
        std::vector<Tensor> steps;
        for (Index i = 0; i < x.size(); ++i) {
          std::vector<Tensor> now;
          now.reserve(state.size());
          for (const Tensor& part : state) now.push_back(part[layer * directions() + d][i]);
          for (Index t = 0; t < x.lengths()[i]; ++t) {
            now = step(fmt::format("_l{}{}", layer, d == 0 ? "" : "_reverse"), ordered[i][t], now);
            steps.push_back(now[0]);
          }
          for (std::size_t k = 0; k < now.size(); ++k) last_states[k].push_back(now[k]);
        }
        outputs.push_back(d == 0 ? x.with_values(stack(steps)) : flip(x.with_values(stack(steps))));
      }
      inputs = cat(outputs);
    }
    std::vector<Tensor> results{inputs.values()};
    for (const auto& rows : last_states) results.push_back(stack(rows));
    return joined(results);
  }

  std::vector<Tensor> step(const std::string& suffix, const Tensor& x,
                           const std::vector<Tensor>& state) const {
    const auto gates = [&](const Tensor& input, const std::string& side) {
      const Tensor product = matmul(parameters.at("weight_" + side + suffix), input);
      return split(options.bias ? product + parameters.at("bias_" + side + suffix) : product,
                   hidden);
    };
    const auto a = gates(x, "ih"), b = gates(state[0], "hh");
    if (is_lstm) {
      const Tensor c = sigmoid(a[1] + b[1]) * state[1] + sigmoid(a[0] + b[0]) * tanh(a[2] + b[2]);
      return {sigmoid(a[3] + b[3]) * tanh(c), c};
    }
    const Tensor z = sigmoid(a[1] + b[1]);
    return {(1 - z) * tanh(a[2] + sigmoid(a[0] + b[0]) * b[2]) + z * state[0]};
  }
};

std::vector<Tensor> with_first(const Tensor& first, std::vector<Tensor> rest) {
  rest.insert(rest.begin(), first);
  return rest;
}

}  // namespace

TEST_CASE("Recurrent layers pass a gradient check") {
  const bool is_lstm = GENERATE(false, true);
  const bool deep = GENERATE(false, true);
  RecurrentCase layer(is_lstm, 3, 2,
                      {.layers = deep ? 2 : 1, .bidirectional = deep, .bias = deep, .dropout = 0.3},
                      DType::f64);
  const Tensor x = randn({5, 3}, DType::f64).with_grad();
  const auto state = layer.random_state(3);
  CHECK_GRADIENTS(
      [&] {
        return layer.fused({x, {2, 0, 3}}, state);
      },
      layer.leaves(with_first(x, state)));
}

TEST_CASE("Fused recurrent layers match their twins, with and without repeated tokens") {
  const bool is_lstm = GENERATE(false, true);
  const DType dtype = GENERATE(DType::f32, DType::f64);
  const bool embedded = GENERATE(false, true);
  CAPTURE(is_lstm, embedded, to_string(dtype));
  const ScopedThreads three(3);
  manual_seed(7);
  // Enough tokens for the large engine, and a width that ends in a partial vector.
  RecurrentCase layer(is_lstm, 75, 37, {.layers = 2, .bidirectional = true}, dtype);
  const std::vector<Index> lengths{9, 0, 21, 1, 14, 14, 3, 17, 8, 12, 5, 19, 2, 11, 7};
  const Tensor tokens = randint(0, 20, {143});
  const Tensor source = randn({embedded ? 20 : 143, 75}, dtype).with_grad();
  const auto input = [&] {
    return Sequences(embedded ? embedding(tokens, source) : source, lengths);
  };
  const auto state = layer.random_state(15);
  const auto leaves = layer.leaves(with_first(source, state));
  const auto fused = [&] {
    return result_and_gradients([&] { return layer.fused(input(), state); }, leaves);
  };

  const auto expected = fused();
  check_agree(expected,
              result_and_gradients([&] { return layer.composed(input(), state); }, leaves),
              dtype == DType::f32 ? 1e-5 : 1e-12);
  CHECK(difference(layer.fused(input(), state), expected[0]) == 0);
  for (const int count : {1, 2, 5}) {
    const ScopedThreads other(count);
    check_agree(fused(), expected, 0);
  }
}

TEST_CASE("Recurrent layers match their twins over long and many sequences") {
  const ScopedThreads three(3);
  RecurrentCase layer(GENERATE(false, true), 5, 16, {}, DType::f32);
  std::vector<Index> lengths(60, 26);  // More rows than one shard, and a streamed weight gradient.
  lengths[7] = 66;
  const Tensor x = randn({1600, 5}).with_grad();
  const auto state = layer.random_state(60);
  const auto leaves = layer.leaves(with_first(x, state));
  check_agree(result_and_gradients(
                  [&] {
                    return layer.fused({x, lengths}, state);
                  },
                  leaves),
              result_and_gradients(
                  [&] {
                    return layer.composed({x, lengths}, state);
                  },
                  leaves),
              1e-5);
}

TEST_CASE("A GRU applies its reset gate after the recurrent bias") {
  nn::Parameters parameters;
  const nn::GRU gru(parameters.root(), 1, 1);
  for (const auto& [name, weight] : parameters.all()) Tensor(weight).assign(zeros_like(weight));
  parameters.at("bias_hh_l0").assign(tensor<float>({1, -1, 1}));
  CHECK(gru(zeros({1, 1, 1}), ones({1, 1, 1})).state.item<double>() == Approx(0.724912));
}

TEST_CASE("A sequence gets the same from a GRU alone, in a batch, padded or time-major") {
  nn::Parameters parameters, same;
  const nn::GRU gru(parameters.root(), 4, 5, {.layers = 2, .bidirectional = true});
  const nn::GRU time_major(same.root(), 4, 5,
                           {.layers = 2, .bidirectional = true, .time_major = true});
  const Tensor x = randn({5, 4}).with_grad();
  const Sequences batch(x, {2, 0, 3});
  const auto leaves = with_first(x, tensors_of(parameters.all()));
  check_agree(result_and_gradients([&] { return gru(batch).outputs[2]; }, leaves),
              result_and_gradients([&] { return gru(unsqueeze(batch[2], 0)).outputs[0]; }, leaves),
              1e-6);

  const Tensor plain = randn({2, 3, 4});
  CHECK(difference(transpose(time_major(transpose(plain, 0, 1)).outputs, 0, 1),
                   gru(plain).outputs) == 0);
  const Tensor state = randn({4, 3, 5});
  CHECK(difference(select(gru(batch, state).state, 1, 1), select(state, 1, 1)) == 0);
  CHECK(gru(Sequences(zeros({0, 4}), {})).state.shape() == Shape{4, 0, 5});
  CHECK(gru(zeros({2, 0, 4})).outputs.shape() == Shape{2, 0, 10});

  CHECK_ERROR(gru(ones({2, 3, 5})), "GRU: the input must be [batch, time, 4], not [2, 3, 5]");
  CHECK_ERROR(gru(batch, ones({2, 3, 5})), "GRU: the state must be [4, 3, 5], not [2, 3, 5]");
  CHECK_ERROR(gru(ones({2, 3, 4}, DType::f64)), "GRU: the input must be f32, not f64");
  CHECK_ERROR(nn::GRU(parameters.root() / "other", 4, 0), "the hidden width must be at least 1");
}

TEST_CASE("A frozen GRU, or strided input, changes no gradient below") {
  nn::Parameters parameters;
  const nn::Embedding embed(parameters.root() / "embed", 4, 6);
  const nn::GRU gru(parameters.root() / "gru", 6, 3);
  const Sequences tokens(tensor<Index>({1, 3, 1, 1, 0}), {2, 3});
  const auto run = [&](bool strided) {
    return result_and_gradients(
        [&] {
          const Tensor x = embed(tokens.values());
          return gru(tokens.with_values(strided ? transpose(contiguous(transpose(x))) : x))
              .outputs.values();
        },
        {embed.weight()});
  };
  const auto expected = run(false);
  check_agree(run(true), expected, 1e-6);
  parameters.freeze("gru");
  check_agree(run(false), expected, 0);
  CHECK_FALSE(parameters.at("gru.weight_hh_l0").has_grad());
}

TEST_CASE("Stepping a cell equals running its layer") {
  RecurrentCase layer(GENERATE(false, true), 3, 4, {}, DType::f64);
  nn::Parameters parameters({.dtype = DType::f64});
  std::optional<nn::GRUCell> gru;
  std::optional<nn::LSTMCell> lstm;
  if (layer.is_lstm) {
    lstm.emplace(parameters.root(), 3, 4);
  } else {
    gru.emplace(parameters.root(), 3, 4);
  }
  for (const auto& [name, weight] : parameters.all())
    Tensor(weight).assign(layer.parameters.at(name + "_l0"));
  const Tensor x = randn({2, 5, 3}, DType::f64).with_grad();
  const auto stepped = [&] {
    nn::LSTMState state;
    std::vector<Tensor> outputs;
    for (Index t = 0; t < 5; ++t) {
      state = lstm ? (*lstm)(select(x, 1, t), state)
                   : nn::LSTMState{(*gru)(select(x, 1, t), state.hidden)};
      outputs.push_back(state.hidden);
    }
    return stack(outputs, 1);
  };
  CHECK(difference(stepped(), lstm ? (*layer.lstm)(x).outputs : (*layer.gru)(x).outputs) < 1e-12);
  CHECK_GRADIENTS(stepped, with_first(x, tensors_of(parameters.all())));
}
