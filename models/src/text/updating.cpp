#include "models/src/text/updating.h"

#include <heed/autograd/arithmetic.h>
#include <heed/autograd/indexing.h>
#include <heed/autograd/shaping.h>
#include <heed/autograd/tape.h>
#include <heed/core/creation.h>

#include <algorithm>

#include "models/src/pipeline/training.h"

namespace heed::models {
namespace {

// A class is as good as gone if it has fewer examples than this and than it had, and has shrunk
// tenfold beside the largest class. Held-out tenths would not show that it was forgotten.
constexpr Index examples_to_keep_a_class = 20;
constexpr Index most_shrinkage = 10;

constexpr double nearly_all_rows = 0.9;
constexpr double hardly_any_rows = 0.05;

// At a half, a large recurrent network still ends three points behind a new one.
constexpr double share_kept = 0.2;

// The examples of each of `labels`, and then of the data's other labels.
std::vector<Index> counts_in_order(std::vector<std::string> labels,
                                   const datasets::TextDataset& data) {
  const std::vector<Index> positions = match_labels(data, labels), own = class_counts(data);
  std::vector<Index> counts(labels.size());
  for (std::size_t i = 0; i < own.size(); ++i) {
    if (positions[i] >= 0) counts[positions[i]] = own[i];
  }
  return counts;
}

// One unit z for two classes stands for the logits [0, z].
void inherit_outputs(const Tensor& target, Index classes, const Tensor& old, Index old_classes,
                     const std::vector<Index>& kept) {
  if (kept.empty()) return;
  const Tensor rows =
      index_select(old.size(0) < old_classes ? pad(old, 0, 1, 0) : old, 0, tensor(kept));
  if (target.size(0) == classes) return inherit_rows(target, rows);
  if (kept.size() == 2) inherit_rows(target, slice(rows, 0, 1, 2) - slice(rows, 0, 0, 1));
}

}  // namespace

void check_keeps_classes(const ModelConfig& earlier, const datasets::TextDataset& train,
                         std::string_view other_remedy) {
  const std::vector<Index> now = counts_in_order(earlier.labels, train);
  const std::vector<Index>& before = earlier.label_counts;
  const Index largest = std::ranges::max(now);
  const Index largest_before = before.empty() ? 0 : std::ranges::max(before);
  std::vector<std::size_t> lost;
  for (std::size_t i = 0; i < earlier.labels.size(); ++i) {
    const bool has_shrunk = !before.empty() &&
                            now[i] < std::min(before[i], examples_to_keep_a_class) &&
                            most_shrinkage * now[i] * largest_before < before[i] * largest;
    if (now[i] == 0 || has_shrunk) lost.push_back(i);
  }
  if (lost.empty()) return;
  const bool are_absent = std::ranges::all_of(lost, [&](std::size_t i) { return now[i] == 0; });
  throw Error(
      "the training data has {} examples of {} of the model's {} classes, such as '{}', so the "
      "model would forget them; add the old rows to the data{}",
      are_absent ? "no" : "too few", lost.size(), earlier.labels.size(), earlier.labels[lost[0]],
      other_remedy);
}

std::vector<std::string> labels_kept(const ModelConfig& earlier,
                                     const datasets::TextDataset& train) {
  const std::vector<Index> counts = counts_in_order(earlier.labels, train);
  std::vector<std::string> kept;
  for (std::size_t i = 0; i < earlier.labels.size(); ++i) {
    if (counts[i] > 0) kept.push_back(earlier.labels[i]);
  }
  return kept;
}

Update kind_of_update(const datasets::RowRecord& earlier, const datasets::TextDataset& train) {
  using datasets::RowUse;
  datasets::RowRecord now;
  now.add(RowUse::trained, fingerprints(train));
  const auto &old_rows = earlier.rows(RowUse::trained), &rows = now.rows(RowUse::trained);
  const auto shared = static_cast<double>(std::ranges::count_if(
      rows, [&](datasets::Fingerprint row) { return earlier.use_of(row) == RowUse::trained; }));
  if (earlier.is_complete && shared >= nearly_all_rows * static_cast<double>(old_rows.size()))
    return shared > 0 ? Update::all_old_rows : Update::new_rows;
  return shared > hardly_any_rows * static_cast<double>(rows.size()) ? Update::some_old_rows
                                                                     : Update::new_rows;
}

void inherit_weights(TextClassifier::State& state, const TextClassifier::State& earlier) {
  const Tape unrecorded({.record = false});
  const nn::Parameters& parameters = state.parameters;
  const std::vector<std::string>&labels = state.config.labels, &old_labels = earlier.config.labels;
  std::vector<Index> kept;
  for (Index i = 0; i < std::ssize(old_labels) && kept.size() < labels.size(); ++i) {
    if (old_labels[i] == labels[kept.size()]) kept.push_back(i);
  }
  // A class's ratios are against all the others, so they mean nothing once some are gone.
  if (state.ngrams && kept.size() == old_labels.size()) state.ngrams->inherit(*earlier.ngrams);
  // The earlier model read the new tokens as unknown, so that is where they start.
  Tensor table = parameters.at(embedding_weight);
  table.assign(expand(earlier.parameters.at(embedding_weight)[earlier.vocabulary.unknown_id()],
                      table.shape()));
  for (const auto& [name, weights] : earlier.parameters.state()) {
    if (name.starts_with("out.")) {
      inherit_outputs(parameters.at(name), std::ssize(labels), weights, std::ssize(old_labels),
                      kept);
    } else if (!name.starts_with("ngrams.")) {
      inherit_rows(parameters.at(name), weights);
    }
  }
}

bool can_relearn(const TextClassifier::State& state, const TextClassifier::State& earlier,
                 const TrainOptions& options) {
  const Settings &now = state.config.settings, &before = earlier.config.settings;
  const auto is_no_less = [&](const char* name) {
    return is(now, name, automatic) || real(now, name) >= real(before, name);
  };
  return !state.architecture.is_pretrained && !options.freeze && is_no_less("epochs") &&
         is_no_less("lr");
}

void shrink_and_perturb(const nn::Parameters& parameters, const NamedTensors& fresh) {
  const Tape unrecorded({.record = false});
  for (const auto& [name, first] : fresh) {
    Tensor weights = parameters.at(name);
    weights.assign(share_kept * weights + (1 - share_kept) * first);
  }
}

}  // namespace heed::models
