#include "models/src/tag/tagging.h"

#include <heed/datasets/generated_entities.h>
#include <heed/datasets/read_tagged.h>

#include <set>

#include "models/src/jobs/task_on.h"
#include "models/src/tag/tag_model.h"

namespace heed::models {
namespace {

using datasets::TaggedSplits;

constexpr Index sentences_in_demo = 3000;
constexpr Index sentences_shown_in_demo = 5;
constexpr Index texts_tagged_at_once = 128;

std::vector<std::vector<Span>> likely_spans(const Model& model, const Lines& texts,
                                            const AnswerOptions& options) {
  const double least = least_probability(options);
  std::vector<std::vector<Span>> all = TagModel::of(model).predict(texts);
  for (std::vector<Span>& spans : all)
    std::erase_if(spans, [&](const Span& span) { return span.probability < least; });
  return all;
}

// Span by span, since a tree of all of a long text's would take many times the memory.
std::string spans_json(const std::vector<Span>& spans) {
  std::string list;
  for (const Span& span : spans) {
    list += (list.empty() ? "" : ",") + dumped({{"label", span.label},
                                                {"text", span.text},
                                                {"begin", span.begin},
                                                {"end", span.end},
                                                {"probability", span.probability}});
  }
  return "{\"spans\":[" + list + "]}";
}

Lines span_fields(const Span& span) {
  return {span.label, span.text, std::to_string(span.begin), std::to_string(span.end),
          fmt::format("{:.4f}", span.probability)};
}

// `number` is the text's, from 1.
Answer tagger_answer(const std::vector<Span>& spans, Index number) {
  Answer answer{spans_json(spans), mapped(spans, span_fields), {}};
  if (spans.empty()) answer.lines.push_back({"(no spans)"});
  for (Lines& fields : answer.lines) fields.insert(fields.begin(), std::to_string(number));
  answer.cells = {mapped(spans, &Span::text), mapped(spans, &Span::label),
                  mapped(spans, &Span::begin), mapped(spans, &Span::end),
                  mapped(spans, &Span::probability)};
  return answer;
}

// Whether the model knows those of most tokens that have one.
bool has_labels_of(const Model& model, const TaggedSplits& data) {
  const Lines& labels = TagModel::of(model).tags.labels();
  Index balance = 0;
  for (const auto& [tag, count] : tag_counts(data.test.empty() ? data.train : data.test)) {
    const datasets::TagParts parts = datasets::parts_of_tag(tag);
    const bool is_known = std::ranges::binary_search(labels, tag) ||
                          std::ranges::binary_search(labels, std::string(parts.label));
    if (parts.prefix != 'O') balance += is_known ? count : -count;
  }
  return balance >= 0;
}

struct Tagging final : TaskOn<TaggedSplits> {
  Tagging()
      : TaskOn({"tag",
                tagging_task,
                {bilstm_crf_model(), pretrained_tagger_model()},
                {"text_column", "label_column", "exact_labels", "vectors", "freeze",
                 "replace_labels", "min_probability"}},
               {"text_column", "label_column", "tokens", "tags"}) {}

  std::shared_ptr<ModelState> load(const StoredModel& stored) const override {
    return TagModel::load(stored);
  }
  std::shared_ptr<ModelState> adopt(PublishedModel& published) const override {
    return adopt_tagger(published);
  }

  std::vector<Answer> answer(const Model& model, const Lines& inputs,
                             const AnswerOptions& given) const override {
    std::vector<Answer> all;
    for (const std::vector<Span>& spans : likely_spans(model, inputs, given))
      all.push_back(tagger_answer(spans, given.first + std::ssize(all) + 1));
    return all;
  }

  ExplainedAnswer explain(const Model& model, const std::string& input,
                          const AnswerOptions& given) const override {
    const std::vector<Span> spans = likely_spans(model, {input}, given)[0];
    Page page{counted(std::ssize(spans), "span"),
              {{"", std::vector<TaggedText>{tagged_text(input, spans)}}}};
    Table table{mapped(spans, span_fields), 2};
    table.rows.insert(table.rows.begin(), {"label", "text", "begin", "end", "probability"});
    if (!spans.empty()) page.sections.push_back({"", std::move(table)});
    return {spans_json(spans), std::move(page)};
  }

  Lines answer_columns(const Model& /*model*/, const AnswerOptions& /*given*/) const override {
    return {"spans", "labels", "begins", "ends", "probabilities"};
  }
  Index inputs_at_once(const Model& /*model*/) const override { return texts_tagged_at_once; }
  // Offsets count from the cell's first byte.
  bool takes_verbatim_inputs() const override { return true; }
  // A column of tokens holds no raw text.
  std::string input_column(const Model& model) const override {
    static const std::set<std::string> of_tokens{"token", "tokens", "word",     "words",
                                                 "form",  "char",   "character"};
    const std::string& column = model.reading().input_column;
    const bool is_numbered = column.find_first_not_of("0123456789") == column.npos;
    return is_numbered || of_tokens.contains(datasets::label_key(column)) ? "" : column;
  }

