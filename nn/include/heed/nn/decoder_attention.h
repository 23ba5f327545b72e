// Attention from a recurrent decoder to its encoder's outputs: Bahdanau, Luong and their variants.
#pragma once

#include <heed/nn/decoder_state.h>
#include <heed/nn/scores.h>

namespace heed::nn {

/// Which positions a step may attend to (Luong et al. 2015). Positions and steps count from 0.
enum class Locality {
  global,
  /// Those within `window` of the step's number, or of the source's last position if that is less.
  local_m,
  /// Those within `window` of p = length * sigmoid(v . tanh(W s)). The weights are then multiplied
  /// by a Gaussian centred on p, with a sigma of half the window, and no longer add up to 1.
  local_p,
};

/// How what has been attended to fades.
enum class AttentionDecay {
  none,
  /// The sum of the earlier weights enters the score, and sum(min(weights, coverage)) is the
  /// penalty (See et al. 2017). It needs an additive score with `.coverage`.
  coverage,
  /// The weights are `softmax(e - logsumexp(earlier e))`, over each position's earlier scores e
  /// (Paulus et al. 2017).
  temporal,
};

struct DecoderAttentionOptions {
  /// From make_score(). By default additive, or in a bundled decoder that of its paper.
  ScoreMaker score = {};
  Locality locality = Locality::global;
  Index window = 10;
  AttentionDecay decay = AttentionDecay::none;
  /// Forward attention (Zhang et al. 2018), which needs global attention. Weight j is in proportion
  /// to `(previous[j] + previous[j - 1]) * softmax(e)[j]`, from all weight on the first position.
  bool forward = false;
};

struct DecoderAttentionResult {
  /// [rows, memory width]; zeros from an empty source.
  Tensor context;
  /// One sequence [keys, 1] for each row.
  Sequences weights;
  /// [rows], to add to the loss; undefined without coverage.
  Tensor penalty;
};

/// Attention from a decoder's state to a memory, a step at a time. It keeps its own parts of the
/// DecoderState under its scope's name. Parameters: `score`, and for local-p `centre.0` and
/// `centre.1`.
///
///     nn::DecoderState state(memory.size());
///     attend.prepare(memory, state);
///     for (; state.step < steps; ++state.step) s = cell(attend(s, state).context, s);
class DecoderAttention : Layer {
 public:
  DecoderAttention(const Scope& scope, Index query_width, Index memory_width,
                   const DecoderAttentionOptions& options = {});

  /// Call once for a batch, before its first step.
  void prepare(const Sequences& memory, DecoderState& state) const;
  /// `queries` is [rows, query width].
  DecoderAttentionResult operator()(const Tensor& queries, DecoderState& state) const;

 private:
  Sequences& carried(DecoderState& state, const char* name) const;
  Sequences offsets_from_centre(const Tensor& queries, const Sequences& scores, Index step) const;
  Sequences less_earlier_scores(const Sequences& scores, const Sequences& inside,
                                DecoderState& state) const;
  Sequences moved_forward(const Sequences& scores, DecoderState& state) const;

  std::string name_;
  DecoderAttentionOptions options_;
  std::unique_ptr<Score> score_;
  std::optional<Linear> centre_units_, centre_;
};

}  // namespace heed::nn
