// `auto`: a linear model of word and character n-grams, chosen by cross-validation. It may also
// read a published encoder's vectors, and be blended with an ngram-attention network.
#pragma once

#include "models/src/text/auto/sentence_encoder.h"
#include "models/src/text/linear/linear_model.h"
#include "models/src/text/ngrams/ngram_attention.h"
#include "models/src/text/text_model.h"

namespace heed::models {

inline constexpr const char* features_file = "features.safetensors";
inline constexpr const char* pieces_file = "pieces.json";
inline constexpr const char* encoder_scope = "encoder";
inline constexpr const char* no_encoder = "none";

// An `auto` model before it has parameters, or taken apart again.
struct AutoParts {
  sparse::LinearModel linear;
  std::shared_ptr<const PublishedBert> encoder;  // Or null.
  NamedTensors encoder_weights;
  std::shared_ptr<TextModel> network;  // Or null.
  float network_share;                 // Its outputs count times this.
};

// Its base has the settings of the network.
struct AutoArchitecture : NgramArchitecture {
  AutoArchitecture() { max_length = 10'000; }

  void declare(SettingList& list) override;
  void check_with(const TrainOptions& options) const override;
  void use_demo_sizes() override { network = false; }
  bool takes_demo_sizes() const override { return !has_network_settings(); }
  bool reads_spelling() const override { return true; }
  void check_update(const Training& training, const datasets::TextDataset& train) const override;
  std::shared_ptr<TextModel> train(const Course& course) const override;
  std::unique_ptr<TextNetwork> build(const nn::Scope& scope, const datasets::Vocabulary& vocabulary,
                                     const TextHead& head) const override;
  Lines solved_parameters() const override;
  std::shared_ptr<TextModel> pruned(const TextModel& model, const Pruning& pruning) const override;
  void save_files(const std::filesystem::path& folder) const override;
  void load_files(const StoredModel& stored) override;

  // Whether the user has chosen any.
  bool has_network_settings() const;
  // That of the network alone.
  std::unique_ptr<TextArchitecture> network_architecture() const;
  // A model with these settings, and those of any network among the parts.
  std::shared_ptr<TextModel> assembled(AutoParts parts, ModelConfig config,
                                       std::shared_ptr<const TextHead> head,
                                       datasets::Vocabulary vocabulary) const;

  std::string from = no_encoder;
  Auto<bool> network;
  Auto<double> cost;
  Index network_length = 1000;

  // Without its weights and bias, which are parameters.
  std::shared_ptr<const sparse::LinearModel> layout;
  std::shared_ptr<const PublishedBert> encoder;

 private:
  bool is_for_network(const Setting& setting) const;
  AutoParts parts_of(const TextModel& model) const;
};

// The text as the encoder gets it: only the tokens that are read, with single spaces.
std::string spelt_out(const TextInput& input);

// The format heed-features: a linear model's n-grams and layout, and any encoder's sizes.
void save_features(const std::filesystem::path& path, const sparse::LinearModel& layout,
                   const PublishedBert* encoder);
sparse::LinearModel load_features(const detail::InputFile& file, Json& encoder);

}  // namespace heed::models
