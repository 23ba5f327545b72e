// A training step is forward, loss, backward and a dense Adam update in f32, without dropout, on
// fresh full-length random token ids.
#include <heed/autograd/arithmetic.h>
#include <heed/autograd/losses.h>
#include <heed/autograd/math.h>
#include <heed/autograd/reductions.h>
#include <heed/autograd/tape.h>
#include <heed/core/creation.h>
#include <heed/nn/attention_pool.h>
#include <heed/nn/embedding.h>
#include <heed/nn/gru.h>
#include <heed/nn/lstm.h>
#include <heed/optim/optimizers.h>

#include <memory>

#include "bench/workloads.h"

namespace heed::bench {
namespace {

constexpr Index words = 10'000;
constexpr Index length = 200;

template <class Recurrent, int gates>
struct RecurrentAttention {
  // Per token, forward.
  static constexpr double multiply_adds = 2 * gates * 128 * ((300 + 128) + (256 + 128)) + 256 * 256;

  nn::Parameters parameters;
  nn::Embedding embed{parameters.root() / "embed", words, 300};
  Recurrent rnn{parameters.root() / "rnn", 300, 128, {.layers = 2, .bidirectional = true}};
  nn::AttentionPool pool{parameters.root() / "pool", 256};
  nn::Linear out{parameters.root() / "out", 256, 2};

  Tensor on_random_ids(Index batch) const {
    return out(pool(rnn(embed(randint(0, words, {batch, length}))).outputs).summary);
  }
};

using BiGRU = RecurrentAttention<nn::GRU, 3>;
using BiLSTM = RecurrentAttention<nn::LSTM, 4>;

template <class Model>
Step training_step() {
  constexpr Index batch = 32;
  const auto model = std::make_shared<Model>();
  const auto adam = std::make_shared<optim::Adam>(model->parameters.all());
  const auto run = [=] {
    Tape tape;
    tape.backward(cross_entropy(model->on_random_ids(batch), randint(0, 2, {batch})));
    adam->step();
  };
  return {run, 6e-9 * batch * length * Model::multiply_adds};
}

Step predict_one() {
  return {[model = std::make_shared<BiGRU>()] { model->on_random_ids(1); },
          2e-9 * length * BiGRU::multiply_adds};
}

// The tape's own cost.
Step small_ops() {
  return {[w = randn({16}).with_grad(), b = randn({16}).with_grad()] {
    Tape tape;
    Tensor x = ones({16});
    for (int round = 0; round < 1000; ++round) x = tanh(x * w + b);
    tape.backward(sum(x));
  }};
}

}  // namespace

std::vector<Workload> model_workloads() {
  return {{"bigru_attention", training_step<BiGRU>},
          {"bilstm_attention", training_step<BiLSTM>},
          {"predict_one", predict_one},
          {"small_ops", small_ops}};
}

}  // namespace heed::bench
