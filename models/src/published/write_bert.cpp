// From our names to the files of the transformers library.
#include <heed/autograd/shaping.h>
#include <heed/autograd/tape.h>
#include <heed/core/creation.h>
#include <heed/core/safetensors.h>
#include <heed/datasets/published_tokenizer.h>

#include "models/src/published/encoder_family.h"
#include "models/src/published/published_model.h"
#include "models/src/store/model_files.h"

namespace heed::models {
namespace {

// Where positions start after it, the padding id must be one that no text has. MPNet's is built in.
Index padding_id(const PublishedBert& encoder, const EncoderFamily& family) {
  if (family.relative_bias != nullptr) return 1;
  return encoder.vocabulary.special_ids().padding.value_or(0);
}

Index positions_skipped(const PublishedBert& encoder, const EncoderFamily& family) {
  return family.skips_positions ? padding_id(encoder, family) + 1 : 0;
}

// Type 0 is part of the positions already.
Tensor type_table(const PublishedBert& encoder, const EncoderFamily& family) {
  const Index second = encoder.vocabulary.token_template().second_type;
  Tensor table = zeros({std::max(family.token_types, second + 1), encoder.options.embedding});
  if (encoder.options.token_types) table[second].assign(encoder.weights.at("second_text"));
  return table;
}

NamedTensors their_weights(const PublishedBert& encoder, const EncoderFamily& family) {
  const NamedTensors& ours = encoder.weights;
  const bool classifies = !encoder.labels.empty(), tags = !encoder.tags.empty();
  const std::string scope = classifies || tags ? family.scope : "";
  const Index width = encoder.options.embedding, layers = encoder.options.layers;
  NamedTensors all;
  const auto copy = [&](const NamedTensors& from, const std::string& name, const std::string& to) {
    for (const char* part : {".weight", ".bias"}) all[to + part] = from.at(name + part);
  };
  all[scope + word_table_name] = ours.at("embed.weight");
  all[scope + position_table_name] =
      cat({zeros({positions_skipped(encoder, family), width}), ours.at("positions.weight")});
  if (family.token_types > 0) all[scope + type_table_name] = type_table(encoder, family);
  if (family.relative_bias != nullptr)
    all[scope + family.relative_bias] = ours.at(our_relative_bias);
  for_each_module(family, layers, [&](const std::string& theirs, const std::string& name) {
    copy(ours, name, scope + theirs);
  });
  for_each_projection(family, layers, [&](const auto& theirs, const std::string& name) {
    for (Index k = 0; k < 3; ++k)
      all[scope + theirs[k]] = slice(ours.at(name), 0, k * width, (k + 1) * width);
  });
  if (classifies) {
    copy(encoder.head_weights, "dense",
         (family.head.dense_is_encoders ? scope : "") + family.head.dense);
    copy(encoder.head_weights, "out", family.head.out);
  }
  if (tags) copy(encoder.head_weights, "out", "classifier");
  return all;
}

Json their_config(const PublishedBert& encoder, const EncoderFamily& family) {
  const BertOptions& sizes = encoder.options;
  const bool classifies = !encoder.labels.empty(), tags = !encoder.tags.empty();
  const std::string kind = classifies ? "ForSequenceClassification"
                           : tags     ? "ForTokenClassification"
                                      : "Model";
  Json config{{"architectures", {family.class_name + kind}},
              {"model_type", family.type},
              {"dtype", "float32"},
              {"vocab_size", encoder.vocabulary.size()},
              {"pad_token_id", padding_id(encoder, family)},
              {"max_position_embeddings", sizes.max_positions + positions_skipped(encoder, family)},
              {family.keys.embedding, sizes.embedding},
              {family.keys.heads, sizes.heads},
              {family.keys.layers, sizes.layers},
              {family.keys.feed_forward, sizes.feed_forward},
              {family.keys.activation, "gelu"}};
  if (family.keys.norm_eps != nullptr) config[family.keys.norm_eps] = sizes.norm_eps;
  if (family.token_types > 0) config["type_vocab_size"] = type_table(encoder, family).size(0);
  if (family.relative_bias != nullptr)
    config["relative_attention_num_buckets"] = sizes.relative_buckets;
  const std::vector<std::string>& labels = classifies ? encoder.labels : encoder.tags;
  for (std::size_t i = 0; i < labels.size(); ++i) {
    config["id2label"][std::to_string(i)] = labels[i];
    config["label2id"][labels[i]] = i;
  }
  if (classifies) {
    config["problem_type"] = encoder.regression    ? "regression"
                             : encoder.multi_label ? "multi_label_classification"
                                                   : "single_label_classification";
  }
  // Otherwise sentence-transformers puts a sigmoid on the score.
  if (encoder.scores_pairs)
    config["sbert_ce_default_activation_function"] = "torch.nn.modules.linear.Identity";
  return config;
}

}  // namespace

void write_encoder(const PublishedBert& encoder, const std::filesystem::path& folder) {
  const Tape unrecorded({.record = false});
  const EncoderFamily& family = *find_encoder_family(encoder.family);
  datasets::write_tokenizer({encoder.vocabulary, encoder.max_length, encoder.keep}, folder);
  save_safetensors(folder / weights_file, their_weights(encoder, family), {{"format", "pt"}});
  write_json(folder / config_file, their_config(encoder, family));
}

}  // namespace heed::models
