#include "data_doubts.h"

#include <heed/datasets/tokenizer.h>

#include <algorithm>
#include <map>
#include <set>

#include "output.h"

namespace heed::cli {
namespace {

using Doubts = std::vector<std::string>;

constexpr Index few_examples = 100;

std::map<std::string, Index> counts_by_label(const datasets::TextDataset& data) {
  const std::vector<Index> counts = class_counts(data);
  std::map<std::string, Index> by_label;
  for (std::size_t i = 0; i < counts.size(); ++i) {
    if (counts[i] > 0) by_label[data.classes[i]] = counts[i];
  }
  return by_label;
}

// The same for "Pos", "pos." and full-width "pos", and for "1" and "1.0".
std::string look_of(const std::string& label) {
  std::string look;
  for (const datasets::Token& token : datasets::Tokenizer()(label)) look += token.text;
  if (look.ends_with('.')) look.pop_back();
  if (look.ends_with(".0")) look.resize(look.size() - 2);
  return look;
}

void doubt_labels(Doubts& doubts, const std::map<std::string, Index>& labels, bool multi_label) {
  const auto lone =
      std::ranges::count_if(labels, [](const auto& label) { return label.second == 1; });
  if (2 * lone > std::ssize(labels)) {
    doubts.push_back(
        fmt::format("{} of the {} labels have one example each; is --label-column right?",
                    grouped(lone), grouped(std::ssize(labels))));
    return;
  }
  std::map<std::string, std::string> by_look;
  std::string twins, missing, list;
  for (const auto& [label, count] : labels) {
    const auto [first, is_new] = by_look.emplace(look_of(label), label);
    if (!is_new)
      twins = fmt::format("'{}' and '{}'", short_label(first->second), short_label(label));
    if (std::set<std::string>{"#n/a", "n/a", "na", "nan", "null"}.contains(first->first))
      missing = label;
    if (!multi_label && label.find_first_of(",;|") != std::string::npos) list = label;
  }
  if (!twins.empty()) doubts.push_back(twins + " are different labels");
  if (!missing.empty())
    doubts.push_back(
        fmt::format("'{}' is a label like any other; only an empty cell is none", missing));
  if (!list.empty())
    doubts.push_back(
        fmt::format("'{}' is one label; for several, give --multi-label", short_label(list)));
}

}  // namespace

Doubts doubts_about(const datasets::TextSplits& data) {
  Doubts doubts;
  const std::map<std::string, Index> labels = counts_by_label(data.train);
  doubt_labels(doubts, labels, data.train.is_multi_label());
  if (data.train.size() < few_examples)
    doubts.emplace_back("with so few examples, the scores will say little");

  for (const auto& [name, split] :
       {std::pair{"validation", &data.validation}, {"test", &data.test}}) {
    std::map<std::string, Index> unseen = counts_by_label(*split);
    std::erase_if(unseen, [&](const auto& label) { return labels.contains(label.first); });
    if (unseen.empty()) continue;
    doubts.push_back(fmt::format("the {} data has {} that the training data lacks, such as '{}'",
                                 name, counted(std::ssize(unseen), "label"),
                                 short_label(unseen.begin()->first)));
  }
  return doubts;
}

}  // namespace heed::cli
