// How a text classifier's network plugs into the pipeline and the catalog, and what they share.
#pragma once

#include <heed/datasets/documents.h>
#include <heed/models/class_scores.h>
#include <heed/models/pooling.h>
#include <heed/nn/embedding.h>

#include "models/src/pipeline/settings.h"
#include "models/src/text/compress/units.h"

namespace heed::models {

// Every network has these, and keeps any pooling attention under "pool".
inline constexpr const char* embedding_weight = "embed.weight";
inline constexpr const char* output_bias = "out.bias";

struct TextNetwork {
  std::function<Sequences(const Sequences& tokens)> embed;
  std::function<ClassScores(const datasets::Documents& words, Attention)> classify;
};

struct TextSizes {
  Index vocabulary;
  Index classes;
  bool multi_label;
  // Of [CLS] and [SEP], among word pieces.
  Index start_id = 0, end_id = 0;
};

struct TextArchitecture {
  std::string name;
  std::string description;
  std::vector<Setting> settings;
  Settings demo_settings;
  bool reads_sentences = false;
  bool has_ngrams = false;     // The pipeline puts an NgramBranch beside the network.
  bool is_pretrained = false;  // Its vocabulary and first weights may be a published model's.
  // Multiplies the automatic number of epochs.
  double epoch_scale = 1;

  // Throws a SettingError for settings that cannot work together.
  void (*check)(const Settings& settings) = nullptr;
  TextNetwork (*build)(const nn::Scope& scope, const TextSizes& sizes, const Settings& settings);
  // Lowers the sizes in the plan's settings, and says which weights belong to each unit.
  void (*prune)(PruningPlan& plan);
};

// Layers cannot be copied, and a std::function must be.
template <class Model>
TextNetwork as_network(Model model) {
  const auto shared = std::make_shared<const Model>(std::move(model));
  return {[shared](const Sequences& tokens) { return shared->embed(tokens); },
          [shared](const datasets::Documents& words, Attention attention) {
            if constexpr (requires { shared->classify(words); }) {
              return shared->classify(words, attention);
            } else {
              return shared->classify(words.joined(), attention);
            }
          }};
}

// Small first vectors, so that what a rare word has learnt outweighs them.
nn::Embedding word_table(const nn::Scope& scope, Index vocabulary_size, Index width);

inline AttentionWeights weights_for(Attention attention) {
  return attention == Attention::keep ? AttentionWeights::received : AttentionWeights::none;
}

// Those of `maps` that have weights, if any are wanted.
std::vector<AttentionMap> kept(Attention attention, std::vector<AttentionMap> maps);

// A network's own settings among those of every text classifier, whose `defaults` it may change.
// An empty default leaves a setting out.
std::vector<Setting> with_text_settings(const std::vector<Setting>& own, const Settings& defaults);

std::vector<Setting> with_pooling_settings(std::vector<Setting> own,
                                           const std::string& default_pool);
PoolingOptions pooling_options(const Settings& settings);
// What reads the features from `first` on, of `width` that the pooling is given.
UnitPlaces pooling_inputs(const Settings& settings, Index width, Index first);

std::vector<Setting> self_attention_settings(const std::string& default_heads);
std::optional<Index> window_of(const Settings& settings);
Setting head_width_setting();
void check_encoder_heads(const Settings& settings);

TextArchitecture bigru_attention_architecture();
TextArchitecture han_architecture();
TextArchitecture structured_attention_architecture();
TextArchitecture cnn_architecture();
TextArchitecture cnn_attention_architecture();
TextArchitecture transformer_architecture();
TextArchitecture ngram_attention_architecture();
TextArchitecture pretrained_architecture();

const TextArchitecture& text_architecture(const std::string& name);

}  // namespace heed::models
