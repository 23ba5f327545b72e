// Attention score functions: how well a decoder's state s fits each token h of a memory. A score of
// your own derives from Score; see examples/own_score.cpp.
#pragma once

#include <heed/nn/conv1d.h>
#include <heed/nn/linear.h>

#include <memory>
#include <optional>
#include <vector>

namespace heed::nn {

/// One step's queries. Each of its Sequences has one sequence for each row.
struct Queries {
  /// [rows, width]
  Tensor vectors = {};
  /// The sequence of the keys that each row reads.
  std::vector<Index> sources = {};
  /// The last step's weights, [keys, 1]. Like `coverage` and `state`, it is undefined at the first
  /// step.
  Sequences previous = {};
  /// The sum of all earlier steps' weights, with `AttentionDecay::coverage`.
  Sequences coverage = {};
  /// What the score itself returned as its state at the last step.
  Sequences state = {};
};

/// What a score returns. Each part has one sequence for each row.
struct Scored {
  /// [keys, 1]
  Sequences scores = {};
  /// If defined, the weights are applied to these in place of the memory.
  Sequences values = {};
  /// Anything to carry to the next step.
  Sequences state = {};
};

/// The base of every attention score function.
class Score : Layer {
 public:
  Score() = default;
  Score(Score&&) = default;
  Score& operator=(Score&&) = default;
  virtual ~Score() = default;

  /// The keys: whatever can be computed once for each sequence of the memory.
  virtual Sequences prepare(const Sequences& memory) const { return memory; }
  virtual Scored score(const Queries& queries, const Sequences& keys) const = 0;
  virtual bool reads_coverage() const { return false; }
};

/// Builds a score once a decoder knows the widths.
using ScoreMaker =
    std::function<std::unique_ptr<Score>(const Scope&, Index query_width, Index memory_width)>;

/// A maker of the score `Kind`, whose constructor gets `options` after the two widths.
///
///     nn::make_score<nn::AdditiveScore>(nn::AdditiveScoreOptions{.hidden = 64})
template <class Kind, class... Options>
ScoreMaker make_score(Options... options) {
  return [=](const Scope& scope, Index query_width, Index memory_width) {
    return std::make_unique<Kind>(scope, query_width, memory_width, options...);
  };
}

/// s . h, for equal widths.
class DotScore : public Score {
 public:
  DotScore(const Scope& scope, Index query_width, Index memory_width);
  Scored score(const Queries& queries, const Sequences& keys) const override;
};

/// s . h / sqrt(width)
class ScaledDotScore : public DotScore {
 public:
  using DotScore::DotScore;
  Sequences prepare(const Sequences& memory) const override;
};

/// s . (W h) (Luong et al. 2015). Parameter: `key.weight`.
class GeneralScore : public Score {
 public:
  GeneralScore(const Scope& scope, Index query_width, Index memory_width);
  Sequences prepare(const Sequences& memory) const override { return key_(memory); }
  Scored score(const Queries& queries, const Sequences& keys) const override;

 private:
  Linear key_;
};

struct MLPScoreOptions {
  Index hidden = 128;
};

/// MLP(s) . MLP(h), each a ReLU layer and a linear one (Chan et al. 2015).
/// Parameters: `query.0`, `query.1`, `key.0` and `key.1`.
class MLPScore : public Score {
 public:
  MLPScore(const Scope& scope, Index query_width, Index memory_width,
           const MLPScoreOptions& options = {});
  Sequences prepare(const Sequences& memory) const override;
  Scored score(const Queries& queries, const Sequences& keys) const override;

 private:
  Linear query_units_, query_, key_units_, key_;
};

struct AdditiveScoreOptions {
  /// 0 means the queries' width.
  Index hidden = 0;
  /// Adds w * coverage inside the tanh (See et al. 2017), as `AttentionDecay::coverage` needs.
  bool coverage = false;
};

/// v . tanh(W s + U h) (Bahdanau et al. 2015; Luong's concat).
/// Parameters: `query.weight`, `key.weight`, `v.weight` and any `coverage.weight`.
class AdditiveScore : public Score {
 public:
  AdditiveScore(const Scope& scope, Index query_width, Index memory_width,
                const AdditiveScoreOptions& options = {});
  Sequences prepare(const Sequences& memory) const override { return key_(memory); }
  Scored score(const Queries& queries, const Sequences& keys) const override;
  bool reads_coverage() const override { return coverage_.has_value(); }

 protected:
  /// With `term`, unless it is undefined, added inside the tanh.
  Scored score_with(const Queries& queries, const Sequences& keys, Sequences term) const;
  Index hidden() const { return key_.weight().size(0); }

 private:
  Linear key_, query_, v_;
  std::optional<Linear> coverage_;
};

struct LocationAwareScoreOptions {
  /// As for AdditiveScore.
  Index hidden = 0;
  bool coverage = false;
  Index filters = 10;
  Index filter_size = 15;
};

/// v . tanh(W s + U h + V conv1d(previous weights)) (Chorowski et al. 2015). The first step's
/// previous weights are zeros. Further parameters: `conv.weight` and `location.weight`.
class LocationAwareScore : public AdditiveScore {
 public:
  LocationAwareScore(const Scope& scope, Index query_width, Index memory_width,
                     const LocationAwareScoreOptions& options = {});
  Scored score(const Queries& queries, const Sequences& keys) const override;

 private:
  Conv1D convolve_;
  Linear location_;
};

/// Row j of W s for position j, whatever stands there (Luong et al. 2015). A sequence longer than
/// `max_length` is an error. Parameter: `query.weight`.
class LocationScore : public Score {
 public:
  LocationScore(const Scope& scope, Index query_width, Index memory_width, Index max_length);
  Scored score(const Queries& queries, const Sequences& keys) const override;

 private:
  Linear query_;
};

/// Another score, on the query s * sigmoid(Wq s) and on keys and values h * sigmoid(Wk h + Uk s).
/// Parameters: `query_gate.weight` (Wq), `key_gate.weight` (Wk), `steer.weight` (Uk) and `inner`.
class GatedScore : public Score {
 public:
  GatedScore(const Scope& scope, Index query_width, Index memory_width, const ScoreMaker& inner);
  Sequences prepare(const Sequences& memory) const override;
  Scored score(const Queries& queries, const Sequences& keys) const override;
  bool reads_coverage() const override { return inner_->reads_coverage(); }

 private:
  Linear query_gate_, key_gate_, steer_;
  std::unique_ptr<Score> inner_;
};

}  // namespace heed::nn
