// Which classes a model has, and how they stand to those of some data or of another model.
#include <heed/autograd/indexing.h>
#include <heed/core/creation.h>

#include <array>
#include <set>

#include "models/src/classify/classes.h"

namespace heed::models {
namespace {

using datasets::TextDataset;

// A class is as good as gone if it has fewer examples than this and than it had, and has shrunk
// tenfold beside the largest class. Held-out tenths would not show that it was forgotten.
constexpr Index examples_to_keep_a_class = 20;
constexpr Index most_shrinkage = 10;

// The examples of each of `labels`, and then of the data's other labels.
std::vector<Index> counts_in_order(Lines labels, const TextDataset& data) {
  const std::vector<Index> positions = match_labels(data, labels), own = class_counts(data);
  std::vector<Index> counts(labels.size());
  for (std::size_t i = 0; i < own.size(); ++i) {
    if (positions[i] >= 0) counts[positions[i]] = own[i];
  }
  return counts;
}

// Throws if training on `train` would forget classes of `earlier`, for lack of examples.
void check_keeps_classes(const Classes& earlier, const TextDataset& train,
                         std::string_view other_remedy = {}) {
  const std::vector<Index> now = counts_in_order(earlier.labels, train);
  const std::vector<Index>& before = earlier.counts;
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
  if (are_absent && lost.size() == earlier.labels.size()) {
    throw Error(
        "the training data has no examples of any of the model's classes, such as '{}'; if they "
        "are in another column, choose it with `label_column`; or add the old rows to the data{}",
        earlier.labels[0], other_remedy);
  }
  throw Error(
      "the training data has {} examples of {} of the model's {} classes, such as '{}', so the "
      "model would forget them; add the old rows to the data{}",
      are_absent ? "no" : "too few", lost.size(), earlier.labels.size(), earlier.labels[lost[0]],
      other_remedy);
}

}  // namespace

std::vector<Index> paired_labels(const Lines& ours, const Lines& theirs) {
  using Test = std::function<bool(const std::string&, Index)>;
  const std::array<Test, 3> tests{
      [&](const auto& label, Index i) { return in_lower_case(theirs[i]) == label; },
      [&](const auto& label, Index i) { return in_lower_case(theirs[i]).starts_with(label); },
      [](const auto& label, Index i) {
        return std::to_string(i) == label || fmt::format("label_{}", i) == label;
      }};
  for (const Test& matches : tests) {
    std::vector<Index> positions;
    for (const std::string& label : ours) {
      std::vector<Index> found;
      for (Index i = 0; i < std::ssize(theirs); ++i) {
        if (matches(in_lower_case(label), i)) found.push_back(i);
      }
      if (found.size() == 1) positions.push_back(found[0]);
    }
    const std::size_t paired = std::set(positions.begin(), positions.end()).size();
    if (paired == ours.size() && paired == theirs.size()) return positions;
  }
  return {};
}

std::string pairing_in_words(const Lines& ours, const Lines& theirs) {
  return detail::listed(mapped(first_positions(std::ssize(ours)),
                               [&](Index i) {
                                 return fmt::format("'{}' is its '{}'", detail::shortened(ours[i]),
                                                    detail::shortened(theirs[i]));
                               }),
                        detail::labels_listed);
}

std::vector<Index> match_labels(const TextDataset& data, Lines& labels) {
  const std::vector<Index> counts = class_counts(data);
  std::map<std::string, Index> known;
  for (Index i = 0; i < std::ssize(labels); ++i) known[labels[i]] = i;
  // Another spelling matches too, unless either side has two as classes of their own.
  std::map<std::string, std::pair<Lines, Lines>> alike;
  if (data.classes != labels) {
    for (const std::string& label : labels)
      alike[datasets::label_key(label)].first.push_back(label);
    for (const std::string& name : data.classes)
      alike[datasets::label_key(name)].second.push_back(name);
  }
  for (const auto& [key, sides] : alike) {
    if (sides.first.size() == 1 && sides.second.size() == 1)
      known.emplace(sides.second[0], known.at(sides.first[0]));
  }
  std::vector<Index> positions(counts.size(), -1);
  for (std::size_t i = 0; i < counts.size(); ++i) {
    if (const auto found = known.find(data.classes[i]); found != known.end()) {
      positions[i] = found->second;
    } else if (counts[i] > 0) {
      positions[i] = std::ssize(labels);
      labels.push_back(data.classes[i]);
    }
  }
  return positions;
}

std::shared_ptr<Classes> Classes::for_training(const TextDataset& train, const Classes* earlier,
                                               const TrainOptions& options, bool may_forget) {
  auto head = std::make_shared<Classes>();
  head->multi_label = train.is_multi_label();
  head->balance = options.balance;
  Lines& labels = head->labels;
  if (earlier != nullptr) {
    const std::vector<Index> now = counts_in_order(earlier->labels, train);
    for (std::size_t i = 0; i < earlier->labels.size(); ++i) {
      if (now[i] > 0 || !options.replace_labels) labels.push_back(earlier->labels[i]);
    }
  }
  head->counts = counts_in_order(labels, train);
  match_labels(train, labels);
  if (train.has_values()) throw Error("a classifier needs classes, and this data has values");
  if (labels.empty()) throw Error("no training example has a label");
  if (!head->multi_label && labels.size() < 2) {
    throw Error("training needs examples of two classes or more, but all {} are '{}'", train.size(),
                labels[0]);
  }
  if (earlier != nullptr && earlier->multi_label && !head->multi_label) {
    throw Error("{} is a multi-label model, so its new data must be too (`multi_label`)",
                options.init.string());
  }
  if (earlier != nullptr && !may_forget)
    check_keeps_classes(*earlier, train, ", or replace the labels (`replace_labels`)");
  return head;
}

std::shared_ptr<const TextHead> Classes::for_fine_tuning(const TextDataset& train) const {
  auto head = std::make_shared<Classes>(*this);
  match_labels(train, head->labels);
  if (head->labels != labels)
    throw Error("the data has the label '{}', which the model does not know", head->labels.back());
  if (train.has_values() || train.is_multi_label() != multi_label) {
    throw Error("the model gives {}, so the data must too",
                multi_label ? "sets of labels" : "one label a text");
  }
  check_keeps_classes(*this, train);
  head->calibration = {};
  head->counts = counts_in_order(labels, train);
  return head;
}

std::vector<Index> Classes::outputs_kept(const TextHead& earlier, TrainingPlan& plan) const {
  const Lines& old = of(earlier).labels;
  std::vector<Index> kept;
  for (Index i = 0; i < std::ssize(old) && kept.size() < labels.size(); ++i) {
    if (old[i] == labels[kept.size()]) kept.push_back(i);
  }
  plan.new_labels.assign(labels.begin() + std::ssize(kept), labels.end());
  return kept;
}

NamedTensors Classes::published_output(const PublishedBert& published, TrainingPlan& plan) const {
  if (published.regression || published.multi_label != multi_label) return {};
  const std::vector<Index> positions = paired_labels(labels, published.labels);
  if (positions.empty()) return {};
  const Lines theirs =
      mapped(positions, [&](Index position) { return published.labels[position]; });
  for (std::size_t i = 0; i < labels.size(); ++i) plan.published_labels[labels[i]] = theirs[i];
  plan.summary.push_back("The model keeps its own output layer: " +
                         pairing_in_words(labels, theirs));
  NamedTensors layer;
  for (const char* part : {output_weight, output_bias})
    layer[part] = index_select(published.head_weights.at(part), 0, tensor(positions));
  return layer;
}

std::optional<TextDataset> Classes::renumbered(const TextDataset& data) const {
  if (data.classes == labels) return std::nullopt;
  TextDataset copy = data;
  const std::vector<Index> positions = match_labels(data, copy.classes = labels);
  for (Index& label : copy.labels) label = positions[label];
  for (std::vector<Index>& set : copy.label_sets) {
    for (Index& label : set) label = positions[label];
    std::ranges::sort(set);
  }
  return copy;
}

void Classes::check_validation(const TextDataset& validation) const {
  if (validation.is_multi_label() && !multi_label)
    throw Error("the validation data has sets of labels, but the training data has one a text");
  Lines all = labels;
  match_labels(validation, all);
  const Index unknown = std::ssize(all) - outputs();
  if (unknown > 0 && unknown == std::ranges::count_if(class_counts(validation),
                                                      [](Index count) { return count > 0; })) {
    throw Error(
        "the validation data's labels, such as '{}', are not the training data's, such as '{}'",
        all.back(), labels[0]);
  }
}

Json Classes::json() const {
  return {{"labels", labels},
          {"label_counts", counts},
          {"multi_label", multi_label},
          {"balance", balance},
          {"calibration",
           {{"scale", calibration.scale},
            {"power", calibration.power},
            {"shifts", calibration.shifts},
            {"thresholds", calibration.thresholds}}}};
}

std::shared_ptr<Classes> Classes::from_published(const PublishedBert& published) {
  return from_json({{"version", 1},
                    {"labels", published.labels},
                    {"multi_label", published.multi_label},
                    {"balance", false}});
}

std::shared_ptr<Classes> Classes::from_json(const Json& config) {
  auto head = std::make_shared<Classes>();
  const Lines& labels = config.at("labels").get_to(head->labels);
  config.at("multi_label").get_to(head->multi_label);
  config.at("balance").get_to(head->balance);
  head->weights_loss = head->multi_label;
  if (labels.size() < (head->multi_label ? 1U : 2U) ||
      std::set(labels.begin(), labels.end()).size() != labels.size()) {
    throw Error("it needs two labels or more, all different");
  }
  if (config.at("version") >= 2) config.at("label_counts").get_to(head->counts);
  if (!head->counts.empty() && head->counts.size() != labels.size())
    throw Error("it needs one count for each label");
  if (!config.contains("calibration")) return head;
  const Json& stored = config["calibration"];
  const Calibration& found = head->calibration = {
      stored.at("scale"), stored.at("shifts"), stored.at("thresholds"), stored.value("power", 0.0)};
  if (!(found.scale > 0) || found.shifts.size() != found.thresholds.size() ||
      (!found.shifts.empty() && found.shifts.size() != labels.size()))
    throw Error(
        "its calibration needs a scale above 0, and a shift and a threshold for each label or for "
        "none");
  return head;
}

}  // namespace heed::models
