// What a tagger's architecture brings: its settings, its first weights and its network.
#pragma once

#include <heed/core/random.h>
#include <heed/datasets/vocabulary.h>

#include "models/src/pipeline/architecture.h"
#include "models/src/tag/tag_set.h"

namespace heed::models {

class PublishedModel;
class TagModel;

// Words that are tagged together, such as a sentence.
struct WordRun {
  Index size() const { return std::ssize(words); }
  std::string_view operator[](Index word) const { return words[word].in(text); }
  WordRun from(Index word) const { return {text, words.subspan(word)}; }

  std::string_view text;
  std::span<const datasets::ByteRange> words;
};

// As many words as a network reads at once.
struct TagWindow {
  Index size() const { return std::ssize(id_counts); }

  std::vector<Index> ids;
  std::vector<Index> id_counts;  // Each word has at least one.
  // For a network that reads characters:
  std::vector<datasets::detail::Letter> letters;
  std::vector<Index> letter_counts;
};

// Its last layer's scope is `out`, and any CRF's is `crf`.
class TagNetwork {
 public:
  virtual ~TagNetwork() = default;

  // The first of `words` that fit, and at least one.
  virtual TagWindow read(const WordRun& words) const = 0;
  // [words, tags] for each window.
  virtual Sequences emissions(std::span<const TagWindow> windows) const = 0;
  // `tags` has one for each word of each window.
  virtual Tensor loss(std::span<const TagWindow> windows, const Sequences& tags) const = 0;
  // What decoding adds to the emissions. Without these, each word gets its likeliest tag.
  virtual std::optional<CRFScores> transitions() const = 0;
};

// What a model starts from.
struct TagStart {
  datasets::Vocabulary vocabulary;
  // Of a published model's own output layer, and that layer.
  std::optional<TagSet> tags = {};
  NamedTensors output = {};
  std::function<void(TagModel&)> adopt_weights = {};
  Metadata identity = {};
};

class TagArchitecture : public Architecture {
 public:
  void declare(SettingList& list) override;

  // Replaces each "auto" of its own. `earlier` is the model of `options.init`, or null.
  virtual TagStart prepare(const datasets::TaggedDataset& train, const TrainOptions& options,
                           const TagModel* earlier) = 0;
  virtual std::unique_ptr<TagNetwork> build(const nn::Scope& scope,
                                            const datasets::Vocabulary& vocabulary,
                                            const TagSet& tags) const = 0;
  // Replaces any "auto" that depends on the number of labels.
  virtual void adapt_to_labels(Index /*labels*/) {}
  // How it writes spans, as for `TagSet::of_labels`.
  virtual std::string_view prefixes() const { return "BI"; }
  // Those that `TrainOptions::freeze` keeps.
  virtual Lines word_vector_scopes() const = 0;
  // The probability that training hides a token that occurs so often.
  virtual double share_hidden(Index /*count*/) const { return 0; }
  // As `ModelState::export_files`, or nothing if transformers has no such model.
  virtual std::optional<Lines> export_files(const TagModel& /*model*/,
                                            const std::filesystem::path& /*folder*/) const {
    return {};
  }

  // Replaces the other "auto"s.
  void adapt(const datasets::TaggedDataset& train);

  Index max_length = 0;
  Auto<Index> passage_length;
  double dropout = 0;
  double output_lr_scale = 1;
  double epoch_scale = 1;
};

BundledModel bilstm_crf_model();
BundledModel pretrained_tagger_model();
// As `Task::adopt`.
std::shared_ptr<TagModel> adopt_tagger(PublishedModel& published);

}  // namespace heed::models
