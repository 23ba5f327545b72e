#include "nn/src/parameters/adapters.h"

#include <heed/autograd/arithmetic.h>
#include <heed/autograd/products.h>

namespace heed::detail {

const Adapter* find_adapter(const Tensor& weight, Index first_row, Index rows) {
  const Leaf* leaf = leaf_of(weight);
  if (leaf == nullptr) return nullptr;
  for (const Adapter& adapter : leaf->adapters) {
    const Index end = adapter.first_row + adapter.b.size(0);
    if (adapter.first_row == first_row && end == first_row + rows) return &adapter;
    if (adapter.first_row < first_row + rows && first_row < end) {
      throw Error("LoRA: a layer uses {} rows from row {} of a weight {}, and '{}' adapts others",
                  rows, first_row, weight.shape(), adapter.name);
    }
  }
  return nullptr;
}

Tensor weight_change(const Adapter& adapter) {
  return matmul(adapter.b * adapter.scale, adapter.a);
}

}  // namespace heed::detail
