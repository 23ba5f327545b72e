// How probable a language model finds a text. None of this records, whatever tape the caller has.
#pragma once

#include "models/src/generate/gpt_model.h"
#include "models/src/generate/windows.h"

namespace heed::models {

// The tokens that the model reads at once while it scores. It predicts each token but a text's
// first few from at least half as many.
Index scoring_length(const GptModel& model);

// A sum of cross-entropies.
struct LossSum {
  double mean() const { return nats / static_cast<double>(tokens); }

  double nats = 0;
  Index tokens = 0;
};

struct StreamLosses {
  LossSum all;
  LossSum unseen;  // Of the tokens that are not marked as seen, each in its whole context.
};

// With `is_shared`, the ranks divide the work.
StreamLosses stream_losses(const GptModel& model, const std::vector<TokenStream>& streams,
                           bool is_shared, const OnProgress& on_progress);

// Only a `record` can give an overlap.
TestScores<LanguageScores> score_corpus(const GptModel& model, const datasets::Corpus& data,
                                        bool is_shared, const OnProgress& on_progress = {},
                                        const datasets::RowRecord* record = nullptr);

std::vector<TokenSurprise> token_surprises(const GptModel& model, std::string_view text);

}  // namespace heed::models
