// A small bigru-attention, with an NgramBranch beside it.
#pragma once

#include "models/src/text/networks/parts.h"

namespace heed::models {

inline constexpr const char* ngrams_file = "ngrams.safetensors";

struct NgramSettings {
  Index order = 3;
  Index min_count = 2;
  double cost = 0.2;
  double weight = 0.3;
};

struct NgramArchitecture : BiGRUArchitecture {
  NgramArchitecture();
  void declare(SettingList& list) override;
  void use_demo_sizes() override;
  void prepare(Preparation& preparation) override;
  std::unique_ptr<TextNetwork> build(const nn::Scope& scope, const datasets::Vocabulary& vocabulary,
                                     const TextHead& head) const override;
  Lines solved_parameters() const override;
  void inherit_weights(TextModel& model, const TextModel& earlier, NamedTensors old,
                       const std::vector<Index>& kept) const override;
  std::shared_ptr<TextModel> after_pruning(std::shared_ptr<TextModel> model, double fraction,
                                           const datasets::TextDataset& examples) const override;
  void save_files(const std::filesystem::path& folder) const override;
  void load_files(const StoredModel& stored) override;

  NgramSettings ngram;
  std::shared_ptr<const NgramTable> table = std::make_shared<NgramTable>();
};

}  // namespace heed::models
