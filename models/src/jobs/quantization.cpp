// `compress_model` for a task that has only int8.
#include "models/src/jobs/results.h"
#include "models/src/pipeline/task.h"

namespace heed::models {

ModelSize size_of(const Model& model, const std::filesystem::path& folder) {
  ModelSize size;
  for (const auto& [name, weights] : model.parameters().state()) size.parameters += weights.numel();
  if (!exists(folder / vocabulary_file)) return {4 * size.parameters, size.parameters};
  Lines files = bundled_model(model.model(), model.state().task.name).extra_files;
  files.emplace_back(weights_file);
  for (const std::string& name : files)
    size.bytes += exists(folder / name) ? static_cast<Index>(file_size(folder / name)) : 0;
  return size;
}

JobResult run_quantization(Job& job, const Model& original, const CompressOptions& options,
                           const DataSummary& data,
                           const std::function<TestResult(const Model&)>& test) {
  const Model model = Model::load(original.state().folder, {.int8 = true});
  model.save(options.folder, {.overwrite = options.overwrite});

  Json json{{"model", model.model()},
            {"task", model.task()},
            {"examples", {{"test", data.test}}},
            {"left_out", data.left_out}};
  Table sizes{{{"", "weights, bytes", "parameters"}}};
  Lines scores(data.test == 0 ? 1 : 0, "For the scores, give `data`");
  const auto measure = [&](const std::string& when, const Model& one,
                           const std::filesystem::path& folder) {
    const ModelSize size = size_of(one, folder);
    json[when] = {{"bytes", size.bytes}, {"parameters", size.parameters}};
    sizes.rows.push_back({when, grouped(size.bytes), grouped(size.parameters)});
    if (data.test == 0) return;
    const TestResult result = test(one);
    json[when].update(result.json);
    std::ranges::move(result.lines("Test " + result.name + " " + when), std::back_inserter(scores));
  };
  measure("before", original, original.state().folder);
  measure("after", model, options.folder);
  json.update({{"seconds", job.seconds()}, {"warnings", job.warnings}});
  return {model, dumped(json), {{"", sizes}, {"", scores}}, {}, {}, job.warnings};
}

}  // namespace heed::models
