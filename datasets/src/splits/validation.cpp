// The checks on a data set that a caller has filled.
#include <heed/core/error.h>
#include <heed/datasets/pair_dataset.h>

#include <cmath>
#include <limits>
#include <set>
#include <string_view>
#include <utility>

namespace heed::datasets {

void validate(const TextDataset& data) {
  if (data.has_pairs() && data.pairs.size() != data.texts.size()) {
    throw Error("TextDataset: {} texts but {} second texts in pairs", data.texts.size(),
                data.pairs.size());
  }
  if (data.is_multi_label() && !data.labels.empty()) {
    throw Error("TextDataset: fill labels or label_sets, not both");
  }
  if (data.has_values() && (data.is_multi_label() || !data.labels.empty() || !data.classes.empty()))
    throw Error("TextDataset: fill values or else labels and classes, not both");
  if (const auto labelled = data.labels.size() + data.label_sets.size() + data.values.size();
      labelled != data.texts.size()) {
    throw Error("TextDataset: {} texts but {} labels", data.texts.size(), labelled);
  }
  for (Index example = 0; example < data.size(); ++example) {
    if (data.has_values() &&
        !(std::abs(data.values[example]) <= std::numeric_limits<float>::max())) {
      throw Error("TextDataset: example {} has the value {}, which is not finite in f32", example,
                  data.values[example]);
    }
    Index previous = -1;
    for (const Index label : data.labels_of(example)) {
      if (label < 0 || label >= std::ssize(data.classes)) {
        throw Error("TextDataset: example {} has label {}, but there are {} classes", example,
                    label, data.classes.size());
      }
      if (label <= std::exchange(previous, label)) {
        throw Error("TextDataset: example {}'s labels are not in rising order", example);
      }
    }
  }
  std::set<std::string_view> names;
  for (const std::string& name : data.classes) {
    if (!names.insert(name).second) throw Error("TextDataset: two classes are named '{}'", name);
  }
}

std::vector<Index> class_counts(const TextDataset& data) {
  validate(data);
  std::vector<Index> counts(data.classes.size());
  for (Index example = 0; example < data.size(); ++example) {
    for (const Index label : data.labels_of(example)) ++counts[label];
  }
  return counts;
}

void validate(const PairDataset& data) {
  const auto check = [&](std::size_t count, std::string_view what) {
    if (count == data.sources.size()) return;
    throw Error("PairDataset: {} sources but {} {}", data.sources.size(), count, what);
  };
  check(data.targets.size(), "targets");
  if (data.is_speech()) check(data.recordings.size(), "recordings");
  if (!data.alternatives.empty()) check(data.alternatives.size(), "lists of alternatives");
}

}  // namespace heed::datasets
