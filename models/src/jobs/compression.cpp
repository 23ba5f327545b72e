// What `compress_model` reports of a model and its smaller copy.
#include <cmath>

#include "models/src/jobs/results.h"
#include "models/src/pipeline/task.h"

namespace heed::models {

ModelMeasures::ModelMeasures(const Model& model, const std::filesystem::path& folder)
    : parameters(model.state().parameter_count()) {
  if (!exists(folder / vocabulary_file)) {
    bytes = parameters * Index{sizeof(float)};
    return;
  }
  Lines files = bundled_model(model.model(), model.state().task.name).extra_files;
  files.emplace_back(weights_file);
  for (const std::string& name : files)
    bytes += exists(folder / name) ? static_cast<Index>(file_size(folder / name)) : 0;
}

JobResult compression_result(const Job& job, const Model& copy, const DataSummary& data,
                             const ModelMeasures& before, const ModelMeasures& after) {
  Json json{{"model", copy.model()},
            {"task", copy.task()},
            {"examples", {{"test", data.test}}},
            {"left_out", data.left_out},
            {"seconds", job.seconds()}};
  Table sizes{{{"", "weights, bytes", "parameters"}}};
  if (before.texts_per_second) sizes.rows[0].emplace_back("texts a second");
  Lines scores;
  if (!before.test) scores.emplace_back("For the scores, give `data`");
  const auto add = [&](const std::string& when, const ModelMeasures& measures) {
    Json& own = json[when] = {{"bytes", measures.bytes}, {"parameters", measures.parameters}};
    sizes.rows.push_back({when, grouped(measures.bytes), grouped(measures.parameters)});
    if (const std::optional<double> speed = measures.texts_per_second) {
      own["texts_per_second"] = std::round(*speed * 1000) / 1000;
      sizes.rows.back().push_back(grouped(std::llround(*speed)));
    }
    for (const Metric& metric : measures.metrics) own[metric.key] = nullptr;
    if (!measures.test) return;
    for (const auto& item : measures.test->json.items()) {
      if (!item.value().is_array()) own[item.key()] = item.value();
    }
    std::ranges::move(measures.test->lines("Test " + measures.test->name + " " + when),
                      std::back_inserter(scores));
  };
  add("before", before);
  add("after", after);
  json["warnings"] = job.warnings;
  return {copy, dumped(json), {{"", sizes}, {"", scores}}, {}, {}, job.warnings};
}

}  // namespace heed::models
