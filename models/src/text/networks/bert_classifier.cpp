#include <heed/autograd/indexing.h>
#include <heed/autograd/math.h>
#include <heed/autograd/reductions.h>
#include <heed/autograd/shaping.h>
#include <heed/core/creation.h>
#include <heed/models/bert_classifier.h>

#include "models/src/text/networks/parts.h"

namespace heed::models {
namespace {

// How the encoder's input is put together from the rows of the markers and, after them, those of
// the words. The markers are the start, the end and any separators.
struct MarkedTexts {
  MarkedTexts(const Sequences& words, Index texts_each, Index markers) {
    const auto add = [&](Index row, Index type) {
      if (row >= markers) word_places.push_back(std::ssize(types));
      rows.back().push_back(row);
      types.push_back(type);
    };
    for (Index first = 0; first < words.size(); first += texts_each) {
      rows.emplace_back();
      add(0, 0);
      for (Index side = 0; side < texts_each; ++side) {
        for (Index row = 2; side == 1 && row < markers; ++row) add(row, 0);
        for (Index row = words.offsets()[first + side]; row < words.offsets()[first + side + 1];
             ++row)
          add(markers + row, side);
      }
      add(1, texts_each - 1);
      word_counts.push_back(std::ssize(rows.back()) - markers);
    }
  }

  // The rows of `marked` [tokens, ...] that belong to words.
  Sequences without_markers(const Tensor& marked) const {
    return {index_select(marked, 0, tensor(word_places)), word_counts};
  }

  std::vector<std::vector<Index>> rows;
  std::vector<Index> types, word_places, word_counts;
};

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
  return classify_joined(words, 1, attention);
}

ClassScores BertClassifier::classify_pairs(const Sequences& words, Attention attention) const {
  if (words.size() % 2 != 0)
    throw Error("classify_pairs: pairs need an even number of texts, not {}", words.size());
  return classify_joined(words, 2, attention);
}

ClassScores BertClassifier::classify_joined(const Sequences& words, Index texts_each,
                                            Attention attention) const {
  std::vector<Index> marker_ids{options_.start_id, options_.end_id};
  if (texts_each == 2)
    marker_ids.insert(marker_ids.end(), options_.separator_ids.begin(),
                      options_.separator_ids.end());
  const Tensor markers = embed(sequences(std::vector<std::vector<Index>>{marker_ids})).values();
  const MarkedTexts marked(words, texts_each, std::ssize(marker_ids));
  const Sequences order = sequences(marked.rows);
  const Sequences inputs =
      order.with_values(index_select(cat({markers, words.values()}), 0, order.values()));
  const auto [states, layers] =
      bert_.encode(bert_.with_types(inputs, tensor(marked.types)), weights_for(attention));
  auto [summary, weights, penalty] = pool_(states);
  if (dense_)
    summary =
        options_.dense == BertDense::tanh ? tanh((*dense_)(summary)) : relu((*dense_)(summary));

  ClassScores scores{out_(dropout(summary, options_.dropout)), {}, penalty};
  for (const Sequences& layer : layers) {
    scores.attention.push_back(
        {fmt::format("layer {}", scores.attention.size() + 1),
         marked.without_markers(mean(layer.values(), -1, {.keepdim = true}))});
  }
  if (attention == Attention::keep && weights.defined())
    scores.attention.push_back({"pooling", marked.without_markers(weights.values())});
  return scores;
}

}  // namespace heed::models
