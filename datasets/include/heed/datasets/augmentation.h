// Random changes to a training text that should leave its label as it is.
#pragma once

#include <heed/core/random.h>
#include <heed/datasets/documents.h>

#include <functional>

namespace heed::datasets {

/// Each is a chance. A text that has tokens keeps at least one.
struct Augmentation {
  /// For each token: that it goes,
  double delete_words = 0;
  /// that it changes places with the next in its sentence,
  double swap_words = 0;
  /// and that another stands in for it.
  double replace_words = 0;
  /// For each text: that its sentences come in a random order,
  double shuffle_sentences = 0;
  /// or last to first,
  double reverse_sentences = 0;
  /// and that only a stretch of it is kept, from a half of it to all.
  double crop = 0;
  /// Picks the stand-in for an id. By default, a TextLoader draws one by its frequency in the data.
  std::function<Index(Index id, Generator& random)> replacement = {};
};

Document augmented(Document document, const Augmentation& augmentation, Generator& random);

}  // namespace heed::datasets
