// Decoders that attend at every step, on 32 pairs of 25 random tokens out of 2,000.
#include <heed/autograd/math.h>
#include <heed/autograd/shaping.h>
#include <heed/nn/decoder_attention.h>
#include <heed/nn/embedding.h>
#include <heed/nn/gru.h>
#include <heed/nn/lstm.h>

#include "bench/training_step.h"

namespace heed::bench {
namespace {

constexpr Index symbols = 2'000, steps = 25;

struct Tables {
  nn::Parameters parameters;
  nn::Embedding source{parameters.root() / "source", symbols, 128};
  nn::Embedding target{parameters.root() / "target", symbols, 128};
  nn::Linear out{parameters.root() / "out", 256, symbols};

  Sequences random_source(Index batch) const {
    return {source(randint(0, symbols, {batch * steps})), std::vector<Index>(batch, steps)};
  }
  // [steps, batch, 128]
  Tensor random_target(Index batch) const { return target(randint(0, symbols, {steps, batch})); }
};

struct Bahdanau : Tables {
  static constexpr double multiply_adds = steps * (6 * 128 * 256 + 2 * 256 * 256 + 3 * 256 * 640 +
                                                   640 * 256 + 256 * symbols + 2 * steps * 256);

  nn::GRU encoder{parameters.root() / "encoder", 128, 128, {.bidirectional = true}};
  nn::Linear start{parameters.root() / "start", 128, 256};
  nn::DecoderAttention attend{parameters.root() / "attend", 256, 256};
  nn::GRUCell cell{parameters.root() / "cell", 128 + 256, 256};
  nn::Linear readout{parameters.root() / "readout", 256 + 256 + 128, 256};

  Tensor on_random_ids(Index batch) const {
    const auto [memory, last] = encoder(random_source(batch));
    const Tensor previous = random_target(batch);
    Tensor s = tanh(start(last[1]));
    std::vector<Tensor> features;
    nn::DecoderState state(batch);
    for (attend.prepare(memory, state); state.step < steps; ++state.step) {
      const Tensor y = previous[state.step], c = attend(s, state).context;
      s = cell(cat({y, c}, 1), s);
      features.push_back(cat({s, c, y}, 1));
    }
    return out(tanh(readout(cat(features))));
  }
};

struct Luong : Tables {
  static constexpr double multiply_adds =
      steps * (4 * 256 * (384 + 2 * 512 + 640) + 3 * 256 * 256 + 256 * symbols + 2 * steps * 256);

  nn::LSTM encoder{parameters.root() / "encoder", 128, 256, {.layers = 2}};
  nn::LSTMCell lower{parameters.root() / "lower", 128 + 256, 256};
  nn::LSTMCell upper{parameters.root() / "upper", 256, 256};
  nn::DecoderAttention attend{
      parameters.root() / "attend", 256, 256, {.score = nn::make_score<nn::GeneralScore>()}};
  nn::Linear mix{parameters.root() / "mix", 512, 256, {.bias = false}};

  Tensor on_random_ids(Index batch) const {
    const auto [memory, last] = encoder(random_source(batch));
    const Tensor previous = random_target(batch);
    nn::LSTMState below{last.hidden[0], last.cell[0]}, above{last.hidden[1], last.cell[1]};
    Tensor fed = zeros({batch, 256});
    std::vector<Tensor> features;
    nn::DecoderState state(batch);
    for (attend.prepare(memory, state); state.step < steps; ++state.step) {
      below = lower(cat({previous[state.step], fed}, 1), below);
      above = upper(below.hidden, above);
      fed = tanh(mix(cat({attend(above.hidden, state).context, above.hidden}, 1)));
      features.push_back(fed);
    }
    return out(cat(features));
  }
};

}  // namespace

std::vector<Workload> decoder_workloads() {
  return {{"bahdanau", training_step<Bahdanau>}, {"luong", training_step<Luong>}};
}

}  // namespace heed::bench
