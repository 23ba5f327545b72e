// How well tags agree with the right ones.
#include "models/src/pipeline/overlap.h"
#include "models/src/pipeline/rank_share.h"
#include "models/src/pipeline/statistics.h"
#include "models/src/tag/tag_model.h"

namespace heed::datasets {

// For the exchange among ranks.
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(TokenSpan, label, first, end)

}  // namespace heed::datasets

namespace heed::models {
namespace {

using datasets::TaggedDataset;
using datasets::TagScheme;

// Each example's predicted spans, and its summed loss.
using SpanAnswers = std::vector<std::pair<TokenSpans, double>>;

TagEvaluation span_scores(const TaggedDataset& data, const std::vector<TokenSpans>& expected,
                          const SpanAnswers& answers, const std::vector<Index>& rows) {
  TagEvaluation scores;
  std::map<std::string, ClassMetrics> by_label;
  double right_tags = 0, loss = 0;
  for (const Index row : rows) {
    const TokenSpans &right = expected[row],
                     &given = scores.predictions.emplace_back(answers[row].first);
    for (const datasets::TokenSpan& span : right) ++by_label[span.label].examples;
    for (const datasets::TokenSpan& span : given) {
      const auto same =
          std::ranges::lower_bound(right, span.first, {}, &datasets::TokenSpan::first);
      ++by_label[span.label].predicted;
      by_label[span.label].correct += same != right.end() && *same == span ? 1 : 0;
    }
    const Index tokens = std::ssize(data.tokens[row]);
    const Lines right_ones = iob2_tags(right, tokens), given_ones = iob2_tags(given, tokens);
    for (Index i = 0; i < tokens; ++i) right_tags += right_ones[i] == given_ones[i] ? 1 : 0;
    scores.tokens += tokens;
    loss += answers[row].second;
  }
  ClassMetrics all;
  for (auto& [label, counts] : by_label) {
    counts.label = label;
    fill_precision_recall_f1(counts);
    scores.labels.push_back(counts);
    all.examples += counts.examples;
    all.predicted += counts.predicted;
    all.correct += counts.correct;
  }
  fill_precision_recall_f1(all);
  scores.examples = std::ssize(rows);
  scores.precision = all.precision;
  scores.recall = all.recall;
  scores.f1 = all.f1;
  scores.accuracy = share_of(right_tags, scores.tokens);
  scores.loss = share_of(loss, scores.tokens);
  return scores;
}

// An example's words as `predict` would find them. Its tokens may be finer, where a span starts or
// ends within a word, and to read those would give the answer away.
class WholeWords {
 public:
  WholeWords(const TagModel& model, const TaggedDataset& data, Index example) {
    const std::vector<datasets::ByteRange>& tokens = data.tokens[example];
    std::vector<datasets::ByteRange> split;
    for (Index i = 0; i < std::ssize(tokens); ++i) {
      // Plain tags, such as parts of speech, are by custom scored on the given tokens.
      const bool touches = i > 0 && tokens[i].begin == tokens[i - 1].end && !model.tags.is_plain();
      if (touches && split.empty()) split = datasets::split_words(data.texts[example], model.rules);
      const auto word =
          std::ranges::upper_bound(split, tokens[i].begin, {}, &datasets::ByteRange::end);
      if (touches && word != split.end() && word->begin < tokens[i].begin) {
        words_.back().end = tokens[i].end;
      } else {
        words_.push_back(tokens[i]);
        first_tokens_.push_back(i);
      }
    }
    first_tokens_.push_back(std::ssize(tokens));
  }

  const std::vector<datasets::ByteRange>& words() const { return words_; }
  bool can_give(const datasets::TokenSpan& span) const {
    return std::ranges::binary_search(first_tokens_, span.first) &&
           std::ranges::binary_search(first_tokens_, span.end);
  }

  // Each span takes in the words that it touches, unless the one before has.
  TokenSpans over_words(const TokenSpans& spans) const {
    TokenSpans wider;
    for (const auto& [label, first, end] : spans) {
      const Index word = std::ranges::upper_bound(first_tokens_, first) - first_tokens_.begin() - 1;
      if (!wider.empty() && wider.back().end > word) continue;
      wider.push_back(
          {label, word, std::ranges::lower_bound(first_tokens_, end) - first_tokens_.begin()});
    }
    return wider;
  }

