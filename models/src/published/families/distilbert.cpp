// DistilBERT (Sanh et al. 2019): BERT under other names, without token types.
#include "models/src/published/encoder_family.h"

namespace heed::models {

EncoderFamily distilbert_family() {
  return {.type = "distilbert",
          .class_name = "DistilBert",
          .scope = "distilbert.",
          .keys = {.embedding = "dim",
                   .heads = "n_heads",
                   .layers = "n_layers",
                   .feed_forward = "hidden_dim",
                   .activation = "activation",
                   .norm_eps = nullptr},
          .layer = {.stack = "transformer",
                    .projections = {"attention.q_lin", "attention.k_lin", "attention.v_lin"},
                    .out_proj = "attention.out_lin",
                    .norm1 = "sa_layer_norm",
                    .linear1 = "ffn.lin1",
                    .linear2 = "ffn.lin2",
                    .norm2 = "output_layer_norm"},
          .head = {"pre_classifier", BertDense::relu, "classifier"}};
}

}  // namespace heed::models
