#include <heed/nn/transformer_decoder.h>

#include "nn/src/layer_support.h"
#include "nn/src/transformer/transformer_stack.h"

namespace heed::nn {
namespace {

// Adds each row's newest token to its `cache` [rows, steps, width], and gives all of that.
Sequences appended(Tensor& cache, const Sequences& newest) {
  const Tensor column = unsqueeze(newest.values(), 1);
  cache = cache.defined() ? cat({cache, column}, 1) : column;
  return detail::as_sequences("TransformerDecoderLayer", cache);
}

// How many rows read each sequence of the memory. They stand together, so they can attend as one
// sequence of queries.
std::vector<Index> rows_per_source(const DecoderState& state, Index sources) {
  std::vector<Index> counts(sources);
  Index least = 0;
  for (const Index source : state.sources) {
    if (source < least || source >= sources)
      throw Error("TransformerDecoderLayer: the rows' sources must rise, from 0 to {}",
                  sources - 1);
    ++counts[least = source];
  }
  return counts;
}

}  // namespace

TransformerDecoderLayer::TransformerDecoderLayer(const Scope& scope, Index width, Index heads,
                                                 const TransformerOptions& options)
    : name_(scope.name() + "."),
      attend_past_(scope / "self_attn", width, heads, self_attention_options(options, true)),
      attend_memory_(scope / "multihead_attn", width, heads, memory_attention_options(options)),
      feed_forward_(scope, width, options),
      past_branch_(scope / "norm1", width, options),
      memory_branch_(scope / "norm2", width, options),
      feed_forward_branch_(scope / "norm3", width, options) {}

template <class Past, class Memory>
Attended<Sequences> TransformerDecoderLayer::run(Sequences x, const Past& attend_past,
                                                 const Memory& attend_memory) const {
  feed_forward_.check("TransformerDecoderLayer", x);
  x = past_branch_.join(x, attend_past(past_branch_.input(x)).outputs);
  const Attended<Sequences> read = attend_memory(memory_branch_.input(x));
  x = memory_branch_.join(x, x.with_values(read.outputs.values()));
  return {feed_forward_branch_.join(x, feed_forward_(feed_forward_branch_.input(x))), read.weights};
}

Attended<Sequences> TransformerDecoderLayer::operator()(const Sequences& x, const Sequences& memory,
                                                        const DecoderCall& call) const {
  const AttentionCall on_past{call.mask, call.bias},
      on_memory{call.memory_mask, call.memory_bias, call.weights};
  return run(
      x, [&](const Sequences& y) { return attend_past_(y, on_past); },
      [&](const Sequences& y) { return attend_memory_(y, memory, on_memory); });
}

Attended<Tensor> TransformerDecoderLayer::operator()(const Tensor& x, const Tensor& memory,
                                                     const DecoderCall& call) const {
  return as_plain(x, (*this)(detail::as_sequences("TransformerDecoderLayer", x),
                             detail::as_sequences("TransformerDecoderLayer", memory), call));
}

Attended<Sequences> TransformerDecoderLayer::operator()(const Sequences& x, const Sequences& memory,
                                                        AttentionWeights weights) const {
  return (*this)(x, memory, DecoderCall{.weights = weights});
}

Attended<Tensor> TransformerDecoderLayer::operator()(const Tensor& x, const Tensor& memory,
                                                     AttentionWeights weights) const {
  return (*this)(x, memory, DecoderCall{.weights = weights});
}

void TransformerDecoderLayer::prepare(const Sequences& memory, DecoderState& state) const {
  const KeysAndValues projected = attend_memory_.prepare(memory);
  state.memory[name_ + "keys"] = projected.keys;
  state.memory[name_ + "values"] = projected.values;
}

Attended<Tensor> TransformerDecoderLayer::step(const Tensor& x, DecoderState& state,
                                               AttentionWeights weights) const {
  if (!state.memory.contains(name_ + "keys"))
    throw Error("TransformerDecoderLayer: this state has no memory; call prepare first");
  if (x.rank() == 0 || x.size(0) != state.size()) {
    throw Error(
        "TransformerDecoderLayer: the input {} does not fit a state of {} rows; start from "
        "DecoderState(batch)",
        x.shape(), state.size());
  }
  const KeysAndValues memory{state.memory.at(name_ + "keys"), state.memory.at(name_ + "values")};
  const auto attend_past = [&](const Sequences& y) {
    Tensor& keys = state.tensors[name_ + "keys"];
    const KeysAndValues newest = attend_past_.prepare(y, keys.defined() ? keys.size(1) : 0);
    return attend_past_(y, KeysAndValues{appended(keys, newest.keys),
                                         appended(state.tensors[name_ + "values"], newest.values)});
  };
  const auto attend_memory = [&](const Sequences& y) {
    return attend_memory_(Sequences(y.values(), rows_per_source(state, memory.keys.size())), memory,
                          weights);
  };
  const Attended<Sequences> result =
      run({x, std::vector<Index>(state.size(), 1)}, attend_past, attend_memory);
  return {result.outputs.values(), result.weights};
}

TransformerDecoder::TransformerDecoder(const Scope& scope, Index width, Index heads, Index layers,
                                       const TransformerOptions& options) {
  build_stack("TransformerDecoder", layers_, norm_, scope, width, heads, layers, options);
}

TransformerResult<Sequences> TransformerDecoder::operator()(const Sequences& x,
                                                            const Sequences& memory,
                                                            const DecoderCall& call) const {
  return run_stack(layers_, norm_, x,
                   [&](const TransformerDecoderLayer& layer, const Sequences& y) {
                     return layer(y, memory, call);
                   });
}

TransformerResult<Tensor> TransformerDecoder::operator()(const Tensor& x, const Tensor& memory,
                                                         const DecoderCall& call) const {
  return as_plain(x, (*this)(detail::as_sequences("TransformerDecoder", x),
                             detail::as_sequences("TransformerDecoder", memory), call));
}

TransformerResult<Sequences> TransformerDecoder::operator()(const Sequences& x,
                                                            const Sequences& memory,
                                                            AttentionWeights weights) const {
  return (*this)(x, memory, DecoderCall{.weights = weights});
}

TransformerResult<Tensor> TransformerDecoder::operator()(const Tensor& x, const Tensor& memory,
                                                         AttentionWeights weights) const {
  return (*this)(x, memory, DecoderCall{.weights = weights});
}

void TransformerDecoder::prepare(const Sequences& memory, DecoderState& state) const {
  for (const TransformerDecoderLayer& layer : layers_) layer.prepare(memory, state);
}

TransformerResult<Tensor> TransformerDecoder::step(const Tensor& x, DecoderState& state,
                                                   AttentionWeights weights) const {
  return run_stack(layers_, norm_, x, [&](const TransformerDecoderLayer& layer, const Tensor& y) {
    return layer.step(y, state, weights);
  });
}

}  // namespace heed::nn
