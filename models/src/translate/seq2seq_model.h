// A trained model that writes text: its tokens and its network.
#pragma once

#include <heed/models/search.h>
#include <heed/models/text_metrics.h>
#include <heed/models/translator.h>

#include "models/src/pipeline/model_state.h"
#include "models/src/pipeline/training.h"
#include "models/src/translate/architecture.h"

namespace heed::models {

// One input as the network reads it.
struct Source {
  Tensor values;  // Token ids and the end token, or [frames, bands].
  Index cut = 0;
  bool is_blank = false;
  datasets::Passage passage = {};  // For a text: the part that `values` hold,
  std::vector<Source> later = {};  // and any parts after it.
};

struct Seq2SeqModel : ModelState {
  Seq2SeqModel(ModelConfig its_config,
               const std::shared_ptr<const Seq2SeqArchitecture>& its_architecture,
               datasets::Codecs its_codecs, const WeightSource& weights);
  static const Seq2SeqModel& of(const Model& model) {
    return static_cast<const Seq2SeqModel&>(model.state());
  }

  const Seq2SeqArchitecture& architecture() const {
    return static_cast<const Seq2SeqArchitecture&>(ModelState::architecture());
  }
  Json save_parts(const std::filesystem::path& staging) const override {
    codecs.save(staging / vocabulary_file);
    return Json::object();
  }

  const char* source_unit() const { return architecture().listening ? "frame" : "token"; }

  // An error unless the model takes that kind of source.
  void check_takes(bool speech) const;
  Source read(std::string_view text) const;
  Source read_passage(datasets::Passage passage) const;
  SourceLosses losses(std::string_view text, std::string_view output) const;
  Source read(const datasets::Audio& audio) const;

  SearchOptions search_options(const DecodeOptions& options) const;
  Translation translation(const Source& source, const std::vector<Hypothesis>& found,
                          const DecodeOptions& options) const;
  // These never record or drop out, whatever tape the caller has.
  std::vector<Translation> translate(const std::vector<Source>& batch, Index first,
                                     const DecodeOptions& options) const;
  std::vector<Translation> translate_all(Index count, const std::function<Source(Index)>& source_at,
                                         const DecodeOptions& options) const;
  Alignment align(const Source& source, const DecodeOptions& options) const;
  // Weights that are not finite give a loss that is not. Only `record` can give an overlap.
  TestScores<TranslationEvaluation> evaluate(const datasets::PairDataset& data,
                                             const TranslationEvaluationOptions& options,
                                             const datasets::RowRecord* record = nullptr) const;

  datasets::Codecs codecs;
  std::optional<Seq2Seq> network;
  std::optional<Model> first_model;  // That of `init`, to compare with. It is not stored.
};

// The data is in the direction in which the model reads.
std::shared_ptr<Seq2SeqModel> fit_seq2seq(const datasets::PairDataset& train,
                                          const datasets::PairDataset& validation,
                                          const Training& training, const Run& run);

// The right answers at the positions `rows`.
References references_of(const datasets::PairDataset& data, const std::vector<Index>& rows);

// Each target as a source. Any alternatives no longer apply.
inline datasets::PairDataset reversed(datasets::PairDataset data) {
  return {std::move(data.targets), std::move(data.sources), std::move(data.recordings)};
}

}  // namespace heed::models
