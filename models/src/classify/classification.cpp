#include "models/src/classify/classification.h"

#include <heed/datasets/generated_reviews.h>
#include <heed/datasets/imdb.h>

#include "models/src/classify/classes.h"
#include "models/src/text/text_task.h"

namespace heed::models {
namespace {

constexpr Index generated_per_split = 25'000;
constexpr Index most_unseen_labels_named = 10;

// The labels of `top`, or else those that the model chose; the likeliest first.
Answer classifier_answer(const Classes& classes, const Prediction& prediction,
                         const AnswerOptions& options) {
  Json json{{"label", prediction.label}, {"probability", prediction.probability}};
  if (classes.multi_label) {
    json["labels"] = Json::array();
    for (const Index label : prediction.top(std::ssize(prediction.chosen)))
      json["labels"].push_back(classes.labels[label]);
  }
  Answer answer{{}, {{}}, {}};
  Lines labels;
  std::vector<double> probabilities;
  for (const Index position : prediction.top(options.top.value_or(std::ssize(prediction.chosen)))) {
    const std::string& label = labels.emplace_back(classes.labels[position]);
    const double probability = probabilities.emplace_back(prediction.probabilities[position]);
    if (options.top) json["top"].push_back({{"label", label}, {"probability", probability}});
    answer.lines[0].insert(answer.lines[0].end(), {label, fmt::format("{:.4f}", probability)});
    answer.cells.insert(answer.cells.end(), {label, probability});
  }
  if (classes.multi_label && !options.top) answer.cells = {labels, probabilities};
  answer.json = dumped(json);
  return answer;
}

struct Classification final : TextTask {
  Classification()
      : TextTask("classify", text_task, {"multi_label", "balance", "replace_labels", "top"}) {}

  std::shared_ptr<const TextHead> new_head(const Data& train, const TextHead* earlier,
                                           const TrainOptions& given,
                                           const Run& run) const override {
    return Classes::for_training(train, static_cast<const Classes*>(earlier), given,
                                 given.replace_labels || run.began_in_release_1());
  }

  std::shared_ptr<const TextHead> stored_head(const Json& config) const override {
    return Classes::from_json(config);
  }

  datasets::TextReadOptions read_options(const DataOptions& data, const TextHead* earlier,
                                         bool is_new_training) const override {
    return {.multi_label = data.multi_label || (earlier != nullptr && !earlier->is_softmax()),
            .labels_are_classes = !is_new_training};
  }

  // The published set, even beside a folder of its name.
  std::pair<datasets::TextSplits, std::string> demo_data(Job& job) const override {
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
    return describe_labels(job, data);
  }

  TestResult test(Job& job, const Model& model, const Data& data,
                  const AnswerOptions& /*options*/) const override {
    const TestScores<Evaluation> scores = TextClassifier(model).test(
        data, {.on_progress = job.progress("testing", "texts"), .across_ranks = true});
    const Lines& unseen = scores.all.unseen_labels;
    for (Index i = 0; i < std::min(std::ssize(unseen), most_unseen_labels_named); ++i) {
      job.warn("the label '{}' was not seen in training: its examples count as wrong",
               shortened(unseen[i]));
    }
    if (const Index rest = std::ssize(unseen) - most_unseen_labels_named; rest > 0)
      job.warn("{} more labels were not seen in training", grouped(rest));
    return classifier_result(scores, data);
  }

  std::vector<Answer> answers(const TextHead& head, const Tensor& logits,
                              const AnswerOptions& given) const override {
    const Classes& classes = Classes::of(head);
    return mapped(classes.predictions(logits),
                  [&](const Prediction& one) { return classifier_answer(classes, one, given); });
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
    for (const Index label : prediction.top(std::max<Index>(1, std::ssize(prediction.chosen)))) {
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
