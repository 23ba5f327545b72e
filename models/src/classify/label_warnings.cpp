// What a job says of the labels before it trains. No warning stops it.
#include <heed/datasets/tokenizer.h>

#include <unordered_map>

#include "models/src/classify/classes.h"
#include "models/src/classify/classification.h"

namespace heed::models {
namespace {

std::map<std::string, Index> counts_by_label(const datasets::TextDataset& data) {
  const std::vector<Index> counts = class_counts(data);
  std::map<std::string, Index> by_label;
  for (std::size_t i = 0; i < counts.size(); ++i) {
    if (counts[i] > 0) by_label[data.classes[i]] = counts[i];
  }
  return by_label;
}

std::string commonest_first(const std::map<std::string, Index>& counts) {
  std::vector<std::pair<std::string, Index>> ranked(counts.begin(), counts.end());
  std::ranges::stable_sort(ranked, std::greater(), [](const auto& one) { return one.second; });
  Lines parts;
  for (const auto& [label, count] : ranked)
    parts.push_back(fmt::format("'{}' {}", shortened(label), grouped(count)));
  return listed(parts, detail::labels_listed);
}

// The same for "Pos", "pos." and full-width "pos", for "E-Mail" and "email", and for "1" and "1.0".
std::string look_of(const std::string& label) {
  std::string look;
  for (const datasets::Token& token : datasets::Tokenizer()(label)) look += token.text;
  for (std::size_t i = 1; i + 1 < look.size(); ++i) {
    if ((look[i] == '-' || look[i] == '_') && std::isalpha(look[i + 1] & 0xff) != 0)
      look.erase(i, 1);
  }
  if (look.ends_with('.')) look.pop_back();
  if (look.ends_with(".0")) look.resize(look.size() - 2);
  return look;
}

// As from one to five stars, or from 0 to 10.
bool look_like_ratings(const std::map<std::string, Index>& labels) {
  return labels.size() >= 4 && std::ranges::all_of(labels, [](const auto& label) {
           return label.first == "10" ||
                  (label.first.size() == 1 && std::isdigit(label.first[0] & 0xff) != 0);
         });
}

void warn_of_odd_labels(Job& job, const std::map<std::string, Index>& labels, bool multi_label) {
  const auto lone =
      std::ranges::count_if(labels, [](const auto& label) { return label.second == 1; });
  if (2 * lone > std::ssize(labels)) {
    return job.warn("{} of the {} labels have one example each; is `label_column` right?",
                    grouped(lone), grouped(std::ssize(labels)));
  }
  std::map<std::string, std::string> by_look;
  Lines twins, missing;
  std::string list;
  const std::set<std::string> blanks{"#n/a", "n/a", "na", "nan", "null", "?", "--"};
  for (const auto& [label, count] : labels) {
    const auto [first, is_new] = by_look.emplace(look_of(label), label);
    if (!is_new)
      twins.push_back(fmt::format("'{}' and '{}'", shortened(first->second), shortened(label)));
    if (blanks.contains(first->first) || (label == "-" && !labels.contains("+")))
      missing.push_back(label);
    if (!multi_label && label.find_first_of(",;|") != std::string::npos) list = label;
  }
  if (!twins.empty()) job.warn("{} are different labels", listed(twins, detail::labels_listed));
  for (const std::string& label : missing)
    job.warn("'{}' is a label like any other; only an empty cell is none", label);
  if (!list.empty())
    job.warn("'{}' is one label; for several, give `multi_label`", shortened(list));
}

// As when corrected rows were appended, and the wrong ones left in. Copies share a split.
void warn_of_contradictions(Job& job, const datasets::TextDataset& data) {
  constexpr Index rows_per_contradiction = 100;
  if (data.is_multi_label() || data.has_pairs()) return;
  std::unordered_map<std::string_view, Index> first_labels;
  std::set<std::string_view> contradicted;
  for (Index row = 0; row < data.size(); ++row) {
    if (first_labels.try_emplace(data.texts[row], data.labels[row]).first->second !=
        data.labels[row])
      contradicted.insert(data.texts[row]);
  }
  if (rows_per_contradiction * std::ssize(contradicted) <= data.size()) return;
  job.warn(
      "the training data gives different labels to copies of {}, such as '{}'; remove any rows "
      "that were corrected, or give `multi_label`",
      counted(std::ssize(contradicted), "text"), shortened(std::string(*contradicted.begin())));
}

// Unless the columns are flags, an empty cell may as well be a row that nobody has labelled yet.
void tell_of_empty_sets(Job& job, const datasets::TextSplits& data) {
  constexpr double notable_share = 0.2;
  const auto empty = std::ranges::count(data.train.label_sets, std::vector<Index>());
  if (empty == 0) return;
  const std::string sentence =
      fmt::format("{} of the {} training rows have no label, and count as examples of none",
                  grouped(empty), grouped(data.train.size()));
  const std::string column = data.read_reports.empty() ? "" : data.read_reports[0].label_column;
  const auto names_a_column = [&](const std::string& label) {
    return column.find(label) != column.npos;
  };
  if (column.empty() || std::ranges::all_of(data.train.classes, names_a_column) ||
      static_cast<double>(empty) < notable_share * static_cast<double>(data.train.size()))
    return job.note_lines({sentence});
  job.warn("{}; remove them if they are only not labelled yet", sentence);
}

}  // namespace

double share_of_lone_labels(const datasets::TextSplits& data) {
  std::map<std::string, Index> counts;
  for (const auto* split : {&data.train, &data.validation, &data.test}) {
    for (const auto& [label, count] : counts_by_label(*split)) counts[label] += count;
  }
  const auto lone =
      std::ranges::count_if(counts, [](const auto& label) { return label.second == 1; });
  return static_cast<double>(lone) /
         static_cast<double>(data.train.size() + data.validation.size() + data.test.size());
}

Lines describe_labels(Job& job, const datasets::TextSplits& data) {
  if (job.lacks_test(data)) {
    throw Error(
        "no label has two different texts, so none can be held out for the test; check the "
        "columns (`text_column`, `label_column`), or give a `test` file");
  }
  const std::map<std::string, Index> labels = counts_by_label(data.train);
  Lines lines{fmt::format("{} in training: {}", counted(std::ssize(labels), "label"),
                          commonest_first(labels))};
  job.note_lines(lines);
  warn_of_odd_labels(job, labels, data.train.is_multi_label());
  tell_of_empty_sets(job, data);
  warn_of_contradictions(job, data.train);
  if (!data.train.is_multi_label() && look_like_ratings(labels))
    job.note(
        "If these labels are ratings, set `task` to regress, so that a near miss counts for less");
  job.warn_if_few(data.train.size());
  for (const auto& [name, split] :
       {std::pair{"validation", &data.validation}, {"test", &data.test}}) {
    Lines unseen;
    for (const auto& [label, count] : labels) unseen.push_back(label);
    match_labels(*split, unseen);
    unseen.erase(unseen.begin(), unseen.begin() + std::ssize(labels));
    if (unseen.empty()) continue;
    job.warn("the {} data has {} that the training data lacks, such as '{}'", name,
             counted(std::ssize(unseen), "label"), shortened(unseen[0]));
  }
  return lines;
}

}  // namespace heed::models
