#include "models/src/text/text_task.h"

#include <heed/core/random.h>

#include <array>
#include <unordered_set>

#include "models/src/text/fitting.h"
#include "models/src/text/views.h"

namespace heed::models {
namespace {

constexpr std::array new_sentences{
    "The film was wonderful and the cast is brilliant.",
    "I did not enjoy this film.",
    "The acting was good, but the story was awful.",
    "The plot is slow, but the ending is brilliant.",
};

constexpr const char* no_unlabelled_pairs =
    "`unlabelled` takes single texts, so a model of pairs cannot learn from it";

std::set<std::string> with_text_options(std::set<std::string> own) {
  own.insert({"text_column", "label_column", "pair_column", "unlabelled", "vectors", "freeze"});
  return own;
}

const TextHead* head_of(const Model* model) {
  return model != nullptr ? TextModel::of(*model).head.get() : nullptr;
}

bool names_own_file(const DataOptions& data) {
  Lines inputs = data.more_data;
  inputs.insert(inputs.end(), {data.data, data.validation, data.test, data.unlabelled});
  return std::ranges::any_of(inputs, [](const std::string& input) {
    return !input.empty() && !datasets::is_named_set(input);
  });
}

// From the labelled data's `text_column` if the file has it, unless the options choose one.
Lines unlabelled_texts(const DataOptions& given, const std::string& text_column) {
  const auto read = [&](const std::string& column) {
    return datasets::read_unlabelled(
        given.unlabelled, {column, given.label_column, given.encoding, given.multi_label});
  };
  const bool is_name = text_column.find_first_not_of("0123456789,") != std::string::npos;
  if (!given.text_column.empty() || !is_name || is_pipe(given.unlabelled))
    return read(given.text_column);
  try {
    return read(text_column);
  } catch (const datasets::ColumnError&) {
    return read("");
  }
}

// Without copies of held-out texts, which would come back with the teacher's labels.
Lines apart_from_held_out(Lines texts, const datasets::TextSplits& data,
                          datasets::SplitMethod method) {
  Lines held_out = data.test.texts;
  held_out.insert(held_out.end(), data.validation.texts.begin(), data.validation.texts.end());
  if (method == datasets::SplitMethod::by_position) {
    const std::unordered_set<std::string_view> exact(held_out.begin(), held_out.end());
    std::erase_if(texts, [&](const std::string& text) { return exact.contains(text); });
    return texts;
  }
  datasets::TextDataset all{.texts = std::move(held_out), .classes = {""}};
  datasets::RowRecord record;
  record.add(datasets::RowUse::validated, fingerprints(all));
  std::ranges::move(texts, std::back_inserter(all.texts));
  all.labels.resize(all.texts.size());
  return unseen_rows(std::move(all), record).texts;
}

// One input's answer and its reasons. `second` is null for a single text.
struct Explained {
  Explained(const TextTask& task, const TextModel& model, const std::string& text,
            const std::string* second)
      : pair(second != nullptr ? SecondText(*second) : SecondText()) {
    model.score({{&text, 1}, {second, pair ? 1U : 0U}}, 0, 1, [&](const ScoredTexts& scored) {
      check_sound(scored.outputs);
      json = Json::parse(task.answers(*model.head, scored, {})[0].json);
      verdict = task.verdict(*model.head, scored.outputs);
      tokens_cut = scored.tokens_cut[0];
    });
    reasons = model.attribution(text, pair, verdict.output);
    json.update({{"input", text}, {"tokens_cut", tokens_cut}});
    if (pair) json["pair"] = *pair;
    json.update(attribution_json(text, reasons, pair));
  }

