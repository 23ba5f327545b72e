// A trained model of texts or of pairs: a vocabulary, a network, and a head that gives its outputs
// their meaning.
#pragma once

#include "models/src/pipeline/model_state.h"
#include "models/src/pipeline/rank_share.h"
#include "models/src/text/architecture.h"
#include "models/src/text/views.h"

namespace heed::models {

// Inputs to answer. `pairs` is empty, or has the second text of each.
struct TextRows {
  std::span<const std::string> texts, pairs = {};
};

// A model's answers to some consecutive texts.
struct ScoredTexts {
  Index first;
  Tensor outputs;  // f64 [texts, outputs]
  std::vector<Index> tokens_cut;
  std::vector<bool> has_known_token;  // Without one, the outputs say nothing of a text.
};

class TextModel : public ModelState {
 public:
  TextModel(ModelConfig its_config, const std::shared_ptr<const TextArchitecture>& its_architecture,
            std::shared_ptr<const TextHead> its_head, datasets::Vocabulary its_vocabulary,
            const WeightSource& weights);
  static const TextModel& of(const Model& model) {
    return static_cast<const TextModel&>(model.state());
  }

  const TextArchitecture& architecture() const {
    return static_cast<const TextArchitecture&>(ModelState::architecture());
  }
  Json save_parts(const std::filesystem::path& folder) const override;
  Lines export_files(const std::filesystem::path& out) const override {
    return architecture().can_export() ? architecture().export_files(*this, out)
                                       : ModelState::export_files(out);
  }
  // The same model with another architecture, or other weights. It has no report, and is not int8.
  std::shared_ptr<TextModel> rebuilt(std::unique_ptr<Architecture> other,
                                     const WeightSource& weights) const;

  TextInput read(std::string_view text, SecondText pair = {}) const;
  // f64 [texts, outputs]. It never records or drops out, whatever tape the caller has.
  Tensor outputs(const std::vector<TextInput>& inputs) const;
  // How many tokens to give that at once.
  Index tokens_per_batch() const;
  // Visits `count` texts from `first`, in order, a batch at a time.
  void score(const TextRows& rows, Index first, Index count,
             const std::function<void(const ScoredTexts&)>& visit) const;

  std::vector<Caveat> caveats(Index tokens_cut, bool has_known_token, bool is_pair) const;

  // What `items_of(scored)` gives for each batch, joined. Ranks may share the work.
  template <class Item, class ItemsOf>
  std::vector<Item> score_all(const datasets::TextDataset& data, const EvaluationOptions& options,
                              const ItemsOf& items_of) const {
    const RankShare own = scoring_share(*this, data, data.size(), options.across_ranks);
    return own.gather<Item>([&] {
      std::vector<Item> made;
      score({data.texts, data.pairs}, own.first(), own.size(), [&](const ScoredTexts& scored) {
        std::ranges::move(items_of(scored), std::back_inserter(made));
        own.report(options.on_progress, scored.first - own.first() + scored.outputs.size(0));
      });
      return made;
    });
  }

  // Why one text gets its value of `output`: the log-odds of a class, or the number itself.
  Attribution attribution(std::string_view text, SecondText pair, Index output) const;

  std::shared_ptr<const TextHead> head;
  datasets::Vocabulary vocabulary;
  std::unique_ptr<TextNetwork> network;
  bool has_vectors = false;      // Whether its word vectors came from a file.
  bool may_be_reranker = false;  // A published model with one output, and no sign of its inputs.
};

// Throws unless there are as many of each.
TextRows pair_rows(const Lines& texts, const Lines& pairs);

// A copy with int8 weights.
Model quantized_text_model(const Model& model);
// As `TextClassifier::pruned`.
Model pruned_text_model(const Model& model, double fraction, const datasets::TextDataset& train,
                        const datasets::TextDataset& validation, const PruneOptions& options);

}  // namespace heed::models
