// The part of the `pretrained` architecture that is the same for every task: which encoder, and
// its sizes.
#pragma once

#include <heed/models/bert.h>
#include <heed/models/train_options.h>
#include <heed/nn/parameters.h>

#include "models/src/pipeline/settings.h"

namespace heed::models {

// [CLS] and [SEP], or their like.
inline constexpr Index markers_round_a_text = 2;

inline constexpr const char* random_encoder_note =
    "With from=none, the encoder is not pretrained: it starts from random weights. Name one with "
    "`settings` from=NAME";

// The vocabulary's template. One that was learnt has none, and marks with its padding id.
datasets::TokenTemplate markers_of(const datasets::Vocabulary& vocabulary);

// The scopes of a Bert's parameters, which `TrainOptions::freeze` keeps.
std::vector<std::string> encoder_scopes(bool has_token_types = false);

// Overwrites those of `parameters` that `given` has. Errors blame the model `from`.
void copy_published(const NamedTensors& given, const nn::Parameters& parameters,
                    const std::string& from);

struct EncoderSettings {
  void declare(SettingList& list);
  // `max_length` counts a text's tokens without the markers.
  void check(Index max_length) const;
  // Refuses `vectors`, and `freeze` with nothing to keep.
  void check_with(const TrainOptions& options) const;
  void use_demo_sizes();
  bool is_random() const { return from == "none"; }

  // Replaces each "auto" by the published model's value or, without one, by MiniLM's.
  void adopt(const PublishedBert* published, bool is_frozen = false);
  BertOptions options(const datasets::Vocabulary& vocabulary) const;

  // A trained encoder for `write_encoder`, as yet without a head. Its Bert is at the root of
  // `parameters`. It is an error if transformers has no such model.
  PublishedBert as_published(const nn::Parameters& parameters,
                             const datasets::Vocabulary& vocabulary, Index max_length) const;

  std::string from = "sentence-transformers/all-MiniLM-L6-v2";
  Auto<Index> embedding, vocabulary_size, layers, heads, feed_forward, max_positions;
  Index head_width = 0;
  Auto<double> norm_eps, layer_dropout;
  Auto<std::string> family;
  Auto<Index> relative_buckets;
};

}  // namespace heed::models
