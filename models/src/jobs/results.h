// What a job returns, from what its task found.
#pragma once

#include "models/src/jobs/job.h"
#include "models/src/pipeline/model_state.h"

namespace heed::models {

// A test's scores, in the task's own words.
struct TestResult {
  // As in "Test accuracy: 90.52% of 25,000 examples; ...", and then the notes.
  Lines lines(const std::string& heading) const;

  std::string name;  // Of the score that leads, such as "accuracy".
  std::string text;  // As in "90.52% of 25,000 examples; ...".
  optim::Metrics metrics;
  Json json;
  Index overlap;
  Lines notes;  // What qualifies the scores, such as any overlap.
  std::vector<Figure> figures = {};
  std::vector<Section> tables = {};  // In brief, for a terminal.
  std::vector<Section> report = {};  // In full, for a page.
};

// `Scores` has `metrics()`, and `text_of(scores)` puts them in a line.
template <class Scores, class TextOf>
TestResult test_result(std::string name, const TestScores<Scores>& scores, const TextOf& text_of) {
  const std::optional<Scores>& without = scores.without_overlap;
  Json json = scores.all.metrics();
  json["overlap"] = {{"examples", scores.overlap},
                     {"without", without ? Json(without->metrics()) : Json()}};
  Lines notes;
  if (scores.overlap > 0) {
    notes.push_back(without
                        ? fmt::format("Without the {} that the model trained or validated on: {}",
                                      grouped(scores.overlap), text_of(*without))
                        : "The model has trained or validated on every one of them");
  }
  return {std::move(name), text_of(scores.all), scores.all.metrics(), json, scores.overlap, notes};
}

// What a task calls the two columns of its tables.
struct ColumnNames {
  const char *input_key, *output_key;  // In JSON.
  const char *inputs, *outputs;
  bool has_direction = false;  // Whether they could be the other way round.
};

// What was read, and how it was divided.
struct DataSummary {
  Lines size_lines() const;

  std::vector<datasets::ReadReport> read_reports;
  ColumnNames columns;
  Index train, validation, test;
  Index left_out;  // Of the test, because an earlier model has seen them.
};

Lines read_lines(const std::vector<datasets::ReadReport>& reports, const ColumnNames& columns);

// What every job's JSON has and, for a model that was just trained, what a training's adds.
Json result_json(const Job& job, const Model& model, const DataSummary& data,
                 const TestResult& test);
Json training_json(const TrainingReport& report);

// `description` is what the task said of the training data.
Page training_page(const Job& job, const Model& model, const TrainOptions& options,
                   const DataSummary& data, const Lines& description, const TestResult& test);

// A model before or after compression.
struct ModelMeasures {
  ModelMeasures(const Model& model, const std::filesystem::path& folder);

  // Of the weights and any n-grams, as `folder` has them. A published model's count as f32.
  Index bytes = 0, parameters = 0;
  std::optional<double> texts_per_second;
  std::optional<TestResult> test;
  std::vector<Metric> metrics;  // Without a test, these are null in JSON.
};
JobResult compression_result(const Job& job, const Model& copy, const DataSummary& data,
                             const ModelMeasures& before, const ModelMeasures& after);

// Bytes that are not UTF-8 become U+FFFD.
std::string dumped(const Json& json);

}  // namespace heed::models
