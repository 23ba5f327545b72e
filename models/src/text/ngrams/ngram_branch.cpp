#include "models/src/text/ngrams/ngram_branch.h"

#include <heed/autograd/arithmetic.h>
#include <heed/autograd/indexing.h>
#include <heed/autograd/products.h>
#include <heed/autograd/reductions.h>
#include <heed/autograd/sequence_ops.h>
#include <heed/core/creation.h>

#include <algorithm>
#include <cmath>

#include "core/kernels/parallel.h"
#include "models/src/pipeline/lists.h"
#include "models/src/text/ngrams/ngram_regression.h"

namespace heed::models {
namespace {

constexpr Index texts_per_search = 4;
constexpr Index fold_count = 5;
constexpr Index units_between_reports = 16;

// Consecutive texts of each stratum, as neighbours often share a subject that new texts will not.
// Each text goes with the one that `groups` names.
std::vector<Index> consecutive_folds(const std::vector<Index>& strata,
                                     const std::vector<Index>& groups) {
  std::vector<Index> folds(strata.size()), counts(1 + std::ranges::max(strata));
  for (Index i = 0; i < std::ssize(strata); ++i) folds[i] = counts[strata[i]]++;
  for (Index i = 0; i < std::ssize(strata); ++i)
    folds[i] = groups[i] < i ? folds[groups[i]] : folds[i] * fold_count / counts[strata[i]];
  return folds;
}

struct UnitFit {
  std::vector<float> ratios, weights;
  float bias;
  std::vector<std::vector<float>> fold_ratios = {};
};

void fit_unit(UnitFit& unit, const std::vector<RegressionExample>& examples, LinearLoss loss,
              const std::vector<Index>& fold_of, const RegressionOptions& options,
              Generator random) {
  const auto ratios_in = [&](const std::vector<RegressionExample>& some) {
    return log_count_ratios(some, std::ssize(unit.ratios), options.least_texts);
  };
  const auto under_old = [&](std::vector<float> ratios) {
    std::ranges::transform(unit.ratios, ratios, ratios.begin(),
                           [](float old, float fresh) { return old != 0 ? old : fresh; });
    return ratios;
  };
  for (Index fold = 0; fold < fold_count; ++fold) {
    std::vector<RegressionExample> others;
    for (std::size_t i = 0; i < examples.size(); ++i) {
      if (fold_of[i] != fold) others.push_back(examples[i]);
    }
    unit.fold_ratios.push_back(options.has_seen_texts ? ratios_in(others)
                                                      : under_old(ratios_in(others)));
  }
  const std::vector<float> ratios = ratios_in(examples);
  fit_regression(examples, loss, ratios, unit.weights, unit.bias, random);
  unit.ratios = under_old(ratios);
}

}  // namespace

NgramBranch::NgramBranch(const nn::Scope& scope, std::shared_ptr<const NgramTable> table,
                         const NgramSizes& sizes)
    : table_(std::move(table)), shares_one_unit_(sizes.outputs == 2 && sizes.is_softmax) {
  const Index units = shares_one_unit_ ? 1 : sizes.outputs;
  const Shape by_ngram{std::max<Index>(1, table_->size()), units};
  ratios_ = scope.parameter("ratios", by_ngram, nn::constant(0));
  weight_ = scope.parameter("weight", by_ngram, nn::constant(0));
  bias_ = scope.parameter("bias", {units}, nn::constant(0));
  const double bound = 1 / (NgramTable::longest * std::sqrt(units));
  evidence_ = scope.parameter("evidence", {units, NgramTable::longest, sizes.embedding},
                              nn::uniform(-bound, bound));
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

Tensor NgramBranch::evidence_from(const Sequences& tokens,
                                  const std::vector<Tensor>& ratios_of_text) const {
  const std::vector<TokenIds> texts = token_ids(tokens);
  const Index units = bias_.size(0), longest = NgramTable::longest;
  Tensor features = zeros({tokens.values().size(0), units * longest});
  features.write<float>([&](std::span<float> all) {
    kernels::parallel_for(tokens.size(), [&](Index i) {
      const std::span<const float> ratios = ratios_of_text[i].data<float>();
      for (const auto& [row, first, end] : table_->find_all(texts[i])) {
        float* const to = &all[(tokens.offsets()[i] + end - 1) * units * longest + end - first - 1];
        for (Index unit = 0; unit < units; ++unit) to[unit * longest] = ratios[row * units + unit];
      }
    });
  });
  return matmul(features, reshape(evidence_, {units * longest, -1}));
}

Tensor NgramBranch::evidence(const Sequences& tokens) const {
  return evidence_from(tokens, std::vector<Tensor>(tokens.size(), ratios_));
}

Tensor NgramBranch::evidence(const Sequences& tokens, const std::vector<Index>& examples,
                             const HeldOutRatios& held_out) const {
  const auto ratios_of = [&](Index example) { return held_out.ratios[held_out.fold_of[example]]; };
  return evidence_from(tokens, mapped(examples, ratios_of));
}

HeldOutRatios NgramBranch::fit(const std::vector<TokenIds>& texts, const LinearTargets& targets,
                               const RegressionOptions& options) {
  const std::vector<TokenIds> rows = rows_in(texts);
  const auto examples_for = [&](Index output) {
    std::vector<RegressionExample> examples(rows.size());
    for (Index i = 0; i < std::ssize(rows); ++i) {
      const LinearTargets::Target target = targets.at(i, output);
      examples[i] = {&rows[i], target.value, options.cost * target.weight};
    }
    return examples;
  };
  HeldOutRatios held_out{consecutive_folds(targets.strata, options.groups),
                         std::vector<Tensor>(fold_count)};
  for (Tensor& ratios : held_out.ratios) ratios = zeros_like(ratios_);
  const Index units = bias_.size(0);
  for (Index first = 0; first < units; first += units_between_reports) {
    if (options.on_progress) options.on_progress(first, units);
    std::vector<UnitFit> fits;
    for (Index unit = first; unit < std::min(units, first + units_between_reports); ++unit) {
      fits.push_back({select(ratios_, 1, unit).to_vector<float>(),
                      select(weight_, 1, unit).to_vector<float>(), bias_[unit].item<float>()});
    }
    kernels::parallel_for(std::ssize(fits), [&](Index i) {
      fit_unit(fits[i], examples_for(shares_one_unit_ ? 1 : first + i), targets.loss,
               held_out.fold_of, options, Generator(options.seed).fork("ngrams").fork(first + i));
    });
    for (Index i = 0; i < std::ssize(fits); ++i) {
      select(ratios_, 1, first + i).assign(tensor(fits[i].ratios));
      select(weight_, 1, first + i).assign(tensor(fits[i].weights));
      bias_[first + i].assign(tensor(fits[i].bias));
      for (Index fold = 0; fold < fold_count; ++fold)
        select(held_out.ratios[fold], 1, first + i).assign(tensor(fits[i].fold_ratios[fold]));
    }
  }
  return held_out;
}

void NgramBranch::inherit(const NgramBranch& other) {
  // Where one shared unit becomes two, each class takes its share of it.
  const auto adapted = [&](const Tensor& old, int axis, double first_share, double second_share) {
    const Tensor units = other.shares_one_unit_ && !shares_one_unit_
                             ? cat({old * first_share, old * second_share}, axis)
                             : old;
    return pad(units, axis, 0, bias_.size(0) - units.size(axis));
  };
  const std::vector<NgramTable::Key>& theirs = other.table().keys();
  const Index row_of_zeros = other.weight_.size(0);
  std::vector<Index> sources(weight_.size(0), row_of_zeros);
  std::ranges::transform(table_->keys(), sources.begin(), [&](NgramTable::Key key) {
    const auto place = std::lower_bound(theirs.begin(), theirs.end(), key);
    return place != theirs.end() && *place == key ? place - theirs.begin() : row_of_zeros;
  });
  const auto own_rows = [&](const Tensor& old) {
    return embedding(tensor(sources), pad(old, 0, 0, 1));
  };
  ratios_.assign(own_rows(adapted(other.ratios_, 1, -1, 1)));
  // The logits [0, z] say the same as [-z / 2, z / 2].
  weight_.assign(own_rows(adapted(other.weight_, 1, -0.5, 0.5)));
  bias_.assign(adapted(other.bias_, 0, -0.5, 0.5));
  evidence_.assign(adapted(other.evidence_, 0, -0.5, 0.5));
}

void NgramBranch::clear_regression() {
  for (Tensor* solved : {&ratios_, &weight_, &bias_}) solved->assign(zeros_like(*solved));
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
