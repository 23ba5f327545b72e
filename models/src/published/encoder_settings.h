// The part of the `pretrained` architecture that is the same for every task: which encoder, its
// sizes, and how it is fine-tuned.
#pragma once

#include <heed/models/bert.h>
#include <heed/models/train_options.h>
#include <heed/nn/parameters.h>

#include "models/src/pipeline/architecture.h"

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
  bool is_random() const { return from == "none"; }

  // Replaces each "auto" by the published model's value or, without one, by MiniLM's.
  void adopt(const PublishedBert* published, bool is_frozen = false);
  // The most tokens of a text that it has room for, once it has adopted `published`.
  Index longest_text(const PublishedBert* published) const;
  // Default learning rates suit MiniLM. The usual ones of wider encoders fall as the width's
  // square.
  double lr_scale() const {
    const double ratio =
        static_cast<double>(BertOptions().embedding) / static_cast<double>(*embedding);
    return std::min(1.0, ratio * ratio);
  }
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

// What the `pretrained` architectures of all tasks derive from. `Base` is the task's Architecture.
template <class Base>
struct Pretrained : Base {
  Pretrained() {
    this->optimizer = OptimizerKind::adamw;
    this->weight_decay = 0.01;
    this->fewest_epochs = 0;
  }

  void use_demo_sizes() override {
    encoder.from = "none";
    encoder.vocabulary_size = 10'000;
    encoder.embedding = 32;
    encoder.heads = 2;
    encoder.layers = 1;
    encoder.feed_forward = 64;
    this->lr = 0.003;
    this->epochs = 2;
  }
  // A published model has sizes of its own.
  bool takes_demo_sizes() const override {
    return !this->is_chosen(encoder.from) || encoder.is_random();
  }

  // Replaces "auto" in the recipe, for the published model `from`, which will not be trained.
  void skip_training(const std::string& from) {
    encoder.from = from;
    this->epochs = 0;
    this->batch_size = 32;
  }

  EncoderSettings encoder;
};

}  // namespace heed::models
