// The `pretrained` architecture of an embedder.
#pragma once

#include "models/src/pipeline/architecture.h"
#include "models/src/published/encoder_settings.h"
#include "models/src/published/sentence_modules.h"

namespace heed::models {

enum class PairLoss { in_batch, cosent, mse };

struct EmbedArchitecture : Architecture {
  EmbedArchitecture();
  static std::unique_ptr<EmbedArchitecture> with_defaults();

  void declare(SettingList& list) override;
  void check() const override;
  void use_demo_sizes() override;
  // A published model has sizes of its own.
  bool takes_demo_sizes() const override { return !is_chosen(encoder.from) || encoder.is_random(); }

  // Replaces each "auto" that the data does not decide by the published model's value. Without
  // such a model, `own` is the default head.
  void adopt(const PublishedBert* published, const SentenceHead& own);
  // Replaces the others, for a model that is taken as it is.
  void skip_training();
  // Without the weights.
  SentenceHead head() const;

  EncoderSettings encoder;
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
