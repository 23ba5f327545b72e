#include <heed/core/random.h>
#include <heed/datasets/text_dataset.h>

#include <algorithm>
#include <cmath>
#include <queue>
#include <set>
#include <string_view>
#include <utility>

#include "datasets/src/prepared_splits.h"

namespace heed::datasets {
namespace {

constexpr Index classes_always_held_out = 10;

// One class's examples, and how many of them are to be taken.
struct Stratum {
  std::vector<Index> examples;
  Index quota = 0;
  Index max_quota = 0;
};

// The classes that have examples, each shuffled.
std::vector<Stratum> shuffled_strata(const TextDataset& data, Generator random) {
  const std::vector<Index> counts = class_counts(data);
  std::vector<Stratum> strata(counts.size() + 1);  // The last is for examples without a label.
  for (Index example = 0; example < data.size(); ++example) {
    const std::span<const Index> labels = data.labels_of(example);
    const auto rarest = std::min_element(labels.begin(), labels.end(),
                                         [&](Index a, Index b) { return counts[a] < counts[b]; });
    strata[labels.empty() ? std::ssize(counts) : *rarest].examples.push_back(example);
  }
  std::erase_if(strata, [](const Stratum& stratum) { return stratum.examples.empty(); });
  for (Stratum& stratum : strata) random.shuffle(stratum.examples);
  return strata;
}

// Raises the quotas until they sum to `count`, always for the class furthest below its share.
void fill_quotas(std::vector<Stratum>& strata, Index count, Index total) {
  std::priority_queue<std::pair<Index, Stratum*>> by_shortfall;
  const auto enqueue = [&](Stratum& stratum) {
    if (stratum.quota >= stratum.max_quota) return;
    // The share less the quota, times `total` to keep it whole.
    by_shortfall.emplace(std::ssize(stratum.examples) * count - stratum.quota * total, &stratum);
  };
  Index assigned = 0;
  for (Stratum& stratum : strata) {
    assigned += stratum.quota;
    enqueue(stratum);
  }
  for (; assigned < count && !by_shortfall.empty(); ++assigned) {
    Stratum& neediest = *by_shortfall.top().second;
    by_shortfall.pop();
    ++neediest.quota;
    enqueue(neediest);
  }
}

// Moves each class's quota out of `from`.
TextDataset take_quotas(TextDataset& from, const std::vector<Stratum>& strata) {
  std::vector<bool> is_taken(from.size());
  for (const Stratum& stratum : strata) {
    for (Index i = 0; i < stratum.quota; ++i) is_taken[stratum.examples[i]] = true;
  }
  TextDataset taken{.classes = from.classes};
  TextDataset left{.classes = from.classes};
  for (Index example = 0; example < from.size(); ++example) {
    TextDataset& side = is_taken[example] ? taken : left;
    side.texts.push_back(std::move(from.texts[example]));
    if (from.is_multi_label()) {
      side.label_sets.push_back(std::move(from.label_sets[example]));
    } else {
      side.labels.push_back(from.labels[example]);
    }
  }
  from = std::move(left);
  return taken;
}

}  // namespace

void validate(const TextDataset& data) {
  if (data.is_multi_label() && !data.labels.empty()) {
    throw Error("TextDataset: fill labels or label_sets, not both");
  }
  if (const auto labelled = data.labels.size() + data.label_sets.size();
      labelled != data.texts.size()) {
    throw Error("TextDataset: {} texts but {} labels", data.texts.size(), labelled);
  }
  for (Index example = 0; example < data.size(); ++example) {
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

TextDataset sample(TextDataset data, Index count, std::uint64_t seed) {
  validate(data);
  if (count < 0) throw Error("sample: count must be 0 or more, not {}", count);
  if (count >= data.size()) return data;

  std::vector<Stratum> strata = shuffled_strata(data, Generator(seed).fork("sample"));
  for (Stratum& stratum : strata) {
    stratum.quota = count >= std::ssize(strata) ? 1 : 0;
    stratum.max_quota = std::ssize(stratum.examples);
  }
  fill_quotas(strata, count, data.size());
  return take_quotas(data, strata);
}

TextDataset hold_out(TextDataset& from, double fraction, std::uint64_t seed) {
  validate(from);
  if (!(fraction > 0 && fraction < 1)) {
    throw Error("hold_out: fraction must be above 0 and below 1, not {}", fraction);
  }

  std::vector<Stratum> strata = shuffled_strata(from, Generator(seed).fork("hold_out"));
  const Index count = std::llround(fraction * static_cast<double>(from.size()));
  // One from each of many small classes would be far more than the fraction.
  const Index least = std::ssize(strata) <= std::max(count, classes_always_held_out) ? 1 : 0;
  for (Stratum& stratum : strata) {
    stratum.max_quota = std::ssize(stratum.examples) - 1;
    stratum.quota = std::min(least, stratum.max_quota);
  }
  fill_quotas(strata, count, from.size());
  return take_quotas(from, strata);
}

TextSplits prepare_splits(TextSplits data, const SplitOptions& options) {
  return detail::prepared_splits(std::move(data), options);
}

}  // namespace heed::datasets
