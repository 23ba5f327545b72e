// How layers apply the LoRA adapters of their weights.
#pragma once

#include <heed/autograd/detail/leaf.h>

namespace heed::detail {

// The adapter on these rows of `weight`, or null. An error if one lies across their edge.
const Adapter* find_adapter(const Tensor& weight, Index first_row, Index rows);

// scale * B A, which merging adds to the weight.
Tensor weight_change(const Adapter& adapter);

}  // namespace heed::detail
