#include "models/src/embed/encoded_pairs.h"

namespace heed::models {
namespace {

void check_can_embed_pairs(const datasets::TextDataset& data) {
  if (!data.empty() && !data.has_pairs())
    throw Error("an embedder needs pairs of texts; read the data with `pair_column`");
  if (data.is_multi_label() || data.classes.size() > 1) {
    throw Error(
        "an embedder needs pairs with scores or pairs that all match, not classes; read the data "
        "with `numeric_labels`, or keep the matches and read them with `no_labels`");
  }
  validate(data);
}

}  // namespace

EncodedPairs::EncodedPairs(const EmbedModel& model, const datasets::TextDataset& data,
                           const EmbedOptions& options, const Lines& answers)
    : scores(data.values) {
  check_can_embed_pairs(data);
  std::map<std::vector<Index>, Index> positions;
  std::vector<Index> lengths;
  const auto position_of = [&](const std::string& text) {
    EmbedInput input = model.read(text, options);
    const Index length = std::ssize(input.ids) - markers_round_a_text + input.tokens_cut;
    statistics.tokens += lengths.emplace_back(length);
    statistics.unknown_tokens += std::ranges::count(input.ids, model.vocabulary.unknown_id());
    statistics.too_long += input.tokens_cut > 0 ? 1 : 0;
    return positions.try_emplace(std::move(input.ids), std::ssize(positions)).first->second;
  };
  firsts = mapped(data.texts, position_of);
  seconds = mapped(data.pairs, position_of);
  std::set<Index> distinct(seconds.begin(), seconds.end());
  for (const std::string& answer : answers) {
    distinct.insert(positions.try_emplace(model.read(answer, options).ids, std::ssize(positions))
                        .first->second);
  }
  candidates.assign(distinct.begin(), distinct.end());
  texts.resize(positions.size());
  while (!positions.empty()) {
    const auto text = positions.extract(positions.begin());
    texts[text.mapped()] = std::move(text.key());
  }

  partners.resize(texts.size());
  for (Index i = 0; i < size(); ++i) {
    partners[firsts[i]].push_back(seconds[i]);
    partners[seconds[i]].push_back(firsts[i]);
  }
  for (std::vector<Index>& others : partners) std::ranges::sort(others);
  if (lengths.empty()) return;
  std::ranges::sort(lengths);
  statistics.median_length = lengths[lengths.size() / 2];
  statistics.longest = lengths.back();
}

}  // namespace heed::models
