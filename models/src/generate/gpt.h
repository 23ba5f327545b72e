// A decoder-only Transformer from token ids to logits, in any family's form.
#pragma once

#include <heed/autograd/products.h>
#include <heed/nn/causal_transformer.h>
#include <heed/nn/embedding.h>
#include <heed/nn/functional/linear_cross_entropy.h>
#include <heed/nn/positions.h>

namespace heed::models {

// All that decides a network's answers, beside its weights. A family leaves alone what it lacks.
struct GptOptions {
  std::string family = "llama";
  Index vocabulary_size = 0;  // Rows of the embedding, which may outnumber the tokens.
  Index embedding = 0, layers = 0, heads = 0, kv_heads = 0, head_width = 0, feed_forward = 0;
  Index max_positions = 0;
  Index sliding_window = 0;         // The keys that a query sees, its own among them; 0 for all.
  std::string activation = "silu";  // As transformers calls it.
  double norm_eps = 1e-5;
  bool ties_output = true, attention_bias = false, mlp_bias = false;
  std::string rope_type = "default";
  double rope_theta = 10'000;
  double rope_factor = 1;                            // Of the types "linear" and "llama3".
  double rope_low_factor = 1, rope_high_factor = 4;  // These three are of "llama3".
  Index rope_positions = 0;
};

// The parameters have the names of LlamaForCausalLM's, and learned positions are
// `model.embed_positions`.
class Gpt {
 public:
  // A network that will be given its weights need not draw any.
  Gpt(const nn::Scope& scope, const GptOptions& options, double dropout, bool draws_weights);

  // [tokens, embedding]. With `recomputes`, a tape keeps only each layer's input.
  Sequences states(const Sequences& ids, bool recomputes = false) const;
  // For ids that follow those in `cache`, and then join them.
  Sequences states(const Sequences& ids, nn::KeyValueCache& cache) const;
  // [rows, embedding] to [rows, vocabulary]
  Tensor logits(const Tensor& states) const { return linear(states, output_); }
  // The cross-entropy of each of `targets`. Only a chunk of the logits exists at a time.
  Tensor losses(const Tensor& states, const Tensor& targets,
                Reduction reduction = Reduction::none) const;

 private:
  Sequences embedded(const Sequences& ids, const std::vector<Index>& first) const;

  std::optional<nn::Embedding> embed_;
  std::optional<nn::LearnedPositions> positions_;
  std::vector<nn::CausalTransformerLayer> layers_;
  std::optional<detail::AnyNorm> norm_;
  Tensor output_;  // [vocabulary, embedding]
  double dropout_;
};

Index count_gpt_parameters(const GptOptions& options);

}  // namespace heed::models
