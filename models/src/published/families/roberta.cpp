// RoBERTa (Liu et al. 2019): BERT's layers, with positions that start after the padding id.
#include "models/src/published/encoder_family.h"

namespace heed::models {

EncoderFamily roberta_family() {
  return {.type = "roberta",
          .class_name = "Roberta",
          .scope = "roberta.",
          .layer = bert_family().layer,
          .head = {"classifier.dense", BertDense::tanh, "classifier.out_proj"},
          .token_types = 1,
          .skips_positions = true};
}

}  // namespace heed::models
