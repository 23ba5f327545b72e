#include "models/src/text/pairs.h"

#include <heed/datasets/generated_paraphrases.h>

#include <map>

namespace heed::models {
namespace {

constexpr Index pairs_in_demo = 40'000;

// Pairs that an earlier row has too, with another answer.
Index conflicting_pairs(const datasets::TextDataset& data) {
  std::map<std::pair<std::string_view, std::string_view>, Index> first_rows;
  Index count = 0;
  for (Index row = 0; row < data.size(); ++row) {
    const Index first =
        first_rows.try_emplace({data.texts[row], data.pairs[row]}, row).first->second;
    if (!std::ranges::equal(data.labels_of(first), data.labels_of(row))) ++count;
  }
  return count;
}

Index pairs_sharing_a_text(const datasets::TextDataset& test, const datasets::TextDataset& train) {
  const auto hashes = [](const Lines& texts) { return fingerprints(datasets::TextDataset{texts}); };
  datasets::RowRecord known;
  for (const Lines* side : {&train.texts, &train.pairs})
    known.add(datasets::RowUse::trained, hashes(*side));
  const std::vector<datasets::Fingerprint> first = hashes(test.texts), second = hashes(test.pairs);
  Index count = 0;
  for (Index row = 0; row < test.size(); ++row)
    count += known.has_seen(first[row]) || known.has_seen(second[row]) ? 1 : 0;
  return count;
}

}  // namespace

std::string shown_input(const datasets::TextDataset& data, Index row, std::size_t letters) {
  if (!data.has_pairs()) return shortened(data.texts[row], letters);
  return shortened(data.texts[row], letters / 2) + between_texts +
         shortened(data.pairs[row], letters / 2);
}

Lines describe_pairs(Job& job, const datasets::TextSplits& data) {
  if (!data.train.has_pairs()) return {};
  // People may well give one pair different scores.
  if (const Index count = data.train.has_values() ? 0 : conflicting_pairs(data.train); count > 0)
    job.warn("the training data repeats {} with another label", counted(count, "pair"));
  const Index sharing = pairs_sharing_a_text(data.test, data.train);
  if (sharing == 0) return {};
  Lines lines{fmt::format("Test pairs that share a text with a training pair: {} of {}",
                          grouped(sharing), grouped(data.test.size()))};
  job.note_lines(lines);
  return lines;
}

std::pair<datasets::TextSplits, std::string> demo_pairs(Job& job, bool with_values) {
  job.data.data = "generated paraphrases";
  return {datasets::generate_paraphrases(pairs_in_demo, job.seed, {.scores = with_values}),
          "generated-paraphrases"};
}

}  // namespace heed::models
