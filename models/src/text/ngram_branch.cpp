#include "models/src/text/ngram_branch.h"

#include <heed/autograd/arithmetic.h>
#include <heed/autograd/indexing.h>
#include <heed/autograd/reductions.h>
#include <heed/autograd/sequence_ops.h>
#include <heed/autograd/shaping.h>
#include <heed/core/creation.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/kernels/parallel.h"

namespace heed::models {
namespace {

constexpr Index texts_per_search = 16;
constexpr int regression_passes = 12;
constexpr int bisections = 32;

struct RegressionExample {
  const TokenIds* rows;
  double sign;  // 1 for the class, and -1 for the rest.
  double cost;
  double squared_length = 1;  // Of its features, the bias's among them.
  double dual = 0;
};

// The square of each n-gram's log-count ratio, with one occurrence added on each side.
std::vector<float> squared_ratios(const std::vector<RegressionExample>& examples, Index ngrams) {
  std::vector<float> in_class(ngrams, 1), in_rest(ngrams, 1);
  for (const RegressionExample& example : examples) {
    for (const std::int32_t row : *example.rows) ++(example.sign > 0 ? in_class : in_rest)[row];
  }
  const double totals = std::accumulate(in_rest.begin(), in_rest.end(), 0.0) /
                        std::accumulate(in_class.begin(), in_class.end(), 0.0);
  std::ranges::transform(in_class, in_rest, in_class.begin(), [&](float yes, float no) {
    return static_cast<float>(std::pow(std::log(totals * yes / no), 2));
  });
  return in_class;
}

// The dual variable is cost * sigmoid(-margin) at the optimum, and moving it moves the margin too.
// In terms of its own logit t, that is one rising equation.
double best_dual(const RegressionExample& example, double margin) {
  const auto dual_at = [&](double t) { return example.cost / (1 + std::exp(-t)); };
  double high = example.squared_length * example.dual - margin;
  double low = high - example.squared_length * example.cost;
  for (int i = 0; i < bisections; ++i) {
    const double t = (low + high) / 2;
    (t + margin + example.squared_length * (dual_at(t) - example.dual) > 0 ? high : low) = t;
  }
  return dual_at(low);
}

// Coordinate descent on the dual (Yu, Huang and Lin 2011), which has no rate to choose.
void fit_unit(std::vector<RegressionExample> examples, std::vector<float>& weights, float& bias,
              Generator random) {
  const std::vector<float> squares = squared_ratios(examples, std::ssize(weights));
  for (RegressionExample& example : examples) {
    for (const std::int32_t row : *example.rows) example.squared_length += squares[row];
  }
  for (int pass = 0; pass < regression_passes; ++pass) {
    random.shuffle(examples);
    for (RegressionExample& example : examples) {
      double logit = bias;
      for (const std::int32_t row : *example.rows) logit += weights[row];
      const double dual = best_dual(example, example.sign * logit);
      const auto step =
          static_cast<float>(example.sign * (dual - std::exchange(example.dual, dual)));
      for (const std::int32_t row : *example.rows) weights[row] += step * squares[row];
      bias += step;
    }
  }
}

}  // namespace

NgramBranch::NgramBranch(const nn::Scope& scope, std::shared_ptr<const NgramTable> table,
                         Index classes, bool multi_label)
    : table_(std::move(table)),
      shares_one_unit_(classes == 2 && !multi_label),
      multi_label_(multi_label) {
  const Index units = shares_one_unit_ ? 1 : classes;
  weight_ = scope.parameter("weight", {std::max<Index>(1, table_->size()), units}, nn::constant(0));
  bias_ = scope.parameter("bias", {units}, nn::constant(0));
}

Tensor NgramBranch::for_classes(const Tensor& units) const {
  return shares_one_unit_ ? pad(units, -1, 1, 0) : units;
}

std::vector<TokenIds> NgramBranch::rows_in(const std::vector<TokenIds>& texts) const {
  std::vector<TokenIds> rows(texts.size());
  kernels::parallel_blocks(std::ssize(texts), texts_per_search, [&](Index begin, Index end) {
    for (Index i = begin; i < end; ++i) {
      const std::vector<NgramTable::Match> matches = table_->find(texts[i]);
      rows[i].resize(matches.size());
      std::ranges::transform(matches, rows[i].begin(), &NgramTable::Match::row);
    }
  });
  return rows;
}

Tensor NgramBranch::logits(const Sequences& tokens) const {
  std::vector<std::vector<Index>> rows;
  for (const TokenIds& some : rows_in(token_ids(tokens)))
    rows.emplace_back(some.begin(), some.end());
  const Sequences found = sequences(rows);
  return for_classes(sum(found.with_values(embedding(found.values(), weight_))) + bias_);
}

Tensor NgramBranch::logits_of(const std::vector<Index>& rows) const {
  return for_classes(embedding(tensor(rows), weight_));
}

void NgramBranch::fit(const std::vector<TokenIds>& texts, const datasets::TextDataset& data,
                      const RegressionOptions& options) {
  const std::vector<TokenIds> rows = rows_in(texts);
  const std::vector<double> class_weights = options.class_weights.defined()
                                                ? options.class_weights.to_vector<double>()
                                                : std::vector<double>(data.classes.size(), 1);
  const auto examples_for = [&](Index label) {
    std::vector<RegressionExample> examples(rows.size());
    for (Index i = 0; i < data.size(); ++i) {
      const bool has = std::ranges::binary_search(data.labels_of(i), label);
      const double weight = !multi_label_ ? class_weights[data.labels[i]]
                            : has         ? class_weights[label]
                                          : 1;
      examples[i] = {&rows[i], has ? 1.0 : -1.0, options.cost * weight};
    }
    return examples;
  };
  const Index ngrams = weight_.size(0), units = weight_.size(1);
  std::vector<float> biases = bias_.to_vector<float>();
  weight_.write<float>([&](std::span<float> all) {
    kernels::parallel_for(units, [&](Index unit) {
      std::vector<float> weights(ngrams);
      for (Index row = 0; row < ngrams; ++row) weights[row] = all[row * units + unit];
      fit_unit(examples_for(shares_one_unit_ ? 1 : unit), weights, biases[unit],
               Generator(options.seed).fork("ngrams").fork(unit));
      for (Index row = 0; row < ngrams; ++row) all[row * units + unit] = weights[row];
    });
  });
  bias_.assign(tensor(biases));
}

void NgramBranch::inherit(const NgramBranch& other) {
  const auto adapted = [&](const Tensor& old) {
    // The logits [0, z] say the same as [-z / 2, z / 2].
    const Tensor units =
        other.shares_one_unit_ && !shares_one_unit_ ? cat({old * -0.5, old * 0.5}, -1) : old;
    return pad(units, -1, 0, bias_.size(0) - units.size(-1));
  };
  const std::vector<NgramTable::Key>& theirs = other.table().keys();
  const Index row_of_zeros = other.weight_.size(0);
  std::vector<Index> sources(weight_.size(0), row_of_zeros);
  std::ranges::transform(table_->keys(), sources.begin(), [&](NgramTable::Key key) {
    const auto place = std::lower_bound(theirs.begin(), theirs.end(), key);
    return place != theirs.end() && *place == key ? place - theirs.begin() : row_of_zeros;
  });
  weight_.assign(embedding(tensor(sources), pad(adapted(other.weight_), 0, 0, 1)));
  bias_.assign(adapted(other.bias_));
}

NgramTable NgramBranch::strongest(Index count, const std::vector<TokenIds>& texts) const {
  std::vector<float> occurrences(weight_.size(0), 1);
  for (const TokenIds& rows : rows_in(texts)) {
    for (const std::int32_t row : rows) ++occurrences[row];
  }
  const Tensor strength = sum(weight_ * weight_, -1) * tensor(occurrences);
  std::vector<NgramTable::Key> keys;
  for (const Index row : topk(strength, count).indices.to_vector<Index>())
    keys.push_back(table_->keys()[row]);
  std::sort(keys.begin(), keys.end());
  return NgramTable(std::move(keys));
}

}  // namespace heed::models
