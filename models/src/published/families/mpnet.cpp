// MPNet (Song et al. 2020): RoBERTa's positions, and T5's relative biases beside them.
#include "models/src/published/encoder_family.h"

namespace heed::models {

EncoderFamily mpnet_family() {
  return {.type = "mpnet",
          .class_name = "MPNet",
          .scope = "mpnet.",
          .layer = {.stack = "encoder",
                    .projections = {"attention.attn.q", "attention.attn.k", "attention.attn.v"},
                    .out_proj = "attention.attn.o",
                    .norm1 = "attention.LayerNorm",
                    .linear1 = "intermediate.dense",
                    .linear2 = "output.dense",
                    .norm2 = "output.LayerNorm"},
          .head = roberta_family().head,
          .skips_positions = true,
          .relative_bias = "encoder.relative_attention_bias.weight"};
}

}  // namespace heed::models
