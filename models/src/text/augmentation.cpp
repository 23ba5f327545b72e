#include "models/src/text/augmentation.h"

#include <heed/autograd/arithmetic.h>
#include <heed/autograd/indexing.h>
#include <heed/autograd/math.h>
#include <heed/autograd/products.h>
#include <heed/autograd/reductions.h>
#include <heed/autograd/shaping.h>
#include <heed/core/creation.h>

namespace heed::models {
namespace {

constexpr double chance_for_a_text = 0.5;
constexpr Index neighbours_of_a_word = 5;
constexpr Index words_compared_at_once = 256;

// By cosine, for each id. An id without a vector has none.
std::vector<std::vector<Index>> nearest_words(const datasets::WordVectors& words) {
  std::vector<Index> ids;
  for (Index id = 0; id < std::ssize(words.found); ++id) {
    if (words.found[id]) ids.push_back(id);
  }
  const Tensor vectors = index_select(words.vectors, 0, tensor(ids));
  const Tensor units = vectors / (sqrt(sum(vectors * vectors, -1, {.keepdim = true})) + 1e-12);
  const Index count = std::min(neighbours_of_a_word + 1, std::ssize(ids));  // The word itself too.
  std::vector<std::vector<Index>> neighbours(words.found.size());
  auto id = ids.begin();
  for (const Tensor& some : split(units, words_compared_at_once)) {
    const Tensor nearest = topk(linear(some, units), count).indices;
    for (Index row = 0; row < some.size(0); ++row, ++id) {
      for (const Index other : nearest[row].to_vector<Index>()) {
        if (ids[other] != *id) neighbours[*id].push_back(ids[other]);
      }
    }
  }
  return neighbours;
}

}  // namespace

void Augment::declare(SettingList& list) {
  const std::vector<std::pair<std::string, bool*>> switches{
      {"delete", &deletes},   {"swap", &swaps}, {"replace", &replaces}, {"shuffle", &shuffles},
      {"reverse", &reverses}, {"crop", &crops}, {"noise", &adds_noise}};
  const bool is_on =
      list.add_switches("augment", switches, "changes to training texts").value != "none";
  list.add("augment_rate", rate, fractions(), "the share of words changed, and of noise")
      .only_with("augment", is_on);
}

datasets::Augmentation Augment::of_tokens(
    const std::optional<datasets::WordVectors>& vectors) const {
  datasets::Augmentation augmentation{.delete_words = deletes ? rate : 0,
                                      .swap_words = swaps ? rate : 0,
                                      .replace_words = replaces ? rate : 0,
                                      .shuffle_sentences = shuffles ? chance_for_a_text : 0,
                                      .reverse_sentences = reverses ? chance_for_a_text : 0,
                                      .crop = crops ? chance_for_a_text : 0};
  if (vectors && augmentation.replace_words > 0) {
    augmentation.replacement = [neighbours = nearest_words(*vectors)](Index id, Generator& random) {
      return neighbours[id].empty() ? id : neighbours[id][random.below(std::ssize(neighbours[id]))];
    };
  }
  return augmentation;
}

Tensor with_noise(const Tensor& words, double share) {
  if (words.numel() == 0) return words;
  const Tensor constant = words.detach();
  return words + randn(words.shape()) * sqrt(share * mean(constant * constant));
}

}  // namespace heed::models
