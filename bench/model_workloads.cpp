// Classifiers, and the tape's own cost.
#include <heed/autograd/arithmetic.h>

#include <heed/autograd/math.h>
#include <heed/autograd/reductions.h>
#include <heed/autograd/shaping.h>
#include <heed/autograd/tape.h>
#include <heed/core/creation.h>
#include <heed/nn/attention_pool.h>
#include <heed/nn/conv1d.h>
#include <heed/nn/embedding.h>
#include <heed/nn/gru.h>
#include <heed/nn/lstm.h>
#include <heed/nn/positions.h>
#include <heed/nn/transformer.h>
#include "bench/training_step.h"

namespace heed::bench {
namespace {

template <class Recurrent, int gates>
struct RecurrentAttention {
  static constexpr double multiply_adds =
      200. * (2 * gates * 128 * ((300 + 128) + (256 + 128)) + 256 * 256);

  nn::Parameters parameters;
  nn::Embedding embed{parameters.root() / "embed", 10'000, 300};
  Recurrent rnn{parameters.root() / "rnn", 300, 128, {.layers = 2, .bidirectional = true}};
  nn::AttentionPool pool{parameters.root() / "pool", 256};
  nn::Linear out{parameters.root() / "out", 256, 2};

  Tensor on_random_ids(Index batch) const {
    return out(pool(rnn(embed(randint(0, 10'000, {batch, 200}))).outputs).summary);
  }
};

using BiGRU = RecurrentAttention<nn::GRU, 3>;
using BiLSTM = RecurrentAttention<nn::LSTM, 4>;

// 12 sentences of 20 words.
struct Hierarchical {
  static constexpr double multiply_adds =
      12 * (20 * (6 * 50 * 250 + 10'000) + 6 * 50 * 150 + 10'000);

  nn::Parameters parameters;
  nn::Embedding embed{parameters.root() / "embed", 20'000, 200};
  nn::GRU words{parameters.root() / "words", 200, 50, {.bidirectional = true}};
  nn::GRU sentences{parameters.root() / "sentences", 100, 50, {.bidirectional = true}};
  nn::AttentionPool word_pool{parameters.root() / "word_pool", 100};
  nn::AttentionPool sentence_pool{parameters.root() / "sentence_pool", 100};
  nn::Linear out{parameters.root() / "out", 100, 2};

  Tensor on_random_ids(Index batch) const {
    const Tensor x = word_pool(words(embed(randint(0, 20'000, {batch * 12, 20}))).outputs).summary;
    return out(sentence_pool(sentences(reshape(x, {batch, 12, 100})).outputs).summary);
  }
};

struct ConvAttention {
  static constexpr double multiply_adds = 100 * 300 * 128 + 50 * (4 * 128 * 128 + 2 * 50 * 128);

  nn::Parameters parameters;
  nn::Embedding embed{parameters.root() / "embed", 88'587, 100};
  nn::Conv1D conv{parameters.root() / "conv", 100, 128, 3, {.padding = Padding::same}};
  nn::AttentionPool pool{parameters.root() / "pool", 128};
  nn::MultiheadAttention attend{parameters.root() / "attend", 128, 1, {.project_output = false}};
  nn::Linear out{parameters.root() / "out", 384, 2};

  Tensor on_random_ids(Index batch) const {
    const Tensor x = max_pool1d(relu(conv(embed(randint(0, 88'587, {batch, 100})))), 2);
    return out(cat({max(x, 1), pool(x).summary, mean(attend(x).outputs, 1)}, -1));
  }
};

struct Transformer {
  static constexpr double multiply_adds = 200 * 3 * (4 * 128 * 128 + 2 * 128 * 512 + 2 * 200 * 128);

  nn::Parameters parameters;
  nn::Embedding embed{parameters.root() / "embed", 20'000, 128};
  nn::LearnedPositions place{
      parameters.root() / "positions", 200, 128, {.weight_init = nn::normal()}};
  nn::TransformerEncoder encoder{
      parameters.root() / "encoder", 128, 4, 3, {.feed_forward = 512, .dropout = 0}};
  nn::Linear out{parameters.root() / "out", 128, 2};

  Tensor on_random_ids(Index batch) const {
    return out(mean(encoder(place(embed(randint(0, 20'000, {batch, 200})))).outputs, 1));
  }
};

Step predict_one() {
  return {[model = std::make_shared<BiGRU>()] { model->on_random_ids(1); },
          2e-9 * BiGRU::multiply_adds};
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
          {"han", training_step<Hierarchical>},
          {"conv_attention", training_step<ConvAttention>},
          {"transformer", training_step<Transformer>},
          {"predict_one", predict_one},
          {"small_ops", small_ops}};
}

}  // namespace heed::bench