  TokenSpans over_tokens(TokenSpans spans) const {
    for (datasets::TokenSpan& span : spans) {
      span.first = first_tokens_[span.first];
      span.end = first_tokens_[span.end];
    }
    return spans;
  }

 private:
  std::vector<datasets::ByteRange> words_;
  std::vector<Index> first_tokens_;  // Of each word, and then the number of tokens.
};

std::vector<TokenSpans> spans_of_all(const std::vector<Lines>& tags, TagScheme scheme) {
  return mapped(tags, [&](const Lines& some) { return datasets::spans_of(some, scheme); });
}

}  // namespace

std::vector<Metric> tag_metrics() {
  return {{"precision", "precision", true}, {"recall", "recall", true}, {"f1", "F1", true}};
}

TagEvaluation tag_scores(const TaggedDataset& data, const std::vector<Lines>& predicted) {
  validate(data);
  if (!std::ranges::equal(data.tags, predicted, {}, &Lines::size, &Lines::size))
    throw Error("tag_scores: there must be one predicted tag for each token of each example");
  datasets::TagCounts counts = tag_counts(data);
  for (const auto& [tag, count] : datasets::tag_counts({.tags = predicted})) counts[tag] += count;
  const TagScheme scheme = datasets::tag_scheme(counts);
  const auto without_loss = [](const TokenSpans& spans) { return std::pair(spans, 0.0); };
  return span_scores(data, spans_of_all(data.tags, scheme),
                     mapped(spans_of_all(predicted, scheme), without_loss),
                     first_positions(data.size()));
}

std::vector<TokenSpans> TagModel::spans_in(const TaggedDataset& data) const {
  validate(data);
  const datasets::TagCounts counts = tag_counts(data);
  const auto is_known = [&](const std::string& label) {
    return std::ranges::binary_search(tags.labels(), label);
  };
  // A few examples may not show their scheme, but the model's labels do.
  const bool has_bare_labels =
      std::ranges::any_of(counts, [&](const auto& tag) { return is_known(tag.first); });
  const TagScheme scheme = tags.is_plain()   ? TagScheme::plain
                           : has_bare_labels ? TagScheme::runs
                                             : datasets::tag_scheme(counts);
  std::vector<TokenSpans> all = spans_of_all(data.tags, scheme);
  std::set<std::string> labels;
  for (const TokenSpans& spans : all) {
    for (const datasets::TokenSpan& span : spans) labels.insert(span.label);
  }
  if (!labels.empty() && std::ranges::none_of(labels, is_known)) {
    throw Error("the data has none of the model's labels: it has {}, and the model {}",
                detail::quoted_list({labels.begin(), labels.end()}),
                detail::quoted_list(tags.labels()));
  }
  return all;
}

Index TagModel::spans_within_words(const TaggedDataset& data) const {
  const std::vector<TokenSpans> spans = spans_in(data);
  Index count = 0;
  for (Index i = 0; i < data.size(); ++i) {
    const WholeWords text(*this, data, i);
    for (const datasets::TokenSpan& span : spans[i]) count += text.can_give(span) ? 0 : 1;
  }
  return count;
}

TestScores<TagEvaluation> TagModel::evaluate(const TaggedDataset& data,
                                             const EvaluationOptions& options,
                                             const datasets::RowRecord* record) const {
  const RankShare share = scoring_share(*this, data, data.size(), options.across_ranks);
  const std::vector<TokenSpans> expected = spans_in(data);
  const SpanAnswers answers = share.gather<SpanAnswers::value_type>([&] {
    std::vector<WholeWords> texts;
    std::vector<WordRun> runs;
    std::vector<TokenSpans> wanted;
    texts.reserve(share.size());  // The runs point into them.
    for (Index i = share.first(); i < share.first() + share.size(); ++i) {
      const WholeWords& text = texts.emplace_back(*this, data, i);
      runs.push_back({data.texts[i], text.words()});
      wanted.push_back(text.over_words(expected[i]));
    }
    SpanAnswers own;
    for (const TaggedWords& answer :
         tag(runs, wanted, [&](Index done) { share.report(options.on_progress, done); }))
      own.emplace_back(texts[own.size()].over_tokens(answer.spans), answer.loss);
    return own;
  });
  return scores_with_overlap(data, record, [&](const std::vector<Index>& rows) {
    return span_scores(data, expected, answers, rows);
  });
}

}  // namespace heed::models