  SecondText pair;
  Verdict verdict;
  Attribution reasons;
  Index tokens_cut = 0;
  Json json;
};

ExplainedAnswer explained_answer(const Explained& found, const std::string& text) {
  Lines notes = cut_notes(found.pair ? "pair" : "text", found.tokens_cut);
  const std::vector<ExplainedToken>& tokens = found.reasons.tokens;
  if (const auto unknown = std::ranges::count(tokens, false, &ExplainedToken::known); unknown > 0) {
    notes.push_back(fmt::format("The model does not know {} of the {}", grouped(unknown),
                                counted(std::ssize(tokens), "token")));
  }
  return {dumped(found.json),
          {found.verdict.text,
           attribution_views(text, found.reasons, found.verdict.subject, found.pair)},
          notes};
}

std::vector<Answer> answers_to(const TextTask& task, const TextModel& model, const TextRows& rows,
                               const AnswerOptions& given) {
  const Caveat joined{"has a tab, and is read as one text; for two a line, give `pairs`",
                      "texts with a tab were read as one"};
  const Caveat alone{"is scored alone; if this model is a reranker, give it `pairs`",
                     "texts were scored alone"};
  const bool may_hide_pairs =
      rows.pairs.empty() && model.architecture().input_form() == InputForm::both;
  std::vector<Answer> all;
  model.score(rows, 0, std::ssize(rows.texts), [&](const ScoredTexts& scored) {
    check_sound(scored.outputs);
    for (Answer& one : task.answers(*model.head, scored, given)) {
      const Index row = std::ssize(all) - scored.first;
      // With a least probability, a text with no known token gets no label.
      std::ranges::move(model.caveats(scored.tokens_cut[row],
                                      scored.has_known_token[row] || least_probability(given) != 0,
                                      !rows.pairs.empty()),
                        std::back_inserter(one.caveats));
      if (may_hide_pairs && rows.texts[all.size()].find('\t') != std::string::npos) {
        one.caveats.push_back(joined);
      } else if (may_hide_pairs && model.may_be_reranker) {
        one.caveats.push_back(alone);
      }
      all.push_back(std::move(one));
    }
  });
  return all;
}

}  // namespace

TextTask::TextTask(std::string its_name, std::string its_id, std::set<std::string> own_options)
    : TaskOn({std::move(its_name), std::move(its_id), text_architectures(),
              with_text_options(std::move(own_options)), datasets::RowContent::texts, "auto"},
             {"text_column", "label_column", "text", "labels"}) {}

std::shared_ptr<ModelState> TextTask::load(const StoredModel& stored) const {
  const std::shared_ptr architecture = as<TextArchitecture>(stored_architecture(stored));
  std::shared_ptr<const TextHead> head;
  bool has_vectors = false;
  stored.check_config([&] {
    head = stored_head(stored.json());
    has_vectors = stored.json().at("version") >= 2 && stored.json().at("vectors");
  });
  architecture->load_files(stored);
  auto model = std::make_shared<TextModel>(stored.config(), architecture, head, stored.vocabulary(),
                                           &stored.file(weights_file));
  model->has_vectors = has_vectors;
  return model;
}

std::vector<Answer> TextTask::answer(const Model& model, const Lines& inputs,
                                     const AnswerOptions& given) const {
  return answers_to(*this, TextModel::of(model), {inputs}, given);
}

std::vector<Answer> TextTask::answer_pairs(const Model& model, const Lines& texts,
                                           const Lines& pairs, const AnswerOptions& given) const {
  TextModel::of(model).architecture().check_input_form(true);
  return answers_to(*this, TextModel::of(model), {texts, pairs}, given);
}

ExplainedAnswer TextTask::explain(const Model& model, const std::string& input,
                                  const AnswerOptions& /*given*/) const {
  return explained_answer({*this, TextModel::of(model), input, nullptr}, input);
}

ExplainedAnswer TextTask::explain_pair(const Model& model, const std::string& text,
                                       const std::string& pair,
                                       const AnswerOptions& /*given*/) const {
  return explained_answer({*this, TextModel::of(model), text, &pair}, text);
}

void TextTask::check_data(const DataOptions& data, const Architecture& architecture) const {
  const auto& own = static_cast<const TextArchitecture&>(architecture);
  if (!data.pair_column.empty()) own.check_input_form(true);
  if (!data.unlabelled.empty() &&
      (!data.pair_column.empty() || own.input_form() == InputForm::pairs))
    throw SettingError(no_unlabelled_pairs);
}

DemoExamples TextTask::demo_examples(const Model& model, const Data& test) const {
  DemoExamples examples;
  const bool are_pairs = test.has_pairs();
  for (std::size_t i = 0; i < new_sentences.size() && (!are_pairs || i < test.pairs.size()); ++i) {
    const std::string sentence = are_pairs ? test.texts[i] : new_sentences[i];
    const Explained found(*this, TextModel::of(model), sentence,
                          are_pairs ? &test.pairs[i] : nullptr);
    examples.json.push_back(found.json);
    const bool attends = !found.reasons.heads.empty();
    Highlights line = token_highlights(
        sentence, found.reasons, attends ? &ExplainedToken::attention : &ExplainedToken::saliency,
        found.pair);
    line.insert(line.begin(), {found.verdict.text + "  "});
    const std::string title =
        fmt::format("New {}, with the words that {} marked", are_pairs ? "pairs" : "sentences",
                    attends ? "it attended to" : "counted most");
    examples.sections.push_back({examples.sections.empty() ? title : "", line});
  }
  return examples;
}

datasets::TextSplits TextTask::read(Job& job, const std::string& path, const Model* earlier,
                                    bool is_new_training) const {
  Reading given{job.data.text_column, job.data.label_column, job.data.encoding,
                job.data.pair_column};
  if (earlier != nullptr && !given.pair_column.empty())
    TextModel::of(*earlier).architecture().check_input_form(true);
  if (datasets::is_named_set(path) && names_own_file(job.data))
    given.input_column = given.output_column = "";  // They are meant for that file.
  datasets::TextReadOptions how = read_options(job.data, head_of(earlier), is_new_training);
  how.text_pairs = earlier != nullptr && needs_pairs(*earlier);
  how.on_download = [&, show = OnProgress()](Index done, Index total) mutable {
    if (!show) show = job.download(path + " into " + datasets::cache_folder().string());
    show(done, total);
  };
  const Reading before = earlier != nullptr ? earlier->reading() : Reading();
  how.exact_labels = how.exact_labels || before.exact_labels;
  const std::set<std::string> known(how.known_labels.begin(), how.known_labels.end());
  std::ranges::copy_if(job.joined_classes, std::back_inserter(how.known_labels),
                       [&](const std::string& label) { return !known.contains(label); });
  datasets::TextSplits data = read_alike(path, given, before, job, [&](const Reading& reading) {
    how.text_column = reading.input_column;
    how.label_column = reading.output_column;
    how.pair_column = reading.pair_column;
    how.encoding = reading.encoding;
    return datasets::load_text_splits(path, how);
  });
  const auto is_list = [](const std::string& column) { return column.find(',') != column.npos; };
  const std::string found = data.read_reports.empty() ? "" : data.read_reports[0].text_column;
  if (given.input_column.empty() && is_list(before.input_column) && !found.empty() &&
      !is_list(found)) {
    job.warn(
        "the model learnt from '{}', but heed is reading only '{}' of {}; `text_column` chooses",
        shortened(before.input_column), shortened(found), path);
  } else if (is_list(before.input_column) && !found.empty() && found != before.input_column &&
             before.input_column.find(found.substr(0, found.find(','))) != std::string::npos &&
             2 * std::ranges::count_if(recorded_uses(data.train, earlier->record()),
                                       datasets::is_seen) <
                 data.train.size()) {
    job.warn(
        "the model learnt from '{}', and may not recognise its own rows in '{}'; if {} has any, "
        "the score is too high",
        shortened(before.input_column), shortened(found), path);
  }
  // A class in common shows that a column was only renamed. Values have no such sign.
  const bool shares_a_class =
      std::ranges::find_first_of(data.train.classes, how.known_labels) != data.train.classes.end();
  const std::string& wanted = (earlier != nullptr ? before : job.joined_columns).output_column;
  if (!shares_a_class && given.output_column.empty() && !found.empty() && !wanted.empty() &&
      !are_numbers(wanted) &&
      datasets::label_key(wanted) != datasets::label_key(data.read_reports[0].label_column)) {
    job.warn(
        "heed is reading the labels in '{}' of {}, not in '{}' as before; `label_column` chooses",
        shortened(data.read_reports[0].label_column), path, shortened(wanted));
  }
  return data;
}

Lines TextTask::read_unlabelled(Job& job, const datasets::TextSplits& data,
                                datasets::SplitMethod method) const {
  const DataOptions& given = job.data;
  Lines texts =
      unlabelled_texts(given, data.read_reports.empty() ? "" : data.read_reports[0].text_column);
  job.note("Read {} from {}", counted(std::ssize(texts), "unlabelled text"), given.unlabelled);
  const Index all = std::ssize(texts);
  texts = apart_from_held_out(std::move(texts), data, method);
  if (texts.empty()) throw Error("every text of {} is held out", given.unlabelled);
  if (all > std::ssize(texts))
    job.note("  Skipped {}: also held out, for validation or the test",
             grouped(all - std::ssize(texts)));
  const std::unordered_set<std::string_view> trained(data.train.texts.begin(),
                                                     data.train.texts.end());
  const auto known = static_cast<Index>(
      std::erase_if(texts, [&](const std::string& text) { return trained.contains(text); }));
  if (texts.empty())
    throw Error("every text of {} is also among the labelled ones", given.unlabelled);
  if (known > 0) job.note("  Skipped {}: also in training, with a label", grouped(known));
  if (given.limit > 0 && given.limit < std::ssize(texts)) {
    Generator(job.seed).fork("unlabelled").shuffle(texts);
    texts.resize(given.limit);
  }
  return texts;
}

// With unlabelled texts there are two trainings: a teacher's, and then its student's.
std::shared_ptr<ModelState> TextTask::fit(const Data& train, const Data& validation,
                                          const Training& training, const Run& run) const {
  validate(train);
  const auto& architecture = static_cast<const TextArchitecture&>(*training.architecture);
  architecture.check_input_form(train.has_pairs());
  if (training.earlier) architecture.check_update(training, train);
  if (!validation.empty() && validation.has_pairs() != train.has_pairs())
    throw Error("the training and the validation data must both have pairs of texts, or neither");
  if (train.has_pairs() && !training.options.unlabelled.empty())
    throw SettingError(no_unlabelled_pairs);
  const TextModel* const earlier = training.earlier ? &TextModel::of(*training.earlier) : nullptr;
  TrainingReport so_far;
  const auto trained = [&](const Data& data, Stage stage) {
    so_far.plan.model_labelled = data.size() - train.size();
    const auto head =
        new_head(data, earlier != nullptr ? earlier->head.get() : nullptr, training.options, run);
    auto model =
        architecture.train({data, validation, head, training, earlier, run, stage, so_far});
    so_far.tokens = model->report.tokens;
    so_far.seconds = model->report.seconds;
    return model;
  };
  if (training.options.unlabelled.empty()) return trained(train, Stage::only);
  LazyRecord labelled_rows;
  const Data all = with_model_labels(train, validation, training.options, run, [&] {
    auto teacher = trained(train, Stage::teacher);
    labelled_rows = teacher->config.record;
    return teacher;
  });
  const std::shared_ptr<TextModel> student = trained(all, Stage::student);
  // It has not seen the true labels of the other texts, so they can still test it.
  student->config.record = labelled_rows;
  if (all.size() == train.size()) {
    student->report.advice =
        "The first model was sure of no unlabelled text, so none was used. More labelled rows "
        "may help";
  }
  return student;
}

}  // namespace heed::models
