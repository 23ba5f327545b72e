// BERT's encoder (Devlin et al. 2019), and reading published BERT and DistilBERT models into it.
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
};

/// Word and position vectors, a layer norm, and post-norm encoder layers with GELU.
/// Parameters: `embed`, `positions`, `norm` and `encoder`.
class Bert : nn::Layer {
 public:
  explicit Bert(const nn::Scope& scope, const BertOptions& options = {});

  nn::TransformerResult<Sequences> operator()(
      const Sequences& tokens, AttentionWeights weights = AttentionWeights::none) const {
    return encode(embed(tokens), weights);
  }
  Sequences embed(const Sequences& tokens) const { return embed_(tokens); }
  nn::TransformerResult<Sequences> encode(const Sequences& words,
                                          AttentionWeights weights = AttentionWeights::none) const;

 private:
  nn::Embedding embed_;
  nn::LearnedPositions positions_;
  nn::LayerNorm norm_;
  nn::TransformerEncoder encoder_;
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
  std::optional<SentenceModules> sentence = {};
};

/// `model` is a folder or a huggingface.co name, as for `datasets::ModelFiles`. A field that
/// would give another answer in transformers than in heed is an error that names it.
PublishedBert read_bert(const std::string& model, const datasets::LocateOptions& options = {});

}  // namespace heed::models
