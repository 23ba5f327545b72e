// What one family of encoders calls its sizes and weights in transformers. All compute as Bert
// does. Reading and exporting use the same description.
#pragma once

#include <heed/models/bert.h>

#include <array>

namespace heed::models {

struct EncoderFamily {
  std::string type;        // Its `model_type`.
  const char* class_name;  // As in BertModel and BertForTokenClassification.
  const char* scope;       // Of the encoder's weights, in a model with a head.

  // Keys of config.json.
  struct Keys {
    const char* embedding = "hidden_size";
    const char* heads = "num_attention_heads";
    const char* layers = "num_hidden_layers";
    const char* feed_forward = "intermediate_size";
    const char* activation = "hidden_act";
    const char* norm_eps = "layer_norm_eps";  // Null if it is always 1e-12.
  } keys = {};

  // The modules of one layer, which is STACK.layer.N.
  struct Layer {
    const char* stack;
    std::array<const char*, 3> projections;  // Of queries, keys and values.
    const char *out_proj, *norm1, *linear1, *linear2, *norm2;
  } layer;

  // The head that classifies texts, which reads the first token's state.
  struct Head {
    const char* dense;
    BertDense activation;
    const char* out;
    bool dense_is_encoders = false;  // It lies under `scope`.
  } head;

  Index token_types = 0;  // The usual rows of its table of them; 0 if it has none.
  // Positions count from the padding id plus 1, and the rows before are never used.
  bool skips_positions = false;
  const char* relative_bias = nullptr;  // The table [buckets, heads] that all layers share.
};

EncoderFamily bert_family();
EncoderFamily distilbert_family();
EncoderFamily roberta_family();
EncoderFamily xlm_roberta_family();
EncoderFamily mpnet_family();

inline const std::vector<EncoderFamily>& encoder_families() {
  static const std::vector<EncoderFamily> all{bert_family(), distilbert_family(), roberta_family(),
                                              xlm_roberta_family(), mpnet_family()};
  return all;
}

// Null if there is none of that `model_type`.
inline const EncoderFamily* find_encoder_family(const std::string& type) {
  for (const EncoderFamily& family : encoder_families()) {
    if (family.type == type) return &family;
  }
  return nullptr;
}

// Calls `visit(theirs, ours)` for each module with a weight and a bias that only changes its name.
template <class Visit>
void for_each_module(const EncoderFamily& family, Index layers, const Visit& visit) {
  visit("embeddings.LayerNorm", "norm");
  const EncoderFamily::Layer& names = family.layer;
  for (Index i = 0; i < layers; ++i) {
    for (const auto& [theirs, ours] : {std::pair{names.out_proj, "self_attn.out_proj"},
                                       {names.norm1, "norm1"},
                                       {names.linear1, "linear1"},
                                       {names.linear2, "linear2"},
                                       {names.norm2, "norm2"}}) {
      visit(fmt::format("{}.layer.{}.{}", names.stack, i, theirs),
            fmt::format("encoder.layers.{}.{}", i, ours));
    }
  }
}

// Calls `visit(theirs, ours)` for each `in_proj` tensor of ours, and the three that it joins.
template <class Visit>
void for_each_projection(const EncoderFamily& family, Index layers, const Visit& visit) {
  for (Index i = 0; i < layers; ++i) {
    for (const char* part : {"weight", "bias"}) {
      std::array<std::string, 3> theirs;
      for (std::size_t k = 0; k < 3; ++k) {
        theirs[k] = fmt::format("{}.layer.{}.{}.{}", family.layer.stack, i,
                                family.layer.projections[k], part);
      }
      visit(theirs, fmt::format("encoder.layers.{}.self_attn.in_proj_{}", i, part));
    }
  }
}

inline constexpr const char* word_table_name = "embeddings.word_embeddings.weight";
inline constexpr const char* position_table_name = "embeddings.position_embeddings.weight";
inline constexpr const char* type_table_name = "embeddings.token_type_embeddings.weight";
inline constexpr const char* our_relative_bias =
    "encoder.layers.0.self_attn.relative_attention_bias.weight";

}  // namespace heed::models
