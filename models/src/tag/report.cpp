// A tagger's scores, for people.
#include "models/src/tag/tag_model.h"
#include "models/src/tag/tagging.h"

namespace heed::models {
namespace {

constexpr std::size_t span_labels_in_terminal = 40, span_labels_on_page = 200;
constexpr std::size_t tagged_examples_shown = 10, tagged_mistakes_shown = 20;
constexpr Index words_shown = 60;

// Of the commonest labels.
Table span_label_table(std::vector<ClassMetrics> labels, std::size_t most, const char* unit) {
  const std::size_t all = labels.size();
  if (all > most) std::ranges::stable_sort(labels, std::greater(), &ClassMetrics::examples);
  labels.resize(std::min(all, most));
  Table table{{{"label", unit, "predicted", "precision", "recall", "F1"}}};
  for (const ClassMetrics& one : labels) {
    table.rows.push_back({shortened(one.label), grouped(one.examples), grouped(one.predicted),
                          percent(one.precision), percent(one.recall), percent(one.f1)});
  }
  if (all > most)
    table.rows.push_back({fmt::format("and {} more", all - most), "", "", "", "", ""});
  return table;
}

// The words round the word `middle`, after a `heading`.
TaggedText tagged_excerpt(const std::string& heading, const WordRun& words, const TokenSpans& spans,
                          Index middle) {
  const Index first =
      std::max<Index>(0, std::min(middle - words_shown / 2, words.size() - words_shown));
  const Index end = std::min(words.size(), first + words_shown);
  const datasets::ByteRange shown{words.words[first].begin, words.words[end - 1].end};
  std::vector<Span> inside;
  for (const datasets::TokenSpan& span : spans) {
    if (span.end <= first || span.first >= end) continue;
    inside.push_back({span.label, "", words.words[std::max(span.first, first)].begin - shown.begin,
                      words.words[std::min(span.end, end) - 1].end - shown.begin, 1});
  }
  TaggedText text = tagged_text(shown.in(words.text), inside);
  text.insert(text.begin(), {heading + (first > 0 ? "… " : "")});
  if (end < words.size()) text.push_back({" …"});
  return text;
}

// Examples from all over the data.
std::vector<Section> tagged_example_sections(const std::vector<TokenSpans>& expected,
                                             const std::vector<TokenSpans>& predicted,
                                             const datasets::TaggedDataset& data) {
  std::vector<Index> right_rows, wrong_rows;
  for (Index i = 0; i < data.size(); ++i) {
    if (expected[i] != predicted[i]) wrong_rows.push_back(i);
    if (expected[i] == predicted[i] && !expected[i].empty()) right_rows.push_back(i);
  }
  std::vector<TaggedText> right, wrong;
  for (std::size_t k = 0; k < right_rows.size();
       k += 1 + right_rows.size() / tagged_examples_shown) {
    const Index i = right_rows[k];
    right.push_back(
        tagged_excerpt("", {data.texts[i], data.tokens[i]}, expected[i], expected[i][0].first));
  }
  for (std::size_t k = 0; k < wrong_rows.size();
       k += 1 + wrong_rows.size() / tagged_mistakes_shown) {
    const Index i = wrong_rows[k];
    const WordRun words{data.texts[i], data.tokens[i]};
    const Lines tags = iob2_tags(expected[i], words.size()),
                given = iob2_tags(predicted[i], words.size());
    const Index first_wrong = std::ranges::mismatch(tags, given).in1 - tags.begin();
    wrong.push_back(tagged_excerpt("Data: ", words, expected[i], first_wrong));
    wrong.push_back(tagged_excerpt("Model: ", words, predicted[i], first_wrong));
    wrong.back().push_back({"\n\n"});
  }
  std::vector<Section> sections;
  if (!right.empty()) sections.push_back({"Some examples that it tags correctly", right});
  if (!wrong.empty()) {
    sections.push_back(
        {fmt::format("Some of the {} with a mistake", counted(std::ssize(wrong_rows), "example")),
         wrong});
  }
  return sections;
}

}  // namespace

TaggedText tagged_text(std::string_view text, const std::vector<Span>& spans) {
  TaggedText pieces;
  Index done = 0;
  const auto add_until = [&](Index end, const std::string& label, double probability) {
    if (end > done)
      pieces.push_back({std::string(text.substr(done, end - done)), label, probability});
    done = end;
  };
  for (const Span& span : spans) {
    add_until(span.begin, "", 1);
    add_until(span.end, span.label, span.probability);
  }
  add_until(std::ssize(text), "", 1);
  return pieces;
}

TestResult tagger_result(const Tagger& tagger, const TestScores<TagEvaluation>& scores,
                         const datasets::TaggedDataset& data) {
  const TagModel& model = TagModel::of(tagger);
  const bool is_plain = model.tags.is_plain();
  TestResult result =
      test_result(is_plain ? "accuracy" : "F1", scores, [&](const TagEvaluation& some) {
        if (is_plain) {
          return fmt::format("{} of {} in {}", percent(some.accuracy),
                             counted(some.tokens, "token"), counted(some.examples, "example"));
        }
        return fmt::format(
            "{} over the spans of {}; precision {}, recall {}; {} of the tokens are right",
            percent(some.f1), counted(some.examples, "example"), percent(some.precision),
            percent(some.recall), percent(some.accuracy));
      });
  const TagEvaluation& all = scores.all;
  result.json["labels"] = mapped(all.labels, [](const ClassMetrics& one) {
    return Json{{"label", one.label},         {"spans", one.examples}, {"predicted", one.predicted},
                {"precision", one.precision}, {"recall", one.recall},  {"f1", one.f1}};
  });
  if (!is_plain) {
    result.figures = {
        {percent(all.f1), "test F1, over the spans of " + counted(all.examples, "example")},
        {percent(all.precision), "precision"},
        {percent(all.recall), "recall"}};
  }
  result.figures.push_back({percent(all.accuracy), "accuracy, of " + counted(all.tokens, "token")});
  const char* const unit = is_plain ? "tokens" : "spans";
  result.tables = {{"", span_label_table(all.labels, span_labels_in_terminal, unit)}};
  result.report = tagged_example_sections(model.spans_in(data), all.predictions, data);
  result.report.insert(result.report.begin(),
                       {"By label", span_label_table(all.labels, span_labels_on_page, unit)});
  return result;
}

}  // namespace heed::models
