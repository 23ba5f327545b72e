// From Examples to each task's data.
#include <heed/datasets/examples.h>

#include <cmath>
#include <nlohmann/json.hpp>
#include <set>

#include "datasets/src/examples/pair_list.h"
#include "datasets/src/io/limits.h"
#include "datasets/src/io/strings.h"
#include "datasets/src/tagged/tagged_list.h"

namespace heed::datasets {
namespace detail {
namespace {

constexpr const char* in_memory_format = "in memory";

// Throws unless the lists that are filled are one of the `choices`, and have one length.
void check_lists(const Examples& examples, const std::string& name,
                 const std::vector<std::string>& choices) {
  if (examples.empty()) throw Error("{}: there are none", name);
  std::string filled;
  for (const auto& [list, size] : {std::pair{"texts", examples.texts.size()},
                                   {"pairs", examples.pairs.size()},
                                   {"tokens", examples.tokens.size()},
                                   {"labels", examples.labels.size()},
                                   {"label_lists", examples.label_lists.size()},
                                   {"values", examples.values.size()},
                                   {"spans", examples.spans.size()}}) {
    if (size == 0) continue;
    if (static_cast<Index>(size) != examples.size())
      throw Error("{}: there are {}, but `{}` has {} items", name, examples.size(), list, size);
    filled += fmt::format("{}{}", filled.empty() ? "" : " + ", list);
  }
  if (std::ranges::count(choices, filled) == 0)
    throw Error("{} are {}, but this task takes one of: {}", name, filled, excerpts(choices));
  for (const auto* texts : {&examples.texts, &examples.pairs, &examples.labels}) {
    if (const auto bad = std::ranges::find_if_not(*texts, is_utf8); bad != texts->end())
      throw Error("{}, row {}: {} is not UTF-8", name, bad - texts->begin() + 1, excerpt(*bad));
  }
}

// Sorted by name, as a file's are.
std::vector<std::string> classes_of(const Examples& examples, const std::string& name) {
  std::set<std::string_view> names(examples.labels.begin(), examples.labels.end());
  for (const std::vector<std::string>& labels : examples.label_lists)
    names.insert(labels.begin(), labels.end());
  if (std::ssize(names) > max_classes)
    throw Error("{}: over the limit of {} classes", name, max_classes);
  return {names.begin(), names.end()};
}

// The record that a file of JSON Lines would have.
nlohmann::json tagged_example(const Examples& examples, Index row) {
  if (examples.spans.empty())
    return {{"text", examples.tokens[row]}, {"labels", examples.label_lists[row]}};
  nlohmann::json spans = nlohmann::json::array();
  for (const LabelledSpan& span : examples.spans[row])
    spans.push_back({{"begin", span.begin}, {"end", span.end}, {"label", span.label}});
  return {{"text", examples.texts[row]}, {"labels", spans}};
}

}  // namespace
}  // namespace detail

TextSplits as_texts(const Examples& examples, const std::string& name, TextTargets targets) {
  using namespace detail;
  using Choices = std::vector<std::string>;
  check_lists(examples, name,
              targets == TextTargets::classes
                  ? Choices{"texts + labels", "texts + label_lists", "texts + pairs + labels",
                            "texts + pairs + label_lists"}
              : targets == TextTargets::values
                  ? Choices{"texts + values", "texts + pairs + values"}
                  : Choices{"texts + pairs", "texts + pairs + values"});
  const bool all_match = targets == TextTargets::similarity && examples.values.empty();
  TextDataset data{.classes = all_match ? Choices{""} : classes_of(examples, name)};
  const auto class_of = [&](const std::string& label) -> Index {
    return std::ranges::lower_bound(data.classes, label) - data.classes.begin();
  };
  ReadLog log(name, "row");
  for (Index row = 0; row < examples.size(); ++row) {
    if (is_blank(examples.texts[row])) {
      log.skip("no text", {row + 1});
      continue;
    }
    if (!examples.pairs.empty()) {
      if (is_blank(examples.pairs[row])) {
        log.skip("no second text", {row + 1});
        continue;
      }
      data.pairs.push_back(with_plain_line_ends(trimmed(examples.pairs[row])));
    }
    data.texts.push_back(with_plain_line_ends(trimmed(examples.texts[row])));
    if (!examples.values.empty()) {
      if (!(std::abs(examples.values[row]) <= std::numeric_limits<float>::max()))
        log.fail(fmt::format("the value {} is not finite in f32", examples.values[row]), {row + 1});
      data.values.push_back(examples.values[row]);
    } else if (!examples.label_lists.empty()) {
      std::set<Index> classes;
      for (const std::string& label : examples.label_lists[row]) classes.insert(class_of(label));
      data.label_sets.emplace_back(classes.begin(), classes.end());
    } else {
      data.labels.push_back(all_match ? 0 : class_of(examples.labels[row]));
    }
  }
  log.report().format = in_memory_format;
  log.report().examples = data.size();
  log.check_not_empty("text", "label");
  const TextDataset none{.classes = data.classes};
  return {std::move(data), none, none, {log.report()}};
}

PairSplits as_pairs(const Examples& examples, const std::string& name, bool speech) {
  using namespace detail;
  check_lists(examples, name, {"texts + labels"});
  const PairReadOptions options{.speech = speech};
  if (!speech && std::ranges::all_of(examples.texts, is_sound_file))
    check_medium(name, true, options);
  PairList list(name, options, "row");
  list.report().format = in_memory_format;
  for (Index row = 0; row < examples.size(); ++row)
    list.add_pair(examples.texts[row], examples.labels[row], row + 1);
  for (Index pair = 0; speech && pair < list.data().size(); ++pair) {
    try {
      const std::string& path = list.data().sources[pair];
      list.data().recordings.push_back(read_audio(path == "-" ? "./-" : path));
    } catch (const Error& error) {
      list.fail(error.what(), {list.line_of(pair)});
    }
  }
  PairSplits splits;
  list.move_to(splits, Split::train);
  return splits;
}

TaggedSplits as_tagged(const Examples& examples, const std::string& name) {
  using namespace detail;
  check_lists(examples, name, {"tokens + label_lists", "texts + spans"});
  Index row = 0;
  const auto next = [&](std::string& line) {
    if (row == examples.size()) return false;
    try {
      line = tagged_example(examples, row++).dump();
    } catch (const nlohmann::json::type_error&) {
      throw Error("{}, row {}: a token or a label is not UTF-8", name, row);
    }
    return true;
  };
  LineStream lines(name, {.format = in_memory_format, .unit = "row", .next = next});
  TaggedList list({lines}, {"text", "labels", {}, examples.exact_labels});
  list.report().text_column = list.report().label_column = "";
  list.settle_tags({}, {});
  return {.train = std::move(list.data), .read_reports = {list.report()}};
}

CorpusSplits as_corpus(const Examples& examples, const std::string& name) {
  using namespace detail;
  check_lists(examples, name, {"texts", "texts + labels"});
  ReadLog log(name, "row");
  log.report().format = in_memory_format;
  log.report().examples = examples.size();
  std::vector<std::string> texts(examples.texts.size());
  std::ranges::transform(examples.texts, texts.begin(), with_plain_line_ends);
  std::vector<Conversation> pairs;
  for (Index row = 0; row < std::ssize(examples.labels); ++row) {
    if (is_blank(texts[row]) || is_blank(examples.labels[row])) {
      log.skip(is_blank(texts[row]) ? "no prompt" : "no completion", {row + 1});
      --log.report().examples;
    } else {
      pairs.push_back(
          Conversation::of_pair(texts[row], with_plain_line_ends(examples.labels[row])));
    }
  }
  Corpus all = !examples.labels.empty() ? Corpus::of_conversations(std::move(pairs))
               : texts.size() == 1      ? Corpus::of_text(texts[0])
                                        : Corpus::of_documents(std::move(texts));
  if (all.empty()) throw Error("{}: there is no text", name);
  return {.train = std::move(all), .read_reports = {log.report()}};
}

}  // namespace heed::datasets
