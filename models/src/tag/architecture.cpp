#include "models/src/tag/architecture.h"

namespace heed::models {
namespace {

// Raw text should come to a model in pieces like those that it has learnt from.
Index usual_passage_length(const datasets::TaggedDataset& train) {
  constexpr Index one_in = 10;
  Index with_several = 0;
  for (Index i = 0; i < train.size(); ++i)
    with_several += split_sentences(train.texts[i], train.tokens[i]).size() > 1 ? 1 : 0;
  if (one_in * with_several < train.size()) return 1;
  std::vector<Index> lengths = mapped(train.tokens, std::ranges::ssize);
  std::ranges::sort(lengths);
  return lengths[lengths.size() - 1 - lengths.size() / 100];
}

}  // namespace

void TagArchitecture::declare(SettingList& list) {
  list.add("max_length", max_length, integers(1, 1'000'000),
           "tokens in a window; a longer sentence takes several");
  list.add("passage_length", passage_length, integers(1, 1'000'000'000),
           "the most words of raw text's sentences to read together; as in the data")
      .only_decodes();
  list.add("dropout", dropout, fractions(), "the share of values zeroed in training");
  list.add("output_lr_scale", output_lr_scale, positive_numbers(),
           "the last layers' learning rate, over lr");
  Architecture::declare(list);
}

void TagArchitecture::adapt(const datasets::TaggedDataset& train) {
  // A long example counts as several sentences, or few documents would get few steps.
  constexpr Index words_in_a_long_sentence = 50;
  Index words = 0;
  for (const auto& tokens : train.tokens) words += std::ssize(tokens);
  const Index sentences = std::max(train.size(), words / words_in_a_long_sentence);
  const bool chooses_batches = !batch_size;
  adapt_to_size(sentences, epoch_scale);
  const Index window = std::min(max_length, words / train.size());
  if (chooses_batches && window > words_in_a_long_sentence)
    batch_size = std::max<Index>(2, *batch_size * words_in_a_long_sentence / window);
  if (!passage_length) passage_length = usual_passage_length(train);
  settle();
}

}  // namespace heed::models
