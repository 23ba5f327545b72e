// A trained language model: its tokens and its network.
#pragma once

#include <heed/models/language_model.h>

#include "models/src/generate/architecture.h"
#include "models/src/pipeline/model_state.h"
#include "models/src/published/published_decoder.h"

namespace heed::models {

inline constexpr const char* generation_task_id = "text-generation";

struct GptModel : ModelState, GptParts {
  GptModel(ModelConfig its_config, const std::shared_ptr<const GptArchitecture>& its_architecture,
           GptParts parts, const WeightSource& weights);
  static const GptModel& of(const Model& model) {
    return static_cast<const GptModel&>(model.state());
  }
  static std::shared_ptr<GptModel> load(const StoredModel& stored);
  static std::shared_ptr<GptModel> adopt(PublishedModel& published);

  const GptArchitecture& architecture() const {
    return static_cast<const GptArchitecture&>(ModelState::architecture());
  }
  Json save_parts(const std::filesystem::path& staging) const override;
  Lines export_files(const std::filesystem::path& out) const override;

  bool keeps_packed_weights() const override { return true; }

  // Whether every window must begin with the start token, as a published Llama's always did.
  bool restarts_windows() const {
    return !architecture().is_from_scratch() && !vocabulary.token_template().prefix.empty();
  }

  std::optional<Gpt> network;
};

}  // namespace heed::models
