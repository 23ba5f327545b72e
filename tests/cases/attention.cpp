#include "tests/cases/cases.h"

namespace heed::testing {
namespace {

// [queries, keys], in which query 1 sees nothing.
Tensor holed_mask(Index queries, Index keys) {
  const Tensor rows = unsqueeze(arange(queries), 1);
  return logical_and(ne(rows, 1), ne(rows + 1, arange(keys)));
}

template <class Model>
Tensor in_two_parts(const Model& model, const Tensor& x) {
  nn::KeyValueCache cache;
  const Tensor prompt = model(slice(x, 1, 0, -1), cache).outputs;
  return cat({prompt, model(slice(x, 1, -1), cache).outputs}, 1);
}

}  // namespace

const Family<OpCase> attention_ops{
    {"attention, grouped",
     {{9, 8}, {9, 4}, {9, 6}},
     OP(attention(uneven(x[0]), uneven(x[1]), uneven(x[2]),
                  {.heads = 4, .causal = true, .kv_heads = 2})
            .outputs.values())},
    {"attention, mask and bias",
     {{2, 3, 4}, {2, 5, 4}, {2, 5, 6}, {2, 1, 1, 5}},
     OP(attention(x[0], x[1], x[2], {.heads = 2, .mask = holed_mask(3, 5), .bias = x[3] * 2})
            .outputs)},
    {"attention, ALiBi",
     {{2, 3, 4, 2}, {2, 3, 5, 2}, {2, 3, 5, 3}, {3}},
     OP(attention(x[0], x[1], x[2], {.alibi_slopes = x[3] / 4 + alibi_slopes(3, x[3].dtype())})
            .outputs)},
    {"attention, clipped distances",
     {{2, 2, 6, 3}, {2, 2, 6, 3}, {5, 2}},
     OP(attention(x[0], x[1], x[1], {.relative_bias = x[2] * 2, .relative = {.max_distance = 2}})
            .outputs)},
    {"attention, T5's buckets",
     {{1, 2, 14, 2}, {1, 2, 14, 2}, {8, 2}},
     OP(attention(
            x[0], x[1], x[1],
            {.scale = 1, .relative_bias = x[2] * 2, .relative = {.max_distance = 10, .buckets = 8}})
            .outputs)},
    {"scaled_dot_product_attention",
     {{2, 4, 3, 2}, {2, 2, 5, 2}, {2, 2, 5, 3}},
     OP(scaled_dot_product_attention(x[0], x[1], x[2], {.is_causal = true, .enable_gqa = true}))},
    {"scaled_dot_product_attention, broadcast",
     {{2, 2, 2, 3, 2}, {2, 1, 4, 2}, {4, 3}, {2, 1, 1, 3, 4}},
     OP(scaled_dot_product_attention(
         x[0], x[1], x[2],
         {.attn_mask = masked_fill(x[3], logical_not(holed_mask(3, 4)), -INFINITY),
          .scale = 0.3}))},
    {"rotary", {{2, 3, 5, 6}}, OP(rotary(x[0]))},
    {"rotary, interleaved in part",
     {{9, 14}},
     OP(rotary(uneven(x[0]),
               {.heads = 2, .base = 100, .interleaved = true, .width = 4, .offset = 3})
            .values())},
    {"rotary_at",
     {{2, 3, 4}},
     OP(rotary_at(x[0], i64s({7, 0, 7, 2, 9, 1}, {2, 3}), {.frequencies = {0.5, 0.125}}))},
    {"rms_norm", {{2, 3, 37}}, OP(rms_norm(x[0]))},
    {"swiglu", {{9, 33}, {9, 33}}, OP(swiglu(uneven(x[0]), uneven(x[1])).values())},
    {"linear_cross_entropy",
     {{2, 3, 5}, {19, 5}},
     OP(linear_cross_entropy(x[0], x[1], i64s({7, 0, -100, 2, 18, 1}, {2, 3})))},
    {"linear_cross_entropy, smoothed and summed",
     {{4, 3}, {19, 3}, {19}},
     OP(linear_cross_entropy(
         x[0], x[1], i64s({7, 0, 3, 18}, {4}),
         {.bias = x[2], .label_smoothing = 0.2, .ignore_index = 3, .reduction = Reduction::sum}))},
    {"linear_cross_entropy, of each row",
     {{2, 2, 3}, {19, 3}, {19}},
     OP(linear_cross_entropy(x[0], x[1], i64s({7, -100, 3, 18}, {2, 2}),
                             {.bias = x[2], .reduction = Reduction::none}))},
    {"swiglu, of halves", {{2, 3, 10}}, OP(swiglu(x[0]))},
};

const Family<LayerCase> attention_layers{
    {"RMSNorm", {{9, 37}}, LAYER(nn::RMSNorm(s, 37, {.eps = 0.01}), layer(uneven(x[0])))},
    {"MultiheadAttention, grouped and rotary",
     {{2, 4, 8}},
     LAYER(nn::MultiheadAttention(s, 8, 2,
                                  {.causal = true,
                                   .bias = false,
                                   .kv_heads = 1,
                                   .rotary = RotaryOptions{},
                                   .alibi = true}),
           in_two_parts(layer, x[0]))},
    {"TransformerEncoder, masked and relative",
     {{2, 4, 6}},
     LAYER(nn::TransformerEncoder(s, 6, 2, 2,
                                  {.feed_forward = 5,
                                   .dropout = 0,
                                   .activation = nn::Activation::gelu_tanh,
                                   .bias = false,
                                   .relative = RelativePositions{.max_distance = 2}}),
           layer(x[0], {.mask = ne(arange(4), 2)}).outputs)},
    {"TransformerDecoderLayer, masked",
     {{2, 4, 6}, {2, 3, 6}, {4, 4}},
     LAYER(nn::TransformerDecoderLayer(
               s, 6, 2, {.feed_forward = 5, .dropout = 0, .activation = nn::Activation::silu}),
           layer(x[0], x[1], {.bias = x[2], .memory_mask = ne(arange(3), 1)}).outputs)},
    {"CausalTransformer",
     {{9, 8}},
     LAYER(nn::CausalTransformer(s, 8, 2, 2, {.feed_forward = 5, .kv_heads = 1}),
           layer(uneven(x[0])).outputs)},
    {"CausalTransformer, cached",
     {{2, 5, 3}},
     LAYER(nn::CausalTransformer(s, 3, 2, 1,
                                 {.feed_forward = 5,
                                  .head_width = 4,
                                  .window = 2,
                                  .activation = nn::Activation::geglu,
                                  .qk_norm = true}),
           in_two_parts(layer, x[0]))},
    {"CausalTransformer, as GPT-2",
     {{2, 4, 6}},
     LAYER(nn::CausalTransformer(s, 6, 2, 1,
                                 {.feed_forward = 5,
                                  .activation = nn::Activation::gelu_tanh,
                                  .norm = nn::Norm::layer,
                                  .rotary = std::nullopt,
                                  .output_bias = true,
                                  .mlp_bias = true}),
           layer(x[0]).outputs)},
};

}  // namespace heed::testing
