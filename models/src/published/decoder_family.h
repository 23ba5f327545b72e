// What one family of language models computes, and what transformers calls its sizes and weights.
// Reading and exporting use the same description.
#pragma once

#include <nlohmann/json.hpp>

#include "models/src/generate/gpt.h"
#include "models/src/published/published_model.h"

namespace heed::models {

// One tensor of theirs. Several of ours lie one after another in it.
struct DecoderWeight {
  std::string theirs;  // Under the family's scope.
  std::vector<std::string> ours;
  bool is_transposed = false;
};

struct DecoderFamily {
  std::string type;  // Its `model_type`.
  const char* class_name;
  const char* scope;  // Of all weights but `lm_head`'s.

  // From config.json and back. `read` refuses whatever else would change the answers.
  GptOptions (*read)(const detail::PublishedJson& config);
  nlohmann::ordered_json (*write)(const GptOptions& options);
  // One layer, but for its sizes.
  nn::CausalTransformerOptions (*layer)(const GptOptions& options);
  std::vector<DecoderWeight> (*weights)(const GptOptions& options);
};

DecoderFamily gpt2_family();
// Llama, and those that differ from it in a detail.
std::vector<DecoderFamily> llama_families();

const std::vector<DecoderFamily>& decoder_families();
// An error if there is none of that `model_type`.
const DecoderFamily& decoder_family(const std::string& type);

}  // namespace heed::models
