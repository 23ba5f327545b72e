#pragma once

#include <heed/models/search.h>
#include <heed/models/translator.h>

#include "models/src/pipeline/weights.h"
#include "models/src/store/model_files.h"
#include "models/src/translate/architecture.h"

namespace heed::models {

// One input as the network reads it.
struct Source {
  Tensor values;  // Token ids and the end token, or [frames, bands].
  Index cut = 0;
  bool is_blank = false;
};

struct Translator::State {
  State(ModelConfig its_config, datasets::Codecs its_codecs, const WeightSource& weights);
  static std::shared_ptr<State> load(const std::filesystem::path& folder);

  // An error unless the model takes that kind of source.
  void check_takes(bool speech) const;
  Source read(std::string_view text) const;
  Source read(const datasets::Audio& audio) const;

  SearchOptions search_options(const DecodeOptions& options) const;
  Translation translation(const Source& source, const std::vector<Hypothesis>& found,
                          const DecodeOptions& options) const;
  // Calls visit(position of the first, sources) for consecutive batches, of a size that suits
  // `rows` rows for each source.
  static void for_each_batch(Index first, Index count,
                             const std::function<Source(Index)>& source_at, Index rows,
                             const std::function<void(Index, const std::vector<Source>&)>& visit);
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

  ModelConfig config;
  const Seq2SeqArchitecture& architecture;
  datasets::Codecs codecs;
  nn::Parameters parameters;
  Seq2Seq network;
  Index max_length;
  TrainingReport report;
};

bool reverses(const Settings& settings);
// Each target as a source. Any alternatives no longer apply.
inline datasets::PairDataset reversed(const datasets::PairDataset& data) {
  return {data.targets, data.sources, data.recordings};
}

Sequences packed(const std::vector<Source>& batch);

}  // namespace heed::models
