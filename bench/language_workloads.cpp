#include <heed/autograd/reductions.h>
#include <heed/autograd/shaping.h>
#include <heed/nn/causal_transformer.h>
#include <heed/nn/embedding.h>
#include <heed/nn/functional/linear_cross_entropy.h>

#include "bench/training_step.h"

namespace heed::bench {
namespace {

struct Llama {
  static constexpr Index tokens = 4096, width = 256;
  static constexpr double multiply_adds =  // For each token of a sequence of 256.
      4 * (width * (384 + 256 + 3 * 704) + 256 * width) + width * tokens;

  nn::Parameters parameters;
  nn::Embedding embed{
      parameters.root() / "embed", tokens, width, {.weight_init = nn::normal(0, 0.02)}};
  nn::CausalTransformer model{
      parameters.root() / "model", width, 8, 4, {.feed_forward = 704, .kv_heads = 2}};
  nn::Linear out{
      (parameters.root() / "out").tie("weight", embed.weight()), width, tokens, {.bias = false}};
};

Step llama_training() {
  const auto llama = std::make_shared<Llama>();
  const auto adam = std::make_shared<optim::Adam>(llama->parameters.all());
  const auto run = [=] {
    Tape tape;
    const Tensor ids = randint(0, Llama::tokens, {8, 256});
    tape.backward(linear_cross_entropy(llama->model(llama->embed(ids)).outputs, llama->out.weight(),
                                       randint(0, Llama::tokens, ids.shape())));
    adam->step();
  };
  return {run, 6e-9 * 8 * 256 * Llama::multiply_adds};
}

// Writes 256 tokens greedily, one at a time.
Step llama_generation() {
  const auto run = [llama = std::make_shared<Llama>()] {
    nn::KeyValueCache cache;
    Tensor id = zeros({1, 1}, DType::i64);
    for (int t = 0; t < 256; ++t)
      id = argmax(llama->out(llama->model(llama->embed(id), cache).outputs), -1);
  };
  return {run, 2e-9 * 256 * Llama::multiply_adds};
}

// Causal attention alone, forward and backward, on 2,048 tokens with 8 heads of width 64.
template <bool alibi>
Step long_attention() {
  constexpr Index length = 2048, heads = 8, width = 64 * heads;
  const auto leaf = [] { return randn({1, length, width}).with_grad(); };
  const AttentionOptions options{
      .heads = heads, .causal = true, .alibi_slopes = alibi ? alibi_slopes(heads) : Tensor()};
  const auto run = [q = leaf(), k = leaf(), v = leaf(), options] {
    Tape tape;
    tape.gradients(sum(attention(q, k, v, options).outputs), {q, k, v});
  };
  return {run, 6e-9 * length * length * width};
}

}  // namespace

std::vector<Workload> language_workloads() {
  return {{"llama", llama_training},
          {"llama_generate", llama_generation},
          {"causal_attention", long_attention<false>},
          {"alibi_attention", long_attention<true>}};
}

}  // namespace heed::bench
