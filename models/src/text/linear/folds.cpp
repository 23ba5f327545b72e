#include "models/src/text/linear/folds.h"

#include <numeric>
#include <unordered_map>

namespace heed::models::sparse {
namespace {

constexpr Index most_candidates = 200;

// For each text, a longest one that has all its words: perhaps itself.
std::vector<Index> containers(Index texts, const TokenSource& tokens_of) {
  std::unordered_map<std::string, std::int32_t> ids;
  std::vector<std::vector<std::int32_t>> words(texts);
  for (Index i = 0; i < texts; ++i) {
    for (const datasets::Token& token : tokens_of(i))
      words[i].push_back(ids.try_emplace(token.text, ids.size()).first->second);
    std::ranges::sort(words[i]);
    words[i].erase(std::unique(words[i].begin(), words[i].end()), words[i].end());
  }
  std::vector<Index> container(texts);
  std::iota(container.begin(), container.end(), 0);
  std::vector<Index> order = container;
  std::ranges::stable_sort(order, std::greater(), [&](Index i) { return words[i].size(); });
  std::vector<std::vector<Index>> texts_with(ids.size());
  for (const Index i : order) {
    if (words[i].empty()) continue;
    const std::vector<Index>& candidates = texts_with[std::ranges::min(
        words[i], {}, [&](std::int32_t word) { return texts_with[word].size(); })];
    const auto end = candidates.begin() + std::min(most_candidates, std::ssize(candidates));
    const auto found = std::find_if(candidates.begin(), end, [&](Index other) {
      return std::ranges::includes(words[other], words[i]);
    });
    if (found != end) {
      container[i] = *found;
    } else {
      for (const std::int32_t word : words[i]) texts_with[word].push_back(i);
    }
  }
  return container;
}

}  // namespace

std::vector<int> assign_folds(const TokenSource& tokens_of, const Targets& targets, int count,
                              Generator random) {
  const std::vector<Index> container = containers(targets.rows(), tokens_of);
  const auto stratum = [&](Index i) {
    return targets.is_regression() || targets.labels[i].empty() ? 0 : 1 + targets.labels[i][0];
  };
  std::vector<Index> leaders, sizes(1 + targets.classes);
  for (Index i = 0; i < targets.rows(); ++i) {
    if (container[i] != i) continue;
    leaders.push_back(i);
    ++sizes[stratum(i)];
  }
  random.shuffle(leaders);
  std::ranges::stable_sort(leaders, {}, stratum);
  std::vector<int> folds(targets.rows());
  int dealt = 0;
  for (const Index i : leaders) folds[i] = sizes[stratum(i)] > 1 ? dealt++ % count : count;
  for (Index i = 0; i < targets.rows(); ++i) folds[i] = folds[container[i]];
  return folds;
}

}  // namespace heed::models::sparse
