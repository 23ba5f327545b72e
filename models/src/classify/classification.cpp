#include "models/src/classify/classification.h"

#include <heed/datasets/generated_reviews.h>
#include <heed/datasets/imdb.h>

#include "models/src/classify/classes.h"
#include "models/src/published/published_model.h"
#include "models/src/text/pairs.h"
#include "models/src/text/text_task.h"

namespace heed::models {
namespace {

constexpr Index generated_per_split = 25'000;
constexpr Index most_unseen_labels_named = 10;

// The labels of `top`, or else the model's choice, without any under `min_probability`; the
// likeliest first.
std::vector<Index> labels_given(const Classes& classes, Prediction prediction,
                                const AnswerOptions& options) {
  if (classes.multi_label && options.min_probability)
    prediction.chosen = first_positions(classes.outputs());
  std::vector<Index> given = options.top ? prediction.top(*options.top) : prediction.chosen;
  std::erase_if(given, [&](Index label) {
    return prediction.probabilities[label] < options.min_probability.value_or(0);
  });
  std::ranges::stable_sort(given, {},
                           [&](Index label) { return -prediction.probabilities[label]; });
  return given;
}

Answer classifier_answer(const Classes& classes, const Prediction& prediction,
                         const AnswerOptions& options) {
  const bool abstains = prediction.probability < options.min_probability.value_or(0);
  Json json{{"label", abstains ? Json() : Json(prediction.label)},
            {"probability", prediction.probability}};
  if (classes.multi_label) {
    json["labels"] =
        mapped(labels_given(classes, prediction, {.min_probability = options.min_probability}),
               [&](Index label) { return classes.labels[label]; });
  }
  if (options.top) json["top"] = Json::array();
  Answer answer{{}, {{}}, {}};
  Lines labels;
  std::vector<double> probabilities;
  const auto add_fields = [&](const std::string& label, double probability) {
    answer.lines[0].insert(answer.lines[0].end(), {label, fmt::format("{:.4f}", probability)});
    answer.cells.insert(answer.cells.end(), {label, probability});
  };
  for (const Index position : labels_given(classes, prediction, options)) {
    add_fields(labels.emplace_back(classes.labels[position]),
               probabilities.emplace_back(prediction.probabilities[position]));
    if (options.top)
      json["top"].push_back({{"label", labels.back()}, {"probability", probabilities.back()}});
  }
  if (abstains && !classes.multi_label) add_fields("", prediction.probability);
  answer.cells.resize(2 * std::min(options.top.value_or(1), classes.outputs()));
  if (classes.multi_label && !options.top) answer.cells = {labels, probabilities};
  answer.json = dumped(json);
  return answer;
}

// A published model has names of its own, such as NEGATIVE for the data's neg or 0.
std::optional<datasets::TextDataset> under_published_labels(const Job& job, const Model& model,
                                                            const datasets::TextDataset& data) {
  Lines labels = Classes::of(model).labels;
  if (model.state().architecture().epochs != 0) return std::nullopt;
  const std::vector<Index> positions = paired_labels(data.classes, labels);
  match_labels(data, labels);
  if (positions.empty() || labels == Classes::of(model).labels) return std::nullopt;
  datasets::TextDataset renamed = data;
  renamed.classes = mapped(positions, [&](Index position) { return labels[position]; });
  job.note("Of the data's labels, {}", pairing_in_words(data.classes, renamed.classes));
  return renamed;
}

// With few classes, a high accuracy can hide that the rare one is never found.
void warn_of_unused_labels(Job& job, const Evaluation& scores, bool is_balanced) {
  constexpr Index few_classes = 10, telling_examples = 5;
  if (std::ssize(scores.classes) > few_classes) return;
  Lines unused;
  for (const ClassMetrics& row : scores.classes) {
    if (row.predicted == 0 && row.examples >= telling_examples &&
        4 * row.examples <= scores.examples &&
        std::ranges::count(scores.unseen_labels, row.label) == 0)
      unused.push_back("'" + shortened(row.label) + "'");
  }
  if (!unused.empty())
    job.warn("on the test, the model never answers {}{}", listed(unused),
             is_balanced ? "" : "; for rare classes, train with `balance`");
}

struct Classification final : TextTask {
  Classification()
      : TextTask("classify", text_task,
                 {"multi_label", "exact_labels", "balance", "replace_labels", "top",
                  "min_probability"}) {}

  std::shared_ptr<const TextHead> new_head(const Data& train, const TextHead* earlier,
                                           const TrainOptions& given,
                                           const Run& run) const override {
    const auto head = Classes::for_training(train, static_cast<const Classes*>(earlier), given,
                                            given.replace_labels || run.began_in_release_1());
    if (earlier != nullptr && !run.began_in_release_1())
      head->balance = head->balance || Classes::of(*earlier).balance;
    head->weights_loss = head->multi_label || run.began_in_release_1();
    return head;
  }

  std::shared_ptr<const TextHead> stored_head(const Json& config) const override {
    return Classes::from_json(config);
  }

  std::shared_ptr<ModelState> adopt(PublishedModel& model) const override {
    if (!model.classifies_texts() || model.problem_type() == "regression") return nullptr;
    const PublishedBert published = read_encoder(model);
    return published_text_model(id, model, published, Classes::from_published(published));
  }

