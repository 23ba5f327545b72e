// XLM-RoBERTa (Conneau et al. 2020) differs from RoBERTa only in its tokeniser.
#include "models/src/published/encoder_family.h"

namespace heed::models {

EncoderFamily xlm_roberta_family() {
  EncoderFamily family = roberta_family();
  family.type = "xlm-roberta";
  family.class_name = "XLMRoberta";
  return family;
}

}  // namespace heed::models
