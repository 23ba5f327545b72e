// A text architecture's layers, as the pipeline calls them.
#pragma once

#include <heed/datasets/text_loader.h>
#include <heed/models/class_scores.h>
#include <heed/models/prediction.h>

#include "models/src/pipeline/lists.h"
#include "models/src/text/head.h"

namespace heed::models {

// Every network has these.
inline constexpr const char* embedding_weight = "embed.weight";
inline constexpr const char* output_weight = "out.weight";
inline constexpr const char* output_bias = "out.bias";

// [tokens, embedding], to add to a training batch's word vectors.
using SideInput = std::function<Tensor(const datasets::TextBatch&)>;

// A text as a model reads it, after any cut. A pair has two sentences of `ids`.
struct TextInput {
  datasets::Document ids;
  // Only for an architecture that `reads_spelling`.
  std::string_view text = {};
  std::vector<datasets::Token> tokens = {};
  Index tokens_cut = 0;
};

inline datasets::Documents ids_of(const std::vector<TextInput>& inputs) {
  return datasets::documents(mapped(inputs, &TextInput::ids));
}

// The training that is about to begin.
struct Lesson {
  const datasets::TextDataset& examples;
  const TrainOptions& options;
  bool has_seen_examples;  // Whether the present weights were learnt from them.
  bool began_in_release_1;
};

class TextNetwork {
 public:
  virtual ~TextNetwork() = default;

  // The two halves that learn by gradient.
  virtual Sequences embed(const Sequences& tokens) const = 0;
  virtual ClassScores classify(const datasets::Documents& words, Attention attention) const = 0;
  // The whole model's answer.
  virtual ClassScores predict(const std::vector<TextInput>& inputs, Attention attention) const {
    const datasets::Documents ids = ids_of(inputs);
    return classify(ids.with_values(embed(ids.sentences).values()), attention);
  }

  // The rest is for a network with parts that are solved for, and not learnt by gradient.

  // Solves them, and returns the side input of the lesson's batches.
  virtual SideInput solve(TextModel& /*model*/, const Lesson& /*lesson*/) { return {}; }
  // That of any other batches.
  virtual SideInput side_input() const { return {}; }
  // How many numbers they hold for each token, which bounds a batch.
  virtual Index values_per_token() const { return 1; }
  // What each n-gram of one text adds to a score whose gradient for the outputs is `slope`.
  virtual std::vector<ExplainedNgram> ngrams(const Sequences& /*tokens*/,
                                             const Tensor& /*slope*/) const {
    return {};
  }
};

// One of the public networks, such as CNN.
template <class Layers>
std::unique_ptr<TextNetwork> as_network(Layers layers) {
  struct Wrapped final : TextNetwork {
    explicit Wrapped(Layers&& given) : own(std::move(given)) {}
    Sequences embed(const Sequences& tokens) const override { return own.embed(tokens); }
    ClassScores classify(const datasets::Documents& words, Attention attention) const override {
      if constexpr (requires(const Layers& kind) { kind.classify(words); }) {
        return own.classify(words, attention);
      } else {
        return own.classify(words.joined(), attention);
      }
    }

    Layers own;
  };
  return std::make_unique<Wrapped>(std::move(layers));
}

}  // namespace heed::models
