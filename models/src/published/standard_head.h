// The text classifiers of transformers have one head: the first token's state, a dense layer with
// the family's activation, and the output layer. This gives other heads that form.
#pragma once

#include <heed/models/bert.h>

namespace heed::models {

// Rewrites a classifier that pools by `pool` so that it has its family's head, and the same
// outputs. Returns whether that took one more layer. It is an error where it cannot be done.
bool use_standard_head(PublishedBert& classifier, Pool pool);
// Its inverse, for a classifier that still has the layers which that added. Their weights span so
// many orders of magnitude that training would diverge. Mean pooling goes into `sentence`.
void undo_standard_head(PublishedBert& classifier);

}  // namespace heed::models
