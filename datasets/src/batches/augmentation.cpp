#include <heed/datasets/augmentation.h>

#include <algorithm>

#include "core/internal/checks.h"

namespace heed::datasets {
namespace {

bool happens(double chance, Generator& random) { return chance > 0 && random.uniform() < chance; }

Document cropped(Document document, Generator& random) {
  const Index length = token_count(document);
  const Index kept = length - random.below(length / 2 + 1);
  const Index end = kept + random.below(length - kept + 1);
  return truncated(truncated(std::move(document), end, Keep::start), kept, Keep::end);
}

Document with_words_deleted(const Document& document, double chance, Generator& random) {
  Document kept = document;
  for (std::vector<Index>& sentence : kept)
    std::erase_if(sentence, [&](Index) { return happens(chance, random); });
  std::erase(kept, std::vector<Index>());
  return kept.empty() ? document : kept;
}

void check_chances(const Augmentation& augmentation) {
  for (const double chance :
       {augmentation.delete_words, augmentation.swap_words, augmentation.replace_words,
        augmentation.shuffle_sentences, augmentation.reverse_sentences, augmentation.crop}) {
    heed::detail::check_fraction("Augmentation", "each chance", chance);
  }
}

}  // namespace

Document augmented(Document document, const Augmentation& augmentation, Generator& random) {
  check_chances(augmentation);
  if (augmentation.replace_words > 0 && !augmentation.replacement) {
    throw Error("augmented: replace_words needs a replacement function");
  }
  if (happens(augmentation.crop, random)) document = cropped(std::move(document), random);
  if (happens(augmentation.shuffle_sentences, random)) random.shuffle(document);
  if (happens(augmentation.reverse_sentences, random)) std::ranges::reverse(document);
  if (augmentation.delete_words > 0)
    document = with_words_deleted(document, augmentation.delete_words, random);
  for (std::vector<Index>& sentence : document) {
    for (Index& id : sentence) {
      if (happens(augmentation.replace_words, random)) id = augmentation.replacement(id, random);
    }
    for (std::size_t i = 0; i + 1 < sentence.size(); ++i) {
      if (!happens(augmentation.swap_words, random)) continue;
      std::swap(sentence[i], sentence[i + 1]);
      ++i;
    }
  }
  return document;
}

}  // namespace heed::datasets
