#include <heed/datasets/loaders.h>

#include "core/internal/checks.h"
#include "core/internal/tensor_access.h"

namespace heed::datasets::detail {

Tensor examples_at(const Tensor& column, std::span<const Index> examples) {
  return heed::detail::pick_rows(
      "TensorLoader", column.detach(), {examples.begin(), examples.end()},
      heed::detail::row_width(column), column.shape().with(0, std::ssize(examples)));
}

Sequences examples_at(const Sequences& column, std::span<const Index> examples) {
  std::vector<Index> tokens, lengths;
  for (const Index i : examples) {
    lengths.push_back(column.lengths()[i]);
    for (Index t = 0; t < lengths.back(); ++t) tokens.push_back(column.offsets()[i] + t);
  }
  return {examples_at(column.values(), tokens), std::move(lengths)};
}

Index example_count(const Tensor& column) {
  return column.size(heed::detail::checked_axis("TensorLoader", column, 0));
}

Index example_count(const Sequences& column) {
  heed::detail::check_defined("TensorLoader", column.values());
  return column.size();
}

Index common_count(std::initializer_list<Index> counts) {
  if (counts.size() == 0) throw Error("TensorLoader: there are no tensors");
  for (const Index count : counts) {
    if (count != *counts.begin()) {
      throw Error("TensorLoader: one tensor has {} examples and another {}", *counts.begin(),
                  count);
    }
  }
  return *counts.begin();
}

}  // namespace heed::datasets::detail