  datasets::TextSplits take(const datasets::Examples& examples,
                            const std::string& name) const override {
    return as_texts(examples, name, datasets::TextTargets::classes);
  }

  datasets::TextReadOptions read_options(const DataOptions& data, const TextHead* earlier,
                                         bool is_new_training) const override {
    return {.multi_label = data.multi_label || (earlier != nullptr && !earlier->is_softmax()),
            .labels_are_classes = !is_new_training,
            .exact_labels = data.exact_labels,
            .known_labels = earlier != nullptr ? Classes::of(*earlier).labels : Lines()};
  }

  // The published set, even beside a folder of its name.
  std::pair<datasets::TextSplits, std::string> demo_data(Job& job) const override {
    if (!job.data.pair_column.empty()) return demo_pairs(job, false);
    try {
      job.data.data = "IMDB";
      const auto download = job.download("imdb into " + datasets::cache_folder().string());
      return {datasets::load_imdb(datasets::locate("imdb", {download})), "imdb"};
    } catch (const datasets::DataUnavailable& error) {
      job.note("Using generated reviews instead of {}", error.what());
      job.data.data = "generated reviews";
      return {datasets::generate_reviews(generated_per_split, job.seed), "generated-reviews"};
    }
  }

  Lines describe(Job& job, const datasets::TextSplits& data) const override {
    Lines lines = describe_labels(job, data);
    std::ranges::move(describe_pairs(job, data), std::back_inserter(lines));
    return lines;
  }

  TestResult test(Job& job, const Model& model, const Data& given,
                  const AnswerOptions& /*options*/) const override {
    const std::optional<Data> renamed = under_published_labels(job, model, given);
    const Data& data = renamed ? *renamed : given;
    const TestScores<Evaluation> scores = TextClassifier(model).test(
        data, {.on_progress = job.progress("testing", "texts"), .across_ranks = true});
    const Lines& unseen = scores.all.unseen_labels;
    for (Index i = 0; i < std::min(std::ssize(unseen), most_unseen_labels_named); ++i) {
      job.warn("the label '{}' was not seen in training: its examples count as wrong",
               shortened(unseen[i]));
    }
    if (const Index rest = std::ssize(unseen) - most_unseen_labels_named; rest > 0)
      job.warn("{} more labels were not seen in training", grouped(rest));
    if (!unseen.empty() && unseen.size() == data.classes.size())
      job.warn("the model has none of these labels; are they from the wrong column?");
    TestResult result = classifier_result(scores, data, model.training_report());
    const Classes& classes = Classes::of(model);
    if (!classes.multi_label) {
      warn_of_unused_labels(job, scores.all, classes.balance);
      return result;
    }
    std::map<std::string, std::string> thresholds;
    for (Index label = 0; label < classes.outputs(); ++label)
      thresholds[classes.labels[label]] = fmt::format("{:.3f}", classes.threshold(label));
    result.report.push_back({"Thresholds", thresholds});
    return result;
  }

  // A class's only row is never held out. About as large a share of new rows will be of classes
  // that the model lacks (Good 1953), and it gets those wrong.
  void allow_for_split(const datasets::TextSplits& data, TestResult& scores) const override {
    constexpr double notable_share = 0.005;
    if (data.train.is_multi_label()) return;
    const double unseen = share_of_lone_labels(data);
    if (unseen < notable_share) return;
    const double expected = scores.metrics.at("accuracy") * (1 - unseen);
    scores.json["expected_accuracy"] = expected;
    scores.figures.insert(scores.figures.begin(), {percent(expected), "expected on new rows"});
    scores.notes.push_back(
        fmt::format("Expected on new rows: {}, since about {} of them will have a label that the "
                    "data lacks",
                    percent(expected), percent(unseen)));
  }

  std::vector<Answer> answers(const TextHead& head, const ScoredTexts& scored,
                              const AnswerOptions& given) const override {
    // No probability is enough for a text that the model cannot read.
    AnswerOptions unread = given;
    if (least_probability(given) > 0)
      unread.min_probability = std::numeric_limits<double>::infinity();
    std::vector<Answer> all;
    for (const Prediction& one : Classes::of(head).predictions(scored.outputs))
      all.push_back(classifier_answer(Classes::of(head), one,
                                      scored.has_known_token[all.size()] ? given : unread));
    return all;
  }

  Lines answer_columns(const Model& model, const AnswerOptions& given) const override {
    const Classes& classes = Classes::of(model);
    if (classes.multi_label && !given.top) return {"labels", "probabilities"};
    return ranked_columns("label", "probability",
                          std::min(given.top.value_or(1), classes.outputs()));
  }

  Verdict verdict(const TextHead& head, const Tensor& logits) const override {
    const Prediction prediction = Classes::of(head).predictions(logits)[0];
    Lines parts;
    for (const Index label : prediction.chosen.empty()
                                 ? prediction.top(1)
                                 : labels_given(Classes::of(head), prediction, {})) {
      parts.push_back(shortened(Classes::of(head).labels[label]) + " " +
                      percent(prediction.probabilities[label]));
    }
    return {prediction.top(1)[0],
            (prediction.chosen.empty() ? "No label; the likeliest is " : "") + listed(parts),
            "'" + shortened(prediction.label) + "'"};
  }
};

}  // namespace

const Task& classification() {
  static const Classification task;
  return task;
}

}  // namespace heed::models
