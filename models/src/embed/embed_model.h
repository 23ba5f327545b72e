// What stands behind an Embedder.
#pragma once

#include <heed/models/embedder.h>

#include "models/src/embed/architecture.h"
#include "models/src/pipeline/model_state.h"
#include "models/src/published/sentence_network.h"

namespace heed::models {

class PublishedModel;

// A text as the network reads it.
struct EmbedInput {
  std::vector<Index> ids;  // With the markers.
  Index tokens_cut = 0;
};

class EmbedModel : public ModelState {
 public:
  EmbedModel(ModelConfig its_config, const std::shared_ptr<const EmbedArchitecture>& settled,
             datasets::Vocabulary its_vocabulary, const WeightSource& weights);
  static const EmbedModel& of(const Model& model) {
    return static_cast<const EmbedModel&>(model.state());
  }

  static std::shared_ptr<EmbedModel> load(const StoredModel& stored);
  // A published encoder as it is, without any head that classifies or tags.
  static std::shared_ptr<EmbedModel> adopt(PublishedModel& published);
  // The same for heed's own `pretrained` model of another task.
  static std::shared_ptr<EmbedModel> encoder_of(const Model& other);

  const EmbedArchitecture& architecture() const {
    return static_cast<const EmbedArchitecture&>(ModelState::architecture());
  }
  Json save_parts(const std::filesystem::path& staging) const override;
  Lines export_files(const std::filesystem::path& staging) const override;
  // With weights of its own, and no report.
  std::shared_ptr<EmbedModel> copy() const;

  // The text after its prefix, or else after the model's prompt.
  std::string prompted(std::string_view text, const EmbedOptions& options) const;
  EmbedInput read(std::string_view text, const EmbedOptions& options = {}) const;
  // Visits the vectors of inputs 0 to `count`, in order. It asks for one batch of them at a time.
  void embed(Index count, const std::function<EmbedInput(Index)>& input,
             const std::function<void(TextVector)>& visit) const;

  datasets::Vocabulary vocabulary;
  std::optional<SentenceNetwork> network;
  // Of a model that was just trained: the one that it started as.
  std::shared_ptr<const EmbedModel> untrained;
  // And its data's second texts, if those are a set of answers that new texts must choose among.
  Lines answers;
};

}  // namespace heed::models
