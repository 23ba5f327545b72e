// The `pretrained` architecture of an embedder.
#pragma once

#include "models/src/published/encoder_settings.h"
#include "models/src/published/sentence_modules.h"

namespace heed::models {

enum class PairLoss { in_batch, cosent, mse };

struct EmbedArchitecture : Pretrained<Architecture> {
  EmbedArchitecture() { lr = 5e-5; }
  static std::unique_ptr<EmbedArchitecture> with_defaults();

  void declare(SettingList& list) override;
  void check() const override;

  // Replaces each "auto" that the data does not decide by the published model's value. Without
  // such a model, `own` is the default head.
  void adopt(const PublishedBert* published, const SentenceHead& own);
  // Without the weights.
  SentenceHead head() const;

  Auto<Pool> pool;
  Auto<SentenceDense> dense;
  Auto<Index> dense_width, dimensions, max_length;
  Auto<datasets::Keep> keep;
  Auto<std::string> prompt;  // Empty for none.
  Auto<PairLoss> loss;
  double scale = 20;
};

BundledModel pretrained_embedder();

}  // namespace heed::models
