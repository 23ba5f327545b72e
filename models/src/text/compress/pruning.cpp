#include "models/src/text/compress/pruning.h"

#include <heed/autograd/arithmetic.h>
#include <heed/autograd/indexing.h>
#include <heed/autograd/reductions.h>
#include <heed/autograd/shaping.h>
#include <heed/autograd/tape.h>
#include <heed/core/creation.h>

#include <algorithm>

#include "models/src/text/objective.h"

namespace heed::models {
namespace {

constexpr Index examples_for_importance = 1024;
// Small, since the examples of a batch cancel one another's effects.
constexpr Index examples_per_estimate = 8;

// [units]: the sum of `values` over what each unit owns.
Tensor by_unit(const Tensor& values, const UnitPlace& place, Index count) {
  const Tensor owned =
      slice(transpose(values, 0, place.axis), 0, place.first, place.first + count * place.span);
  return sum(reshape(owned, {count, -1}), -1);
}

// For each group, [units]: the squared change of the loss, to first order, if a unit's weights
// were zeros (Molchanov et al. 2019).
std::vector<Tensor> importances(const TextModel& model, const std::vector<UnitGroup>& groups,
                                const datasets::TextDataset& data, std::uint64_t seed) {
  std::vector<Tensor> totals, weights;
  std::map<std::string, std::size_t> position;
  for (const UnitGroup& group : groups) {
    totals.push_back(zeros({group.count}));
    for (const UnitPlace& place : group.places) {
      if (position.emplace(place.tensor, weights.size()).second)
        weights.push_back(model.parameters.at(place.tensor));
    }
  }
  const Objective objective{model, model.network->side_input()};
  const auto slopes = [&](const datasets::TextBatch& batch) {
    Tape tape({.training = false});
    return tape.gradients(objective(batch).loss, weights, {.allow_unused = true});
  };
  for (const datasets::TextBatch& batch : datasets::TextLoader(
           sample(data, examples_for_importance, seed), model.vocabulary,
           {.batch_size = examples_per_estimate,
           .shuffle = true,
           .seed = seed,
           .max_length = model.architecture().length_limit(model.vocabulary, data.has_pairs()),
           .keep = model.architecture().keep,
           .sentences = model.architecture().reads_sentences})) {
    std::vector<Tensor> effects = slopes(batch);
    for (std::size_t i = 0; i < effects.size(); ++i) effects[i] = effects[i] * weights[i];
    for (std::size_t i = 0; i < groups.size(); ++i) {
      Tensor change = zeros_like(totals[i]);
      for (const UnitPlace& place : groups[i].places)
        change = change + by_unit(effects[position.at(place.tensor)], place, groups[i].count);
      totals[i] = totals[i] + change * change;
    }
  }
  return totals;
}

NamedTensors without_weakest(NamedTensors weights, const std::vector<UnitGroup>& groups,
                             const std::vector<Tensor>& importance) {
  // For each position along an axis of a tensor: its factor, or 0 if it goes.
  std::map<std::pair<std::string, int>, std::vector<float>> factors;
  for (std::size_t i = 0; i < groups.size(); ++i) {
    const auto stay = topk(importance[i], groups[i].kept).indices.to_vector<Index>();
    for (const UnitPlace& place : groups[i].places) {
      std::vector<float>& axis = factors[{place.tensor, place.axis}];
      axis.resize(weights.at(place.tensor).size(place.axis), 1);
      float* const first = axis.data() + place.first;
      std::fill_n(first, groups[i].count * place.span, 0);
      for (const Index unit : stay)
        std::fill_n(first + unit * place.span, place.span, place.factor);
    }
  }
  for (const auto& [where, axis] : factors) {
    std::vector<Index> stay;
    for (Index i = 0; i < std::ssize(axis); ++i) {
      if (axis[i] != 0) stay.push_back(i);
    }
    Tensor& values = weights.at(where.first);
    const Tensor scaled = transpose(values, where.second, -1) * tensor(axis);
    values = transpose(index_select(scaled, -1, tensor(stay)), where.second, -1);
  }
  return weights;
}

}  // namespace

std::shared_ptr<TextModel> without_weakest_units(const TextModel& model,
                                                 std::unique_ptr<TextArchitecture> architecture,
                                                 double fraction,
                                                 const datasets::TextDataset& examples,
                                                 std::uint64_t seed) {
  const Tape unrecorded({.record = false});
  PruningPlan plan{fraction};
  architecture->prune(plan);
  const NamedTensors all = model.parameters.state();
  for (UnitGroup& group : plan.groups)
    std::erase_if(group.places,
                  [&](const UnitPlace& place) { return !all.contains(place.tensor); });
  std::erase_if(plan.groups, [](const UnitGroup& group) {
    return group.kept == group.count || group.places.empty();
  });
  if (plan.groups.empty())
    throw SettingError("pruning by {} would remove no unit of this model", plan.fraction);

  // A copy has no frozen weights, which would give no gradient.
  const std::vector<Tensor> importance =
      importances(*model.rebuilt(model.architecture().clone(), all), plan.groups, examples, seed);
  return model.rebuilt(std::move(architecture), without_weakest(all, plan.groups, importance));
}

}  // namespace heed::models
