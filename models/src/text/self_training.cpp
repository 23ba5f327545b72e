// Labelling texts with a first model, for a second to learn from.
#include <unordered_set>

#include "models/src/text/fitting.h"

namespace heed::models {
namespace {

// A student becomes sure of every label that it learns. Were it given the teacher's doubtful ones,
// its probabilities for those very texts would be false.
constexpr double least_teacher_confidence = 0.95;

// A validation text that came back with the teacher's label would no longer be held out.
std::vector<std::string> unseen_texts(const std::vector<std::string>& unlabelled,
                                      const datasets::TextDataset& train,
                                      const datasets::TextDataset& validation, const Run& run) {
  std::unordered_set<std::string_view> seen(train.texts.begin(), train.texts.end());
  seen.insert(validation.texts.begin(), validation.texts.end());
  datasets::RowRecord held_out;
  if (!run.began_in_release_1())
    held_out.add(datasets::RowUse::validated, fingerprints(validation));
  const std::vector<datasets::Fingerprint> hashes = fingerprints(datasets::TextDataset{unlabelled});
  std::vector<std::string> texts;
  for (std::size_t i = 0; i < unlabelled.size(); ++i) {
    if (!held_out.has_seen(hashes[i]) && seen.insert(unlabelled[i]).second)
      texts.push_back(unlabelled[i]);
  }
  if (texts.empty()) throw Error("every unlabelled text is also among the labelled ones");
  return texts;
}

}  // namespace

datasets::TextDataset with_model_labels(const datasets::TextDataset& train,
                                        const datasets::TextDataset& validation,
                                        const TrainOptions& options, const Run& run,
                                        const std::function<std::shared_ptr<TextModel>()>& teach) {
  std::vector<std::string> texts = unseen_texts(options.unlabelled, train, validation, run);
  const std::shared_ptr<const TextModel> teacher = teach();
  const RankShare own(std::ssize(texts), true, [&] {
    Checksum checksum;
    for (const std::string& text : texts) checksum.add(text);
    return Metadata{{"the unlabelled data", checksum.text()}};
  });
  // Each label has its confidence after it.
  auto labels = own.gather<std::vector<double>>([&] {
    std::vector<std::vector<double>> made;
    teacher->score({texts}, own.first(), own.size(), [&](const ScoredTexts& scored) {
      std::vector<std::vector<double>> some = teacher->head->labels_for(scored.outputs);
      const std::vector<double> confidences = teacher->head->confidences(scored.outputs);
      for (std::size_t i = 0; i < some.size(); ++i)
        made.emplace_back(std::move(some[i])).push_back(confidences[i]);
      own.report(interrupt_poll(options), std::ssize(made));
      own.report(options.on_labelling, std::ssize(made));
    });
    return made;
  });
  datasets::TextDataset all = teacher->head->renumbered(train).value_or(train);
  for (std::size_t i = 0; i < texts.size(); ++i) {
    if (labels[i].back() < least_teacher_confidence && !run.began_in_release_1()) continue;
    labels[i].pop_back();
    all.texts.push_back(std::move(texts[i]));
    teacher->head->add_label(all, labels[i]);
  }
  return all;
}

}  // namespace heed::models
