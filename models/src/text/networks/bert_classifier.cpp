#include <heed/autograd/indexing.h>
#include <heed/autograd/math.h>
#include <heed/autograd/reductions.h>
#include <heed/autograd/shaping.h>
#include <heed/core/creation.h>
#include <heed/models/bert_classifier.h>

#include "models/src/text/networks/parts.h"

namespace heed::models {
namespace {

// Each text's `words` between the two rows of `markers`.
Sequences between_markers(const Sequences& words, const Tensor& markers) {
  std::vector<std::vector<Index>> rows(words.size(), {0});
  for (Index text = 0; text < words.size(); ++text) {
    for (Index row = words.offsets()[text]; row < words.offsets()[text + 1]; ++row)
      rows[text].push_back(2 + row);
    rows[text].push_back(1);
  }
  const Sequences order = sequences(rows);
  return order.with_values(index_select(cat({markers, words.values()}), 0, order.values()));
}

// The rows of `marked` [tokens, ...] that belong to `words`.
Sequences without_markers(const Tensor& marked, const Sequences& words) {
  std::vector<Index> rows;
  for (Index text = 0; text < words.size(); ++text) {
    for (Index row = words.offsets()[text]; row < words.offsets()[text + 1]; ++row)
      rows.push_back(row + 2 * text + 1);
  }
  return words.with_values(index_select(marked, 0, tensor(rows)));
}

}  // namespace

BertClassifier::BertClassifier(const nn::Scope& scope, Index classes,
                               const BertClassifierOptions& options)
    : bert_(scope, options.encoder),
      pool_(scope / "pool", options.encoder.embedding, options.pooling),
      out_(scope / "out", pool_.width(), classes),
      options_(options) {
  if (options.dense != BertDense::none)
    dense_.emplace(scope / "dense", pool_.width(), pool_.width());
}

ClassScores BertClassifier::classify(const Sequences& words, Attention attention) const {
  const Tensor markers = embed(sequences<Index>({{options_.start_id, options_.end_id}})).values();
  const auto [states, layers] =
      bert_.encode(between_markers(words, markers), weights_for(attention));
  auto [summary, weights, penalty] = pool_(states);
  if (dense_)
    summary =
        options_.dense == BertDense::tanh ? tanh((*dense_)(summary)) : relu((*dense_)(summary));

  ClassScores scores{out_(dropout(summary, options_.dropout)), {}, penalty};
  for (const Sequences& layer : layers) {
    scores.attention.push_back(
        {fmt::format("layer {}", scores.attention.size() + 1),
         without_markers(mean(layer.values(), -1, {.keepdim = true}), words)});
  }
  if (attention == Attention::keep && weights.defined())
    scores.attention.push_back({"pooling", without_markers(weights.values(), words)});
  return scores;
}

}  // namespace heed::models
