// Sentence embeddings: a vector for each text, for search, clustering and finding duplicates.
#pragma once

#include <heed/models/evaluation.h>
#include <heed/models/model.h>

namespace heed::models {

/// The `Model::task` of an Embedder.
inline constexpr const char* embedding_task = "text-embedding";

/// An Embedder's answer for one text.
struct TextVector {
  /// Of length 1, so the dot product of two is their cosine.
  std::vector<float> vector;
  /// Tokens that were not read, because the text is longer than `max_length`.
  Index tokens_cut = 0;
  /// Whether most of its tokens are unknown to the model, so that the vector says little of it.
  bool is_mostly_unknown = false;
  /// Tokens that were read, with the special ones.
  Index tokens = 0;
};

/// The dot product of the two, from -1 to 1. Vectors of different widths are an error.
double cosine(const TextVector& a, const TextVector& b);

/// How to embed.
struct EmbedOptions {
  /// Goes before each text, in place of the model's `prompt`. E5 models expect "query: ".
  std::optional<std::string> prefix = {};
};

/// How well an Embedder's cosines fit pairs of texts.
struct EmbeddingEvaluation {
  Index examples = 0;
  /// Whether the pairs have scores, and so the two correlations. Otherwise each pair is a match,
  /// and it has the measures of retrieval.
  bool has_scores = false;
  double pearson = 0;
  double spearman = 0;
  /// The share of the texts whose own second text is the nearest of all `candidates`.
  double accuracy = 0;
  /// The mean of 1 / the rank of that second text.
  double mrr = 0;
  Index candidates = 0;         ///< The distinct second texts.
  std::vector<double> cosines;  ///< One for each pair.
  std::vector<Index> ranks;     ///< In retrieval: one for each pair, from 1.

  /// "pearson" and "spearman", or "accuracy" and "mrr".
  optim::Metrics metrics() const {
    if (has_scores) return {{"pearson", pearson}, {"spearman", spearman}};
    return {{"accuracy", accuracy}, {"mrr", mrr}};
  }
};

/// From raw text to a vector. A text gets the same bits alone or in any batch, at any thread count.
/// It ignores any live tape.
///
///     const auto embedder = Embedder::load("sentence-transformers/all-MiniLM-L6-v2");
///     cosine(embedder.embed("A man plays the guitar."), embedder.embed("Someone makes music."));
class Embedder : public Model {
 public:
  /// Fine-tunes the model of the setting `from`, or of `init`, on data with `pairs`. If that has
  /// `values`, higher ones mean more alike. Otherwise each pair is a match, and all must be of one
  /// class. It keeps the epoch that validates best, or the model as it was if none does better.
  static Embedder train(const datasets::TextDataset& train, const datasets::TextDataset& validation,
                        const TrainOptions& options = {.model = "pretrained"});
  /// A model of another task is an error.
  explicit Embedder(Model model);
  /// Opens what `Model::load` does. Of a classifier, regressor or tagger that is published or is a
  /// `pretrained` one of heed's, it takes the encoder and leaves the head.
  static Embedder load(const std::filesystem::path& folder, const LoadOptions& options = {});

  /// The width of its vectors.
  Index dimensions() const;
  /// Even an empty text has a vector.
  TextVector embed(std::string_view text, const EmbedOptions& options = {}) const;
  /// Faster than one at a time.
  std::vector<TextVector> embed_all(const std::vector<std::string>& texts,
                                    const EmbedOptions& options = {}) const;

  /// Scores every pair, even those that it has trained on.
  EmbeddingEvaluation evaluate(const datasets::TextDataset& data,
                               const EvaluationOptions& options = {}) const;
  /// The same, and also the scores without those pairs.
  TestScores<EmbeddingEvaluation> test(const datasets::TextDataset& data,
                                       const EvaluationOptions& options = {}) const;

  /// The limits that a text reached, in words.
  std::vector<Caveat> caveats(const TextVector& embedded) const;

  /// As `TextClassifier::quantized`.
  Embedder quantized() const;
};

}  // namespace heed::models
