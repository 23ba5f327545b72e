#include "models/src/published/sentence_network.h"

#include <heed/autograd/math.h>
#include <heed/autograd/norms.h>
#include <heed/autograd/shaping.h>
#include <heed/autograd/tape.h>

#include "core/kernels/gemm/row_independence.h"

namespace heed::models {

SentenceNetwork::SentenceNetwork(const nn::Scope& scope, const BertOptions& encoder,
                                 const SentenceHead& head)
    : bert_(scope, encoder),
      pool_(scope / "pool", encoder.embedding, {.kind = head.pool}),
      activation_(head.dense),
      width_(head.dense == SentenceDense::none ? encoder.embedding : head.dense_width) {
  if (head.dense != SentenceDense::none) dense_.emplace(scope / "dense", encoder.embedding, width_);
  if (head.dimensions > 0) width_ = head.dimensions;
}

Tensor SentenceNetwork::operator()(const Sequences& tokens) const {
  Tensor x = pool_(bert_(tokens).outputs).summary;
  if (dense_) x = (*dense_)(x);
  if (activation_ == SentenceDense::tanh) x = tanh(x);
  if (activation_ == SentenceDense::relu) x = relu(x);
  return normalize(slice(x, 1, 0, width_));
}

// Every other op works on one token, or one text, at a time.
Tensor SentenceNetwork::infer(const Sequences& tokens) const {
  const Tape inference({.record = false});
  const kernels::IndependentRows same_bits;
  return (*this)(tokens);
}

}  // namespace heed::models
