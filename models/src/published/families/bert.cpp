// BERT (Devlin et al. 2019), and MiniLM and E5 with it.
#include "models/src/published/encoder_family.h"

namespace heed::models {

EncoderFamily bert_family() {
  return {.type = "bert",
          .class_name = "Bert",
          .scope = "bert.",
          .layer = {.stack = "encoder",
                    .projections = {"attention.self.query", "attention.self.key",
                                    "attention.self.value"},
                    .out_proj = "attention.output.dense",
                    .norm1 = "attention.output.LayerNorm",
                    .linear1 = "intermediate.dense",
                    .linear2 = "output.dense",
                    .norm2 = "output.LayerNorm"},
          .head = {"pooler.dense", BertDense::tanh, "classifier", true},
          .token_types = 2};
}

}  // namespace heed::models