  TaggedSplits read(Job& job, const std::string& path, const Model* earlier,
                    bool /*is_new_training*/) const override {
    const auto read_as = [&](const Reading& reading) {
      return datasets::read_tagged(
          path, {reading.input_column, reading.output_column, reading.encoding,
                 job.data.exact_labels || (earlier != nullptr && earlier->reading().exact_labels)});
    };
    const Reading given{job.data.text_column, job.data.label_column, job.data.encoding};
    if (earlier == nullptr) return read_as(given);
    TaggedSplits data = read_alike(path, given, earlier->reading(), job, read_as);
    if (!given.output_column.empty() || is_pipe(path) || has_labels_of(*earlier, data)) return data;
    // CoNLL's columns have no names, so only their tags show which one the model has learnt.
    try {
      TaggedSplits other = read_as({given.input_column, earlier->reading().output_column,
                                    encoding_of(path, given.encoding, earlier->reading(), job)});
      return has_labels_of(*earlier, other) ? other : data;
    } catch (const Error&) {
      return data;
    }
  }

  TaggedSplits take(const datasets::Examples& examples, const std::string& name) const override {
    return as_tagged(examples, name);
  }

  std::pair<TaggedSplits, std::string> demo_data(Job& job) const override {
    job.data.data = "generated sentences";
    return {datasets::generate_entities(sentences_in_demo, job.seed), "generated-entities"};
  }

  Lines describe(Job& job, const TaggedSplits& data) const override {
    if (job.lacks_test(data)) {
      throw Error(
          "there are too few different sentences to hold any out for the test; give a `test` file. "
          "In a CoNLL file, a blank line ends each sentence");
    }
    const datasets::TagScheme scheme = datasets::tag_scheme(tag_counts(data.train));
    datasets::TagCounts counts;
    for (const Lines& tags : data.train.tags) {
      for (const datasets::TokenSpan& span : datasets::spans_of(tags, scheme)) ++counts[span.label];
    }
    const Lines labels = mapped(counts, [](const auto& label) {
      return fmt::format("{} {}", shortened(label.first), grouped(label.second));
    });
    Lines lines{fmt::format("{} in training: {}",
                            scheme == datasets::TagScheme::plain ? "Plain tags, one for each token,"
                            : scheme == datasets::TagScheme::runs ? "Spans, each a run of one tag,"
                                                                  : "Spans",
                            listed(labels, detail::labels_listed))};
    const std::set<Index> trained(data.train.documents.begin(), data.train.documents.end());
    const std::set<Index> tested(data.test.documents.begin(), data.test.documents.end());
    const auto is_trained = [&](Index document) { return trained.contains(document); };
    if (!tested.empty() && trained.size() < tested.size() + 2 &&
        std::ranges::all_of(tested, is_trained)) {
      lines.emplace_back(
          "Held out by sentence, as the data marks few documents or none. If it is from articles, "
          "new ones may score lower");
    }
    job.note_lines(lines);
    job.warn_if_few(data.train.size());
    return lines;
  }

  std::shared_ptr<ModelState> fit(const Data& train, const Data& validation,
                                  const Training& training, const Run& run) const override {
    return fit_tagger(train, validation, training, run);
  }

  TestResult test(Job& job, const Model& model, const Data& data,
                  const AnswerOptions& /*given*/) const override {
    const Tagger tagger(model);
    const TestScores<TagEvaluation> scores = tagger.test(
        data, {.on_progress = job.progress("testing", "examples"), .across_ranks = true});
    Lines unknown;
    for (const ClassMetrics& one : scores.all.labels) {
      if (!std::ranges::binary_search(tagger.labels(), one.label)) unknown.push_back(one.label);
    }
    if (!unknown.empty()) {
      job.warn("the model lacks the test's labels {}, so it misses all of those spans",
               detail::quoted_list(unknown));
    }
    if (const Index within = TagModel::of(model).spans_within_words(data); within > 0) {
      job.warn(
          "a tagger gives whole words, so it misses the test's {} with an end inside a word; "
          "check that the offsets count characters (code points)",
          counted(within, "span"));
    }
    return tagger_result(tagger, scores, data);
  }

  DemoExamples demo_examples(const Model& model, const Data& test) const override {
    DemoExamples examples;
    std::vector<TaggedText> texts;
    for (Index i = 0; i < std::min(sentences_shown_in_demo, test.size()); ++i) {
      const std::vector<Span> spans = Tagger(model).predict(test.texts[i]);
      examples.json.push_back({{"text", test.texts[i]}});
      examples.json.back().update(Json::parse(spans_json(spans)));
      texts.push_back(tagged_text(test.texts[i], spans));
    }
    examples.sections = {{"", texts}};
    return examples;
  }
};

}  // namespace

const Task& tagging() {
  static const Tagging task;
  return task;
}

}  // namespace heed::models
