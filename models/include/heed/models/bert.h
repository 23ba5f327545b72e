// BERT's encoder (Devlin et al. 2019), and reading published models into it: BERT, DistilBERT,
// RoBERTa, XLM-RoBERTa and MPNet.
//
//     const PublishedBert published = read_bert("distilbert/distilbert-base-uncased");
//     nn::Parameters parameters;
//     const Bert bert(parameters.root(), published.options);
//     parameters.load_state(published.weights);
//     bert(sequences<Index>({published.encode("Not bad at all.")})).outputs;  // [7, 768]
#pragma once

#include <heed/datasets/locate.h>
#include <heed/datasets/vocabulary.h>
#include <heed/models/pooling.h>
#include <heed/nn/embedding.h>
#include <heed/nn/positions.h>
#include <heed/nn/transformer.h>

namespace heed::models {

/// The default sizes are MiniLM's.
struct BertOptions {
  Index vocabulary_size = 30'522;
  Index embedding = 384;
  Index heads = 12;
  Index layers = 6;
  Index feed_forward = 1536;
  Index max_positions = 512;
  double norm_eps = 1e-12;
  /// After the first norm, and on each residual branch.
  double dropout = 0.1;
  /// 0 means the width over the heads.
  Index head_width = 0;
  /// T5's buckets of relative position biases, which all layers share. MPNet has 32.
  Index relative_buckets = 0;
  /// Whether the tokens of a pair's second text get a vector of their own.
  bool token_types = false;
};

/// Word and position vectors, a layer norm, and post-norm encoder layers with GELU.
/// Parameters: `embed`, `positions`, `norm`, `encoder` and, with token types, `second_text`.
class Bert : nn::Layer {
 public:
  explicit Bert(const nn::Scope& scope, const BertOptions& options = {});

  nn::TransformerResult<Sequences> operator()(
      const Sequences& tokens, AttentionWeights weights = AttentionWeights::none) const {
    return encode(embed(tokens), weights);
  }
  Sequences embed(const Sequences& tokens) const { return embed_(tokens); }
  /// `words` with their token types, i64 [tokens]: 1 for a pair's second text, and else 0. Without
  /// the option `token_types`, they make no difference.
  Sequences with_types(const Sequences& words, const Tensor& types) const;
  nn::TransformerResult<Sequences> encode(const Sequences& words,
                                          AttentionWeights weights = AttentionWeights::none) const;

 private:
  nn::Embedding embed_;
  nn::LearnedPositions positions_;
  nn::LayerNorm norm_;
  nn::TransformerEncoder encoder_;
  Tensor second_text_;
  double dropout_;
};

/// What stands between the pooled vector and the output layer: nothing, or a dense layer with this.
enum class BertDense { none, tanh, relu };

/// How a sentence-transformers model makes one vector of a text: pooling, any dense layer, and any
/// scaling to length 1.
struct SentenceModules {
  /// If not empty, what heed lacks of these. The next four fields then mean nothing.
  std::string unsupported = {};
  Pool pool = Pool::mean;
  BertDense dense = BertDense::none;
  NamedTensors weights = {};  ///< Of `dense`.
  bool normalize = false;
  Index max_length = 0;  ///< In place of the PublishedBert's.
};

struct PublishedBert {
  /// The ids of [CLS], the text's word pieces and [SEP].
  std::vector<Index> encode(std::string_view text) const;
  /// The same, with a longer text cut to `length` ids as `keep` says.
  std::vector<Index> encode(std::string_view text, Index length) const;

  /// Moves any `second_text` into `weights`, and turns on `options.token_types`.
  void use_token_types();

  BertOptions options;
  datasets::Vocabulary vocabulary;
  /// Under Bert's names. Every token counts as one of a first sentence.
  NamedTensors weights;
  /// For a model that was trained to classify texts: its labels, and its `dense` and `out` layers.
  std::vector<std::string> labels = {};
  bool multi_label = false;
  BertDense dense = BertDense::none;
  NamedTensors head_weights = {};
  /// Its `out` layer gives real values, not the labels' logits.
  bool regression = false;
  /// The most ids that it takes, [CLS] and [SEP] among them, and what it keeps of a longer text.
  Index max_length = 0;
  datasets::Keep keep = datasets::Keep::start;
  /// Of a sentence-transformers model. A classifier that heed exported with mean pooling has its
  /// `pool` here; any other reads the first token.
  std::optional<SentenceModules> sentence = {};
  /// For a model that was trained to tag tokens: its tags. `head_weights` then has its `out` layer.
  std::vector<std::string> tags = {};
  /// What the tokens of a pair's second text add, or undefined if the model has no token types.
  Tensor second_text = {};
  std::string family = "bert";  ///< Its `model_type`.
  bool scores_pairs = false;    ///< For writing: it is a regressor that takes only pairs of texts.
};

/// `model` is a folder or a huggingface.co name, as for `datasets::ModelFiles`. A field that
/// would give another answer in transformers than in heed is an error that names it.
PublishedBert read_bert(const std::string& model, const datasets::LocateOptions& options = {});

}  // namespace heed::models
