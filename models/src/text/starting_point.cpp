#include <heed/autograd/arithmetic.h>
#include <heed/autograd/tape.h>

#include <unordered_set>

#include "models/src/text/fitting.h"

namespace heed::models {
namespace {

constexpr double nearly_all_rows = 0.9;
constexpr double hardly_any_rows = 0.05;
// At a half, a large recurrent network still ends three points behind a new one.
constexpr double share_kept = 0.2;

// A network that goes on from rows which it has already fitted generalises worse than a new one.
// Moving its weights most of the way back to fresh ones closes the gap: "shrink and perturb" (Ash
// and Adams 2020).
void take_over(TextModel& model, const TextModel& earlier, const std::vector<Index>& kept,
               bool relearns) {
  const Tape unrecorded({.record = false});
  NamedTensors fresh = relearns ? model.parameters.snapshot() : NamedTensors();
  if (earlier.has_vectors) fresh.erase(embedding_weight);  // No row would teach it that.
  model.architecture().inherit_weights(model, earlier, earlier.parameters.state(), kept);
  for (const auto& [name, first] : fresh) {
    Tensor weights = model.parameters.at(name);
    weights.assign(share_kept * weights + (1 - share_kept) * first);
  }
}

}  // namespace

Update kind_of_update(const datasets::RowRecord& earlier, const datasets::TextDataset& train) {
  using datasets::RowUse;
  const std::vector<datasets::Fingerprint> all = recorded_fingerprints(train, earlier);
  const std::unordered_set<datasets::Fingerprint> rows(all.begin(), all.end());
  const auto& old_rows = earlier.rows(RowUse::trained);
  const auto shared = static_cast<double>(std::ranges::count_if(
      rows, [&](datasets::Fingerprint row) { return earlier.use_of(row) == RowUse::trained; }));
  if (earlier.is_complete && shared >= nearly_all_rows * static_cast<double>(old_rows.size()))
    return shared > 0 ? Update::all_old_rows : Update::new_rows;
  return shared > hardly_any_rows * static_cast<double>(rows.size()) ? Update::some_old_rows
                                                                     : Update::new_rows;
}

StartingPoint starting_point(const TextArchitecture& chosen, const Course& course,
                             const TextModel* earlier) {
  const datasets::TextDataset& train = course.train;
  const std::shared_ptr<const TextHead>& head = course.head;
  const TrainOptions& options = course.training.options;
  const ModelConfig config = course.training.new_config();
  config_text(config, head->json());  // Finds now what would stop the model from being saved.
  TrainingReport report = course.so_far;
  Preparation preparation{train, options, *head, earlier, Update::new_rows, false};
  std::vector<Index> kept;
  if (course.run.began_in_release_1()) preparation.token_rules = datasets::TokenRules::v1;
  if (earlier != nullptr) {
    preparation.token_rules = earlier->vocabulary.rules();
    kept = head->outputs_kept(*earlier->head, report.plan);
    preparation.update = kind_of_update(config.record.get(), train);
    preparation.keeps_all_outputs = std::ssize(kept) == earlier->head->outputs();
  }

  const std::shared_ptr architecture = as<TextArchitecture>(chosen.clone());
  const bool relearns = preparation.update == Update::all_old_rows &&
                        architecture->can_relearn(earlier->architecture(), options);
  // On much text, each of these parts takes many seconds, and so does the loader after them.
  const auto report_part = [&](Index done) {
    if (options.on_stage) options.on_stage("preparing", done, 3);
  };
  report_part(0);
  architecture->prepare(preparation);
  report_part(1);
  architecture->adapt(train, options);
  const auto model = std::make_shared<TextModel>(config, architecture, head,
                                                 *preparation.vocabulary, options.seed);
  model->has_vectors = preparation.vectors || (earlier != nullptr && earlier->has_vectors);
  model->report = report;

  if (preparation.initialise && (earlier == nullptr || relearns)) preparation.initialise(*model);
  if (earlier != nullptr) {
    take_over(*model, *earlier, kept, relearns);
    model->report.plan.new_tokens = model->vocabulary.size() - earlier->vocabulary.size();
    preparation.identity[identity_keys::init] = checksum_of(earlier->parameters.state());
  } else if (const Tensor bias = head->first_bias(train); bias.defined()) {
    const Tape unrecorded({.record = false});
    model->parameters.at(output_bias).assign(bias);
  }
  for (const auto& adopt : preparation.adopt_weights) adopt(*model);
  for (const std::string& scope : options.freeze ? architecture->word_vector_scopes() : Lines())
    model->parameters.freeze(scope);
  report_part(2);
  return {model, preparation.identity, std::move(preparation.vectors),
          preparation.update != Update::new_rows};
}

}  // namespace heed::models
