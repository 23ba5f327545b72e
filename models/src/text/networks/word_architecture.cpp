#include <heed/autograd/arithmetic.h>
#include <heed/autograd/shaping.h>
#include <heed/autograd/tape.h>

#include "models/src/pipeline/training.h"
#include "models/src/text/networks/cooccurrence.h"
#include "models/src/text/networks/parts.h"
#include "models/src/text/text_model.h"

namespace heed::models {
namespace {

constexpr double cooccurrence_scale = 0.3;
// Further directions are noise, and their cost grows with the square.
constexpr Index widest_cooccurrence = 300;

// The random vectors stay underneath, so that words with the same neighbours still differ.
void add_cooccurrence(const TextModel& model, const datasets::TextDataset& train) {
  const Tape unrecorded({.record = false});
  const Tensor all = model.parameters.at(embedding_weight);
  Tensor table = slice(all, 1, 0, std::min(all.size(1), widest_cooccurrence));
  const auto texts = model.architecture().encoded(train, model.vocabulary);
  table.assign(table + cooccurrence_scale * cooccurrence_vectors(texts, table.size(0),
                                                                 table.size(1), model.config.seed));
}

VectorCoverage coverage(const datasets::WordVectors& words, const datasets::Vocabulary& vocabulary,
                        const datasets::TextDataset& train) {
  double tokens = 0, covered = 0;
  for (const datasets::TextBatch& batch : datasets::TextLoader(train, vocabulary)) {
    for (const Index id : batch.tokens.values().data<Index>()) covered += words.found[id] ? 1 : 0;
    tokens += static_cast<double>(batch.tokens.values().numel());
  }
  return {words.words_in_file, words.vectors.size(1),
          std::count(words.found.begin(), words.found.end(), true),
          covered / std::max(1.0, tokens)};
}

// An earlier model's tokens keep the vectors that they have.
void adopt_vectors(TextModel& model, const Preparation& from) {
  const datasets::WordVectors& words = *from.vectors;
  const VectorCoverage found = coverage(words, model.vocabulary, from.train);
  model.report.plan.vectors = found;
  model.report.plan.summary.push_back(fmt::format(
      "Vectors: {} of the file's {} are in the vocabulary, and cover {} of the training text; "
      "embedding={}",
      detail::grouped(found.words_found), detail::grouped(found.words_in_file),
      detail::percent(found.token_share), found.width));
  copy_found_vectors(words, model.parameters.at(embedding_weight),
                     from.earlier != nullptr ? from.earlier->vocabulary.size() : 0);
}

}  // namespace

void WordArchitecture::declare(SettingList& list) {
  using enum datasets::TokenUnit;
  list.add_shape("embedding", embedding, integers(1, 4096), "the width of the word vectors");
  list.add("embedding_init", starts_from_cooccurrence,
           one_of<bool>({{"random", false}, {"cooccurrence", true}}),
           "where they start, without `vectors` or `init`")
      .prepares_model();
  list.add_shape("tokens", tokens,
                 one_of<datasets::TokenUnit>({{"words", words}, {"characters", characters}}),
                 "what a text is split into");
  list.add("vocabulary_size", vocabulary_size, integers(3, 100'000'000),
           "the most frequent tokens to know")
      .prepares_model();
  TextArchitecture::declare(list);
}

void WordArchitecture::check_with(const TrainOptions& options) const {
  // Otherwise the checks must wait for the vectors' width.
  if (options.vectors.empty() || !options.init.empty() || is_chosen(embedding)) check();
  check_vector_options(options);
}

void WordArchitecture::prepare(Preparation& preparation) {
  preparation.vocabulary = learnt_vocabulary(preparation, vocabulary_size, tokens);
  if (preparation.options.vectors.empty()) {
    if (starts_from_cooccurrence)
      preparation.initialise = [&](TextModel& model) {
        add_cooccurrence(model, preparation.train);
      };
    return;
  }
  const bool is_settled = is_chosen(embedding) || preparation.earlier != nullptr;
  preparation.vectors = read_first_vectors(preparation.options, *preparation.vocabulary,
                                           is_settled ? Auto<Index>(embedding) : std::nullopt);
  const Tensor vectors = preparation.vectors->vectors;
  embedding = vectors.size(1);
  settle();
  preparation.identity[identity_keys::vectors] = checksum_of({{"vectors", vectors}});
  preparation.adopt_weights.emplace_back(
      [&](TextModel& model) { adopt_vectors(model, preparation); });
}

std::string WordArchitecture::token_name() const {
  return tokens == datasets::TokenUnit::words ? "words" : "characters";
}

}  // namespace heed::models
