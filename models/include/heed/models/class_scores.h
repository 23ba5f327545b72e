// What the bundled text classifiers' networks return. Each network is `classify(embed(tokens))`, in
// two halves so that the word vectors between them can be perturbed or explained.
#pragma once

#include <heed/autograd/attention.h>

#include <string>
#include <vector>

namespace heed::models {

/// Where one layer looked.
struct AttentionMap {
  std::string name;
  /// One sequence for each text, [places, heads].
  Sequences weights;
  /// Tokens in each place, or 0 where the places are sentences.
  Index tokens_per_place = 1;
};

/// Whether a network returns its attention, which self-attention has to gather.
enum class Attention { skip, keep };

struct ClassScores {
  Tensor logits;  ///< [batch, classes]
  std::vector<AttentionMap> attention = {};
  /// To add to the loss; undefined if there is none.
  Tensor penalty = {};
};

}  // namespace heed::models
